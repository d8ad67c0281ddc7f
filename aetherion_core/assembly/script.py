"""Writes the functions that call a system's methods in order."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from aetherion_core.assembly.diagram import Copy
from aetherion_core.assembly.layout import uses_record
from aetherion_core.assembly.methods import DERIVATIVE, EVALUATE, Method
from aetherion_core.assembly.netlist import Word
from aetherion_core.assembly.rewriter import Rewriter, define
from aetherion_core.compiled import compiled, inlined, linked, stack, words_of
from aetherion_core.kernel import guards

FIRST_LAW = 10_000  # the number of the laws' first method


class Dispatch:
    """The methods that are called by number. The plant and the laws each have a function that does it."""

    def __init__(self, rewriter: Rewriter, in_python: Callable[..., int]) -> None:
        self.rewriter, methods = rewriter, list(filter(uses_record, rewriter.layout.diagram.methods))
        self.own = [method for method in methods if not method.part.is_law]
        laws = [method for method in methods if method.part.is_law]
        self.laws = sorted(laws, key=lambda method: method.kind not in (EVALUATE, DERIVATIVE))
        self.numbers = {m: n for n, m in (*enumerate(self.own), *enumerate(self.laws, FIRST_LAW))}
        self.run_law = linked("aetherion_run_law", "int64_t, double*", in_python)
        self.run_own = compiled(self._switch("run_own", self.own))

    def _switch(self, name: str, methods: list[Method]) -> Any:
        functions = {f"m{self.numbers[method]}": self.rewriter.method(method) for method in methods}
        cases = [f"    if number == {key[1:]}: {key}(words, words)" for key in functions]
        catching = ["try:", *cases, "except Exception:", f"    return int(words[{guards.FAULT}])"]
        return define(name, "number, words", [*(catching if cases else ()), "return 0"], functions)

    def law_entry(self) -> Callable[..., int]:
        return self._switch("aetherion_run_law", self.laws)

    def entry(self) -> Callable[..., int]:
        line = f"return run_own(number, words) if number < {FIRST_LAW} else run_law(number, words)"
        names = {"run_own": self.run_own, "run_law": self.run_law}
        return define("aetherion_run_method", "number, words", [line], names)


class Script:
    """One generated function. It takes the record's words, and returns a fault number."""

    def __init__(self, dispatch: Dispatch, copies: Mapping[Word, Word | float] | None = None) -> None:
        self.dispatch, self.layout, self.copies = dispatch, dispatch.rewriter.layout, copies
        self.lines = [f"signals = stack({len(self.layout.signals)})"]
        self.names: dict[str, Any] = {"stack": stack, "words_of": words_of}
        self.indent = ""
        self.done: set[Method | Copy] = set()

    def add(self, *lines: str) -> None:
        self.lines += [self.indent + line for line in lines]

    def bind(self, value: Any) -> str:
        name = f"f{len(self.names)}"
        self.names[name] = value
        return name

    def publish(self, words: Iterable[Word]) -> None:
        for word in words:
            if word in self.layout.slots and self.layout.text(word) != self.layout.text(word, in_record=True):
                self.add(f"{self.layout.text(word, in_record=True)} = {self.layout.text(word)}")

    def compute(self, words: Iterable[Word]) -> None:
        steps = self.layout.diagram.steps(words, self.copies)
        for step in (step for step in steps if step not in self.done or isinstance(step, Copy)):
            self.done.add(step)
            if isinstance(step, Method):
                self.call(step)
            else:
                source = self.layout.text(step.source) if isinstance(step.source, Word) else repr(step.source)
                self.add(f"{self.layout.text(step.target)} = {source}")

    def call(self, method: Method) -> None:
        """What it reads must have been computed."""
        if not uses_record(method):
            return self.add(f"{self.bind(self.dispatch.rewriter.method(method))}(words, signals)")
        self.publish(method.reads)
        runner = self.dispatch.run_law if method.part.is_law else self.dispatch.run_own
        return self.add(
            f"fault = {self.bind(runner)}({self.dispatch.numbers[method]}, words)", "if fault: return fault"
        )

    def run(self, method: Method) -> None:
        """A method that changes states, so nothing computed before it still holds."""
        self.compute(method.reads)
        self.call(method)
        self.done.clear()

    def gather(self, buffer: str, words: list[Word]) -> None:
        self.compute(words)
        self.add(*(f"{buffer}[{index}] = {self.layout.text(word)}" for index, word in enumerate(words)))

    def function(self, name: str, parameters: str, mark: Callable[..., Any] = inlined) -> Any:
        return mark(define(name, parameters, [*self.lines, "return 0"], self.names))
