"""MIL-F-8785C's turbulence and wind shear by height. The figures are as JSBSim's FGWinds quotes them."""

import math

import numpy as np

from aetherion_core.compiled import Buffer, compiled, inlined
from aetherion_core.units import FOOT_M, KNOT_M_S
from aetherion_core.vectors import Vec3, clamp

HIGH_LENGTH_M = 533.4  # 1750 ft
MOST_WIND_LEVELS = 256

_LOWEST_FT, _LOW_FT, _HIGH_FT = 10.0, 1000.0, 2000.0
_WIND_STEP_M_S = 15.0 * KNOT_M_S  # at 20 ft: light, moderate and severe are one, two and three of these
_HEIGHTS_FT = 1000.0 * np.array([0.5, 1.75, 3.75, 7.5, 15.0, 25.0, 35.0, 45.0, 55.0, 65.0, 75.0, 80.0])
# Exceeded with a probability of 1e-2, 1e-3 and 1e-5.
_SIGMAS_FT_S = np.array([
    [6.6, 6.9, 7.4, 6.7, 4.6, 2.7, 0.4, 0.0, 0.0, 0.0, 0.0, 0.0],
    [8.6, 9.6, 10.6, 10.1, 8.0, 6.6, 5.0, 4.2, 2.7, 0.0, 0.0, 0.0],
    [15.6, 17.6, 23.0, 23.6, 22.1, 20.0, 16.0, 15.1, 12.1, 7.9, 6.2, 5.1],
])  # fmt: skip


@inlined
def between_levels(heights: Buffer, count: int, height: float) -> tuple[int, int, float]:
    """The levels below and above, and the share of the way between them. The ends are held."""
    below, above = 0, count - 1
    while above - below > 1:
        middle = (below + above) >> 1
        below, above = (middle, above) if heights[middle] <= height else (below, middle)
    gap = heights[above] - heights[below]
    return below, above, clamp((height - heights[below]) / gap, 0.0, 1.0) if gap else 0.0


@inlined
def blend(low: float, high: float, share: float) -> float:
    return low + share * (high - low)


@compiled
def at_height(severity: int, height_m: float) -> tuple[Vec3, Vec3]:
    """The RMS gusts in m/s and the scale lengths in m, for a severity of 1, 2 or 3."""
    height_ft, low_m_s = max(height_m / FOOT_M, _LOWEST_FT), 0.1 * _WIND_STEP_M_S * severity
    if height_ft < _LOW_FT:
        growth = (0.177 + 0.000823 * height_ft) ** -0.4
        level_m_s, level_m = low_m_s * growth, height_ft * FOOT_M * growth**3
        return (level_m_s, level_m_s, low_m_s), (level_m, level_m, height_ft * FOOT_M)
    below, above, share = between_levels(_HEIGHTS_FT, len(_HEIGHTS_FT), max(height_ft, _HIGH_FT))
    high_m_s = FOOT_M * blend(_SIGMAS_FT_S[severity - 1, below], _SIGMAS_FT_S[severity - 1, above], share)
    share = min((height_ft - _LOW_FT) / (_HIGH_FT - _LOW_FT), 1.0)
    sigma_m_s, length_m = blend(low_m_s, high_m_s, share), blend(_LOW_FT * FOOT_M, HIGH_LENGTH_M, share)
    return (sigma_m_s, sigma_m_s, sigma_m_s), (length_m, length_m, length_m)


@inlined
def shear_factor(height_m: float, roughness_m: float) -> float:
    """The mean wind over that at 20 ft. It is held below 3 ft and above 1000 ft."""
    within_m = clamp(height_m, 3.0 * FOOT_M, _LOW_FT * FOOT_M)
    return math.log(within_m / roughness_m) / math.log(20.0 * FOOT_M / roughness_m)
