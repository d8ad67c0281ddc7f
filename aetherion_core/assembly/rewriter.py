"""Turns a component's method into a function of the record. A user's code gets its guards here."""

import ast
import linecache
import math
import warnings
from collections.abc import Callable
from typing import Any

from aetherion_core.assembly.expressions import BUFFERS, Expressions, as_tuples
from aetherion_core.assembly.layout import Layout, uses_record
from aetherion_core.assembly.messages import NOW, Messages, as_text
from aetherion_core.assembly.methods import DERIVATIVE, Method
from aetherion_core.assembly.netlist import Part, Word
from aetherion_core.assembly.source import VARIES, Source
from aetherion_core.compiled import checked, inlined
from aetherion_core.kernel import guards
from aetherion_core.kernel.faults import ENDED
from aetherion_core.kernel.record import FAULT_VALUE_COUNT
from aetherion_core.modelling import Finished
from aetherion_core.modelling.equations import Equations
from aetherion_core.modelling.places import ModelError

_DIVISIONS = (ast.Div, ast.FloorDiv, ast.Mod, ast.Pow)
_LONGEST_QUOTE = 200


def define(name: str, parameters: str, lines: list[str], namespace: dict[str, Any]) -> Any:
    """A function from generated text, which must hold nothing that a user or a deck wrote."""
    scope = {"__name__": __name__, **namespace}
    exec("\n    ".join([f"def {name}({parameters}):", *(lines or ["pass"])]), scope)
    return scope[name]


class Rewriter:
    def __init__(self, layout: Layout, messages: Messages) -> None:
        self.layout, self.messages = layout, messages
        self.files: dict[str, str] = {}  # from a user's file to its name in the code, which has no path
        self._functions: dict[Any, Callable[..., Any]] = {}

    def method(self, method: Method) -> Callable[..., Any]:
        """It takes the words and the signals, and leaves its results in them."""
        if method not in self._functions:
            self._functions[method] = self._of_method(method)
        return self._functions[method]

    def _of_method(self, method: Method) -> Callable[..., Any]:
        netlist, part, in_record = self.layout.diagram.netlist, method.part, uses_record(method)
        if method.copies:
            copies = [
                f"{self.layout.text(a, True)} = {self.layout.text(b, True)}" for a, b in method.copies.items()
            ]
            return inlined(define("rest", "words, signals", copies, {}))
        if not isinstance(method.function, Equations):
            return _Function(self, Source(method.function, part), part, in_record, method).rewritten()
        equations, used = method.function, {word.field for word in method.flow.reads}
        reads = [
            self.layout.reading(netlist.root(Word(part.name, *end)), in_record) if end[0] in used else "0.0"
            for end in equations.reads
        ]
        writes = [self.layout.text(Word(part.name, *end), in_record) for end in equations.writes]
        return equations.program.in_place("words, signals", reads, writes)

    def helper(self, source: Source, part: Part, in_record: bool) -> Callable[..., Any]:
        key = (source.function, part, in_record)
        if key not in self._functions:
            self._functions[key] = _Function(self, source, part, in_record).rewritten()
        return self._functions[key]


