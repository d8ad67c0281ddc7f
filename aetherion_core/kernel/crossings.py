"""Finds the instant at which a component's `crossing` falls through zero."""

import math
from collections.abc import Callable

from aetherion_core.compiled import Buffer, Record, compiled, inlined, stack, words_of
from aetherion_core.kernel.faults import OK
from aetherion_core.kernel.record import set_now
from aetherion_core.kernel.scheduler import Integrate, OnCrossing

# From the record, the seconds elapsed, a duration, whether to stop after a step that crosses zero and
# whether sensors read, to a fault, the start of the last step, its length, and whether it crossed.
Flow = Callable[[Record, float, float, bool, bool], tuple[int, float, float, bool]]

_PRECISION_S = 1e-10
_MOST_TRIALS = 100
_FIRST_STEP_S = 1e-6  # short, so that a rebound is seen above zero before it falls again


def watcher(crossings: Callable[[Buffer, Buffer], int], count: int) -> Callable[..., tuple[int, int, float]]:
    @inlined
    def lowest_crossing(model: Record, elapsed_s: float, may_arm: bool) -> tuple[int, int, float]:
        """A fault, the armed crossing with the lowest value, and that value. Reaching 0 or above arms one."""
        values, which, lowest = stack(count), 0, math.inf
        set_now(model, elapsed_s)
        fault = crossings(words_of(model), values)
        for i in range(count):
            if values[i] < lowest and not model.disarmed[i]:
                which, lowest = i, values[i]
        if may_arm and lowest >= 0.0:
            for i in range(count):
                model.disarmed[i] = values[i] < 0.0
        return fault, which, lowest

    return lowest_crossing


def locator(
    flow: Flow,
    lowest_crossing: Callable[..., tuple[int, int, float]],
    handle: Callable[[Buffer, int, bool], int],
) -> tuple[Integrate, OnCrossing]:
    @compiled
    def locate(model: Record, from_s: float, step_s: float) -> tuple[int, float]:
        """Retake the last step until it ends just past the crossing, by the Illinois method."""
        before, states = model.scratch.before_crossing, model.states
        high_s, high = step_s, lowest_crossing(model, from_s + step_s, False)[2]
        for i in range(len(states)):
            before[i] = states[i] = model.scratch.radau.start[i]
        fault, _, low = lowest_crossing(model, from_s, False)
        if fault or low < 0.0:  # a jump in an input, and not the motion, took it there
            return fault, 0.0
        low_s, was_below = 0.0, True
        for trial in range(_MOST_TRIALS + 1):
            is_last = trial == _MOST_TRIALS or high_s - low_s <= _PRECISION_S * max(1.0, step_s)
            guess_s = low_s + (high_s - low_s) * (low / (low - high) if low < math.inf else 0.5)
            margin_s = 0.4 * _PRECISION_S
            guess_s = high_s if is_last else min(max(guess_s, low_s + margin_s), high_s - margin_s)
            for i in range(len(states)):
                states[i] = before[i]
            fault = flow(model, from_s, guess_s, False, is_last)[0]
            failure, _, value = lowest_crossing(model, from_s + guess_s, False)
            if fault or failure or is_last:
                return fault or failure, guess_s
            if value < 0.0:
                high_s, high, low = guess_s, value, 0.5 * low if was_below else low
            else:
                low_s, low, high = guess_s, value, high if was_below else 0.5 * high
            was_below = value < 0.0
        return OK, high_s

    @inlined
    def integrate(model: Record, elapsed_s: float, duration_s: float) -> tuple[int, float, bool]:
        fault, done_s, step_s, has_crossed = flow(model, elapsed_s, duration_s, True, True)
        if fault or not has_crossed:
            return fault, duration_s if not fault else done_s, False
        fault, step_s = locate(model, elapsed_s + done_s, step_s)
        return fault, done_s + step_s, True

    @compiled
    def on_crossing(model: Record, gives_up: bool) -> int:
        fault, which, _ = lowest_crossing(model, model.now.elapsed_s, False)
        model.disarmed[which], model.work.control.longest_s = 1.0, _FIRST_STEP_S
        fault = fault or handle(words_of(model), which, gives_up)
        return fault or lowest_crossing(model, model.now.elapsed_s, True)[0]

    return integrate, on_crossing
