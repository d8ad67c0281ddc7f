"""Vectors and matrices of fixed size, which live in registers and have NumPy's arithmetic.

NumPy itself does each operation at compile time, on arrays of LLVM values, so shapes broadcast as they do
in Python. The results are named tuples, which Numba can index, unpack and loop over, but not concatenate.
"""

import math
import operator
from collections import namedtuple
from collections.abc import Callable
from functools import cache, reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, errors, types
from numba.extending import overload

from aetherion_core import compiled
from aetherion_core.compiler.intrinsics import define

_CLASS_NAME = "SmallArray"


@cache
def _type_of_shape(shape: tuple[int, ...]) -> Any:
    if not shape:
        return types.float64
    kind = namedtuple(_CLASS_NAME, [f"item{i}" for i in range(shape[0])])  # type: ignore[misc]
    return types.NamedUniTuple(_type_of_shape(shape[1:]), shape[0], kind)


def _is_small_array(kind: Any) -> bool:
    return isinstance(kind, types.NamedUniTuple) and kind.instance_class.__name__ == _CLASS_NAME


def _sample(kind: Any) -> Any:
    """Ones, nested like a number or a tuple of that type."""
    if isinstance(kind, types.Number | types.Boolean):
        return 1.0
    if isinstance(kind, types.BaseTuple) and len(kind):
        return [_sample(item) for item in kind]
    raise ValueError(f"{kind} is no number, vector or matrix")


def _binary(instruction: str) -> Callable[..., Any]:
    return lambda a, b: _Value(a.builder, getattr(a.builder, instruction)(a.value, b.value))


class _Value:
    """A double in the code that is being generated."""

    def __init__(self, builder: Any, value: Any) -> None:
        self.builder, self.value = builder, value

    __add__, __sub__, __mul__, __truediv__ = map(_binary, ("fadd", "fsub", "fmul", "fdiv"))

    def __neg__(self) -> _Value:
        return _Value(self.builder, self.builder.fneg(self.value))

    def __pow__(self, other: _Value) -> _Value:
        power = self.builder.module.declare_intrinsic("llvm.pow", [ir.DoubleType()])
        return _Value(self.builder, self.builder.call(power, [self.value, other.value]))

    def unless(self, comparison: str, other: _Value) -> _Value:
        """`other` if the comparison holds, and otherwise this value, NaN included."""
        holds = self.builder.fcmp_ordered(comparison, self.value, other.value)
        return _Value(self.builder, self.builder.select(holds, other.value, self.value))


def _unpacked(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, types.BaseTuple):
        items = zip(kind, cgutils.unpack_tuple(builder, value, len(kind)), strict=True)
        return np.array([_unpacked(context, builder, *item) for item in items], object)
    return _Value(builder, context.cast(builder, value, kind, types.float64))


def _packed(context: Any, builder: Any, values: Any) -> Any:
    if isinstance(values, _Value):
        return values.value
    items = [_packed(context, builder, item) for item in values]
    return context.make_tuple(builder, _type_of_shape(values.shape), items)


def _define(function: Callable[..., Any], on_numbers: Callable[..., Any], on_values: Any = None) -> None:
    def type_of(*kinds: Any) -> Any:
        try:
            return _type_of_shape(np.shape(on_numbers(*(np.array(_sample(kind)) for kind in kinds))))
        except ValueError:
            raise errors.TypingError(f"Shapes do not fit: {' and '.join(map(str, kinds))}") from None

    def generate(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
        pairs = zip(call.args, arguments, strict=True)
        operands = (np.array(_unpacked(context, builder, *pair), object) for pair in pairs)
        return _packed(context, builder, np.array((on_values or on_numbers)(*operands), object)[()])

    define(function, type_of, generate)


def _overload(operation: Callable[..., Any]) -> None:
    def on_arrays(*operands: Any) -> None:
        """Stands for the operation where an operand is a small array."""

    _define(on_arrays, operation)
    is_meant = (lambda _: True) if operation is operator.matmul else _is_small_array
    if operation is operator.neg:
        overload(operation)(lambda a: (lambda a: on_arrays(a)) if is_meant(a) else None)
    else:
        overload(operation)(
            lambda a, b: (lambda a, b: on_arrays(a, b)) if is_meant(a) or is_meant(b) else None
        )


def _all_finite(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
    size = builder.module.declare_intrinsic("llvm.fabs", [ir.DoubleType()])
    values = np.ravel(_unpacked(context, builder, call.args[0], arguments[0]))
    limit = ir.Constant(ir.DoubleType(), math.inf)
    return reduce(
        builder.and_, (builder.fcmp_ordered("<", builder.call(size, [v.value]), limit) for v in values)
    )


def _type_of_finite(kind: Any) -> Any:
    return types.boolean if isinstance(kind, types.Number | types.Boolean | types.BaseTuple) else None


def define_small_arrays() -> None:
    for name in ("add", "sub", "mul", "truediv", "pow", "matmul", "neg"):
        _overload(getattr(operator, name))
    clip = np.frompyfunc(lambda value, low, high: value.unless("<", low).unless(">", high), 3, 1)
    _define(compiled.small_array, lambda numbers: numbers)
    _define(compiled.clipped, np.clip, clip)
    define(compiled.is_finite, _type_of_finite, _all_finite)
    small_array = compiled.small_array
    overload(compiled.sliced_from)(
        lambda whole, part: (
            (lambda whole, part: small_array(part)) if _is_small_array(whole) else (lambda whole, part: part)
        )
    )
