"""The functions that fmi2.c calls. They are compiled once, for all systems. Each returns a fault number."""

from functools import cache
from typing import Any

import numpy as np

from aetherion_core.compiled import Buffer, Record, inlined, linked_table, words_of
from aetherion_core.compiler.unit import Unit, unit_of
from aetherion_core.fmi import access, calls, clock, derivative
from aetherion_core.kernel import checkpoint, faults, lifecycle, tables
from aetherion_core.kernel.faults import OK, fail
from aetherion_core.kernel.record import HEAD, INITIALISING, TERMINATED

_ENTER, _EXIT, _TERMINATE, _RESET, _SET_UP, _STEP = (
    calls.NUMBERS[f"fmi2{name}"]
    for name in (
        "EnterInitializationMode",
        "ExitInitializationMode",
        "Terminate",
        "Reset",
        "SetupExperiment",
        "DoStep",
    )
)
deck_sums = linked_table("aetherion_deck_sums", np.dtype([("size_bytes", "u8"), ("checksum", "u8")]))


@inlined
def _deck_term(word: Any, position: Any) -> Any:
    """Any change within one word changes the sum. It is cheap, since every start reads whole decks."""
    return np.multiply(word ^ (word >> np.uint64(32)), position + position + np.uint64(1))


def deck_sum(content: bytes) -> int:
    words = checkpoint.as_words(content)
    return int(_deck_term(words, np.arange(len(words), dtype=np.uint64)).sum())


def model_call(model: Record, call: int) -> int:
    """Admit any call, and carry out those that have no arguments."""
    fault = calls.admit(model, call)
    if fault:
        return fault
    if call == _EXIT:
        return lifecycle.start(model)
    if call == _RESET:
        lifecycle.reset(model)
    elif call == _ENTER:
        model.clock.mode = INITIALISING
    elif call == _TERMINATE:
        model.clock.mode = TERMINATED
    return OK


def model_set_up(model: Record, start_s: float, stop_s: float) -> int:
    return calls.admit(model, _SET_UP) or clock.set_up(model, start_s, stop_s)


def model_step(model: Record, time_s: float, step_s: float) -> int:
    return calls.admit(model, _STEP) or clock.step(model, time_s, step_s)


def model_get(model: Record, call: int, references: Buffer, count: int, values: Buffer) -> int:
    return calls.admit(model, call) or access.get(model, call, references, count, values)


def model_set(model: Record, call: int, references: Buffer, count: int, values: Buffer) -> int:
    return calls.admit(model, call) or access.put(model, call, references, count, values)


def model_copy_state(model: Record, source: Record) -> int:
    lifecycle.copy_state(model, source)
    return OK


def model_serialise(model: Record, saved: Record, words: Buffer, size_bytes: int) -> int:
    needed_bytes = 8 * len(checkpoint.blank_checkpoint())
    if size_bytes < needed_bytes:
        return fail(model, faults.BUFFER_TOO_SMALL, size_bytes, needed_bytes)
    checkpoint.write(saved, words)
    return OK


def model_deserialise(model: Record, saved: Record, words: Buffer, size_bytes: int) -> int:
    lifecycle.reset(saved)
    for word in tables.absent():
        words_of(saved)[word.slot] = word.value
    fault = checkpoint.read(model, words, size_bytes, saved)
    for port in access.port_table():
        if (
            not fault
            and port.role < access.OUTPUT
            and access.check_value(port, saved, 0, words_of(saved)[port.slot])
        ):
            fault = fail(model, faults.CHECKPOINT_DAMAGED)
    return fault


def model_check_deck(model: Record, deck: int, words: Buffer, size_bytes: int) -> int:
    expected = deck_sums()[deck]
    is_same_size = np.uint64(size_bytes) == expected.size_bytes
    total = np.uint64(0)
    for position in range((size_bytes + 7) >> 3):
        total = np.add(total, _deck_term(words[position], np.uint64(position)))
    return OK if is_same_size and total == expected.checksum else fail(model, faults.EDITED_DECK, deck)


def model_differentiate(
    model: Record, above: Record, below: Record, unknowns: Buffer, count: int,
    knowns: Buffer, known_count: int, direction: Buffer, result: Buffer,
) -> int:  # fmt: skip
    return derivative.differentiate(
        model, above, below, unknowns, count, knowns, known_count, direction, result
    )


@cache
def kernel_unit() -> Unit:
    entries = {
        model_call: "Record*, int64_t",
        model_set_up: "Record*, double, double",
        model_step: "Record*, double, double",
        model_get: "Record*, int64_t, uint32_t*, int64_t, double*",
        model_set: "Record*, int64_t, uint32_t*, int64_t, double*",
        model_copy_state: "Record*, Record*",
        model_serialise: "Record*, Record*, uint64_t*, int64_t",
        model_deserialise: "Record*, Record*, uint64_t*, int64_t",
        model_check_deck: "Record*, int64_t, uint64_t*, int64_t",
        model_differentiate: "Record*, " * 3 + "uint32_t*, int64_t, " * 2 + "double*, double*",
    }
    return unit_of("the kernel", entries, {"Record*": np.dtype(HEAD)})  # type: ignore[arg-type]
