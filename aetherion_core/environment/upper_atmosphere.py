"""The US Standard Atmosphere 1976 above 86 km.

Pressure, density and their logarithmic slopes are from NASA TM X-74335, as tabulated in Ralph Carmichael's
public-domain PDAS. Temperature follows the standard's own equations.
"""

import math

import numpy as np

from aetherion_core.compiled import Buffer, compiled, inlined

GEOPOTENTIAL_RADIUS_M = 6356766.0

_NODES_KM = np.array([
    86.0, 93.0, 100.0, 107.0, 114.0, 121.0, 128.0, 135.0, 142.0, 150.0, 160.0, 170.0, 180.0, 190.0, 200.0,
    220.0, 260.0, 300.0, 400.0, 500.0, 600.0, 700.0, 800.0, 900.0, 1000.0,
])  # fmt: skip
_PRESSURES_PA = np.array([
    3.7338e-1, 1.0801e-1, 3.2012e-2, 1.0752e-2, 4.4474e-3, 2.3401e-3, 1.4182e-3, 9.3569e-4, 6.5294e-4,
    4.5422e-4, 3.0394e-4, 2.1210e-4, 1.5272e-4, 1.1265e-4, 8.4736e-5, 5.0150e-5, 1.9894e-5, 8.7704e-6,
    1.4518e-6, 3.0235e-7, 8.2130e-8, 3.1908e-8, 1.7036e-8, 1.0873e-8, 7.5138e-9,
])  # fmt: skip
_DENSITIES_KG_M3 = np.array([
    6.958e-6, 1.999e-6, 5.604e-7, 1.643e-7, 4.975e-8, 1.977e-8, 9.717e-9, 5.465e-9, 3.358e-9, 2.075e-9,
    1.234e-9, 7.816e-10, 5.194e-10, 3.581e-10, 2.541e-10, 1.367e-10, 4.742e-11, 1.916e-11, 2.803e-12,
    5.215e-13, 1.137e-13, 3.070e-14, 1.136e-14, 5.759e-15, 3.561e-15,
])  # fmt: skip
_PRESSURE_SLOPES_PER_KM = np.array([
    -0.174061, -0.177924, -0.167029, -0.142755, -0.107859, -0.079322, -0.064664, -0.054879, -0.04826,
    -0.042767, -0.037854, -0.03427, -0.031543, -0.029384, -0.027632, -0.02498, -0.021559, -0.019557,
    -0.016735, -0.01453, -0.011314, -0.007677, -0.005169, -0.003944, -0.003612,
])  # fmt: skip
_DENSITY_SLOPES_PER_KM = np.array([
    -0.172421, -0.182258, -0.17809, -0.176372, -0.154322, -0.11375, -0.090582, -0.075033, -0.064679,
    -0.056067, -0.048461, -0.043042, -0.038869, -0.035648, -0.033063, -0.029164, -0.02422, -0.021336,
    -0.017686, -0.016035, -0.014327, -0.011631, -0.008248, -0.00558, -0.004227,
])  # fmt: skip

NODE_COUNT = len(_NODES_KM)
BASE_M = 1000.0 * float(_NODES_KM[0])


@inlined
def _temperature(altitude_km: float) -> float:
    if altitude_km <= 91.0:
        return 186.8673
    if altitude_km <= 110.0:
        return 263.1905 - 76.3232 * math.sqrt(1.0 - ((altitude_km - 91.0) / 19.9429) ** 2)
    if altitude_km <= 120.0:
        return 240.0 + 12.0 * (altitude_km - 110.0)
    radius_km = GEOPOTENTIAL_RADIUS_M / 1000.0
    above_km = (altitude_km - 120.0) * (radius_km + 120.0) / (radius_km + altitude_km)
    return 1000.0 - 640.0 * math.exp(-0.01875 * above_km)


# The C library's logarithm, not NumPy's, whose last bit depends on the processor that builds.
_LOG_PRESSURES = np.array([math.log(value) for value in _PRESSURES_PA])
_LOG_DENSITIES = np.array([math.log(value) for value in _DENSITIES_KG_M3])


@inlined
def _hermite(values: Buffer, slopes: Buffer, node: int, altitude_km: float) -> float:
    """Cubic between a node and the next, and straight on past the last."""
    width_km = _NODES_KM[node + 1] - _NODES_KM[node]
    t = (altitude_km - _NODES_KM[node]) / width_km
    rise, first, last = values[node + 1] - values[node], slopes[node] * width_km, slopes[node + 1] * width_km
    if t > 1.0:
        return values[node + 1] + last * (t - 1.0)
    return values[node] + t * (rise + (1.0 - t) * ((1.0 - t) * (first - rise) + t * (rise - last)))


@compiled
def integrate_offset(log_ratios: Buffer, slopes: Buffer, base_log_ratio: float, offset_K: float) -> None:
    """Tabulate ln(pressure / standard pressure): warmer air thins more slowly, by T / (T + offset)."""
    log_ratios[0] = base_log_ratio
    for node in range(NODE_COUNT):
        slopes[node] = -_PRESSURE_SLOPES_PER_KM[node] * offset_K / (_temperature(_NODES_KM[node]) + offset_K)
    for node in range(NODE_COUNT - 1):  # by Simpson's rule
        width_km = _NODES_KM[node + 1] - _NODES_KM[node]
        chord = (_LOG_PRESSURES[node + 1] - _LOG_PRESSURES[node]) / width_km
        standard = 1.5 * chord - 0.25 * (_PRESSURE_SLOPES_PER_KM[node] + _PRESSURE_SLOPES_PER_KM[node + 1])
        middle = -standard * offset_K / (_temperature(_NODES_KM[node] + 0.5 * width_km) + offset_K)
        log_ratios[node + 1] = (
            log_ratios[node] + width_km * (slopes[node] + 4.0 * middle + slopes[node + 1]) / 6.0
        )


@compiled
def conditions(
    log_ratios: Buffer, slopes: Buffer, offset_K: float, altitude_m: float
) -> tuple[float, float, float]:
    """Density, pressure and temperature."""
    # The cap keeps both from underflowing, so that the speed of sound stays defined at any distance.
    altitude_km, node = min(0.001 * altitude_m, 50_000.0), 0
    while node < NODE_COUNT - 2 and altitude_km >= _NODES_KM[node + 1]:
        node += 1
    standard_K = _temperature(altitude_km)
    log_ratio = _hermite(log_ratios, slopes, node, altitude_km)
    pressure = math.exp(_hermite(_LOG_PRESSURES, _PRESSURE_SLOPES_PER_KM, node, altitude_km) + log_ratio)
    density = math.exp(_hermite(_LOG_DENSITIES, _DENSITY_SLOPES_PER_KM, node, altitude_km) + log_ratio)
    return density * standard_K / (standard_K + offset_K), pressure, standard_K + offset_K
