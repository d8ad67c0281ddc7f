"""The parts that every flying vehicle has, and an aircraft made of them."""

from collections.abc import Mapping

from aetherion_core.components.air import AirData, Airflow, Atmosphere, Wind, WindReport
from aetherion_core.components.controls import WIDEST_DEG, Controls
from aetherion_core.components.decks import AeroDeck, EngineDeck, FixedInertiaDeck
from aetherion_core.components.flight_path import FlightPath
from aetherion_core.components.ground import Ground
from aetherion_core.components.navigation import Navigation, TextbookStates
from aetherion_core.components.rigid_body import NewtonEuler, RigidBody
from aetherion_core.components.rotor import Rotor
from aetherion_core.components.solver import Solver
from aetherion_core.components.steady_flight import Balance, SteadyFlight
from aetherion_core.components.totals import Totals
from aetherion_core.components.turbulence import Turbulence
from aetherion_core.daveml import Deck, signals
from aetherion_core.daveml.binding import Binding
from aetherion_core.modelling import Component, VectorOutput
from aetherion_core.vectors import Vec3

_CONTROLS = {
    **{signal: f"controls.positions_deg[{axis}]" for axis, signal in enumerate(signals.CONTROLS[:3])},
    signals.THROTTLE: "controls.power_pct",
}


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
        FlightPath(),
    ]


def airframe(
    aero: Deck, engine: Deck, inertia: Deck, bind: Mapping[str, str | float], travel_deg: Vec3 | None = None
) -> list[Component]:
    """What makes a `body_in_air` an aircraft with four controls, which starts in trim and meets turbulence.

    Args:
        aero: The aerodynamic deck.
        engine: The propulsion deck.
        inertia: The deck of mass properties.
        bind: Maps standard signals to varIDs, or holds varIDs at numbers.
        travel_deg: The stops of elevator, aileron and rudder. By default, as far as the deck reaches.
    """
    wing, motor = Binding(aero, bind), Binding(engine, bind)
    for binding, signal in ((wing, signals.ALPHA), (wing, signals.ELEVATOR), (motor, signals.THROTTLE)):
        if binding.find_input(signal) is None:
            raise binding.missing(signal, binding.deck.inputs)
    loads = AeroDeck(wing, _CONTROLS)
    thrust = EngineDeck(motor, _CONTROLS, usual=(signals.ALTITUDE, signals.MACH))
    thrust.declare(force_N=VectorOutput("N", 3, "Thrust along body x", name=("out.thrust_N", "", "")))
    reach_deg = [min(max(map(abs, loads.range_deg(signal))), WIDEST_DEG) for signal in signals.CONTROLS[:3]]
    return [
        Controls(travel_deg=travel_deg or reach_deg),
        loads,
        thrust,
        Rotor(),
        FixedInertiaDeck(Binding(inertia, bind)),
        Turbulence(loads.span_m()),
        WindReport(),
        SteadyFlight(loads.range_deg(signals.ALPHA), loads.range_deg(signals.ELEVATOR)),
        Balance(),
        Ground(can_lift_off=False),
    ]
