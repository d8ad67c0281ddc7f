"""A yaw damper with a washout, round the F-16. Build it with: aetherion build examples/yaw_damper.py"""

import math

from aetherion_core.modelling import Component, Input, Output, Parameter, State, System, clamp
from fmus import F16Plant


class YawDamper(Component):
    """Opposes the yaw rate, less its steady part, so that it leaves a turn alone."""

    period_s = Parameter("s", 0.02)
    gain_s = Parameter("s", 0.8, "Rudder angle for a yaw rate")
    washout_s = Parameter("s", 1.0, "Time constant of the washout", minimum=0.01)
    yaw_rate_rad_s = Input("rad/s")
    pedal_deg = Input("deg", 0.0, "The pilot's rudder")
    steady_rad_s = State("rad/s", rests_at=yaw_rate_rad_s)
    rudder_deg = Output("deg")

    def sample(self) -> None:
        washed_rad_s = self.yaw_rate_rad_s - self.steady_rad_s
        self.steady_rad_s += (1.0 - math.exp(-self.period_s / self.washout_s)) * washed_rad_s
        self.rudder_deg = clamp(self.pedal_deg + self.gain_s * math.degrees(washed_rad_s), -30.0, 30.0)


plant = F16Plant.system()
damper = YawDamper(yaw_rate_rad_s=plant["out.r_rad_s"])
plant["ctrl.rdr_deg"] = damper.rudder_deg
damped = System("DampedF16", plant, damper=damper)
