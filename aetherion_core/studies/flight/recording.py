"""What a flight has recorded: its rows, the extremes between them, and its checks.

The loop counts its own rows, so an interrupt loses none. In a file, they also outlast a process that dies.
"""

import math
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from aetherion_core.studies.flight import stepping
from aetherion_core.studies.flight.stepping import (
    CHECK_SIZE,
    END,
    HIGH,
    JOB,
    LOW,
    MARGIN,
    ORIGIN,
    VALUE,
    WHEN,
)
from aetherion_core.studies.flight.structures import structure_of
from aetherion_core.studies.scenario.requirements import Requirement
from aetherion_core.studies.scenario.schedule import Schedule

_Job = structure_of(JOB)


def _block(size: int, file: Path | None) -> np.ndarray:
    return np.asarray(np.memmap(file, float, "r+", shape=size)) if file else np.empty(size)


class Recording:
    def __init__(self, schedule: Schedule, extremes: Iterable[str], file: Path | None = None) -> None:
        """`extremes` names the columns to span at every step. Recordings of one `file` are one."""
        self.schedule, rig = schedule, schedule.rig
        self.columns, self._extremes = rig.grouped(schedule.columns), list(dict.fromkeys(extremes))
        self._spanned = rig.grouped(self._extremes)
        self.checked = [*schedule.requirements, *schedule.stops]
        self.watched = self._spanned + rig.grouped(
            {c.port: 0 for c in self.checked if c.port not in self._spanned}
        )
        self.periods = np.array([rig.periods.get(name, math.inf) for name in self._spanned])
        shapes = [
            (JOB.itemsize // 8,),
            (len(self.checked), CHECK_SIZE),
            (schedule.row_count + 1, 3, len(self._spanned)),
            (schedule.row_count, 1 + len(self.columns)),
        ]
        ends = np.cumsum([math.prod(shape) for shape in shapes])
        try:
            block = _block(ends[-1], file)
        except MemoryError:
            raise MemoryError(
                f"The result has {schedule.row_count:,} rows of {len(self.columns)} outputs. "
                "Raise output_step_s or list fewer outputs."
            ) from None
        parts = (
            block[end - math.prod(shape) : end].reshape(shape)
            for end, shape in zip(ends, shapes, strict=True)
        )
        self.job_words, self.checks, self.all_spans, self.all_rows = parts
        self.job, self._head = _Job.from_buffer(self.job_words), block[: ends[1] + 3 * len(self._spanned)]
        self._row_order = np.array([1 + self.columns.index(name) for name in schedule.columns], int)
        self._span_order = np.array([self._spanned.index(name) for name in self._extremes], int)
        self._is_in_file = file is not None

    def clear(self) -> None:
        self.job_words[:] = 0.0
        job, slack_s = self.job, self.schedule.slack_s
        job.width, job.has_times, job.track_input = len(self.columns), True, -1
        job.span_count, job.check_count = len(self._spanned), len(self.checked)
        self.all_spans[0, LOW], self.all_spans[0, END], self.all_spans[0, HIGH] = (
            math.inf,
            math.nan,
            -math.inf,
        )
        for row, check in zip(self.checks, self.checked, strict=True):
            is_at_end = isinstance(check, Requirement) and check.at_end
            kind = stepping.AT_END if is_at_end else stepping.THROUGHOUT
            row[:MARGIN] = (
                self.watched.index(check.port),
                kind if isinstance(check, Requirement) else stepping.STOP,
                *check.limits,
                self.schedule.rig.periods.get(check.port, math.inf),
                check.from_s - slack_s,
                math.inf if check.to_s is None else check.to_s + slack_s,
                math.nan if check.relative else 0.0,
            )
            row[MARGIN:] = math.nan

    def mark(self) -> None:
        """Before the first row, so that another flight can begin from here."""
        self._marked = self._head.copy()

    def rewind(self) -> None:
        self._head[:] = self._marked

    def findings(self) -> dict[str, list[float]]:
        """For a checkpoint."""
        return {c.terms: row[ORIGIN:].tolist() for c, row in zip(self.checked, self.checks, strict=True)}

    def recall(self, findings: dict[str, list[float]]) -> None:
        for check, row in zip(self.checked, self.checks, strict=True):
            row[ORIGIN:] = findings.get(check.terms, row[ORIGIN:])

    @property
    def time_s(self) -> float:
        """The end of the last step that succeeded."""
        return round(float(self.job.time_s), 10)

    def stopped_by(self) -> str:
        stops = zip(self.schedule.stops, self.checks[len(self.schedule.requirements) :], strict=True)
        return next((stop.label for stop, row in stops if -math.inf < row[MARGIN] < 0.0), "")

    def margins(self, has_failed: bool) -> np.ndarray:
        """Each requirement's least margin, its time and the value then. NaN if it was not reached."""
        found = self.checks[: len(self.schedule.requirements), [MARGIN, WHEN, VALUE]]
        for row, requirement in zip(found, self.schedule.requirements, strict=True):
            is_cut_short = has_failed and (requirement.to_s is None or requirement.to_s > self.time_s)
            if is_cut_short and (requirement.at_end or row[0] >= 0.0):
                row[:] = math.nan
        found[:, 1] = found[:, 1].round(10)
        return found

    def copy_to(self, rows: np.ndarray, spans: np.ndarray) -> int:
        """Returns the count of rows. The spans are by `extremes`, and have one more, since the last row."""
        count = self.job.row_count
        self.all_rows[:count].take(self._row_order, 1, rows[:count], "clip")  # that mode needs no buffer
        self.all_spans[: count + 1].take(self._span_order, 2, spans[: count + 1], "clip")
        return count

    def _extremes_table(self) -> pd.DataFrame:
        spans = self.all_spans[: self.job.row_count + 1]
        lows, highs = spans[:-1, LOW].copy(), spans[:-1, HIGH].copy()
        # If the flight ended early, its last row also stands for the steps after it.
        lows[-1:], highs[-1:] = spans[-2:, LOW].min(axis=0), spans[-2:, HIGH].max(axis=0)
        names = [f"{name}:{end}" for end in ("min", "max") for name in self._spanned]
        return pd.DataFrame(np.hstack([lows, highs]), columns=names, copy=False)

    def table(self) -> pd.DataFrame:
        schedule, rows = self.schedule, self.all_rows[: self.job.row_count]
        rows[:, 0] = rows[:, 0].round(10)
        table = pd.DataFrame(rows, columns=["time", *self.columns], copy=self._is_in_file)
        for name in self.columns:
            if (kind := schedule.rig.variables[name].type) != "Real":
                table[name] = table[name].astype(bool if kind == "Boolean" else int)
        if self.columns != schedule.columns:
            table = table[["time", *schedule.columns]]
        if self._spanned:
            table = pd.concat([table, self._extremes_table()], axis=1)
        table.attrs.update(
            scenario=schedule.scenario.name,
            model=schedule.rig.name,
            units=schedule.units(),
            periods=schedule.periods(),
        )
        return table
