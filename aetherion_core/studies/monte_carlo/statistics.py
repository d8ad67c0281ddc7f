"""Turns a sweep's journal into Parquet files, percentiles and a plot, a batch of runs at a time."""

import tempfile
import warnings
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from aetherion_core.files import replacing
from aetherion_core.studies import angles
from aetherion_core.studies.monte_carlo.journal import Journal
from aetherion_core.studies.monte_carlo.outcome import Outcome
from aetherion_core.studies.monte_carlo.report import write_report
from aetherion_core.studies.results import junit, verdicts
from aetherion_core.studies.results.landing import Landing, landing_of
from aetherion_core.studies.results.tables import write_table
from aetherion_core.studies.scenario.schedule import Schedule

PERCENTILES = {"min": 0, "p5": 5, "p25": 25, "p50": 50, "p75": 75, "p95": 95, "max": 100}
REPORT_FILES = ("junit.xml", "report.html")  # since format 3
RESULT_FILES = (
    "runs.parquet",
    "histories.parquet",
    "envelope.parquet",
    "summary.csv",
    "envelope.png",
    *REPORT_FILES,
)
_STATISTICS = ("final", "min", "max")
_TRACKS_SHOWN = 25
_VALUES_IN_MEMORY = 400_000


@dataclass(frozen=True)
class SweepResult:
    folder: Path
    runs: pd.DataFrame  # a row for each run: what was drawn, how it ended, and its statistics
    summary: pd.DataFrame  # percentiles of those statistics, over the runs that flew to the end
    envelope: pd.DataFrame  # percentiles of each output over time, over the runs still flying
    units: dict[str, str]  # of each output
    judgement: verdicts.Judgement  # `passed`, the pass rate and its bound, `verdicts` and `drivers`
    landing: Landing | None = None  # the ellipse of the impacts, if there are three or more


def _run_rows(batch: list[Outcome], schedule: Schedule) -> pd.DataFrame:
    outputs, columns = schedule.columns, [verdicts.margin_column(r.label) for r in schedule.requirements]
    heads = pd.DataFrame(
        {
            "run": o.run,
            "status": "ok" if not o.reason else "ground" if o.impact else "failed",
            "reason": o.reason,
            **o.values,
            "end_time_s": o.end_time_s,
            **{f"impact.{name}": value for name, value in o.impact.items()},
            **({"stopped_by": o.stopped_by} if schedule.stops else {}),
            **{column: found[0] for column, found in zip(columns, o.margins, strict=True)},
        }
        for o in batch
    )
    names = [f"{output}:{statistic}" for output in outputs for statistic in _STATISTICS]
    statistics = np.array([o.statistics.T for o in batch]).reshape(len(batch), -1)
    return pd.concat([heads, pd.DataFrame(statistics, columns=names)], axis=1)


def _with_extremes(outcome: Outcome, periods: list[float | None]) -> Outcome:
    """A run of format 1 has only its history to go by, and its angles' extremes stop at the seam."""
    if outcome.extremes is not None:
        return outcome
    statistics = outcome.statistics.copy()
    for column, period in enumerate(periods):
        if period and statistics[2, column] - statistics[1, column] > period / 2:
            continuous = np.unwrap(outcome.history[:, column], period=period)
            statistics[1:, column] = np.nanmin(continuous), np.nanmax(continuous)
    return outcome._replace(statistics=statistics, extremes=np.stack([outcome.history] * 2))


def _gather_angles(runs: pd.DataFrame, starts: pd.DataFrame, periods: dict[str, float]) -> None:
    """Or headings near south would average north. A run's extremes stay on the turn where it starts."""
    for name, period in periods.items():
        final, low, high = (runs[f"{name}:{statistic}"].to_numpy() for statistic in _STATISTICS)
        turns = angles.turns_to_gather(starts[name].to_numpy(), period)
        final, low, high = final + angles.turns_to_gather(final, period), low + turns, high + turns
        # Near the seam, the starts and the ends may have gathered on its opposite sides.
        outside = pd.Series(np.clip(final, low, high) - final).median()
        final += np.nan_to_num(angles.turns_towards(0.0, outside, period))
        runs[[f"{name}:{statistic}" for statistic in _STATISTICS]] = np.column_stack([final, low, high])


