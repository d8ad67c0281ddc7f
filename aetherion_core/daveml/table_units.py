"""Brings a table into the units of the variables that a function ties it to."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from aetherion_core import units
from aetherion_core.daveml import conventions
from aetherion_core.daveml.definitions import Table, Variable
from aetherion_core.daveml.document import Document, Element, tag, unit_of
from aetherion_core.errors import AetherionError


def converted(document: Document, numbers: Any, holder: Element, variable: Variable) -> Any:
    """The numbers, from the units that `holder` states. Where either side states none, they are as given."""
    stated, wanted = unit_of(holder), variable.units
    if stated == wanted or not (stated and wanted):
        return numbers
    if stated.lower() == wanted.lower() and not (units.parse(stated) and units.parse(wanted)):
        return numbers
    if units.parse(stated) and units.parse(stated) == units.parse(wanted):
        return numbers
    try:
        with np.errstate(over="raise"):
            return units.convert(numbers, stated, wanted)
    except (AetherionError, FloatingPointError) as error:
        cause = f"<{tag(holder)}> is in {stated!r}, but {variable.var_id!r} is in {wanted!r}: {error}"
        raise document.fault(holder, f"{cause}. Correct one of them.") from None


def in_units_of(
    document: Document, table: Table, holders: Sequence[Element | None], variables: Sequence[Variable]
) -> Table:
    """`holders` and `variables` are for each axis, then for the values. Other functions may share `table`."""
    given = (*table.coordinates, table.values)
    numbers = [
        part if holder is None else converted(document, part, holder, variable)
        for part, holder, variable in zip(given, holders, variables, strict=True)
    ]
    if all(new is old for new, old in zip(numbers, given, strict=True)):
        return table
    *axes, values = numbers
    if table.points is None:
        return replace(table, values=values, breakpoints=tuple(axes))
    return replace(table, values=values, points=np.column_stack(axes))


def share_sign(document: Document, points: Element, variable: Variable) -> None:
    """A list of points may state its variable's sign, but no other."""
    if sign := points.get("sign", "").strip():
        variable.sign = variable.sign or sign
        if not conventions.same_sense(sign, variable.sign):
            cause = f"<{tag(points)}> has sign={sign!r}, but {variable.var_id!r} has sign={variable.sign!r}"
            raise document.fault(points, f"{cause}. Give both the same.")
