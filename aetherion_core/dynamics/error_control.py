"""Splits an interval into as many Radau steps as its accuracy needs."""

import math
from collections.abc import Callable

import numpy as np

from aetherion_core.compiled import Record, compiled, doubles, inlined
from aetherion_core.dynamics import newton, radau
from aetherion_core.kernel import faults
from aetherion_core.kernel.faults import OK, fail

# All zeros is a valid workspace, which is how a checkpoint from another release resumes.
WORK_FIELDS = doubles("longest_s", "has_jacobian")

# No step can meet a tolerance across a jump in the loads. One this short is taken regardless.
SHORTEST_S = 1e-7
_MOST_SHORTEST_STEPS = 20_000
_MOST_GROWTH, _SAFETY = 8.0, 0.9


@inlined
def tolerances(relative: float, absolute: float) -> tuple[float, float]:
    """Of Newton's iteration, and of the error estimate.

    The estimate is of order 3 and the method of order 5, hence the power that RADAU5 also uses.
    """
    total = max(relative + absolute, 1e-14)
    return total, 0.1 * total ** (2.0 / 3.0)


@compiled
def advance(
    rates: radau.Rates,
    lowest_crossing: Callable[[Record, float, bool], tuple[int, int, float]],
    take_readings: Callable[[Record, float, float], int],
    model: Record,
    elapsed_s: float,
    duration_s: float,
    is_watching: bool,
    is_for_good: bool,
) -> tuple[int, float, float, bool]:
    """Returns a fault, the start of the last step, its length, and whether it ended below a crossing."""
    work, left_s = model.work.control, duration_s
    shortest_steps, attempts_left = 0, 1e5 * (1.0 + duration_s)
    radau.begin(rates, model, elapsed_s)
    while shortest_steps < _MOST_SHORTEST_STEPS and attempts_left > 0.0:
        attempts_left -= 1.0
        pieces = np.ceil(left_s / (_SAFETY * work.longest_s)) if 0.0 < work.longest_s < left_s else 1.0
        step_s, now_s = left_s / pieces, elapsed_s + (duration_s - left_s)
        jacobian_is_new = not work.has_jacobian
        if jacobian_is_new:
            radau.update_jacobian(rates, model, now_s)
        iterations = radau.solve(rates, model, now_s, step_s, model.tolerance.newton)
        work.has_jacobian = 1.0 if 0 < iterations <= 2 or (iterations == 0 and jacobian_is_new) else 0.0
        error_squared = newton.error_squared(model, step_s) / model.tolerance.error**2
        is_easy = error_squared < _MOST_GROWTH**-8
        growth = _MOST_GROWTH if is_easy else 1.0 / math.sqrt(math.sqrt(math.sqrt(error_squared)))

        if iterations == 0 or not error_squared <= 1.0:
            if step_s > SHORTEST_S:
                shrink = max(growth, 0.1) if iterations and growth < 1.0 else 0.5
                work.longest_s = max(shrink * step_s, SHORTEST_S)
                continue
            if not math.isfinite(error_squared):
                break
            growth = 1.0
        shortest_steps += 1 if step_s <= SHORTEST_S else 0
        if growth < _MOST_GROWTH:
            work.longest_s = max(growth * step_s, SHORTEST_S)
        else:  # a step that the caller kept short says nothing against longer ones
            work.longest_s = max(_MOST_GROWTH * step_s, work.longest_s, SHORTEST_S)

        radau.accept(model, step_s)
        fault, _, lowest = lowest_crossing(model, now_s + step_s, True) if is_watching else (OK, 0, 0.0)
        if is_for_good and not (fault or lowest < 0.0):
            fault = take_readings(model, now_s, step_s)
        if fault or lowest < 0.0 or pieces == 1.0:
            return fault, duration_s - left_s, step_s, lowest < 0.0
        left_s -= step_s
        radau.begin(rates, model, now_s + step_s)
    radau.abandon(model)
    stalled_s = model.clock.start_s + elapsed_s + (duration_s - left_s)
    return (
        int(model.scratch.radau.fault) or fail(model, faults.STALLED, stalled_s),
        duration_s - left_s,
        0.0,
        False,
    )
