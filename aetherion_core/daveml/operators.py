"""MathML's scalar operators, each in terms of the primitives of the expression graph."""

import math
from collections.abc import Callable
from functools import reduce
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from aetherion_core.daveml.graph import Node

MANY = 10**9


class Operator(NamedTuple):
    fewest: int
    most: int
    build: Callable[..., Node]


def _unary(build: Callable[[Node], Node]) -> Operator:
    return Operator(1, 1, build)


def _chained(combine: Callable[[Node, Node], Node]) -> Operator:
    return Operator(1, MANY, lambda *operands: reduce(combine, operands))


def _logical(primitive: str) -> Operator:
    def build(*operands: Node) -> Node:
        return reduce(lambda a, b: a.apply(primitive, b), (x.as_truth() for x in operands)).as_number()

    return Operator(1, MANY, build)


def _relation(primitive: str) -> Operator:
    def build(*operands: Node) -> Node:
        comparisons = (a.apply(primitive, b) for a, b in pairwise(operands))
        return reduce(lambda a, b: a.apply("and", b), comparisons).as_number()

    return Operator(2, MANY, build)


def _extreme(beats: str) -> Operator:
    # A NaN on either side must survive, as it does in arithmetic.
    return _chained(lambda a, b: a.apply(beats, b).apply("or", a.apply("neq", a)).select(a, b))


def _power(base: Node, exponent: Node) -> Node:
    if exponent.constant == 2.0:
        return base * base
    return base.apply("sqrt") if exponent.constant == 0.5 else base.apply("power", exponent)


def _root(radicand: Node, degree: Node) -> Node:
    odd = degree.apply("fmod", 2.0).apply("abs").apply("eq", 1.0)
    real_negative = odd.apply("and", radicand.apply("lt", 0.0))
    return real_negative.select(-_power(-radicand, 1.0 / degree), _power(radicand, 1.0 / degree))


def _log(value: Node, base: Node) -> Node:
    return value.apply("log10") if base.constant == 10.0 else value.apply("log") / base.apply("log")


def _factorial(n: Node) -> Node:
    start = n.graph.keep(np.cumprod(np.maximum(np.arange(171.0), 1.0)))
    valid = n.apply("eq", n.limited(0.0, 170.0).apply("floor"))
    return valid.select((valid.select(n, 0.0).apply("whole") + start).apply("take"), math.nan)


def _piecewise(*parts: Node) -> Node:
    """Value, condition, value, condition, ..., otherwise."""
    result = parts[-1]
    for value, condition in reversed(list(zip(parts[:-1:2], parts[1::2], strict=True))):
        result = condition.as_truth().select(value, result)
    return result


def _trigonometry(direct: str, reciprocal: str) -> dict[str, Operator]:
    return {
        direct: _unary(lambda x: x.apply(direct)),
        reciprocal: _unary(lambda x: 1.0 / x.apply(direct)),
        f"arc{direct}": _unary(lambda x: x.apply(f"arc{direct}")),
        f"arc{reciprocal}": _unary(lambda x: (1.0 / x).apply(f"arc{direct}")),
    }


OPERATORS: dict[str, Operator] = {
    "plus": _chained(lambda a, b: a + b),
    "times": _chained(lambda a, b: a * b),
    "minus": Operator(1, 2, lambda a, b=None: -a if b is None else a - b),
    "divide": Operator(2, 2, lambda a, b: a / b),
    "quotient": Operator(2, 2, lambda a, b: ((a - a.apply("fmod", b)) / b).apply("rint")),
    "rem": Operator(2, 2, lambda a, b: a.apply("fmod", b)),
    "power": Operator(2, 2, _power),
    "root": Operator(2, 2, _root),
    "log": Operator(2, 2, _log),
    "sqrt": _unary(lambda x: x.apply("sqrt")),
    "exp": _unary(lambda x: x.apply("exp")),
    "ln": _unary(lambda x: x.apply("log")),
    "abs": _unary(lambda x: x.apply("abs")),
    "floor": _unary(lambda x: x.apply("floor")),
    "ceiling": _unary(lambda x: x.apply("ceil")),
    "factorial": _unary(_factorial),
    "gcd": _chained(lambda a, b: a.apply("gcd", b)),
    "lcm": _chained(lambda a, b: (a * b).as_truth().select((a * b).apply("abs") / a.apply("gcd", b), 0.0)),
    "min": _extreme("lt"),
    "max": _extreme("gt"),
    "not": _unary(lambda x: x.apply("eq", 0.0).as_number()),
    "implies": Operator(2, 2, lambda a, b: a.apply("eq", 0.0).apply("or", b.as_truth()).as_number()),
    "equivalent": Operator(2, 2, lambda a, b: a.as_truth().apply("eq", b.as_truth()).as_number()),
    "atan2": Operator(2, 2, lambda y, x: y.apply("arctan2", x)),
    "piecewise": Operator(1, MANY, _piecewise),
    **{name: _logical(name) for name in ("and", "or", "xor")},
    **{name: _relation(name) for name in ("eq", "neq", "lt", "leq", "gt", "geq")},
    **_trigonometry("sin", "csc"),
    **_trigonometry("cos", "sec"),
    **_trigonometry("tan", "cot"),
    **_trigonometry("sinh", "csch"),
    **_trigonometry("cosh", "sech"),
    **_trigonometry("tanh", "coth"),
}
