"""What `aetherion build` and `aetherion dml export` make."""

from aetherion_core.builds.own_aircraft import build_aircraft
from aetherion_core.builds.own_deck import export_deck
from aetherion_core.builds.release import build
from aetherion_core.builds.subclass import build_subclass

__all__ = ["build", "build_aircraft", "build_subclass", "export_deck"]
