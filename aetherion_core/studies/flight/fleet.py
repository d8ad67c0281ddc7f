"""The stepping loop over many flights of one model, for a Batch."""

import math

import numpy as np

from aetherion_core.compiled import Record, compiled, doubles_at, inlined, integers_at
from aetherion_core.fmi.library import DISCARD
from aetherion_core.studies.flight.stepping import FAILED, JOB, follow_plan, observe

ENDED = -1  # a flight's status: else 0 while it flies, or the FMI status that has just ended it
LEAST, MOST, IS_WHOLE, LIMIT_SIZE = range(4)  # an input's limits
# Each flight has a handle, a status and a time. Its inputs are `flight_stride` after the last one's.
_ADDRESSES = ("handles_at", "statuses_at", "times_at", "limits_at", "inputs_at", "board_at", "give_way_at")
_COUNTS = ("flight", "flight_count", "flight_stride", "input_count", "step_count", "worker", "most_flights")
FLEET = np.dtype([("job", JOB), *((name, "i8") for name in (*_ADDRESSES, *_COUNTS))])


@inlined
def has_bad_input(fleet: Record) -> bool:
    """Of the flights that still fly. If so, `flight`, and the job's `step` and `member`, say which."""
    job, inputs, limits = fleet.job, doubles_at(fleet.inputs_at), doubles_at(fleet.limits_at)
    for flight in range(fleet.flight_count):
        for step in range(0 if integers_at(fleet.statuses_at)[flight] else fleet.step_count):
            for i in range(fleet.input_count):
                value, at = inputs[flight * fleet.flight_stride + step * job.input_stride + i], LIMIT_SIZE * i
                is_within = limits[at + LEAST] <= value <= limits[at + MOST]
                if not is_within or (limits[at + IS_WHOLE] and value != np.floor(value)):
                    fleet.flight, job.step, job.member = flight, step, i
                    return True
    return False


@compiled
def fly_flight(fleet: Record, flight: int) -> bool:
    """Returns whether it ended. Its rows after the end are NaN."""
    job, statuses, times_s = fleet.job, integers_at(fleet.statuses_at), doubles_at(fleet.times_at)
    job.row_count, has_ended = flight * fleet.step_count, False
    if not statuses[flight]:
        job.steppers[0, 1], job.step = integers_at(fleet.handles_at)[flight], 0
        job.inputs_at = fleet.inputs_at + 8 * flight * fleet.flight_stride
        job.time_s = job.origin_s = times_s[flight]
        if follow_plan(job) == FAILED:
            statuses[flight], has_ended = job.status, True
            if job.status == DISCARD:  # the outputs describe the end
                observe(job, True)
        times_s[flight] = job.time_s
    for place in range(job.row_count * job.width, (flight + 1) * fleet.step_count * job.width):
        doubles_at(job.rows_at)[place] = math.nan
    return has_ended
