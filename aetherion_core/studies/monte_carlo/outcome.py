"""One run of a sweep, reduced to what the sweep keeps of it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from aetherion_core.errors import AetherionError
from aetherion_core.studies.flight.apart import flight_of
from aetherion_core.studies.flight.flying import Progress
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
    margins: Sequence[Sequence[float]] = ()  # for each requirement: the least, its time, and the value then
    stopped_by: str = ""


def fly(schedule: Schedule, number: int, values: Mapping[str, float], progress: Progress | None) -> Outcome:
    histories = np.full((3, schedule.row_count, len(schedule.columns)), np.nan)
    statistics, reason = np.full((3, len(schedule.columns)), np.nan), ""
    with flight_of(schedule, schedule.columns) as flight:
        try:
            flight.start(values)
            flight.fly_to(schedule.step_count, progress)
        except AetherionError as error:
            reason = str(error)
        recording, status = flight.recording, flight.status
        rows, spans = recording.arrays()
        if len(rows):
            final = spans[-1, END] if reason else rows[-1]
            statistics[:] = final, spans[:, LOW].min(axis=0), spans[:, HIGH].max(axis=0)
            turns = rows - spans[:-1, END]  # an angle's extremes are kept on the same turn as its sample
            timed = max(len(rows) - status.has_ended, 1)  # an end falls between the samples
            histories[:, :timed] = np.stack([rows, spans[:-1, LOW] + turns, spans[:-1, HIGH] + turns])[
                :, :timed
            ]
        ending = (status.impact, recording.margins(bool(reason)).tolist(), recording.stopped_by())
        return Outcome(
            number, dict(values), reason, recording.time_s, statistics, histories[0], histories[1:], *ending
        )
