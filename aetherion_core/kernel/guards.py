"""What the build puts round a component's code, so that a mistake in it fails the step and no more."""

from typing import Any

from aetherion_core.compiled import Buffer, checked, inlined, is_finite
from aetherion_core.kernel.record import HEAD_SLOTS

# While a component runs, this word holds the fault to report if it raises.
FAULT, _VALUES = HEAD_SLOTS["session.fault"], HEAD_SLOTS["session.fault_values"]
WARNING = HEAD_SLOTS["session.warning"]
MOST_TURNS = 10_000_000  # of a while loop
_LARGEST_WHOLE = 2.0**62


@inlined
def at(words: Buffer, fault: int) -> bool:
    words[FAULT] = fault
    return True


@inlined
def back_at(value: Any, words: Buffer, fault: int) -> Any:
    """After a call to a function that has notes of its own."""
    words[FAULT] = fault
    return value


@inlined
def warn(words: Buffer, message: int, a: float = 0.0, b: float = 0.0, c: float = 0.0, d: float = 0.0) -> None:
    """The C side logs it as the call ends."""
    words[WARNING], words[_VALUES], words[_VALUES + 1], words[_VALUES + 2], words[_VALUES + 3] = (
        message,
        a,
        b,
        c,
        d,
    )


@checked
def stop(words: Buffer, fault: int, a: float = 0.0, b: float = 0.0, c: float = 0.0, d: float = 0.0) -> None:
    warn(words, 0, a, b, c, d)
    words[FAULT] = fault
    if fault:  # always, but Numba needs a path that returns
        raise ArithmeticError


@checked
def finite(value: Any, words: Buffer, fault: int) -> Any:
    if not is_finite(value):
        stop(words, fault)
    return value


@checked
def defined(value: float, words: Buffer, fault: int) -> float:
    if float(value) != float(value):
        stop(words, fault)
    return value


@checked
def within(value: float, words: Buffer, fault: int, lowest: float, highest: float) -> float:
    if not lowest <= value <= highest:
        stop(words, fault, value)
    return value


@checked
def countable(value: float, words: Buffer, fault: int) -> float:
    """Machine code has no defined result for a number too large for an integer."""
    if not abs(value) < _LARGEST_WHOLE:
        stop(words, fault)
    return value
