"""Outputs over time, of a run and of a sweep."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from aetherion_core.studies import angles
from aetherion_core.studies.plots import ground_track
from aetherion_core.studies.plots.figures import literal, time_panels, titled
from aetherion_core.studies.results.main_outputs import main_outputs
from aetherion_core.studies.results.shown import shown

_MOST_PANELS = 24
_MOST_BAND_POINTS = 4000  # more than a panel has pixels


def _label(panel: Any, name: str, unit: str) -> float:
    """Title a panel, and return the factor to the unit that it shows."""
    title, shown_unit, factor = shown(name, unit)
    panel.set_title(literal(title), fontsize=10)
    panel.set_ylabel(literal(shown_unit))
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


def _draw_history(panel: Any, rows: pd.DataFrame, name: str, factor: float) -> None:
    values, period = rows[name].to_numpy(float), rows.attrs.get("periods", {}).get(name)
    if f"{name}:min" in rows:
        low, high = rows[f"{name}:min"].to_numpy(), rows[f"{name}:max"].to_numpy()
        values = angles.nearest(values, (low + high) / 2, period) if period else values
        # Only what leaves the line between two rows is news.
        before = np.append(values[0], values[:-1])
        low = np.where(low < np.minimum(before, values), low, values)
        high = np.where(high > np.maximum(before, values), high, values)
        firsts = np.arange(0, len(rows), -(-len(rows) // _MOST_BAND_POINTS))
        panel.fill_between(
            rows["time"].to_numpy()[firsts],
            factor * np.minimum.reduceat(low, firsts),
            factor * np.maximum.reduceat(high, firsts),
            alpha=0.3,
            lw=0,
        )
    elif period:
        values = np.unwrap(values, period=period)
    panel.plot(rows["time"], factor * values, color="C0", linewidth=1.2)


def flight(rows: pd.DataFrame) -> Figure:
    """Time histories, and if the rows have them the extremes between rows, ground track and events."""
    names, units = main_outputs([n for n in rows.columns[1:] if ":" not in n]), rows.attrs.get("units", {})
    has_track = {"out.lat_deg", "out.lon_deg"} <= set(rows.columns)
    figure = titled(
        f"{rows.attrs.get('scenario', '')} ({rows.attrs.get('model', '')})", 15 if has_track else 11, 8
    )
    area: Any = figure
    if has_track:
        area, map_area = area.subfigures(1, 2, width_ratios=(2.2, 1))
        ground_track.draw(map_area.subplots(), rows["out.lat_deg"].to_numpy(), rows["out.lon_deg"].to_numpy())
    panels, events = time_panels(area, len(names)), rocket_events(rows)
    for panel, name in zip(panels, names, strict=True):
        _draw_history(panel, rows, name, _label(panel, name, units.get(name, "")))
        _calm(panel)
        for position, (time_s, event) in enumerate(events):
            style = ("-", "--", ":", "-.")[position]
            panel.axvline(
                time_s, color=f"C{position + 1}", linestyle=style, linewidth=1, label=f"{event}, {time_s:g} s"
            )
    if events:
        panels[0].legend(fontsize=8)
    return figure


def sweep_envelope(
    envelope: pd.DataFrame,
    units: Mapping[str, str],
    title: str,
    draw_map: Callable[[Any], None] | None = None,
) -> Figure:
    names = list(units) if len(units) <= _MOST_PANELS else main_outputs(units)
    figure = titled(title, 18 if draw_map else 12, max(8.0, 0.6 * len(names)))
    area: Any = figure
    if draw_map:
        area, map_area = area.subfigures(1, 2, width_ratios=(1.7, 1))
        draw_map(map_area.subplots())
    panels = time_panels(area, len(names))
    for panel, name in zip(panels, names, strict=True):
        rows, factor = envelope[envelope["output"] == name], _label(panel, name, units[name])
        for low, high, shade, label in (
            ("min", "max", 0.2, "all runs, at every step"),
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
    area.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure
