"""Rewrites a component's expressions for the compiler: fields become words, and constants their values."""

import ast
import math
from collections import namedtuple
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from aetherion_core.assembly import vocabulary
from aetherion_core.assembly.flow import leaves
from aetherion_core.assembly.layout import Layout
from aetherion_core.assembly.netlist import Part, Word
from aetherion_core.assembly.source import VARIES, Source, is_helper
from aetherion_core.compiled import mark_of, moving, sliced_from, small_array, view
from aetherion_core.kernel import guards
from aetherion_core.modelling import Table
from aetherion_core.modelling.fields import MOST_IN_A_VECTOR
from aetherion_core.modelling.places import ModelError

BUFFERS = "words__, signals__"  # every rewritten function takes these first
_MOST_CONSTANT_BYTES = 10**6
_ADVICE = {
    (ast.ListComp, ast.GeneratorExp, ast.SetComp, ast.DictComp): "a comprehension. Write a for loop",
    (ast.Dict, ast.Set): "a dict or a set. Use names, tuples or a Table",
    (ast.JoinedStr,): "text, except in print and raise. Use numbers",
    (ast.Lambda,): "a lambda. Write a function with def, outside the class",
    (ast.NamedExpr,): ":=. Assign on a line of its own",
    (ast.Starred,): "* here. Name each value",
    (ast.Yield, ast.YieldFrom, ast.Await): "yield or await. Return a value",
}


def as_tuples(nested: Any, text_of: Callable[[Any], str]) -> str:
    if type(nested) is not tuple:
        return text_of(nested)
    return f"({''.join(as_tuples(item, text_of) + ', ' for item in nested)})"


def _tuples_of(value: Any) -> Any:
    return tuple(map(_tuples_of, value)) if isinstance(value, tuple | list) else value


@cache
def _plain_record(named_tuple: Any) -> Any:
    """The compiler's process cannot import a user's class."""
    return namedtuple("Values", named_tuple._fields, defaults=named_tuple._field_defaults.values())


