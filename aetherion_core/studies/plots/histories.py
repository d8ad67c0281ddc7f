"""Outputs over time, of a run and of a sweep."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from aetherion_core.studies.plots import ground_track
from aetherion_core.studies.plots.figures import literal, time_panels, titled
from aetherion_core.studies.results.main_outputs import main_outputs

_SHOWN_AS = {"rad": ("deg", math.degrees(1.0)), "rad/s": ("deg/s", math.degrees(1.0))}


def _label(panel: Any, name: str, unit: str) -> float:
    """Title a panel, and return the factor to the unit that it shows."""
    shown, factor = _SHOWN_AS.get(unit, (unit, 1.0))
    panel.set_title(literal(name if shown == unit else name.partition("_rad")[0]), fontsize=10)
    panel.set_ylabel(literal(shown))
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
    figure = titled(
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
    figure, names = titled(title, 12, 8), main_outputs(units)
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
