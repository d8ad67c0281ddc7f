"""NASA's two control laws for the F-16, with and without the navigator. Neither has any state."""

import math

from aetherion_core import units
from aetherion_core.components import controls, steady_flight
from aetherion_core.components.decks import DeckPart
from aetherion_core.daveml import Deck, signals
from aetherion_core.daveml.binding import Binding
from aetherion_core.daveml.graph import Graph
from aetherion_core.daveml.program import Program
from aetherion_core.daveml.signals import Signal
from aetherion_core.environment.atmosphere import SEA_LEVEL_DENSITY_KG_M3, equivalent_airspeed
from aetherion_core.modelling import Input, Output, Parameter, State
from aetherion_core.modelling.component import sheet_of
from aetherion_core.units import FOOT_M, KNOT_M_S

# In the order of `command` below.
_INPUTS = (
    Signal("altitudeMslCommand", "ft"),
    Signal("equivalentAirspeedCommand", "kt"),
    Signal("trueBaseCourseCommand", "deg"),
    Signal("lateralDeviationError", "ft"),
    Signal("selectCircumnavigator_disc", "nd"),
    signals.ALTITUDE,
    signals.EQUIVALENT_AIRSPEED,
    signals.ALPHA._replace(units="deg"),
    signals.BETA._replace(units="deg"),
    *signals.EULER_ANGLES,
    *signals.BODY_RATES,
    Signal("geLatitude", "deg"),
    Signal("geLongitude", "deg"),
    Signal("trimmedPilotControl_long", "frac"),
    Signal("trimmedPilotControl_throttle", "frac"),
)
# The autopilot is always engaged, and the pilot's hands are off.
_HELD = {
    Signal("stabilityAugmentationOn_disc", "nd"): 1.0,
    Signal("autopilotOn_disc", "nd"): 1.0,
    **{Signal(f"pilotControl_{name}", "frac"): 0.0 for name in ("throttle", "long", "lat", "yaw")},
}
_REGULATOR_SHARES = (Signal("deltaLongLQR", "frac"), Signal("deltaThrottleLQR", "frac"))
# This close to the law's design point, its own trim holds the altitude within 2 ft, as in NASA's cases.
_NEAR_DESIGN_DEG = 0.1


def _program(binding: Binding) -> Program:
    graph = Graph()
    offered = {signal: graph.input() for signal in _INPUTS}
    offered.update({signal: graph.node(value) for signal, value in _HELD.items()})
    return Program(graph, binding.connect(graph, offered, (*signals.CONTROLS, *_REGULATOR_SHARES)))


def _in(unit: str, deck: Deck, var_id: str, value: float | None = None) -> float:
    return units.convert(deck.value(var_id) if value is None else value, deck.variable(var_id).units, unit)


def _feedback(name: str, unit: str, default: float, minimum: float = -math.inf) -> Input:
    meaning, plant_port = f"From the plant's out.{name}", f"out.{name}"
    return Input(unit, default, meaning, name=f"fb.{name}", source=plant_port, minimum=minimum)


