"""The master's clock: which steps are legal, and how its rounding is absorbed."""

import math

import numpy as np

from aetherion_core.compiled import Record, compiled, inlined, words_of
from aetherion_core.kernel import faults, tables
from aetherion_core.kernel.faults import OK, fail
from aetherion_core.kernel.lifecycle import preview_flight
from aetherion_core.kernel.record import FAILED, MOTION_FRESH, STALE, STEP

LONGEST_STEP_S = 1e6
_THREE_ROUNDINGS_TO_MICROSECONDS_S = 1.5e-6  # of the last time, of the last step, and of this time
_SINGLE_PRECISION, _DOUBLE_PRECISION = 2.0**-22, 2.0**-52


@inlined
def set_up(model: Record, start_s: float, stop_s: float) -> int:
    if not (math.isfinite(start_s) and start_s <= stop_s):
        return fail(model, faults.BAD_EXPERIMENT, start_s, stop_s)
    model.clock.start_s = model.clock.time_s = start_s
    model.session.stop_time_s = stop_s
    return OK


@compiled
def _coarseness_s(time_s: float, step_s: float) -> float:
    """How far off a clock in microseconds or in float32 can be. Never so far that a step is in doubt."""
    is_single = np.float32(time_s) == time_s
    error_s = _THREE_ROUNDINGS_TO_MICROSECONDS_S + _SINGLE_PRECISION * (abs(time_s) + step_s) * is_single
    return min(error_s, 0.25 * step_s) if step_s else error_s


@compiled
def _may_pass_stop(model: Record, time_s: float, step_s: float) -> bool:
    """Summed steps drift. They may end just past the stop time, or just short and so cause one more."""
    stop_s = model.session.stop_time_s
    if time_s + step_s <= stop_s + 1e-9 * (1.0 + abs(stop_s)) + _coarseness_s(time_s, step_s):
        return True
    drift_s = 1e-9 + _DOUBLE_PRECISION * abs(stop_s) * (2.0 + (stop_s - model.clock.start_s) / step_s)
    return stop_s - drift_s < time_s < stop_s and step_s <= 1.001 * model.session.last_step_s


@inlined
def step(model: Record, time_s: float, step_s: float) -> int:
    clock, length_s = model.clock, step_s
    if not 0.0 <= step_s <= LONGEST_STEP_S:
        return fail(model, faults.BAD_STEP, step_s, time_s, LONGEST_STEP_S, clock.time_s)
    gap_s = time_s - clock.time_s
    if not abs(gap_s) <= 1e-9 + 1e-14 * abs(clock.time_s) + 1e-6 * min(step_s, 1.0):
        if not abs(gap_s) <= _coarseness_s(time_s, step_s):
            return fail(model, faults.WRONG_TIME, time_s, clock.time_s)
        length_s += gap_s  # FMI 2.0.5, 4.2.2: the step still ends where the master says
    if step_s == 0.0:
        return OK
    if time_s + step_s > model.session.stop_time_s and not _may_pass_stop(model, time_s, step_s):
        return fail(model, faults.PAST_STOP, time_s + step_s, model.session.stop_time_s)
    if clock.ahead_s:  # the outputs are a preview, which a sample must not see
        model.freshness = STALE
    fault = tables.advance(words_of(model), length_s, STEP)
    model.freshness = STALE
    if not fault and clock.ahead_s and tables.outline()[0].has_crossings:  # one may lie before the next tick
        fault = preview_flight(model, MOTION_FRESH, True)
        model.freshness = STALE if fault else MOTION_FRESH
    if fault:
        clock.mode = FAILED
        if fault >= faults.ENDED:
            clock.has_ended, clock.time_s = 1.0, clock.start_s + clock.elapsed_s
        return fault
    clock.time_s, model.session.last_step_s = time_s + step_s, step_s
    return OK
