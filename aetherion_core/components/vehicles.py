"""The parts that every flying vehicle has."""

from aetherion_core.components.air import AirData, Airflow, Atmosphere
from aetherion_core.components.decks import BeyondTables
from aetherion_core.components.earth import Earth
from aetherion_core.components.flight_path import FlightPath, Pose
from aetherion_core.components.navigation import Navigation, TextbookStates
from aetherion_core.components.rigid_body import NewtonEuler, RigidBody
from aetherion_core.components.sensors import sensors
from aetherion_core.components.solver import Solver
from aetherion_core.components.totals import TotalLoad, TotalMass
from aetherion_core.components.turbulence import Turbulence
from aetherion_core.components.wind import DiscreteGust, Wind, WindReport
from aetherion_core.modelling import Component


def body_in_air(motion: NewtonEuler | None = None) -> list[Component]:
    """A rigid body in the atmosphere over the rotating Earth. Add a start, a Mass and any Loads."""
    return [
        Solver(),
        Earth(),
        RigidBody(),
        TotalMass(),
        TotalLoad(),
        motion or NewtonEuler(),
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
