"""Reading and writing ports. A call that is refused changes nothing."""

import math

import numpy as np

from aetherion_core.compiled import Buffer, Record, compiled, inlined, linked_table, words_of
from aetherion_core.fmi import calls
from aetherion_core.kernel import faults, tables
from aetherion_core.kernel.faults import OK, fail
from aetherion_core.kernel.lifecycle import catch_up, refresh
from aetherion_core.kernel.record import INSTANTIATED, STALE, STEPPING
from aetherion_core.kernel.tables import row

FIXED, TUNABLE, INPUT, OUTPUT, STATE = range(5)  # a port's role
# Reading a port `needs` a freshness, and setting one in flight `leaves` no more than another.
PORT = row(
    "slot",
    "type",
    "role",
    "whole",
    "is_direct",
    "followed_slot",
    reals=("minimum", "maximum", "period", "nominal", "needs", "leaves"),
)
port_table = linked_table("aetherion_ports", PORT)

_GET_REAL, _SET_REAL = calls.NUMBERS["fmi2GetReal"], calls.NUMBERS["fmi2SetReal"]  # the other types follow


@inlined
def check_reference(ports: np.ndarray, model: Record, call: int, kind: int, reference: int) -> int:
    if reference >= len(ports):
        return fail(model, faults.UNKNOWN_REFERENCE, call, reference)
    return OK if ports[reference].type == kind else fail(model, faults.WRONG_TYPE, call, reference)


@inlined
def get(model: Record, call: int, references: Buffer, count: int, values: Buffer) -> int:
    ports, words, wanted = port_table(), words_of(model), STALE
    for i in range(count):
        fault = check_reference(ports, model, call, call - _GET_REAL, references[i])
        if fault:
            return fault
        wanted = ports[references[i]].needs if ports[references[i]].needs > wanted else wanted
    if model.freshness < wanted:
        for i in range(count if model.clock.mode == INSTANTIATED else 0):
            if ports[references[i]].needs:
                return fail(model, faults.NOT_YET_COMPUTED, references[i])
        fault = refresh(model, wanted)
        if fault:
            return fault
    for i in range(count):
        value = words[ports[references[i]].slot]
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
    if port.role != INPUT or port.minimum <= value <= port.maximum:
        return value
    limit = port.minimum if value < port.minimum else port.maximum
    return limit if abs(value - limit) <= 1e-6 * max(abs(limit), 1.0) < math.inf else value


@compiled
def _is_rounding(value: float, exact: float, fewest_digits: int) -> bool:
    """Whether it is `exact` in single precision, or in so many decimal digits or more, or both."""
    for unrounded in (exact, np.float64(np.float32(exact))):
        for digits in range(fewest_digits, 18):
            factor = 10.0 ** (digits - 1.0 - np.floor(math.log10(abs(exact))))
            if abs(np.rint(unrounded * factor) / factor - value) <= 1e-15 * abs(exact):
                return True
    return False


@inlined
def _meant(port: Record, words: Buffer, value: float, is_stepping: bool) -> float:
    """Masters write the description's start values back, rounded. That must change nothing."""
    default = tables.defaults()[port.slot]
    if not abs(value - default) < 1e-5 * abs(default):
        return _snapped(port, value)
    is_following = is_stepping and port.followed_slot >= 0 and words[port.slot] == words[port.followed_slot]
    # Where "untouched" hangs on it, even printf's six digits count. Elsewhere such a number may be meant.
    may_follow = is_following or (port.role == INPUT and not is_stepping)
    if value == default or _is_rounding(value, default, 6 if may_follow else 15):
        return words[port.slot] if is_following else default
    return _snapped(port, value)


@compiled
def put(model: Record, call: int, references: Buffer, count: int, values: Buffer) -> int:
    ports, words, is_stepping = port_table(), words_of(model), model.clock.mode == STEPPING
    for i in range(count):
        reference, value = references[i], values[i]
        fault = check_reference(ports, model, call, call - _SET_REAL, reference)
        if fault:
            return fault
        port = ports[reference]
        if port.role >= OUTPUT:
            return fail(model, faults.READ_ONLY, reference)
        if port.whole or not port.minimum < value < port.maximum:
            fault = check_value(port, model, reference, _snapped(port, value))
        if fault:
            return fault
        if port.role == FIXED and is_stepping and _meant(port, words, value, True) != words[port.slot]:
            return fail(model, faults.FIXED, reference, value)
    for i in range(count if model.clock.ahead_s else 0):
        port = ports[references[i]]
        fault = (
            catch_up(model)
            if port.is_direct and words[port.slot] != _meant(port, words, values[i], True)
            else OK
        )
        if fault:
            return fault
    for i in range(count):
        port = ports[references[i]]
        value = _meant(port, words, values[i], is_stepping)
        if words[port.slot] != value:
            words[port.slot] = value
            model.freshness = min(model.freshness, port.leaves) if is_stepping else STALE
    return OK
