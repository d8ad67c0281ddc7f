"""Figures for runs, sweeps, trims and deck tables."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from aetherion_core.daveml.deck import Deck
from aetherion_core.daveml.graph import Graph
from aetherion_core.daveml.lowering import look_up
from aetherion_core.daveml.program import Program
from aetherion_core.errors import AetherionError, suggestion
from aetherion_core.files import Location, replacing
from aetherion_core.studies import ground_track
from aetherion_core.studies.main_outputs import main_outputs
from aetherion_core.studies.tables import FIGURE_SUFFIXES, require_suffix

_SHOWN_AS = {"rad": ("deg", math.degrees(1.0)), "rad/s": ("deg/s", math.degrees(1.0))}
_MOST_CURVES = 12


def save(figure: Figure, path: Location) -> None:
    require_suffix(Path(path), FIGURE_SUFFIXES)
    with replacing(Path(path)) as draft:
        figure.savefig(draft, format=Path(path).suffix[1:].lower(), dpi=100)


def _text(words: str) -> str:
    """Names come from users, and Matplotlib would read $...$ as a formula."""
    return words.replace("$", r"\$")


def _titled(title: str, width_in: float, height_in: float) -> Figure:
    figure = Figure((width_in, height_in), layout="constrained")
    figure.suptitle(_text(title))
    return figure


def time_panels(area: Any, count: int, one_row: bool = False) -> list[Any]:
    columns = count if one_row else 3 if count > 8 else 2 if count > 3 else 1
    panels = [area.add_subplot(math.ceil(count / columns), columns, place + 1) for place in range(count)]
    for panel in panels:
        panel.grid(alpha=0.3)
        panel.ticklabel_format(useOffset=False, scilimits=(-4, 6))
    for panel in panels[-columns:]:
        panel.set_xlabel("time, s")
    return panels


def _label(panel: Any, name: str, unit: str) -> float:
    """Title a panel, and return the factor to the unit that it shows."""
    shown, factor = _SHOWN_AS.get(unit, (unit, 1.0))
    panel.set_title(_text(name if shown == unit else name.partition("_rad")[0]), fontsize=10)
    panel.set_ylabel(_text(shown))
    return factor


def _calm(panel: Any) -> None:
    """Keep rounding noise from filling a panel."""
    low, high = panel.get_ylim()
    least = 1e-6 * max(1.0, abs(low))
    if high - low < least:
        panel.set_ylim(low - least, high + least)


def rocket_events(rows: pd.DataFrame) -> list[tuple[float, str]]:
    """The first row at which each event shows."""
    if not {"out.mdot_kgs", "out.staged", "out.stg2_fuel_used_kg"} <= set(rows.columns):
        return []
    is_burning, is_lit = rows["out.mdot_kgs"] > 0.0, rows["out.stg2_fuel_used_kg"] > 0.0
    happened = {
        "burnout 1": ~is_burning | rows["out.staged"],
        "separation": rows["out.staged"],
        "ignition 2": is_lit | (is_burning & rows["out.staged"]),
        "burnout 2": is_lit & ~is_burning,
    }
    return [
        (rows["time"][since].iloc[0], name)
        for name, since in happened.items()
        if since.any() and not since.iloc[0]
    ]


def flight(rows: pd.DataFrame) -> Figure:
    """Time histories, and if the rows have them the ground track and the rocket's events."""
    names, units = main_outputs(rows.columns[1:]), rows.attrs.get("units", {})
    has_track = {"out.lat_deg", "out.lon_deg"} <= set(rows.columns)
    figure = _titled(
        f"{rows.attrs.get('scenario', '')} ({rows.attrs.get('model', '')})", 15 if has_track else 11, 8
    )
    area: Any = figure
    if has_track:
        area, map_area = area.subfigures(1, 2, width_ratios=(2.2, 1))
        ground_track.draw(map_area.subplots(), rows["out.lat_deg"].to_numpy(), rows["out.lon_deg"].to_numpy())
    panels, events = time_panels(area, len(names)), rocket_events(rows)
    for panel, name in zip(panels, names, strict=True):
        values = rows[name].to_numpy(float)
        values = np.unwrap(values) if name in ("out.yaw_rad", "out.roll_rad") else values
        panel.plot(rows["time"], values * _label(panel, name, units.get(name, "")), linewidth=1.2)
        _calm(panel)
        for position, (time_s, event) in enumerate(events):
            style = ("-", "--", ":", "-.")[position]
            panel.axvline(
                time_s, color=f"C{position + 1}", linestyle=style, linewidth=1, label=f"{event}, {time_s:g} s"
            )
    if events:
        panels[0].legend(fontsize=8)
    return figure


