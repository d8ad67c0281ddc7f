"""What puts the body at its start, and the simplest way to: on a launch pad."""

import math

from aetherion_core.components.earth import OverEarth
from aetherion_core.dynamics import rotations
from aetherion_core.environment import earth
from aetherion_core.modelling import Parameter, VectorOutput, VectorParameter
from aetherion_core.modelling.fields import each
from aetherion_core.vectors import ZERO, Vec3, scale, transpose_times


def angle_parameter(name: str, default_deg: float, description: str, limit_deg: float = 360.0) -> Parameter:
    return Parameter("deg", default_deg, description, name=name, minimum=-limit_deg, maximum=limit_deg)


def rate_parameters(description: str) -> VectorParameter:
    meanings, names = each(description, ("roll", "pitch", "yaw")), each("{}0_deg_s", "pqr")
    return VectorParameter("deg/s", ZERO, meanings, name=names, minimum=-1000.0, maximum=1000.0)


class Start(OverEarth):
    """Gives the body's first states."""

    part_name = "start"
    latitude_deg = angle_parameter("lat0_deg", 0.0, "Initial geodetic latitude", 90.0)
    longitude_deg = angle_parameter("lon0_deg", 0.0, "Initial longitude")

    position_m = VectorOutput("m", 3, private=True)
    attitude = VectorOutput("", 4, private=True)
    velocity_m_s = VectorOutput("m/s", 3, private=True)
    rates_rad_s = VectorOutput("rad/s", 3, private=True)


class Launch(Start):
    """A given attitude and velocity, turning with the Earth."""

    altitude_m = Parameter(
        "m", 0.0, "Initial altitude", name="alt0_m", minimum=-5000.0, maximum=1e6, nominal=1e4
    )
    azimuth_deg = angle_parameter("azimuth0_deg", 90.0, "Initial heading, clockwise from north")
    pitch_deg = angle_parameter("pitch0_deg", 90.0, "Initial pitch above the horizon", 90.0)
    roll_deg = angle_parameter("roll0_deg", 0.0, "Initial roll angle")
    velocity_ned_m_s = VectorParameter(
        "m/s",
        (0.0, 0.0, 0.0),
        each("Initial velocity over the Earth, {}", ("north", "east", "down")),
        name=each("v{}0_mps", ("North", "East", "Down")),
        minimum=-2e4,
        maximum=2e4,
    )

    def evaluate(self) -> None:
        self.position_m, axes = earth.place(
            self.figure, math.radians(self.latitude_deg), math.radians(self.longitude_deg), self.altitude_m
        )
        roll_rad, pitch_rad = math.radians(self.roll_deg), math.radians(self.pitch_deg)
        to_ned = rotations.from_euler(roll_rad, pitch_rad, math.radians(self.azimuth_deg))
        self.attitude = rotations.attitude_at(axes, to_ned)
        self.velocity_m_s = transpose_times(to_ned, self.velocity_ned_m_s)
        self.rates_rad_s = self.first_rates(
            transpose_times(to_ned, earth.rates_in(axes, self.rotation_rad_s))
        )

    def first_rates(self, earths_rad_s: Vec3) -> Vec3:
        return earths_rad_s


class Release(Launch):
    """A given attitude, velocity and rates."""

    given_rates_deg_s = rate_parameters("Initial inertial {} rate")

    def first_rates(self, earths_rad_s: Vec3) -> Vec3:
        return scale(math.radians(1.0), self.given_rates_deg_s)
