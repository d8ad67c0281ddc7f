"""An expression graph, which shares equal subexpressions and so every breakpoint search."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from aetherion_core.daveml.primitives import PRIMITIVES, fold


class Node:
    """A value in a graph: a real number, or an index or truth value on the way to one."""

    __slots__ = ("constant", "graph", "number", "operands", "primitive")

    def __init__(
        self, graph: Graph, primitive: str, operands: tuple[Node, ...], constant: Any = None
    ) -> None:
        self.graph, self.primitive, self.operands, self.constant = graph, primitive, operands, constant
        self.number = len(graph.nodes)
        graph.nodes.append(self)

    def apply(self, primitive: str, *others: Node | float) -> Node:
        return self.graph.apply(primitive, self, *others)

    def select(self, if_true: Node | float, if_false: Node | float) -> Node:
        if self.constant is not None:
            return self.graph.node(if_true if self.constant else if_false)
        return self.apply("select", if_true, if_false)

    def as_number(self) -> Node:
        return self.select(1.0, 0.0)

    def as_truth(self) -> Node:
        if self.primitive == "select" and [x.constant for x in self.operands[1:]] == [1.0, 0.0]:
            return self.operands[0]
        return self.apply("neq", 0.0)

    def limited(self, lowest: float, highest: float) -> Node:
        floored = self if lowest == -math.inf else self.apply("at_least", float(lowest))
        return floored if highest == math.inf else floored.apply("at_most", float(highest))

    def __add__(self, other: Node | float) -> Node:
        return self.apply("add", other)

    def __sub__(self, other: Node | float) -> Node:
        return self.apply("subtract", other)

    def __mul__(self, other: Node | float) -> Node:
        return self if self.graph.node(other).constant == 1 else self.apply("multiply", other)

    def __truediv__(self, other: Node | float) -> Node:
        return self.apply("divide", other)

    def __neg__(self) -> Node:
        return self.apply("negate")

    def __rsub__(self, other: float) -> Node:
        return self.graph.node(other) - self

    def __rtruediv__(self, other: float) -> Node:
        return self.graph.node(other) / self

    __radd__ = __add__
    __rmul__ = __mul__


class Graph:
    def __init__(self) -> None:
        self.nodes: list[Node] = []  # each after its operands
        self.inputs: list[Node] = []
        self.triangulations: dict[int, Any] = {}  # by their place in the data
        self.shared: dict[Any, Any] = {}  # what several table lookups have in common
        self.reaches: list[tuple[Node, float, float]] = []  # each lookup's arguments, and their tables' ends
        self._known: dict[Any, Node] = {}
        self._blocks: dict[bytes, int] = {}
        self._data_size = 0

    def input(self) -> Node:
        self.inputs.append(Node(self, "input", ()))
        return self.inputs[-1]

    def node(self, value: Node | float) -> Node:
        if isinstance(value, Node):
            return value
        constant = value.item() if isinstance(value, np.generic) else value
        if repr(constant) not in self._known:
            self._known[repr(constant)] = Node(self, "constant", (), constant)
        return self._known[repr(constant)]

    def apply(self, primitive: str, *values: Node | float) -> Node:
        operands = tuple(self.node(value) for value in values)
        if PRIMITIVES[primitive].foldable and all(x.constant is not None for x in operands):
            return self.node(fold(primitive, [x.constant for x in operands]))
        key = (primitive, *(x.number for x in operands))
        if key not in self._known:
            self._known[key] = Node(self, primitive, operands)
        return self._known[key]

    def keep(self, numbers: np.ndarray) -> int:
        """Put numbers in the graph's data, and return where they start."""
        block = numbers.astype(float).tobytes()
        if block not in self._blocks:
            self._blocks[block] = self._data_size
            self._data_size += numbers.size
        return self._blocks[block]

    def data(self) -> np.ndarray:
        return np.frombuffer(b"".join(self._blocks))

    def needed_by(self, outputs: Iterable[Node]) -> list[Node]:
        """The outputs and all that they are computed from, in evaluation order."""
        needed, waiting = set(), list(outputs)
        while waiting:
            node = waiting.pop()
            if node.number not in needed:
                needed.add(node.number)
                waiting += node.operands
        return [self.nodes[number] for number in sorted(needed)]

    def derivatives(self, outputs: list[Node], wrt: Node) -> list[Node]:
        """Exact first derivatives, by forward differentiation."""
        slopes = {wrt: self.node(1.0)}
        for node in self.needed_by(outputs):
            if any(x in slopes for x in node.operands):
                rule = PRIMITIVES[node.primitive].derivative
                slope = rule(node, [slopes.get(x) for x in node.operands]) if rule else None
                if slope is not None:
                    slopes[node] = slope
        return [slopes.get(output, self.node(0.0)) for output in outputs]
