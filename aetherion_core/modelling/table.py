"""Lookup tables for gain schedules and the like, on the same code as the decks'."""

import math
from typing import Any

import numpy as np

from aetherion_core.daveml import definitions, gridded
from aetherion_core.daveml.graph import Graph
from aetherion_core.daveml.program import Program
from aetherion_core.modelling.places import ModelError, caller

_MOST_AXES = 6


class Table:
    """Call it with one number for each axis. It interpolates linearly, and is flat beyond its ends.

    Args:
        arrays: The rising breakpoints of each axis, and then the values, with a dimension for each axis.
            If the values have one or two more dimensions, the result is a vector or a matrix.
    """

    def __init__(self, *arrays: Any) -> None:
        try:
            *axes, values = (np.array(array, float) for array in arrays)
        except TypeError, ValueError:
            raise ModelError(
                caller(), "a Table takes breakpoints and values, in rows of equal length."
            ) from None
        self.axis_count, self.shape = len(axes), values.shape[len(axes) :]
        if not 0 < len(axes) <= _MOST_AXES:
            raise ModelError(
                caller(), f"a Table takes from 1 to {_MOST_AXES} lists of breakpoints, then values."
            )
        if not all(a.ndim == 1 and len(a) and np.isfinite(a).all() and (np.diff(a) > 0).all() for a in axes):
            raise ModelError(caller(), "a Table's breakpoints must be finite and rising.")
        sizes = tuple(map(len, axes))
        if values.shape[: len(axes)] != sizes or len(self.shape) > 2 or not np.isfinite(values).all():
            cause = f"these breakpoints need finite values of shape {sizes}, and the shape is {values.shape}."
            raise ModelError(caller(), cause)
        graph = Graph()
        inputs = [graph.input() for _ in axes]
        arguments = (definitions.Argument("", -math.inf, math.inf, "linear", False, False),) * len(axes)
        layers = np.moveaxis(values.reshape(*sizes, -1), -1, 0)
        tables = (definitions.Table("", 0, layer, tuple(axes)) for layer in layers)
        self.program = Program(graph, [gridded.look_up(table, arguments, inputs) for table in tables])

    def __call__(self, *point: float) -> Any:
        return np.reshape(self.program(*point), self.shape)[()]
