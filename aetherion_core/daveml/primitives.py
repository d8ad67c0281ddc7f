"""The few operations that generated code is made of: their source text and their derivatives."""

import math
from collections.abc import Callable
from functools import reduce
from operator import add
from typing import Any, NamedTuple

import numpy as np

from aetherion_core.daveml.kernels import SCALAR_KERNELS

# From a node and its operands' derivatives (None where zero) to the node's derivative.
type Rule = Callable[[Any, list[Any]], Any]


class Primitive(NamedTuple):
    source: str  # {0}, {1}, ... are the operands and {all} lists them
    derivative: Rule | None = None  # None: constant between its jumps
    foldable: bool = True


def _chain(*partials: Callable[..., Any]) -> Rule:
    """The chain rule. Each partial derivative is a function of the result and the operands."""

    def rule(node: Any, slopes: list[Any]) -> Any:
        pairs = zip(partials, slopes, strict=True)
        return reduce(add, (slope * partial(node, *node.operands) for partial, slope in pairs if slope))

    return rule


def _function(name: str, *partials: Callable[..., Any]) -> dict[str, Primitive]:
    return {name: Primitive(f"np.{name}({{all}})", _chain(*partials) if partials else None)}


def _select_rule(node: Any, slopes: list[Any]) -> Any:
    return node.operands[0].select(slopes[1] or 0.0, slopes[2] or 0.0)


def _limit_rule(node: Any, slopes: list[Any]) -> Any:
    return node.apply("eq", node.operands[0]).select(slopes[0], 0.0)


def _fraction_rule(node: Any, slopes: list[Any]) -> Any:
    below = node.operands[1] + node.operands[2]
    return slopes[0] / ((below + 1).apply("take") - below.apply("take"))


def _weighted_sum_rule(node: Any, slopes: list[Any]) -> Any:
    """The sum is linear in the weights of each axis."""
    x = node.operands
    terms = (node.graph.apply("weighted_sum", *x[:i], s, *x[i + 1 :]) for i, s in enumerate(slopes) if s)
    return reduce(add, terms)


_OPERATOR_SIGNS = {
    "lt": "<",
    "leq": "<=",
    "gt": ">",
    "geq": ">=",
    "eq": "==",
    "neq": "!=",
    "and": "&",
    "or": "|",
    "xor": "^",
}

PRIMITIVES: dict[str, Primitive] = {
    "add": Primitive("{0} + {1}", _chain(lambda *_: 1.0, lambda *_: 1.0)),
    "subtract": Primitive("{0} - {1}", _chain(lambda *_: 1.0, lambda *_: -1.0)),
    "multiply": Primitive("{0} * {1}", _chain(lambda _, a, b: b, lambda _, a, b: a)),
    "divide": Primitive("{0} / {1}", _chain(lambda _, a, b: 1.0 / b, lambda y, a, b: -y / b)),
    "negate": Primitive("-{0}", _chain(lambda *_: -1.0)),
    "abs": Primitive("abs({0})", _chain(lambda _, x: x.apply("lt", 0.0).select(-1.0, 1.0))),
    "select": Primitive("select({all})", _select_rule),
    "at_least": Primitive("select({0} < {1}, {1}, {0})", _limit_rule),
    "at_most": Primitive("select({0} > {1}, {1}, {0})", _limit_rule),
    "gcd": Primitive("gcd({all})"),
    **{name: Primitive(f"{{0}} {sign} {{1}}") for name, sign in _OPERATOR_SIGNS.items()},
    **_function("floor"),
    **_function("ceil"),
    **_function("rint"),
    **_function("fmod", lambda *_: 1.0, lambda y, a, b: (y - a) / b),
    **_function("sqrt", lambda y, x: 0.5 / y),
    **_function(
        "power",
        lambda y, a, b: b.as_truth().select(b * a.apply("power", b - 1.0), 0.0),
        lambda y, a, b: y.as_truth().select(y * a.apply("log"), 0.0),
    ),
    **_function("exp", lambda y, x: y),
    **_function("log", lambda y, x: 1.0 / x),
    **_function("log10", lambda y, x: 1.0 / (x * math.log(10.0))),
    **_function("sin", lambda y, x: x.apply("cos")),
    **_function("cos", lambda y, x: -x.apply("sin")),
    **_function("tan", lambda y, x: 1.0 + y * y),
    **_function("sinh", lambda y, x: x.apply("cosh")),
    **_function("cosh", lambda y, x: x.apply("sinh")),
    **_function("tanh", lambda y, x: 1.0 - y * y),
    **_function("arcsin", lambda y, x: 1.0 / (1.0 - x * x).apply("sqrt")),
    **_function("arccos", lambda y, x: -1.0 / (1.0 - x * x).apply("sqrt")),
    **_function("arctan", lambda y, x: 1.0 / (1.0 + x * x)),
    **_function("arcsinh", lambda y, x: 1.0 / (x * x + 1.0).apply("sqrt")),
    **_function("arccosh", lambda y, x: 1.0 / (x * x - 1.0).apply("sqrt")),
    **_function("arctanh", lambda y, x: 1.0 / (1.0 - x * x)),
    **_function("arctan2", lambda _, y, x: x / (x * x + y * y), lambda _, y, x: -y / (x * x + y * y)),
    # Table lookups; kernels.py has their meaning.
    "whole": Primitive("np.int64({0})"),
    "take": Primitive("take(data, {0})", foldable=False),
    "interval": Primitive("interval(data, {all})", foldable=False),
    "fraction": Primitive("fraction(data, {all})", _fraction_rule, foldable=False),
    "cubic": Primitive(
        "cubic(data, {all})", lambda y, d: d[1] * y.graph.apply("cubic_slope", *y.operands), foldable=False
    ),
    "cubic_slope": Primitive("cubic_slope(data, {all})", foldable=False),
    "tuple": Primitive(
        "({all},)", lambda y, d: y.graph.apply("tuple", *(s or 0.0 for s in d)), foldable=False
    ),
    "weighted_sum": Primitive("weighted_sum_{axes}(data, {all})", _weighted_sum_rule, foldable=False),
    "farthest_facet": Primitive("farthest_facet(data, {all})", foldable=False),
    "simplex": Primitive("simplex(data, {all})", foldable=False),
}


def source_of(primitive: str, operands: list[str]) -> str:
    return PRIMITIVES[primitive].source.format(*operands, all=", ".join(operands), axes=len(operands) // 2)


def fold(primitive: str, constants: list[Any]) -> Any:
    """Evaluate a primitive now, by the same source text that would run later."""
    operands = {f"x{i}": np.array(constant)[()] for i, constant in enumerate(constants)}
    with np.errstate(all="ignore"):
        return eval(source_of(primitive, list(operands)), {**SCALAR_KERNELS, **operands})
