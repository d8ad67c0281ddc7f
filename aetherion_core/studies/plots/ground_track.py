"""The ground track, on an azimuthal equidistant map about its middle, which has no seam near it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import MaxNLocator

from aetherion_core.environment import earth
from aetherion_core.studies import angles
from aetherion_core.studies.results.landing import Landing, impacts_of, verticals

_RADIUS_KM = earth.RADIUS_M / 1000.0
_MOST_IMPACTS = 5000
_GRID = {"colors": "0.75", "linewidths": 0.6, "linestyles": "solid"}


def _middle(latitude_deg: np.ndarray, longitude_deg: np.ndarray) -> np.ndarray:
    """The north, east and down axes there."""
    x, y, z = verticals(latitude_deg, longitude_deg).mean(axis=1)
    return np.array(earth.axes_at(np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)))


def project(
    latitude_deg: np.ndarray, longitude_deg: np.ndarray, axes: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Kilometres east and north of where `axes` are, by default the track's middle; and those axes."""
    axes = _middle(latitude_deg, longitude_deg) if axes is None else axes
    north, east, down = axes @ verticals(latitude_deg, longitude_deg)
    scale_km = _RADIUS_KM / np.sinc(np.arctan2(np.hypot(north, east), -down) / np.pi)
    return scale_km * east, scale_km * north, axes


def _graticule(plot: Any, axes: np.ndarray, reach_km: float) -> None:
    east, north = np.meshgrid(*[np.linspace(-reach_km, reach_km, 160)] * 2)
    arc = np.hypot(east, north) / _RADIUS_KM
    shrink = np.sinc(arc / np.pi) / _RADIUS_KM
    x, y, z = np.tensordot(axes.T, np.array([north * shrink, east * shrink, -np.cos(arc)]), 1)
    latitude = np.degrees(np.arctan2(z, np.hypot(x, y)))
    middle_deg = np.degrees(earth.latitude_longitude(axes)[1])  # type: ignore[arg-type]
    offset = angles.nearest(np.degrees(np.arctan2(y, x)) - middle_deg, 0.0, angles.TURN_DEG)
    longitude = np.ma.masked_where(np.abs(offset) > 150.0, middle_deg + offset)  # hides where it wraps
    for values, signs in ((latitude, "NS"), (longitude, "EW")):

        def label(value_deg: float, signs: str = signs) -> str:
            wrapped = round(angles.nearest(value_deg, 0.0, angles.TURN_DEG), 6)
            return f"{abs(wrapped):g}°{signs[int(wrapped < 0)] if wrapped % 180.0 else ''}"

        lines = plot.contour(
            east,
            north,
            values,
            MaxNLocator(5, steps=[1, 2, 3, 6, 10]).tick_values(values.min(), values.max()),
            **_GRID,
        )
        plot.clabel(lines, fmt=label, fontsize=7, colors="0.4")


def _map(plot: Any, title: str, latitude_deg: np.ndarray, longitude_deg: np.ndarray) -> np.ndarray:
    """With room for these points. Returns the axes to project on."""
    east_km, north_km, axes = project(latitude_deg, longitude_deg)
    _graticule(plot, axes, 1.2 * max(np.abs(east_km).max(), np.abs(north_km).max(), 0.05))
    plot.set(title=title, xlabel="km", ylabel="km", aspect="equal")
    plot.grid(False)
    return axes


def draw(plot: Any, latitude_deg: np.ndarray, longitude_deg: np.ndarray) -> None:
    east_km, north_km, _ = project(
        latitude_deg, longitude_deg, _map(plot, "Ground track", latitude_deg, longitude_deg)
    )
    plot.plot(east_km, north_km)
    plot.plot(east_km[0], north_km[0], "o", color="C2", label="start")
    plot.plot(east_km[-1], north_km[-1], "s", color="C3", label="end")
    plot.legend(loc="upper left", fontsize=8)


def draw_landing(plot: Any, landing: Landing, runs: pd.DataFrame, tracks: Sequence[np.ndarray]) -> None:
    """Each track is a row of latitudes and a row of longitudes."""
    impacts, outlines = (
        impacts_of(runs).to_numpy()[:_MOST_IMPACTS].T,
        {share: landing.outline(share) for share in (0.5, 0.95)},
    )
    axes = _map(plot, "Ground tracks and landing ellipse", *np.hstack([impacts, outlines[0.95], *tracks]))
    for number, track in enumerate(tracks):
        east_km, north_km, _ = project(track[0], track[1], axes)
        plot.plot(east_km, north_km, color="C0", linewidth=0.6, alpha=0.5)
        plot.plot(east_km[0], north_km[0], "o", color="C2", label=None if number else "start")
    plot.plot(*project(impacts[0], impacts[1], axes)[:2], ".", color="C3", markersize=3, label="impacts")
    for (share, outline), style in zip(outlines.items(), ("--", "-"), strict=True):
        plot.plot(
            *project(outline[0], outline[1], axes)[:2],
            style,
            color="k",
            linewidth=1.2,
            label=f"{100 * share:g} % if normal",
        )
    plot.legend(loc="upper left", fontsize=8)
