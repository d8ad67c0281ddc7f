"""Trims over speed and altitude."""

import pandas as pd
from matplotlib.figure import Figure

from aetherion_core.studies.plots.figures import titled


def trim_envelope(table: pd.DataFrame) -> Figure:
    is_powered = "trim.pwr_pct" in table
    flight = "level flight" if is_powered else "a glide"
    figure = titled(f"{table.attrs.get('model', '')} in {flight}; grey has no trim", 14, 4.5)
    names = {
        "trim.alpha_deg": "Angle of attack, deg",
        "trim.el_deg": "Elevator, deg",
        **({"trim.pwr_pct": "Throttle, %"} if is_powered else {"out.gamma_deg": "Flight-path angle, deg"}),
    }
    for panel, (name, title) in zip(figure.subplots(1, 3, sharey=True), names.items(), strict=True):
        grid = table.pivot(index="alt0_ft", columns="vt0_fps", values=name)
        figure.colorbar(panel.pcolormesh(grid.columns, grid.index, grid.to_numpy(), shading="nearest"))
        panel.set(title=title, xlabel="true airspeed, ft/s", facecolor="0.9")
    figure.axes[0].set_ylabel("altitude, ft")
    return figure
