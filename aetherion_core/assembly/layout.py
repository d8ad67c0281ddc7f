"""Gives every word its place in the record.

    head | solver's scratch | published signals | states, work, plant's, laws' | next samples | spare

A checkpoint is the clock and the fourth part. The plant's words come first, so no sampled law moves them.
"""

import math
from collections.abc import Iterable

import numpy as np

from aetherion_core.assembly.diagram import Diagram
from aetherion_core.assembly.methods import REST, SAMPLE, Method, rate_of
from aetherion_core.assembly.netlist import Word
from aetherion_core.compiled import LANE_COUNT, doubles
from aetherion_core.dynamics import error_control, workspace
from aetherion_core.kernel import trim
from aetherion_core.kernel.record import FIRST_CLOCK_SLOT, HEAD, HEAD_SIZE, slots
from aetherion_core.modelling.fields import OUTPUT, UNKNOWN
from aetherion_core.modelling.places import ModelError

_CALLED_BY_NUMBER = (REST, SAMPLE, "start", "prepare")
_CLOCK_NAMES = {"clock.ahead_s": "sampler.since_tick_s"}  # as format 1 has it


def uses_record(method: Method) -> bool:
    """Whether it finds signals in the record. Any other is inlined, and has them in registers."""
    return method.part.is_law or method.kind in (*_CALLED_BY_NUMBER, "adopt", "on_crossing")


