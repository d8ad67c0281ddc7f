"""Opens a study's model: one of ours, an archive, a Python file of components, or a System."""

import logging
import re
import zipfile
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import fmus
from aetherion_core import cache as stored
from aetherion_core.assembly.built_in import model_of_slave
from aetherion_core.compiler import platforms
from aetherion_core.errors import AetherionError, suggestion
from aetherion_core.fmi.model import Model, compile_all
from aetherion_core.studies.fmu import Fmu, match_name, opened
from aetherion_core.studies.rig import Rig, rigged

if TYPE_CHECKING:
    from aetherion_core.modelling import System

type ModelSource = str | Path | System
BUILT_IN = {slave.__name__: slave for slave in (*fmus.SLAVES, *fmus.BODIES)}

_log = logging.getLogger("aetherion")


def file_of(model: str | Path) -> tuple[Path | None, str]:
    """A model's file, unless it is one of ours, and the name after `file.py:`."""
    found = re.fullmatch(r"(.*\.fmu|.*\.py)(?:(?<=\.py):(\w+))?", str(model), re.IGNORECASE | re.DOTALL)
    return (Path(found[1]), found[2] or "") if found else (None, "")


def is_file(model: str | Path) -> bool:
    return file_of(model)[0] is not None


def _archives(models: list[Model]) -> list[Path]:
    """Their places in the cache, where they are built on first use."""
    host = platforms.host()
    found = {model.key: stored.find("archives", f"{model.key}-{host.name}") for model in models}
    if missing := [model for model in models if not found[model.key]]:
        from aetherion_core.fmi.archive import standalone  # slow to import

        compile_all(missing, [host], _log.info)
        found |= {
            m.key: stored.keep("archives", f"{m.key}-{host.name}", standalone(m, [host]), ".fmu")
            for m in missing
        }
    return [Path(str(found[model.key])) for model in models]


@cache
def _built_in_model(name: str) -> Model:
    return model_of_slave(BUILT_IN[name])


def built_in_archives(names: Iterable[str]) -> list[Path]:
    return _archives([_built_in_model(name) for name in names])


@cache
def _open_built_in(name: str) -> Fmu:
    return opened(built_in_archives([name])[0].read_bytes())


def _open_system(system: System, uncompiled: bool) -> Fmu:
    from aetherion_core.assembly.assembled import Assembly
    from aetherion_core.assembly.packing import model_of
    from aetherion_core.assembly.uncompiled import UncompiledLibrary

    if not uncompiled:
        return opened(_archives([model_of(Assembly(system))])[0].read_bytes())
    library = UncompiledLibrary(Assembly(system))
    return Fmu(_archives([library.model])[0].read_bytes(), library)


def _open_script(path: Path, name: str, uncompiled: bool) -> Fmu:
    from aetherion_core.builds import user_file
    from aetherion_core.builds.own_system import systems_in

    with user_file.imported(user_file.python_file(path)) as module:
        systems = {system.name: system for system in systems_in(module)}
        if not systems:
            raise AetherionError(
                f"{path} defines no Component and no System. Build a subclass, and name its .fmu."
            )
        if name not in systems and (name or len(systems) > 1):
            raise AetherionError(
                f"Name one of the systems, as in {path.name}:{min(systems)}.{suggestion(name, systems)}"
            )
        return _open_system(systems[name or min(systems)], uncompiled)


def open_fmu(model: ModelSource) -> Fmu:
    """One of our standalone FMUs, which can be called in this process."""
    fmu = open_any(model)
    if fmu.is_foreign:
        raise AetherionError(
            f"{fmu.name} is not a standalone FMU from `aetherion build`. Only run and sweep take it."
        )
    return fmu


def open_rig(model: str, controller: str, wiring: Mapping[str, str], uncompiled: bool = False) -> Rig:
    scripts = [name for name in (model, controller) if (file_of(name)[0] or Path()).suffix.lower() == ".py"]
    if uncompiled and not scripts:
        raise AetherionError(f"Only a Python file can run uncompiled, and the model is {model}.")
    members = [open_any(name, uncompiled) if name else None for name in (model, controller)]
    rig = rigged(*members, tuple(wiring.items()))
    if uncompiled and rig.is_foreign:
        raise AetherionError(
            "Another tool's FMU flies in a process of its own, where nothing can run uncompiled."
        )
    return rig


def open_any(model: ModelSource, uncompiled: bool = False) -> Fmu:
    """A Python file is read anew each time, so that an edit always counts."""
    if not isinstance(model, str | Path):
        return _open_system(model, uncompiled)
    path, name = file_of(model)
    if path and path.suffix.lower() == ".py":
        return _open_script(path, name, uncompiled)
    if path is None:
        return _open_built_in(match_name(str(model), BUILT_IN, "model"))
    try:
        return opened(path.read_bytes())
    except (zipfile.BadZipFile, SyntaxError, FileNotFoundError, KeyError) as error:
        raise AetherionError(f"Cannot open the FMU {path}: {getattr(error, 'strerror', error)}") from None
