"""Any deck as a standalone FMU."""

import re
from collections.abc import Iterable
from pathlib import Path

from aetherion_core.builds.release import Report, compile_all, silent, write_archive
from aetherion_core.compiler.platforms import host, resolve
from aetherion_core.daveml import Deck, DeckError
from aetherion_core.daveml.definitions import CheckCase
from aetherion_core.errors import AetherionError
from aetherion_core.files import Location
from aetherion_core.fmi import archive
from aetherion_core.fmi.library import Instance
from aetherion_core.fmi.model import Model
from aetherion_core.fmi.ports import Blueprint
from aetherion_core.vehicles.bare_deck import deck_ports


def export_deck(
    path: Location, out: Location, platforms: Iterable[str] = ("host",), report: Report = silent
) -> Path:
    """Write the FMU `out`, but only if the deck's check cases pass in the compiled code."""
    if Path(out).suffix.lower() != ".fmu":
        raise AetherionError(f"The output must be a .fmu file, not {out}.")
    targets, deck = resolve(platforms), Deck(path)
    deck.require_passed(deck.check())  # no need to wait for the compiler to learn this
    if state := next((v for v in deck.variables.values() if v.needs_integrating), None):
        cause = f"{state.var_id!r} is a state (<isState>), which an exported deck does not integrate"
        raise DeckError(deck.path, state.line, f"{cause}. Mark it <isInput> instead, if the master does.")
    blueprint = Blueprint(
        name=re.sub(r"\W|^(?=\d)", "_", Path(out).stem, flags=re.ASCII)[:100],
        description=deck.name,
        vehicle="bare_deck",
        ports=deck_ports(deck),
        decks={"deck": str(deck.path.absolute())},
        stop_time_s=1.0,
        naming_convention="flat",
    )
    model = Model(blueprint)
    compile_all([model], list({*targets, host()}), report)
    library, references = model.load(), {port.name: reference for reference, port in enumerate(model.ports)}

    def evaluate(case: CheckCase) -> dict[str, float]:
        instance, wanted = Instance(library), [expected.var_id for expected in case.expectations]
        instance.call("EnterInitializationMode")
        instance.set_reals([references[var_id] for var_id in case.inputs], list(case.inputs.values()))
        return dict(zip(wanted, instance.get_reals([references[var_id] for var_id in wanted]), strict=True))

    results = deck.check(evaluate)
    deck.require_passed(results)
    report(
        f"{len(results)} checked values pass in the compiled code"
        if results
        else "The deck has no check cases"
    )
    return write_archive(Path(out), archive.standalone(model, targets), report)
