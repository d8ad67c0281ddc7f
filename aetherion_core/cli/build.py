"""aetherion build."""

from pathlib import Path
from typing import Annotated

import typer

from aetherion_core.cli import options
from aetherion_core.errors import AetherionError


def build(
    script: Annotated[
        Path | None, typer.Argument(help="A Python file of components, or with a subclass of a slave.")
    ] = None,
    out: Annotated[Path, typer.Option("--out", "-o", help="The folder to write to.")] = Path("dist"),
    platform: options.Platforms = None,
    decks: Annotated[Path | None, typer.Option(help="Take all their decks from this folder.")] = None,
    include: Annotated[
        list[Path] | None, typer.Option(help="A file for a subclass's resources folder.")
    ] = None,
    name: Annotated[str | None, typer.Option(help="Build your own aircraft under this name.")] = None,
    aero: Annotated[Path | None, typer.Option(help="Its aerodynamic deck.")] = None,
    prop: Annotated[Path | None, typer.Option(help="Its propulsion deck, if it has an engine.")] = None,
    inertia: Annotated[Path | None, typer.Option(help="Its inertia deck.")] = None,
    bind: Annotated[
        list[str] | None,
        typer.Option(
            metavar="SIGNAL=VARID",
            help="Map a standard signal to its variables, with commas. VARID=NUMBER holds an input.",
        ),
    ] = None,
    inputs: Annotated[
        list[str] | None,
        typer.Option("--input", metavar="VARID", help="Make a deck's input a port, with an actuator."),
    ] = None,
    defaults: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="The default of one of its parameters."),
    ] = None,
) -> None:
    """Build the FMUs, a Python file, or your own aircraft."""
    from aetherion_core import builds
    from aetherion_core.cli.display import note, working
    from aetherion_core.files import require_writable

    platforms = platform or ["host"]
    if include and not script:
        raise AetherionError("--include goes with a Python file.")
    options.require_distinct(f"The resource {file.name}" for file in include or ())
    with working("Building"):
        if name and aero and inertia and not (script or decks):
            require_writable([out / f"{name}.fmu"], [aero, prop, inertia])
            choices = {
                key: text if (held := options.as_number(text)) is None else held
                for key, text in options.pairs(bind).items()
            }
            own = [var_id.strip() for text in inputs or () for var_id in text.split(",")]
            builds.build_aircraft(
                name, aero, prop, inertia, out, choices, options.settings(defaults), platforms, note, own
            )
        elif name or aero or prop or inertia or bind or inputs or defaults:
            raise AetherionError(
                "Your own aircraft needs --name, --aero and --inertia, and no script or --decks."
            )
        elif script:
            builds.build_file(script, out, platforms, decks, include or (), note)
        else:
            builds.build(out, platforms, decks, note)
