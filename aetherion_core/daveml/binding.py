"""Connects a deck to a simulation's signals by their AIAA S-119 names, converting units and signs."""

import math
from collections.abc import Iterable, Mapping
from difflib import SequenceMatcher

from aetherion_core import units
from aetherion_core.daveml import conventions
from aetherion_core.daveml.deck import Deck
from aetherion_core.daveml.definitions import DeckError, Variable
from aetherion_core.daveml.graph import Graph, Node
from aetherion_core.daveml.lowering import lower, upstream
from aetherion_core.daveml.signals import BY_NAME, CONTROLS, RESULTS, Signal
from aetherion_core.errors import AetherionError

_STANDARD_NAMES = {name.lower() for name in BY_NAME}
_RESULTS = {signal.name for signal in RESULTS}
_COMMANDS = {signal.name for signal in CONTROLS}


class Binding:
    """`choices` maps a signal's name to varIDs with commas between, or an input's varID to a number."""

    def __init__(self, deck: Deck, choices: Mapping[str, str | float] | None = None) -> None:
        self.deck = deck
        self.choices = choices or {}
        self.used_choices: set[tuple[str, str]] = set()  # each with a varID that a result depends on
        self._reversed: set[str] = set()

    def fingerprint(self) -> str:
        """The deck's, and the signals that were connected with the opposite sign, if there are any."""
        return " -".join([self.deck.definitions.fingerprint(), *sorted(self._reversed)])

    def find(self, signal: Signal, among: Iterable[Variable] | None = None) -> Variable | None:
        candidates = list(self.deck.variables.values() if among is None else among)
        chosen = self.choices.get(signal.name)
        if mapped := next((v for v in candidates if v.var_id == chosen), None):
            return mapped
        spellings = {name.lower() for name in (signal.name, *signal.aliases)}
        found = [v for v in candidates if spellings & {_plain_name(v), v.var_id.lower()}]
        found = [v for v in found if v.marked_output or v.marked_input] or found
        if len(found) > 1:
            cause = f"{signal.name} matches both {found[0].var_id!r} and {found[1].var_id!r}"
            raise DeckError(
                self.deck.path, found[1].line, f"{cause}. Choose with --bind {signal.name}=VARID."
            )
        return found[0] if found else None

    def _mapped(self, name: str) -> list[str]:
        chosen = self.choices.get(name)
        return chosen.split(",") if isinstance(chosen, str) else []

    def find_inputs(self, signal: Signal) -> list[Variable]:
        """A variable that is mapped to one signal does not answer to its name as another."""
        own = self._mapped(signal.name)
        taken = {var_id for name in self.choices.keys() - _RESULTS for var_id in self._mapped(name)} - set(
            own
        )
        free = [v for v in self.deck.variables.values() if not v.is_computed and v.var_id not in taken]
        return [v for v in free if v.var_id in own] or list(filter(None, [self.find(signal, free)]))

    def missing(self, signal: Signal, among: Iterable[str]) -> DeckError:
        """The error for a signal that nothing matches, with the variables most likely to be it."""
        candidates = sorted(
            (v for v in map(self.deck.variable, among) if _plain_name(v) not in _STANDARD_NAMES),
            key=lambda v: (not units.comparable(v.units, signal.units), -_likeness(signal, v)),
        )[:3]
        listed = ", ".join(f"{v.var_id!r} ({v.name}, {v.units or 'no unit'})" for v in candidates)
        cause = f"no variable is named {signal.name}. Likely candidates: {listed or 'none'}."
        line = candidates[0].line if candidates else 1
        return DeckError(self.deck.path, line, f"{cause} Map one with --bind {signal.name}=VARID.")

    def connect(
        self,
        graph: Graph,
        offered: Mapping[Signal, Node],
        wanted: Iterable[Signal],
        usual: Iterable[Signal] = (),
    ) -> list[Node]:
        """Nodes for the wanted signals. `usual` are the offered signals that such a deck mostly takes."""
        given = {
            var_id: graph.node(value)
            for var_id, value in self.choices.items()
            if not isinstance(value, str) and var_id in self.deck
        }
        unbound, choice_of = [], {var_id: var_id for var_id in given}
        for signal, node in offered.items():
            variables = self.find_inputs(signal)
            unbound += [] if variables else [signal]
            for variable in (v for v in variables if v.var_id not in given):
                if variable.needs_integrating and (signal.name in _COMMANDS or signal.is_own):
                    raise self._misfit(variable, signal, "it is a state (<isState>), not a command")
                given[variable.var_id] = self._converted(node, signal.units, variable.units, variable, signal)
                if variable.var_id in self._mapped(signal.name):
                    choice_of[variable.var_id] = signal.name
        sources = {signal: self._source(signal) for signal in wanted}
        var_ids = [variable.var_id for variable in sources.values() if variable]
        needed = upstream(self.deck.definitions, var_ids)
        self.used_choices.update((choice_of[v.var_id], v.var_id) for v in needed if v.var_id in choice_of)
        self.used_choices.update(
            (s.name, v.var_id) for s, v in sources.items() if v and self.choices.get(s.name) == v.var_id
        )
        loose = [v for v in needed if v.is_input and v.var_id not in given]
        self._refuse_loose_inputs(loose, unbound, set(usual))
        nodes = iter(lower(self.deck.definitions, graph, given, var_ids))
        return [
            self._converted(next(nodes), variable.units, signal.units, variable, signal)
            if variable
            else graph.node(signal.default or 0.0)
            for signal, variable in sources.items()
        ]

    def table_range(self, signal: Signal) -> tuple[float, float]:
        """How far the deck's tables and limits reach on an input, in the signal's units."""
        ranges = [self._range(variable, signal) for variable in self.find_inputs(signal)]
        return min((r[0] for r in ranges), default=-math.inf), max((r[1] for r in ranges), default=math.inf)

    def _range(self, variable: Variable, signal: Signal) -> tuple[float, float]:
        spans = [
            (
                max(a.minimum, -math.inf if a.extrapolates_below else float(points.min())),
                min(a.maximum, math.inf if a.extrapolates_above else float(points.max())),
            )
            for lookup in self.deck.tables.values()
            for a, points in zip(lookup.arguments, lookup.table.coordinates, strict=True)
            if a.var_id == variable.var_id
        ]
        low = max(variable.minimum, min((span[0] for span in spans), default=-math.inf))
        high = min(variable.maximum, max((span[1] for span in spans), default=math.inf))
        low, high = (units.convert(end, variable.units, signal.units) for end in (low, high))
        return (-high, -low) if self._is_reversed(variable, signal) else (low, high)

    def _source(self, signal: Signal) -> Variable | None:
        variable = self.find(signal)
        if variable is None and signal.default is None:
            raise self.missing(signal, (name for name, v in self.deck.variables.items() if not v.is_input))
        return variable

    def _refuse_loose_inputs(self, loose: list[Variable], unbound: list[Signal], usual: set[Signal]) -> None:
        """An input may rest at its initial value, unless it is a state or looks like a signal."""
        unbound = [signal for signal in unbound if not signal.is_own]
        for variable in loose:
            var_id = variable.var_id
            remedy = f"Map it with --bind SIGNAL={var_id}, or hold it with --bind {var_id}=NUMBER."
            if variable.needs_integrating:
                cause = f"{var_id!r} is a state (<isState>), which nothing integrates. {remedy}"
                raise DeckError(self.deck.path, variable.line, cause)
            fitting = [signal for signal in unbound if units.comparable(signal.units, variable.units)]
            likely = [signal for signal in fitting if signal in usual or _likeness(signal, variable) > 0.7]
            if likely or variable.initial_value is None:
                ranked = sorted(likely or fitting or unbound, key=lambda s: -_likeness(s, variable))[:3]
                cause = (
                    f"input {variable.var_id!r} ({variable.name}) is bound to no signal. Likely candidates: "
                    f"{', '.join(signal.name for signal in ranked) or 'none'}. {remedy} "
                    f"--input {var_id} makes it a port."
                )
                raise DeckError(self.deck.path, variable.line, cause)

    def _converted(self, node: Node, source: str, target: str, variable: Variable, signal: Signal) -> Node:
        if node.constant == 0.0 and units.parse(variable.units):  # NASA's rocket gives zero moments in N
            return node
        try:
            node = units.convert(node, source, target)
        except AetherionError as error:
            raise self._misfit(variable, signal, str(error)) from None
        if not self._is_reversed(variable, signal):
            return node
        self._reversed.add(signal.name)
        return -node

    def _is_reversed(self, variable: Variable, signal: Signal) -> bool:
        try:
            conventions.require_axes(signal, variable.axis_system)
            return conventions.is_reversed(signal, variable.sign)
        except AetherionError as error:
            raise self._misfit(variable, signal, str(error)) from None

    def _misfit(self, variable: Variable, signal: Signal, cause: str) -> DeckError:
        return DeckError(
            self.deck.path, variable.line, f"{variable.var_id!r} cannot be bound to {signal.name}: {cause}"
        )


def _plain_name(variable: Variable) -> str:
    """S-119 lets a name carry its units: angleOfAttack_deg, bodyAngularRate_rad_s_Roll."""
    return f"{variable.name}_".replace(f"_{variable.units}_", "_", 1).removesuffix("_").lower()


def _likeness(signal: Signal, variable: Variable) -> float:
    wanted = signal.name.lower()
    names = (variable.name.lower(), variable.var_id.lower())
    return max(1.0 if wanted in name else SequenceMatcher(None, wanted, name).ratio() for name in names)
