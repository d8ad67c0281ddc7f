"""Generates a Python function from a graph. The API runs it as it is, and the build compiles it.

The source holds only node numbers, primitives and the repr of numbers: no text from a deck.
"""

from collections.abc import Callable, Sequence
from functools import cached_property, reduce
from operator import or_
from typing import Any

import numpy as np

from aetherion_core.compiled import compiled, embedded, inlined, moving
from aetherion_core.daveml.graph import Graph, Node
from aetherion_core.daveml.kernels import SCALAR_KERNELS, array_kernels, weighted_sum
from aetherion_core.daveml.primitives import source_of
from aetherion_core.errors import AetherionError

MAX_COMPILED_OPERATIONS = 50_000  # each takes the compiler about 5 ms
_MOST_INLINED_OPERATIONS = 1000
_BLOCK_SIZE = 8192  # keeps the intermediate arrays in the processor's cache


def _name(node: Node) -> str:
    return f"v{node.number}" if node.constant is None else f"({node.constant!r})"


class Program:
    """A function from a graph's inputs to some of its nodes."""

    def __init__(self, graph: Graph, outputs: Sequence[Node]) -> None:
        self._graph, self._outputs = graph, outputs
        self._steps = [node for node in graph.needed_by(outputs) if node.operands]
        self._data = embedded(graph.data())

    def require_compilable(self, source: object) -> None:
        if len(self._steps) > MAX_COMPILED_OPERATIONS:
            cause = f"{len(self._steps):,} operations: over the limit of {MAX_COMPILED_OPERATIONS:,}"
            raise AetherionError(f"{source}: {cause} for an FMU")

    @cached_property
    def _input_masks(self) -> dict[Node, int]:
        masks = {node: 1 << position for position, node in enumerate(self._graph.inputs)}
        for node in self._steps:
            masks[node] = reduce(or_, (masks.get(operand, 0) for operand in node.operands))
        return masks

    def inputs_of(self, output: int) -> list[int]:
        """The positions of the inputs that an output depends on."""
        mask = self._input_masks.get(self._outputs[output], 0)
        return [position for position in range(mask.bit_length()) if mask >> position & 1]

    def _define(self, parameters: str, reads: list[str], ending: list[str], kernels: dict[str, Any]) -> Any:
        lines = [
            "data = embedded_data()",
            *(f"{_name(node)} = {read}" for node, read in zip(self._graph.inputs, reads, strict=True)),
            *(f"{_name(n)} = {source_of(n.primitive, [_name(x) for x in n.operands])}" for n in self._steps),
            *ending,
        ]
        axis_counts = {len(node.operands) // 2 for node in self._steps if node.primitive == "weighted_sum"}
        namespace = {
            "__name__": __name__,
            "embedded_data": self._data,
            **{f"weighted_sum_{axes}": weighted_sum(axes) for axes in axis_counts},
            **kernels,
        }
        is_small = len(self._steps) <= _MOST_INLINED_OPERATIONS
        name, mark = ("small_deck", inlined) if is_small else ("large_deck", compiled)
        exec("\n    ".join([f"def {name}({parameters}):", *lines]), namespace)
        return mark(namespace[name])

    def _with_arguments(self, read: str, kernels: dict[str, Any]) -> Any:
        names = [f"x{position}" for position in range(len(self._graph.inputs))]
        results = "".join(f"{_name(node)}, " for node in self._outputs)
        return self._define(
            ", ".join(names), [read.format(x) for x in names], [f"return ({results})"], kernels
        )

    @cached_property
    def on_numbers(self) -> Callable[..., tuple[float, ...]]:
        # NumPy's doubles divide by zero as machine code does; Python's raise.
        function = self._with_arguments("np.float64({})", SCALAR_KERNELS)
        function.inputs_of_outputs = [self.inputs_of(output) for output in range(len(self._outputs))]
        return function

    @cached_property
    def _on_arrays(self) -> Callable[..., tuple[Any, ...]]:
        return self._with_arguments("{}", array_kernels(self._graph.triangulations))

    def in_place(self, parameters: str, reads: list[str], writes: list[str]) -> Callable[..., None]:
        """A function that takes its inputs from elements of buffers, and puts its outputs in others."""
        ending = [f"{place} = {_name(node)}" for place, node in zip(writes, self._outputs, strict=True)]
        return self._define(
            parameters,
            [f"np.float64({read})" for read in reads],
            ending,
            {**SCALAR_KERNELS, "moving": moving},
        )

    def __call__(self, *inputs: Any) -> list[Any]:
        """Evaluate on numbers, or on arrays that broadcast together."""
        with np.errstate(all="ignore"):  # a branch that is not chosen may well divide by zero
            if all(isinstance(x, float | int) or np.ndim(x) == 0 for x in inputs):
                return [float(result) for result in self.on_numbers(*inputs)]
            arrays = np.broadcast_arrays(*(np.asarray(x, float) for x in inputs))
            results = [np.empty(arrays[0].shape) for _ in self._outputs]
            for start in range(0, arrays[0].size, _BLOCK_SIZE):
                block = slice(start, start + _BLOCK_SIZE)
                values = self._on_arrays(*(array.flat[block] for array in arrays))
                for result, value in zip(results, values, strict=True):
                    result.reshape(-1)[block] = value
            return results
