"""A control surface's actuator."""

from aetherion_core.compiled import inlined
from aetherion_core.modelling import Component, Input, Parameter, State, clamp

F16_LAG_S, F16_RATES_DEG_S = 0.0495, (60.0, 80.0, 120.0)  # NASA TP-1538: elevator, aileron and rudder


@inlined
def slew(error: float, lag_s: float, most_rate: float) -> float:
    return clamp(error / lag_s, -most_rate, most_rate)


class Actuator(Component):
    """A first-order lag with a rate limit and stops. The defaults are the F-16's elevator (NASA TP-1538)."""

    command_deg = Input("deg", description="Where the surface should go")
    lag_s = Parameter("s", F16_LAG_S, "Time constant", minimum=1e-4)
    rate_deg_s = Parameter("deg/s", F16_RATES_DEG_S[0], "Rate limit", minimum=0.0)
    travel_deg = Parameter("deg", 25.0, "The stops, either way", minimum=0.0, maximum=90.0)
    angle_deg = State("deg", description="Where the surface is", rests_at=command_deg)

    def derivative(self) -> float:
        target_deg = clamp(self.command_deg, -self.travel_deg, self.travel_deg)
        return slew(target_deg - self.angle_deg, self.lag_s, self.rate_deg_s)
