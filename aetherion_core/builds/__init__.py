"""What `aetherion build` and `aetherion dml export` make."""

from aetherion_core.builds.own_aircraft import build_aircraft
from aetherion_core.builds.own_deck import export_deck
from aetherion_core.builds.own_system import build_system
from aetherion_core.builds.release import build
from aetherion_core.builds.script import build_file

__all__ = ["build", "build_aircraft", "build_file", "build_system", "export_deck"]