class Expressions(ast.NodeTransformer):
    """For one function. A subclass says how faults are noted, and how called functions are rewritten."""

    def __init__(self, source: Source, part: Part, layout: Layout, in_record: bool) -> None:
        self.source, self.part, self.layout, self.in_record = source, part, layout, in_record
        self.namespace: dict[str, Any] = {"moving__": moving}

    def fault(self, node: ast.AST, cause: str) -> int:
        raise NotImplementedError

    def callee(self, source: Source, arguments: str) -> str:
        raise NotImplementedError

    def bind(self, value: Any) -> str:
        name = next((name for name, bound in self.namespace.items() if bound is value), None)
        name = name or f"c{len(self.namespace)}__"
        self.namespace[name] = value
        return name

    def text(self, node: ast.AST) -> str:
        return f"({ast.unparse(self.visit(node))})"

    def reading(self, name: str, index: int) -> str:
        root = self.layout.diagram.netlist.root(Word(self.part.name, name, index))
        return self.layout.reading(root, self.in_record, "__")

    def word(self, name: str, index: int) -> str:
        root = self.layout.diagram.netlist.root(Word(self.part.name, name, index))
        return "{}__[{}]".format(*self.layout.address(root, self.in_record))

    def array_of(self, name: str) -> str:
        buffer, first = self.layout.address(Word(self.part.name, name), self.in_record)
        return f"{self.bind(view)}({buffer}__, {first}, {self.part.fields[name].size})"

    def visit(self, node: ast.AST) -> Any:
        text = self._rewritten(node) if isinstance(node, ast.expr) else None
        return self.generic_visit(node) if text is None else ast.parse(text, mode="eval").body

    def _rewritten(self, node: ast.expr) -> str | None:
        for kinds, advice in _ADVICE.items():
            if isinstance(node, kinds):
                raise self.source.error(node, f"compiled code cannot use {advice}.")
        name, indices = self.source.elements(node)
        if name and indices is not None:
            if self.part.fields[name].is_array and isinstance(node, ast.Attribute):
                return self.array_of(name)
            words = as_tuples(indices, lambda index: self.reading(name, index))
            return f"{self.bind(small_array)}({words})" if self.source.is_users and words[0] == "(" else words
        if not isinstance(node, ast.Slice) and (value := self.source.static(node)) is not VARIES:
            return self.constant(value, node)
        match node:
            case ast.Call():
                return self._call(node)
            case ast.List():
                return as_tuples(tuple(node.elts), self.text)
            case ast.Attribute() if self.source.method(node)[1]:
                return self.callee(Source(self.source.method(node)[0], self.part), "")
            case ast.Attribute() if self.source.method(node)[0]:
                raise self.source.error(node, f"call {node.attr}: a method cannot be passed round.")
            case ast.Name() if self.source.is_self(node):
                raise self.source.error(
                    node, "self cannot be passed round. Pass its fields, or write a method."
                )
            case ast.Subscript(slice=ast.Tuple(elts=steps)):
                if any(isinstance(step, ast.Slice) for step in steps):
                    raise self.source.error(node, "compiled code cannot slice a matrix. Index its rows.")
                return self.text(node.value) + "".join(f"[{self.text(step)}]" for step in steps)
            case ast.Subscript(slice=ast.Slice()):
                if self.source.static(node.slice) is VARIES:
                    raise self.source.error(node, "the ends of a slice must be constants. Write a for loop.")
                whole, ends = self.text(node.value), ast.unparse(self.generic_visit(node.slice))
                return f"{self.bind(sliced_from)}({whole}, {whole}[{ends}])"
        return None

    def constant(self, value: Any, node: ast.AST) -> str:
        if isinstance(value, np.ndarray) and value.ndim:
            if value.dtype.kind not in "biuf" or value.nbytes > _MOST_CONSTANT_BYTES:
                raise self.source.error(
                    node, "an array must hold real numbers, and at most 1 MB. Use a Table."
                )
            if not (self.source.is_users and 0 < value.size <= MOST_IN_A_VECTOR and value.ndim <= 2):
                return self.bind(np.array(value))
            return f"{self.bind(small_array)}({self.constant(value.astype(float).tolist(), node)})"
        if isinstance(value, tuple | list):
            nested = _tuples_of(value)
            has_reals = any(
                isinstance(leaf, float) for leaf in leaves(nested)
            )  # one type, so it can be indexed
            return as_tuples(
                nested, lambda x: self.constant(x + 0.0 if has_reals and type(x) is int else x, node)
            )
        value = value.item() if isinstance(value, np.generic | np.ndarray) else value
        if isinstance(value, float):
            return f"({float(value)!r})" if math.isfinite(value) else self.bind(float(value))
        if value is None or isinstance(value, bool):
            return repr(value)
        if isinstance(value, int):
            return f"({int(value) if abs(value) < 2**63 else float(value)!r})"
        cause = f"{ast.unparse(node)} is a {type(value).__name__}, which compiled code cannot use."
        raise self.source.error(node, f"{cause} Use numbers, tuples, NumPy arrays and Tables.")

    def _arguments(self, node: ast.Call) -> str:
        if any(keyword.arg is None for keyword in node.keywords):
            raise self.source.error(node, "compiled code cannot use **. Name each value.")
        if len(node.args) == 1 and isinstance(node.args[0], ast.Starred) and not node.keywords:
            return f"*{self.text(node.args[0].value)}"
        return ", ".join(
            [*map(self.text, node.args), *(f"{k.arg}={self.text(k.value)}" for k in node.keywords)]
        )

    def _call(self, node: ast.Call) -> str:
        method, is_property = self.source.method(node.func)
        if method and not is_property:
            return self.callee(Source(method, self.part), self._arguments(node))
        function = self.source.static(node.func)
        if function is print or function is breakpoint:
            return "None"
        if function is np.interp and len(node.args) == 3 and not node.keywords:
            points = [self.source.static(argument) for argument in node.args[1:]]
            if not any(array is VARIES for array in points):
                try:
                    return self._look_up(Table(*points), ast.Call(node.func, node.args[:1], []))
                except ModelError as error:
                    raise self.source.error(node, error.cause) from None
        if isinstance(function, Table):
            return self._look_up(function, node)
        if self.source.is_users and isinstance(function, type) and hasattr(function, "_fields"):
            return f"{self.bind(_plain_record(function))}({self._arguments(node)})"
        is_of_array = function is VARIES or isinstance(getattr(function, "__self__", None), np.ndarray)
        match node:
            case ast.Call(ast.Attribute(array, name), _, []) if is_of_array and name in vocabulary.OF_ARRAYS:
                operands = ", ".join(map(self.text, (array, *node.args)))
                return f"{self.bind(vocabulary.OF_ARRAYS[name])}({operands})"
        if mark_of(function) or not self.source.is_users:
            return f"{self.bind(function)}({self._arguments(node)})"
        if is_helper(function):
            return self.callee(Source(function), self._arguments(node))
        return self._known_call(function, node)

    def _look_up(self, table: Table, node: ast.Call) -> str:
        if len(node.args) != table.axis_count or node.keywords:
            raise self.source.error(node, f"this Table takes {table.axis_count} numbers, one for each axis.")
        values = f"{self.bind(table.program.on_numbers)}({self._arguments(node)})"
        if len(table.shape) < 2:
            return f"{self.bind(small_array)}({values})" if table.shape else f"{values}[0]"
        count, width = table.shape  # the optimiser merges the repeated lookups
        rows = "".join(f"{values}[{row * width}:{(row + 1) * width}], " for row in range(count))
        return f"{self.bind(small_array)}(({rows}))"

    def _known_call(self, function: Any, node: ast.Call) -> str:
        given = [self.source.static(argument) for argument in node.args]
        if function in vocabulary.MAKERS and not node.keywords and not any(x is VARIES for x in given):
            try:
                return self.constant(function(*given), node)
            except (TypeError, ValueError, MemoryError) as error:
                raise self.source.error(node, str(error)) from None
        if callable(function) and not node.keywords:
            if function in vocabulary.PLAIN:
                return f"{self.bind(vocabulary.PLAIN[function])}({self._arguments(node)})"
            if function in vocabulary.MAY_BE_UNDEFINED:
                fault = self.fault(node, f"{ast.unparse(node.func)} has no finite result")
                value = f"{self.bind(vocabulary.MAY_BE_UNDEFINED[function])}({self._arguments(node)})"
                return f"{self.bind(guards.finite)}({value}, words__, {fault})"
            if function in vocabulary.TO_WHOLE and len(node.args) == 1:
                fault = self.fault(node, "the value is NaN, or too large for a whole number")
                value = f"{self.bind(guards.countable)}({self.text(node.args[0])}, words__, {fault})"
                return f"{self.bind(function)}({value})"
        if getattr(function, "__module__", "") == "math":
            known = (*vocabulary.PLAIN, *vocabulary.MAY_BE_UNDEFINED, *vocabulary.TO_WHOLE)
            names = ", ".join(name for name in dir(math) if getattr(math, name) in known)
            cause = f"cannot compile this call to {ast.unparse(node.func)}. Of math, these compile: {names}."
            raise self.source.error(node, cause)
        raise self.source.error(
            node,
            f"cannot compile this call to {ast.unparse(node.func)}. Compiled code can call math, your own "
            "functions, Tables, and NumPy's array, clip, dot and interp. Do any other work when the file is "
            "imported, and keep the result in a constant.",
        )
