"""aetherion run, validate, sweep and replay."""

import re
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from aetherion_core.cli import options
from aetherion_core.errors import AetherionError

ScenarioName = Annotated[
    str, typer.Argument(help="A TOML file, or one of NASA's cases, such as nasa-11 or nasa-13.3.")
]


def _require_result_files(
    out: Path | None,
    plot: Path | None,
    inputs: list[Any],
    checkpoint: Path | None = None,
    junit: Path | None = None,
) -> None:
    from aetherion_core.files import require_suffix, require_writable
    from aetherion_core.studies.results import tables

    require_suffix(out, tables.FLIGHT_SUFFIXES)
    require_suffix(junit, tables.JUNIT_SUFFIXES)
    require_suffix(plot, tables.FIGURE_SUFFIXES)
    require_writable([out, plot, checkpoint, junit], inputs)


def _deliver(
    fly: Callable[[Any, bool], Any],
    out: Path | None,
    plot: Path | None,
    junit: Path | None = None,
    shows_progress: bool = True,
) -> None:
    """Fly, and hand over the rows even if the flight ends early. `fly` takes `progress` and `extremes`."""
    from aetherion_core.cli.display import note, show_frame, show_table, working
    from aetherion_core.studies import RunFailed, RunInterrupted
    from aetherion_core.studies.results import shown, tables
    from aetherion_core.studies.results.junit import write_run

    is_interrupted, failure = False, ""
    try:
        with working("Flying") if shows_progress else nullcontext() as progress:
            rows = fly(progress, bool(plot or not out))
    except (RunFailed, RunInterrupted) as early_end:
        rows, failure, is_interrupted = early_end.rows, str(early_end), isinstance(early_end, RunInterrupted)
        note(f"Error: {early_end}")
        note(f"Kept the {len(rows)} rows up to t = {rows['time'].iloc[-1]:g} s.")
    if out:
        tables.write_table(rows.iloc[:, : 1 + len(rows.attrs["units"])], out)  # without the extremes
        note(f"Wrote {len(rows)} rows to {out}")
    else:
        show_frame(shown.of_run(rows))
    if found := rows.attrs.get("verdicts"):
        show_table(found[0], (each.values() for each in found))
    if junit:
        write_run(rows, failure, junit)
        note(f"Wrote {junit}")
    if plot:
        from aetherion_core.studies import plots

        plots.save(plots.flight(rows), plot)
        note(f"Wrote {plot}")
    raise typer.Exit(130 if is_interrupted else 0 if rows.attrs["passed"] else 1)


def run(
    scenario: ScenarioName,
    out: options.FlightFile = None,
    plot: options.PlotFile = None,
    settings: options.Settings = None,
    checkpoint_at: Annotated[
        float | None, typer.Option(metavar="T", help="Save a checkpoint at T seconds.")
    ] = None,
    checkpoint: Annotated[
        Path | None, typer.Option(help="Its file; by default the result's name with .checkpoint.")
    ] = None,
    resume: Annotated[Path | None, typer.Option(metavar="FILE", help="Go on from a checkpoint.")] = None,
    uncompiled: Annotated[
        bool, typer.Option("--uncompiled", help="Run your components as Python, for print and a debugger.")
    ] = False,
    junit: options.JunitFile = None,
) -> None:
    """Fly a scenario. Exits 1 if it fails or misses a requirement.

    --set also takes duration_s, step_s and output_step_s.
    """
    from aetherion_core import studies
    from aetherion_core.cli.display import note
    from aetherion_core.studies.flight.saved_run import SavedRun
    from aetherion_core.studies.models import open_rig
    from aetherion_core.studies.results.exports import require_track
    from aetherion_core.studies.results.tables import require_no_rows_before

    if checkpoint and checkpoint_at is None:
        raise AetherionError("--checkpoint needs --checkpoint-at T. To go on from a file, use --resume.")
    loaded, overrides = studies.load_scenario(scenario), options.settings(settings)
    if checkpoint_at is not None:
        checkpoint = checkpoint or (
            out.with_suffix(".checkpoint") if out else Path(f"{loaded.name}.checkpoint")
        )
    _require_result_files(out, plot, [*loaded.files, resume], checkpoint, junit)
    if out and out.suffix.lower() == ".acmi":
        rig = open_rig(loaded.model, loaded.controller, loaded.wiring)
        require_track(
            ["time", *(map(rig.port, set(loaded.outputs) - {"time"}) if loaded.outputs else rig.shown)]
        )
    if out and resume:
        require_no_rows_before(out, SavedRun.read(resume).time_s)
    if checkpoint:
        note(f"The checkpoint at {checkpoint_at:g} s goes to {checkpoint}")
    fly = partial(studies.run, loaded, overrides, checkpoint_at, checkpoint, resume, uncompiled=uncompiled)
    _deliver(
        fly, out, plot, junit, shows_progress=not uncompiled
    )  # a live bar would hide a debugger's prompt


