"""Turns a sweep's journal into Parquet files, percentiles and a plot, a batch of runs at a time."""

import math
import tempfile
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from aetherion_core.files import replacing
from aetherion_core.studies.monte_carlo.journal import Journal, Outcome
from aetherion_core.studies.results.tables import write_table

PERCENTILES = {"min": 0, "p5": 5, "p25": 25, "p50": 50, "p75": 75, "p95": 95, "max": 100}
RESULT_FILES = ("runs.parquet", "histories.parquet", "envelope.parquet", "summary.csv", "envelope.png")
_STATISTICS = ("final", "min", "max")
_VALUES_IN_MEMORY = 400_000
_PERIODS = {"out.yaw_rad": math.tau, "out.roll_rad": math.tau, "out.lon_deg": 360.0}


@dataclass(frozen=True)
class SweepResult:
    folder: Path
    runs: pd.DataFrame  # a row for each run: what was drawn, how it ended, and its statistics
    summary: pd.DataFrame  # percentiles of those statistics, over the runs that flew to the end
    envelope: pd.DataFrame  # percentiles of each output over time, over the runs still flying


def _run_rows(batch: list[Outcome], outputs: list[str]) -> pd.DataFrame:
    heads = pd.DataFrame(
        {
            "run": o.run,
            "status": "failed" if o.reason else "ok",
            "reason": o.reason,
            **o.values,
            "end_time_s": o.end_time_s,
        }
        for o in batch
    )
    names = [f"{output}:{statistic}" for output in outputs for statistic in _STATISTICS]
    return pd.concat([heads, pd.DataFrame([o.statistics.T.ravel() for o in batch], columns=names)], axis=1)


def _gathered(values: np.ndarray, outputs: list[str]) -> np.ndarray:
    """Bring each row's angles within half a turn of their mean, or headings near south average north."""
    values = values.copy()
    for row, name in zip(values, outputs, strict=True):
        if period := _PERIODS.get(name):
            mean = np.angle(np.nansum(np.exp(1j * math.tau / period * row))) / math.tau * period
            row -= period * np.rint((row - mean) / period)
    return values


def _percentiles(values: np.ndarray) -> np.ndarray:
    """Of each row, leaving out NaN."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # a row that is all NaN stays so
        function = np.nanpercentile if np.isnan(values).any() else np.percentile  # the first is far slower
        return function(values, list(PERCENTILES.values()), axis=1).T


def _envelope(spill: IO[bytes], batch_sizes: list[int], outputs: list[str]) -> np.ndarray:
    """`spill` holds each batch as rows of one number a run, and `outputs` names each row's output."""
    value_count = len(outputs)
    rows_at_once, results = max(1, _VALUES_IN_MEMORY // sum(batch_sizes)), []
    for first in range(0, value_count, rows_at_once):
        count, batch_start, parts = min(rows_at_once, value_count - first), 0, []
        for size in batch_sizes:
            spill.seek(8 * (batch_start + first * size))
            parts.append(np.frombuffer(spill.read(8 * count * size)).reshape(count, size))
            batch_start += value_count * size
        results.append(_percentiles(_gathered(np.hstack(parts), outputs[first : first + count])))
    return np.vstack(results)


def collect(
    journal: Journal, folder: Path, run_count: int, outputs: dict[str, str], times: np.ndarray
) -> SweepResult:
    """`outputs` maps each output's name to its unit."""
    names, tables, batch_sizes = list(outputs), [], []
    value_count = len(times) * len(names)
    runs_at_once = max(1, _VALUES_IN_MEMORY // value_count)
    schema = pa.schema([("run", pa.int64()), *((name, pa.float64()) for name in ("time", *names))])
    with (
        tempfile.TemporaryFile(dir=folder) as spill,
        replacing(folder / "histories.parquet") as draft,
        pq.ParquetWriter(draft, schema, use_dictionary=["run", "time"]) as writer,
    ):
        for first in range(0, run_count, runs_at_once):
            batch = list(journal.outcomes(first, min(first + runs_at_once, run_count)))
            histories = np.stack([outcome.history for outcome in batch])
            spill.write(histories.reshape(len(batch), -1).T.tobytes())
            batch_sizes.append(len(batch))
            tables.append(_run_rows(batch, names))
            numbers = np.repeat([o.run for o in batch], len(times))
            samples = histories.reshape(-1, len(names))
            flown = ~np.isnan(samples[:, 0])
            writer.write_table(
                pa.table(
                    [numbers[flown], np.tile(times, len(batch))[flown], *samples[flown].T], schema=schema
                )
            )
        envelope = pd.DataFrame(_envelope(spill, batch_sizes, names * len(times)), columns=list(PERCENTILES))
    envelope.insert(0, "output", np.tile(names, len(times)))
    envelope.insert(0, "time", np.repeat(times, len(names)))

    runs = pd.concat(tables, ignore_index=True)
    statistics = runs.iloc[:, -len(_STATISTICS) * len(names) :].where(runs["status"] == "ok")
    finals = statistics.columns.str.removesuffix(":final").tolist()
    statistics = pd.DataFrame(_gathered(statistics.to_numpy().T, finals).T, columns=statistics.columns)
    summary = pd.DataFrame(_percentiles(statistics.to_numpy().T), columns=list(PERCENTILES))
    summary.insert(0, "quantity", statistics.columns)
    summary = summary.assign(mean=statistics.mean().to_numpy(), std=statistics.std().to_numpy())
    for name, table in (("runs.parquet", runs), ("envelope.parquet", envelope), ("summary.csv", summary)):
        write_table(table, folder / name)

    from aetherion_core.studies import plots  # slow to import

    title = (
        f"{journal.definition['scenario']['name']}: {run_count} runs, {(runs['status'] != 'ok').sum()} failed"
    )
    plots.save(plots.sweep_envelope(envelope, outputs, title), folder / "envelope.png")
    return SweepResult(folder, runs, summary, envelope)
