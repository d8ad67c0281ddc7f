"""The ground, which ends a flight."""

import warnings

from aetherion_core.environment.atmosphere import LOWEST_M
from aetherion_core.kernel.record import PATH_FRESH
from aetherion_core.modelling import Component, Finished, Input, Output, Parameter, State, VectorInput
from aetherion_core.vectors import norm

_ON_IT_M, _ROUNDING_M = 1e-6, 1e-8
_NOWHERE_M = -1e9


class Ground(Component):
    """A surface of constant altitude. The flight ends when the CG descends through it.

    Args:
        can_lift_off: Whether a start on it is a launch. If not, it is a textbook's sea level, with no ground.
    """

    freshness = PATH_FRESH
    altitude_m = Input("m", source="body.altitude_m")
    latitude_deg = Input("deg", source="navigation.latitude_deg")
    longitude_deg = Input("deg", source="navigation.longitude_deg")
    velocity_m_s = VectorInput("m/s", 3, source="body.velocity_m_s")
    time_s = Input("s", source="clock.time_s")
    elevation_m = Parameter("m", 0.0, "Altitude of the ground", minimum=LOWEST_M, maximum=1e5, nominal=1e3)
    floor_m = State("m", _NOWHERE_M)
    height_m = Output("m", "Height of the CG above the ground", name="out.height_m")
    is_reached = Output("", "Whether the flight has ended on the ground", name="out.on_ground", boolean=True)

    def __init__(self, can_lift_off: bool) -> None:
        self.least_height_m = -_ON_IT_M if can_lift_off else _ON_IT_M

    def evaluate(self) -> None:
        self.height_m = self.altitude_m - self.elevation_m

    def start(self) -> None:
        if self.altitude_m - self.elevation_m > self.least_height_m:
            self.floor_m = min(self.elevation_m, self.altitude_m - _ROUNDING_M)
        else:
            warnings.warn(
                f"The vehicle does not start above the ground at {self.elevation_m} m, so this flight has no "
                "ground. To have one, lower ground.elevation_m.",
                stacklevel=1,
            )

    def crossing(self) -> float:
        return self.altitude_m - self.floor_m

    def on_crossing(self) -> None:
        self.is_reached = True
        raise Finished(
            f"The vehicle reached the ground at t = {self.time_s} s, at latitude {self.latitude_deg} deg and "
            f"longitude {self.longitude_deg} deg, at {norm(self.velocity_m_s)} m/s."
        )
