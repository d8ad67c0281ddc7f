"""F16Plant: the F-16 in six degrees of freedom, trimmed at initialisation."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from fmus import flight_ports
from fmus.cached_slave import CachedSlave

if TYPE_CHECKING:
    from aetherion_core.daveml import Deck
    from aetherion_core.modelling import System

_DESCRIPTION = "{} over the rotating Earth, in wind and Dryden turbulence. It starts in trim."
_TRAVEL_DEG = (25.0, 21.5, 30.0)  # NASA TP-1538

PARAMETERS = (
    "vt0_fps", "alt0_ft", "lat0_deg", "lon0_deg", "heading0_deg", "roll0_deg", "xcg_from_ac_ft",
    "solver.abs_tol", "solver.rel_tol", "solver.max_step_s", *flight_ports.WIND,
    *flight_ports.TURBULENCE, *flight_ports.ATMOSPHERE,
)  # fmt: skip
CONTROLS = ("ctrl.el_deg", "ctrl.ail_deg", "ctrl.rdr_deg", "ctrl.pwr_pct")
OUTPUTS = (
    *flight_ports.OUTPUTS, "out.alpha_deg", "out.beta_deg", "out.thrust_N", "out.mass_kg",
    *flight_ports.WIND_MET, "trim.alpha_deg", "trim.el_deg", "trim.pwr_pct",
)  # fmt: skip
# These come after the locals, which keeps the value references of release 1.0.0.
MORE_PARAMETERS = (
    "keas0_kt", "mach0", "gamma0_deg", "turn0_deg_s", "pull0_deg_s", "start.trimmed",
    "alpha0_deg", "beta0_deg", "pitch0_deg", "p0_deg_s", "q0_deg_s", "r0_deg_s", "ground.elevation_m",
    "actuators.el.travel_deg", "actuators.ail.travel_deg", "actuators.rdr.travel_deg",
    "engine.momentum_kg_m2_s",
)  # fmt: skip
MORE_OUTPUTS = (
    *flight_ports.PATH, "out.el_deg", "out.ail_deg", "out.rdr_deg", "out.pwr_pct",
    "trim.vt_fps", "trim.beta_deg", "trim.roll_deg", "trim.pitch_deg", "trim.turn_deg_s",
    "trim.ail_deg", "trim.rdr_deg",
)  # fmt: skip
_OF_AN_ACTUATOR = ("lag_s", "rate_deg_s", "failure", "failure_time_s", "hard_over_deg", "effect_left")
ACTUATORS = (
    "actuators.on", *(f"actuators.{s}.{name}" for s in ("el", "ail", "rdr") for name in _OF_AN_ACTUATOR),
    "engine.lag_on", "engine.lag_s",
)  # fmt: skip


def aircraft(
    name: str,
    aero: "Deck",
    engine: "Deck",
    inertia: "Deck",
    bind: Mapping[str, str | float] | None = None,
    travel_deg: tuple[float, float, float] | None = None,
) -> "System":
    """Any aircraft's decks as a system with F16Plant's ports.

    Args:
        name: The FMU's name.
        aero: The aerodynamic deck.
        engine: The propulsion deck.
        inertia: The deck of mass properties.
        bind: Maps standard signals to varIDs, or holds varIDs at numbers.
        travel_deg: The stops of elevator, aileron and rudder. By default, as far as the deck reaches.
    """
    from aetherion_core import components as parts
    from aetherion_core.modelling import System

    every = [*parts.body_in_air(), *parts.airframe(aero, engine, inertia, bind or {}, travel_deg)]
    first = (*PARAMETERS, *CONTROLS, *OUTPUTS, *parts.TEXTBOOK_PORTS, *MORE_PARAMETERS, *MORE_OUTPUTS)
    return System(
        name,
        *every,
        description=_DESCRIPTION.format(name),
        ports=(*first, *ACTUATORS, *flight_ports.shared(every)),
        step_s=0.02,
    )


class F16Plant(CachedSlave):
    deck_files = ("F16_aero.dml", "F16_prop.dml", "F16_inertia.dml")

    @staticmethod
    def compose(aero: "Deck", engine: "Deck", inertia: "Deck") -> "System":
        system = aircraft("F16Plant", aero, engine, inertia, {"CG_PCT_MAC": 25.0}, _TRAVEL_DEG)
        system.description = _DESCRIPTION.format("NASA's F-16")
        return system
