"""The `aetherion` command. Each command imports what it needs when it runs, so that --help is quick."""

import atexit
import gc
import signal
import sys
from collections.abc import Sequence
from typing import Annotated, Any

import typer

from aetherion_core import __version__
from aetherion_core.cli import build, dml, flights, trims
from aetherion_core.errors import AetherionError

_PLAIN: dict[str, Any] = {
    "no_args_is_help": True,
    "add_completion": False,
    "rich_markup_mode": None,
    "pretty_exceptions_enable": False,
}
app = typer.Typer(context_settings={"help_option_names": ["-h", "--help"]}, **_PLAIN)
for command in (
    build.build,
    flights.run,
    flights.validate,
    trims.trim,
    trims.linearize,
    flights.sweep,
    flights.replay,
):
    app.command()(command)

_dml = typer.Typer(help="Check, inspect, evaluate, plot and export DAVE-ML decks.", **_PLAIN)
_dml.command()(dml.check)
_dml.command()(dml.info)
_dml.command("eval")(dml.evaluate)
_dml.command()(dml.plot)
_dml.command()(dml.export)
app.add_typer(_dml, name="dml")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    """Build flight-dynamics FMUs, and fly them."""


def main(arguments: Sequence[str] | None = None) -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a job that is stopped keeps its rows
    # Searching the libraries' objects for garbage, as they load and at the exit, is a fifth of a short job.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        app(arguments, prog_name="aetherion")
    except AetherionError as error:
        sys.exit(f"Error: {error}")
    except MemoryError as error:
        sys.exit(f"Error: Not enough memory. {error}".rstrip())
    except OSError as error:
        sys.exit(f"Error: {error.filename}: {error.strerror}" if error.filename else f"Error: {error}")
