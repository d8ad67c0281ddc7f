"""Many runs of one scenario, with dispersed parameters and their own gusts, from one master seed."""

from collections import deque
from collections.abc import Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import replace
from itertools import islice
from pathlib import Path

import pandas as pd

from aetherion_core.errors import AetherionError
from aetherion_core.files import Location, require_writable
from aetherion_core.studies.flight.flying import Progress
from aetherion_core.studies.flight.running import flown
from aetherion_core.studies.models import open_rig
from aetherion_core.studies.monte_carlo import flown_fmu
from aetherion_core.studies.monte_carlo import journal as journals
from aetherion_core.studies.monte_carlo.draws import draw
from aetherion_core.studies.monte_carlo.journal import Journal
from aetherion_core.studies.monte_carlo.outcome import HISTORY_INTERVALS, SHARE_S, Landed, most_in_a_share
from aetherion_core.studies.monte_carlo.statistics import REPORT_FILES, RESULT_FILES, SweepResult, collect
from aetherion_core.studies.monte_carlo.workers import Workers, cluster, threads
from aetherion_core.studies.results.main_outputs import main_outputs
from aetherion_core.studies.rig import Rig
from aetherion_core.studies.scenario import settings
from aetherion_core.studies.scenario.definition import Dispersion, Scenario
from aetherion_core.studies.scenario.file import ScenarioSource, load_scenario
from aetherion_core.studies.scenario.schedule import Schedule

MAX_RUNS = 1_000_000
# Where a scenario came from and how it is judged, and not what it flies.
_LABELS = (
    "name",
    "model",
    "controller",
    "source_file",
    "inputs_file",
    "sounding_file",
    "allowed_share",
    "timeout_s",
)


def _swept(
    loaded: Scenario, rig: Rig, overrides: Mapping[str, float] | None, vary: Mapping[str, Dispersion] | None
) -> Scenario:
    judged = (rig.port(requirement.port) for requirement in loaded.requirements)
    outputs = loaded.outputs or tuple(dict.fromkeys([*main_outputs(rig.shown), *judged]))
    return replace(settings.applied(loaded, rig, overrides, vary), outputs=outputs)


def _has_begun(folder: Path) -> bool:
    if not (folder / journals.FILE_NAME).exists():
        return False
    with journals.opened(folder, to_write=True) as journal:
        return bool(journal.definition)


def _begin(folder: Path, schedule: Schedule, seed: int) -> None:
    for name in (name for name in RESULT_FILES if (folder / name).exists()):
        raise AetherionError(
            f"{folder / name} is in the way, and belongs to no sweep that can go on. Use another folder."
        )
    flown_fmu.require_room(folder, schedule.rig)
    folder.mkdir(parents=True, exist_ok=True)
    with journals.opened(folder, to_write=True) as journal:
        controller = schedule.rig.controller
        journal.begin(
            schedule.scenario, seed, schedule.rig.members[0].digest, controller.digest if controller else None
        )


def _require_same(journal: Journal, rig: Rig, scenario: Scenario, seed: int) -> None:
    stored = journal.scenario
    stored = replace(stored, parameters={rig.port(name): v for name, v in stored.parameters.items()})
    found = {**journals.scenario_to_json(stored), "seed": journal.definition["seed"]}
    wanted = {**journals.scenario_to_json(scenario), "seed": seed}
    if changed := [key for key in found if key not in _LABELS and found[key] != wanted[key]]:
        raise AetherionError(
            f"{journal.folder} holds a sweep that differs in {', '.join(changed)}. Use another folder."
        )


