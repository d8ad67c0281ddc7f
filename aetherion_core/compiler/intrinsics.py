"""Machine code for what aetherion_core.compiled can only imitate in Python."""

from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.typing import signature
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin
from numba.np.arrayobj import populate_array

from aetherion_core import compiled
from aetherion_core.compiler.side_by_side import MOVING

Generator = Callable[[Any, Any, Any, Any], Any]  # Numba's context, LLVM's builder, signature, arguments
DOUBLES = types.CPointer(types.float64)
_PLACEHOLDER = np.zeros(1)  # Numba wants an address for every symbol, though nothing runs in this process


def define(function: Callable[..., Any], type_of: Callable[..., Any], generate: Generator) -> None:
    """`type_of` takes the arguments' types and gives the result's, or None if they do not fit."""

    class Template(AbstractTemplate):
        key, prefer_literal = function, True

        def generic(self, arguments: tuple[Any, ...], keywords: Any) -> Any:
            result = type_of(*arguments)
            return None if result is None else signature(result, *arguments)

    infer_global(function, types.Function(Template))
    lower_builtin(function, types.VarArg(types.Any))(generate)


def _cast_pointer(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
    return builder.bitcast(arguments[0], context.get_value_type(call.return_type))


def _to_pointer(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
    return builder.inttoptr(arguments[0], context.get_value_type(call.return_type))


def _allocate(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
    block = ir.ArrayType(ir.DoubleType(), max(call.args[0].literal_value, 1))
    return builder.bitcast(cgutils.alloca_once(builder, block, zfill=True), context.get_value_type(DOUBLES))


def _array(context: Any, builder: Any, kind: Any, address: Any, count: Any) -> Any:
    array = context.make_array(kind)(context, builder)
    size = context.get_constant(types.intp, context.get_abi_sizeof(context.get_data_type(kind.dtype)))
    populate_array(array, builder.bitcast(address, array.data.type), [count], [size], size, None)
    return array._getvalue()


def _view(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
    words, first, count = arguments
    return _array(context, builder, call.return_type, builder.gep(words, [first]), count)


def _copy(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
    """By the C library's memmove, which uses the widest registers that the processor has."""
    target, to, source, first, count = arguments
    if isinstance(call.args[2], types.Array):
        source = context.make_array(call.args[2])(context, builder, source).data
    cgutils.raw_memmove(builder, builder.gep(target, [to]), builder.gep(source, [first]), count, 8)
    return context.get_dummy_value()


def _call(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
    address, *values = arguments
    prototype = ir.FunctionType(ir.IntType(32), [value.type for value in values])
    return builder.call(builder.inttoptr(address, prototype.as_pointer()), values)


def _moving(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
    prototype = ir.FunctionType(ir.DoubleType(), [value.type for value in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, prototype, MOVING), arguments)


def _atomic(operation: str) -> Generator:
    def generate(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
        integers, at, value = arguments
        return builder.atomic_rmw(operation, builder.gep(integers, [at]), value, "seq_cst")

    return generate


def define_built_ins() -> None:
    llvm.add_symbol(MOVING, _PLACEHOLDER.ctypes.data)
    define(compiled.moving, lambda *_: types.float64, _moving)
    define(compiled.called_at, lambda *_: types.int32, _call)
    define(compiled.add_at_once, lambda *_: types.int64, _atomic("add"))
    define(compiled.swap_at_once, lambda *_: types.int64, _atomic("xchg"))
    define(compiled.copy_words, lambda *_: types.none, _copy)
    define(compiled.doubles_at, lambda _: DOUBLES, _to_pointer)
    define(compiled.integers_at, lambda _: types.CPointer(types.int64), _to_pointer)
    define(compiled.flags_at, lambda _: types.CPointer(types.int32), _to_pointer)
    define(compiled.words_of, lambda _: DOUBLES, _cast_pointer)
    define(compiled.bits_of, lambda _: types.CPointer(types.uint64), _cast_pointer)
    define(compiled.stack, lambda count: DOUBLES if isinstance(count, types.Literal) else None, _allocate)
    define(compiled.view, lambda *_: types.Array(types.float64, 1, "C"), _view)


def _symbol(builder: Any, name: str, kind: Any) -> Any:
    llvm.add_symbol(name, _PLACEHOLDER.ctypes.data)
    return builder.module.globals.get(name) or ir.GlobalVariable(builder.module, kind, name)


def define_embedded(getter: Callable[[], Any], symbol: str) -> None:
    """Compile the getter to a symbol's address, so that Numba never copies the data."""
    define(getter, lambda: DOUBLES, lambda _, builder, *__: _symbol(builder, symbol, ir.DoubleType()))


def define_linked_table(getter: Callable[[], Any], symbol: str, row: np.dtype) -> None:
    """The symbol's first word is the count of rows, which follow."""

    def generate(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
        words = _symbol(builder, symbol, ir.IntType(64))
        count = builder.load(words)
        count.set_metadata("invariant.load", builder.module.add_metadata([]))
        rows = builder.gep(words, [ir.Constant(ir.IntType(64), 1)])
        return _array(context, builder, call.return_type, rows, count)

    define(getter, lambda: types.Array(numba.from_dtype(row), 1, "C"), generate)


def define_linked(function: Callable[..., Any], symbol: str, argument_types: list[Any]) -> None:
    def generate(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
        llvm.add_symbol(symbol, _PLACEHOLDER.ctypes.data)
        values = [
            context.cast(builder, value, given, wanted)
            for value, given, wanted in zip(arguments, call.args, argument_types, strict=True)
        ]
        prototype = ir.FunctionType(ir.IntType(64), [value.type for value in values])
        callee = cgutils.get_or_insert_function(builder.module, prototype, symbol)
        callee.attributes.add("nounwind")
        return builder.call(callee, values)

    define(function, lambda *_: types.int64, generate)
