"""From marked Python functions to object files that need only the C maths library.

This runs in a process of its own (see toolchain.py), since it configures Numba for the whole process.
"""

import gc
import hashlib
import re
from collections.abc import Callable, Mapping
from typing import Any

import llvmlite.binding as llvm
import numba
import numpy as np
from llvmlite import ir
from numba.core import codegen, cpu
from numba.extending import register_jitable

from aetherion_core import compiled
from aetherion_core.compiler import intrinsics, lane_values, small_arrays
from aetherion_core.compiler.side_by_side import simplify_with_lanes
from aetherion_core.compiler.unit import WITH_A_BODY, Entries, reached_from

_OPTIONS = {"error_model": "numpy", "boundscheck": False, "_nrt": False}
_CHECKED_OPTIONS = {**_OPTIONS, "error_model": "python", "boundscheck": True}
_LINKED_PREFIX = "aetherion_"  # of what one unit takes from another, or from the C file
_SCALARS = {
    "double": numba.float64,
    "int64_t": numba.int64,
    "uint32_t": numba.uint32,
    "uint64_t": numba.uint64,
}
_C_LIBRARY = re.compile(
    r"llvm\..*|a?(sin|cos|tan)h?|atan2|exp(2|m1)?|log(2|10|1p)?|pow|fmod|sqrt|cbrt|hypot|erfc?|floor|ceil|rint|trunc"
)
# Nothing reads errno, so a result that nobody uses need not be computed.
_MATHS_CALL = re.compile(r"^(declare double @[a-z0-9]+\([^)]*\)).*$", re.MULTILINE)
# Numba pickles what is raised, with its source file's path. `except` asks only that this pointer is not null.
_RAISED = re.compile(r"store ptr @\.const\.picklebuf\.[\w.]+")


def _argument_type(name: str, named_types: Mapping[str, Any]) -> Any:
    if name in named_types:
        return numba.from_dtype(named_types[name])
    return numba.types.CPointer(_SCALARS[name[:-1]]) if name.endswith("*") else _SCALARS[name]


def _data_module(symbol: str, numbers: np.ndarray) -> Any:
    module = ir.Module()
    content = ir.Constant(ir.ArrayType(ir.IntType(8), numbers.nbytes), bytearray(numbers.tobytes()))
    variable = ir.GlobalVariable(module, content.type, symbol)
    variable.initializer, variable.global_constant, variable.align = content, True, 16
    variable.unnamed_addr = True  # so that copies are merged
    return llvm.parse_assembly(str(module))


def _symbol_prefix(function: Callable[..., Any]) -> str:
    parts = f"{function.__module__}.{function.__qualname__}".replace("<locals>", "_3clocals_3e").split(".")
    return "_ZN" + "".join(f"{len(part)}{part}" for part in parts) + "B"


def _introduce(functions: list[Callable[..., Any]]) -> dict[str, np.ndarray]:
    """Make the marked functions known to Numba. Returns the data to embed, by symbol."""
    intrinsics.define_built_ins()
    small_arrays.define_small_arrays()
    lane_values.define_lanes()
    data = {}
    for function in functions:
        kind, *details = compiled.mark_of(function)
        if kind in WITH_A_BODY:
            options = _CHECKED_OPTIONS if kind == compiled.CHECKED else _OPTIONS
            register_jitable(**options, no_cfunc_wrapper=True)(function)
        elif kind == compiled.EMBEDDED:
            symbol = f"data_{hashlib.sha256(details[0].tobytes()).hexdigest()[:16]}"
            data[symbol] = details[0]
            intrinsics.define_embedded(function, symbol)
        elif kind == compiled.LINKED_TABLE:
            intrinsics.define_linked_table(function, *details)
        elif kind == compiled.LINKED:
            argument_types = [_argument_type(name, {}) for name in details[1].split(", ")]
            intrinsics.define_linked(function, details[0], argument_types)
    return data


