"""Where a sweep's runs came down."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from aetherion_core.environment import earth

_FEWEST_IMPACTS = 3


def radius_holding(share: float) -> float:
    """In standard deviations, for a normal distribution in a plane."""
    return math.sqrt(-2.0 * math.log1p(-share))


@dataclass(frozen=True)
class Landing:
    """The mean of the impacts, and their standard deviations along the ellipse's axes."""

    count: int
    latitude_deg: float
    longitude_deg: float
    major_m: float
    minor_m: float
    azimuth_deg: float  # of the major axis, clockwise from north

    def outline(self, share: float) -> np.ndarray:
        """Latitudes and longitudes of the ellipse that holds this share of a normal distribution."""
        turn = np.linspace(0.0, math.tau, 181)
        north_east_m = (self.major_m * np.cos(turn) + 1j * self.minor_m * np.sin(turn)) * radius_holding(
            share
        )
        north_east_m *= np.exp(1j * math.radians(self.azimuth_deg))
        axes, radii_m = _local(math.radians(self.latitude_deg), math.radians(self.longitude_deg))
        offsets = np.array(
            [north_east_m.real / radii_m[0], north_east_m.imag / radii_m[1], -np.ones(len(turn))]
        )
        return np.degrees(_angles(axes.T @ offsets))

    def __str__(self) -> str:
        major_m, minor_m = (radius_holding(0.95) * sigma_m for sigma_m in (self.major_m, self.minor_m))
        return (
            f"The {self.count} impacts centre on latitude {self.latitude_deg:.5f} and longitude "
            f"{self.longitude_deg:.5f} deg. The 95 % ellipse has semi-axes of {major_m:,.0f} and "
            f"{minor_m:,.0f} m, the first towards {self.azimuth_deg:.0f} deg."
        )


def verticals(latitude_deg: np.ndarray, longitude_deg: np.ndarray) -> np.ndarray:
    """Unit vectors in ECEF, as columns. Unlike angles, they can be averaged anywhere."""
    lat, lon = np.radians(latitude_deg), np.radians(longitude_deg)
    return np.array([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])


def _angles(vertical: np.ndarray) -> np.ndarray:
    x, y, z = vertical
    return np.array([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)])


def _local(latitude_rad: float, longitude_rad: float) -> tuple[np.ndarray, np.ndarray]:
    radii_m = earth.curvature_radii(earth.WGS_84, math.sin(latitude_rad))
    return np.array(earth.axes_at(latitude_rad, longitude_rad)), np.array(radii_m)


def impacts_of(runs: pd.DataFrame) -> pd.DataFrame:
    return runs.reindex(columns=["impact.lat_deg", "impact.lon_deg"]).dropna()


def landing_of(runs: pd.DataFrame) -> Landing | None:
    impacts = impacts_of(runs)
    if len(impacts) < _FEWEST_IMPACTS:
        return None
    points = verticals(*impacts.to_numpy().T)
    centre_rad = _angles(points.mean(axis=1))
    axes, radii_m = _local(*centre_rad)
    variances_m2, directions = np.linalg.eigh(np.cov(radii_m[:, None] * (axes[:2] @ points)))
    minor_m, major_m = np.sqrt(np.maximum(variances_m2, 0.0)).tolist()
    azimuth_deg = math.degrees(math.atan2(directions[1, 1], directions[0, 1])) % 180.0
    latitude_deg, longitude_deg = np.degrees(centre_rad).tolist()
    return Landing(len(impacts), latitude_deg, longitude_deg, major_m, minor_m, azimuth_deg)
