"""An `evaluate` that is an expression graph, as a deck's is. Its dependencies are exact."""

from collections.abc import Mapping, Sequence

from aetherion_core.daveml.graph import Graph, Node
from aetherion_core.daveml.program import Program
from aetherion_core.modelling.component import Component, sheet_of


class Equations:
    """Take nodes from `read`, and hand the results to `define`."""

    def __init__(self, component: Component) -> None:
        self.graph, self._sheet = Graph(), sheet_of(component)
        self.reads: list[tuple[str, int]] = []  # for each of the graph's inputs
        self.writes: list[tuple[str, int]] = []

    def read(self, name: str, size: int = 1) -> list[Node]:
        self.reads += [(name, index) for index in range(size)]
        return [self.graph.input() for _ in range(size)]

    def define(self, outputs: Mapping[str, Sequence[Node | float]]) -> Equations:
        self.writes = [(name, index) for name, nodes in outputs.items() for index in range(len(nodes))]
        self.program = Program(self.graph, [self.graph.node(n) for nodes in outputs.values() for n in nodes])
        return self

    def used(self) -> set[str]:
        """The fields that any result depends on."""
        return {
            self.reads[i][0] for output in range(len(self.writes)) for i in self.program.inputs_of(output)
        }

    def __call__(self) -> None:
        sheet = self._sheet
        given = {name: sheet.current(name) for name in self.used()}
        results = iter(self.program(*(given[name][i] if name in given else 0.0 for name, i in self.reads)))
        for name in dict(self.writes):
            field = sheet.fields[name]
            sheet.compute(name, field.nested([next(results) for _ in range(field.size)]))
