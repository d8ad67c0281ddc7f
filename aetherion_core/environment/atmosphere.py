"""The US Standard Atmosphere 1976, with temperature and pressure offsets integrated hydrostatically."""

import math
from typing import NamedTuple

import numpy as np

from aetherion_core.compiled import Buffer, compiled, inlined
from aetherion_core.environment import upper_atmosphere
from aetherion_core.environment.upper_atmosphere import GEOPOTENTIAL_RADIUS_M
from aetherion_core.units import STANDARD_GRAVITY_M_S2
from aetherion_core.vectors import series

LOWEST_M = -5000.0
SEA_LEVEL_PRESSURE_PA = 101325.0
SEA_LEVEL_DENSITY_KG_M3 = 1.225
GAS_CONSTANT_J_KG_K = 8314.32 / 28.9644
HEAT_RATIO = 1.4

# The layers below 86 km, by geopotential height.
_BASES_M = np.array([0.0, 11000.0, 20000.0, 32000.0, 47000.0, 51000.0, 71000.0])
_BASE_TEMPERATURES_K = np.array([288.15, 216.65, 216.65, 228.65, 270.65, 270.65, 214.65])
_LAPSES_K_M = np.array([-0.0065, 0.0, 0.001, 0.0028, 0.0, -0.0028, -0.002])
LAYER_COUNT = len(_BASES_M)
_HYDROSTATIC_K_M = STANDARD_GRAVITY_M_S2 / GAS_CONSTANT_J_KG_K
# In the troposphere, pressure goes as (1 + x)^k. The binomial series is quicker than a logarithm and a power.
_BINOMIAL = np.cumprod([1.0, *((-_HYDROSTATIC_K_M / _LAPSES_K_M[0] - n) / (n + 1) for n in range(15))])
_SMALL_COOLING = 0.25  # up to here, it is right to 1e-14


class Profile(NamedTuple):
    """What `prepare` works out for a pair of offsets."""

    base_pressures_Pa: Buffer  # LAYER_COUNT of them
    log_ratios: Buffer  # these two have NODE_COUNT
    ratio_slopes: Buffer


class Air(NamedTuple):
    density_kg_m3: float
    pressure_Pa: float
    temperature_K: float
    sound_speed_m_s: float


@inlined
def _geopotential(altitude_m: float) -> float:
    return altitude_m * GEOPOTENTIAL_RADIUS_M / (GEOPOTENTIAL_RADIUS_M + altitude_m)


@inlined
def _layer(height_m: float) -> int:
    layer = 0
    while layer + 1 < LAYER_COUNT and height_m >= _BASES_M[layer + 1]:
        layer += 1
    return layer


@inlined
def _within_layer(layer: int, offset_K: float, height_m: float) -> tuple[float, float]:
    """Temperature, and ln(pressure / the layer's base pressure)."""
    base_K = _BASE_TEMPERATURES_K[layer] + offset_K
    lapse = _LAPSES_K_M[layer]
    above_m = height_m - _BASES_M[layer]
    temperature_K = base_K + lapse * above_m
    if lapse == 0.0:
        return temperature_K, -_HYDROSTATIC_K_M * above_m / base_K
    return temperature_K, -_HYDROSTATIC_K_M / lapse * math.log(temperature_K * (1.0 / base_K))


@compiled
def prepare(profile: Profile, offset_K: float, offset_Pa: float) -> None:
    pressure_Pa = SEA_LEVEL_PRESSURE_PA + offset_Pa
    log_ratio = math.log(pressure_Pa / SEA_LEVEL_PRESSURE_PA)
    for layer in range(LAYER_COUNT):
        profile.base_pressures_Pa[layer] = pressure_Pa
        top_m = _BASES_M[layer + 1] if layer + 1 < LAYER_COUNT else _geopotential(upper_atmosphere.BASE_M)
        log_drop = _within_layer(layer, offset_K, top_m)[1]
        pressure_Pa *= math.exp(log_drop)
        log_ratio += log_drop - _within_layer(layer, 0.0, top_m)[1]
    upper_atmosphere.integrate_offset(profile.log_ratios, profile.ratio_slopes, log_ratio, offset_K)


@inlined
def air_at(profile: Profile, offset_K: float, altitude_m: float) -> Air:
    if altitude_m > upper_atmosphere.BASE_M:
        density, pressure_Pa, temperature_K = upper_atmosphere.conditions(
            profile.log_ratios, profile.ratio_slopes, offset_K, altitude_m
        )
        return Air(density, pressure_Pa, temperature_K, math.sqrt(HEAT_RATIO * pressure_Pa / density))
    height_m = _geopotential(altitude_m)
    temperature_K = _BASE_TEMPERATURES_K[0] + offset_K + _LAPSES_K_M[0] * height_m
    warming = height_m * (_LAPSES_K_M[0] / (_BASE_TEMPERATURES_K[0] + offset_K))
    if height_m < _BASES_M[1] and abs(warming) < _SMALL_COOLING:
        pressure_Pa = profile.base_pressures_Pa[0] * series(_BINOMIAL, len(_BINOMIAL), warming)
    else:
        layer = _layer(height_m)
        temperature_K, log_drop = _within_layer(layer, offset_K, height_m)
        pressure_Pa = profile.base_pressures_Pa[layer] * math.exp(log_drop)
    energy_J_kg = GAS_CONSTANT_J_KG_K * temperature_K
    return Air(
        pressure_Pa * (1.0 / energy_J_kg), pressure_Pa, temperature_K, math.sqrt(HEAT_RATIO * energy_J_kg)
    )


def _standard_base_pressures_Pa() -> np.ndarray:
    drops = [_within_layer(layer, 0.0, top_m)[1] for layer, top_m in enumerate(_BASES_M[1:])]
    return (SEA_LEVEL_PRESSURE_PA * np.exp(np.cumsum([0.0, *drops]))).round(9)  # the same on every machine


_BASE_PRESSURES_PA = _standard_base_pressures_Pa()


@compiled
def pressure_altitude_m(pressure_Pa: float) -> float:
    """The geopotential height of this pressure on a standard day. Past 86 km, the last lapse goes on."""
    layer = 0
    while layer + 1 < LAYER_COUNT and pressure_Pa <= _BASE_PRESSURES_PA[layer + 1]:
        layer += 1
    scale_heights = math.log(_BASE_PRESSURES_PA[layer] / max(pressure_Pa, 1e-300))
    growth = _LAPSES_K_M[layer] / _HYDROSTATIC_K_M
    stretched = math.expm1(growth * scale_heights) / growth if growth else scale_heights
    return _BASES_M[layer] + stretched * _BASE_TEMPERATURES_K[layer] / _HYDROSTATIC_K_M


@inlined
def density_slope_per_m(altitude_m: float, temperature_K: float) -> float:
    """Of the density's logarithm, below 86 km."""
    stretch = (GEOPOTENTIAL_RADIUS_M / (GEOPOTENTIAL_RADIUS_M + altitude_m)) ** 2
    return -stretch * (_HYDROSTATIC_K_M + _LAPSES_K_M[_layer(_geopotential(altitude_m))]) / temperature_K


@inlined
def equivalent_airspeed(true_airspeed_m_s: float, density_kg_m3: float) -> float:
    return true_airspeed_m_s * math.sqrt(density_kg_m3 / SEA_LEVEL_DENSITY_KG_M3)