def sweep_envelope(envelope: pd.DataFrame, units: Mapping[str, str], title: str) -> Figure:
    figure, names = _titled(title, 12, 8), main_outputs(units)
    panels = time_panels(figure, len(names))
    for panel, name in zip(panels, names, strict=True):
        rows, factor = envelope[envelope["output"] == name], _label(panel, name, units[name])
        for low, high, shade, label in (
            ("min", "max", 0.15, "all"),
            ("p5", "p95", 0.3, "5 to 95 %"),
            ("p25", "p75", 0.5, "25 to 75 %"),
        ):
            panel.fill_between(
                rows["time"],
                factor * rows[low],
                factor * rows[high],
                color="C0",
                alpha=shade,
                lw=0,
                label=label,
            )
        panel.plot(rows["time"], factor * rows["p50"], color="k", linewidth=1, label="median")
        _calm(panel)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure


def trim_envelope(table: pd.DataFrame) -> Figure:
    figure = _titled(f"{table.attrs.get('model', '')} in level flight; grey has no trim", 14, 4.5)
    names = {
        "trim.alpha_deg": "Angle of attack, deg",
        "trim.el_deg": "Elevator, deg",
        "trim.pwr_pct": "Throttle, %",
    }
    for panel, (name, title) in zip(figure.subplots(1, 3, sharey=True), names.items(), strict=True):
        grid = table.pivot(index="alt0_ft", columns="vt0_fps", values=name)
        figure.colorbar(panel.pcolormesh(grid.columns, grid.index, grid.to_numpy(), shading="nearest"))
        panel.set(title=title, xlabel="true airspeed, ft/s", facecolor="0.9")
    figure.axes[0].set_ylabel("altitude, ft")
    return figure


def deck_table(deck: Deck, name: str, held: Mapping[str, float]) -> Figure:
    """A table along its longest free axis, with a curve for each breakpoint of the next. Others are held."""
    aliases = {
        alias: var_id
        for var_id, f in deck.tables.items()
        for alias in (f.table.name, f.name, var_id)
        if alias
    }
    if name not in aliases:
        raise AetherionError(f"{deck.path} has no table {name!r}.{suggestion(name, aliases)}")
    var_id, lookup = aliases[name], deck.tables[aliases[name]]
    axes = {
        a.var_id: np.unique(points)
        for a, points in zip(lookup.arguments, lookup.table.coordinates, strict=True)
    }
    for unknown in held.keys() - axes.keys():
        raise AetherionError(f"Table {name!r} has no input {unknown!r}.{suggestion(unknown, axes)}")
    free = sorted((axis for axis in axes if axis not in held), key=lambda axis: -len(axes[axis]))
    if not free:
        raise AetherionError("Leave at least one of the table's inputs free.")
    fixed = {**{axis: float(axes[axis][len(axes[axis]) // 2]) for axis in free[2:]}, **held}
    graph = Graph()
    inputs = {axis: graph.input() for axis in axes}
    program = Program(graph, [look_up(deck.definitions, lookup, inputs)])

    def named(variable: str) -> str:
        return _text(", ".join(filter(None, (variable, deck.variables[variable].units))))

    figure = _titled(
        ", ".join([lookup.name or var_id, *(f"{axis} = {value:g}" for axis, value in fixed.items())]), 9, 5.5
    )
    panel, points = figure.subplots(), axes[free[0]]
    x = np.union1d(np.linspace(points[0], points[-1], 400), points)
    marks = np.searchsorted(x, points).tolist() if lookup.table.points is None and len(points) < 100 else []
    levels = axes[free[1]][:: math.ceil(len(axes[free[1]]) / _MOST_CURVES)] if len(free) > 1 else [0.0]
    for level in levels:
        given = {**fixed, **dict(zip(free, (x, level), strict=False))}
        panel.plot(
            x, program(*(given[axis] for axis in axes))[0], marker=".", markevery=marks, label=f"{level:g}"
        )
    panel.set(xlabel=named(free[0]), ylabel=named(var_id))
    panel.grid(alpha=0.3)
    if len(free) > 1:
        figure.legend(title=named(free[1]), loc="outside right center")
    return figure
