"""Turns a deck's variables into graph nodes."""

from collections.abc import Iterable, Mapping

from aetherion_core.daveml import gridded, ungridded
from aetherion_core.daveml.definitions import DeckError, Definitions, Expression, Lookup, Variable
from aetherion_core.daveml.graph import Graph, Node
from aetherion_core.daveml.operators import OPERATORS
from aetherion_core.errors import AetherionError


def upstream(definitions: Definitions, var_ids: Iterable[str]) -> list[Variable]:
    """The variables and all that they are computed from, in evaluation order."""
    needed = set(var_ids)
    for var_id in reversed(definitions.order):
        if var_id in needed:
            needed.update(definitions.variables[var_id].uses)
    return [definitions.variables[var_id] for var_id in definitions.order if var_id in needed]


def look_up(definitions: Definitions, lookup: Lookup, nodes: Mapping[str, Node]) -> Node:
    inputs = [nodes[a.var_id].limited(a.minimum, a.maximum) for a in lookup.arguments]
    kind = gridded if lookup.table.points is None else ungridded
    try:
        return kind.look_up(lookup.table, lookup.arguments, inputs)
    except AetherionError as error:
        raise DeckError(definitions.path, lookup.table.line, str(error)) from None


def lower(definitions: Definitions, graph: Graph, given: Mapping[str, Node], wanted: list[str]) -> list[Node]:
    """Nodes for the wanted variables. Free variables that are not given keep their initial values."""
    nodes: dict[str, Node] = {}
    unlimited: dict[str, Node] = {}

    def evaluate(expression: Expression) -> Node:
        if isinstance(expression, str):
            return nodes[expression]
        if isinstance(expression, tuple):
            return OPERATORS[str(expression[0])].build(*map(evaluate, expression[1:]))
        return graph.node(expression)

    for variable in upstream(definitions, wanted):
        if variable.calculation is not None:
            node = evaluate(variable.calculation)
        elif variable.lookup:
            node = look_up(definitions, variable.lookup, nodes)
            for a, points in zip(variable.lookup.arguments, variable.lookup.table.coordinates, strict=True):
                own = definitions.variables[a.var_id]
                low, high = (
                    max(a.minimum, own.minimum, points.min()),
                    min(a.maximum, own.maximum, points.max()),
                )
                graph.reaches += [(unlimited[a.var_id], float(low), float(high))] * bool(low < high)
        elif variable.var_id in given:
            node = given[variable.var_id]
        elif variable.initial_value is not None:
            node = graph.node(variable.initial_value)
        else:
            cause = f"input {variable.var_id!r} needs a value: it has no initialValue"
            raise DeckError(definitions.path, variable.line, cause)
        unlimited[variable.var_id] = node
        nodes[variable.var_id] = node.limited(variable.minimum, variable.maximum)
    return [nodes[var_id] for var_id in wanted]
