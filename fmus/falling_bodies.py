"""Sphere and Brick: the bodies of NASA's cases 1 to 10. They are built on first use."""

from typing import TYPE_CHECKING

from fmus.airframes import aircraft
from fmus.cached_slave import CachedSlave

if TYPE_CHECKING:
    from aetherion_core.daveml import Deck
    from aetherion_core.modelling import System


class Sphere(CachedSlave):
    deck_files = ("sphere_aero.dml", "sphere_inertia.dml")

    @staticmethod
    def compose(aero: "Deck", inertia: "Deck") -> "System":
        return aircraft("Sphere", aero, None, inertia)


class Brick(CachedSlave):
    deck_files = ("brick_aero.dml", "brick_inertia.dml")

    @staticmethod
    def compose(aero: "Deck", inertia: "Deck") -> "System":
        return aircraft("Brick", aero, None, inertia)
