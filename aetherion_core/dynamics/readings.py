"""Sensors' readings, taken along a step that has been accepted. They split no step, so they change no flight.

A tick is known by the time alone, so nothing here has a state.
"""

import math
from collections.abc import Callable

import numpy as np

from aetherion_core.compiled import Buffer, Record, compiled, inlined, stack, words_of
from aetherion_core.dynamics import radau
from aetherion_core.kernel.record import set_now
from aetherion_core.kernel.scheduler import tick_slack_s

SHORTEST_PERIOD_S = 1e-6


@inlined
def _last_tick_s(elapsed_s: float, period_s: float) -> float:
    return period_s * np.floor((elapsed_s + tick_slack_s(period_s)) / period_s)


@inlined
def time_to_tick_s(elapsed_s: float, period_s: float) -> float:
    is_on = SHORTEST_PERIOD_S <= period_s < math.inf
    return _last_tick_s(elapsed_s, period_s) + period_s - elapsed_s if is_on else math.inf


def reader(
    periods: Callable[[Buffer, Buffer], int], measure: Callable[[Buffer, int, bool], int], count: int
) -> Callable[[Record, float, float], int]:
    @compiled
    def read(model: Record, which: int, period_s: float, from_s: float, step_s: float) -> int:
        """Of several ticks in one step, only the last could be seen."""
        is_valid = period_s >= SHORTEST_PERIOD_S
        tick_s = _last_tick_s(from_s + step_s, period_s) if is_valid else from_s + step_s
        if is_valid and not tick_s > _last_tick_s(from_s, period_s):
            return 0
        is_within = tick_s < from_s + step_s - tick_slack_s(period_s)
        if is_within:
            radau.interpolate(model, (tick_s - from_s) / step_s)
        set_now(model, tick_s)
        fault = measure(words_of(model), which, not is_valid)
        if is_within:
            radau.accept(model, step_s)
        return fault

    @inlined
    def take_readings(model: Record, from_s: float, step_s: float) -> int:
        periods_s = stack(count)
        fault = periods(words_of(model), periods_s)
        for which in range(count):
            if periods_s[which] != 0.0 and not fault:
                fault = read(model, which, periods_s[which], from_s, step_s)
        return fault

    return take_readings
