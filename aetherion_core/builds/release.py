"""The project's own FMUs, in both kinds, and the SSP package."""

from collections.abc import Iterable
from pathlib import Path

import fmus
from aetherion_core.assembly.built_in import model_of_slave
from aetherion_core.compiler.platforms import resolve
from aetherion_core.compiler.toolchain import Report, silent
from aetherion_core.files import Location, write_whole
from aetherion_core.fmi import archive, ssp
from aetherion_core.fmi.model import compile_all

NO_PYTHONFMU = "No pythonfmu archives: pythonfmu has binaries only for linux64 and win64"


def write_archive(path: Path, content: bytes, report: Report) -> Path:
    write_whole(path, content)
    report(f"Wrote {path}")
    return path


def build(
    out: Location = "dist",
    platforms: Iterable[str] = ("host",),
    decks: Location | None = None,
    report: Report = silent,
) -> list[Path]:
    """Write every archive, and return their paths.

    Args:
        out: The folder to write to.
        platforms: Names such as "host", "win64" or "all".
        decks: A folder to take the eight decks from, in place of ours.
        report: Is given a line at each stage.
    """
    targets = resolve(platforms)
    models = {slave: model_of_slave(slave, decks) for slave in fmus.SLAVES}
    Path(out).mkdir(parents=True, exist_ok=True)
    compile_all(models.values(), targets, report)

    standalone = {model.name: archive.standalone(model, targets) for model in models.values()}
    contents = {f"{name}.fmu": content for name, content in standalone.items()}
    contents["F16.ssp"] = ssp.closed_loop_system(
        "F16", models[fmus.F16Plant], models[fmus.F16Autopilot], standalone
    )
    if python_targets := archive.python_platforms(targets):
        for slave, model in models.items():
            python_slave = archive.PythonSlave(slave.__module__, slave.__name__, model.blueprint)
            contents[f"pythonfmu/{model.name}.fmu"] = archive.python_archive(
                model, python_slave, python_targets
            )
    else:
        report(NO_PYTHONFMU)
    return [write_archive(Path(out, name), content, report) for name, content in sorted(contents.items())]