class _NasaLaw(DeckPart):
    part_name = "law"
    circumnavigate = Parameter(
        "", False, "Let the navigator steer round a circle of 3 nautical miles", name="circumnavigate"
    )
    altitude_command_ft = Input("ft", steady_flight.ALTITUDE_FT, "Altitude to hold", name="cmd.altCmd_ft")
    speed_command_kt = Input("kt", 0.0, "Equivalent airspeed to hold", name="cmd.keasCmd_kt", minimum=0.0)
    course_command_deg = Input(
        "deg",
        steady_flight.HEADING_DEG,
        "Course to hold, unless circumnavigating",
        name="cmd.baseChiCmd_deg",
        minimum=-360.0,  # the law wraps its course error only once
        maximum=360.0,
    )
    offset_ft = Input(
        "ft",
        0.0,
        "How far the aircraft is to the right of its track, unless circumnavigating",
        name="cmd.latOffset_ft",
    )
    circles_pole = Input(
        "",
        0.0,
        "Above 0.5, circle the North Pole; otherwise the equator at the date line",
        name="cmd.circlePoleSW",
    )

    alt_m = _feedback("alt_m", "m", steady_flight.ALTITUDE_FT * FOOT_M)
    vt_m_s = _feedback("vt_m_s", "m/s", steady_flight.SPEED_FPS * FOOT_M, minimum=0.0)
    rho_kg_m3 = _feedback("rho_kg_m3", "kg/m3", 0.0, minimum=0.0)
    alpha_deg = _feedback("alpha_deg", "deg", 0.0)
    beta_deg = _feedback("beta_deg", "deg", 0.0)
    roll_rad = _feedback("roll_rad", "rad", 0.0)
    pitch_rad = _feedback("pitch_rad", "rad", 0.0)
    yaw_rad = _feedback("yaw_rad", "rad", math.radians(steady_flight.HEADING_DEG))
    p_rad_s = _feedback("p_rad_s", "rad/s", 0.0)
    q_rad_s = _feedback("q_rad_s", "rad/s", 0.0)
    r_rad_s = _feedback("r_rad_s", "rad/s", 0.0)
    lat_deg = _feedback("lat_deg", "deg", steady_flight.LATITUDE_DEG)
    lon_deg = _feedback("lon_deg", "deg", steady_flight.LONGITUDE_DEG)

    elevator_deg = Output("deg", controls.MEANINGS[0], name="ctrl.el_deg")
    aileron_deg = Output("deg", controls.MEANINGS[1], name="ctrl.ail_deg")
    rudder_deg = Output("deg", controls.MEANINGS[2], name="ctrl.rdr_deg")
    throttle_pct = Output("%", controls.MEANINGS[3], name="ctrl.pwr_pct")

    def __init__(self, control: Deck, navigator: Deck) -> None:
        self.bindings = {"control": Binding(control), "gnc": Binding(navigator)}
        self.direct, self.navigating = (_program(binding).on_numbers for binding in self.bindings.values())
        self.design_trim = (_in("frac", control, "longStkTrim"), _in("frac", control, "throttleTrim"))
        self.design_alpha_deg = _in("deg", control, "trimmedAlpha")
        self.speed_command_kt = _in("kt", control, "trimmedKEAS")

    def command(self, altitude_ft: float, speed_kt: float, trim: tuple[float, float]) -> tuple[float, ...]:
        """The four controls, and then the regulator's share of stick and throttle."""
        inputs = (
            altitude_ft, speed_kt, self.course_command_deg, self.offset_ft, self.circles_pole,
            self.alt_m, equivalent_airspeed(self.vt_m_s, self.rho_kg_m3), self.alpha_deg, self.beta_deg,
            self.roll_rad, self.pitch_rad, self.yaw_rad, self.p_rad_s, self.q_rad_s, self.r_rad_s,
            self.lat_deg, self.lon_deg, trim[0], trim[1],
        )  # fmt: skip
        return self.navigating(*inputs) if self.circumnavigate else self.direct(*inputs)

    def steer(self, trim: tuple[float, float]) -> None:
        results = self.command(self.altitude_command_ft, self.speed_command_kt, trim)
        self.elevator_deg, self.aileron_deg, self.rudder_deg, self.throttle_pct, _, _ = results


class NasaAutopilot(_NasaLaw):
    """NASA's F-16 control law and navigator. In a closed loop, step it at 0.008 s or less.

    Args:
        control: The deck of the regulator.
        navigator: The deck of the regulator with the navigator.
    """

    def __init__(self, control: Deck, navigator: Deck) -> None:
        super().__init__(control, navigator)
        self.alpha_deg, self.pitch_rad = self.design_alpha_deg, _in("rad", control, "trimmedTheta")
        # The density at which airspeed and command agree, so that untouched outputs are at trim.
        self.rho_kg_m3 = SEA_LEVEL_DENSITY_KG_M3 * (self.speed_command_kt * KNOT_M_S / self.vt_m_s) ** 2

    def evaluate(self) -> None:
        self.steer(self.design_trim)


