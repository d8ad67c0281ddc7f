"""The parts that every flying vehicle has, and an aircraft made of them."""

from collections.abc import Mapping

from aetherion_core.components.air import AirData, Airflow, Atmosphere
from aetherion_core.components.controls import SHORT, WIDEST_DEG, Controls
from aetherion_core.components.decks import AeroDeck, BeyondTables, EngineDeck, FixedInertiaDeck
from aetherion_core.components.engine import EngineLag
from aetherion_core.components.flight_path import FlightPath, Pose
from aetherion_core.components.ground import Ground
from aetherion_core.components.navigation import Navigation, TextbookStates
from aetherion_core.components.rigid_body import NewtonEuler, RigidBody
from aetherion_core.components.rotor import Rotor
from aetherion_core.components.sensors import sensors
from aetherion_core.components.solver import Solver
from aetherion_core.components.steady_flight import Balance, SteadyFlight
from aetherion_core.components.surface import Surface
from aetherion_core.components.totals import Totals
from aetherion_core.components.turbulence import Turbulence
from aetherion_core.components.wind import DiscreteGust, Wind, WindReport
from aetherion_core.daveml import Deck, signals
from aetherion_core.daveml.binding import Binding
from aetherion_core.modelling import Component, VectorOutput
from aetherion_core.vectors import Vec3

_CONTROLS = {
    **{
        signal: f"{short}_surface.effective_deg"
        for short, signal in zip(SHORT, signals.CONTROLS, strict=False)
    },
    signals.THROTTLE: "engine_lag.power_pct",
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
        DiscreteGust(),
        Airflow(),
        AirData(),
        FlightPath(),
    ]


def weather_and_sensors(span_m: float) -> list[Component]:
    """Turbulence for a vehicle of this span, the sensors, and the truth to hold a filter against."""
    return [Turbulence(span_m), WindReport(), Pose(), BeyondTables(), *sensors()]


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
        *map(Surface, range(len(SHORT))),
        EngineLag(),
        loads,
        thrust,
        Rotor(),
        FixedInertiaDeck(Binding(inertia, bind)),
        *weather_and_sensors(loads.span_m()),
        SteadyFlight(loads.range_deg(signals.ALPHA), loads.range_deg(signals.ELEVATOR)),
        Balance(),
        Ground(can_lift_off=False),
    ]
