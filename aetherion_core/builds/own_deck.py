"""Any deck as a standalone FMU."""

import re
from collections.abc import Iterable
from pathlib import Path

from aetherion_core.assembly.assembled import Assembly
from aetherion_core.assembly.packing import model_of
from aetherion_core.builds.release import write_archive
from aetherion_core.compiler.platforms import host, resolve
from aetherion_core.compiler.toolchain import Report, silent
from aetherion_core.components import BareDeck
from aetherion_core.daveml import Deck, DeckError
from aetherion_core.daveml.definitions import CheckCase
from aetherion_core.errors import AetherionError
from aetherion_core.files import Location
from aetherion_core.fmi import archive
from aetherion_core.fmi.library import Instance
from aetherion_core.fmi.model import compile_all
from aetherion_core.modelling import System


def export_deck(
    path: Location, out: Location, platforms: Iterable[str] = ("host",), report: Report = silent
) -> Path:
    """Write a deck as an FMU, but only if its check cases pass in the compiled code.

    Args:
        path: The deck.
        out: The .fmu file to write.
        platforms: Names such as "host", "win64" or "all".
        report: Is given a line at each stage.
    """
    if Path(out).suffix.lower() != ".fmu":
        raise AetherionError(f"The output must be a .fmu file, not {out}.")
    targets, deck = resolve(platforms), Deck(path)
    deck.require_passed(deck.check())  # no need to wait for the compiler to learn this
    if state := next((v for v in deck.variables.values() if v.needs_integrating), None):
        cause = f"{state.var_id!r} is a state (<isState>), which an exported deck does not integrate"
        raise DeckError(deck.path, state.line, f"{cause}. Mark it <isInput> instead, if the master does.")
    name = re.sub(r"\W|^(?=\d)", "_", Path(out).stem, flags=re.ASCII)[:100]
    system = System(name, BareDeck(deck), description=deck.name, stop_time_s=1.0)
    model = model_of(Assembly(system), has_flat_names=True)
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
