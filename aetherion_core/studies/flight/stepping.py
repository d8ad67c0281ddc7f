"""The loop that steps a rig through its FMUs' FMI functions. Runs, sweeps and batches all use it."""

import math

import numpy as np

from aetherion_core.compiled import (
    Buffer,
    Record,
    called_at,
    compiled,
    doubles,
    doubles_at,
    flags_at,
    inlined,
    integers_at,
)

# A row's span: of each spanned column, the least value since the row before, the latest and the greatest.
LOW, END, HIGH = range(3)
# A transfer is one call of an fmi2Get or fmi2Set function, for values that lie side by side.
MEMBER, FUNCTION, REFERENCES, COUNT, OFFSET, IS_SET, IS_REAL, TRANSFER_SIZE = range(8)
# The transfers come in these groups. The four in the middle are the wires', each way.
INPUTS, GET_FEEDBACK, SET_FEEDBACK, GET_COMMANDS, SET_COMMANDS, TRACK, WATCHED, ROW, GROUP_COUNT = range(9)
# A check is a requirement or a stop, on a watched value. The last four are what it has found.
COLUMN, KIND, LEAST, MOST, PERIOD, FROM, TO, ORIGIN, MARGIN, WHEN, VALUE, CHECK_SIZE = range(12)
THROUGHOUT, AT_END, STOP = range(3)  # its kind
FLYING, FAILED, STOPPED = range(3)

_WARNING = 1  # the worst FMI status that lets a run go on
# Addresses travel as integers, so that a call can point into a row, and the loop has one argument.
_ADDRESSES = (
    "transfers_at",
    "whole_at",
    "spare_at",
    "rows_at",
    "spans_at",
    "periods_at",
    "checks_at",
    "plan_at",
    "inputs_at",
)
# A row has its time first, if `has_times`. A step's inputs are `input_stride` after the last one's.
_COUNTS = (
    "step",
    "last_step",
    "input_stride",
    "width",
    "has_times",
    "row_count",
    "span_count",
    "check_count",
)
# `spare` has the watched values, and from these offsets the track's velocity and the wires'.
_OFFSETS = ("track_offset", "feedback_offset", "commands_offset", "spare_size")
JOB = np.dtype([
    *((name, "i8") for name in (*_ADDRESSES, *_COUNTS, *_OFFSETS, "track_input")),
    *((name, "i8") for name in ("member", "status", "state")),  # who was last called, and what came of it
    ("groups", "i8", GROUP_COUNT + 1),
    ("steppers", "i8", (2, 2)),  # the model's and the controller's fmi2DoStep and instance
    *doubles("time_s", "origin_s", "track_ft", across=2),  # the plan's times count from the origin
])  # fmt: skip


@inlined
def _transfer(job: Record, group: int, values_at: int, base: int) -> bool:
    """Returns whether a call failed. Integers and Booleans pass through `whole`."""
    transfers, whole, values = integers_at(job.transfers_at), flags_at(job.whole_at), doubles_at(values_at)
    for number in range(job.groups[group], job.groups[group + 1]):
        at = TRANSFER_SIZE * number
        first, count, is_real = base + transfers[at + OFFSET], transfers[at + COUNT], transfers[at + IS_REAL]
        if transfers[at + IS_SET] and not is_real:
            for i in range(count):
                whole[i] = np.int32(np.rint(values[first + i]))
        job.member, place = transfers[at + MEMBER], values_at + 8 * first if is_real else job.whole_at
        job.status = called_at(
            transfers[at + FUNCTION], job.steppers[job.member, 1], transfers[at + REFERENCES], count, place
        )
        if job.status > _WARNING:
            return True
        if not (transfers[at + IS_SET] or is_real):
            for i in range(count):
                values[first + i] = whole[i]
    return False


@inlined
def _pass_on(job: Record, group: int, first: int, end: int) -> bool:
    """Along wires. After `spare`'s values come a factor for each, and then an offset."""
    if _transfer(job, group, job.spare_at, first):
        return True
    spare = doubles_at(job.spare_at)
    for i in range(first, end):
        spare[i] = spare[i] * spare[job.spare_size + i] + spare[2 * job.spare_size + i]
    return _transfer(job, group + 1, job.spare_at, first)


@inlined
def _step(job: Record, member: int, time_s: float, step_s: float) -> bool:
    job.member = member
    job.status = called_at(job.steppers[member, 0], job.steppers[member, 1], time_s, step_s, 1)
    return job.status > _WARNING


