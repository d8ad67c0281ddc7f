"""A loaded deck: values, evaluation, derivatives and its own check cases."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from aetherion_core import units
from aetherion_core.daveml.definitions import CheckCase, DeckError, Expectation, Lookup, Variable
from aetherion_core.daveml.document import read_limited
from aetherion_core.daveml.graph import Graph
from aetherion_core.daveml.lowering import lower
from aetherion_core.daveml.program import Program
from aetherion_core.daveml.reader import read
from aetherion_core.errors import AetherionError, suggestion
from aetherion_core.files import Location


@dataclass(frozen=True)
class CheckResult:
    case: str
    expected: Expectation
    actual: float  # in the expectation's units

    @property
    def passed(self) -> bool:
        return abs(self.actual - self.expected.value) <= self.expected.tolerance

    def __str__(self) -> str:
        wanted = self.expected
        return (
            f"check {self.case!r}: {wanted.var_id} is {self.actual:.10g}, "
            f"expected {wanted.value:.10g} within {wanted.tolerance:g} {wanted.units}"
        ).rstrip()


class Deck:
    """Variables go by varID and are in the deck's own units, unless a method's name says SI."""

    def __init__(self, path: Location, content: bytes | None = None) -> None:
        """Read the file, or if its `content` is given, only name it in messages."""
        self.path = Path(path)
        self.content = read_limited(self.path) if content is None else content
        self.definitions = read(self.path, self.content)
        self.name = self.definitions.name
        self.variables = self.definitions.variables
        used = {var_id for variable in self.variables.values() for var_id in variable.uses}
        self.inputs = tuple(name for name, v in self.variables.items() if v.is_input)
        self.outputs = tuple(
            name
            for name, v in self.variables.items()
            if v.marked_output or (v.is_computed and name not in used)
        )
        self.tables: dict[str, Lookup] = {name: v.lookup for name, v in self.variables.items() if v.lookup}
        self._overrides: dict[str, Any] = {}
        self._program = lru_cache(maxsize=64)(self._generate)

    def __contains__(self, var_id: str) -> bool:
        return var_id in self.variables

    def variable(self, var_id: str) -> Variable:
        if var_id not in self.variables:
            raise AetherionError(
                f"{self.path} has no variable {var_id!r}.{suggestion(var_id, self.variables)}"
            )
        return self.variables[var_id]

    def set_input(self, var_id: str, value: Any) -> None:
        """Hold the input or constant `var_id` at `value` in all later evaluations."""
        self._require_free(var_id)
        self._overrides[var_id] = value

    def value(self, var_id: str) -> Any:
        return self.evaluate(outputs=[var_id])[var_id]

    def value_si(self, var_id: str) -> Any:
        value, variable = self.value(var_id), self.variables[var_id]
        try:
            return units.to_si(value, variable.units)
        except AetherionError as error:
            raise DeckError(self.path, variable.line, f"{var_id!r} has the {error}") from None

    def evaluate(
        self, inputs: Mapping[str, Any] | None = None, outputs: Iterable[str] | None = None
    ) -> dict[str, Any]:
        """The outputs' values, by varID.

        Args:
            inputs: Numbers, or NumPy arrays that broadcast together. Others keep their initial values.
            outputs: Any varIDs; by default the deck's outputs.
        """
        return self._evaluate({**self._overrides, **(inputs or {})}, self._wanted(outputs))

    def derivatives(
        self,
        inputs: Mapping[str, Any] | None = None,
        outputs: Iterable[str] | None = None,
        wrt: Iterable[str] | None = None,
    ) -> dict[str, dict[str, Any]]:
        """Exact first derivatives as result[output][input]; at a breakpoint, the slope above it.

        Args:
            inputs, outputs: As for `evaluate`.
            wrt: The varIDs to differentiate by; by default the deck's inputs and any others that are given.
        """
        given, wanted = {**self._overrides, **(inputs or {})}, self._wanted(outputs)
        varied = tuple(dict.fromkeys((*self.inputs, *given)) if wrt is None else wrt)
        for var_id in varied:
            if (initial := self.variable(var_id).initial_value) is not None:
                given.setdefault(var_id, initial)
        slopes = iter(self._program(tuple(given), wanted, varied)(*given.values()))
        by_input = {var_id: {output: next(slopes) for output in wanted} for var_id in varied}
        return {output: {var_id: by_input[var_id][output] for var_id in varied} for output in wanted}

    def check(self, evaluate: Callable[[CheckCase], Mapping[str, float]] | None = None) -> list[CheckResult]:
        """Run the deck's check cases, with `evaluate` in place of our own evaluator if it is given."""
        results = []
        for case in self.definitions.check_cases:
            wanted = tuple(expected.var_id for expected in case.expectations)
            actual = evaluate(case) if evaluate else self._evaluate(case.inputs, wanted)
            for expected in case.expectations:
                own_units = self.variables[expected.var_id].units
                value = units.convert(actual[expected.var_id], own_units, expected.units)
                results.append(CheckResult(case.name, expected, value))
        return results

    def require_passed(self, results: list[CheckResult]) -> None:
        if misses := [result for result in results if not result.passed]:
            cause = f"{len(misses)} of {len(results)} checked values miss. The first is {misses[0]}"
            raise DeckError(self.path, misses[0].expected.line, cause)

    def _wanted(self, outputs: Iterable[str] | None) -> tuple[str, ...]:
        return self.outputs if outputs is None else tuple(outputs)

    def _evaluate(self, given: Mapping[str, Any], wanted: tuple[str, ...]) -> dict[str, Any]:
        return dict(zip(wanted, self._program(tuple(given), wanted, None)(*given.values()), strict=True))

    def _require_free(self, var_id: str) -> None:
        variable = self.variable(var_id)
        if variable.is_computed:
            raise DeckError(
                self.path, variable.line, f"{var_id!r} is computed by the deck, so it cannot be set"
            )

    def _generate(
        self, given: tuple[str, ...], wanted: tuple[str, ...], wrt: tuple[str, ...] | None
    ) -> Program:
        for var_id in (*given, *(wrt or ())):
            self._require_free(var_id)
        graph = Graph()
        inputs = {var_id: graph.input() for var_id in given}
        nodes = lower(self.definitions, graph, inputs, [self.variable(var_id).var_id for var_id in wanted])
        if wrt is None:
            return Program(graph, nodes)
        zeros = [graph.node(0.0)] * len(nodes)  # an input that was not given is one that nothing needed
        slopes = [graph.derivatives(nodes, inputs[var_id]) if var_id in inputs else zeros for var_id in wrt]
        return Program(graph, [slope for column in slopes for slope in column])