def _leave_out_the_jit() -> list[Any]:
    """Numba would link each function with all that it calls, and make machine code of that. None of it runs
    here, so its modules are only gathered, in the list that this returns.
    """
    modules = []

    def gather(library: Any) -> None:
        library._finalized = True
        modules.append(library._final_module)

    codegen.JITCodeLibrary.finalize, codegen.JITCodeLibrary._optimize_functions = gather, lambda *_: None
    codegen.JITCodeLibrary.get_pointer_to_function = lambda library, _: library._ensure_finalized()
    cpu.CPUContext.get_executable = lambda _, library, *__: library._ensure_finalized() or [].append  # a key
    gc.set_threshold(200_000)
    return modules


def translate(entries: Entries, named_types: Mapping[str, Any]) -> bytes:
    """LLVM bitcode in which only the entry points are external. Each returns an int64."""
    functions = reached_from(entries)[len(entries) :]
    data = _introduce(functions)
    numba.core.registry.cpu_target.target_context.refresh()  # this compiles Numba's runtime, which does run
    parts, module = _leave_out_the_jit(), llvm.parse_assembly("")
    for function, arguments in entries.items():
        signature = numba.int64(*(_argument_type(name, named_types) for name in arguments.split(", ")))
        wrapper = numba.cfunc(signature, **_OPTIONS)(function).native_name
        parts[-1].get_function(wrapper).name = function.__name__
    for part in reversed(parts):  # callers first, or the linker would drop what nothing has called yet
        module.link_in(part)
    text = _MATHS_CALL.sub(r"\1 nounwind willreturn memory(none)", str(module))
    text = _RAISED.sub("store ptr inttoptr (i64 1 to ptr)", text)
    module = llvm.parse_assembly(text.replace("{ noinline }", "{ alwaysinline }"))  # the C wrappers' calls
    for symbol in sorted(data.keys() & {variable.name for variable in module.global_variables}):
        module.link_in(_data_module(symbol, data[symbol]))
    names = {function.__name__ for function in entries}
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and value.name not in names:
            value.linkage = "internal"
    # Numba's own option for this would compile a function again for each kind of caller.
    inlined = tuple(_symbol_prefix(f) for f in functions if compiled.mark_of(f)[0] != compiled.COMPILED)
    for function in module.functions:
        if function.name.startswith(inlined):
            function.add_function_attribute("alwaysinline")
    return module.as_bitcode()


def _optimise(module: Any, machine: Any, may_vectorise: bool) -> None:
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    tuning.slp_vectorization = tuning.loop_vectorization = may_vectorise
    builder = llvm.create_pass_builder(machine, tuning)
    builder.getModulePassManager().run(module, builder)


def emit(bitcode: bytes, triple: str, exported: bool) -> bytes:
    """An object file that runs on the target's baseline processor, with strict floating point."""
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    machine = llvm.Target.from_triple(triple).create_target_machine(opt=3, reloc="pic", codemodel="small")
    module = llvm.parse_bitcode(bitcode)
    module.triple, module.data_layout = triple, str(machine.target_data)
    # The first run of the optimiser shows that nothing raises, and the second drops the handlers.
    simplify_with_lanes(module, lambda part: _optimise(part, machine, may_vectorise=False))
    for function in module.functions:
        if not function.is_declaration and function.linkage == llvm.Linkage.external:
            function.visibility = "default" if exported else "hidden"
            function.storage_class = "dllexport" if exported and "windows" in triple else "default"
    _optimise(module, machine, may_vectorise=True)
    for number, value in enumerate((*module.functions, *module.global_variables)):
        is_known = value.name.startswith(_LINKED_PREFIX) or _C_LIBRARY.fullmatch(value.name)
        if (value.is_declaration and not is_known) or "numba.dynamic" in value.name:
            raise RuntimeError(f"The compiled code needs {value.name}, which the C maths library lacks.")
        if value.linkage == llvm.Linkage.internal:
            value.name = f"local{number}"  # Numba's names hold addresses, which a Mac library would keep
        elif value.name.startswith(_LINKED_PREFIX):
            value.visibility = "hidden"
    return machine.emit_object(module)
