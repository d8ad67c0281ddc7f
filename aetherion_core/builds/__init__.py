"""What `aetherion build` and `aetherion dml export` make."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from aetherion_core.builds.release import build

if TYPE_CHECKING:
    from aetherion_core.builds.own_aircraft import build_aircraft
    from aetherion_core.builds.own_deck import export_deck
    from aetherion_core.builds.own_system import build_system
    from aetherion_core.builds.script import build_file

__all__ = ["build", "build_aircraft", "build_file", "build_system", "export_deck"]
_MODULES = {
    "build_aircraft": "own_aircraft",
    "build_file": "script",
    "build_system": "own_system",
    "export_deck": "own_deck",
}


def __getattr__(name: str) -> Any:
    """These import all of the assembly, which a build from the cache does without."""
    if name not in _MODULES:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
