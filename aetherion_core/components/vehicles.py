"""The parts that every flying vehicle has, and an aircraft made of them."""

from collections.abc import Mapping

from aetherion_core.components.air import AirData, Airflow, Atmosphere, Wind, WindReport
from aetherion_core.components.controls import Controls
from aetherion_core.components.decks import AeroDeck, EngineDeck, FixedInertiaDeck
from aetherion_core.components.navigation import Navigation, TextbookStates
from aetherion_core.components.rigid_body import NewtonEuler, RigidBody
from aetherion_core.components.solver import Solver
from aetherion_core.components.starts import Balance, LevelFlight
from aetherion_core.components.totals import Totals
from aetherion_core.components.turbulence import Turbulence
from aetherion_core.daveml import Deck, signals
from aetherion_core.daveml.binding import Binding
from aetherion_core.modelling import Component, VectorOutput

_CONTROLS = dict(
    zip(signals.CONTROLS, ("elevator_deg", "aileron_deg", "rudder_deg", "throttle_pct"), strict=True)
)


def body_in_air() -> list[Component]:
    """A rigid body in the atmosphere over the rotating Earth. Add a start, a Mass and any Loads."""
    return [
        Solver(),
        RigidBody(),
        Totals(),
        NewtonEuler(),
        Navigation(),
        TextbookStates(),
        Atmosphere(),
        Wind(),
        Airflow(),
        AirData(),
    ]


def airframe(aero: Deck, engine: Deck, inertia: Deck, bind: Mapping[str, str | float]) -> list[Component]:
    """What makes a `body_in_air` an aircraft with four controls, which starts in trim and meets turbulence.

    Args:
        aero: The aerodynamic deck.
        engine: The propulsion deck.
        inertia: The deck of mass properties.
        bind: Maps standard signals to varIDs, or holds varIDs at numbers.
    """
    wing, motor, offers = (
        Binding(aero, bind),
        Binding(engine, bind),
        {s: f"controls.{n}" for s, n in _CONTROLS.items()},
    )
    for binding, signal in ((wing, signals.ALPHA), (wing, signals.ELEVATOR), (motor, signals.THROTTLE)):
        if binding.find_input(signal) is None:
            raise binding.missing(signal, binding.deck.inputs)
    loads = AeroDeck(wing, offers)
    thrust = EngineDeck(motor, offers, usual=(signals.ALTITUDE, signals.MACH))
    thrust.declare(force_N=VectorOutput("N", 3, "Thrust along body x", name=("out.thrust_N", "", "")))
    return [
        Controls(),
        loads,
        thrust,
        FixedInertiaDeck(Binding(inertia, bind)),
        Turbulence(loads.span_m()),
        WindReport(),
        LevelFlight(loads.range_deg(signals.ALPHA), loads.range_deg(signals.ELEVATOR)),
        Balance(),
    ]
