"""The project's own FMUs, in both kinds, and the SSP package."""

from collections.abc import Iterable
from pathlib import Path

import fmus
from aetherion_core.assembly.built_in import model_of_slave
from aetherion_core.compiler.platforms import resolve
from aetherion_core.compiler.toolchain import Report, silent
from aetherion_core.files import Location, write_whole
from aetherion_core.fmi import archive, ssp
from aetherion_core.fmi.model import Model, compile_all

NO_PYTHONFMU = "No pythonfmu archives: pythonfmu has binaries only for linux64 and win64"


def write_archive(path: Path, content: bytes, report: Report) -> Path:
    write_whole(path, content)
    report(f"Wrote {path}")
    return path


def both_kinds(
    models: list[tuple[Model, archive.PythonSlave]], platforms: Iterable[str], report: Report
) -> dict[str, bytes]:
    """Each model's standalone archive, and then each one's pythonfmu twin, by file name."""
    targets = resolve(platforms)
    compile_all([model for model, _ in models], targets, report)
    contents = {f"{model.name}.fmu": archive.standalone(model, targets) for model, _ in models}
    if python_targets := archive.python_platforms(targets):
        for model, twin in models:
            contents[f"pythonfmu/{model.name}.fmu"] = archive.python_archive(model, twin, python_targets)
    else:
        report(NO_PYTHONFMU)
    return contents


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
        decks: A folder to take the F-16's and the rocket's decks from, in place of ours.
        report: Is given a line at each stage.
    """
    models = {slave: model_of_slave(slave, decks) for slave in fmus.SLAVES}
    Path(out).mkdir(parents=True, exist_ok=True)
    twins = {s: archive.PythonSlave(s.__module__, s.__name__, m.blueprint) for s, m in models.items()}
    contents = both_kinds([(model, twins[slave]) for slave, model in models.items()], platforms, report)
    pair = (models[fmus.F16Plant], models[fmus.F16Autopilot])
    contents["F16.ssp"] = ssp.closed_loop_system(
        "F16", *pair, {m.name: contents[f"{m.name}.fmu"] for m in pair}
    )
    return [write_archive(Path(out, name), content, report) for name, content in sorted(contents.items())]
