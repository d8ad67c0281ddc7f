"""Puts a model together from its blueprint and decks: the entry points, and the C header that names them."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from aetherion_core.daveml import Deck
from aetherion_core.daveml.binding import Binding
from aetherion_core.fmi.ports import Blueprint
from aetherion_core.kernel import calls, checkpoint, faults
from aetherion_core.kernel.entries import Tables, entry_points
from aetherion_core.kernel.layout import Layout
from aetherion_core.vehicles import VEHICLES


def _c_strings(name: str, texts: Iterable[str]) -> str:
    """Every byte is escaped, so that no name from a deck can become code."""
    literals = ('"' + "".join(f"\\{byte:03o}" for byte in text.encode()) + '"' for text in texts)
    return f"static const char *const {name}[] = {{{', '.join(literals)}}};"


class DeckFile(NamedTuple):
    path: Path
    name: str  # under resources/
    content: bytes  # read once, so that an edit during the build cannot get into it


class Assembly:
    def __init__(self, blueprint: Blueprint, decks: Mapping[str, DeckFile], build: str) -> None:
        # Closures do not pickle, so the compiler's process assembles the model again.
        self.job = partial(_describe, blueprint, decks, build)
        self._decks = {deck.name: deck.content for deck in decks.values()}
        bindings = {
            role: Binding(Deck(deck.path, deck.content), blueprint.bindings) for role, deck in decks.items()
        }
        self.vehicle = VEHICLES[blueprint.vehicle](blueprint.ports, bindings)
        self.layout = Layout(self.vehicle.ports, self.vehicle.storage)

        contents = [
            f"{role}={binding.deck.definitions.fingerprint()}" for role, binding in sorted(bindings.items())
        ]
        choices = [f"{name}={choice}" for name, choice in sorted(blueprint.bindings.items())]
        template, fields = checkpoint.describe(
            self.layout, blueprint.name, " ".join(contents + choices), build
        )
        sums = np.array(
            [(len(content), checkpoint.checksum_of(content)) for content in self._decks.values()], np.uint64
        )
        masks = calls.legal_mode_masks(blueprint.has_checkpoints, blueprint.has_derivatives)
        self._checkpoint_bytes = template.nbytes
        self.entries = entry_points(self.vehicle, self.layout, Tables(masks, template, fields, sums))

    def header(self, guid: str) -> str:
        def declaration(function: Callable[..., Any], arguments: str) -> str:
            # The C side only hands buffers over, so they are declared const whichever way the data go.
            types = (f"const {kind}" if kind.endswith("*") else kind for kind in arguments.split(", "))
            return f"int64_t {function.__name__}({', '.join(types)});"

        deck_sizes = ", ".join(str(len(deck)) for deck in self._decks.values())
        lines = [
            f'#define GUID "{guid}"',
            f"#define FAULT_VALUES_SLOT {self.layout.slots['session.fault_values'].start}",
            f"#define TIME_SLOT {self.layout.slots['clock.time_s'].start}",
            f"#define CHECKPOINT_BYTES {self._checkpoint_bytes}",
            f"typedef struct {{ double words[{self.layout.size}]; }} Record;",
            f"enum {{ {', '.join(f'CALL_{name}' for name in calls.NUMBERS)} }};",
            f"static const size_t DECK_BYTES[] = {{{deck_sizes}}};",
            _c_strings("DECKS", self._decks),
            _c_strings("MESSAGES", faults.MESSAGES),
            _c_strings("CALLS", calls.NUMBERS),
            _c_strings("MODES", calls.MODE_PHRASES),
            _c_strings("PORTS", (port.name for port in self.vehicle.ports)),
            *(declaration(function, arguments) for function, arguments in self.entries.items()),
        ]
        return "\n".join(lines) + "\n"


def _describe(*arguments: Any) -> tuple[dict[Callable[..., Any], str], dict[str, np.dtype]]:
    assembly = Assembly(*arguments)
    return assembly.entries, {"Record*": assembly.layout.dtype}
