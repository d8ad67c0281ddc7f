"""The tables that tell the kernel about one system. kernel/tables.py has their columns."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from aetherion_core.assembly.layout import Layout
from aetherion_core.assembly.netlist import Word
from aetherion_core.assembly.ports import Located
from aetherion_core.assembly.script import Dispatch
from aetherion_core.assembly.trimming import switch_slot
from aetherion_core.compiled import mark_of
from aetherion_core.fmi import access, calls
from aetherion_core.kernel import tables
from aetherion_core.kernel.record import STALE
from aetherion_core.modelling.fields import INPUT, PARAMETER


def filled(table: Any, rows: Iterable[Any]) -> tuple[str, np.ndarray]:
    """A linked table's symbol, and its contents."""
    _, symbol, row = mark_of(table)
    return symbol, np.array(rows if isinstance(rows, np.ndarray) else list(rows), row)


def _restarts(layout: Layout) -> list[tuple[int, int]]:
    """The runs of saved words that the master does not set."""
    settable = {layout.slots.get(word) for word in layout.diagram.netlist.words(INPUT, PARAMETER)}
    runs: list[list[int]] = []
    for slot in (slot for slot in layout.saved if slot not in settable):
        if runs and sum(runs[-1]) == slot:
            runs[-1][1] += 1
        else:
            runs.append([slot, 1])
    return [(first, count) for first, count in runs]


def _port_row(located: Located) -> tuple[Any, ...]:
    port, slot, role, freshness, is_direct, followed_slot = located
    limits = (port.minimum, port.maximum, port.period, port.nominal)
    return (
        slot,
        calls.TYPES.index(port.type),
        role,
        port.whole,
        is_direct,
        followed_slot,
        *limits,
        STALE if port.is_settable else freshness,
        freshness,
    )


def kernel_tables(
    dispatch: Dispatch, defaults: np.ndarray, ports: list[Located], seeds: dict[Word, Word]
) -> dict[str, np.ndarray]:
    layout, numbers = dispatch.rewriter.layout, dispatch.numbers
    diagram, netlist, slots = layout.diagram, layout.diagram.netlist, layout.slots
    started = {word for method in diagram.starters for word in method.sources}
    held: list[tuple[int, ...]] = []
    samplers = []
    for method in diagram.samplers:
        first, period = len(held), slots[netlist.root(Word(method.part.name, "period_s"))]
        held += [
            (slots[w[0]], layout.next[w[0]], len(w), layout.is_output(w[0])) for w in layout.held[method]
        ]
        timing = (period, layout.since[method], first, len(held), diagram.is_previewed(method))
        samplers.append(
            (numbers[method], *timing, diagram.freshness(method.reads), diagram.left_fresh(method.sources))
        )
    seed_rows = (
        (
            slots[word],
            slots[source],
            switch_slot(layout, source),
            source in started,
            netlist.field(word).kind == INPUT,
        )
        for word, source in seeds.items()
    )
    options = (
        (slots[word], netlist.field(word).options) for word in netlist.words(PARAMETER) if word in slots
    )
    absent = ((slot, given["if_absent"]) for slot, given in options if "if_absent" in given)
    waits, crosses = diagram.waits_for_ticks, bool(diagram.of_kind("crossing"))
    return dict([
        filled(tables.outline, [(layout.saved.start, len(layout.saved), layout.spare, waits, crosses)]),
        filled(tables.defaults, defaults),
        filled(tables.restarts, _restarts(layout)),
        filled(tables.seeds, seed_rows),
        filled(tables.preparers, ((numbers[method],) for method in diagram.of_kind("prepare"))),
        filled(tables.starters, ((numbers[m], diagram.freshness(m.reads)) for m in diagram.starters)),
        filled(tables.samplers, samplers),
        filled(tables.held, held),
        filled(tables.absent, absent),
        filled(access.port_table, map(_port_row, ports)),
    ])  # fmt: skip
