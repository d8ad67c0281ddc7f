"""A system's trim, from its Unknowns and Conditions, and the inputs that start from it."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from aetherion_core.assembly.diagram import Diagram
from aetherion_core.assembly.layout import Layout
from aetherion_core.assembly.messages import as_text
from aetherion_core.assembly.netlist import Word
from aetherion_core.assembly.rewriter import define
from aetherion_core.assembly.script import Dispatch, Script
from aetherion_core.compiled import compiled, inlined, words_of
from aetherion_core.kernel import trim
from aetherion_core.kernel.lifecycle import MOST_SEEDS
from aetherion_core.modelling.fields import CONDITION, INPUT, PARAMETER, STATE, UNKNOWN
from aetherion_core.modelling.places import ModelError


class Seed(NamedTuple):
    """`word` starts at `source`, if it is still at its default."""

    word: Word
    source: Word


def switch_slot(layout: Layout, word: Word) -> int:
    switch = layout.diagram.netlist.switch_of(word)
    if switch in layout.signals:
        raise ModelError(
            layout.diagram.netlist.place(word), "`when` must be a parameter, or a state that prepare sets."
        )
    return layout.slots[switch] if switch else trim.ALWAYS


def rests(diagram: Diagram) -> dict[Word, Word | float]:
    return {state: rest for state in diagram.states if (rest := diagram.netlist.rest_of(state))}


def seeds(diagram: Diagram) -> list[Seed]:
    """An input that follows something hands that on to what drives it, through any lag."""
    netlist, found, resting = diagram.netlist, dict[Word, Word](), rests(diagram)
    for word in netlist.words(INPUT):
        options = netlist.field(word).options
        if isinstance(followed := options.get("follows", options.get("trim")), str):
            root, passed = netlist.root(word), set()
            while root not in passed and root in resting:
                passed.add(root)
                root = netlist.rest_of(root) or root
            source = netlist.root(netlist.find(followed, word))
            if source in diagram.producers:
                raise ModelError(
                    netlist.place(word), f"{word.field} can follow only a parameter, state or Unknown."
                )
            if root not in diagram.producers and netlist.field(root).kind not in (
                STATE,
                PARAMETER,
                UNKNOWN,
            ):
                found.setdefault(root, source)
    if len(found) > MOST_SEEDS:
        raise ModelError(netlist.system.place, f"at most {MOST_SEEDS} inputs can follow something.")
    return [Seed(*pair) for pair in found.items()]


class Trim:
    def __init__(self, dispatch: Dispatch) -> None:
        self.dispatch, self.layout = dispatch, dispatch.rewriter.layout
        self.netlist = netlist = self.layout.diagram.netlist
        self.unknowns, conditions = list(netlist.words(UNKNOWN)), list(netlist.words(CONDITION))
        if bool(self.unknowns) != bool(conditions):
            cause = f"the trim has {len(self.unknowns)} Unknowns and {len(conditions)} Conditions."
            raise ModelError(netlist.system.place, f"{cause} It needs as many of each.")
        self.function = (
            self._function(conditions) if conditions else inlined(define("trim", "model", ["return 0"], {}))
        )

    def _held_inputs(self) -> Iterator[tuple[Word, Word | float]]:
        for word in self.netlist.words(INPUT, PARAMETER):
            held = self.netlist.field(word).options.get("trim")
            if held is not None:
                value = (
                    self.netlist.root(self.netlist.find(held, word)) if isinstance(held, str) else float(held)
                )
                if self.netlist.root(word) != value:
                    yield self.netlist.root(word), value

    def _fault(self, part: str, template: str) -> int:
        def value(found: re.Match[str]) -> str:
            root = self.netlist.root(Word(part, found[1]))
            is_stored = found[1] in self.netlist.parts[part].fields and root not in self.layout.signals
            return f"{{word {self.layout.slots[root]}}}" if is_stored else found[0]

        return self.dispatch.rewriter.messages.add(re.sub(r"\{\{(\w+)\}", value, as_text(template)))

    def _row(self, word: Word) -> tuple[Any, ...]:
        field: Any = self.netlist.field(word)
        (lowest, highest), name = field.limits, self.netlist.label(word)
        too_low = field.too_low or f"There is no trim: it needs {name} below {lowest:g}."
        too_high = field.too_high or f"There is no trim: it needs {name} above {highest:g}."
        faults = (self._fault(word.part, too_low), self._fault(word.part, too_high))
        return (
            self.layout.slots[word],
            switch_slot(self.layout, word),
            *faults,
            lowest,
            highest,
            field.longest_move,
        )

    def _counts(self, word: Word) -> str:
        slot = switch_slot(self.layout, word)
        return f"(words[{slot}] != 0.0)" if slot != trim.ALWAYS else "True"

    def _function(self, conditions: list[Word]) -> Any:
        held = dict(self._held_inputs())
        script = Script(self.dispatch, {**rests(self.layout.diagram), **held})
        script.compute(conditions)
        script.add("count = 0")
        for word in conditions:
            script.add(f"if {self._counts(word)}: results[count] = {self.layout.text(word)}; count += 1")
        each_guesses = [self.netlist.field(word).guesses for word in self.unknowns]  # type: ignore[attr-defined]
        guesses = [
            [g[min(row, len(g) - 1)] for g in each_guesses] for row in range(max(map(len, each_guesses)))
        ]
        owner = self.netlist.parts[self.unknowns[0].part]
        names = ", ".join(map(self.netlist.label, self.unknowns))
        no_balance = getattr(
            owner.component, "no_balance", f"There is no trim: no balance of {names} was found."
        )
        kept = "".join(f"{self.layout.text(word)}, " for word in held if word not in self.layout.signals)
        lines = [
            "words = words_of(model)",
            "if {} != {}:".format(
                *(" + ".join(map(self._counts, words)) for words in (self.unknowns, conditions))
            ),
            f"    return {self._fault(owner.name, 'The trim needs as many Unknowns as Conditions.')}",
            f"kept = ({kept})",
            f"fault = solve(imbalance, model, unknowns, guesses, {self._fault(owner.name, no_balance)})",
            f"({kept}) = kept" if kept else "pass",
            "return fault",
        ]
        namespace = {
            "words_of": words_of,
            "solve": trim.trim,
            "imbalance": script.function("imbalance", "words, results", compiled),
            "unknowns": np.array(list(map(self._row, self.unknowns)), np.dtype((np.record, trim.UNKNOWN))),
            "guesses": np.array(guesses, float),
        }
        return inlined(define("trim", "model", lines, namespace))
