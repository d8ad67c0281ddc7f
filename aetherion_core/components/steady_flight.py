"""An aircraft's start: trimmed in a climb, a turn, a pull-up or a mix of them, or in any given state."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from aetherion_core.components.starts import Start, angle_parameter, rate_parameters
from aetherion_core.dynamics import rotations
from aetherion_core.environment import atmosphere, earth
from aetherion_core.modelling import (
    Component,
    Condition,
    Input,
    Output,
    Parameter,
    State,
    Unknown,
    VectorInput,
    VectorOutput,
)
from aetherion_core.modelling.component import sheet_of
from aetherion_core.units import FOOT_M, KNOT_M_S, STANDARD_GRAVITY_M_S2
from aetherion_core.vectors import Vec3, add, cross, dot, scale, subtract, times, transpose_times

# Kitty Hawk, as in NASA's case 11.
SPEED_FPS, ALTITUDE_FT, HEADING_DEG = 565.685, 10013.0, 45.0
LATITUDE_DEG, LONGITUDE_DEG = 36.0191667, -75.6744444

_WIDEST_TRIM_DEG = 80.0
_ROUNDING = 1e-6  # a master may write a default back in single precision
_NO_TRIM = "Cannot trim at vt0_fps={given_speed_fps}, alt0_ft={altitude_ft}: this flight needs "
_TABLES_END = "where the aerodynamic tables end."
_GENTLER = "or ask for a gentler climb, turn or pull."


def _rate(name: str, description: str) -> Parameter:
    return Parameter("deg/s", 0.0, description, name=name, minimum=-1000.0, maximum=1000.0)


def _lateral(what: str, limit_deg: float, **options: Any) -> Unknown:
    past = f"{_NO_TRIM}{what} past {limit_deg:g} deg. Ask for a gentler turn, or a less steep path."
    meaning = f"{what.capitalize()} of the initial trim"
    options.update(minimum=-limit_deg, maximum=limit_deg)
    return Unknown("deg", (0.0,), meaning, 10.0, past, past, **options)


class Fitted(NamedTuple):
    """Which controls an aircraft has."""

    elevator: bool
    aileron: bool
    rudder: bool
    throttle: bool


class SteadyFlight(Start):
    """Puts the aircraft on its path, with the unknowns that a Balance needs.

    Straight and level flight is trimmed only in the vertical plane, as NASA's cases are. With no throttle
    the trim finds the flight-path angle, and with no elevator the speed. A turn with only one of aileron and
    rudder has whatever sideslip it needs.

    Args:
        fitted: Its controls.
        alpha_range_deg: How far the aerodynamic tables reach in angle of attack.
        elevator_range_deg: The same for the elevator.
    """

    no_balance = _NO_TRIM + "a balance of its attitude and controls, and none was found."
    own_wind_m_s = VectorInput("m/s", 3, source="wind.at_start_m_s")
    input_wind_m_s = VectorInput("m/s", 3, source="wind.input_m_s")
    density_kg_m3 = Input("kg/m3", source="atmosphere.start_density_kg_m3")
    sound_speed_m_s = Input("m/s", source="atmosphere.start_sound_speed_m_s")

    speed_fps = Parameter(
        "ft/s", SPEED_FPS, "Initial true airspeed", name="vt0_fps", minimum=1.0, maximum=3e4
    )
    equivalent_kt = Parameter(
        "kt",
        0.0,
        "Initial equivalent airspeed, in place of vt0_fps unless 0",
        name="keas0_kt",
        minimum=0.0,
        maximum=1e4,
    )
    mach = Parameter(
        "", 0.0, "Initial Mach number, in place of vt0_fps unless 0", name="mach0", minimum=0.0, maximum=30.0
    )
    altitude_ft = Parameter(
        "ft", ALTITUDE_FT, "Initial altitude", name="alt0_ft", minimum=-16404.0, maximum=3.28e6, nominal=1e4
    )
    heading_deg = angle_parameter("heading0_deg", HEADING_DEG, "Initial heading, clockwise from north")
    roll_deg = angle_parameter(
        "roll0_deg", 0.0, "Initial roll angle. In trim, it asks for the turn at that bank", 180.0
    )
    path_deg = angle_parameter("gamma0_deg", 0.0, "Flight-path angle of the trim, against the air", 90.0)
    turn_deg_s = _rate("turn0_deg_s", "Rate of the trim's coordinated turn, positive to the right")
    pull_deg_s = _rate("pull0_deg_s", "Rate of the trim's pull-up")
    is_trimmed = Parameter(
        "", True, "Start in trim; if not, from the state that is given", name="start.trimmed"
    )
    given_alpha_deg = angle_parameter("alpha0_deg", 0.0, "Angle of attack of an untrimmed start", 180.0)
    given_beta_deg = angle_parameter("beta0_deg", 0.0, "Sideslip of an untrimmed start", 90.0)
    given_pitch_deg = angle_parameter("pitch0_deg", 0.0, "Pitch angle of an untrimmed start", 90.0)
    given_rates_deg_s = rate_parameters("Inertial {} rate of an untrimmed start")

    is_level = State("")  # trimmed, and straight and level
    is_manoeuvring = State("")  # trimmed otherwise
    is_lateral = State("")  # trimmed in all six axes
    is_coordinated = State("")
    finds_elevator = State("")
    finds_speed = State("")
    finds_throttle = State("")
    finds_path = State("")
    finds_aileron = State("")
    finds_rudder = State("")
    finds_roll = State("")
    finds_turn = State("")
    given_speed_fps = State("ft/s")  # true, in whichever terms it was given

    alpha_deg = Unknown("deg")
    # Thrust need not rise with throttle, nor lift with angle of attack, so one guess is not enough.
    throttle_pct = Unknown(
        "%",
        (30.0, 80.0, 80.0),
        "Throttle of the initial trim",
        too_low=_NO_TRIM + "a throttle below 0 percent. Change vt0_fps or alt0_ft, or descend less steeply.",
        too_high=_NO_TRIM + f"a throttle above 100 percent. Change vt0_fps or lower alt0_ft, {_GENTLER}",
        name="trim.pwr_pct",
        minimum=0.0,
        maximum=100.0,
        when=finds_throttle,
    )
    elevator_deg = Unknown("deg")
    beta_deg = _lateral("sideslip", 45.0, name="trim.beta_deg", when=is_lateral)
    aileron_deg = _lateral("aileron", 90.0, name="trim.ail_deg", when=finds_aileron)
    rudder_deg = _lateral("rudder", 90.0, name="trim.rdr_deg", when=finds_rudder)
    # These two are added to what a point mass would need.
    extra_roll_deg = _lateral("extra bank", 180.0, private=True, when=finds_roll)
    extra_turn_deg_s = Unknown("deg/s", longest_move=10.0, private=True, when=finds_turn)
    glide_deg = Unknown(
        "deg",
        (-5.0, -30.0, -15.0),
        "Flight-path angle of the initial glide, against the air",
        longest_move=15.0,
        too_low=_NO_TRIM + f"a dive steeper than {_WIDEST_TRIM_DEG:g} deg. Fly more slowly.",
        too_high=_NO_TRIM + f"a climb steeper than {_WIDEST_TRIM_DEG:g} deg, with no throttle.",
        name="trim.gamma_deg",
        minimum=-_WIDEST_TRIM_DEG,
        maximum=_WIDEST_TRIM_DEG,
        when=finds_path,
    )
    log_speed = Unknown("", (0.0, -1.0, -2.0), longest_move=0.5, private=True, when=finds_speed)

    true_speed_fps = Output("ft/s", "True airspeed at the start", name="trim.vt_fps")
    trim_roll_deg = Output("deg", "Roll angle at the start", name="trim.roll_deg")
    trim_pitch_deg = Output("deg", "Pitch angle at the start", name="trim.pitch_deg")
    trim_turn_deg_s = Output("deg/s", "Rate of the initial trim's turn", name="trim.turn_deg_s")
    to_ned = VectorOutput("", (3, 3), private=True)
    ahead = VectorOutput("", 3, private=True)  # level, along the track through the air
    in_air_m_s = VectorOutput("m/s", 3, private=True)  # north, east and down
    wind_m_s = VectorOutput("m/s", 3, private=True)
    manoeuvre_rad_s = VectorOutput("rad/s", 3, private=True)  # the turn and the pull, likewise

    def __init__(
        self, fitted: Fitted, alpha_range_deg: tuple[float, float], elevator_range_deg: tuple[float, float]
    ) -> None:
        super().__init__(latitude_deg=LATITUDE_DEG, longitude_deg=LONGITUDE_DEG)
        self.fitted = fitted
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
                too_low=f"{_NO_TRIM}less than {least:.13g} {alpha} Change vt0_fps, roll0_deg or pull0_deg_s.",
                too_high=f"{_NO_TRIM}more than {most:.13g} {alpha} Raise vt0_fps or lower alt0_ft, "
                + _GENTLER,
                name="trim.alpha_deg",
                minimum=least,
                maximum=most,
                when=SteadyFlight.is_trimmed,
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
                when=SteadyFlight.finds_elevator,
            ),
        )

    def among(self, parts: Mapping[str, Component]) -> Component:
        self.default_speed_fps = float(sheet_of(self).values["speed_fps"][0])  # an aircraft may have its own
        return self

    def refuse_conflicts(self) -> None:
        has_true_speed = abs(self.speed_fps - self.default_speed_fps) > _ROUNDING * self.default_speed_fps
        if (self.equivalent_kt != 0.0) + (self.mach != 0.0) + has_true_speed > 1:
            raise ValueError("Give only one of vt0_fps, keas0_kt and mach0.")
        if self.finds_speed and (self.equivalent_kt or self.mach or has_true_speed):
            raise ValueError(
                "With no elevator, the trim finds the speed. To give one, switch start.trimmed off."
            )
        if self.is_manoeuvring and not self.is_lateral and (self.roll_deg or self.turn_deg_s):
            raise ValueError("With neither aileron nor rudder, there is no trim in a bank or a turn.")
        p, q, r = self.given_rates_deg_s
        given = abs(self.given_alpha_deg) + abs(self.given_beta_deg) + abs(self.given_pitch_deg)
        if self.is_trimmed and given + abs(p) + abs(q) + abs(r) > 0.0:
            raise ValueError(
                "alpha0_deg, beta0_deg, pitch0_deg, p0_deg_s, q0_deg_s and r0_deg_s take effect only with "
                "start.trimmed off. For a trim, give gamma0_deg, turn0_deg_s or pull0_deg_s."
            )
        if not self.is_trimmed and abs(self.path_deg) + abs(self.turn_deg_s) + abs(self.pull_deg_s) > 0.0:
            raise ValueError(
                "gamma0_deg, turn0_deg_s and pull0_deg_s take effect only with start.trimmed on."
            )
        if self.roll_deg != 0.0 and self.turn_deg_s != 0.0:
            raise ValueError("A coordinated turn has one bank for its rate. Give roll0_deg or turn0_deg_s.")

    def prepare(self) -> None:
        self.given_speed_fps = self.speed_fps
        if self.equivalent_kt:
            thinness = atmosphere.equivalent_airspeed(1.0, self.density_kg_m3)
            self.given_speed_fps = self.equivalent_kt * KNOT_M_S / thinness / FOOT_M
        elif self.mach:
            self.given_speed_fps = self.mach * self.sound_speed_m_s / FOOT_M
        asked = abs(self.roll_deg) + abs(self.path_deg) + abs(self.turn_deg_s) + abs(self.pull_deg_s)
        self.finds_elevator = self.is_trimmed * self.fitted.elevator
        self.finds_throttle = self.is_trimmed * self.fitted.throttle
        self.finds_speed = self.is_trimmed - self.finds_elevator
        self.finds_path = self.is_trimmed - self.finds_throttle
        self.is_level = self.finds_throttle * (asked == 0.0)
        self.is_manoeuvring = self.is_trimmed - self.is_level
        self.finds_aileron = self.is_manoeuvring * self.fitted.aileron
        self.finds_rudder = self.is_manoeuvring * self.fitted.rudder
        self.is_lateral = max(self.finds_aileron, self.finds_rudder)
        self.is_coordinated = min(self.finds_aileron, self.finds_rudder)
        self.finds_turn = self.is_lateral * (self.roll_deg != 0.0)
        self.finds_roll = self.is_lateral - self.finds_turn
        self.refuse_conflicts()

    def airspeed_fps(self) -> float:
        return self.given_speed_fps * math.exp(self.log_speed)

    def pose(self) -> tuple[float, float, float, Vec3]:
        """Roll, pitch and the rate of turn in radians, and the direction of flight in body axes."""
        alpha = math.radians(self.alpha_deg if self.is_trimmed else self.given_alpha_deg)
        beta = math.radians(self.beta_deg if self.is_trimmed else self.given_beta_deg)
        x, y, z = math.cos(alpha) * math.cos(beta), math.sin(beta), math.sin(alpha) * math.cos(beta)
        roll, turn, path = (
            math.radians(self.roll_deg),
            math.radians(self.turn_deg_s),
            math.radians(self.path_deg + self.glide_deg),
        )
        if not self.is_trimmed:
            return roll, math.radians(self.given_pitch_deg), 0.0, (x, y, z)
        lifting_rad_s = STANDARD_GRAVITY_M_S2 / (self.airspeed_fps() * FOOT_M) * math.cos(path)
        lifting_rad_s += math.radians(self.pull_deg_s)
        if self.finds_turn:
            turn = lifting_rad_s * math.tan(roll) / math.cos(path) + math.radians(self.extra_turn_deg_s)
        elif self.finds_roll:
            roll = (math.atan(turn * math.cos(path) / lifting_rad_s) if turn else 0.0) + math.radians(
                self.extra_roll_deg
            )
        # Stevens and Lewis's constraint on the rate of climb. It is NaN if no pitch meets it.
        down = math.sin(roll) * y + math.cos(roll) * z
        return (
            roll,
            math.atan(down / x) + np.arcsin(math.sin(path) / math.sqrt(x * x + down * down)),
            turn,
            (x, y, z),
        )

    def evaluate(self) -> None:
        altitude_m = self.altitude_ft * FOOT_M
        self.position_m, axes = earth.place(
            self.figure, math.radians(self.latitude_deg), math.radians(self.longitude_deg), altitude_m
        )
        roll, pitch, turn, direction = self.pose()
        self.to_ned = rotations.from_euler(roll, pitch, math.radians(self.heading_deg))
        north, east, down = times(self.to_ned, direction)
        self.in_air_m_s = scale(self.airspeed_fps() * FOOT_M, (north, east, down))
        self.ahead = scale(1.0 / max(math.sqrt(north * north + east * east), 1e-300), (north, east, 0.0))
        pull = math.radians(self.pull_deg_s)
        self.manoeuvre_rad_s = (-pull * self.ahead[1], pull * self.ahead[0], turn)

        self.wind_m_s = add(self.own_wind_m_s, self.input_wind_m_s)
        velocity_ned = add(self.in_air_m_s, self.wind_m_s)
        northward, eastward = earth.geodetic_turn_rates(self.figure, axes, altitude_m, velocity_ned)
        rates_ned = add(
            add(earth.rates_in(axes, self.rotation_rad_s), (eastward, -northward, 0.0)), self.manoeuvre_rad_s
        )
        self.attitude = rotations.attitude_at(axes, self.to_ned)
        self.velocity_m_s = transpose_times(self.to_ned, velocity_ned)
        given_rates = scale(math.radians(1.0), self.given_rates_deg_s)
        self.rates_rad_s = transpose_times(self.to_ned, rates_ned) if self.is_trimmed else given_rates

    def start(self) -> None:
        roll, pitch, turn, _ = self.pose()
        self.trim_roll_deg, self.trim_pitch_deg = math.degrees(roll), math.degrees(pitch)
        self.trim_turn_deg_s, self.true_speed_fps = math.degrees(turn), self.airspeed_fps()


class Balance(Component):
    """What must be zero in a steady flight through the air, from the equations that are then integrated."""

    is_trimmed = Input("", source="start.is_trimmed")
    is_manoeuvring = Input("", source="start.is_manoeuvring")
    glide_deg = Input("deg", source="start.glide_deg")
    is_lateral = Input("", source="start.is_lateral")
    is_coordinated = Input("", source="start.is_coordinated")
    to_ned = VectorInput("", (3, 3), source="start.to_ned")
    ahead = VectorInput("", 3, source="start.ahead")
    in_air_m_s = VectorInput("m/s", 3, source="start.in_air_m_s")
    manoeuvre_rad_s = VectorInput("rad/s", 3, source="start.manoeuvre_rad_s")
    wind_m_s = VectorInput("m/s", 3, source="start.wind_m_s")
    wind_shear_per_s = VectorInput("1/s", 3, source="wind.shear_at_start_per_s")
    altitude_m = Input("m", source="body.altitude_m")
    temperature_K = Input("K", source="atmosphere.temperature_K")
    side_force_m_s2 = Input("m/s2", source="newton_euler.specific_force_m_s2[1]")
    acceleration_m_s2 = VectorInput("m/s2", 3, source="newton_euler.acceleration_m_s2")
    angular_acceleration_rad_s2 = VectorInput("rad/s2", 3, source="newton_euler.angular_acceleration_rad_s2")

    along_m_s2 = Condition("m/s2", when=is_trimmed)
    down_m_s2 = Condition("m/s2", when=is_trimmed)
    pitch_rad_s2 = Condition("rad/s2", when=is_trimmed)
    across_m_s2 = Condition("m/s2", when=is_lateral)
    roll_rad_s2 = Condition("rad/s2", when=is_lateral)
    yaw_rad_s2 = Condition("rad/s2", when=is_lateral)
    slip_m_s2 = Condition("m/s2", when=is_coordinated)

    def evaluate(self) -> None:
        # In body axes the wind swings round as the aircraft turns, and a climb gathers airspeed and wind.
        climb_m_s = -(self.in_air_m_s[2] + self.wind_m_s[2]) * self.is_manoeuvring
        gathering_per_s = (
            -0.5 * atmosphere.density_slope_per_m(self.altitude_m, self.temperature_K) * climb_m_s
        )
        steady = subtract(scale(gathering_per_s, self.in_air_m_s), cross(self.manoeuvre_rad_s, self.wind_m_s))
        steady = add(steady, scale(climb_m_s, self.wind_shear_per_s))
        excess = subtract(times(self.to_ned, self.acceleration_m_s2), steady)
        # Along and under a glide, since Newton's method loses its way in level axes if that is steep.
        level, cosine, sine = (
            dot(excess, self.ahead),
            math.cos(math.radians(self.glide_deg)),
            math.sin(math.radians(self.glide_deg)),
        )
        self.along_m_s2, self.down_m_s2 = cosine * level - sine * excess[2], cosine * excess[2] + sine * level
        self.across_m_s2 = cross(self.ahead, excess)[2]
        self.roll_rad_s2, self.pitch_rad_s2, self.yaw_rad_s2 = self.angular_acceleration_rad_s2
        self.slip_m_s2 = self.side_force_m_s2
