"""What a method reads and writes, and which of its results depend on what, from its syntax tree."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass, field
from types import FunctionType
from typing import Any

from aetherion_core.assembly.netlist import Part, Word
from aetherion_core.assembly.source import Source, definition_of, is_helper
from aetherion_core.compiled import mark_of
from aetherion_core.modelling.equations import Equations
from aetherion_core.modelling.fields import MEMORY
from aetherion_core.modelling.places import Place

# The words that a value depends on. For a tuple, that is known item by item.
type Value = frozenset[Word] | tuple[Value, ...]
NOTHING: frozenset[Word] = frozenset()


def flat(*values: Value) -> frozenset[Word]:
    return NOTHING.union(*(flat(*value) if isinstance(value, tuple) else value for value in values))


def leaves(nested: Any) -> list[Any]:
    return [leaf for item in nested for leaf in leaves(item)] if type(nested) is tuple else [nested]


def spread(shape: Any, value: Value) -> list[frozenset[Word]]:
    """What each leaf of a nested target gets from the value."""
    if type(shape) is not tuple:
        return [flat(value)]
    items = value if isinstance(value, tuple) and len(value) == len(shape) else (flat(value),) * len(shape)
    return [leaf for pair in zip(shape, items, strict=True) for leaf in spread(*pair)]


def _merged(a: Value, b: Value) -> Value:
    if isinstance(a, tuple) and isinstance(b, tuple) and len(a) == len(b):
        return tuple(map(_merged, a, b, strict=True))
    return flat(a, b)


def _tainted(value: Value, by: frozenset[Word]) -> Value:
    return tuple(_tainted(item, by) for item in value) if isinstance(value, tuple) else value | by


@dataclass
class Flow:
    reads: dict[Word, Place] = field(default_factory=dict)  # of values from before the method ran
    writes: dict[Word, frozenset[Word]] = field(default_factory=dict)
    written_at: dict[Word, Place] = field(default_factory=dict)
    always_writes: set[Word] = field(default_factory=set)
    result: Value = NOTHING
    always_returns: bool = True


@dataclass
class _Path:
    """What is known at one point of the code. Keys are locals' names, and the words that have been set."""

    values: dict[Any, Value]
    certain: set[Any]  # the keys that every way to here has set

    def copy(self) -> _Path:
        return _Path(dict(self.values), set(self.certain))


def _joined(paths: Iterable[_Path | None]) -> _Path | None:
    result = None
    for path in filter(None, paths):
        if result is None:
            result = path.copy()
        else:
            result.certain &= path.certain
            for key, value in path.values.items():
                result.values[key] = _merged(result.values.get(key, value), value)
    return result


