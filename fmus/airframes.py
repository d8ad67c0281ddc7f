"""Aircraft, gliders and falling bodies from their decks."""

from collections.abc import Collection, Iterable, Mapping
from typing import TYPE_CHECKING

from fmus import flight_ports

if TYPE_CHECKING:
    from aetherion_core.components import Airframe
    from aetherion_core.daveml import Deck
    from aetherion_core.modelling import System

DESCRIPTION = "{} over the rotating Earth, in wind and Dryden turbulence. It starts in trim."
_SHORT = {"elevator": "el", "aileron": "ail", "rudder": "rdr", "throttle": "pwr"}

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


def flying(
    name: str,
    airframe: "Airframe",
    mixed: Collection[str] = (),
    travel_deg: tuple[float, float, float] | None = None,
) -> "System":
    from aetherion_core import components as parts

    absent: list[str] = []  # how the names of the ports that would do nothing begin
    for control, is_taken in airframe.taken._asdict().items():
        short = _SHORT[control]
        absent += [] if is_taken else [f"actuators.{short}.", f"out.{short}_"]
        absent += [] if is_taken or control in mixed else [f"ctrl.{short}_", f"trim.{short}_"]
    has_throttle = "ctrl.pwr_" not in absent
    absent += [
        "trim.gamma_deg" if has_throttle else "gamma0_deg",
        *["engine.lag_on"] * (not airframe.taken.throttle),
    ]
    first, last = (
        [port for port in ports if not port.startswith(tuple(absent))]
        for ports in (
            (
                *PARAMETERS,
                *CONTROLS,
                *OUTPUTS,
                *parts.TEXTBOOK_PORTS,
                *MORE_PARAMETERS,
                *MORE_OUTPUTS,
                *ACTUATORS,
            ),
            ("trim.gamma_deg", "out.mdot_kgs"),
        )
    )
    every = [*parts.body_in_air(), *airframe.flying(mixed, travel_deg)]
    return flight_ports.system(
        name, every, first, last, airframe.own_parts, description=DESCRIPTION.format(name)
    )


def falling(name: str, airframe: "Airframe") -> "System":
    from aetherion_core import components as parts

    first = (
        *flight_ports.LAUNCH, "p0_deg_s", "q0_deg_s", "r0_deg_s", *PARAMETERS, "ground.elevation_m",
        "actuators.on", *OUTPUTS, "out.altRate_m_s", *flight_ports.PATH, *parts.TEXTBOOK_PORTS,
    )  # fmt: skip
    every, description = [*parts.body_in_air(), *airframe.falling()], f"{name}, dropped or thrown."
    return flight_ports.system(
        name, every, first, (), airframe.own_parts, description=description, stop_time_s=30.0
    )


def aircraft(
    name: str,
    aero: "Deck",
    engine: "Deck | None",
    inertia: "Deck",
    bind: Mapping[str, str | float] | None = None,
    travel_deg: tuple[float, float, float] | None = None,
    inputs: Iterable[str] = (),
    mixed: Collection[str] = (),
) -> "System":
    """Any aircraft's decks as a system with F16Plant's ports, less those of what it lacks.

    With no engine, no control and no angle of attack, it is a falling body, which has no trim.

    Args:
        name: The FMU's name.
        aero: The aerodynamic deck.
        engine: The propulsion deck, or None.
        inertia: The deck of mass properties.
        bind: Maps standard signals to varIDs, which commas part, or holds varIDs at numbers.
        travel_deg: The stops of elevator, aileron and rudder. By default, as far as the deck reaches.
        inputs: The varIDs that become ports, `ctrl.VARID`, each with an actuator.
        mixed: Those of "elevator", "aileron", "rudder" and "throttle" that only a component of yours takes.
    """
    from aetherion_core.components import Airframe
    from aetherion_core.daveml import Deck
    from aetherion_core.daveml.choices import Choices
    from aetherion_core.errors import AetherionError

    decks = [aero, inertia, *([] if engine is None else [engine])]
    for deck in (deck for deck in decks if not isinstance(deck, Deck)):
        raise AetherionError(f"{name} needs decks, as in Deck('aero.dml'), and not {deck!r}.")
    if isinstance(inputs, str) or not set(mixed) <= _SHORT.keys():
        raise AetherionError(
            f"inputs must be a list of varIDs, and mixed a list of some of {', '.join(_SHORT)}."
        )
    choices = Choices(decks, bind or {}, inputs)
    airframe = Airframe(aero, engine, inertia, choices.table, choices.inputs)
    choices.require_effect(airframe.bindings)
    return (
        flying(name, airframe, mixed, travel_deg) if airframe.can_trim or mixed else falling(name, airframe)
    )
