"""Runs a method as the Python that it is, with its fields bound to a record."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from aetherion_core.assembly.layout import Layout
from aetherion_core.assembly.methods import DERIVATIVE, Method
from aetherion_core.assembly.netlist import Part, Word
from aetherion_core.compiled import Buffer


class _Fields:
    def __init__(self, layout: Layout, part: Part, words: Buffer) -> None:
        self.layout, self.netlist, self.part, self.words = layout, layout.diagram.netlist, part, words

    def read(self, name: str) -> list[float]:
        return [self.words[self.layout.slots[self.netlist.root(word)]] for word in self.part.words(name)]

    def write(self, name: str, values: list[float]) -> None:
        for word, value in zip(self.part.words(name), values, strict=True):
            lowest, highest = self.netlist.limits(word)
            if not math.isfinite(value):
                raise ValueError(f"the value for {name} is not finite")
            if not lowest <= value <= highest:
                raise ValueError(
                    f"it sets {name} to {value:.13g}, which must be from {lowest:g} to {highest:g}"
                )
            self.words[self.layout.slots[word]] = value


@contextmanager
def _flying(part: Part, fields: _Fields) -> Iterator[None]:
    part.sheet.store = fields
    try:
        yield
    finally:
        part.sheet.store = None


def run_in_python(layout: Layout, method: Method, words: Buffer) -> None:
    """Raises whatever the method does."""
    results: dict[Word, float] = {word: words[layout.slots[rest]] for word, rest in method.copies.items()}
    if not method.copies:
        with _flying(method.part, _Fields(layout, method.part, words)), np.errstate(divide="raise"):
            returned = getattr(method.part.component, method.kind)()
        if method.results:
            items = returned if isinstance(returned, tuple | list) else [returned]
            values = np.concatenate([np.ravel(np.asarray(item, float)) for item in items])
            if len(values) != len(method.results):
                raise ValueError(f"{method.kind} must return {len(method.results)} values, not {len(values)}")
            if (~np.isfinite(values) if method.kind == DERIVATIVE else np.isnan(values)).any():
                raise ValueError(f"the result of {method.kind} is not finite")
            results = dict(zip(method.results, values, strict=True))
    for word, value in results.items():
        words[layout.slots[word]] = value