def validate(
    reference: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Compare with NASA's trajectory files there.")
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Write a page with the runs overlaid.")
    ] = None,
    junit: options.JunitFile = None,
    case: Annotated[
        list[str] | None, typer.Option(help="Only this case, such as nasa-9. May be repeated.")
    ] = None,
) -> None:
    """Fly every NASA case against its tolerances. Exits 1 on a miss."""
    from aetherion_core import studies
    from aetherion_core.cli.display import note, show_frame, working
    from aetherion_core.files import require_suffix, require_writable
    from aetherion_core.studies.results import tables

    require_suffix(report, tables.PAGE_SUFFIXES)
    require_suffix(junit, tables.JUNIT_SUFFIXES)
    require_writable([report, junit])
    with working("Flying NASA's cases") as progress:
        validation = studies.validate(reference, progress, case or ())
    results = validation.results
    show_frame(
        results.assign(passed=results["passed"].map({True: "pass", False: "MISS"})).rename(
            columns={"passed": "result"}
        )
    )
    basis = "NASA's whole trajectories" if validation.is_whole else "the built-in check points"
    print(
        f"{results['passed'].sum()} of {len(results)} within tolerance of {basis}"
        + ", and of the textbook" * (not case)
    )
    if report or junit:
        from aetherion_core.studies.validation.report import write_junit, write_report

        for write, path in ((write_junit, junit), (write_report, report)):
            if path:
                write(validation, path)
                note(f"Wrote {path}")
    raise typer.Exit(0 if validation.passed else 1)


def _dispersion(name: str, text: str) -> Any:
    from aetherion_core.studies.scenario.definition import Dispersion

    match = re.fullmatch(r"(\w+) *[(:](.*?)\)?", text)
    if not match:
        raise AetherionError(
            f"Write the dispersion of {name} like normal:565,10 or uniform:0,5 or grid:1,2,3."
        )
    return Dispersion(match[1].lower(), tuple(options.number(name, part) for part in match[2].split(",")))


def sweep(
    scenario: ScenarioName,
    runs: Annotated[int, typer.Option(help="How many flights.")],
    out: Annotated[
        Path, typer.Option("--out", "-o", help="The folder. The same command goes on where it stopped.")
    ] = Path("sweep"),
    seed: Annotated[int, typer.Option(help="The master seed.")] = 1,
    settings: options.Settings = None,
    vary: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=KIND:A,B", help="Disperse a parameter: normal, uniform or grid."),
    ] = None,
    workers: Annotated[int | None, typer.Option(help="Threads; by default one a core.")] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Send the runs to this Dask cluster.")
    ] = None,
    allow: Annotated[
        float | None,
        typer.Option(metavar="SHARE", help="Let this share of the runs miss or fail, as in 0.05."),
    ] = None,
    junit: options.JunitFile = None,
    save: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Also write the table of runs as .csv, .parquet or .mat."),
    ] = None,
) -> None:
    """Fly a scenario many times, with dispersions and independent gusts. Exits 1 if too few runs pass."""
    from aetherion_core import studies
    from aetherion_core.cli.display import note, show_frame, working
    from aetherion_core.files import require_suffix, require_writable
    from aetherion_core.studies.monte_carlo.statistics import RESULT_FILES
    from aetherion_core.studies.results import shown, tables
    from aetherion_core.studies.results.junit import write_sweep

    require_suffix(junit, tables.JUNIT_SUFFIXES)
    require_suffix(save, tables.TABLE_SUFFIXES)
    loaded = studies.load_scenario(scenario)
    require_writable([junit], loaded.files)
    require_writable([save, *(out / name for name in RESULT_FILES if save)], loaded.files)
    dispersions = {name: _dispersion(name, text) for name, text in options.pairs(vary).items()}
    try:
        with working("Sweeping") as progress:
            result = studies.sweep(
                loaded,
                runs,
                out,
                seed,
                options.settings(settings),
                dispersions,
                workers,
                scheduler,
                progress,
                allow,
            )
    except KeyboardInterrupt:
        note(f"Interrupted. The finished runs are kept in {out}, and the same command goes on from them.")
        raise typer.Exit(130) from None
    show_frame(shown.of_sweep(result.summary, result.units))
    failed = result.runs[result.runs["status"] != "ok"]
    impacts = result.runs["impact.time_s"].count() if "impact.time_s" in result.runs else 0
    grounded = f", {impacts} reached the ground" if impacts else ""
    print(f"{runs} runs, {len(failed)} failed{grounded}. The results are in {out}: open report.html.")
    if result.landing:
        print(result.landing)
    for row in failed.head(3).itertuples():
        print(f"Run {row.run}: {row.reason}")
    if len(result.judgement.verdicts):
        show_frame(result.judgement.verdicts)
    print(result.judgement)
    if junit:
        write_sweep(loaded.name, result.judgement, junit)
    if save:
        tables.write_table(result.runs, save)
    raise typer.Exit(0 if result.judgement.passed else 1)


def replay(
    folder: Annotated[Path, typer.Argument(help="A sweep's folder.")],
    number: Annotated[int, typer.Argument(metavar="RUN", help="The run's number.")],
    out: options.FlightFile = None,
    plot: options.PlotFile = None,
) -> None:
    """Fly one run of a sweep again, alone and with all outputs."""
    from aetherion_core import studies
    from aetherion_core.studies.monte_carlo.sweeping import files_of

    _require_result_files(out, plot, files_of(folder, near=out.resolve().parent if out else None))
    _deliver(partial(studies.replay, folder, number), out, plot)
