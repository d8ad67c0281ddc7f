"""The ways to put the body at its start: in level-flight trim, or on a launch pad."""

import math

from aetherion_core.dynamics import rotations
from aetherion_core.environment import earth
from aetherion_core.modelling import (
    Component,
    Condition,
    Parameter,
    Unknown,
    VectorInput,
    VectorOutput,
    VectorParameter,
)
from aetherion_core.modelling.fields import each
from aetherion_core.units import FOOT_M
from aetherion_core.vectors import add, dot, scale, times, transpose_times

# Kitty Hawk, as in NASA's case 11.
SPEED_FPS, ALTITUDE_FT, HEADING_DEG = 565.685, 10013.0, 45.0
LATITUDE_DEG, LONGITUDE_DEG = 36.0191667, -75.6744444

_WIDEST_TRIM_DEG = 80.0
_NO_TRIM = "Cannot trim at vt0_fps={speed_fps}, alt0_ft={altitude_ft}: level flight needs "
_TABLES_END = "where the aerodynamic tables end."


def _angle(name: str, default_deg: float, description: str, limit_deg: float = 360.0) -> Parameter:
    return Parameter("deg", default_deg, description, name=name, minimum=-limit_deg, maximum=limit_deg)


class Start(Component):
    """Gives the body's first states."""

    part_name = "start"
    latitude_deg = _angle("lat0_deg", 0.0, "Initial geodetic latitude", 90.0)
    longitude_deg = _angle("lon0_deg", 0.0, "Initial longitude")

    position_m = VectorOutput("m", 3, private=True)
    attitude = VectorOutput("", 4, private=True)
    velocity_m_s = VectorOutput("m/s", 3, private=True)
    rates_rad_s = VectorOutput("rad/s", 3, private=True)


class LevelFlight(Start):
    """Straight and level, with the angle of attack, elevator and throttle that a Balance needs.

    Args:
        alpha_range_deg: How far the aerodynamic tables reach in angle of attack.
        elevator_range_deg: The same for the elevator.
    """

    no_balance = _NO_TRIM + "a balance of angle of attack, elevator and throttle, and none was found."
    wind_m_s = VectorInput("m/s", 3, source="wind.ned_m_s")
    speed_fps = Parameter(
        "ft/s", SPEED_FPS, "True airspeed of the trim", name="vt0_fps", minimum=1.0, maximum=3e4
    )
    altitude_ft = Parameter(
        "ft",
        ALTITUDE_FT,
        "Altitude of the trim",
        name="alt0_ft",
        minimum=-16404.0,
        maximum=3.28e6,
        nominal=1e4,
    )
    heading_deg = _angle("heading0_deg", HEADING_DEG, "Initial heading, clockwise from north")
    roll_deg = _angle("roll0_deg", 0.0, "Initial roll angle", 180.0)

    alpha_deg = Unknown("deg")
    # Thrust need not rise with throttle, nor lift with angle of attack, so one guess is not enough.
    throttle_pct = Unknown(
        "%",
        (30.0, 80.0, 80.0),
        "Throttle of the initial trim",
        too_low=_NO_TRIM + "a throttle below 0 percent. Change vt0_fps or alt0_ft.",
        too_high=_NO_TRIM + "a throttle above 100 percent. Change vt0_fps or lower alt0_ft.",
        name="trim.pwr_pct",
        minimum=0.0,
        maximum=100.0,
    )
    elevator_deg = Unknown("deg")
    to_ned = VectorOutput("", (3, 3), private=True)
    ahead = VectorOutput("", 3, private=True)

    def __init__(self, alpha_range_deg: tuple[float, float], elevator_range_deg: tuple[float, float]) -> None:
        super().__init__(latitude_deg=LATITUDE_DEG, longitude_deg=LONGITUDE_DEG)
        (least, most), (up, down) = (
            (max(low, -_WIDEST_TRIM_DEG), min(high, _WIDEST_TRIM_DEG))
            for low, high in (alpha_range_deg, elevator_range_deg)
        )
        alpha = f"deg angle of attack, {_TABLES_END}"
        elevator = f"deg, {_TABLES_END} Raise vt0_fps, lower alt0_ft or move xcg_from_ac_ft."
        self.declare(
            alpha_deg=Unknown(
                "deg",
                (2.0, 2.0, 15.0),
                "Angle of attack of the initial trim",
                longest_move=8.0,
                too_low=f"{_NO_TRIM}less than {least:.13g} {alpha} Change vt0_fps or roll0_deg.",
                too_high=f"{_NO_TRIM}more than {most:.13g} {alpha} Raise vt0_fps or lower alt0_ft.",
                name="trim.alpha_deg",
                minimum=least,
                maximum=most,
            ),
            elevator_deg=Unknown(
                "deg",
                (0.0, 0.0, -5.0),
                "Elevator of the initial trim",
                longest_move=8.0,
                too_low=f"{_NO_TRIM}an elevator past {up:.13g} {elevator}",
                too_high=f"{_NO_TRIM}an elevator past {down:.13g} {elevator}",
                name="trim.el_deg",
                minimum=up,
                maximum=down,
            ),
        )

    def evaluate(self) -> None:
        altitude_m = self.altitude_ft * FOOT_M
        self.position_m, axes = earth.place(
            math.radians(self.latitude_deg), math.radians(self.longitude_deg), altitude_m
        )
        roll_rad, heading_rad = math.radians(self.roll_deg), math.radians(self.heading_deg)
        pitch_rad = math.atan(math.tan(math.radians(self.alpha_deg)) / math.cos(roll_rad))
        self.to_ned = rotations.from_euler(roll_rad, pitch_rad, heading_rad)
        self.ahead = (math.cos(heading_rad), math.sin(heading_rad), 0.0)
        velocity_ned = add(scale(self.speed_fps * FOOT_M, self.ahead), self.wind_m_s)
        northward, eastward = earth.geodetic_turn_rates(axes, altitude_m, velocity_ned)
        self.attitude = rotations.attitude_at(axes, self.to_ned)
        self.velocity_m_s = transpose_times(self.to_ned, velocity_ned)
        self.rates_rad_s = transpose_times(
            self.to_ned, add(earth.rates_in(axes), (eastward, -northward, 0.0))
        )


