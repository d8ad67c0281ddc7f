"""Resetting, starting, reading and copying an instance."""

from aetherion_core.compiled import Buffer, Record, compiled, copy_words, inlined, words_of
from aetherion_core.kernel import tables
from aetherion_core.kernel.faults import OK
from aetherion_core.kernel.record import (
    CATCH_UP,
    FIRST_CLOCK_SLOT,
    HEAD_SIZE,
    HELD_FRESH,
    INITIALISING,
    PREVIEW,
    STALE,
    STATES_FRESH,
    STEPPING,
    set_now,
)
from aetherion_core.kernel.trim import is_on

MOST_SEEDS = 62  # each has a bit of one integer


@compiled
def reset(model: Record) -> None:
    defaults = tables.defaults()
    copy_words(words_of(model), 0, defaults, 0, len(defaults))


@compiled
def copy_state(model: Record, source: Record) -> None:
    outline, words = tables.outline()[0], words_of(model)
    copy_words(words, FIRST_CLOCK_SLOT, words_of(source), FIRST_CLOCK_SLOT, HEAD_SIZE - FIRST_CLOCK_SLOT)
    copy_words(words, outline.first_saved, words_of(source), outline.first_saved, outline.saved_count)
    model.freshness = STALE


@compiled
def _seed(words: Buffer, is_late: bool) -> int:
    """Replace what is still at its start value. Returns a bit for each input that was."""
    seeded, bit = 0, 1
    for seed in tables.seeds():
        is_due = seed.is_late == is_late and is_on(words, seed.switch)
        if is_due and words[seed.slot] == tables.defaults()[seed.slot]:
            words[seed.slot] = words[seed.source]
            seeded |= bit * seed.is_input
        bit <<= 1
    return seeded


@inlined
def _unseed(words: Buffer, seeded: int) -> None:
    for seed in tables.seeds():
        if seeded & 1:
            words[seed.slot] = tables.defaults()[seed.slot]
        seeded >>= 1


@compiled
def _try_sample(words: Buffer, sampler: Record, keeps_outputs: bool) -> int:
    """Put the results of a sample in the `next` words, and leave the component as it was."""
    held = tables.held()
    for i in range(sampler.first_held, sampler.end_held):
        copy_words(words, held[i].next, words, held[i].slot, held[i].count)
    fault = tables.run_method(sampler.method, words)
    for i in range(sampler.first_held, sampler.end_held):
        if not (keeps_outputs and held[i].is_output):
            for offset in range(held[i].count):
                here, there = held[i].slot + offset, held[i].next + offset
                words[here], words[there] = words[there], words[here]
    return fault


@compiled
def _initialise(model: Record) -> tuple[int, int]:
    """From the parameters and inputs alone, so it can be repeated. Returns a fault and the seeded inputs."""
    words, fault = words_of(model), OK
    for field in tables.restarts():
        copy_words(words, field.slot, tables.defaults(), field.slot, field.count)
    set_now(model, 0.0)
    model.session.warning = 0.0
    for preparer in tables.preparers():
        fault = fault or tables.run_method(preparer.method, words)
    fault = fault or tables.trim(words)
    if fault:
        return fault, 0
    seeded = _seed(words, False)
    fault = tables.settle(words)
    for starter in tables.starters():
        fault = fault or tables.observe(words, starter.freshness) or tables.run_method(starter.method, words)
    seeded |= _seed(words, True)
    for sampler in tables.samplers():
        if sampler.is_previewed:
            fault = fault or tables.observe(words, sampler.freshness) or _try_sample(words, sampler, True)
    if len(tables.starters()) + len(tables.samplers()):
        fault = fault or tables.settle(words)
    return fault, seeded


@compiled
def start(model: Record) -> int:
    """End initialisation. If that fails, the master may mend the parameters and try again."""
    model.freshness = STALE
    fault, seeded = _initialise(model)
    if fault:
        _unseed(words_of(model), seeded)
    else:
        model.clock.mode = STEPPING
    return fault


@inlined
def _observe(words: Buffer, wanted: float) -> int:
    fault = tables.observe(words, wanted) if wanted > HELD_FRESH else OK
    if wanted == STATES_FRESH:
        for sampler in tables.samplers():
            fault = fault or _try_sample(words, sampler, False)
    return fault


@compiled
def _preview_start(model: Record, wanted: float) -> int:
    fault, seeded = _initialise(model)
    fault = fault or _observe(words_of(model), wanted)
    _unseed(words_of(model), seeded)
    return fault


@compiled
def preview_flight(model: Record, wanted: float, stays_at_fault: bool) -> int:
    """Between two ticks: fly on to the master's time, and then put the state back."""
    outline, words, clock_size = tables.outline()[0], words_of(model), HEAD_SIZE - FIRST_CLOCK_SLOT
    copy_words(words, outline.spare, words, FIRST_CLOCK_SLOT, clock_size)
    copy_words(words, outline.spare + clock_size, words, outline.first_saved, outline.saved_count)
    fault = tables.advance(words, 0.0, PREVIEW) or _observe(words, wanted)
    if fault and stays_at_fault:
        return fault
    copy_words(words, FIRST_CLOCK_SLOT, words, outline.spare, clock_size)
    copy_words(words, outline.first_saved, words, outline.spare + clock_size, outline.saved_count)
    return fault


@compiled
def catch_up(model: Record) -> int:
    """Before a change that acts between two ticks, or it would act from the last one."""
    model.freshness = STALE
    return tables.advance(words_of(model), 0.0, CATCH_UP) if model.clock.ahead_s else OK


@inlined
def _needed_by_samples(words: Buffer) -> float:
    """The freshness that the next step will ask for, if no command can spoil it first."""
    needed = STALE
    for sampler in tables.samplers():
        if tables.outline()[0].waits_for_ticks and words[sampler.since] == 0.0:
            needed = max(needed, sampler.freshness)
    return needed


@inlined
def refresh(model: Record, wanted: float) -> int:
    """Compute outputs when they are read, and no more of them than is wanted now or by the next sample."""
    if model.clock.mode == INITIALISING:  # the parameters may still change
        fault = _preview_start(model, wanted)
    elif model.clock.ahead_s and wanted > HELD_FRESH:
        fault = preview_flight(model, wanted, False)
    else:
        set_now(model, model.clock.elapsed_s)  # a restored state does not bring it along
        soon = _needed_by_samples(words_of(model))
        if HELD_FRESH < wanted < soon < STATES_FRESH and not tables.observe(words_of(model), soon):
            fault, wanted = OK, soon
        else:
            fault = _observe(words_of(model), wanted)
    model.freshness = STALE if fault else wanted
    return fault
