"""The ground track, on an azimuthal equidistant map about its middle, which has no seam near it."""

from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from aetherion_core.environment import earth
from aetherion_core.studies import angles

_RADIUS_KM = earth.RADIUS_M / 1000.0
_GRID = {"colors": "0.75", "linewidths": 0.6, "linestyles": "solid"}


def project(latitude_deg: np.ndarray, longitude_deg: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Kilometres east and north of the track's middle, and the north, east and down axes there."""
    lat, lon = np.radians(latitude_deg), np.radians(longitude_deg)
    points = np.array([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    x, y, z = points.mean(axis=1)
    axes = np.array(earth.place(np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x), 0.0)[1])
    north, east, down = axes @ points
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


def draw(plot: Any, latitude_deg: np.ndarray, longitude_deg: np.ndarray) -> None:
    east_km, north_km, axes = project(latitude_deg, longitude_deg)
    reach_km = 1.2 * max(np.abs(east_km).max(), np.abs(north_km).max(), 0.05)
    _graticule(plot, axes, reach_km)
    plot.plot(east_km, north_km)
    plot.plot(east_km[0], north_km[0], "o", color="C2", label="start")
    plot.plot(east_km[-1], north_km[-1], "s", color="C3", label="end")
    plot.set(title="Ground track", xlabel="km", ylabel="km", aspect="equal")
    plot.grid(False)
    plot.legend(loc="upper left", fontsize=8)
