"""Many runs of one scenario, with dispersed parameters and their own gusts, from one master seed."""

import logging
import math
import os
from collections.abc import Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, CancelledError, Executor, Future, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from aetherion_core.errors import AetherionError
from aetherion_core.files import Location
from aetherion_core.studies.flight.flying import Flight, Progress, ScenarioSource, run
from aetherion_core.studies.fmu import open_fmu
from aetherion_core.studies.monte_carlo import journal as journals
from aetherion_core.studies.monte_carlo.journal import Journal, Outcome
from aetherion_core.studies.monte_carlo.statistics import RESULT_FILES, SweepResult, collect
from aetherion_core.studies.results.main_outputs import main_outputs
from aetherion_core.studies.scenario.definition import Dispersion
from aetherion_core.studies.scenario.file import load_scenario
from aetherion_core.studies.scenario.schedule import Schedule

MAX_RUNS = 1_000_000
HISTORY_INTERVALS = 200  # a run's history is kept at about this many times; its statistics use every row
_SEED_PORT = "turb.seed"


def _draw(schedule: Schedule, seed: int, number: int) -> dict[str, float]:
    """A run's values follow from the master seed and its number alone. Grids are crossed, and repeat."""
    random, values, place = np.random.default_rng([seed, number]), {}, number
    if _SEED_PORT in schedule.fmu.variables:
        values[_SEED_PORT] = float(random.integers(2**53))
    for name, dispersion in sorted(schedule.scenario.dispersions.items()):
        if dispersion.kind == "grid":
            place, position = divmod(place, len(dispersion.numbers))
            values[name] = float(dispersion.numbers[position])
        else:
            values[name] = float(getattr(random, dispersion.kind)(*dispersion.numbers))
    return values


def _sampled_rows(schedule: Schedule) -> np.ndarray:
    last = schedule.row_count - 1
    return np.append(np.arange(0, last, math.ceil(last / HISTORY_INTERVALS)), last)


def _fly(schedule: Schedule, number: int, values: dict[str, float]) -> Outcome:
    flight, reason, sampled = None, "", _sampled_rows(schedule)
    try:
        flight = Flight(schedule, values)
        flight.fly_to(schedule.step_count)
    except AetherionError as error:
        reason = str(error)
    history = np.full((len(sampled), len(schedule.columns)), np.nan)
    if flight is None:
        return Outcome(number, values, reason, 0.0, np.full((3, len(schedule.columns)), np.nan), history)
    times, rows = flight.arrays()
    by_output = np.ascontiguousarray(rows.T[[flight.columns.index(name) for name in schedule.columns]])
    reached = sampled[sampled < len(rows)]
    history[: len(reached)] = by_output[:, reached].T
    statistics = np.array([by_output[:, -1], by_output.min(axis=1), by_output.max(axis=1)])
    return Outcome(number, values, reason, float(times[-1]), statistics, history)


@contextmanager
def _workers(
    schedule: Schedule, count: int | None, scheduler: str | None
) -> Iterator[tuple[Executor, Any, int]]:
    """An executor, what to pass it as the schedule, and how many runs to keep in flight."""
    if scheduler is None:
        threads = count or os.cpu_count() or 1  # the stepping loop runs without the GIL
        with ThreadPoolExecutor(threads) as pool:
            yield pool, schedule, 2 * threads
        return
    try:
        from distributed import Client, KilledWorker

        client = Client(scheduler, timeout="15s", set_as_default=False)
    except ImportError:
        raise AetherionError(
            "--scheduler needs Dask. Install this package with its extra, [cluster]."
        ) from None
    except (OSError, ValueError) as error:
        raise AetherionError(f"Cannot reach the Dask scheduler at {scheduler}: {error}") from None
    with client:
        # A task, not scattered data: the scheduler can then make it again when a worker dies.
        shared = client.submit(_unchanged, schedule, pure=False)
        if not (threads := sum(client.nthreads().values())):
            logging.getLogger("aetherion").info("Waiting for a worker to join %s", scheduler)
        try:
            yield client.get_executor(pure=False), shared, max(32, 8 * threads)
        except (CancelledError, KilledWorker, ImportError) as error:
            raise AetherionError(
                f"The cluster failed: {error!r}. Its workers need this package. The finished runs are kept."
            ) from None


