"""aetherion dml ..."""

import json
from pathlib import Path
from typing import Annotated

import typer

from aetherion_core.cli import options
from aetherion_core.errors import AetherionError

DeckFile = Annotated[Path, typer.Argument(metavar="FILE", help="A DAVE-ML deck.")]


def check(files: Annotated[list[Path], typer.Argument(metavar="FILE...")]) -> None:
    """Run the decks' own check cases. Exits 1 on any miss."""
    from aetherion_core.daveml import Deck

    all_passed = True
    for path in files:
        try:
            deck = Deck(path)
            results = deck.check()
        except (AetherionError, OSError) as error:
            print(error)
            all_passed = False
            continue
        misses = [result for result in results if not result.passed]
        for miss in misses:
            print(f"{path}:{miss.expected.line}: MISS {miss}")
        tally = f"{len(results) - len(misses)} of {len(results)} values pass"
        print(f"{path}: {tally if results else 'no check cases'}")
        all_passed &= not misses
    raise typer.Exit(0 if all_passed else 1)


def info(file: DeckFile) -> None:
    """List a deck's inputs, outputs and tables."""
    from aetherion_core.cli.display import show_table
    from aetherion_core.daveml import Deck

    deck = Deck(file)
    print(f"{deck.name}: {len(deck.variables)} variables, {len(deck.definitions.check_cases)} check cases\n")
    inputs, outputs = ([deck.variables[var_id] for var_id in group] for group in (deck.inputs, deck.outputs))
    show_table(
        ("varID", "name", "units", "initial"),
        ((v.var_id, v.name, v.units, v.initial_value) for v in inputs),
        "Inputs",
    )
    show_table(("varID", "name", "units"), ((v.var_id, v.name, v.units) for v in outputs), "Outputs")
    rows = []
    for var_id, lookup in deck.tables.items():
        axes = zip(lookup.arguments, lookup.table.coordinates, strict=True)
        over = ", ".join(
            f"{a.var_id} ({points.min():g} to {points.max():g}, {a.interpolate})" for a, points in axes
        )
        size = " x ".join(map(str, lookup.table.values.shape)) + (
            "" if lookup.table.points is None else " ungridded"
        )
        rows.append((var_id, lookup.name, size, over))
    show_table(("varID", "function", "size", "over"), rows, "Tables")


def evaluate(
    file: DeckFile,
    values: Annotated[
        list[str] | None, typer.Argument(metavar="VARID=VALUE...", help="In the deck's own units.")
    ] = None,
    output: Annotated[
        list[str] | None, typer.Option(help="A variable to show, in place of the outputs.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Evaluate a deck."""
    from aetherion_core.daveml import Deck

    deck = Deck(file)
    by_name = {deck.variables[var_id].name: var_id for var_id in deck.inputs}
    settings = options.settings(values)
    var_ids = [name if name in deck else by_name.get(name, name) for name in settings]
    options.require_distinct(var_ids)
    given = dict(zip(var_ids, settings.values(), strict=True))
    results = deck.evaluate(given, output or None)
    if as_json:
        print(json.dumps(results))
    else:
        print(
            "\n".join(
                f"{var_id} = {value:.12g} {deck.variables[var_id].units}".rstrip()
                for var_id, value in results.items()
            )
        )


def plot(
    file: DeckFile,
    table: Annotated[
        str | None, typer.Argument(help="The table's varID or name; by default the first.")
    ] = None,
    held: Annotated[
        list[str] | None, typer.Argument(metavar="VARID=VALUE...", help="Inputs of the table to hold.")
    ] = None,
    out: Annotated[Path, typer.Option("--out", "-o", help="A .png, .svg or .pdf file.")] = Path("table.png"),
) -> None:
    """Draw one of a deck's tables."""
    from aetherion_core.daveml import Deck
    from aetherion_core.files import require_suffix, require_writable
    from aetherion_core.studies import plots
    from aetherion_core.studies.results.tables import FIGURE_SUFFIXES

    require_suffix(out, FIGURE_SUFFIXES)
    require_writable([out], [file])
    deck = Deck(file)
    if not deck.tables:
        raise AetherionError(f"{file} has no tables.")
    plots.save(plots.deck_table(deck, table or next(iter(deck.tables)), options.settings(held)), out)
    print(f"Wrote {out}")


def export(
    file: DeckFile,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", help="The .fmu file; by default named for the deck.")
    ] = None,
    platform: options.Platforms = None,
) -> None:
    """Make a standalone FMU of a deck, once its check cases pass in the compiled code."""
    from aetherion_core.builds import export_deck
    from aetherion_core.cli.display import note, working
    from aetherion_core.files import require_writable

    out = out or Path(f"{file.stem}.fmu")
    require_writable([out], [file])
    with working("Exporting"):
        export_deck(file, out, platform or ["host"], note)
