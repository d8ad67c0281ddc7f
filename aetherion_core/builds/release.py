"""The project's own FMUs, in both kinds, and the SSP package."""

import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import TypeAlias

import fmus
from aetherion_core.compiler.platforms import Platform, resolve
from aetherion_core.daveml import Deck
from aetherion_core.files import Location, write_whole
from aetherion_core.fmi import archive, ssp
from aetherion_core.fmi.model import Model

Report: TypeAlias = Callable[[str], None]


def silent(message: str) -> None:
    pass


def require_checks_passed(models: Iterable[Model]) -> None:
    for path, content in {file.path: file.content for m in models for file in m.decks.values()}.items():
        deck = Deck(path, content)
        deck.require_passed(deck.check())


def compile_all(models: Sequence[Model], platforms: Sequence[Platform], report: Report = silent) -> None:
    """Compile what the cache lacks, on all cores."""
    needed = [
        model for model in models if model.missing(platforms) and model.ports
    ]  # bad decks fail here, at once
    if needed:
        report(f"Compiling {', '.join(model.name for model in needed)}; later builds use the cache")
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        jobs = {pool.submit(model.compile, platforms): model for model in needed}
        for done, job in enumerate(as_completed(jobs), start=1):
            job.result()
            report(f"Compiled {jobs[job].name} ({done} of {len(needed)})")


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
    """Write every archive under `out`, and return their paths."""
    targets = resolve(platforms)
    models = {slave: Model(slave.blueprint, Path(decks) if decks else None) for slave in fmus.SLAVES}
    require_checks_passed(models.values())
    Path(out).mkdir(parents=True, exist_ok=True)
    compile_all(list(models.values()), targets, report)

    standalone = {model.name: archive.standalone(model, targets) for model in models.values()}
    contents = {f"{name}.fmu": content for name, content in standalone.items()}
    contents["F16.ssp"] = ssp.closed_loop_system(
        "F16", models[fmus.F16Plant], models[fmus.F16Autopilot], standalone
    )
    if python_targets := archive.python_platforms(targets):
        for slave, model in models.items():
            python_slave = archive.PythonSlave(slave.__module__, slave.__name__, slave.blueprint)
            contents[f"pythonfmu/{model.name}.fmu"] = archive.python_archive(
                model, python_slave, python_targets
            )
    else:
        report("No pythonfmu archives: pythonfmu has binaries only for linux64 and win64")
    return [write_archive(Path(out, name), content, report) for name, content in sorted(contents.items())]
