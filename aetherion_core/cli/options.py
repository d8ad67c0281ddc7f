"""Options that several commands share, and the parsing of their values."""

import math
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from aetherion_core.errors import AetherionError

Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Give a port a value. May be repeated."),
]
Platforms = Annotated[
    list[str] | None,
    typer.Option(
        "--platform",
        help="host (the default), all, linux64, win64, darwin64 or linux-arm64. May be repeated.",
    ),
]
PlotFile = Annotated[
    Path | None, typer.Option("--plot", help="Draw the result in this .png, .svg or .pdf file.")
]
TableFile = Annotated[
    Path | None, typer.Option("--out", "-o", help="Write the result to this .csv, .parquet or .mat file.")
]
FlightFile = Annotated[
    Path | None,
    typer.Option("--out", "-o", help="Write the result to this .csv, .parquet, .mat or .acmi file."),
]
JunitFile = Annotated[Path | None, typer.Option(metavar="FILE.xml", help="Write the verdicts as JUnit XML.")]


def require_distinct(names: Iterable[str]) -> None:
    """Of two values for one name, the first could not take effect."""
    for name, count in Counter(names).items():
        if count > 1:
            raise AetherionError(f"{name} is given twice.")


def pairs(texts: list[str] | None) -> dict[str, str]:
    parsed = []
    for text in texts or ():
        name, _, value = text.rpartition("=")
        if not name.strip() or not value.strip():
            raise AetherionError(f"Write {text!r} as NAME=VALUE.")
        parsed.append((name.strip(), value.strip()))
    require_distinct(name for name, _ in parsed)
    return dict(parsed)


def as_number(text: str) -> float | None:
    try:
        value = float({"true": "1", "false": "0"}.get(text.strip().lower(), text))
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def number(name: str, text: str) -> float:
    value = as_number(text)
    if value is None:
        raise AetherionError(f"{name} must be a finite number, true or false, not {text!r}.")
    return value


def settings(texts: list[str] | None) -> dict[str, float]:
    return {name: number(name, text) for name, text in pairs(texts).items()}
