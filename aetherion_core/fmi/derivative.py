"""Directional derivatives, by central differences on a copy of the instance."""

import math

import numpy as np

from aetherion_core.compiled import Buffer, Record, compiled, copy_words, words_of
from aetherion_core.fmi import calls
from aetherion_core.fmi.access import INPUT, OUTPUT, STATE, check_reference, port_table
from aetherion_core.kernel import faults, lifecycle, tables
from aetherion_core.kernel.faults import OK, fail
from aetherion_core.kernel.record import INITIALISING, PREVIEW, STATES_FRESH

_CALL = calls.NUMBERS["fmi2GetDirectionalDerivative"]
_RELATIVE_NUDGE = 1e-6


@compiled
def _check(
    ports: np.ndarray,
    model: Record,
    unknowns: Buffer,
    count: int,
    knowns: Buffer,
    known_count: int,
    direction: Buffer,
) -> int:
    for i in range(count):
        fault = check_reference(ports, model, _CALL, 0, unknowns[i])
        if fault:
            return fault
        if ports[unknowns[i]].role < OUTPUT:
            return fail(model, faults.NOT_AN_UNKNOWN, unknowns[i])
    for i in range(known_count):
        fault = check_reference(ports, model, _CALL, 0, knowns[i])
        if fault:
            return fault
        role = ports[knowns[i]].role
        is_parameter = role < INPUT and model.clock.mode == INITIALISING
        if not (is_parameter or role == INPUT or role == STATE):  # noqa: SIM109
            return fail(model, faults.NOT_A_KNOWN, knowns[i])
        if not math.isfinite(direction[i]):
            return fail(model, faults.BAD_DIRECTION, knowns[i], direction[i])
    return OK


@compiled
def _perturb(model: Record, copy: Record, known: Record, sign: float) -> tuple[int, float]:
    """Evaluate the copy with one known nudged. Returns a fault, and how far it moved."""
    words = words_of(copy)
    copy_words(words, 0, words_of(model), 0, len(tables.defaults()))
    fault = lifecycle.start(copy) if known.role >= INPUT and copy.clock.mode == INITIALISING else OK
    if copy.clock.ahead_s:
        fault = tables.advance(words, 0.0, PREVIEW)
    if not fault and known.role == STATE:
        fault = lifecycle.refresh(copy, STATES_FRESH)
    value = words[known.slot]
    nudged = value + sign * _RELATIVE_NUDGE * max(abs(value), known.nominal)
    words[known.slot] = min(max(nudged, known.minimum), known.maximum)
    moved = words[known.slot] - value
    if not fault and known.role == STATE:
        fault = tables.adopt_states(words)
    return fault or lifecycle.refresh(copy, STATES_FRESH), moved


@compiled
def differentiate(
    model: Record, above: Record, below: Record, unknowns: Buffer, count: int,
    knowns: Buffer, known_count: int, direction: Buffer, result: Buffer,
) -> int:  # fmt: skip
    ports = port_table()
    fault = _check(ports, model, unknowns, count, knowns, known_count, direction)
    if fault:
        return fault
    for i in range(count):
        result[i] = 0.0
    for k in range(known_count):
        if direction[k] == 0.0:
            continue
        fault_above, rise = _perturb(model, above, ports[knowns[k]], 1.0)
        fault_below, fall = _perturb(model, below, ports[knowns[k]], -1.0)
        if fault_above or fault_below:
            values = (above if fault_above else below).session.fault_values
            return fail(model, fault_above or fault_below, values[0], values[1], values[2], values[3])
        for i in range(count):
            port = ports[unknowns[i]]
            change = words_of(above)[port.slot] - words_of(below)[port.slot]
            if port.period:
                change -= port.period * np.rint(change / port.period)
            result[i] += direction[k] * change / (rise - fall)
            if not math.isfinite(result[i]):
                return fail(model, faults.NO_FINITE_RESULT, unknowns[i], model.clock.time_s)
    return OK
