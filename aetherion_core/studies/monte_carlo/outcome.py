"""Runs of a sweep, reduced to what the sweep keeps of them."""

import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from aetherion_core.errors import AetherionError
from aetherion_core.studies.flight.apart import FlightApart, flight_of
from aetherion_core.studies.flight.flying import Flight, Progress
from aetherion_core.studies.flight.stepping import END, HIGH, LOW
from aetherion_core.studies.scenario.schedule import Schedule

HISTORY_INTERVALS = 200  # a run's history is kept at about this many times; its extremes use every step
SHARE_S = 0.1  # runs that are quicker than this fly several to a task
Share: TypeAlias = Sequence[tuple[int, Mapping[str, float]]]  # each run's number, and its values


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


def _outcome(flight: Flight | FlightApart, number: int, values: Mapping[str, float], reason: str) -> Outcome:
    schedule, recording, status = flight.schedule, flight.recording, flight.status
    histories = np.full((3, schedule.row_count, len(schedule.columns)), np.nan)
    (rows, spans), statistics = recording.arrays(), histories[:, 0].copy()
    if len(rows):
        statistics[0] = spans[-1, END] if reason else rows[-1]
        statistics[1], statistics[2] = spans[:, LOW].min(axis=0), spans[:, HIGH].max(axis=0)
        timed = max(len(rows) - status.has_ended, 1)  # an end falls between the samples
        turns = rows[:timed] - spans[:timed, END]  # an angle's extremes stay on the same turn as its sample
        histories[:, :timed] = rows[:timed], spans[:timed, LOW] + turns, spans[:timed, HIGH] + turns
    margins = recording.margins(bool(reason)).tolist() if schedule.requirements else []
    ending = (status.impact, margins, recording.stopped_by())
    return Outcome(
        number, dict(values), reason, recording.time_s, statistics, histories[0], histories[1:], *ending
    )


def fly(schedule: Schedule, share: Share, progress: Progress | None) -> Landed:
    """At least the first run. Another tool's FMU flies only that, since each of its runs is loaded afresh."""
    outcomes, began_s = list[Outcome](), time.perf_counter()
    with flight_of(schedule, schedule.columns) as flight:
        for number, values in share[:1] if schedule.rig.is_foreign else share:
            reason = ""
            try:
                flight.start(values)
                flight.fly_to(schedule.step_count, progress)
            except AetherionError as error:
                reason = str(error)
            outcomes.append(_outcome(flight, number, values, reason))
            if time.perf_counter() - began_s > 2.0 * SHARE_S:
                break
    return Landed(outcomes, share[len(outcomes) :], time.perf_counter() - began_s)
