"""Reads a DAVE-ML 2.0 file into checked definitions."""

from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from aetherion_core import units
from aetherion_core.daveml.definitions import (
    CheckCase,
    DeckError,
    Definitions,
    Expectation,
    Variable,
    unknown_variable,
)
from aetherion_core.daveml.document import Document, Element, elements, named, prose, tag, unit_of
from aetherion_core.daveml.mathml import MathReader
from aetherion_core.daveml.table_reader import NOTES, TableReader
from aetherion_core.errors import AetherionError

MAX_VARIABLES = 20_000
ROUNDING_TOLERANCE = 1e-9  # relative, for a check that gives no <tol>

_INPUT_MARKS = ("isInput", "isControl", "isDisturbance", "isState")
_SECTIONS = (
    "fileHeader",
    "variableDef",
    "breakpointDef",
    "griddedTableDef",
    "ungriddedTableDef",
    "function",
    "checkData",
)


def read(path: Path, content: bytes) -> Definitions:
    document = Document(path, content)
    document.allow(document.root, _SECTIONS)
    variables = _variables(document)
    tables = TableReader(document, variables)
    for function in named(document.root, "function"):
        tables.attach(function)
    order = _evaluation_order(path, variables)
    names = [header.get("name", "").strip() for header in named(document.root, "fileHeader")]
    cases = _CheckReader(document, variables).cases()
    return Definitions(path, "".join(names) or path.stem, variables, order, cases)


def _variables(document: Document) -> dict[str, Variable]:
    definitions = named(document.root, "variableDef")
    if not 0 < len(definitions) <= MAX_VARIABLES:
        cause = f"the deck has {len(definitions):,} variables; the limit is 1 to {MAX_VARIABLES:,}"
        raise document.fault(document.root, cause)
    math_reader = MathReader(document)
    variables: dict[str, Variable] = {}
    for element in definitions:
        document.allow(
            element, (*NOTES, *_INPUT_MARKS, "calculation", "isOutput", "isStateDeriv", "isStdAIAA")
        )
        var_id = document.identifier(element, "varID")
        if var_id in variables:
            raise document.fault(
                element, f"varID {var_id!r} is also defined on line {variables[var_id].line}"
            )
        marks = set(map(tag, elements(element)))
        variable = variables[var_id] = Variable(
            var_id,
            element.get("name", var_id).strip(),
            unit_of(element),
            prose(element),
            element.sourceline,
            document.number(element, "initialValue"),
            *document.limits(element, "minValue", "maxValue"),
            marked_input=not marks.isdisjoint(_INPUT_MARKS),
            marked_output=not marks.isdisjoint(("isOutput", "isStateDeriv")),
            marked_state="isState" in marks,
            sign=element.get("sign", "").strip(),
            axis_system=element.get("axisSystem", "").strip(),
        )
        if "calculation" in marks:
            variable.calculation, variable.uses = math_reader.read(document.only(element, "calculation"))
    return variables


def _evaluation_order(path: Path, variables: dict[str, Variable]) -> tuple[str, ...]:
    for variable in variables.values():
        for var_id, line in variable.uses.items():
            if var_id not in variables:
                raise DeckError(path, line, unknown_variable(var_id, variables))
    try:
        return tuple(TopologicalSorter({name: v.uses for name, v in variables.items()}).static_order())
    except CycleError as error:
        cycle = error.args[1]
        shown = " -> ".join(cycle if len(cycle) <= 12 else [*cycle[:10], "...", cycle[-1]])
        raise DeckError(path, variables[cycle[0]].line, f"variables form a cycle: {shown}") from None


class _CheckReader:
    def __init__(self, document: Document, variables: dict[str, Variable]) -> None:
        self._document, self._variables = document, variables
        self._by_name = defaultdict(list)
        for variable in variables.values():
            self._by_name[variable.name].append(variable)

    def cases(self) -> tuple[CheckCase, ...]:
        sections = named(self._document.root, "checkData")
        for section in sections:
            self._document.allow(section, (*NOTES, "staticShot"))
        return tuple(self._case(shot) for section in sections for shot in named(section, "staticShot"))

    def _case(self, shot: Element) -> CheckCase:
        document = self._document
        document.allow(shot, (*NOTES, "checkInputs", "internalValues", "checkOutputs"))
        inputs = {}
        for signal in self._signals(shot, "checkInputs", is_input=True):
            variable = self._variables[signal.var_id]
            if variable.is_computed:
                cause = f"a check case sets {signal.var_id!r}, which the deck computes"
                raise DeckError(document.path, signal.line, cause)
            inputs[signal.var_id] = units.convert(signal.value, signal.units, variable.units)
        expectations = self._signals(shot, "checkOutputs", is_input=False)
        return CheckCase(shot.get("name", "").strip(), inputs, tuple(expectations))

    def _signals(self, shot: Element, group_name: str, is_input: bool) -> list[Expectation]:
        signals = []
        for group in named(shot, group_name):
            self._document.allow(group, ("signal",))
            signals += [self._signal(element, is_input) for element in named(group, "signal")]
        return signals

    def _signal(self, element: Element, is_input: bool) -> Expectation:
        document = self._document
        document.allow(element, ("signalName", "signalUnits", "varID", "signalID", "signalValue", "tol"))
        given_units = " ".join(document.text(e) for e in named(element, "signalUnits"))
        variable = self._variable(element, given_units, is_input)
        signal_units = given_units if given_units and variable.units else variable.units
        try:
            units.convert(0.0, signal_units, variable.units)
        except AetherionError as error:
            raise document.fault(element, f"check signal {variable.var_id!r}: {error}") from None
        value = document.to_number(element, document.text(document.only(element, "signalValue")))
        tolerances = [document.to_number(e, document.text(e)) for e in named(element, "tol")]
        tolerance = min(tolerances, default=ROUNDING_TOLERANCE * max(1.0, abs(value)))
        return Expectation(variable.var_id, signal_units, value, tolerance, element.sourceline)

    def _variable(self, signal: Element, signal_units: str, is_input: bool) -> Variable:
        by_id = named(signal, "varID", "signalID")
        name = self._document.text(by_id[0] if by_id else self._document.only(signal, "signalName"))
        if not by_id and name in self._by_name:  # names need not be unique
            return max(
                self._by_name[name],
                key=lambda v: (v.is_computed != is_input, v.units == signal_units, v.marked_output),
            )
        if name not in self._variables:
            raise self._document.fault(signal, unknown_variable(name, self._variables))
        return self._variables[name]
