"""Reads breakpoints, tables and the functions that tie them to variables."""

import math
from collections.abc import Mapping

import numpy as np

from aetherion_core.daveml import table_units
from aetherion_core.daveml.definitions import Argument, Lookup, Table, Variable, unknown_variable
from aetherion_core.daveml.document import Document, Element, elements, named, tag, unit_of
from aetherion_core.errors import suggestion

MAX_DIMENSIONS = 16
# A triangulation grows steeply with its dimension.
MAX_UNGRIDDED_POINTS = {1: 100_000, 2: 100_000, 3: 20_000, 4: 3_000, 5: 600, 6: 200}

NOTES = ("description", "provenance", "provenanceRef", "uncertainty", "confidenceBound")
_INTERPOLATIONS = ("linear", "discrete", "floor", "ceiling", "quadraticSpline", "cubicSpline")
_DEFINITIONS = ("griddedTableDef", "griddedTable", "ungriddedTableDef", "ungriddedTable")
_REFERENCES = {"griddedTableRef": "gtID", "ungriddedTableRef": "utID"}


def _holder(*candidates: Element) -> Element | None:
    """The element that states the units of some numbers."""
    return next((element for element in candidates if unit_of(element)), None)


class TableReader:
    def __init__(self, document: Document, variables: Mapping[str, Variable]) -> None:
        self._document, self._variables = document, variables
        self._breakpoints: dict[str, tuple[np.ndarray, Element | None]] = {}
        self._holders: dict[Table, list[Element | None]] = {}  # for each axis, then for the values
        self._by_id: dict[str, Table] = {}
        self._by_element: dict[Element, Table] = {}
        for element in named(document.root, "breakpointDef"):
            document.allow(element, (*NOTES, "bpVals"))
            bp_id = document.identifier(element, "bpID")
            if bp_id in self._breakpoints:
                raise document.fault(element, f"bpID {bp_id!r} is defined twice")
            points = document.only(element, "bpVals")
            self._breakpoints[bp_id] = self._axis(points, bp_id), _holder(points, element)
        bodies = [body for f in named(document.root, "function") for body in named(f, "functionDefn")]
        for parent in (document.root, *bodies):
            for element in named(parent, *_DEFINITIONS):
                self._define(element)

    def attach(self, element: Element) -> None:
        """Give a <function>'s lookup to the variable that it computes."""
        document = self._document
        name = element.get("name", "").strip()
        if inputs := named(element, "independentVarPts"):
            document.allow(element, (*NOTES, "independentVarPts", "dependentVarPts"))
            output = document.only(element, "dependentVarPts")
            axes = [self._axis(points, document.identifier(points, "varID")) for points in inputs]
            table = self._gridded(name, axes, output)
        else:
            document.allow(element, (*NOTES, "independentVarRef", "dependentVarRef", "functionDefn"))
            inputs, output = named(element, "independentVarRef"), document.only(element, "dependentVarRef")
            table = self._table_of(document.only(element, "functionDefn"))
        if len(inputs) != len(table.coordinates):
            cause = (
                f"function {name!r} has {len(inputs)} inputs for {len(table.coordinates)} table dimensions"
            )
            raise document.fault(element, cause)
        ends = [*inputs, output]
        variables = [self._variable(end) for end in ends]
        arguments, result = tuple(map(self._argument, inputs, variables[:-1], strict=True)), variables[-1]
        for reference, argument in zip(inputs, arguments, strict=True):
            if table.points is not None and argument.interpolate != "linear":
                cause = f"interpolate={argument.interpolate!r} is not supported on an ungridded table"
                raise document.fault(reference, cause)
        if result.is_computed:
            cause = f"{result.var_id!r} is already computed by a calculation or another function"
            raise document.fault(output, cause)
        # The element that ties numbers to a variable states their units, if the table does not.
        stated = self._holders.get(table, [None] * len(ends))
        holders = [_holder(end) if own is None else own for own, end in zip(stated, ends, strict=True)]
        if any(holder is not None for holder in holders):
            table = table_units.in_units_of(document, table, holders, variables)
        result.lookup = Lookup(name, table, arguments)
        result.uses = {a.var_id: e.sourceline for a, e in zip(arguments, inputs, strict=True)}

    def _variable(self, element: Element) -> Variable:
        self._document.allow(element, ())
        var_id = self._document.identifier(element, "varID")
        if var_id not in self._variables:
            raise self._document.fault(element, unknown_variable(var_id, self._variables))
        table_units.share_sign(self._document, element, self._variables[var_id])
        return self._variables[var_id]

    def _argument(self, element: Element, variable: Variable) -> Argument:
        document = self._document
        extrapolate = document.choice(element, "extrapolate", ("neither", "min", "max", "both"))
        low, high = document.limits(element, "min", "max")
        if unit_of(element):
            low, high = (table_units.converted(document, limit, element, variable) for limit in (low, high))
        return Argument(
            variable.var_id,
            low,
            high,
            interpolate=document.choice(element, "interpolate", _INTERPOLATIONS),
            extrapolates_below=extrapolate in ("min", "both"),
            extrapolates_above=extrapolate in ("max", "both"),
        )

    def _table_of(self, body: Element) -> Table:
        self._document.allow(body, (*_DEFINITIONS, *_REFERENCES))
        element = self._document.only(body, *_DEFINITIONS, *_REFERENCES)
        if element in self._by_element:
            return self._by_element[element]
        table_id = self._document.identifier(element, _REFERENCES[tag(element)])
        if table_id not in self._by_id:
            raise self._document.fault(
                element, f"unknown table {table_id!r}.{suggestion(table_id, self._by_id)}"
            )
        return self._by_id[table_id]

    def _define(self, element: Element) -> None:
        document = self._document
        table_id = element.get("gtID", element.get("utID", "")).strip()
        name = table_id or element.get("name", "").strip()
        if tag(element).startswith("ungridded"):
            table = self._ungridded(name, element)
            self._holders[table] = [*(None for _ in table.coordinates), _holder(element)]
        else:
            document.allow(element, (*NOTES, "breakpointRefs", "dataTable"))
            references = document.only(element, "breakpointRefs")
            document.allow(references, ("bpRef",))
            axes = [self._referred_axis(reference) for reference in elements(references)]
            data = document.only(element, "dataTable")
            table = self._gridded(name, [points for points, _ in axes], data)
            self._holders[table] = [*(holder for _, holder in axes), _holder(data, element)]
        if table_id and self._by_id.setdefault(table_id, table) is not table:
            raise document.fault(element, f"table {table_id!r} is defined twice")
        self._by_element[element] = table

    def _referred_axis(self, reference: Element) -> tuple[np.ndarray, Element | None]:
        bp_id = self._document.identifier(reference, "bpID")
        if bp_id not in self._breakpoints:
            cause = f"unknown bpID {bp_id!r}.{suggestion(bp_id, self._breakpoints)}"
            raise self._document.fault(reference, cause)
        return self._breakpoints[bp_id]

    def _axis(self, element: Element, name: str) -> np.ndarray:
        points = self._document.numbers(element)
        if not points.size:
            raise self._document.fault(element, f"{name!r} has no breakpoints")
        for at in np.flatnonzero(points[1:] <= points[:-1])[:1]:
            cause = (
                f"the breakpoints of {name!r} must increase, but {points[at + 1]:g} follows {points[at]:g}"
            )
            raise self._document.fault(element, cause)
        return points

    def _gridded(self, name: str, axes: list[np.ndarray], data: Element) -> Table:
        if not 1 <= len(axes) <= MAX_DIMENSIONS:
            cause = f"table {name!r} has {len(axes)} dimensions; the limit is 1 to {MAX_DIMENSIONS}"
            raise self._document.fault(data, cause)
        values, shape = self._document.numbers(data), [len(axis) for axis in axes]
        if values.size != math.prod(shape):
            needed = " x ".join(map(str, shape)) + (f" = {math.prod(shape)}" if len(shape) > 1 else "")
            cause = f"table {name!r} has {values.size} values, but its breakpoints need {needed}"
            raise self._document.fault(data, cause)
        return Table(name, data.sourceline, values.reshape(shape), breakpoints=tuple(axes))

    def _ungridded(self, name: str, element: Element) -> Table:
        document = self._document
        document.allow(element, (*NOTES, "dataPoint"))
        data_points = named(element, "dataPoint")
        width = len(document.numbers(data_points[0])) if data_points else 0
        if len(data_points) > MAX_UNGRIDDED_POINTS.get(width - 1, -1):
            cause = f"table {name!r} has {len(data_points)} points in {max(width - 1, 0)} dimensions"
            raise document.fault(element, f"{cause}; the limits, by dimension, are {MAX_UNGRIDDED_POINTS}")
        value_at: dict[tuple[float, ...], float] = {}
        for data_point in data_points:
            row = document.numbers(data_point).tolist()
            if len(row) != width:
                raise document.fault(data_point, f"this point has {len(row)} numbers; the first has {width}")
            if value_at.setdefault(tuple(row[:-1]), row[-1]) != row[-1]:
                raise document.fault(data_point, f"table {name!r} has two values at {tuple(row[:-1])}")
        points, values = np.array(list(value_at)), np.array(list(value_at.values()))
        if width == 2:
            order = np.argsort(points[:, 0])
            return Table(name, element.sourceline, values[order], breakpoints=(points[order, 0],))
        if np.linalg.matrix_rank(points / 2 - points[0] / 2) < width - 1:
            raise document.fault(element, f"the points of table {name!r} do not span {width - 1} dimensions")
        return Table(name, element.sourceline, values, points=points)
