"""One run of a scenario, as a table."""

import logging
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

import pandas as pd

from aetherion_core.errors import AetherionError
from aetherion_core.files import Location, require_writable
from aetherion_core.studies.flight.apart import FlightApart, flight_of
from aetherion_core.studies.flight.flying import Flight, Progress, RunFailed
from aetherion_core.studies.flight.saved_run import SavedRun, may_replace
from aetherion_core.studies.models import open_rig
from aetherion_core.studies.results import verdicts
from aetherion_core.studies.results.main_outputs import main_outputs
from aetherion_core.studies.scenario import settings
from aetherion_core.studies.scenario.file import ScenarioSource, load_scenario
from aetherion_core.studies.scenario.schedule import Schedule

_MOST_NOTES = 20


class RunInterrupted(KeyboardInterrupt):
    """`rows` is the result up to the interrupt."""

    rows: pd.DataFrame


def _result(flight: Flight | FlightApart, has_failed: bool) -> pd.DataFrame:
    recording, status = flight.recording, flight.status
    rows, found = recording.table(), verdicts.of_run(flight.schedule, recording.margins(has_failed))
    extras = {"impact": status.impact, "stopped_by": recording.stopped_by(), "verdicts": found}
    rows.attrs.update({key: value for key, value in extras.items() if value})
    rows.attrs["passed"] = not has_failed and all(each["verdict"] == verdicts.PASS for each in found)
    return rows


def flown(
    schedule: Schedule,
    drawn: Mapping[str, float],
    extremes: Iterable[str],
    progress: Progress | None,
    saved: SavedRun | None = None,
    on_the_way: Callable[[Flight | FlightApart], None] = lambda flight: None,
) -> pd.DataFrame:
    """If the flight ends early, its rows travel with the exception. The FMUs' warnings are logged."""
    with flight_of(schedule, extremes) as flight:
        flight.start(drawn, saved)
        try:
            on_the_way(flight)
            flight.fly_to(schedule.step_count, progress)
        except RunFailed as failure:
            failure.rows = _result(flight, True)
            raise
        except KeyboardInterrupt:
            interrupt = RunInterrupted("The run was interrupted.")
            interrupt.rows = _result(flight, True)
            raise interrupt from None
        finally:
            for text in list(dict.fromkeys(flight.status.notes))[-_MOST_NOTES:]:
                logging.getLogger("aetherion").warning(text)
        return _result(flight, False)


def _save_checkpoint(
    flight: Flight | FlightApart, at_s: float, path: Path, progress: Progress | None
) -> None:
    step = flight.schedule.steps_in(at_s, "The checkpoint's time") if at_s else 0
    if step < flight.status.steps_done or at_s > flight.schedule.duration_s:
        raise AetherionError(f"The checkpoint's time, {at_s:g} s, is outside this run.")
    flight.fly_to(step, progress)
    if flight.status.has_ended:
        raise RunFailed(
            f"The flight ended at t = {flight.recording.time_s:g} s, before the checkpoint's time."
        )
    try:
        flight.saved().write(path)
    except (OSError, AetherionError) as error:
        raise RunFailed(f"Cannot write the checkpoint {path}: {getattr(error, 'strerror', error)}") from None


def run(
    scenario: ScenarioSource,
    overrides: Mapping[str, float] | None = None,
    checkpoint_at_s: float | None = None,
    checkpoint_file: Location | None = None,
    resume: Location | None = None,
    progress: Progress | None = None,
    extremes: bool = False,
    uncompiled: bool = False,
) -> pd.DataFrame:
    """Fly a scenario.

    Args:
        scenario: A Scenario, the path of a TOML file, or a built-in name such as "nasa-13.3".
        overrides: Other values for parameters, initial inputs, duration_s, step_s and output_step_s.
        checkpoint_at_s: When to save a checkpoint; a multiple of the step.
        checkpoint_file: Where to save it; by default run.checkpoint. It may replace only a checkpoint.
        resume: A checkpoint to go on from.
        progress: Called now and then with the steps done, and their total.
        extremes: Add the columns PORT:min and PORT:max, over every step since the row before, for the
            scenario's outputs or else the vehicle's main ones. In these, an angle goes on through its seam.
        uncompiled: Run the components of a Python file as Python, so that print and a debugger work.

    Returns:
        A `time` column, and one for each port. `attrs["passed"]` says whether every requirement was met,
        and `attrs["verdicts"]` has each one's verdict and margin.

    Raises:
        RunFailed, RunInterrupted: The run ended early. Both carry the rows so far. HitGround is a RunFailed.
    """
    loaded, file = load_scenario(scenario), Path(checkpoint_file or "run.checkpoint")
    if checkpoint_at_s is not None:
        require_writable([file], [*loaded.files, resume])
        if not may_replace(file):
            raise AetherionError(f"Cannot write a checkpoint over {file}, which is none. Name another file.")
    elif checkpoint_file is not None:
        raise AetherionError("checkpoint_file needs checkpoint_at_s. To go on from a file, use resume.")
    rig = open_rig(loaded.model, loaded.controller, loaded.wiring, uncompiled)
    for member in rig.members if checkpoint_at_s is not None else ():
        if member.is_foreign and not member.has_checkpoints:
            raise AetherionError(
                f"{member.name} cannot serialise its state, so this run can have no checkpoint."
            )
    schedule = Schedule(settings.applied(loaded, rig, overrides), rig)
    settings.require_effect(schedule, loaded, is_resumed=resume is not None)
    watched = schedule.columns if loaded.outputs else main_outputs(schedule.columns)

    def save_checkpoint(flight: Flight | FlightApart) -> None:
        if checkpoint_at_s is not None:
            _save_checkpoint(flight, checkpoint_at_s, file, progress)

    saved = SavedRun.read(Path(resume)) if resume else None
    return flown(schedule, {}, watched if extremes else (), progress, saved, save_checkpoint)
