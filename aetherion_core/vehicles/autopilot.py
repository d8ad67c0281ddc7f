"""The F-16's two control laws, with and without the navigator. Neither has any state."""

import math
from collections.abc import Mapping

from aetherion_core.compiled import Record, compiled
from aetherion_core.daveml import signals
from aetherion_core.daveml.binding import Binding
from aetherion_core.daveml.graph import Graph
from aetherion_core.daveml.program import Program
from aetherion_core.daveml.signals import Signal
from aetherion_core.environment.atmosphere import SEA_LEVEL_DENSITY_KG_M3, equivalent_airspeed
from aetherion_core.fmi.ports import Port
from aetherion_core.kernel.faults import OK
from aetherion_core.kernel.vehicle import Storage, Vehicle
from aetherion_core.units import KNOT_M_S
from aetherion_core.vehicles.ports import completed

_STICK_TRIM, _THROTTLE_TRIM = (
    Signal("trimmedPilotControl_long", "frac"),
    Signal("trimmedPilotControl_throttle", "frac"),
)
# The laws' inputs, in the order of `command` below, with the ports behind them.
_INPUTS: dict[Signal, tuple[str, ...]] = {
    Signal("altitudeMslCommand", "ft"): ("cmd.altCmd_ft",),
    Signal("equivalentAirspeedCommand", "kt"): ("cmd.keasCmd_kt",),
    Signal("trueBaseCourseCommand", "deg"): ("cmd.baseChiCmd_deg",),
    Signal("lateralDeviationError", "ft"): ("cmd.latOffset_ft",),
    Signal("selectCircumnavigator_disc", "nd"): ("cmd.circlePoleSW",),
    signals.ALTITUDE: ("fb.alt_m",),
    signals.EQUIVALENT_AIRSPEED: ("fb.vt_m_s", "fb.rho_kg_m3"),
    signals.ALPHA._replace(units="deg"): ("fb.alpha_deg",),
    signals.BETA._replace(units="deg"): ("fb.beta_deg",),
    **{
        s: (f"fb.{name}_rad",) for s, name in zip(signals.EULER_ANGLES, ("roll", "pitch", "yaw"), strict=True)
    },
    **{s: (f"fb.{name}_rad_s",) for s, name in zip(signals.BODY_RATES, "pqr", strict=True)},
    Signal("geLatitude", "deg"): ("fb.lat_deg",),
    Signal("geLongitude", "deg"): ("fb.lon_deg",),
    _STICK_TRIM: (),
    _THROTTLE_TRIM: (),
}
# The autopilot is always engaged, and the pilot's hands are off.
_HELD = {
    Signal("stabilityAugmentationOn_disc", "nd"): 1.0,
    Signal("autopilotOn_disc", "nd"): 1.0,
    **{Signal(f"pilotControl_{name}", "frac"): 0.0 for name in ("throttle", "long", "lat", "yaw")},
}
_REGULATOR_SHARES = (Signal("deltaLongLQR", "frac"), Signal("deltaThrottleLQR", "frac"))
_OUTPUT_PORTS = ("ctrl.el_deg", "ctrl.ail_deg", "ctrl.rdr_deg", "ctrl.pwr_pct")


def _law(binding: Binding) -> Program:
    graph = Graph()
    offered = {signal: graph.input() for signal in _INPUTS}
    offered.update({signal: graph.node(value) for signal, value in _HELD.items()})
    return Program(graph, binding.connect(graph, offered, (*signals.CONTROLS, *_REGULATOR_SHARES)))


class ControlLaws:
    def __init__(self, decks: Mapping[str, Binding]) -> None:
        self._programs = [_law(decks["control"]), _law(decks["gnc"])]
        deck = decks["control"].deck
        self.design_trim = (deck.value("longStkTrim"), deck.value("throttleTrim"))
        self.design_alpha_deg, self.design_keas_kt = deck.value("trimmedAlpha"), deck.value("trimmedKEAS")
        self.design_pitch_deg = deck.value("trimmedTheta")
        hands_off = {**dict.fromkeys(deck.inputs, 0.0), "longStkTrim": 1.0, "throttleTrim": 1.0}
        self.gearing = tuple(deck.evaluate(hands_off, ("el", "PWR")).values())  # at full stick and throttle

        direct, navigating = (program.on_numbers for program in self._programs)

        @compiled
        def command(model: Record, fb: Record, trim: tuple[float, float]) -> tuple[float, float]:
            """Set the ctrl.* ports from the feedback. Returns the regulator's share of stick and throttle."""
            cmd, ctrl = model.cmd, model.ctrl
            inputs = (
                cmd.altCmd_ft, cmd.keasCmd_kt, cmd.baseChiCmd_deg, cmd.latOffset_ft, cmd.circlePoleSW,
                fb.alt_m, equivalent_airspeed(fb.vt_m_s, fb.rho_kg_m3), fb.alpha_deg, fb.beta_deg,
                fb.roll_rad, fb.pitch_rad, fb.yaw_rad, fb.p_rad_s, fb.q_rad_s, fb.r_rad_s,
                fb.lat_deg, fb.lon_deg, trim[0], trim[1],
            )  # fmt: skip
            results = navigating(*inputs) if model.circumnavigate else direct(*inputs)
            ctrl.el_deg, ctrl.ail_deg, ctrl.rdr_deg, ctrl.pwr_pct, stick_share, throttle_share = results
            return stick_share, throttle_share

        self.command = command

    def feedthrough(self) -> dict[str, set[str]]:
        behind = list(_INPUTS.values())
        return {
            name: {
                port for program in self._programs for used in program.inputs_of(i) for port in behind[used]
            }
            for i, name in enumerate(_OUTPUT_PORTS)
        }


def autopilot(ports: tuple[Port, ...], decks: Mapping[str, Binding]) -> Vehicle:
    laws = ControlLaws(decks)
    command, design_trim = laws.command, laws.design_trim

    @compiled
    def observe(model: Record, with_loads: bool) -> int:
        command(model, model.fb, design_trim)
        return OK

    airspeed_m_s = next(port.start or math.nan for port in ports if port.name == "fb.vt_m_s")
    design_point = {
        "cmd.keasCmd_kt": laws.design_keas_kt,
        "fb.alpha_deg": laws.design_alpha_deg,
        "fb.pitch_rad": math.radians(laws.design_pitch_deg),
        # The density at which airspeed and command agree, so that untouched outputs are at trim.
        "fb.rho_kg_m3": SEA_LEVEL_DENSITY_KG_M3 * (laws.design_keas_kt * KNOT_M_S / airspeed_m_s) ** 2,
    }
    return Vehicle(completed(ports, design_point, laws.feedthrough()), Storage(observed=("ctrl",)), observe)
