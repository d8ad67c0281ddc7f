"""F16Plant: the F-16 in six degrees of freedom, trimmed at initialisation."""

from typing import TYPE_CHECKING

from fmus import airframes
from fmus.cached_slave import CachedSlave

if TYPE_CHECKING:
    from aetherion_core.daveml import Deck
    from aetherion_core.modelling import System

_TRAVEL_DEG = (25.0, 21.5, 30.0)  # NASA TP-1538


class F16Plant(CachedSlave):
    deck_files = ("F16_aero.dml", "F16_prop.dml", "F16_inertia.dml")

    @staticmethod
    def compose(aero: "Deck", engine: "Deck", inertia: "Deck") -> "System":
        from aetherion_core.components import Airframe

        airframe = Airframe(aero, engine, inertia, {"CG_PCT_MAC": 25.0})
        system = airframes.flying("F16Plant", airframe, travel_deg=_TRAVEL_DEG)
        system.description = airframes.DESCRIPTION.format("NASA's F-16")
        return system
