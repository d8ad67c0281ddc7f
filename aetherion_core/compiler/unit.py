"""Code that is compiled together, and a key that changes with any of it and with nothing else."""

import io
import marshal
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from aetherion_core.cache import digest
from aetherion_core.compiled import CHECKED, COMPILED, INLINED, LINKED, linked, mark_of

Entries = Mapping[Callable[..., Any], str]  # each entry point, with the C types of its arguments
WITH_A_BODY = (COMPILED, INLINED, CHECKED)
_GENERATORS = (
    "machine_code.py",
    "intrinsics.py",
    "small_arrays.py",
    "lane_values.py",
    "lanes.py",
    "side_by_side.py",
)


@dataclass(frozen=True)
class Unit:
    name: str  # for progress messages
    key: str
    job: bytes  # the entry points and their named types, pickled with the generated code that they reach
    declarations: tuple[str, ...]  # of the entry points, in C
    is_exported: bool = False
    files: Mapping[str, str] = field(default_factory=dict)  # users' files, by the names that the code has


def references(function: Callable[..., Any]) -> Iterator[tuple[str, Any]]:
    """What a function takes from its module, from other modules and from its closure."""
    code, scope = function.__code__, function.__globals__
    for name in code.co_names:
        value = scope.get(name, scope)
        if isinstance(value, ModuleType) and value.__name__.startswith("aetherion_core"):
            members = vars(value)
            yield from ((f"{name}.{n}", members[n]) for n in code.co_names if n in members)
        elif value is not scope:
            yield name, value
    yield from zip(code.co_freevars, (cell.cell_contents for cell in function.__closure__ or ()), strict=True)


def reached_from(entries: Entries) -> list[Callable[..., Any]]:
    """The entry points, then every marked function that they can reach."""
    found = list(entries)
    seen = set(found)
    for function in found:
        if function in entries or mark_of(function)[0] in WITH_A_BODY:
            for _, value in references(function):
                if mark_of(value) and value not in seen:
                    seen.add(value)
                    found.append(value)
    return found


def _described(value: Any, numbers: Mapping[Any, int]) -> str:
    if isinstance(value, FunctionType) and value in numbers:
        return f"function {numbers[value]}"
    if isinstance(value, np.ndarray):
        return f"{value.dtype} {value.shape} {digest([value.tobytes()])}"
    if isinstance(value, tuple):
        return f"{type(value).__name__}({', '.join(_described(item, numbers) for item in value)})"
    if isinstance(value, CodeType):
        parts = (value.co_code, value.co_exceptiontable, value.co_names, value.co_varnames, value.co_consts)
        return _described((value.co_argcount, *parts), numbers)
    if isinstance(value, type) and hasattr(value, "_fields"):
        return f"named tuple {value._fields} {value._field_defaults}"  # type: ignore[attr-defined]
    if hasattr(value, "__name__"):  # a module, a class, or a function of Python's or NumPy's
        return f"{getattr(value, '__module__', '')} {value.__name__}"
    return repr(value)


@cache
def _compiler_digest() -> str:
    sources = (Path(__file__).with_name(name).read_bytes() for name in _GENERATORS)
    return digest([*map(version, ("numba", "llvmlite")), str(sys.version_info[:2]), *sources])


def _key(entries: Entries, named_types: Mapping[str, Any]) -> str:
    functions = reached_from(entries)
    numbers = {function: number for number, function in enumerate(functions)}
    parts = [_compiler_digest(), repr([(f.__name__, types) for f, types in entries.items()])]
    for name, kind in named_types.items():
        parts.append(f"{name} {kind}")
    for function in functions:
        mark = mark_of(function)
        if function in entries or mark[0] in WITH_A_BODY:
            mark += (function.__code__, function.__defaults__, *references(function))
        else:
            mark += (function.__name__,)
        parts.append(_described(mark, numbers))
    return digest(parts)


def _pickled(job: Any) -> bytes:
    import cloudpickle  # only a build needs it

    class Pickler(cloudpickle.Pickler):
        def reducer_override(self, value: Any) -> Any:
            if mark_of(value)[:1] == (LINKED,):  # leaves its Python stand-in behind
                return linked, mark_of(value)[1:]
            if isinstance(value, CodeType):  # cloudpickle would drop its file's name, which complaints need
                return marshal.loads, (marshal.dumps(value),)
            return super().reducer_override(value)

    content = io.BytesIO()
    Pickler(content).dump(job)
    return content.getvalue()


def _declaration(function: Callable[..., Any], arguments: str) -> str:
    # The C side only hands buffers over, so they are declared const whichever way the data go.
    types = (f"const {kind}" if kind.endswith("*") else kind for kind in arguments.split(", "))
    return f"int64_t {function.__name__}({', '.join(types)});"


def unit_of(name: str, entries: Entries, named_types: Mapping[str, Any], **details: Any) -> Unit:
    """`named_types` gives a record's dtype for a C type's name."""
    key = digest([_key(entries, named_types), str(details.get("is_exported"))])
    declarations = tuple(_declaration(*entry) for entry in entries.items())
    return Unit(name, key, _pickled((entries, named_types)), declarations, **details)