@inlined
def _widen_span(spans: Buffer, span: int, width: int, watched: Buffer, periods: Buffer) -> None:
    """An angle goes on through its seam. The period of any other column is infinite."""
    low, end, high = span + LOW * width, span + END * width, span + HIGH * width
    for column in range(width):
        value, period = watched[column], periods[column]
        back = spans[end + column] - value
        if abs(back) > 0.5 * period:
            value += period * np.rint(back / period)
        spans[low + column] = min(spans[low + column], value)
        spans[end + column] = value
        spans[high + column] = max(spans[high + column], value)


@inlined
def _open_next_span(spans: Buffer, span: int, width: int) -> None:
    following = span + 3 * width
    for column in range(width):
        spans[following + LOW * width + column] = math.inf
        spans[following + END * width + column] = spans[span + END * width + column]
        spans[following + HIGH * width + column] = -math.inf


@inlined
def _check(checks: Buffer, at: int, watched: Buffer, time_s: float) -> bool:
    """Keep the least margin. Returns whether it is a stop whose condition has come."""
    value, least, most, period = (
        watched[int(checks[at + COLUMN])],
        checks[at + LEAST],
        checks[at + MOST],
        checks[at + PERIOD],
    )
    if math.isnan(checks[at + ORIGIN]):  # it is relative to the first value
        checks[at + ORIGIN] = value
    if not checks[at + FROM] <= time_s <= checks[at + TO]:
        return False
    value -= checks[at + ORIGIN]
    if period < math.inf:
        middle = 0.5 * (least + most) if most - least < math.inf else 0.0
        value += period * np.rint((middle - value) / period)
    margin = min(value - least, most - value) if math.isfinite(value) else -math.inf
    if checks[at + KIND] == AT_END or not margin >= checks[at + MARGIN]:
        checks[at + MARGIN], checks[at + WHEN], checks[at + VALUE] = margin, time_s, value
    return checks[at + KIND] == STOP and margin < 0.0 and math.isfinite(value)


@inlined
def observe(job: Record, is_recorded: bool) -> int:
    """At `job.time_s`."""
    if _transfer(job, WATCHED, job.spare_at, 0):
        return FAILED
    watched, spans = doubles_at(job.spare_at), doubles_at(job.spans_at)
    row, span, is_stopped = (
        job.row_count * (job.has_times + job.width),
        job.row_count * 3 * job.span_count,
        False,
    )
    for check in range(job.check_count):
        is_stopped |= _check(doubles_at(job.checks_at), CHECK_SIZE * check, watched, job.time_s)
    _widen_span(spans, span, job.span_count, watched, doubles_at(job.periods_at))
    if is_recorded or is_stopped:
        if _transfer(job, ROW, job.rows_at, row + job.has_times):
            return FAILED
        _open_next_span(spans, span, job.span_count)
        if job.has_times:
            doubles_at(job.rows_at)[row] = job.time_s
        job.row_count += 1
    return STOPPED if is_stopped else FLYING


@compiled
def follow_plan(job: Record) -> int:
    """The plan has three numbers a step: its time, its length, and whether to record its end.

    Another thread can stop it, by lowering `last_step`.
    """
    plan, spare = doubles_at(job.plan_at), doubles_at(job.spare_at)
    while job.step < job.last_step:
        step = job.step
        time_s, step_s, is_recorded = (
            job.origin_s + plan[3 * step],
            plan[3 * step + 1],
            plan[3 * step + 2] != 0.0,
        )
        if job.track_input >= 0:
            if _transfer(job, TRACK, job.spare_at, job.track_offset):
                return FAILED
            doubles_at(job.inputs_at)[step * job.input_stride + job.track_input] += job.track_ft
            north, east = spare[job.track_offset], spare[job.track_offset + 1]
            job.track_ft += step_s * (job.across[0] * north + job.across[1] * east)
        if _transfer(job, INPUTS, job.inputs_at, step * job.input_stride):
            return FAILED
        if job.steppers[1, 0] and (
            _pass_on(job, GET_FEEDBACK, job.feedback_offset, job.commands_offset)
            or _step(job, 1, time_s, step_s)
            or _pass_on(job, GET_COMMANDS, job.commands_offset, job.spare_size)
        ):
            return FAILED
        if _step(job, 0, time_s, step_s):
            return FAILED
        job.step, job.time_s = step + 1, time_s + step_s
        state = observe(job, is_recorded)
        if state != FLYING:
            return state
    return FLYING