def _percentiles(values: np.ndarray) -> np.ndarray:
    """Of each row, leaving out NaN."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # a row that is all NaN stays so
        function = np.nanpercentile if np.isnan(values).any() else np.percentile  # the first is far slower
        return function(values, list(PERCENTILES.values()), axis=1).T


def _bands(spill: IO[bytes], batch_sizes: list[int], periods: list[float | None]) -> np.ndarray:
    """`spill` holds each batch as an array by value, then sample, low and high, then run.

    A value is one output at one time, and `periods` has each value's.
    """
    values_at_once, results = max(1, _VALUES_IN_MEMORY // (3 * sum(batch_sizes))), []
    for first in range(0, len(periods), values_at_once):
        own_periods, batch_start, parts = periods[first : first + values_at_once], 0, []
        for size in batch_sizes:
            spill.seek(8 * 3 * (batch_start + first * size))
            parts.append(np.frombuffer(spill.read(8 * 3 * len(own_periods) * size)).reshape(-1, 3, size))
            batch_start += len(periods) * size
        values = np.concatenate(parts, axis=2)
        for value, period in zip(values, own_periods, strict=True):
            if period:
                value += angles.turns_to_gather(value[0], period)
        bands = _percentiles(values[:, 0])
        bands[:, 0], bands[:, -1] = np.fmin.reduce(values[:, 1], axis=1), np.fmax.reduce(values[:, 2], axis=1)
        results.append(bands)
    return np.vstack(results)


def _envelope(bands: np.ndarray, schedule: Schedule) -> pd.DataFrame:
    names, times = schedule.columns, schedule.row_times_s()
    by_time = bands.reshape(len(times), len(names), -1)
    for name, period in schedule.periods().items():  # so that a turn through the seam is one band
        median = by_time[:, names.index(name), list(PERCENTILES).index("p50")]
        by_time[:, names.index(name)] += (np.unwrap(median, period=period) - median)[:, np.newaxis]
    envelope = pd.DataFrame(by_time.reshape(bands.shape), columns=list(PERCENTILES))
    envelope.insert(0, "output", np.tile(names, len(times)))
    envelope.insert(0, "time", np.repeat(times, len(names)))
    return envelope


def _summary(runs: pd.DataFrame, outputs: list[str]) -> pd.DataFrame:
    """An impact's figures are of all the runs that had one."""
    names = [f"{output}:{statistic}" for output in outputs for statistic in _STATISTICS]
    statistics = pd.concat(
        [runs[names].where(runs["status"] == "ok"), runs.filter(regex=r"^impact\.\w+$")], axis=1
    )
    summary = pd.DataFrame(_percentiles(statistics.to_numpy().T), columns=list(PERCENTILES))
    summary.insert(0, "quantity", statistics.columns)
    return summary.assign(mean=statistics.mean().to_numpy(), std=statistics.std().to_numpy())


def _history_rows(batch: list[Outcome], times: np.ndarray, schema: pa.Schema) -> pa.Table:
    numbers, samples = np.repeat([o.run for o in batch], len(times)), np.vstack([o.history for o in batch])
    flown = ~np.isnan(samples[:, 0])
    return pa.table([numbers[flown], np.tile(times, len(batch))[flown], *samples[flown].T], schema=schema)


def _tracks(journal: Journal, names: list[str], run_count: int) -> list[np.ndarray]:
    """Of the first few runs, if latitude and longitude are among the outputs."""
    place, tracks = [names.index(name) for name in ("out.lat_deg", "out.lon_deg") if name in names], []
    for outcome in journal.outcomes(0, min(_TRACKS_SHOWN, run_count)) if len(place) == 2 else ():
        points = np.vstack([outcome.history, outcome.statistics[0]])[:, place]
        tracks.append(points[~np.isnan(points[:, 0])].T)
    return [track for track in tracks if track.size]


def collect(journal: Journal, schedule: Schedule, run_count: int) -> SweepResult:
    """Write the results of the first `run_count` runs beside the journal."""
    folder, names, times = journal.folder, schedule.columns, schedule.row_times_s()
    periods, tables, starts = [schedule.rig.periods.get(name) for name in names], [], []
    runs_at_once = max(1, _VALUES_IN_MEMORY // (len(times) * len(names)))
    schema = pa.schema([("run", pa.int64()), *((name, pa.float64()) for name in ("time", *names))])
    with (
        replacing(folder / "histories.parquet") as draft,
        tempfile.TemporaryFile(dir=folder) as spill,
        pq.ParquetWriter(draft, schema, use_dictionary=["run", "time"], compression="zstd") as writer,
    ):
        for first in range(0, run_count, runs_at_once):
            stored = journal.outcomes(first, min(first + runs_at_once, run_count))
            batch = [_with_extremes(outcome, periods) for outcome in stored]
            histories = np.array([[o.history, *np.asarray(o.extremes)] for o in batch])
            spill.write(histories.transpose(2, 3, 1, 0).tobytes())
            starts.append(histories[:, 0, 0].copy())
            tables.append(_run_rows(batch, schedule))
            writer.write_table(_history_rows(batch, times, schema))
        envelope = _envelope(_bands(spill, list(map(len, tables)), periods * len(times)), schedule)

    runs = pd.concat(tables, ignore_index=True)
    _gather_angles(runs, pd.DataFrame(np.vstack(starts), columns=names), schedule.periods())
    summary = _summary(runs, names)
    for name, table in (("runs.parquet", runs), ("envelope.parquet", envelope), ("summary.csv", summary)):
        write_table(table, folder / name)

    from aetherion_core.studies import plots  # slow to import

    title = f"{schedule.scenario.name}: {run_count} runs, {(runs['status'] != 'ok').sum()} failed"
    landing, draw_map = landing_of(runs), None
    if landing:
        draw_map = partial(
            plots.draw_landing, landing=landing, runs=runs, tracks=_tracks(journal, names, run_count)
        )
    plots.save(plots.sweep_envelope(envelope, schedule.units(), title, draw_map), folder / "envelope.png")
    judgement = verdicts.of_sweep(schedule, runs)
    junit.write_sweep(schedule.scenario.name, judgement, folder / "junit.xml")
    write_report(folder, schedule, runs, summary, judgement, landing)
    return SweepResult(folder, runs, summary, envelope, schedule.units(), judgement, landing)
