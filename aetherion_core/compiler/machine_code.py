"""From marked Python functions to object files that need only the C maths library.

This runs in a process of its own (see toolchain.py), since it configures Numba for the whole process.
"""

import ctypes
import hashlib
import re
from collections.abc import Callable, Mapping
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic, overload, register_jitable

from aetherion_core.compiled import ALWAYS_INLINE, EMBEDDED

_OPTIONS = {"error_model": "numpy", "_nrt": False}
_SCALARS = {
    "double": numba.float64,
    "int64_t": numba.int64,
    "uint32_t": numba.uint32,
    "uint64_t": numba.uint64,
}
_C_LIBRARY = re.compile(r"llvm\..*|a?(sin|cos|tan)h?|atan2|exp|expm1|log|log10|pow|fmod|sqrt|floor|ceil|rint")


def _argument_type(name: str, named_types: Mapping[str, Any]) -> Any:
    if name in named_types:
        kind = named_types[name]  # a record's dtype, or the ctypes prototype of a function pointer
        return numba.from_dtype(kind) if isinstance(kind, np.dtype) else numba.typeof(ctypes.cast(0, kind))
    return numba.types.CPointer(_SCALARS[name[:-1]]) if name.endswith("*") else _SCALARS[name]


def _refer_to_data(getter: Callable[[], Any], symbol: str, numbers: np.ndarray) -> None:
    """Compile the getter to an external symbol's address, so that Numba never copies the data."""
    llvm.add_symbol(symbol, numbers.ctypes.data)

    @intrinsic
    def address(typing_context: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return builder.module.globals.get(symbol) or ir.GlobalVariable(
                builder.module, ir.DoubleType(), symbol
            )

        return numba.types.CPointer(numba.float64)(), generate

    overload(getter, jit_options=_OPTIONS)(lambda: lambda: address())


def _data_module(symbol: str, numbers: np.ndarray) -> Any:
    module = ir.Module()
    content = ir.Constant(ir.ArrayType(ir.IntType(8), numbers.nbytes), bytearray(numbers.tobytes()))
    variable = ir.GlobalVariable(module, content.type, symbol)
    variable.initializer, variable.global_constant, variable.align = content, True, 16
    return llvm.parse_assembly(str(module))


def _symbol_prefix(function: Callable[..., Any]) -> str:
    parts = f"{function.__module__}.{function.__qualname__}".replace("<locals>", "_3clocals_3e").split(".")
    return "_ZN" + "".join(f"{len(part)}{part}" for part in parts) + "B"


def translate(entries: Mapping[Callable[..., Any], str], named_types: Mapping[str, Any]) -> bytes:
    """LLVM bitcode in which only the entry points are external. Each returns an int64."""
    for function in list(ALWAYS_INLINE):
        register_jitable(**_OPTIONS)(function)
    data: dict[str, np.ndarray] = {}
    for getter, numbers in list(EMBEDDED.items()):
        symbol = f"data_{hashlib.sha256(numbers.tobytes()).hexdigest()[:16]}"
        _refer_to_data(getter, symbol, data.setdefault(symbol, numbers))

    module = llvm.parse_assembly("")
    for function, arguments in entries.items():
        signature = numba.int64(*(_argument_type(name, named_types) for name in arguments.split(", ")))
        entry = numba.cfunc(signature, **_OPTIONS)(function)
        part = llvm.parse_assembly(entry.inspect_llvm())
        part.get_function(entry.native_name).name = function.__name__
        module.link_in(part)
    for symbol in sorted(data.keys() & {variable.name for variable in module.global_variables}):
        module.link_in(_data_module(symbol, data[symbol]))
    names = {function.__name__ for function in entries}
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and value.name not in names:
            value.linkage = "internal"
    # Numba's own option for this would compile a function again for each kind of caller.
    inlined = tuple(_symbol_prefix(function) for function, always in ALWAYS_INLINE.items() if always)
    for function in module.functions:
        if function.name.startswith(inlined):
            function.add_function_attribute("alwaysinline")
    return module.as_bitcode()


def emit(bitcode: bytes, triple: str, exported: bool) -> bytes:
    """An object file for the target's baseline processor, with strict floating point."""
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    machine = llvm.Target.from_triple(triple).create_target_machine(opt=3, reloc="pic", codemodel="small")
    module = llvm.parse_bitcode(bitcode)
    module.triple, module.data_layout = triple, str(machine.target_data)
    for function in module.functions:
        if not function.is_declaration and function.linkage == llvm.Linkage.external:
            function.visibility = "default" if exported else "hidden"
            function.storage_class = "dllexport" if exported and "windows" in triple else "default"
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    tuning.slp_vectorization = True
    for _ in range(2):  # the first run shows that nothing raises, and the second drops the handlers
        builder = llvm.create_pass_builder(machine, tuning)
        builder.getModulePassManager().run(module, builder)
    for number, value in enumerate((*module.functions, *module.global_variables)):
        if (value.is_declaration and not _C_LIBRARY.fullmatch(value.name)) or "numba.dynamic" in value.name:
            raise RuntimeError(
                f"The compiled code needs {value.name}: a marked function allocates or raises."
            )
        if (
            value.linkage == llvm.Linkage.internal
        ):  # Numba's names hold addresses, which a Mac library would keep
            value.name = f"local{number}"
    return machine.emit_object(module)
