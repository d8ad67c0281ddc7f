"""Reads MathML content markup into expressions."""

import math

import numpy as np

from aetherion_core.daveml.definitions import Expression
from aetherion_core.daveml.document import Document, Element, elements, named, tag
from aetherion_core.daveml.operators import OPERATORS

MAX_NESTING = 128
MAX_ELEMENTS = 200_000

_CONSTANTS = {
    "pi": math.pi,
    "exponentiale": math.e,
    "eulergamma": float(np.euler_gamma),
    "true": 1.0,
    "false": 0.0,
    "infinity": math.inf,
    "notanumber": math.nan,
}
_QUALIFIERS = {"root": ("degree", 2.0), "log": ("logbase", 10.0)}


class MathReader:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._elements_read = 0
        self._uses: dict[str, int] = {}

    def read(self, calculation: Element) -> tuple[Expression, dict[str, int]]:
        """The expression, and the line on which it first uses each varID."""
        self._document.allow(calculation, ("math",))
        self._uses = {}
        return self._content(self._document.only(calculation, "math"), 0), self._uses

    def _parts(self, element: Element) -> list[Element]:
        stray = "".join([element.text or "", *(child.tail or "" for child in element)]).strip()
        if stray:
            raise self._document.fault(element, f"stray text {stray[:40]!r} in <{tag(element)}>")
        return elements(element)

    def _content(self, wrapper: Element, depth: int) -> Expression:
        parts = self._parts(wrapper)
        if len(parts) != 1:
            raise self._document.fault(
                wrapper, f"<{tag(wrapper)}> needs one expression, and has {len(parts)}"
            )
        return self._expression(parts[0], depth + 1)

    def _expression(self, element: Element, depth: int) -> Expression:
        self._elements_read += 1
        if depth > MAX_NESTING:
            raise self._document.fault(element, f"MathML nesting is over the limit of {MAX_NESTING} levels")
        if self._elements_read > MAX_ELEMENTS:
            raise self._document.fault(
                element, f"the deck is over the limit of {MAX_ELEMENTS:,} MathML terms"
            )
        name = tag(element)
        if name == "ci":
            var_id = self._document.text(element)
            self._uses.setdefault(var_id, element.sourceline)
            return var_id
        if name == "cn":
            return self._number(element)
        if name in _CONSTANTS:
            return _CONSTANTS[name]
        if name == "piecewise":
            return self._piecewise(element, depth)
        if name == "apply" and len(elements(element)):
            return self._application(element, depth)
        if name == "semantics" and len(elements(element)):
            return self._expression(elements(element)[0], depth + 1)
        raise self._document.fault(element, f"MathML <{name}> is not supported here")

    def _number(self, element: Element) -> float:
        document = self._document
        document.choice(element, "base", ("10",))
        kind = document.choice(element, "type", ("real", "integer", "double", "e-notation", "rational"))
        if kind != "rational" and not (kind == "e-notation" and len(element)):
            return document.to_number(element, document.text(element))
        document.allow(element, ("sep",))
        first, second = (element.text or "").strip(), (document.only(element, "sep").tail or "").strip()
        if kind == "e-notation":
            return document.to_number(element, f"{first}e{second}")
        if document.to_number(element, second) == 0.0:
            raise document.fault(element, "a rational number has a zero denominator")
        return document.to_number(element, first) / document.to_number(element, second)

    def _piecewise(self, element: Element, depth: int) -> Expression:
        self._document.allow(element, ("piece", "otherwise"))
        operands = []
        for piece in named(element, "piece"):
            if len(self._parts(piece)) != 2:
                raise self._document.fault(piece, "<piece> needs a value and a condition")
            operands += [self._expression(part, depth + 1) for part in elements(piece)]
        if operands and not named(element, "otherwise"):
            return ("piecewise", *operands, math.nan)
        return ("piecewise", *operands, self._content(self._document.only(element, "otherwise"), depth))

    def _application(self, element: Element, depth: int) -> Expression:
        head, *rest = self._parts(element)
        name = tag(head)
        if not rest and name in ("piecewise", "apply", "ci", "cn"):
            return self._expression(head, depth + 1)
        if name in ("csymbol", "ci"):
            name = self._document.text(head) or head.get("definitionURL", "").rpartition("#")[2]
            if name != "atan2":
                raise self._document.fault(head, f"the foreign function {name!r} is not supported")
        elif name not in OPERATORS or name == "piecewise":
            raise self._document.fault(head, f"the MathML operator <{name}> is not supported")
        else:
            self._document.allow(head, ())
        qualifier, default = _QUALIFIERS.get(name, ("", 0.0))
        operands = [self._expression(part, depth + 1) for part in rest if tag(part) != qualifier]
        given = len(operands)
        if qualifier:
            operands += [self._content(part, depth) for part in named(element, qualifier)] or [default]
        if not given or not OPERATORS[name].fewest <= len(operands) <= OPERATORS[name].most:
            raise self._document.fault(element, f"<{name}> cannot take {given} operands")
        return (name, *operands)
