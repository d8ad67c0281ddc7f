"""Marks for the functions that the build turns into machine code.

A marked function stays plain Python, so it can be called, debugged and tested as it is. It may not
allocate or raise: vectors are tuples, and storage is a NumPy record. Numba cannot type `if x := f():`.
"""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

Record: TypeAlias = Any  # a NumPy record of doubles, or a group of fields within one
Buffer: TypeAlias = Any  # an array, or in machine code a bare pointer: it can only be indexed
Fields: TypeAlias = list[Any]  # a NumPy structured dtype's description
Function = TypeVar("Function", bound=Callable[..., Any])

ALWAYS_INLINE: WeakKeyDictionary[Callable[..., Any], bool] = WeakKeyDictionary()
EMBEDDED: WeakKeyDictionary[Callable[..., Any], np.ndarray] = WeakKeyDictionary()


def compiled(function: Function) -> Function:
    ALWAYS_INLINE[function] = False
    return function


def inlined(function: Function) -> Function:
    ALWAYS_INLINE[function] = True
    return function


def embedded(numbers: np.ndarray) -> Callable[[], Buffer]:
    """A getter for doubles that the build puts in the library. Numba itself stops at 1 MB."""

    def getter() -> Buffer:
        return numbers

    EMBEDDED[getter] = numbers
    return getter


def doubles(*names: str, **shapes: int | tuple[int, ...]) -> Fields:
    """Record fields: scalars by name, arrays by name and shape."""
    return [(name, "f8") for name in names] + [(name, "f8", shape) for name, shape in shapes.items()]


def blank(fields: Fields | np.dtype) -> Record:
    return np.zeros(1, fields).view(np.recarray)[0]