class _Walk:
    """One call of one function."""

    def __init__(
        self, source: Source, flow: Flow, control: frozenset[Word], callers: tuple[Any, ...]
    ) -> None:
        if source.function in callers:
            raise source.error(source.tree, "compiled code cannot call itself. Write a loop.")
        self.source, self.flow, self.callers = source, flow, (*callers, source.function)
        self.control, self.jumps = control, NOTHING  # what decides whether a line runs
        self.loop_depth = 0
        self.exits: list[_Path] = []
        self.result: Value | None = None
        self.path = _Path({}, set())

    def run(self, path: _Path) -> tuple[_Path | None, bool]:
        """What is known after the call, and whether every path returns a value."""
        self.path = path
        falls_through = self.block(self.source.body())
        return _joined([*self.exits, self.path if falls_through else None]), not falls_through

    def word(self, name: str, index: int) -> Word:
        part: Any = self.source.part
        return Word(part.name, name, index)

    def read(self, name: str, indices: Any, node: ast.AST) -> Value:
        if type(indices) is tuple:
            return tuple(self.read(name, index, node) for index in indices)
        word = self.word(name, indices)
        if word in self.path.certain:
            return self.path.values[word]
        self.flow.reads.setdefault(word, self.source.place(node))
        return flat(self.path.values.get(word, NOTHING)) | {word}

    def call(self, function: Any, part: Part | None, arguments: list[Value]) -> Value:
        walk = _Walk(Source(function, part), self.flow, self.control | self.jumps, self.callers)
        names = walk.source.arguments
        given = arguments if len(arguments) == len(names) else [flat(*arguments)] * len(names)
        words = {key: value for key, value in self.path.values.items() if isinstance(key, Word)}
        certain = {key for key in self.path.certain if isinstance(key, Word)}
        after, _ = walk.run(_Path({**words, **dict(zip(names, given, strict=True))}, {*certain, *names}))
        if after:
            self.path.values.update({key: v for key, v in after.values.items() if isinstance(key, Word)})
            self.path.certain |= {key for key in after.certain if isinstance(key, Word)}
        return NOTHING if walk.result is None else walk.result

    def called(self, node: ast.Call) -> Value:
        arguments = [self.value(argument) for argument in (*node.args, *(k.value for k in node.keywords))]
        starred = [self.value(argument.value) for argument in node.args if isinstance(argument, ast.Starred)]
        if len(arguments) == len(starred) == 1 and isinstance(starred[0], tuple):
            arguments = list(starred[0])
        elif node.keywords or starred:
            arguments = [flat(*arguments)] * len(arguments)
        method, is_property = self.source.method(node.func)
        if method and not is_property:
            return self.call(method, self.source.part, arguments)
        function = self.source.static(node.func)
        if function is print:
            return NOTHING
        if is_helper(function):
            return self.call(function, None, arguments)
        if followed := getattr(function, "inputs_of_outputs", None):  # generated from a deck
            return tuple(flat(*(arguments[position] for position in positions)) for positions in followed)
        if isinstance(function, FunctionType) and function.__module__ == "aetherion_core.vectors":
            definition = definition_of(function)
            if mark_of(function) and definition and isinstance(definition.body[0], ast.Return):
                return self.call(function, None, arguments)
        return flat(self.value(node.func), *arguments)

    def value(self, node: ast.AST) -> Value:
        name, indices = self.source.elements(node)
        if name and indices is not None:
            return self.read(name, indices, node)
        match node:
            case ast.Name():
                if node.id in self.path.values and node.id not in self.path.certain:
                    raise self.source.error(
                        node, f"{node.id} is not set on every path to here. Set it first."
                    )
                return self.path.values.get(node.id, NOTHING)
            case ast.Tuple() | ast.List() if not any(isinstance(item, ast.Starred) for item in node.elts):
                return tuple(map(self.value, node.elts))
            case ast.Subscript(slice=ast.Constant(value=int(index))):
                whole = self.value(node.value)
                return whole[index] if isinstance(whole, tuple) and index < len(whole) else flat(whole)
            case ast.IfExp():
                return _tainted(
                    _merged(self.value(node.body), self.value(node.orelse)), flat(self.value(node.test))
                )
            case ast.Call():
                return self.called(node)
            case ast.Attribute() if self.source.method(node)[1]:
                return self.call(self.source.method(node)[0], self.source.part, [])
        return flat(*map(self.value, ast.iter_child_nodes(node)))

    def keep(self, key: Any, value: Value, may_miss: bool = False) -> None:
        value = _tainted(value, self.control | self.jumps)
        is_weak = (may_miss or self.loop_depth) and key in self.path.values
        self.path.values[key] = _merged(self.path.values[key], value) if is_weak else value

    def assign(self, target: ast.AST, value: Value) -> None:
        name, indices = self.source.elements(target)
        if name:
            part: Any = self.source.part
            is_exact, declared = indices is not None, part.fields[name]
            if not is_exact:
                indices, node = tuple(range(declared.size)), target
                while isinstance(node, ast.Subscript):
                    value, node = flat(value, self.value(node.slice)), node.value
            for index, leaf in zip(leaves(indices), spread(indices, value), strict=True):
                word = self.word(name, index)
                self.keep(word, leaf, may_miss=not is_exact)
                self.flow.written_at.setdefault(word, self.source.place(target))
                if is_exact or (self.loop_depth and declared.kind == "Output"):  # a loop that fills it
                    self.path.certain.add(word)
        elif isinstance(target, ast.Name):
            self.keep(target.id, value)
            self.path.certain.add(target.id)
        elif isinstance(target, ast.Tuple | ast.List):
            is_alike = isinstance(value, tuple) and len(value) == len(target.elts)
            for item, part_of_value in zip(target.elts, value if is_alike else [], strict=False):
                self.assign(item, part_of_value)  # type: ignore[arg-type]
            for item in () if is_alike else target.elts:
                self.assign(item, flat(value))
        elif isinstance(target, ast.Attribute) and self.source.is_self(target.value):
            cause = f"self.{target.attr} is no field. Declare it, as in `{target.attr} = State(unit)`"
            raise self.source.error(target, f"{cause}, or use a local name.")
        else:
            cause = (
                "only a local name, a field or an element of a field can be set. Build a new vector instead."
            )
            raise self.source.error(target, cause)

    def branch(self, test: ast.expr, *blocks: list[ast.stmt]) -> bool:
        decided_by = flat(self.value(test))
        outer, before, ends = self.control, self.path, []
        self.control |= decided_by
        for block in blocks:
            self.path = before.copy()
            ends.append(self.path if self.block(block) else None)
        joined = _joined(ends)
        self.control, self.path = outer, joined or before
        return joined is not None

    def loop(self, node: ast.For | ast.While) -> None:
        outer, before = self.control, None
        self.loop_depth += 1
        while before != (before := (dict(self.path.values), self.control, self.jumps)):
            self.control |= flat(self.value(node.iter if isinstance(node, ast.For) else node.test))
            if isinstance(node, ast.For):
                self.assign(node.target, NOTHING)
            self.block(node.body)
        self.block(node.orelse)
        self.control, self.loop_depth = outer, self.loop_depth - 1

    def block(self, statements: list[ast.stmt]) -> bool:
        """Returns whether the end can be reached."""
        for node in statements:
            match node:
                case ast.Assign():
                    value = self.value(node.value)
                    for target in node.targets:
                        self.assign(target, value)
                case ast.AnnAssign(value=ast.expr() as given):
                    self.assign(node.target, self.value(given))
                case ast.AugAssign():
                    self.assign(node.target, flat(self.value(node.target), self.value(node.value)))
                case ast.If():
                    if not self.branch(node.test, node.body, node.orelse):
                        return False
                case ast.For() | ast.While():
                    self.loop(node)
                case ast.Return():
                    value = _tainted(
                        self.value(node.value) if node.value else NOTHING, self.control | self.jumps
                    )
                    self.result = value if self.result is None else _merged(self.result, value)
                    self.exits.append(self.path.copy())
                    self.jumps |= self.control
                    return False
                case ast.Break() | ast.Continue():
                    self.jumps |= self.control
                case ast.Raise():
                    self.value(node)
                    return False
                case _:
                    self.value(node)
        return True


def flow_of(part: Part, method: Any) -> Flow:
    flow = Flow()
    if isinstance(method, Equations):
        for position, write in enumerate(method.writes):
            used = frozenset(Word(part.name, *method.reads[i]) for i in method.program.inputs_of(position))
            flow.writes[Word(part.name, *write)] = used
            flow.reads.update(dict.fromkeys(sorted(used), part.sheet.place))
        flow.always_writes, flow.written_at = set(flow.writes), dict.fromkeys(flow.writes, part.sheet.place)
        return flow
    walk = _Walk(Source(method, part), flow, NOTHING, ())
    end, flow.always_returns = walk.run(_Path({}, set()))
    flow.result = NOTHING if walk.result is None else walk.result
    if end:
        flow.always_writes = {key for key in end.certain if isinstance(key, Word)}
        for word, value in end.values.items():
            if isinstance(word, Word):
                is_kept = word not in end.certain and part.fields[word.field].kind != MEMORY
                flow.writes[word] = flat(value) | ({word} if is_kept else NOTHING)
    return flow
