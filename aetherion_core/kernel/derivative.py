"""Directional derivatives, by central differences on a copy of the instance."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from aetherion_core.compiled import Buffer, Record, compiled
from aetherion_core.kernel import calls, faults, layout
from aetherion_core.kernel.access import check_reference
from aetherion_core.kernel.faults import OK, fail
from aetherion_core.kernel.lifecycle import Refresh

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
        if ports[unknowns[i]].role < layout.OUTPUT:
            return fail(model, faults.NOT_AN_UNKNOWN, unknowns[i])
    for i in range(known_count):
        fault = check_reference(ports, model, _CALL, 0, knowns[i])
        if fault:
            return fault
        role = ports[knowns[i]].role
        is_parameter = role < layout.INPUT and model.clock.mode == calls.INITIALISING
        if not (is_parameter or role == layout.INPUT or role == layout.STATE):
            return fail(model, faults.NOT_A_KNOWN, knowns[i])
        if not math.isfinite(direction[i]):
            return fail(model, faults.BAD_DIRECTION, knowns[i], direction[i])
    return OK


def differentiator(
    start: Callable[[Record], int], refresh: Refresh, adopt_states: Callable[[Record], int], ports: np.ndarray
) -> Callable[..., int]:
    @compiled
    def perturb(model: Record, copy: Record, known: Record, sign: float) -> tuple[int, float]:
        """Evaluate the copy with one known nudged. Returns a fault, and how far it moved."""
        for slot in range(len(model.words)):
            copy.words[slot] = model.words[slot]
        fault = start(copy) if known.role >= layout.INPUT and copy.clock.mode == calls.INITIALISING else OK
        if not fault and known.role == layout.STATE:
            fault = refresh(copy, layout.STATES_FRESH)
        value = copy.words[known.slot]
        nudged = value + sign * _RELATIVE_NUDGE * max(abs(value), known.nominal)
        copy.words[known.slot] = min(max(nudged, known.minimum), known.maximum)
        moved = copy.words[known.slot] - value
        if not fault and known.role == layout.STATE:
            fault = adopt_states(copy)
        return fault or refresh(copy, layout.STATES_FRESH), moved

    @compiled
    def differentiate(
        model: Record, above: Record, below: Record, unknowns: Buffer, count: int,
        knowns: Buffer, known_count: int, direction: Buffer, result: Any,
    ) -> int:  # fmt: skip
        fault = _check(ports, model, unknowns, count, knowns, known_count, direction)
        if fault:
            return fault
        for i in range(count):
            result[i] = 0.0
        for k in range(known_count):
            if direction[k] == 0.0:
                continue
            fault_above, rise = perturb(model, above, ports[knowns[k]], 1.0)
            fault_below, fall = perturb(model, below, ports[knowns[k]], -1.0)
            if fault_above or fault_below:
                values = (above if fault_above else below).session.fault_values
                return fail(model, fault_above or fault_below, values[0], values[1], values[2], values[3])
            for i in range(count):
                port = ports[unknowns[i]]
                change = above.words[port.slot] - below.words[port.slot]
                if port.period:
                    change -= port.period * np.rint(change / port.period)
                result[i] += direction[k] * change / (rise - fall)
                if not math.isfinite(result[i]):
                    return fail(model, faults.NO_FINITE_RESULT, unknowns[i], model.clock.time_s)
        return OK

    return differentiate
