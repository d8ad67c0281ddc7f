"""The only loop over time. It splits a step at samples, timed events, sub-steps and zero crossings."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from aetherion_core.compiled import Buffer, Record, compiled, inlined, stack, words_of
from aetherion_core.kernel import faults, tables
from aetherion_core.kernel.faults import OK, fail
from aetherion_core.kernel.record import CATCH_UP, HELD_FRESH, STALE, STEP, set_now

MOST_SUBSTEPS = 1e8
SIMULTANEOUS_S = 1e-9
MOST_EVENTS_AT_ONCE = 1000


class Hooks(NamedTuple):
    """A system's generated functions. Each takes the record's words first, and returns a fault number."""

    before_step: Callable[[Buffer], int]
    longest_substep: Callable[[Buffer, Buffer], int]  # puts it in the buffer
    after_substep: Callable[[Buffer], int]
    times_to_events: Callable[[Buffer, Buffer], int]  # fills the buffer
    on_event: Callable[[Buffer, int, bool], int]  # which one, and whether to give up on it
    event_count: int
    time_to_reading: Callable[[Buffer, Buffer], int]  # puts it in the buffer, for sensors that act at once
    observe: Callable[[Buffer, float], int]


# From the record, the seconds elapsed and a duration, to a fault and how far it got before a zero crossing.
Integrate = Callable[[Record, float, float], tuple[int, float, bool]]
OnCrossing = Callable[[Record, bool], int]  # whether to give up on it


@inlined
def _count_substeps(model: Record, duration_s: float, longest_s: float) -> tuple[int, int]:
    """A fault, and how many equal sub-steps are short enough. Rounding adds no sub-step."""
    if duration_s <= longest_s:
        return OK, 1
    if not duration_s <= MOST_SUBSTEPS * longest_s:
        return fail(model, faults.TOO_MANY_SUBSTEPS, duration_s, MOST_SUBSTEPS, longest_s), 0
    return OK, int(np.ceil(duration_s / longest_s - 1e-6))


@inlined
def tick_slack_s(period_s: float) -> float:
    """A tick this close to another, or to the step's end, is at it."""
    return SIMULTANEOUS_S + 1e-6 * period_s


@inlined
def _pass_time(model: Record, duration_s: float) -> None:
    """A compensated sum, so that 500 ticks of 0.01 s come to 5 s and not just short of it."""
    clock, words = model.clock, words_of(model)
    addend_s = duration_s + clock.carry_s
    elapsed_s = clock.elapsed_s + addend_s
    clock.carry_s, clock.elapsed_s = addend_s - (elapsed_s - clock.elapsed_s), elapsed_s
    set_now(model, elapsed_s)
    for sampler in tables.samplers():
        period_s, since_s = words[sampler.period], words[sampler.since] + duration_s
        words[sampler.since] = since_s if since_s < period_s - tick_slack_s(period_s) else 0.0