class _Function(Expressions):
    def __init__(
        self, rewriter: Rewriter, source: Source, part: Part, in_record: bool, method: Method | None = None
    ) -> None:
        super().__init__(source, part, rewriter.layout, in_record)
        self.rewriter, self.method = rewriter, method
        self.may_raise, self._note, self._temporaries = source.is_users, 0, 0

    def rewritten(self) -> Callable[..., Any]:
        source, arguments = self.source, self.source.tree.args
        names = [a.arg for a in (*arguments.posonlyargs, *arguments.args)]
        defaults = dict(zip(names[::-1], (source.function.__defaults__ or ())[::-1], strict=False))
        defaults.update(source.function.__kwdefaults__ or {})
        tree: Any = self.lines(
            f"def part_code({', '.join([BUFFERS, *source.arguments])}): pass", source.tree
        )[0]
        with_defaults = source.arguments[len(source.arguments) - len(defaults) :]
        tree.args.defaults = [
            self.lines(self.constant(defaults.get(name, ...), source.tree), source.tree)[0].value
            for name in with_defaults
        ]
        tree.body = [*self.lines("turns__ = 0", source.tree), *self.block(source.copied_body())]
        files = self.rewriter.files
        file = files.setdefault(source.file, f"<user{len(files)}>") if source.is_users else source.file
        scope = {"__name__": __name__, **self.namespace}
        exec(compile(ast.Module([tree], []), file, "exec"), scope)
        return (checked if self.may_raise else inlined)(scope["part_code"])

    def lines(self, text: str, at: Any) -> list[Any]:
        """Statements, which Numba's complaints will place at the original's line."""
        module = ast.parse(text)
        for node in ast.walk(module):
            vars(node).update(lineno=at.lineno, end_lineno=at.lineno, col_offset=0, end_col_offset=0)
        return module.body

    def fault(self, node: Any, cause: str) -> int:
        place = self.source.place(node)
        quoted = as_text(f"{place.brief}, `{linecache.getline(*place).strip()[:_LONGEST_QUOTE]}`")
        return self.rewriter.messages.add(
            f"{as_text(str(self.part))} failed at t = {NOW} s: {cause}, in {quoted}."
        )

    def callee(self, source: Source, arguments: str) -> str:
        call = f"{self.bind(self.rewriter.helper(source, self.part, self.in_record))}({BUFFERS}, {arguments})"
        return f"{self.bind(guards.back_at)}({call}, words__, {self._note})" if self._note else call

    def note(self, node: Any, *parts: Any) -> str:
        """The line that says what to report if these parts of a statement raise."""
        nodes = [inner for part in parts for inner in ast.walk(part)] if self.source.is_users else []
        causes = {
            "an index is out of range": any(isinstance(n, ast.Subscript) for n in nodes),
            "it divides by zero": any(isinstance(n, _DIVISIONS) for n in nodes),
        }
        cause = ", or ".join(cause for cause, is_possible in causes.items() if is_possible)
        cause = cause or "a function is given a value that it refuses" * any(
            isinstance(n, ast.Call) for n in nodes
        )
        self._note = self.fault(node, cause) if cause else 0
        return f"words__[{guards.FAULT}] = {self._note}\n" if cause else ""

    def stop(self, fault: int, *values: str) -> str:
        self.may_raise = True
        return (
            f"{self.bind(guards.stop)}({', '.join(['words__', str(fault), *values])}); raise ArithmeticError"
        )

    def block(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        return [line for statement in statements for line in self.statement(statement)]

    def statement(self, node: Any) -> list[Any]:
        match node:
            case ast.Pass() | ast.Break() | ast.Continue():
                return [node]
            case ast.AnnAssign():
                plain = ast.Assign([node.target], node.value) if node.value else ast.Pass()
                return self.statement(ast.copy_location(plain, node))
            case ast.Assign():
                text = self.note(node, node) + f"value__ = {self.text(node.value)}\n"
                text += "".join(self.assignment(target, node) for target in node.targets)
            case ast.AugAssign():
                before = self.lines(ast.unparse(node.target), node)[0].value
                operation = ast.copy_location(ast.BinOp(before, node.op, node.value), node)
                return self.statement(ast.copy_location(ast.Assign([node.target], operation), node))
            case ast.Expr(ast.Call(function) as call) if self.source.static(function) is warnings.warn:
                message, values = self.message(call, node)
                warning = self.rewriter.messages.add(
                    f"{as_text(str(self.part))}: " * self.source.is_users + message
                )
                text = f"{self.bind(guards.warn)}({', '.join(['words__', str(warning), *values])})"
            case ast.Expr():
                text = self.note(node, node) + self.text(node.value)
            case ast.Return():
                text = self.note(node, node) + self.returning(node)
            case ast.Raise():
                text = self.raising(node.exc, node)
            case ast.Assert():
                text = f"{self.note(node, node)}if not {self.text(node.test)}: {self.raising(node.msg, node)}"
            case ast.If() | ast.For() | ast.While():
                return self.compound(node)
            case _:
                cause = "Keep to assignments, if, for, while, return, raise and assert."
                raise self.source.error(node, f"compiled code cannot have this statement. {cause}")
        self._temporaries += 1  # Numba wants one type for a name
        return self.lines(text.replace("value__", f"value{self._temporaries}__"), node)

    def compound(self, node: ast.If | ast.For | ast.While) -> list[Any]:
        head = node.iter if isinstance(node, ast.For) else node.test
        note, test, counting = self.note(node, head), self.text(head), []
        if isinstance(node, ast.For):
            if any(isinstance(inner, ast.Attribute | ast.Subscript) for inner in ast.walk(node.target)):
                raise self.source.error(node, "loop over a local name, and set the field in the loop.")
            text = f"{note}for {ast.unparse(node.target)} in {test}: pass"
        elif isinstance(node, ast.While):
            text = f"while {self.bind(guards.at)}(words__, {self._note}) and {test}: pass"
        else:
            text = f"{note}if {test}: pass"
        if self.source.is_users and not isinstance(node, ast.If):
            fault = self.fault(node, f"its loops have not ended after {guards.MOST_TURNS:,} turns")
            counting = self.lines(f"turns__ += 1\nif turns__ > {guards.MOST_TURNS}: {self.stop(fault)}", node)
        statements = self.lines(text, node)
        statements[-1].body, statements[-1].orelse = counting + self.block(node.body), self.block(node.orelse)
        return statements

    def guarded(self, word: Word, value: str, node: Any) -> str:
        if not self.source.is_users:
            return value
        netlist = self.layout.diagram.netlist
        if word.field not in self.part.fields:
            guard = guards.finite if self.method and self.method.kind == DERIVATIVE else guards.defined
            return f"{self.bind(guard)}({value}, words__, {self.fault(node, 'the result is not finite')})"
        fault = self.fault(node, f"the value for {as_text(word.field)} is not finite")
        value, (lowest, highest) = (
            f"{self.bind(guards.finite)}({value}, words__, {fault})",
            netlist.limits(word),
        )
        if math.isinf(lowest) and math.isinf(highest):
            return value
        limited = next(
            w
            for w in (*netlist.driven.get(word, ()), word)
            if netlist.field(w).limits != (-math.inf, math.inf)
        )
        name, rule = as_text(netlist.label(limited)), f"from {lowest:g} to {highest:g} (clamp it)"
        fault = self.fault(node, f"it sets {name} to {{number}}, which must be {rule}")
        limits = self.constant((lowest, highest), node)[1:-1]
        return f"{self.bind(guards.within)}({value}, words__, {fault}, {limits})"

    def storing(self, words: Any, node: Any, stores: list[str]) -> str:
        """Names to unpack into, and in `stores` the lines that take each to its word."""

        def temporary(word: Word) -> str:
            place = "{}__[{}]".format(*self.layout.address(word, self.in_record))
            stores.append(f"{place} = {self.guarded(word, f'value__{len(stores)}', node)}\n")
            return f"value__{len(stores) - 1}"

        return as_tuples(words, temporary)

    def assignment(self, target: ast.expr, node: Any) -> str:
        stores: list[str] = []

        def pattern(target: Any) -> str:
            name, indices = self.source.elements(target)
            if isinstance(target, ast.Tuple | ast.List):
                return as_tuples(tuple(target.elts), pattern)
            if not name:
                return ast.unparse(target)
            if indices is not None:
                return self.storing(_words_of(self.part, name, indices), node, stores)
            temporary = f"value__{len(stores)}"
            stores.append(self.storing_by_index(name, target, temporary, node))
            return temporary

        return f"{pattern(target)} = value__\n" + "".join(stores)

    def storing_by_index(self, name: str, target: ast.Subscript, value: str, node: Any) -> str:
        field, netlist = self.part.fields[name], self.layout.diagram.netlist
        steps: list[ast.expr] = []
        while isinstance(target, ast.Subscript):
            steps[:0] = target.slice.elts if isinstance(target.slice, ast.Tuple) else [target.slice]
            target = target.value  # type: ignore[assignment]
        words = self.part.words(name)
        if len(steps) != len(field.shape) or any(isinstance(step, ast.Slice) for step in steps):
            raise self.source.error(node, f"set all of {name}, or one element at a time.")
        index = self.text(steps[0])
        if len(steps) == 2:  # through tuples, so that each index is checked
            index = f"{field.nested(range(field.size))}[{index}][{self.text(steps[1])}]"
        if len({netlist.limits(word) for word in words}) == 1:
            return f"{self.array_of(name)}[{index}] = {self.guarded(words[0], value, node)}\n"
        text = f"{value}_at = {tuple(range(field.size))}[{index}]\n"
        return text + "".join(
            f"if {value}_at == {w.at}: {self.word(name, w.at)} = {self.guarded(w, value, node)}\n"
            for w in words
        )

    def returning(self, node: ast.Return) -> str:
        if self.method is None:
            return f"return {self.text(node.value) if node.value else ''}"
        if bool(node.value) != bool(self.method.results) and ast.unparse(node) != "return None":
            cause = "must return a value" if self.method.results else "returns nothing. Set a field instead"
            raise self.source.error(node, f"{self.method.kind} {cause}.")
        if not (self.method.results and node.value):
            return "return"
        stores: list[str] = []
        names = self.storing(self.method.result_shape, node, stores)
        return f"{names} = {self.text(node.value)}\n{''.join(stores)}return"

    def message(self, error: ast.expr | None, node: Any) -> tuple[str, list[str]]:
        """The text of an exception, an assertion or a warning, for the log, and up to four numbers."""
        given = error.args[0] if isinstance(error, ast.Call) and error.args else error
        pieces = given.values if isinstance(given, ast.JoinedStr) else [given] if given else []
        message, values = "", list[str]()
        for piece in pieces:
            inner = piece.value if isinstance(piece, ast.FormattedValue) else piece
            known = "" if isinstance(inner, ast.Call) and inner is error else self.source.static(inner)
            if known is not VARIES:
                message += as_text(f"{known:.13g}" if isinstance(known, float) else str(known))
            elif len(values) < FAULT_VALUE_COUNT:
                message, values = message + "{number}", [*values, f"float({self.text(inner)})"]
            else:
                raise ModelError(self.source.place(node), f"a message can show {FAULT_VALUE_COUNT} numbers.")
        return message, values

    def raising(self, error: ast.expr | None, node: Any) -> str:
        message, values = self.message(error, node)
        if error and self.source.static(error.func if isinstance(error, ast.Call) else error) is Finished:
            opening = f"{as_text(str(self.part))} ended the run at t = {NOW} s: " * self.source.is_users
            return self.stop(ENDED + self.rewriter.messages.add(opening + message), *values)
        if self.source.is_users:
            return self.stop(self.fault(node, message.rstrip(".") or "it raised an error"), *values)
        return self.stop(self.rewriter.messages.add(message), *values)


def _words_of(part: Part, name: str, indices: Any) -> Any:
    if type(indices) is tuple:
        return tuple(_words_of(part, name, index) for index in indices)
    return Word(part.name, name, indices)
