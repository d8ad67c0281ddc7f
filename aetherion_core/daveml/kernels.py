"""The helpers that generated code calls. `data` holds every table of the program, end to end.

Arithmetic is the same for numbers and arrays. Only choosing and searching have a second, NumPy form.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from aetherion_core.compiled import Buffer, compiled, inlined


@inlined
def select(condition: bool, if_true: float, if_false: float) -> float:
    return np.float64(if_true if condition else if_false)


@compiled
def gcd(a: float, b: float) -> float:
    if not (np.fmod(a, 1.0) == 0.0 and np.fmod(b, 1.0) == 0.0):
        return np.float64(math.nan)
    while b != 0.0:
        a, b = b, np.fmod(a, b)
    return np.float64(abs(a))


@compiled
def interval(data: Buffer, start: int, count: int, x: float) -> int:
    """Which of `count` intervals holds x, by bisection of their lower ends. The outer two are open."""
    low, high = 0, count
    while high - low > 1:
        middle = (low + high) >> 1
        if x < data[start + middle]:
            high = middle
        else:
            low = middle
    return low


@inlined
def fraction(data: Buffer, x: float, start: int, first: int) -> float:
    """How far x is through an interval of the breakpoints at `start`."""
    return (x - data[start + first]) / (data[start + first + 1] - data[start + first])


@compiled
def cubic(data: Buffer, at: int, x: float) -> float:
    return data[at] + x * (data[at + 1] + x * (data[at + 2] + x * data[at + 3]))


@compiled
def cubic_slope(data: Buffer, at: int, x: float) -> float:
    return data[at + 1] + x * (2.0 * data[at + 2] + x * 3.0 * data[at + 3])


@inlined
def take(data: Buffer, at: int) -> float:
    return data[at]


@cache
def weighted_sum(axes: int) -> Callable[..., float]:
    """The sum over a block of a table, given each axis's stride and weights, outermost first."""
    if axes == 0:
        return take
    inner = weighted_sum(axes - 1)

    def over_first_axis(
        data: Buffer, at: int, stride: int, weights: tuple[float, ...], *others: Any
    ) -> float:
        total = -0.0  # adding to minus zero changes nothing, so it compiles to nothing
        for weight in weights:
            total = total + weight * inner(data, at, *others)
            at = at + stride
        return total

    return compiled(over_first_axis)


@inlined
def _linear(data: Buffer, at: int, point: tuple[float, ...]) -> float:
    total = 0.0
    for axis, coordinate in enumerate(point):
        total += data[at + axis] * coordinate
    return total


@compiled
def farthest_facet(data: Buffer, start: int, count: int, point: tuple[float, ...]) -> int:
    """The facet of a convex hull that the ray from its centre to the point crosses."""
    farthest, reach = 0, -math.inf
    for facet in range(count):
        distance = _linear(data, start + facet * len(point), point)
        if distance > reach:
            farthest, reach = facet, distance
    return farthest


@compiled
def simplex(data: Buffer, start: int, count: int, point: tuple[float, ...]) -> int:
    """The simplex that holds the point, or after rounding comes closest.

    The data are a tree of bounding boxes in depth-first order. A row is: lower corner, upper corner,
    next row if the point is outside, simplex number (-1 on a branch), barycentric coefficients.
    """
    size = len(point)
    best, best_depth, row = 0, -math.inf, 0
    while row < count and best_depth < 0.0:
        at = start + row * (2 * size + 2 + (size + 1) ** 2)
        inside = True
        for axis, coordinate in enumerate(point):
            inside &= data[at + axis] <= coordinate <= data[at + size + axis]
        at += 2 * size
        row = row + 1 if inside else int(data[at])
        if inside and data[at + 1] >= 0.0:
            depth = math.inf
            for corner in range(size + 1):
                first = at + 2 + corner * (size + 1)
                depth = min(depth, _linear(data, first, point) + data[first + size])
            if depth > best_depth:
                best, best_depth = int(data[at + 1]), depth
    return best


SCALAR_KERNELS: dict[str, Any] = {
    "np": np,
    "inf": math.inf,
    "nan": math.nan,
    **{
        kernel.__name__: kernel
        for kernel in (select, take, gcd, interval, fraction, cubic, cubic_slope, farthest_facet, simplex)
    },
}


def array_kernels(triangulations: dict[int, Any]) -> dict[str, Any]:
    def intervals(data: np.ndarray, start: int, count: int, x: np.ndarray) -> np.ndarray:
        return np.searchsorted(data[start + 1 : start + count], x, side="right")

    def farthest_facets(
        data: np.ndarray, start: int, count: int, point: tuple[np.ndarray, ...]
    ) -> np.ndarray:
        facets = data[start : start + count * len(point)].reshape(count, -1)
        return np.argmax(np.stack(np.broadcast_arrays(*point), axis=-1) @ facets.T, axis=-1)

    def simplices(data: np.ndarray, start: int, count: int, point: tuple[np.ndarray, ...]) -> np.ndarray:
        points = np.stack(np.broadcast_arrays(*np.atleast_1d(*point)), axis=-1)
        found = triangulations[start].find_simplex(np.nan_to_num(points))
        for missed in np.flatnonzero(found < 0):  # on the hull, and outside it by rounding
            found[missed] = simplex(data, start, count, tuple(points[missed]))
        return found

    searches = {"interval": intervals, "farthest_facet": farthest_facets, "simplex": simplices}
    return {**SCALAR_KERNELS, **searches, "select": np.where, "gcd": np.vectorize(gcd, otypes=[float])}
