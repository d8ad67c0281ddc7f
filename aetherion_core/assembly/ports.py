"""A system's ports: what the description says of each, and the row by which the library finds it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from aetherion_core.assembly.layout import Layout
from aetherion_core.assembly.methods import rate_of
from aetherion_core.assembly.netlist import Word
from aetherion_core.assembly.trimming import rests
from aetherion_core.fmi import access
from aetherion_core.fmi.ports import Port
from aetherion_core.kernel.record import HELD_FRESH, STATES_FRESH
from aetherion_core.modelling.fields import CONDITION, INPUT, PARAMETER, UNKNOWN, element
from aetherion_core.modelling.places import ModelError


class Located(NamedTuple):
    port: Port
    slot: int
    role: int
    freshness: float
    is_direct: bool = False  # settable, and it acts between the samples
    followed_slot: int = -1  # of an input that ignores its default


def _per_second(unit: str) -> str:
    return f"{unit}2" if unit.endswith("/s") else f"{unit or 1}/s"


class Ports:
    """The declared ones, then the `state.*` and `held.*` locals that a linear model is made from."""

    def __init__(self, layout: Layout, starts: dict[Word, float], seeds: dict[Word, Word]) -> None:
        self.layout, self.diagram, self.netlist = layout, layout.diagram, layout.diagram.netlist
        self.starts, self.seeds = starts, seeds
        self.stand_ins = {self._option(word, "derivative_of") for word in self.netlist.ports.values()} - {""}
        self.all = [*(self._declared(*pair) for pair in self.netlist.ports.items()), *self._locals()]
        names = [located.port.name for located in self.all]
        for name in () if len(set(names)) == len(names) else (n for n in names if names.count(n) > 1):
            raise ModelError(self.netlist.system.place, f"two ports are named {name!r}. Rename a part.")

    def _option(self, word: Word, name: str) -> str:
        return element(self.netlist.field(word).options.get(name, ""), word.at)  # type: ignore[arg-type]

    @cached_property
    def _knowns(self) -> dict[Word, set[str]]:
        """For each input and continuous state, the ports that stand for it."""
        netlist = self.netlist
        knowns = {word: {name} for name, word in netlist.ports.items() if netlist.field(word).kind == INPUT}
        knowns.update({word: {f"state.{netlist.state_name(word)}"} for word in self.diagram.extra_states})
        for method in self.diagram.of_kind("adopt"):
            for state, sources in method.sources.items():
                knowns[state] = {netlist.names[source] for source in sources} & self.stand_ins
        return knowns

    @cached_property
    def _at_the_start(self) -> dict[Word, set[Word]]:
        diagram = self.diagram
        through = {state: {rest} for state, rest in rests(diagram).items() if isinstance(rest, Word)}
        free = {word for word in self.netlist.words(INPUT) if "trim" not in self.netlist.field(word).options}
        free -= {self.netlist.root(word) for word in set(self.netlist.words(INPUT)) - free}
        balanced = diagram.behind(self.netlist.words(CONDITION), through) & free
        through.update({unknown: set(balanced) for unknown in self.netlist.words(UNKNOWN)})
        for method in (*diagram.starters, *filter(diagram.is_previewed, diagram.samplers)):
            for word, sources in method.sources.items():
                through.setdefault(word, set()).update(sources)
        return through

    def _following(self, port: Port, word: Word) -> Port:
        now, at_first = (
            tuple(
                sorted(
                    {name for w in self.diagram.behind([word], through) for name in self._knowns.get(w, ())}
                )
            )
            for through in (None, self._at_the_start)
        )
        return replace(port, depends_on=now, starts_from=at_first)

    def _plain(self, name: str, word: Word, causality: str) -> Port:
        field, options = self.netlist.field(word), self.netlist.field(word).options
        return Port(
            name,
            causality,
            "discrete" if field.is_boolean else "continuous",
            self.netlist.unit(word),
            element(field.description, word.at),
            type="Boolean" if field.is_boolean else "Real",
            period=options.get("period", 0.0),
            nominal=options.get("nominal", 1.0),
        )

    def _declared(self, name: str, word: Word) -> Located:
        field, slot = self.netlist.field(word), self.layout.slots[word]
        if field.kind not in (INPUT, PARAMETER):
            rate_of_port = self._option(word, "derivative_of")
            port = self._plain(name, word, "local" if rate_of_port or name in self.stand_ins else "output")
            if name in self.stand_ins:
                return Located(port, slot, access.STATE, STATES_FRESH)
            is_moving = word in self.diagram.states  # between ticks it needs a preview
            freshness = self.diagram.freshness([word]) + is_moving
            return Located(
                self._following(replace(port, derivative_of=rate_of_port), word),
                slot,
                access.OUTPUT,
                freshness,
            )

        port, role = self._plain(name, word, field.kind.lower()), access.INPUT
        if field.kind == PARAMETER:
            is_tunable = field.options.get("tunable", False)
            port = replace(port, variability="tunable" if is_tunable else "fixed")
            role = access.TUNABLE if is_tunable else access.FIXED
        (lowest, highest), is_whole = self.netlist.limits(word), field.options.get("whole", False)
        start = self.starts.get(word, self.netlist.default(word))
        port = replace(port, start=start, minimum=lowest, maximum=highest, whole=is_whole)
        followed = self.seeds.get(word) if field.options.get("ignores_default") else None
        freshness, followed_slot = (
            self.diagram.left_fresh([word]),
            self.layout.slots[followed] if followed else -1,
        )
        return Located(port, slot, role, freshness, word in self.diagram.direct, followed_slot)

    def _locals(self) -> Iterator[Located]:
        layout, netlist = self.layout, self.netlist

        def local(prefix: str, word: Word, **changes: str) -> Port:
            port = self._plain(f"{prefix}.{netlist.state_name(word)}", word, "local")
            return replace(port, type="Real", variability="continuous", **changes)  # type: ignore[arg-type]

        for word in self.diagram.extra_states:
            state, rate = local("state", word), rate_of(word)
            yield Located(state, layout.slots[word], access.STATE, STATES_FRESH)
            meaning = f"Rate of change of {state.name}"
            port = Port(
                f"der({state.name})",
                "local",
                "continuous",
                _per_second(state.unit),
                meaning,
                derivative_of=state.name,
            )
            yield Located(self._following(port, rate), layout.slots[rate], access.OUTPUT, STATES_FRESH)
        for sampler, fields in layout.held.items():
            period = netlist.root(Word(sampler.part.name, "period_s"))
            port = Port(f"period.{sampler.part.name}", "local", "continuous", "s", "Time between its samples")
            yield Located(port, layout.slots[period], access.OUTPUT, HELD_FRESH)
            for word in (word for words in fields for word in words):
                if word not in self.diagram.states:
                    held = local("held", word, description="As the last sample left it")
                    yield Located(held, layout.slots[word], access.STATE, HELD_FRESH)
                following = local("next", word, description="What a sample now would make it")
                yield Located(following, layout.next[word], access.OUTPUT, STATES_FRESH)