class Balance(Component):
    """What must be zero in level flight, from the same equations that are then integrated."""

    to_ned = VectorInput("", (3, 3), source="start.to_ned")
    ahead = VectorInput("", 3, source="start.ahead")
    acceleration_m_s2 = VectorInput("m/s2", 3, source="newton_euler.acceleration_m_s2")
    angular_acceleration_rad_s2 = VectorInput("rad/s2", 3, source="newton_euler.angular_acceleration_rad_s2")
    along_m_s2 = Condition("m/s2")
    down_m_s2 = Condition("m/s2")
    pitch_rad_s2 = Condition("rad/s2")

    def evaluate(self) -> None:
        acceleration_ned = times(self.to_ned, self.acceleration_m_s2)
        self.along_m_s2, self.down_m_s2 = dot(acceleration_ned, self.ahead), acceleration_ned[2]
        self.pitch_rad_s2 = self.angular_acceleration_rad_s2[1]


class Launch(Start):
    """A given attitude and velocity, turning with the Earth."""

    altitude_m = Parameter(
        "m", 0.0, "Initial altitude", name="alt0_m", minimum=-5000.0, maximum=1e6, nominal=1e4
    )
    azimuth_deg = _angle("azimuth0_deg", 90.0, "Initial heading, clockwise from north")
    pitch_deg = _angle("pitch0_deg", 90.0, "Initial pitch above the horizon", 90.0)
    roll_deg = _angle("roll0_deg", 0.0, "Initial roll angle")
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
            math.radians(self.latitude_deg), math.radians(self.longitude_deg), self.altitude_m
        )
        roll_rad, pitch_rad = math.radians(self.roll_deg), math.radians(self.pitch_deg)
        to_ned = rotations.from_euler(roll_rad, pitch_rad, math.radians(self.azimuth_deg))
        self.attitude = rotations.attitude_at(axes, to_ned)
        self.velocity_m_s = transpose_times(to_ned, self.velocity_ned_m_s)
        self.rates_rad_s = transpose_times(to_ned, earth.rates_in(axes))
