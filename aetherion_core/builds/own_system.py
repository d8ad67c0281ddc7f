"""A user's components as FMUs: a controller on its own, or wired round a plant."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from aetherion_core.assembly.assembled import Assembly
from aetherion_core.assembly.packing import model_of
from aetherion_core.builds.release import both_kinds, write_archive
from aetherion_core.builds.user_file import MODULE
from aetherion_core.compiler.toolchain import Report, silent
from aetherion_core.errors import AetherionError
from aetherion_core.files import Location
from aetherion_core.fmi import archive
from aetherion_core.fmi.model import Model
from aetherion_core.modelling import Component, System
from aetherion_core.modelling.places import ModelError

_TWIN = "from aetherion_core.fmi.python_slave.base import Slave\n\n\nclass Twin(Slave):\n    pass\n"


def _within(system: System) -> list[System]:
    return [nested for inner in system.inner for nested in (inner, *_within(inner))]


def leaf_classes(module: Any, base: type) -> list[Any]:
    """The module's own subclasses of `base` that it does not subclass again."""
    own = [
        c
        for c in vars(module).values()
        if isinstance(c, type) and issubclass(c, base) and c.__module__ == MODULE
    ]
    return [c for c in dict.fromkeys(own) if not any(issubclass(other, c) for other in own if other is not c)]


def systems_in(module: Any) -> list[System]:
    """Those that are part of no other. If there are none, each component class alone."""
    systems = list(dict.fromkeys(value for value in vars(module).values() if isinstance(value, System)))
    outer = [system for system in systems if not any(system in _within(other) for other in systems)]
    for system in (s for s in outer if [other.name for other in outer].count(s.name) > 1):
        raise ModelError(system.place, f"two systems are named {system.name}. Rename one.")
    own = leaf_classes(module, Component)
    found = outer or [System.of(component_class()) for component_class in own]
    if own and not any(isinstance(part, tuple(own)) for system in found for part in system.parts.values()):
        example = "flight = System('Name', plant, your_component)"
        raise AetherionError(f"{module.__file__}: no System holds your components. Add one: {example}.")
    return found


def write_models(models: list[Model], out: Location, platforms: Iterable[str], report: Report) -> list[Path]:
    twins = [
        (m, archive.PythonSlave("twin", "Twin", m.blueprint, {"twin.py": _TWIN.encode()})) for m in models
    ]
    contents = both_kinds(twins, platforms, report)
    return [write_archive(Path(out, name), content, report) for name, content in contents.items()]


def build_system(
    system: System, out: Location = "dist", platforms: Iterable[str] = ("host",), report: Report = silent
) -> Path:
    """Write `out/Name.fmu` and its twin `out/pythonfmu/Name.fmu`, and return the first.

    Args:
        system: The components and their wires.
        out: The folder to write to.
        platforms: Names such as "host", "win64" or "all".
        report: Is given a line at each stage.
    """
    return write_models([model_of(Assembly(system))], out, platforms, report)[0]
