"""Marks for the functions that the build turns into machine code, and the few things only it can do.

A marked function stays plain Python, so it can be called, debugged and tested as it is. It may not
allocate: vectors are tuples, and storage is a NumPy record. Numba cannot type `if x := f():`.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

type Record = Any  # a NumPy record of doubles, or a group of fields within one
type Buffer = Any  # an array, or in machine code a bare pointer: it can only be indexed
type Lanes = Any  # an array of LANE_COUNT doubles, or in machine code a vector register
type Fields = list[Any]  # a NumPy structured dtype's description

LANE_COUNT = 4
COMPILED, INLINED, CHECKED, EMBEDDED, LINKED, LINKED_TABLE, BUILT_IN = (
    "compiled", "inlined", "checked", "embedded", "linked", "linked table", "built in",
)  # fmt: skip


def marked[Function: Callable[..., Any]](function: Function, kind: str, *details: Any) -> Function:
    vars(function)["mark"] = (kind, *details)
    return function


def mark_of(value: Any) -> tuple[Any, ...]:
    """The kind of mark and its details, or nothing."""
    return getattr(value, "__dict__", {}).get("mark", ()) if callable(value) else ()


def compiled[Function: Callable[..., Any]](function: Function) -> Function:
    return marked(function, COMPILED)


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    return marked(function, INLINED)


def checked[Function: Callable[..., Any]](function: Function) -> Function:
    """Inlined, and as in Python it raises on an index out of range or a division by zero."""
    return marked(function, CHECKED)


def _built_in[Function: Callable[..., Any]](function: Function) -> Function:
    """compiler/intrinsics.py has this function's machine code."""
    return marked(function, BUILT_IN)


def embedded(numbers: np.ndarray) -> Callable[[], Buffer]:
    """A getter for doubles that the build puts in the library. Numba itself stops at 1 MB."""
    return marked(lambda: numbers, EMBEDDED, numbers)


def linked(symbol: str, arguments: str, in_python: Callable[..., int] | None = None) -> Callable[..., int]:
    """A function of another unit, with the C types of its arguments. It returns a fault number."""

    def call(*values: Any) -> int:
        if in_python is None:
            raise NotImplementedError(f"{symbol} exists only in a library")
        return in_python(*values)

    return marked(call, LINKED, symbol, arguments)


def linked_table(symbol: str, row: np.dtype) -> Callable[[], Any]:
    """A getter for an array that the linker supplies, so that the code is the same for any contents."""
    return marked(linked(symbol, ""), LINKED_TABLE, symbol, row)


@_built_in
def words_of(record: Record) -> Buffer:
    """The record, and all that follows it in memory, as doubles."""
    return record.base.view(np.ndarray).view("f8")


@_built_in
def bits_of(record: Record) -> Buffer:
    return words_of(record).view("u8")


@_built_in
def stack(count: int) -> Buffer:
    """Zeros that last until the function returns. `count` must be a constant."""
    return np.zeros(count)


@_built_in
def view(words: Buffer, first: int, count: int) -> Any:
    """Part of a buffer, as an array that knows its length."""
    return words[first : first + count]


@_built_in
def copy_words(target: Buffer, to: int, source: Buffer, first: int, count: int) -> None:
    target[to : to + count] = source[first : first + count]


@_built_in
def lanes(numbers: Any) -> Lanes:
    """From a tuple or a row. They have +, - and *, with each other and with numbers."""
    return np.array(numbers, float)


@_built_in
def set_lanes(row: Buffer, values: Lanes) -> None:
    row[:] = values


@_built_in
def moving(words: Buffer, slot: int, first: int) -> float:
    """A word that differs between lanes. A function with lanes finds theirs from `first` on."""
    return words[slot]


# If a unit has the entry point `aetherion_one_lane(words)`, which reads with `moving` and writes with `keep`,
# then `side_by_side` does that for all lanes at once. It returns a bit for each lane that it could not do.
keep = linked("aetherion_keep", "double*, int64_t, double")
side_by_side = linked("aetherion_side_by_side", "double*")
has_lanes = linked("aetherion_has_lanes", "double*", lambda _: 0)


@_built_in
def called_at(address: int, *arguments: Any) -> int:
    """Call the C function there, which takes 64-bit integers and doubles and returns an int."""
    raise NotImplementedError("called_at exists only in machine code")


@_built_in
def doubles_at(address: int) -> Buffer:
    raise NotImplementedError("doubles_at exists only in machine code")


@_built_in
def integers_at(address: int) -> Buffer:
    raise NotImplementedError("integers_at exists only in machine code")


@_built_in
def flags_at(address: int) -> Buffer:
    """FMI's Integers and Booleans, of 32 bits."""
    raise NotImplementedError("flags_at exists only in machine code")


@_built_in
def add_at_once(integers: Buffer, at: int, amount: int) -> int:
    """Returns what was there. It is atomic, and other threads see it in order with all else."""
    raise NotImplementedError("add_at_once exists only in machine code")


@_built_in
def swap_at_once(integers: Buffer, at: int, value: int) -> int:
    raise NotImplementedError("swap_at_once exists only in machine code")


@_built_in
def small_array(numbers: Any) -> Any:
    """A vector or matrix with NumPy's arithmetic. In machine code it is a value of fixed size."""
    return np.array(numbers, float)


@_built_in
def sliced_from(whole: Any, part: Any) -> Any:
    """`part`, which stays a small array if `whole` is one."""
    return part


@_built_in
def clipped(value: Any, lowest: Any, highest: Any) -> Any:
    return np.clip(value, lowest, highest)


@_built_in
def is_finite(value: Any) -> bool:
    """Of a number, or of every element."""
    return bool(np.isfinite(value).all())


def doubles(*names: str, **shapes: int | tuple[int, ...]) -> Fields:
    """Record fields: scalars by name, arrays by name and shape."""
    return [(name, "f8") for name in names] + [(name, "f8", shape) for name, shape in shapes.items()]


def blank(fields: Fields | np.dtype) -> Record:
    return np.zeros(1, fields).view(np.recarray)[0]
