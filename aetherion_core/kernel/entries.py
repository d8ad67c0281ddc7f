"""The entry points of a compiled model, which export/fmi2.c calls."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from aetherion_core.compiled import Buffer, Record
from aetherion_core.kernel import access, calls, checkpoint, derivative, faults, lifecycle
from aetherion_core.kernel.faults import OK, fail
from aetherion_core.kernel.layout import STALE, Layout
from aetherion_core.kernel.vehicle import Vehicle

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


@dataclass(frozen=True)
class Tables:
    """The constants that make the shared rules one model's."""

    legal_modes: np.ndarray
    checkpoint_template: np.ndarray
    checkpoint_fields: np.ndarray
    deck_sums: np.ndarray  # a row for each deck: its size in bytes, and its checksum


def entry_points(vehicle: Vehicle, layout: Layout, tables: Tables) -> dict[Callable[..., Any], str]:
    """Each function, with the C types of its arguments. All return a fault number."""
    ports = layout.ports
    advance = vehicle.advance
    first_saved = layout.saved.start
    last_saved = layout.saved.stop
    masks, deck_sums = tables.legal_modes, tables.deck_sums
    template, fields = tables.checkpoint_template, tables.checkpoint_fields
    start, refresh = lifecycle.starter(vehicle, ports), lifecycle.refresher(vehicle, ports)
    differentiate = derivative.differentiator(start, refresh, vehicle.adopt_states, ports)

    def model_call(model: Record, call: int) -> int:
        """Admit any call, and carry out those that have no arguments."""
        fault = calls.admit(masks, model, call)
        if fault:
            return fault
        if call == _EXIT:
            return start(model)
        if call == _RESET:
            lifecycle.reset(ports, model)
        elif call == _ENTER:
            model.clock.mode = calls.INITIALISING
        elif call == _TERMINATE:
            model.clock.mode = calls.TERMINATED
        return OK

    def model_set_up(model: Record, start_s: float, stop_s: float) -> int:
        return calls.admit(masks, model, _SET_UP) or lifecycle.set_up(model, start_s, stop_s)

    def model_step(model: Record, time_s: float, step_s: float) -> int:
        return calls.admit(masks, model, _STEP) or lifecycle.step(advance, model, time_s, step_s)

    def model_get(model: Record, call: int, references: Buffer, count: int, values: Buffer) -> int:
        return calls.admit(masks, model, call) or access.get(
            refresh, ports, model, call, references, count, values
        )

    def model_set(model: Record, call: int, references: Buffer, count: int, values: Buffer) -> int:
        return calls.admit(masks, model, call) or access.put(ports, model, call, references, count, values)

    def model_copy_state(model: Record, source: Record) -> int:
        for slot in range(first_saved, last_saved):
            model.words[slot] = source.words[slot]
        model.freshness = STALE
        return OK

    def model_serialise(model: Record, saved: Record, words: Buffer, size_bytes: int) -> int:
        if size_bytes < 8 * len(template):
            return fail(model, faults.BUFFER_TOO_SMALL, size_bytes, 8 * len(template))
        checkpoint.write(template, fields, saved, words)
        return OK

    def model_deserialise(model: Record, saved: Record, words: Buffer, size_bytes: int) -> int:
        lifecycle.reset(ports, saved)
        return checkpoint.read(template, fields, ports, model, words, size_bytes, saved)

    def model_check_deck(model: Record, deck: int, words: Buffer, size_bytes: int) -> int:
        size, expected = deck_sums[deck, 0], deck_sums[deck, 1]
        if np.uint64(size_bytes) == size and checkpoint.checksum(words, (size_bytes + 7) >> 3) == expected:
            return OK
        return fail(model, faults.EDITED_DECK, deck)

    def model_differentiate(
        model: Record, above: Record, below: Record, unknowns: Buffer, count: int,
        knowns: Buffer, known_count: int, direction: Buffer, result: Buffer,
    ) -> int:  # fmt: skip
        return differentiate(model, above, below, unknowns, count, knowns, known_count, direction, result)

    return {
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
