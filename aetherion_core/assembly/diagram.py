"""A system's methods, the order that they run in, and what depends on what."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import NamedTuple

from aetherion_core.assembly.methods import (
    DERIVATIVE,
    EVALUATE,
    MEASURE,
    QUESTIONS,
    REST,
    SAMPLE,
    Method,
    methods_of,
    rate_of,
)
from aetherion_core.assembly.netlist import Netlist, Word
from aetherion_core.kernel.record import HELD_FRESH, STATES_FRESH
from aetherion_core.modelling.fields import INPUT, PARAMETER
from aetherion_core.modelling.places import ModelError

_MOST_PARTS = 200


class Copy(NamedTuple):
    target: Word
    source: Word | float


class Diagram:
    def __init__(self, netlist: Netlist) -> None:
        if len(netlist.parts) > _MOST_PARTS:
            raise ModelError(netlist.system.place, f"a system can have at most {_MOST_PARTS} parts.")
        self.netlist = netlist
        self.methods = [method for part in netlist.parts.values() for method in methods_of(netlist, part)]
        # A signal is computed afresh wherever it is needed. Every other word is stored.
        self.producers = {w: m for m in self.of_kind(EVALUATE, *QUESTIONS) for w in m.sources}
        self._freshness: dict[Method, float] = {}
        for method in self.steps(self.producers):
            if isinstance(method, Method):
                self._freshness[method] = max(method.part.component.freshness, self.freshness(method.reads))
        for method in self.of_kind("prepare"):
            for word, place in method.flow.reads.items():
                root = netlist.root(word)
                if root in self.producers or self.may_change(root):
                    raise ModelError(place, f"prepare runs once, before {word.field} is known. Use start.")
        self.states, self.coupled_count, self.lone_count = self._ordered_states()
        self.extra_states = [word for word in self.states if not any(word in part for part in self.body)]
        for method in () if self.states else self.of_kind("crossing"):
            raise ModelError(method.place, "a crossing needs continuous states. Test the value in sample.")
        for method in () if self.states else self.of_kind(MEASURE):
            raise ModelError(method.place, "measure needs continuous states. Use sample.")

    def of_kind(self, *kinds: str) -> list[Method]:
        return [method for method in self.methods if method.kind in kinds]

    def may_change(self, word: Word) -> bool:
        """Whether the master may set it in flight."""
        field = self.netlist.field(word)
        is_open = field.kind == INPUT or (field.kind == PARAMETER and field.options.get("tunable", False))
        return is_open and self.netlist.ports.get(self.netlist.names[word]) == word

    def freshness(self, words: Iterable[Word]) -> float:
        """How much must be computed before the words can be read."""
        return max(
            (self._freshness[self.producers[w]] for w in words if w in self.producers), default=HELD_FRESH
        )

    @cached_property
    def _first_spoilt(self) -> dict[Word, float]:
        """The least freshness that a change in each word undoes."""
        found: dict[Word, float] = {}
        for method in self.of_kind(EVALUATE):
            freshness = self.freshness(method.sources)
            found.update({word: min(found.get(word, freshness), freshness) for word in method.reads})
        return found

    def left_fresh(self, changed: Iterable[Word]) -> float:
        """How much that has been computed still holds after these words change."""
        return (
            min((self._first_spoilt.get(word, STATES_FRESH) for word in changed), default=STATES_FRESH) - 1.0
        )

    def steps(
        self, wanted: Iterable[Word], copies: Mapping[Word, Word | float] | None = None
    ) -> list[Method | Copy]:
        """What to do, in order, to have the wanted words. Those in `copies` are taken from elsewhere."""
        steps: list[Method | Copy] = []
        done: set[Word | Method] = set()
        replaced = copies or {}

        def need(word: Word, waiting: tuple[tuple[Method, Word], ...]) -> None:
            if word in replaced:
                if word not in done:
                    done.add(word)
                    if isinstance(source := replaced[word], Word):
                        need(source, ())
                    steps.append(Copy(word, source))
            elif (method := self.producers.get(word)) and method not in done:
                if any(method is other for other, _ in waiting):
                    raise self._loop_error(method, (*waiting, (method, word)))
                for read in method.reads:
                    need(read, (*waiting, (method, word)))
                done.add(method)
                steps.append(method)
                steps.extend(Copy(w, replaced[w]) for w in method.sources if w in replaced and w in done)

        for word in wanted:
            need(word, ())
        return steps

    def _loop_error(self, method: Method, chain: tuple[tuple[Method, Word], ...]) -> ModelError:
        netlist, first = self.netlist, [other for other, _ in chain].index(method)
        links = [word for _, word in chain[first + 1 :]]
        inputs = [
            w for link in links for w in netlist.driven.get(link, ()) if w.part in {x.part for x in links}
        ]
        blamed = max(inputs, key=lambda word: netlist.parts[word.part].is_users)
        route = " -> ".join(link.part for link in (*links[::-1], links[-1]))
        return ModelError(
            netlist.place(blamed),
            f"{netlist.label(blamed)} closes an algebraic loop: {route}. "
            "Each needs the one before it at the same instant. "
            "Break it: set an output in sample, or put a State, such as a lag, in the way.",
        )

    def behind(self, words: Iterable[Word], through: Mapping[Word, set[Word]] | None = None) -> set[Word]:
        """The stored words that these follow at once. `through` says how to go on from some of those."""
        seen, waiting = set(words), list(words)
        while waiting:
            word = waiting.pop()
            sources = (
                self.producers[word].sources[word] if word in self.producers else (through or {}).get(word)
            )
            waiting += (sources or set()) - seen
            seen.update(sources or ())
        return {word for word in seen if word not in self.producers}

    @cached_property
    def body(self) -> list[list[Word]]:
        """The rigid body's velocity, rates, position and attitude, if there is one."""
        parts = [p for p in self.netlist.parts.values() if any(f.is_attitude for f in p.fields.values())]
        if len(parts) > 1:
            raise ModelError(self.netlist.system.place, "a system can have only one rigid body.")
        return [part.words(name) for part in parts for name in part.integrated]

    def _ordered_states(self) -> tuple[list[Word], int, int]:
        """As dynamics/workspace.py wants them, with the counts of the coupled and of the lone ones."""
        velocity, rates, position, attitude = self.body or ([], [], [], [])
        parts = [method.part for method in self.of_kind(DERIVATIVE)]
        vectors = [part.words(name) for part in parts for name in part.integrated]
        every = {word for words in vectors for word in words}
        coupled, lone = velocity + rates, list[Word]()
        for words in (words for words in vectors if words not in self.body):
            is_tally = self.netlist.field(words[0]).options.get("is_tally")
            is_lone = is_tally or all(self.behind([rate_of(word)]) & every <= {word} for word in words)
            (lone if is_lone and coupled else coupled).extend(words)
        return coupled + position + attitude + lone, len(coupled), len(lone)

    @cached_property
    def samplers(self) -> list[Method]:
        """At one instant, each runs after those that feed it. In a ring, the order of the parts decides."""
        waiting, ordered = self.of_kind(SAMPLE), []
        feeds: Callable[[Method, Method], bool] = lambda a, b: bool(  # noqa: E731
            a is not b and self.behind(b.reads) & a.sources.keys()
        )
        while waiting:
            ready = (method for method in waiting if not any(feeds(other, method) for other in waiting))
            ordered.append(waiting.pop(waiting.index(next(ready, waiting[0]))))
        return ordered

    @cached_property
    def starters(self) -> list[Method]:
        """The plant's first, then each law's in the order of the samples."""
        rank = {method.part: place for place, method in enumerate(self.samplers)}
        return sorted(self.of_kind(REST, "start"), key=lambda method: rank.get(method.part, -1))

    def is_previewed(self, sampler: Method) -> bool:
        """Outputs that `start` does not set begin with what the first sample will give."""
        started = {w for m in self.of_kind("start") if m.part is sampler.part for w in m.sources}
        return not any(self.netlist.field(word).kind == "Output" for word in started)

    def acts_at_once(self, sensor: Method) -> bool:
        """Whether its readings reach the states other than through a sample."""
        moving = (word for method in self.of_kind(DERIVATIVE, "crossing") for word in method.reads)
        return bool(self.behind(moving) & sensor.sources.keys())

    @cached_property
    def direct(self) -> set[Word]:
        """What the master can set that acts between the samples."""
        others = (
            m for m in self.methods if m.kind not in (EVALUATE, SAMPLE, REST, "start", "prepare", "adopt")
        )
        return set(filter(self.may_change, self.behind([word for method in others for word in method.reads])))

    @cached_property
    def waits_for_ticks(self) -> bool:
        """Whether there are samples, and every command reaches the states only through one."""
        fields = map(self.netlist.field, self.direct)
        commands = (f for f in fields if f.kind == INPUT and not f.options.get("is_disturbance"))
        return bool(self.samplers) and not any(commands)
