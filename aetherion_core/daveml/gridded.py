"""Gridded tables as graph nodes. Every mode is a weighted sum of neighbouring coefficients on each axis."""

import math
from typing import Any, NamedTuple

import numpy as np

from aetherion_core.daveml.definitions import Argument, Table
from aetherion_core.daveml.graph import Node

_DEGREES = {"linear": 1, "quadraticSpline": 2, "cubicSpline": 3}


class _Stencil(NamedTuple):
    first: Node  # index of the first coefficient that counts
    weights: tuple[Node, ...] = ()  # none: that coefficient alone


def look_up(table: Table, arguments: tuple[Argument, ...], inputs: list[Node]) -> Node:
    graph = inputs[0].graph
    modes = (table, *((a.interpolate, a.extrapolates_below, a.extrapolates_above) for a in arguments))
    if modes not in graph.shared:
        coefficients, knots = _fit(table, arguments)
        graph.shared[modes] = graph.keep(coefficients), coefficients.shape, knots
    start, shape, knots = graph.shared[modes]

    offset, weighted_axes, blind_inputs = graph.node(0), [], []
    for axis, (points, argument, x) in enumerate(zip(table.breakpoints, arguments, inputs, strict=True)):
        stride = math.prod(shape[axis + 1 :])
        stencil = _stencil(points, knots[axis], argument, x)
        offset += stencil.first * stride
        if stencil.weights:
            weighted_axes += [graph.node(stride), graph.apply("tuple", *stencil.weights)]
        else:
            blind_inputs.append(x)
    value = graph.apply("weighted_sum", offset + start, *weighted_axes)
    for x in blind_inputs:  # a search alone would turn a NaN into a plausible number
        value = x.apply("eq", x).select(value, math.nan)
    return value


def _degree(points: np.ndarray, argument: Argument) -> int:
    return min(_DEGREES.get(argument.interpolate, 0), len(points) - 1)


def _fit(table: Table, arguments: tuple[Argument, ...]) -> tuple[np.ndarray, list[Any]]:
    """The values, turned into B-spline coefficients along each spline axis, and those axes' knots."""
    values = table.values
    knots: list[Any] = [None] * len(arguments)
    for axis, (points, argument) in enumerate(zip(table.breakpoints, arguments, strict=True)):
        if _degree(points, argument) < 2:
            continue
        from scipy.interpolate import make_interp_spline  # slow to import, and seldom needed

        y = np.moveaxis(values, axis, 0)
        # As the DAVE-ML manual advises: a natural end, or where it extrapolates the last chord's slope.
        ends = [
            [(1, (y[i + 1] - y[i]) / (points[i + 1] - points[i]))] if extrapolates else "natural"
            for i, extrapolates in ((0, argument.extrapolates_below), (-2, argument.extrapolates_above))
        ]
        degree = 2 if argument.interpolate == "quadraticSpline" else 3
        spline = make_interp_spline(
            points, y, degree, bc_type=ends if degree == 3 else None, check_finite=False
        )
        values, knots[axis] = np.moveaxis(spline.c, 0, axis), (spline.t, degree)
    return values, knots


def _interval(lower_ends: np.ndarray, x: Node) -> Node:
    return x.graph.apply("interval", x.graph.keep(lower_ends), len(lower_ends), x)


def _stencil(points: np.ndarray, knots: Any, argument: Argument, x: Node) -> _Stencil:
    if _degree(points, argument) == 0:
        if argument.interpolate == "discrete":
            return _Stencil(_interval(np.append(points[0], (points[:-1] + points[1:]) / 2), x))
        if argument.interpolate == "ceiling":
            return _Stencil(_interval(np.append(points[0], np.nextafter(points[:-1], math.inf)), x))
        return _Stencil(_interval(points, x))
    x = x.limited(
        -math.inf if argument.extrapolates_below or argument.minimum >= points[0] else points[0],
        math.inf if argument.extrapolates_above or argument.maximum <= points[-1] else points[-1],
    )
    if knots:
        return _spline_stencil(
            knots[0], knots[1], x, argument.extrapolates_below or argument.extrapolates_above
        )
    per_unit = (len(points) - 1) / (points[-1] - points[0])
    if np.array_equal((points - points[0]) * per_unit, np.arange(len(points))):  # evenly spaced: no search
        position, last = (x - points[0]) * per_unit, len(points) - 2.0
        first = position.apply("lt", last).select(position, last).limited(0.0, math.inf).apply("whole")
        return _Stencil(first, (1.0 - (position - first), position - first))
    start = x.graph.keep(points)
    first = x.graph.apply("interval", start, len(points) - 1, x)
    fraction = x.apply("fraction", start, first)
    return _Stencil(first, (1.0 - fraction, fraction))


def _spline_stencil(knots: np.ndarray, degree: int, x: Node, extrapolates: bool) -> _Stencil:
    from scipy.interpolate import BSpline

    width, lower_ends = degree + 1, knots[degree : -degree - 1]
    # Each interval has `width` basis functions, so summing every width-th one keeps them apart.
    combs = BSpline(knots, np.eye(width)[np.arange(len(knots) - width) % width], degree)
    taylor = np.stack([combs(lower_ends, nu=n) / math.factorial(n) for n in range(4)], axis=-1)
    rows = np.arange(len(lower_ends))[:, None]
    polynomials = x.graph.keep(taylor[rows, (rows + np.arange(width)) % width])

    inside = x.limited(knots[0], knots[-1]) if extrapolates else x
    first = _interval(lower_ends, inside)
    distance = inside - (first + x.graph.keep(lower_ends)).apply("take")
    places = [first * (4 * width) + (polynomials + 4 * i) for i in range(width)]
    weights = [at.apply("cubic", distance) for at in places]
    if extrapolates:  # along the tangent at the end
        beyond = x - inside
        weights = [
            w + beyond * at.apply("cubic_slope", distance) for w, at in zip(weights, places, strict=True)
        ]
    return _Stencil(first, tuple(weights))
