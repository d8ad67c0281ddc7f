"""Read, check and evaluate DAVE-ML 2.0 (AIAA S-119) decks. Nothing here is compiled until a build."""

from aetherion_core.daveml.deck import CheckResult, Deck
from aetherion_core.daveml.definitions import DeckError
from aetherion_core.daveml.models import (
    AeroModel,
    Coefficients,
    ControlInputs,
    ControlModel,
    Controls,
    Inertia,
    PropulsionModel,
    Thrust,
    load_inertia,
)

__all__ = [
    "AeroModel",
    "CheckResult",
    "Coefficients",
    "ControlInputs",
    "ControlModel",
    "Controls",
    "Deck",
    "DeckError",
    "Inertia",
    "PropulsionModel",
    "Thrust",
    "load_inertia",
]
