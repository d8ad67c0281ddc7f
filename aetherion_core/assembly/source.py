"""A function's syntax tree, and what its names stand for when the system is built."""

import ast
import builtins
import copy
import inspect
import linecache
import sys
from functools import lru_cache
from types import FunctionType
from typing import Any

from aetherion_core.assembly.netlist import Part
from aetherion_core.errors import suggestion
from aetherion_core.modelling.places import ModelError, Place, is_ours

VARIES = object()  # stands for a value that is known only in flight
_NOT_COMPILED = ("numpy", "scipy", "pandas", "control")


@lru_cache(maxsize=64)
def _definitions(text: str) -> dict[tuple[str, int], ast.FunctionDef]:
    functions = (node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.FunctionDef))
    return {(f.name, min([f.lineno, *(d.lineno for d in f.decorator_list)])): f for f in functions}


def definition_of(function: FunctionType) -> ast.FunctionDef | None:
    code = function.__code__
    text = "".join(linecache.getlines(code.co_filename, function.__globals__))
    return _definitions(text).get((code.co_name, code.co_firstlineno))


def is_helper(function: Any) -> bool:
    """A user's own function, which is compiled with the method that calls it."""
    if not isinstance(function, FunctionType) or is_ours(function.__module__):
        return False
    return function.__module__.partition(".")[0] not in (*sys.stdlib_module_names, *_NOT_COMPILED)


class Source:
    """A plain function, or with a `part` one of its methods."""

    def __init__(self, function: Any, part: Part | None = None) -> None:
        self.function, self.part = inspect.unwrap(function), part
        code = self.function.__code__
        self.file, self.is_users = code.co_filename, not is_ours(self.function.__module__)
        definition = definition_of(self.function)
        if definition is None or self.function is not function:
            cause = "write it with a plain `def`, with no decorator, in a file that is not edited meanwhile."
            raise ModelError(Place(self.file, code.co_firstlineno), f"cannot compile {code.co_name}: {cause}")
        self.tree, arguments = definition, definition.args
        if arguments.vararg or arguments.kwarg:
            raise self.error(definition, "a compiled function cannot take *args or **kwargs. Name each one.")
        self.arguments = [a.arg for a in (*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs)]
        if part and not self.arguments:
            raise self.error(definition, f"{code.co_name} must take `self`.")
        self.self_name = self.arguments.pop(0) if part else None
        self.locals = {*code.co_varnames, *code.co_cellvars}
        cells = (cell.cell_contents for cell in self.function.__closure__ or ())
        self._outer = dict(zip(code.co_freevars, cells, strict=True))

    def body(self) -> list[ast.stmt]:
        """Without the docstring."""
        return self.tree.body[1:] if ast.get_docstring(self.tree) is not None else self.tree.body

    def copied_body(self) -> list[ast.stmt]:
        return copy.deepcopy(self.body())

    def place(self, node: Any) -> Place:
        return Place(self.file, node.lineno)

    def error(self, node: Any, cause: str) -> ModelError:
        return ModelError(self.place(node), cause)

    def is_self(self, node: ast.AST) -> bool:
        return isinstance(node, ast.Name) and node.id == self.self_name

    def field(self, node: ast.AST) -> str:
        """The name in `self.name`, if that is a field."""
        is_own = self.part and isinstance(node, ast.Attribute) and self.is_self(node.value)
        return node.attr if is_own and node.attr in self.part.fields else ""  # type: ignore[attr-defined, union-attr]

    def method(self, node: ast.AST) -> tuple[Any, bool]:
        """The function behind `self.name` or `super().name`, if any, and whether it is a property."""
        if self.part is None or not isinstance(node, ast.Attribute):
            return None, False
        classes = list(type(self.part.component).__mro__)
        if ast.unparse(node.value) == "super()":
            classes = classes[classes.index(self._outer["__class__"]) + 1 :]
        elif not self.is_self(node.value) or node.attr in vars(self.part.component):
            return None, False
        found = next((vars(c)[node.attr] for c in classes if node.attr in vars(c)), None)
        if isinstance(found, property):
            return found.fget, True
        return found if isinstance(found, FunctionType) else None, False

    def static(self, node: ast.AST) -> Any:
        """The value of an expression that is made of constants, or VARIES."""
        try:
            return self._static(node)
        except (AttributeError, ImportError, LookupError, TypeError) as error:
            hint = ""
            if self.part and isinstance(node, ast.Attribute) and self.is_self(node.value):
                hint = suggestion(node.attr, self.part.fields)
            raise self.error(node, f"{type(error).__name__}: {error}.{hint}") from None

    def _static(self, node: ast.AST) -> Any:
        match node:
            case ast.Constant():
                return node.value
            case ast.Name(id=name) if name not in self.locals:
                if name in self._outer:
                    return self._outer[name]
                if name in self.function.__globals__ or name in vars(builtins):
                    return eval(name, self.function.__globals__)  # unlike a lookup, this ends a `lazy import`
                raise self.error(node, f"{name} is not defined.{suggestion(name, self.locals)}")
            case ast.Attribute() if not self.field(node) and not self.method(node)[0]:
                owner = (
                    self.part.component if self.part and self.is_self(node.value) else self.static(node.value)
                )
                return VARIES if owner is VARIES else getattr(owner, node.attr)
            case ast.UnaryOp(op=ast.USub()):
                value = self.static(node.operand)
                return VARIES if value is VARIES else -value
            case ast.Subscript() if (whole := self.static(node.value)) is not VARIES:
                index = self.static(node.slice)
                return VARIES if index is VARIES else whole[index]
            case ast.Tuple() | ast.List():
                items = tuple(map(self.static, node.elts))
                return VARIES if any(item is VARIES for item in items) else items
            case ast.Slice():
                ends = [end and self.static(end) for end in (node.lower, node.upper, node.step)]
                return VARIES if any(end is VARIES for end in ends) else slice(*ends)
        return VARIES

    def elements(self, node: ast.AST) -> tuple[str, Any]:
        """For `self.field` and constant indices of it, the name and the elements' numbers, nested."""
        if name := self.field(node):
            field = self.part.fields[name]  # type: ignore[union-attr]
            return name, field.nested(range(field.size))
        if isinstance(node, ast.Subscript):
            (name, whole), index = self.elements(node.value), self.static(node.slice)
            if name and whole is not None and index is not VARIES:
                try:
                    for step in index if isinstance(index, tuple) else (index,):
                        if isinstance(step, slice) and isinstance(index, tuple):
                            raise self.error(node, "compiled code cannot slice a matrix. Index its rows.")
                        whole = whole[step]
                except IndexError, TypeError:
                    raise self.error(node, f"{ast.unparse(node)} is out of the range of {name}.") from None
                return name, whole
            return name, None
        return "", None