class SampledNasaLaw(_NasaLaw):
    """The same law at a fixed period, which holds the initial flight until it is given a command.

    Args:
        control: The deck of the regulator.
        navigator: The deck of the regulator with the navigator.
    """

    period_s = Parameter(
        "s",
        0.01,
        "Sample period of the control law. Above 470 kt equivalent airspeed, it needs less",
        name="control.period_s",
        minimum=1e-5,
        maximum=1.0,
    )
    start_altitude_ft = Input("ft", source="alt0_ft")
    trim_alpha_deg = Input("deg", source="trim.alpha_deg")
    trim_elevator_deg = Input("deg", source="trim.el_deg")
    trim_aileron_deg = Input("deg", source="trim.ail_deg")
    trim_rudder_deg = Input("deg", source="trim.rdr_deg")
    is_level = Input("", source="start.is_level")
    trim_throttle_pct = Input("%", source="trim.pwr_pct")
    held_altitude_ft = State("ft", stored_as="hold.altCmd_ft")
    held_speed_kt = State("kt", stored_as="hold.keasCmd_kt")
    stick_trim = State("", stored_as="sampler.stick_trim")
    throttle_trim = State("", stored_as="sampler.throttle_trim")

    def __init__(self, control: Deck, navigator: Deck) -> None:
        super().__init__(control, navigator)
        hands_off = {**dict.fromkeys(control.inputs, 0.0), "longStkTrim": 1.0, "throttleTrim": 1.0}
        full = control.evaluate(hands_off, ("el", "PWR"))
        self.full_elevator_deg = _in("deg", control, "el", full["el"])
        self.full_throttle_pct = _in("pct", control, "PWR", full["PWR"])
        # One bit off the round number, so that 10013 or 45 as typed counts as a command.
        self.altitude_command_ft = self.untouched_altitude_ft = math.nextafter(
            steady_flight.ALTITUDE_FT, math.inf
        )
        self.course_command_deg = math.nextafter(steady_flight.HEADING_DEG, math.inf)
        for name, held in (
            ("altitude_command_ft", "law.held_altitude_ft"),
            ("speed_command_kt", "law.held_speed_kt"),
            ("course_command_deg", "heading0_deg"),
        ):
            field = sheet_of(self).fields[name]
            field.options = {**field.options, "follows": held}
            field.description = f"{field.description}. Untouched, it is the initial flight's"

    def start(self) -> None:
        self.held_altitude_ft = self.start_altitude_ft
        self.held_speed_kt = equivalent_airspeed(self.vt_m_s, self.rho_kg_m3) / KNOT_M_S
        self.stick_trim, self.throttle_trim = self.design_trim
        is_off_design = self.is_level * abs(self.trim_alpha_deg - self.design_alpha_deg) > _NEAR_DESIGN_DEG
        if self.altitude_command_ft == self.untouched_altitude_ft and is_off_design:
            # The law has no integrator. To hold this flight, its trim must cancel its regulator's share.
            shares = self.command(self.held_altitude_ft, self.held_speed_kt, self.design_trim)
            self.stick_trim = self.trim_elevator_deg / self.full_elevator_deg - shares[4]
            self.throttle_trim = self.trim_throttle_pct / self.full_throttle_pct - shares[5]
        self.elevator_deg, self.throttle_pct = self.trim_elevator_deg, self.trim_throttle_pct
        self.aileron_deg, self.rudder_deg = self.trim_aileron_deg, self.trim_rudder_deg

    def sample(self) -> None:
        self.steer((self.stick_trim, self.throttle_trim))
