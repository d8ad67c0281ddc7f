"""Trim: Newton's method on any number of unknowns and conditions, kept within the unknowns' limits."""

import math
from collections.abc import Callable

import numpy as np

from aetherion_core.compiled import Buffer, Fields, Record, compiled, doubles, inlined, words_of
from aetherion_core.kernel.faults import OK
from aetherion_core.kernel.tables import row
from aetherion_core.vectors import clamp

# Reads the unknowns from the record's words, and puts the conditions in the buffer. Returns a fault.
type Imbalance = Callable[[Buffer, Buffer], int]

UNKNOWN = row("slot", "switch", "too_low", "too_high", reals=("minimum", "maximum", "longest_move"))
ALWAYS = -1  # in place of the slot of a switch
_NUDGE = 1e-6
_TOLERANCE = 1e-11  # in the conditions' own units
_MAX_ITERATIONS = 25


def scratch_fields(count: int) -> Fields:
    # A row of `system` is how the conditions change with one unknown. The last is their value.
    return doubles(best=count, chosen=count, system=(count + 1, count))


@inlined
def is_on(words: Buffer, switch: int) -> bool:
    return switch == ALWAYS or words[switch] != 0.0


@inlined
def _size(values: Buffer, count: int) -> float:
    total = 0.0
    for i in range(count):
        total += values[i] * values[i]
    return math.sqrt(total)


@compiled
def _solve(system: Buffer, count: int) -> None:
    """Replace row `count` by its weights in the others: Gauss-Jordan on the columns, with pivoting."""
    for k in range(count):
        pivot = k
        for j in range(k + 1, count):
            if abs(system[k, j]) > abs(system[k, pivot]):
                pivot = j
        divisor = system[k, pivot]
        for i in range(k, count + 1):
            system[i, pivot], system[i, k] = system[i, k], system[i, pivot] / divisor
        for j in range(count):
            factor = system[k, j] if j != k else 0.0
            for i in range(k, count + 1):
                system[i, j] -= factor * system[i, k]


@inlined
def _newton(
    imbalance: Imbalance, words: Buffer, unknowns: np.ndarray, scratch: Record, count: int
) -> tuple[int, float]:
    """Move the unknowns towards a balance. Returns a fault, and the imbalance that is left."""
    system = scratch.system
    for iteration in range(_MAX_ITERATIONS + 1):
        fault = imbalance(words, system[count])
        size = _size(system[count], count)
        if fault or not size > _TOLERANCE or iteration == _MAX_ITERATIONS:
            return fault, size
        for i in range(count):
            unknown = unknowns[int(scratch.chosen[i])]
            value = words[unknown.slot]
            # Towards the middle, since a table is flat beyond its end.
            nudge = -_NUDGE if value - unknown.minimum > unknown.maximum - value else _NUDGE
            words[unknown.slot] = value + nudge
            fault = fault or imbalance(words, system[i])
            words[unknown.slot] = value
            for j in range(count):
                system[i, j] = (system[i, j] - system[count, j]) / nudge
        _solve(system, count)
        if fault or not math.isfinite(_size(system[count], count)):
            return fault, size
        for i in range(count):
            unknown = unknowns[int(scratch.chosen[i])]
            move = clamp(system[count, i], -unknown.longest_move, unknown.longest_move)
            words[unknown.slot] = clamp(words[unknown.slot] - move, unknown.minimum, unknown.maximum)
    return OK, math.inf


@compiled
def trim(
    imbalance: Imbalance, model: Record, unknowns: np.ndarray, guesses: np.ndarray, no_balance: int
) -> int:
    """Try each row of guesses until one balances. A failure blames the first unknown that is at a limit."""
    words, scratch, least, last_fault = words_of(model), model.scratch.trim, math.inf, no_balance
    count = 0
    for i in range(len(unknowns)):
        if is_on(words, unknowns[i].switch):
            scratch.chosen[count], count = i, count + 1
    for guess in guesses:
        for chosen in scratch.chosen[:count]:
            unknown = unknowns[int(chosen)]
            words[unknown.slot] = clamp(guess[int(chosen)], unknown.minimum, unknown.maximum)
        fault, size = _newton(imbalance, words, unknowns, scratch, count)
        if fault:
            last_fault = fault
        elif size <= _TOLERANCE:
            return OK
        elif size < least:
            least = size
            for i in range(count):
                scratch.best[i] = words[unknowns[int(scratch.chosen[i])].slot]
    if least == math.inf:
        return last_fault
    for i in range(count):
        unknown = unknowns[int(scratch.chosen[i])]
        if not unknown.minimum < scratch.best[i] < unknown.maximum:
            return unknown.too_low if scratch.best[i] == unknown.minimum else unknown.too_high
    return no_balance
