"""Reading and writing ports. A call that is refused changes nothing."""

import math

import numpy as np

from aetherion_core.compiled import Buffer, Record, compiled, inlined
from aetherion_core.kernel import calls, faults, layout
from aetherion_core.kernel.faults import OK, fail
from aetherion_core.kernel.lifecycle import Refresh

_GET_REAL, _SET_REAL = calls.NUMBERS["fmi2GetReal"], calls.NUMBERS["fmi2SetReal"]  # the other types follow


@inlined
def check_reference(ports: np.ndarray, model: Record, call: int, kind: int, reference: int) -> int:
    if reference >= len(ports):
        return fail(model, faults.UNKNOWN_REFERENCE, call, reference)
    return OK if ports[reference].type == kind else fail(model, faults.WRONG_TYPE, call, reference)


@inlined
def get(
    refresh: Refresh,
    ports: np.ndarray,
    model: Record,
    call: int,
    references: Buffer,
    count: int,
    values: Buffer,
) -> int:
    wanted, costliest = layout.STALE, 0
    for i in range(count):
        fault = check_reference(ports, model, call, call - _GET_REAL, references[i])
        if fault:
            return fault
        if ports[references[i]].freshness > wanted:
            wanted, costliest = ports[references[i]].freshness, references[i]
    if model.freshness < wanted:
        if model.clock.mode == calls.INSTANTIATED:
            return fail(model, faults.NOT_YET_COMPUTED, costliest)
        fault = refresh(model, wanted)
        if fault:
            return fault
    for i in range(count):
        value = model.words[ports[references[i]].slot]
        if not math.isfinite(value):
            return fail(model, faults.NO_FINITE_RESULT, references[i], model.clock.time_s)
        values[i] = value
    return OK


@inlined
def check_value(port: Record, model: Record, reference: int, value: float) -> int:
    if not math.isfinite(value):
        return fail(model, faults.NOT_FINITE, reference, value)
    if not port.minimum <= value <= port.maximum:
        return fail(model, faults.OUT_OF_RANGE, reference, value, port.minimum, port.maximum)
    return fail(model, faults.NOT_WHOLE, reference, value) if port.whole and value != np.floor(value) else OK


@inlined
def _snapped(port: Record, value: float) -> float:
    """An input just past its limit is at the limit: masters that solve for inputs nudge a saturated one."""
    if port.role != layout.INPUT or port.minimum <= value <= port.maximum:
        return value
    limit = port.minimum if value < port.minimum else port.maximum
    return limit if abs(value - limit) <= 1e-6 * max(abs(limit), 1.0) < math.inf else value


@compiled
def put(ports: np.ndarray, model: Record, call: int, references: Buffer, count: int, values: Buffer) -> int:
    for i in range(count):
        reference, value = references[i], values[i]
        fault = check_reference(ports, model, call, call - _SET_REAL, reference)
        if fault:
            return fault
        port = ports[reference]
        if port.role >= layout.OUTPUT:
            return fail(model, faults.READ_ONLY, reference)
        fault = check_value(port, model, reference, _snapped(port, value))
        if fault:
            return fault
        if (
            port.role == layout.FIXED
            and model.clock.mode == calls.STEPPING
            and value != model.words[port.slot]
        ):
            return fail(model, faults.FIXED, reference, value)
    for i in range(count):
        port = ports[references[i]]
        value = _snapped(port, values[i])
        if model.words[port.slot] != value:
            model.words[port.slot] = value
            model.freshness = layout.STALE
    return OK
