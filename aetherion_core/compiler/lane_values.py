"""A type for Numba that holds four doubles in a vector register, with NumPy's arithmetic."""

import operator
from typing import Any

from llvmlite import ir
from numba.core import types
from numba.core.typing import signature
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

from aetherion_core import compiled
from aetherion_core.compiler.intrinsics import Generator, define

_VECTOR = ir.VectorType(ir.DoubleType(), compiled.LANE_COUNT)
_INSTRUCTIONS = {operator.add: "fadd", operator.sub: "fsub", operator.mul: "fmul"}


class _LanesType(types.Type):
    pass


_LANES = _LanesType("lanes")
_PAIRS = ((_LANES, _LANES), (_LANES, types.float64), (types.float64, _LANES))


def _gathered(builder: Any, values: list[Any]) -> Any:
    vector = ir.Constant(_VECTOR, ir.Undefined)
    for lane, value in enumerate(values):
        vector = builder.insert_element(vector, value, ir.IntType(32)(lane))
    return vector


def _address(context: Any, builder: Any, kind: Any, row: Any) -> Any:
    return builder.bitcast(context.make_array(kind)(context, builder, row).data, _VECTOR.as_pointer())


def _read(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
    (kind,), (numbers,) = call.args, arguments
    if isinstance(kind, types.Array):
        return builder.load(_address(context, builder, kind, numbers), align=8)
    return _gathered(builder, [builder.extract_value(numbers, lane) for lane in range(_VECTOR.count)])


def _write(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
    builder.store(arguments[1], _address(context, builder, call.args[0], arguments[0]), align=8)
    return context.get_dummy_value()


def _elementwise(instruction: str) -> Generator:
    def generate(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
        wide = (a if a.type == _VECTOR else _gathered(builder, [a] * _VECTOR.count) for a in arguments)
        return getattr(builder, instruction)(*wide)

    return generate


def _extend(function: Any, result: Any, choices: tuple[tuple[Any, ...], ...], generate: Generator) -> None:
    """For those arguments' types only. The operator keeps its other meanings."""

    class Template(AbstractTemplate):
        key = function

        def generic(self, arguments: tuple[Any, ...], keywords: Any) -> Any:
            plain = tuple(map(types.unliteral, arguments))
            return signature(result, *plain) if plain in choices else None

    infer_global(function, types.Function(Template))
    for kinds in choices:
        lower_builtin(function, *kinds)(generate)


def define_lanes() -> None:
    register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))
    define(compiled.lanes, lambda _: _LANES, _read)
    define(compiled.set_lanes, lambda *_: types.none, _write)
    for function, instruction in _INSTRUCTIONS.items():
        _extend(function, _LANES, _PAIRS, _elementwise(instruction))
    one_lane: Generator = lambda _, builder, __, arguments: builder.extract_element(*arguments)  # noqa: E731
    _extend(operator.getitem, types.float64, ((_LANES, types.intp),), one_lane)