def scheduler(
    hooks: Hooks, integrate: Integrate, on_crossing: OnCrossing, is_inert: bool
) -> Callable[..., int]:
    """`is_inert`: nothing in the plant changes with time, so only samples can split a step."""
    before_step, longest_substep, after_substep, times_to_events, on_event, event_count = hooks[:6]
    time_to_reading, observe = hooks.time_to_reading, hooks.observe

    @inlined
    def next_event(words: Buffer) -> tuple[int, int, float]:
        """A fault, the next timed event, and the time until it."""
        times_s, first, soonest_s = stack(event_count), 0, math.inf
        fault = times_to_events(words, times_s)
        for event in range(event_count):
            if times_s[event] < soonest_s:
                first, soonest_s = event, times_s[event]
        return fault, first, soonest_s

    @inlined
    def fire_events(model: Record) -> tuple[int, float]:
        """Returns a fault, and the time until the first event that is not due."""
        fired, reading_s = 0, stack(1)
        while True:
            fault, event, event_s = next_event(words_of(model))
            if fault or event_s > SIMULTANEOUS_S + 1e-15 * abs(model.now.time_s):
                return fault or time_to_reading(words_of(model), reading_s), min(event_s, reading_s[0])
            fired, model.freshness = fired + 1, STALE
            fault = on_event(words_of(model), event, fired > MOST_EVENTS_AT_ONCE)
            if fault:
                return fault, event_s

    @compiled
    def take_samples(model: Record) -> int:
        words, fault = words_of(model), OK
        for sampler in tables.samplers():
            if words[sampler.since] == 0.0 and not fault:
                if sampler.freshness > max(model.freshness, HELD_FRESH):
                    fault, model.freshness = observe(words, sampler.freshness), sampler.freshness
                fault = fault or tables.run_method(sampler.method, words)
                model.freshness = STALE if fault else min(model.freshness, sampler.leaves)
        return fault

    @inlined
    def fly(model: Record, interval_s: float, until_s: float) -> tuple[int, float, bool]:
        """Fly the first `until_s` of an interval, in its equal sub-steps. Returns as `integrate` does."""
        words, longest_s = words_of(model), stack(1)
        fault = longest_substep(words, longest_s)
        too_many, count = _count_substeps(model, interval_s, longest_s[0])
        if fault or too_many:
            return fault or too_many, 0.0, False
        substep_s = interval_s / count if count > 1 else interval_s
        for done in range(count):
            left_s, from_s = until_s - done * substep_s, model.clock.elapsed_s + done * substep_s
            is_cut_short = left_s < (1.0 - 1e-6) * substep_s
            if left_s <= 0.0:
                break
            fault, flown_s, has_crossed = integrate(model, from_s, left_s if is_cut_short else substep_s)
            if not fault and flown_s > 0.0 and (has_crossed or not is_cut_short):
                set_now(model, from_s + flown_s)
                model.now.substep_s = flown_s
                fault = after_substep(words)
            if fault or has_crossed:
                return fault, done * substep_s + flown_s, has_crossed
        return OK, until_s, False

    @compiled
    def split(model: Record, step_s: float, purpose: int) -> int:
        """Events at the step's end belong to it. Samples there wait for the next step, and its inputs.

        If every command goes through a sample, the states move only from tick to tick, so the master's step
        cannot change the flight. A preview flies the part that is left over.
        """
        clock, words = model.clock, words_of(model)
        total_s = left_s = clock.ahead_s + step_s
        origin_s, origin_carry_s, may_sample, stalls = clock.elapsed_s, clock.carry_s, clock.ahead_s == 0.0, 0
        set_now(model, origin_s)
        fault = before_step(words) if purpose == STEP else OK
        clock.ahead_s = 0.0
        while not fault:
            fault, interval_s = fire_events(model)
            if fault or left_s == 0.0:
                break
            slack_s, waits = SIMULTANEOUS_S, False
            if len(tables.samplers()):
                fault = take_samples(model) if may_sample else OK
                if not fault:
                    fault, interval_s = fire_events(model)
                for sampler in tables.samplers():
                    period_s = words[sampler.period]
                    fault = fault or _count_substeps(model, step_s, period_s)[0]
                    if period_s - words[sampler.since] <= interval_s:
                        interval_s, slack_s = period_s - words[sampler.since], tick_slack_s(period_s)
                waits = tables.outline()[0].waits_for_ticks != 0 and purpose != CATCH_UP
            model.freshness = STALE
            is_beyond = interval_s > left_s + slack_s
            if fault or (is_beyond and waits and purpose == STEP):
                clock.ahead_s = 0.0 if fault else left_s
                break
            until_s = left_s if is_beyond else interval_s
            fault, flown_s, has_crossed = fly(model, interval_s if waits else until_s, until_s)
            if flown_s > 0.0:
                _pass_time(model, flown_s)
            if has_crossed and not fault:
                stalls = stalls + 1 if flown_s < 100.0 * SIMULTANEOUS_S else 0
                set_now(model, clock.elapsed_s)
                fault = on_crossing(model, stalls > MOST_EVENTS_AT_ONCE)
            may_sample = flown_s > 0.0
            if flown_s >= left_s - slack_s:
                left_s = 0.0
            else:
                left_s = total_s - (clock.elapsed_s - origin_s) - (clock.carry_s - origin_carry_s)
        return fault

    @inlined
    def advance(model: Record, step_s: float, purpose: int) -> int:
        if is_inert and not len(tables.samplers()):
            _pass_time(model, step_s)
            return OK
        return split(model, step_s, purpose)

    return advance
