"""Builds whatever a user's Python file defines."""

from collections.abc import Iterable
from pathlib import Path

from aetherion_core.assembly.assembled import Assembly
from aetherion_core.assembly.packing import model_of
from aetherion_core.builds import user_file
from aetherion_core.builds.own_system import leaf_classes, systems_in, write_models
from aetherion_core.builds.release import write_archive
from aetherion_core.builds.subclass import subclass_archive
from aetherion_core.compiler.platforms import resolve
from aetherion_core.compiler.toolchain import Report, silent
from aetherion_core.errors import AetherionError
from aetherion_core.files import Location
from aetherion_core.fmi import archive
from aetherion_core.fmi.python_slave.base import Slave


def build_file(
    script: Location,
    out: Location = "dist",
    platforms: Iterable[str] = ("host",),
    decks: Location | None = None,
    include: Iterable[Location] = (),
    report: Report = silent,
) -> list[Path]:
    """Write the FMUs of a Python file, and return their paths.

    Each System becomes `out/Name.fmu` and `out/pythonfmu/Name.fmu`. If there is none, each Component does.
    Each subclass of a slave becomes `out/pythonfmu/Class.fmu`.

    Args:
        script: The file.
        out: The folder to write to.
        platforms: Names such as "host", "win64" or "all".
        decks: For subclasses, a folder to take the decks from.
        include: For subclasses, files to add to resources/.
        report: Is given a line at each stage.
    """
    path, platforms = user_file.python_file(script), list(platforms)
    targets = archive.python_platforms(resolve(platforms))
    resources = {Path(file).name: Path(file).read_bytes() for file in include}
    with user_file.imported(path) as module:
        slaves, systems = leaf_classes(module, Slave), systems_in(module)
        if not (slaves or systems):
            raise AetherionError(
                f"{script} defines no Component, no System, and no subclass of F16Plant, F16Autopilot, "
                "F16ClosedLoop or TwoStageRocket."
            )
        if (decks or resources) and not slaves:
            raise AetherionError(
                "--decks and --include go with a subclass. For a System, write F16Plant.system(decks)."
            )
        models = [model_of(Assembly(system)) for system in systems]
        subclasses = {
            c.__name__: subclass_archive(c, path, targets, decks, resources, report) for c in slaves
        }
    written = write_models(models, out, platforms, report) if models else []
    return written + [
        write_archive(Path(out, "pythonfmu", f"{n}.fmu"), c, report) for n, c in subclasses.items()
    ]
