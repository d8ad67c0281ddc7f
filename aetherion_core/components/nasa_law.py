"""NASA's two control laws for the F-16, with and without the navigator. Neither has a state that acts."""

import math
import warnings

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
from aetherion_core.units import FOOT_M, KNOT_M_S

# In the order of `steer` below.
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
# Slower, it gives up thousands of feet. Faster, it limit-cycles at a period of 0.01 s.
_SLOWEST_KT, _FASTEST_KT, _USUAL_PERIOD_S = 200.0, 470.0, 0.01


def _program(binding: Binding) -> Program:
    graph = Graph()
    offered = {signal: graph.input() for signal in _INPUTS}
    offered.update({signal: graph.node(value) for signal, value in _HELD.items()})
    return Program(graph, binding.connect(graph, offered, signals.CONTROLS))


def _in(unit: str, deck: Deck, var_id: str, value: float | None = None) -> float:
    return units.convert(deck.value(var_id) if value is None else value, deck.variable(var_id).units, unit)


def _feedback(name: str, unit: str, default: float, minimum: float = -math.inf) -> Input:
    meaning, plant_port = f"From the plant's out.{name}", f"out.{name}"
    return Input(unit, default, meaning, name=f"fb.{name}", source=plant_port, minimum=minimum)


class NasaLaw(DeckPart):
    """Its fields and its equations. A subclass says when they run."""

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

    has_warned = State("")

    elevator_deg = Output("deg", controls.MEANINGS[0], name="ctrl.el_deg")
    aileron_deg = Output("deg", controls.MEANINGS[1], name="ctrl.ail_deg")
    rudder_deg = Output("deg", controls.MEANINGS[2], name="ctrl.rdr_deg")
    throttle_pct = Output("%", controls.MEANINGS[3], name="ctrl.pwr_pct")

    def __init__(self, control: Deck, navigator: Deck) -> None:
        self.bindings = {"control": Binding(control), "gnc": Binding(navigator)}
        self.direct, self.navigating = (_program(binding).on_numbers for binding in self.bindings.values())
        self.design_trim = (_in("frac", control, "longStkTrim"), _in("frac", control, "throttleTrim"))

    def watch_region(self, period_s: float) -> None:
        speed_kt = equivalent_airspeed(self.vt_m_s, self.rho_kg_m3) / KNOT_M_S
        fastest_kt = _FASTEST_KT * math.sqrt(_USUAL_PERIOD_S / period_s)
        if not (self.has_warned or _SLOWEST_KT <= speed_kt <= fastest_kt):
            self.has_warned = True
            warnings.warn(
                f"NASA's law holds only from {_SLOWEST_KT} to {round(fastest_kt)} kt equivalent airspeed, "
                f"and the aircraft is at {round(speed_kt)} kt. It may lose height or oscillate.",
                stacklevel=1,
            )

    def steer(self, trim: tuple[float, float]) -> None:
        inputs = (
            self.altitude_command_ft, self.speed_command_kt, self.course_command_deg, self.offset_ft,
            self.circles_pole,
            self.alt_m, equivalent_airspeed(self.vt_m_s, self.rho_kg_m3), self.alpha_deg, self.beta_deg,
            self.roll_rad, self.pitch_rad, self.yaw_rad, self.p_rad_s, self.q_rad_s, self.r_rad_s,
            self.lat_deg, self.lon_deg, trim[0], trim[1],
        )  # fmt: skip
        results = self.navigating(*inputs) if self.circumnavigate else self.direct(*inputs)
        self.elevator_deg, self.aileron_deg, self.rudder_deg, self.throttle_pct = results


class NasaAutopilot(NasaLaw):
    """NASA's F-16 control law and navigator. In a closed loop, step it at 0.008 s or less.

    Args:
        control: The deck of the regulator.
        navigator: The deck of the regulator with the navigator.
    """

    def __init__(self, control: Deck, navigator: Deck) -> None:
        super().__init__(control, navigator)
        self.speed_command_kt = _in("kt", control, "trimmedKEAS")
        self.alpha_deg, self.pitch_rad = (
            _in("deg", control, "trimmedAlpha"),
            _in("rad", control, "trimmedTheta"),
        )
        # The density at which airspeed and command agree, so that untouched outputs are at trim.
        self.rho_kg_m3 = SEA_LEVEL_DENSITY_KG_M3 * (self.speed_command_kt * KNOT_M_S / self.vt_m_s) ** 2

    def evaluate(self) -> None:
        self.steer(self.design_trim)

    def before_step(self) -> None:
        self.watch_region(_USUAL_PERIOD_S)
