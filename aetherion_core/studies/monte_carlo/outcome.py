"""Runs of a sweep, reduced to what the sweep keeps of them."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple

import numpy as np

from aetherion_core.errors import AetherionError
from aetherion_core.studies.flight.apart import FlightApart, flight_of
from aetherion_core.studies.flight.flying import Flight, Progress, set_off_together
from aetherion_core.studies.flight.stepping import END, HIGH, LOW
from aetherion_core.studies.scenario.schedule import Schedule

HISTORY_INTERVALS = 200  # a run's history is kept at about this many times; its extremes use every step
SHARE_S = 0.1  # runs that are quicker than this fly several to a task
_VALUES_A_SHARE = 100_000
type Share = Sequence[tuple[int, Mapping[str, float]]]  # each run's number, and its values


class Outcome(NamedTuple):
    run: int
    values: dict[str, float]  # what was drawn for it
    reason: str  # empty if it flew to the end
    end_time_s: float
    statistics: np.ndarray  # each output's final, least and greatest value, as three rows
    history: np.ndarray  # a row for each sample time; NaN after a failure
    extremes: np.ndarray | None  # two more histories: the least and the greatest since the sample before
    impact: Mapping[str, float] = {}  # its time, place and speed, if it ended on the ground
    margins: Sequence[Sequence[float]] = ()  # for each requirement: the least, its time, and the value then
    stopped_by: str = ""


class Landed(NamedTuple):
    outcomes: list[Outcome]
    left: Share  # for which there was no time
    took_s: float


def most_in_a_share(schedule: Schedule) -> int:
    """Another tool's FMU is loaded afresh for each run."""
    fitting = _VALUES_A_SHARE // (schedule.row_count * len(schedule.columns))
    return 1 if schedule.rig.is_foreign else max(fitting, 1)


class _Tray:
    """The recordings of a share's runs. They are reduced together, to save calls to NumPy."""

    def __init__(self, schedule: Schedule, size: int) -> None:
        self.rows = np.zeros((size, schedule.row_count, len(schedule.columns)))
        self.spans = np.zeros((size, schedule.row_count + 1, 3, len(schedule.columns)))
        self.counts: list[tuple[int, int]] = []  # of each run's rows, and of those at the sample times
        self.heads: list[tuple[int, dict[str, float], str, float]] = []
        self.endings: list[tuple[Mapping[str, float], Sequence[Sequence[float]], str]] = []

    def add(
        self, flight: Flight | FlightApart, number: int, values: Mapping[str, float], reason: str
    ) -> None:
        recording, status, place = flight.recording, flight.status, len(self.counts)
        count = recording.copy_to(self.rows[place], self.spans[place])
        self.counts.append((count, max(count - status.has_ended, min(count, 1))))  # an end falls between them
        self.heads.append((number, dict(values), reason, recording.time_s))
        margins = recording.margins(bool(reason)).tolist() if flight.schedule.requirements else []
        self.endings.append((status.impact, margins, recording.stopped_by()))

    def outcomes(self) -> list[Outcome]:
        (counts, timed), runs = np.transpose(self.counts), np.arange(len(self.counts))
        rows, spans, times = self.rows[: len(runs)], self.spans[: len(runs)], np.arange(self.spans.shape[1])
        has_failed = np.array([[bool(reason)] for _, _, reason, _ in self.heads])
        finals = np.where(has_failed, spans[runs, counts, END], rows[runs, counts - 1])
        spans[times > counts[:, np.newaxis]] = np.array([[math.inf], [0.0], [-math.inf]])
        statistics = np.stack([finals, spans[:, :, LOW].min(axis=1), spans[:, :, HIGH].max(axis=1)], axis=1)
        statistics[counts == 0] = math.nan
        rows[times[:-1] >= timed[:, np.newaxis]] = math.nan
        turns = rows - spans[:, :-1, END]  # an angle's extremes stay on the same turn as its sample
        extremes = np.stack([spans[:, :-1, LOW] + turns, spans[:, :-1, HIGH] + turns], axis=1)
        each = zip(self.heads, statistics, rows, extremes, self.endings, strict=True)
        return [
            Outcome(*head, table, history, bounds, *ending) for head, table, history, bounds, ending in each
        ]


def _failure(call: Callable[..., None], *arguments: Any) -> str:
    try:
        call(*arguments)
    except AetherionError as error:
        return str(error)
    return ""


def fly(schedule: Schedule, share: Share, progress: Progress | None) -> Landed:
    """At least the first run, of a share that is no larger than `most_in_a_share`.

    A large share's runs are quick, and fly in groups. A group hands the GIL over once, but each of its
    flights must be set up.
    """
    tray, began_s, size = (
        _Tray(schedule, len(share)),
        time.perf_counter(),
        max(math.isqrt(len(share)) // 2, 1),
    )
    with ExitStack() as stack:
        flights: list[Any] = [stack.enter_context(flight_of(schedule, schedule.columns)) for _ in range(size)]
        for first in range(0, len(share), size):
            runs = zip(flights, share[first : first + size], strict=False)
            group = [(flight, *run, _failure(flight.start, run[1])) for flight, run in runs]
            if size > 1:
                set_off_together([flight for flight, _, _, refusal in group if not refusal])
            for flight, number, values, refusal in group:
                reason = refusal or _failure(flight.fly_to, schedule.step_count, progress)
                tray.add(flight, number, values, reason)
            if time.perf_counter() - began_s > 2.0 * SHARE_S:
                break
    outcomes = tray.outcomes()
    return Landed(outcomes, share[len(outcomes) :], time.perf_counter() - began_s)
