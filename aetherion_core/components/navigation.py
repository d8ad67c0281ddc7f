"""Where the body is and how it moves, in the terms that people use."""

import math

from aetherion_core.components.earth import OverEarth
from aetherion_core.dynamics import rotations
from aetherion_core.environment import earth
from aetherion_core.kernel.record import STATES_FRESH
from aetherion_core.modelling import Input, Output, VectorInput, VectorOutput
from aetherion_core.modelling.fields import each
from aetherion_core.vectors import add, norm, product, subtract, times, transpose_times

NED, _TURNS = ("north", "east", "down"), ("roll", "pitch", "yaw")


class Navigation(OverEarth):
    """Geodetic position, Euler angles and the velocity over the Earth."""

    position_m = VectorInput("m", 3, source="body.position_m")
    altitude_m = Input("m", source="body.altitude_m")
    to_earth = VectorInput("", (3, 3), source="body.to_earth")
    body_velocity_m_s = VectorInput("m/s", 3, source="body.velocity_m_s")

    axes = VectorOutput("", (3, 3), private=True)  # north, east and down in ECEF
    to_ned = VectorOutput("", (3, 3), private=True)
    latitude_deg = Output("deg", "Geodetic latitude", name="out.lat_deg")
    longitude_deg = Output("deg", "Longitude, from -180 to 180", name="out.lon_deg", period=360.0)
    euler_rad = VectorOutput(
        "rad",
        3,
        each("ZYX Euler {}, body to north-east-down", _TURNS),
        name=each("out.{}_rad", _TURNS),
        period=math.tau,
    )
    velocity_m_s = VectorOutput(
        "m/s", 3, each("Velocity over the Earth, {}", NED), name=each("out.v_{}_m_s", NED)
    )
    climb_m_s = Output("m/s", "Rate of climb", name="out.altRate_m_s")
    gravitation_m_s2 = Output("m/s2", "Gravitation with J2, without the centrifugal part", name="out.g_m_s2")

    def evaluate(self) -> None:
        self.axes = earth.local_axes(self.figure, self.position_m, self.altitude_m)
        self.to_ned = product(self.axes, self.to_earth)
        latitude_rad, longitude_rad = earth.latitude_longitude(self.axes)
        self.latitude_deg, self.longitude_deg = math.degrees(latitude_rad), math.degrees(longitude_rad)
        self.euler_rad = rotations.to_euler(self.to_ned)
        self.velocity_m_s = times(self.to_ned, self.body_velocity_m_s)
        self.climb_m_s = -self.velocity_m_s[2]
        self.gravitation_m_s2 = norm(earth.gravitation(self.figure, self.position_m))


_VELOCITY, _RATES = each("state.{}_m_s", "uvw"), each("state.{}_rad_s", "pqr")
_EULER, _PLACE, _HEIGHT = each("state.{}_rad", _TURNS), each("state.{}_rad", ("lat", "lon")), ("state.alt_m",)
_STATES = (*_VELOCITY, *_RATES, *_EULER, *_PLACE, *_HEIGHT)
TEXTBOOK_PORTS = (*_STATES, *each("der({})", _STATES))


class TextbookStates(OverEarth):
    """The twelve states of a flight-mechanics textbook and their rates, for directional derivatives."""

    part_name, freshness = "textbook", STATES_FRESH
    body_velocity_m_s = VectorInput("m/s", 3, source="body.velocity_m_s")
    body_rates_rad_s = VectorInput("rad/s", 3, source="body.rates_rad_s")
    body_altitude_m = Input("m", source="body.altitude_m")
    body_euler_rad = VectorInput("rad", 3, source="navigation.euler_rad")
    latitude_deg = Input("deg", source="navigation.latitude_deg")
    longitude_deg = Input("deg", source="navigation.longitude_deg")
    velocity_ned_m_s = VectorInput("m/s", 3, source="navigation.velocity_m_s")
    acceleration_m_s2 = VectorInput("m/s2", 3, source="newton_euler.acceleration_m_s2")
    angular_acceleration_rad_s2 = VectorInput("rad/s2", 3, source="newton_euler.angular_acceleration_rad_s2")

    velocity_m_s = VectorOutput(
        "m/s", 3, each("Velocity over the Earth along body {}", "xyz"), name=_VELOCITY, nominal=100.0
    )
    rates_rad_s = VectorOutput("rad/s", 3, each("Inertial rate about body {}", "xyz"), name=_RATES)
    euler_rad = VectorOutput(
        "rad", 3, ("Roll angle", "Pitch angle", "Yaw angle"), name=_EULER, period=math.tau
    )
    place_rad = VectorOutput("rad", 2, ("Geodetic latitude", "Longitude"), name=_PLACE, period=math.tau)
    altitude_m = Output("m", "Geodetic altitude", name=_HEIGHT, nominal=1e4)
    slopes = VectorOutput(
        ("m/s2",) * 3 + ("rad/s2",) * 3 + ("rad/s",) * 5 + ("m/s",),
        12,
        each("Rate of change of {}", _STATES),
        name=each("der({})", _STATES),
        derivative_of=_STATES,
    )

    def evaluate(self) -> None:
        self.velocity_m_s, self.rates_rad_s = self.body_velocity_m_s, self.body_rates_rad_s
        self.euler_rad, self.altitude_m = self.body_euler_rad, self.body_altitude_m
        latitude_rad, longitude_rad = math.radians(self.latitude_deg), math.radians(self.longitude_deg)
        self.place_rad = (latitude_rad, longitude_rad)

        axes = earth.axes_at(latitude_rad, longitude_rad)
        northward, eastward = earth.geodetic_turn_rates(
            self.figure, axes, self.altitude_m, self.velocity_ned_m_s
        )
        frame_rates = add(
            earth.rates_in(axes, self.rotation_rad_s),
            (eastward, -northward, -eastward * math.tan(latitude_rad)),
        )
        roll_rad, pitch_rad, yaw_rad = self.euler_rad
        to_ned = rotations.from_euler(roll_rad, pitch_rad, yaw_rad)
        relative = subtract(self.rates_rad_s, transpose_times(to_ned, frame_rates))
        self.slopes[0:3], self.slopes[3:6] = self.acceleration_m_s2, self.angular_acceleration_rad_s2
        self.slopes[6:9] = rotations.euler_rates(roll_rad, pitch_rad, relative)
        self.slopes[9:12] = (northward, eastward / math.cos(latitude_rad), -self.velocity_ned_m_s[2])