class Layout:
    def __init__(self, diagram: Diagram) -> None:
        self.diagram, netlist = diagram, diagram.netlist
        self.signals = {word: number for number, word in enumerate(sorted(diagram.producers, key=self._rank))}
        self.slots: dict[Word, int] = {}
        published, cached = self._published(), self._cached()

        has_body, states = bool(diagram.body), diagram.states
        in_stage = (*states, Word("clock", "time_s"), Word("clock", "elapsed_s"))
        self._in_stage = {word: place for place, word in enumerate(in_stage)}
        work, scratch = workspace.fields(max(diagram.coupled_count, 1), diagram.lone_count, has_body)
        unknown_count, crossing_count = len(list(netlist.words(UNKNOWN))), len(diagram.of_kind("crossing"))
        scratch_fields = [("radau", scratch), *doubles(before_crossing=len(states))] if states else []
        scratch_fields += [("trim", trim.scratch_fields(unknown_count))] if unknown_count else []
        work_fields = [("radau", work), ("control", error_control.WORK_FIELDS)] if states else []
        fields = [
            *HEAD,
            ("scratch", scratch_fields),
            *doubles(published=len(published), states=len(states), disarmed=crossing_count),
            ("tolerance", doubles("newton", "error") if states else []),
            ("work", work_fields + doubles(cached=len(cached))),
        ]
        self.dtype = np.dtype(_aligned(_without_empty(fields)))
        self._named = named = dict(slots(self.dtype))
        self.size = self.dtype.itemsize // 8
        for name, words in (("published", published), ("states", states), ("work.cached", cached)):
            self.slots.update(zip(words, named.get(name, ()), strict=True))
        first_work = min(
            (w.start for name, w in named.items() if name.startswith("work.")), default=self.size
        )
        self._work, first_saved = range(first_work, self.size), named.get("states", self._next(0)).start
        first_saved = min(first_saved, first_work)

        for word in netlist.words():
            self._store(netlist.root(word))
        self.since = {sampler: self._next(1).start for sampler in diagram.samplers}
        self.saved = range(first_saved, self.size)
        self.held = {sampler: self._held_fields(sampler) for sampler in diagram.samplers}
        held_words = [word for fields in self.held.values() for words in fields for word in words]
        self.next = dict(zip(held_words, self._next(len(held_words)), strict=True))
        spare_size = HEAD_SIZE - FIRST_CLOCK_SLOT + len(self.saved)
        self.spare = self._next(spare_size if diagram.waits_for_ticks else 0).start

    def _next(self, count: int) -> range:
        self.size += count
        return range(self.size - count, self.size)

    def _whole_fields(self, words: Iterable[Word]) -> list[Word]:
        fields = {word[:2] for word in words}
        return [word for word in self.signals if word[:2] in fields]

    def _rank(self, word: Word) -> tuple[int, str, int]:
        return list(self.diagram.netlist.parts).index(word.part), word.field, word.at

    def _published(self) -> list[Word]:
        diagram = self.diagram
        wanted = [*diagram.netlist.ports.values(), *map(rate_of, diagram.extra_states)]
        for method in filter(uses_record, diagram.methods):
            wanted += [*method.reads, *method.sources]
        return self._whole_fields(wanted)

    def _cached(self) -> list[Word]:
        netlist = self.diagram.netlist
        plant = (word for word in netlist.words() if not netlist.parts[word.part].is_law)
        return [word for word in plant if netlist.field(word).options.get("is_cache")]

    def _store(self, word: Word) -> None:
        if word not in self.slots and word not in self.signals:
            netlist = self.diagram.netlist
            words = netlist.parts[word.part].words(word.field)
            places = self._named.get(netlist.field(word).options.get("stored_as", "")) or self._next(
                len(words)
            )
            self.slots.update(zip(words, places, strict=True))

    def _held_fields(self, sampler: Method) -> list[list[Word]]:
        written = {word.field for word in sampler.sources}
        return [sampler.part.words(name) for name in sampler.part.fields if name in written]

    def is_output(self, word: Word) -> bool:
        return self.diagram.netlist.field(word).kind == OUTPUT

    def address(self, word: Word, in_record: bool) -> tuple[str, int]:
        """The buffer that has a root, and its index there."""
        if word in self.signals and not in_record and not self.diagram.producers[word].part.is_law:
            return "signals", self.signals[word]
        return "words", self.slots[word]

    def text(self, word: Word, in_record: bool = False) -> str:
        return "{}[{}]".format(*self.address(word, in_record))

    def lanes_of(self, word: Word) -> int | None:
        """For a word that differs between a step's stages: where the first has it."""
        if not self.diagram.states or word not in self._in_stage:
            return None
        return self._named["scratch.radau.stages"].start + LANE_COUNT * self._in_stage[word]

    def slopes_of(self, index: int) -> int:
        """The same for the rate of one of an increment's elements."""
        return self._named["scratch.radau.slopes"].start + LANE_COUNT * index

    def reading(self, word: Word, in_record: bool, suffix: str = "") -> str:
        """The text that reads a root. It may call `moving`. The buffers' and that name end in `suffix`."""
        (buffer, index), lanes = self.address(word, in_record), None if in_record else self.lanes_of(word)
        return (
            f"moving{suffix}({buffer}{suffix}, {index}, {lanes})" if lanes else f"{buffer}{suffix}[{index}]"
        )

    def defaults(self, starts: dict[Word, float]) -> np.ndarray:
        netlist, record = self.diagram.netlist, np.zeros(self.size)
        for word, slot in self.slots.items():
            if slot in self.saved and word not in netlist.drivers:
                record[slot] = starts.get(word, netlist.default(word) or 0.0)
        record[self._named["session.stop_time_s"].start] = math.inf
        return record

    def checkpoint_fields(self) -> dict[str, range]:
        netlist = self.diagram.netlist
        clock = {_CLOCK_NAMES.get(n, n): words for n, words in self._named.items() if n.startswith("clock.")}
        crossings = zip(self.diagram.of_kind("crossing"), self._named.get("disarmed", ()), strict=True)
        fields = {**clock, **{f"disarmed({m.part.name})": range(slot, slot + 1) for m, slot in crossings}}
        partly_wired = {word[:2] for word in netlist.drivers}
        for word, slot in self.slots.items():
            if slot not in self.saved or slot in self._work or word in netlist.drivers:
                continue
            field, options = netlist.field(word), netlist.field(word).options
            if "stored_as" not in options and (options.get("name") or word[:2] in partly_wired):
                name, count = netlist.names[word] or netlist.path(word), 1
            elif word.at == 0:
                name, count = options.get("stored_as") or f"{word.part}.{word.field}", field.size
            else:
                continue
            if name in fields or name == "work":
                raise ModelError(netlist.place(word), f"the name {name!r} is taken. Choose another.")
            fields[name] = range(slot, slot + count)
        fields.update({f"since({m.part.name})": range(slot, slot + 1) for m, slot in self.since.items()})
        return {**fields, "work": self._work}


def _aligned(fields: list) -> list:
    """The solver's lanes come first in its groups. They are quicker if none straddles two cache lines."""
    padded: list = []
    for field in fields:
        gap = -(np.dtype(padded).itemsize // 8) % LANE_COUNT if field[0] in ("scratch", "work") else 0
        padded += [*doubles(**{f"before_{field[0]}": gap})[:gap], field]
    return padded


def _without_empty(fields: list) -> list:
    """Numba cannot type a field of no size."""
    kept = [(f[0], _without_empty(f[1])) if isinstance(f[1], list) else f for f in fields]
    return [field for field in kept if np.dtype([field]).itemsize]
