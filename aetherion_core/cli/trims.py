"""aetherion trim and linearize."""

import json
from pathlib import Path
from typing import Annotated

import typer

from aetherion_core.cli import options
from aetherion_core.errors import AetherionError

ModelName = Annotated[str, typer.Option(help="F16Plant, or your own .fmu or .py file.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
_MOST_GRID_VALUES = 10_000


def _grid(name: str, text: str) -> list[float]:
    if ":" not in text:
        return [options.number(name, part) for part in text.split(",")]
    first, *rest = (options.number(name, part) for part in text.split(":"))
    if len(rest) != 2 or not (rest[1] > 0.0 and 0.0 <= (rest[0] - first) / rest[1] < _MOST_GRID_VALUES):
        raise AetherionError(
            f"Write {name} as FIRST:LAST:STEP, with up to {_MOST_GRID_VALUES:,} values, or as A,B,C."
        )
    return [first + i * rest[1] for i in range(int((rest[0] - first) / rest[1] + 1e-9) + 1)]


def trim(
    settings: options.Settings = None,
    model: ModelName = "F16Plant",
    as_json: AsJson = False,
    speeds: Annotated[
        str | None, typer.Option(metavar="FIRST:LAST:STEP", help="A grid of airspeeds in ft/s.")
    ] = None,
    altitudes: Annotated[
        str | None, typer.Option(metavar="FIRST:LAST:STEP", help="A grid of altitudes in ft.")
    ] = None,
    out: options.TableFile = None,
    plot: options.PlotFile = None,
) -> None:
    """Trim, at one condition or over a grid of speeds and altitudes."""
    from aetherion_core import studies
    from aetherion_core.cli.display import note, show_frame, show_table
    from aetherion_core.files import require_suffix, require_writable
    from aetherion_core.studies.results import tables

    overrides = options.settings(settings)
    require_suffix(out, tables.TABLE_SUFFIXES)
    require_suffix(plot, tables.FIGURE_SUFFIXES)
    require_writable([out, plot], [model])
    if speeds and altitudes:
        table = studies.trim_envelope(
            _grid("--speeds", speeds), _grid("--altitudes", altitudes), overrides, model
        )
        note(f"{(table['reason'] == '').sum()} of {len(table)} conditions trim")
        if as_json:
            print(table.to_json(orient="records", double_precision=15))
        elif not (out or plot):
            show_frame(table)
    elif speeds or altitudes or plot:
        raise AetherionError(
            "An envelope needs both --speeds and --altitudes, such as 150:1200:25 and 0:50000:2000."
        )
    else:
        result = studies.trim(overrides, model)
        table = result.to_frame().T
        if as_json:
            print(json.dumps(result.to_dict()))
        else:
            show_table(("port", "value"), result.items())
    if out:
        tables.write_table(table, out)
        note(f"Wrote {out}")
    if plot:
        from aetherion_core.studies import plots

        plots.save(plots.trim_envelope(table), plot)
        note(f"Wrote {plot}")


def _heading(name: str) -> str:
    """Our own names are cut short, so that A fits a terminal."""
    short = name.removeprefix("ctrl.")
    return short if "." in short else short.partition("_")[0]


def linearize(
    settings: options.Settings = None,
    model: ModelName = "F16Plant",
    as_json: AsJson = False,
    wind: Annotated[bool, typer.Option("--wind", help="Have the wind among the inputs.")] = False,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", help="Write the model to this .json, .mat or .npz file.")
    ] = None,
) -> None:
    """Linearise about the trim: A, B, C, D and the modes."""
    from aetherion_core import studies
    from aetherion_core.cli.display import note, show_frame, show_table
    from aetherion_core.files import require_suffix, require_writable
    from aetherion_core.studies.linear.model import MODEL_SUFFIXES

    require_suffix(out, MODEL_SUFFIXES)
    require_writable([out], [model])
    linear = studies.linearize(options.settings(settings), model, wind)
    if as_json:
        print(linear.to_json())
    else:
        if len(linear.trim):
            show_table(("port", "value"), linear.trim.items(), "Trim")
        for title, matrix, columns in (("A", linear.A, linear.states), ("B", linear.B, linear.inputs)):
            rows = (
                (name, *(float(f"{x:.3g}") for x in row.round(5) + 0.0))
                for name, row in zip(linear.states, matrix, strict=True)
            )
            show_table(
                ("d/dt", *(_heading(name) for name in columns)),
                rows,
                f"{title}, rounded",
            )
        show_frame(linear.modes, "Modes")
    if out:
        linear.save(out)
        note(f"Wrote {out}")