def _unchanged(schedule: Schedule) -> Schedule:
    return schedule


def _prepare(
    source: ScenarioSource, overrides: Mapping[str, float] | None, vary: Mapping[str, Dispersion]
) -> Schedule:
    scenario = load_scenario(source).overridden(overrides)
    fmu = open_fmu(scenario.model)
    dispersions = {fmu.port(name): d for name, d in (*scenario.dispersions.items(), *vary.items())}
    for name in dispersions.keys() - set(fmu.names("parameter", "input")):
        raise AetherionError(f"{name} is computed by the model, so it cannot be dispersed.")
    for name in dispersions.keys() & set(
        map(fmu.port, scenario.parameters.keys() & (overrides or {}).keys())
    ):
        raise AetherionError(f"{name} is both set and dispersed.")
    outputs = scenario.outputs or tuple(main_outputs(fmu.names("output", "input")))
    schedule = Schedule(replace(scenario, dispersions=dispersions, outputs=outputs), fmu)
    fmu.set(fmu.instantiate(), schedule.parameters)  # a value that every run would refuse is refused once
    return schedule


def _open_journal(folder: Path, schedule: Schedule, seed: int) -> Journal:
    if not (folder / journals.FILE_NAME).exists():
        for name in (name for name in RESULT_FILES if (folder / name).exists()):
            raise AetherionError(
                f"{folder / name} is in the way, and belongs to no sweep that can go on. Use another folder."
            )
    folder.mkdir(parents=True, exist_ok=True)
    scenario, decks = journals.scenario_to_json(schedule.scenario), schedule.fmu.deck_digest()
    journal = Journal(folder, {"scenario": scenario, "seed": seed, "decks": decks})
    stored = journal.definition
    wanted = {**scenario, "seed": seed, "decks": decks}
    found = {**stored["scenario"], "seed": stored["seed"], "decks": stored["decks"]}
    if changed := [key for key in found if key not in ("name", "inputs_file") and found[key] != wanted[key]]:
        journal.close()
        raise AetherionError(
            f"{folder} holds a sweep that differs in {', '.join(changed)}. Use another folder."
        )
    return journal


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
) -> SweepResult:
    """Fly the runs that the folder `out` does not have yet, and write the results there."""
    if not (0 < runs <= MAX_RUNS and seed >= 0 and (workers is None or 0 < workers <= 1024)):
        raise AetherionError(
            f"runs must be from 1 to {MAX_RUNS:,}, workers from 1 to 1024, and the seed not negative."
        )
    schedule, folder = _prepare(scenario, overrides, vary or {}), Path(out)
    with closing(_open_journal(folder, schedule, seed)) as journal:
        finished = journal.finished()
        waiting = (number for number in range(runs) if number not in finished)
        done = sum(number < runs for number in finished)
        with _workers(schedule, workers, scheduler) as (executor, shared, window):
            flying: set[Future[Outcome]] = set()
            while done < runs:
                for number in islice(waiting, window - len(flying)):
                    flying.add(executor.submit(_fly, shared, number, _draw(schedule, seed, number)))
                landed, flying = wait(flying, return_when=FIRST_COMPLETED)
                for future in landed:
                    journal.add(future.result())
                done += len(landed)
                if progress:
                    progress(done, runs)
        times = np.minimum(
            _sampled_rows(schedule) * schedule.record_every * schedule.step_s, schedule.duration_s
        )
        units = {name: schedule.fmu.variables[name].unit or "" for name in schedule.columns}
        return collect(journal, folder, runs, units, times.round(10))


def replay(folder: Location, number: int) -> pd.DataFrame:
    """Fly one run of a sweep again, alone and with all outputs."""
    with closing(Journal(Path(folder))) as journal:
        outcome = next(journal.outcomes(number, number + 1), None) if 0 <= number < MAX_RUNS else None
    if outcome is None:
        raise AetherionError(f"The sweep in {folder} has no finished run {number}.")
    scenario = journals.scenario_from_json(journal.definition["scenario"])
    if (
        scenario.model.lower().endswith(".fmu")
        and open_fmu(scenario.model).deck_digest() != journal.definition["decks"]
    ):
        raise AetherionError(f"{scenario.model} has been rebuilt from other decks since the sweep.")
    return run(replace(scenario, name=f"{scenario.name}, run {number}", outputs=()), outcome.values)
