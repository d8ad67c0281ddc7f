"""The parts that our own vehicles are made of. They use nothing that a user's component cannot."""

from aetherion_core.components.actuator import Actuator
from aetherion_core.components.airframe import Airframe
from aetherion_core.components.bare_deck import BareDeck
from aetherion_core.components.closed_loop_law import ClosedLoopLaw
from aetherion_core.components.deck_stages import (
    STAGE_RATES,
    STAGE_SIGNALS,
    BurnTimes,
    DeckStages,
    ReportedThrust,
)
from aetherion_core.components.decks import AeroDeck, EngineDeck
from aetherion_core.components.estimator import Estimator
from aetherion_core.components.flight_control import FlightControl
from aetherion_core.components.ground import Ground
from aetherion_core.components.inertia_decks import BurningInertiaDeck, InertiaDeck
from aetherion_core.components.nasa_law import NasaAutopilot
from aetherion_core.components.navigation import TEXTBOOK_PORTS
from aetherion_core.components.nozzle import gimballed
from aetherion_core.components.orbit import Orbit
from aetherion_core.components.rail import OnRail
from aetherion_core.components.solver import Solver
from aetherion_core.components.stage import Motors, Stage
from aetherion_core.components.staging import Staging
from aetherion_core.components.starts import Launch
from aetherion_core.components.vehicles import body_in_air, weather_and_sensors
from aetherion_core.components.wind import PROFILE_PORTS

__all__ = [
    "PROFILE_PORTS",
    "STAGE_RATES",
    "STAGE_SIGNALS",
    "TEXTBOOK_PORTS",
    "Actuator",
    "AeroDeck",
    "Airframe",
    "BareDeck",
    "BurnTimes",
    "BurningInertiaDeck",
    "ClosedLoopLaw",
    "DeckStages",
    "EngineDeck",
    "Estimator",
    "FlightControl",
    "Ground",
    "InertiaDeck",
    "Launch",
    "Motors",
    "NasaAutopilot",
    "OnRail",
    "Orbit",
    "ReportedThrust",
    "Solver",
    "Stage",
    "Staging",
    "body_in_air",
    "gimballed",
    "weather_and_sensors",
]
