"""The orbit that a vehicle would coast on."""

import math

from aetherion_core.components.earth import OverEarth
from aetherion_core.environment.earth import GM_M3_S2
from aetherion_core.kernel.record import PATH_FRESH
from aetherion_core.modelling import Output, VectorInput
from aetherion_core.vectors import add, cross, dot, norm, scale, subtract, times

_HIGHEST_M = 1e9  # about where the Sun takes over. An output must be finite


class Orbit(OverEarth):
    """Kepler's, through the present position and velocity. Heights are over the equator's radius."""

    freshness = PATH_FRESH
    position_m = VectorInput("m", 3, source="body.position_m")
    to_earth = VectorInput("", (3, 3), source="body.to_earth")
    velocity_m_s = VectorInput("m/s", 3, source="body.velocity_m_s")
    apogee_m = Output("m", "Height of the osculating orbit's apogee; 1e9 on an escape", name="out.apogee_m")
    perigee_m = Output("m", "Height of its perigee; negative if that is underground", name="out.perigee_m")

    def evaluate(self) -> None:
        position_m, radius_m = self.position_m, self.figure[0]
        inertial_m_s = add(
            times(self.to_earth, self.velocity_m_s), cross((0.0, 0.0, self.rotation_rad_s), position_m)
        )
        momentum, distance_m = cross(position_m, inertial_m_s), norm(position_m)
        eccentricity = norm(
            subtract(
                scale(1.0 / GM_M3_S2, cross(inertial_m_s, momentum)), scale(1.0 / distance_m, position_m)
            )
        )
        binding_per_m = (
            2.0 / distance_m - dot(inertial_m_s, inertial_m_s) / GM_M3_S2
        )  # 1 / the semi-major axis
        apogee_m = (1.0 + eccentricity) / binding_per_m - radius_m if binding_per_m > 0.0 else math.inf
        self.apogee_m = min(apogee_m, _HIGHEST_M)
        self.perigee_m = dot(momentum, momentum) / (GM_M3_S2 * (1.0 + eccentricity)) - radius_m