def _fly_missing(
    journal: Journal, schedule: Schedule, runs: int, workers: Workers, progress: Progress | None
) -> None:
    finished, seed = journal.finished(), journal.definition["seed"]
    shares_stream = journal.definition["shares_stream"]
    waiting = ((n, draw(schedule, seed, n, shares_stream)) for n in range(runs) if n not in finished)
    done, share_size = sum(number < runs for number in finished), 1
    flying, put_back = set[Future[Landed]](), deque[tuple[int, Mapping[str, float]]]()
    while done < runs:
        while len(flying) < workers.window:
            share = [put_back.popleft() for _ in range(min(share_size, len(put_back)))]
            if not (share := share or list(islice(waiting, share_size))):
                break
            flying.add(workers.submit(share))
        futures, flying = wait(flying, return_when=FIRST_COMPLETED)
        landed = [future.result() for future in futures]
        outcomes = [outcome for each in landed for outcome in each.outcomes]
        journal.add(outcomes)
        put_back.extend(run for each in landed for run in each.left)
        done += len(outcomes)
        # At most twice what has been flown in time, and few enough for every worker to have some.
        in_time = SHARE_S * len(outcomes) / max(sum(each.took_s for each in landed), 1e-6)
        most = min(most_in_a_share(schedule), 2 * share_size, (runs - done) // workers.window)
        share_size = max(1, min(int(in_time), most))
        if progress:
            progress(done, runs)


def sweep(
    scenario: ScenarioSource,
    runs: int,
    out: Location = "sweep",
    seed: int = 1,
    overrides: Mapping[str, float] | None = None,
    vary: Mapping[str, Dispersion] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    allowed_share: float | None = None,
) -> SweepResult:
    """Fly the runs that a folder does not have yet, and write the results there.

    Args:
        scenario: A Scenario, the path of a TOML file, or a built-in name such as "nasa-13.3".
        runs: How many flights the sweep has in all.
        out: The folder. One that holds another sweep, or a sweep of another FMU, is refused.
        seed: The master seed, from which every draw and every run's gusts follow.
        overrides: Other values for parameters, initial inputs, duration_s, step_s and output_step_s.
        vary: Dispersions by port, beside the scenario's own or in their place.
        workers: How many threads fly; by default one a core.
        scheduler: The address of a Dask cluster to fly on, in place of threads.
        progress: Called with the runs done, and their total.
        allowed_share: How many of the runs may miss or fail, from 0 to 1, in place of the scenario's.
    """
    if not (0 < runs <= MAX_RUNS and seed >= 0 and (workers is None or 0 < workers <= 1024)):
        raise AetherionError(
            f"runs must be from 1 to {MAX_RUNS:,}, workers from 1 to 1024, and the seed not negative."
        )
    if workers and scheduler:
        raise AetherionError("--workers cannot take effect with --scheduler: the cluster has its own.")
    loaded, folder = load_scenario(scenario), Path(out)
    loaded = loaded if allowed_share is None else replace(loaded, allowed_share=allowed_share)
    require_writable((folder / name for name in (journals.FILE_NAME, *RESULT_FILES)), loaded.files)
    if not _has_begun(folder):
        rig = open_rig(loaded.model, loaded.controller, loaded.wiring)
        schedule = Schedule(_swept(loaded, rig, overrides, vary), rig, HISTORY_INTERVALS)
        settings.require_effect_in_sweep(schedule, loaded, overrides)
        _begin(folder, schedule, seed)
    with journals.opened(folder, to_write=True) as journal:
        fmu = flown_fmu.to_go_on(journal, loaded.model)
        stored, rig = flown_fmu.as_flown(journal, fmu, flown_fmu.controller_of(journal, loaded.controller))
        _require_same(journal, rig, _swept(loaded, rig, overrides, vary), seed)
        for name in REPORT_FILES if journal.version < 3 else ():
            if (folder / name).exists():
                raise AetherionError(f"{folder / name} is in the way of the sweep's own. Move it.")
        flown_fmu.keep(journal, rig)
        stored = replace(stored, allowed_share=loaded.allowed_share, timeout_s=loaded.timeout_s)
        schedule = Schedule(stored, rig, HISTORY_INTERVALS)
        with cluster(schedule, scheduler) if scheduler else threads(schedule, workers) as pool:
            _fly_missing(journal, schedule, runs, pool, progress)
        return collect(journal, schedule, runs)


def files_of(folder: Location, near: Path | None = None) -> list[Path]:
    """What a sweep wrote and what it read. Its scenario may have moved since, to the folder `near`."""
    with journals.opened(Path(folder)) as journal:
        read = journal.scenario.files
    own = [
        Path(folder, name)
        for name in (journals.FILE_NAME, flown_fmu.FILE_NAME, flown_fmu.CONTROLLER_FILE, *RESULT_FILES)
    ]
    return [*own, *read, *(near / path.name for path in read if near)]


def replay(
    folder: Location, number: int, progress: Progress | None = None, extremes: bool = False
) -> pd.DataFrame:
    """Fly one run of a sweep again, alone and with all outputs, in the FMU that the sweep flew.

    Args:
        folder: The sweep's folder, which may be read-only.
        number: The run's number, as in the column `run` of runs.parquet.
        progress, extremes: As for `run`, whose result and exceptions this shares.
    """
    with journals.opened(Path(folder)) as journal:
        outcomes = journal.outcomes(number, number + 1) if 0 <= number < MAX_RUNS else []
        if not outcomes:
            raise AetherionError(f"The sweep in {folder} has no finished run {number}.")
        fmu = flown_fmu.kept(journal)
        if fmu is None or outcomes[0].extremes is None:  # the second: it was flown before any FMU was kept
            fmu = fmu or flown_fmu.named(journal, journal.scenario.model)
            flown_fmu.check_replay(journal, fmu, outcomes)
        scenario, rig = flown_fmu.as_flown(journal, fmu)
    schedule = Schedule(replace(scenario, name=f"{scenario.name}, run {number}", outputs=()), rig)
    watched = {*main_outputs(schedule.columns), *Schedule(scenario, rig, HISTORY_INTERVALS).columns}
    return flown(
        schedule, outcomes[0].values, [n for n in schedule.columns if extremes and n in watched], progress
    )
