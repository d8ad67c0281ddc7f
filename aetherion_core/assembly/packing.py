"""From an assembled system to the model that archives are made from."""

from collections.abc import Iterator
from pathlib import Path

from aetherion_core.assembly.assembled import Assembly
from aetherion_core.assembly.netlist import is_structured
from aetherion_core.assembly.tables import filled
from aetherion_core.cache import digest
from aetherion_core.compiler import toolchain
from aetherion_core.components.decks import DeckPart
from aetherion_core.daveml.binding import Binding
from aetherion_core.fmi import calls, entries, header
from aetherion_core.fmi.model import Model, guid_of, require_identifier
from aetherion_core.fmi.ports import Blueprint
from aetherion_core.kernel import checkpoint
from aetherion_core.modelling import System
from aetherion_core.modelling.fields import INPUT

_DEFAULT_STEP_S, _DEFAULT_STOP_TIME_S = 0.02, 180.0


def bindings_of(system: System) -> Iterator[tuple[str, Binding]]:
    """The decks that the parts were made from, each with its role."""
    for name, part in system.parts.items():
        if isinstance(part, DeckPart):
            yield from ((role or name, binding) for role, binding in part.bindings.items())


def _decks(assembly: Assembly) -> dict[str, bytes]:
    decks: dict[str, bytes] = {}
    for role, binding in bindings_of(assembly.system):
        deck = binding.deck
        deck.require_passed(deck.check())
        is_taken = decks.get(deck.path.name, deck.content) != deck.content
        decks[f"{role}_{deck.path.name}" if is_taken else deck.path.name] = deck.content
    return decks


def _contents(assembly: Assembly) -> str:
    """What a checkpoint must have been made with. Format 1 fixes the decks' part of this text."""
    bindings = sorted(bindings_of(assembly.system), key=lambda pair: pair[0])
    choices = {name: choice for _, binding in bindings for name, choice in binding.choices.items()}
    own_fields = (
        f"{part.name}.{name}:{field.kind}{field.shape}{field.unit}"
        for part in assembly.netlist.parts.values()
        for name, field in part.fields.items()
        if part.is_users and not (field.kind == INPUT and part.words(name)[0] in assembly.netlist.drivers)
    )
    decks = (f"{role}={binding.fingerprint()}" for role, binding in bindings)
    return " ".join(
        [*decks, *(f"{name}={choice}" for name, choice in sorted(choices.items())), *sorted(own_fields)]
    )


def _blueprint(assembly: Assembly, has_checkpoints: bool, has_flat_names: bool) -> Blueprint:
    system, ports = assembly.system, tuple(located.port for located in assembly.ports)
    periods_s = (
        assembly.netlist.default(assembly.netlist.root(m.part.words("period_s")[0]))
        for m in assembly.layout.since
    )
    is_flat = has_flat_names or not all(is_structured(port.name) for port in ports)
    return Blueprint(
        system.name,
        system.description,
        ports,
        system.stop_time_s or _DEFAULT_STOP_TIME_S,
        system.step_s or min(periods_s, default=_DEFAULT_STEP_S),
        has_checkpoints,
        "flat" if is_flat else "structured",
    )


def model_of(
    assembly: Assembly, has_checkpoints: bool = True, has_flat_names: bool = False, compiles_laws: bool = True
) -> Model:
    name, layout = assembly.system.name, assembly.layout
    require_identifier(name)
    blueprint, decks = _blueprint(assembly, has_checkpoints, has_flat_names), _decks(assembly)
    laws = assembly.law_unit() if compiles_laws else None
    units = (entries.kernel_unit(), assembly.plant_unit(), *filter(None, [laws]))
    # The compiler's version changes no result, so a checkpoint's build leaves it out.
    build = digest([toolchain.sources_digest(), name, repr(layout.dtype), *decks.values()])
    blank, fields = checkpoint.describe(layout.checkpoint_fields(), name, _contents(assembly), build)
    tables = assembly.tables() | dict([
        filled(checkpoint.blank_checkpoint, blank),
        filled(checkpoint.checkpoint_fields, fields),
        filled(calls.legal_modes, calls.legal_mode_masks(has_checkpoints)),
        filled(entries.deck_sums, ((len(deck), entries.deck_sum(deck)) for deck in decks.values())),
    ])  # fmt: skip
    declarations = [*units[0].declarations, *([] if laws else [header.laws_stand_in(not compiles_laws)])]
    names = [port.name for port in blueprint.ports]
    text = header.header(layout.size, tables, decks, assembly.messages.texts, names, declarations)
    source = Path(header.__file__).with_name("fmi2.c").read_bytes()
    key = digest([toolchain.tools_digest(), build, *(unit.key for unit in units), text, repr(blueprint)])
    c_files = {"model.h": f'#define GUID "{guid_of(key)}"\n{text}'.encode(), "fmi2.c": source}
    return Model(blueprint, key, decks, toolchain.Recipe(units, c_files))
