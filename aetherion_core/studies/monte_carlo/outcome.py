"""One run of a sweep, reduced to what the sweep keeps of it."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from aetherion_core.errors import AetherionError
from aetherion_core.studies.flight.flying import Flight, Progress
from aetherion_core.studies.flight.stepping import END, HIGH, LOW
from aetherion_core.studies.scenario.schedule import Schedule

HISTORY_INTERVALS = 200  # a run's history is kept at about this many times; its extremes use every step


class Outcome(NamedTuple):
    run: int
    values: dict[str, float]  # what was drawn for it
    reason: str  # empty if it flew to the end
    end_time_s: float
    statistics: np.ndarray  # each output's final, least and greatest value, as three rows
    history: np.ndarray  # a row for each sample time; NaN after a failure
    extremes: np.ndarray | None  # two more histories: the least and the greatest since the sample before
    impact: Mapping[str, float] = {}  # its time, place and speed, if it ended on the ground


def fly(schedule: Schedule, number: int, values: Mapping[str, float], progress: Progress | None) -> Outcome:
    flight, reason = None, ""
    try:
        flight = Flight(schedule, values, extremes=schedule.columns)
        flight.fly_to(schedule.step_count, progress)
    except AetherionError as error:
        reason = str(error)
    histories = np.full((3, schedule.row_count, len(schedule.columns)), np.nan)
    statistics = np.full((3, len(schedule.columns)), np.nan)
    if flight is not None:
        rows, spans = flight.arrays()
        final = spans[-1, END] if reason else rows[-1]
        statistics[:] = final, spans[:, LOW].min(axis=0), spans[:, HIGH].max(axis=0)
        turns = rows - spans[:-1, END]  # an angle's extremes are kept on the same turn as its sample
        timed = len(rows) - flight.has_ended  # an end falls between the samples
        histories[:, :timed] = np.stack([rows, spans[:-1, LOW] + turns, spans[:-1, HIGH] + turns])[:, :timed]
    end_time_s, impact = (flight.time_s, flight.impact) if flight else (0.0, {})
    return Outcome(number, dict(values), reason, end_time_s, statistics, histories[0], histories[1:], impact)
