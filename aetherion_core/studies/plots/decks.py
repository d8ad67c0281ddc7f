"""A deck's table."""

import math
from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from aetherion_core.daveml.deck import Deck
from aetherion_core.daveml.graph import Graph
from aetherion_core.daveml.lowering import look_up
from aetherion_core.daveml.program import Program
from aetherion_core.errors import AetherionError, suggestion
from aetherion_core.studies.plots.figures import literal, titled

_MOST_CURVES = 12


def deck_table(deck: Deck, name: str, held: Mapping[str, float]) -> Figure:
    """A table along its longest free axis, with a curve for each breakpoint of the next. Others are held."""
    aliases = {
        alias: var_id
        for var_id, f in deck.tables.items()
        for alias in (f.table.name, f.name, var_id)
        if alias
    }
    if name not in aliases:
        raise AetherionError(f"{deck.path} has no table {name!r}.{suggestion(name, aliases)}")
    var_id, lookup = aliases[name], deck.tables[aliases[name]]
    axes = {
        a.var_id: np.unique(points)
        for a, points in zip(lookup.arguments, lookup.table.coordinates, strict=True)
    }
    for unknown in held.keys() - axes.keys():
        raise AetherionError(f"Table {name!r} has no input {unknown!r}.{suggestion(unknown, axes)}")
    free = sorted((axis for axis in axes if axis not in held), key=lambda axis: -len(axes[axis]))
    if not free:
        raise AetherionError("Leave at least one of the table's inputs free.")
    fixed = {**{axis: float(axes[axis][len(axes[axis]) // 2]) for axis in free[2:]}, **held}
    graph = Graph()
    inputs = {axis: graph.input() for axis in axes}
    program = Program(graph, [look_up(deck.definitions, lookup, inputs)])

    def named(variable: str) -> str:
        return literal(", ".join(filter(None, (variable, deck.variables[variable].units))))

    figure = titled(
        ", ".join([lookup.name or var_id, *(f"{axis} = {value:g}" for axis, value in fixed.items())]), 9, 5.5
    )
    panel, points = figure.subplots(), axes[free[0]]
    x = np.union1d(np.linspace(points[0], points[-1], 400), points)
    marks = np.searchsorted(x, points).tolist() if lookup.table.points is None and len(points) < 100 else []
    levels = axes[free[1]][:: math.ceil(len(axes[free[1]]) / _MOST_CURVES)] if len(free) > 1 else [0.0]
    for level in levels:
        given = {**fixed, **dict(zip(free, (x, level), strict=False))}
        panel.plot(
            x, program(*(given[axis] for axis in axes))[0], marker=".", markevery=marks, label=f"{level:g}"
        )
    panel.set(xlabel=named(free[0]), ylabel=named(var_id))
    panel.grid(alpha=0.3)
    if len(free) > 1:
        figure.legend(title=named(free[1]), loc="outside right center")
    return figure
