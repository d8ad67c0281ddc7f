"""One of an aircraft's three control surfaces, with its actuator and the ways in which that can fail."""

import math

from aetherion_core.components.actuator import F16_LAG_S, F16_RATES_DEG_S, slew
from aetherion_core.components.controls import SHORT, SURFACES, WIDEST_DEG
from aetherion_core.kernel.record import LOADS_FRESH
from aetherion_core.modelling import Component, Input, Output, Parameter, State, clamp
from aetherion_core.modelling.component import sheet_of

SOUND, JAMMED, HARD_OVER, WEAKENED = range(4)


class Surface(Component):
    """Without its lag, it is where it is told to be.

    Args:
        axis: 0 for the elevator, 1 for the aileron and 2 for the rudder.
    """

    freshness = LOADS_FRESH
    time_s = Input("s", source="clock.time_s")
    lags = Input("", source="controls.surfaces_lag")
    command_deg = Input("deg", source="controls.surfaces_deg[{axis}]")
    command_rad = Input("rad", source="controls.surfaces_rad[{axis}]")
    travel_deg = Input("deg", source="controls.travel_deg[{axis}]")

    lag_s = Parameter(
        "s", F16_LAG_S, "Time constant of the {surface}'s actuator", minimum=1e-4, maximum=100.0
    )
    rate_deg_s = Parameter("deg/s", 0.0, "Its rate limit", minimum=0.0, maximum=1e6)
    failure = Parameter(
        "",
        SOUND,
        "How it fails: 0 not at all, 1 jam, 2 hard-over, 3 loss of effect. Tunable",
        minimum=SOUND,
        maximum=WEAKENED,
        whole=True,
        tunable=True,
    )
    failure_time_s = Parameter("s", 0.0, "When it fails. Tunable", tunable=True)
    hard_over_deg = Parameter(
        "deg",
        WIDEST_DEG,
        "Where a hard-over takes it, unless a stop comes first. Tunable",
        minimum=-WIDEST_DEG,
        maximum=WIDEST_DEG,
        tunable=True,
    )
    effect_left = Parameter(
        "",
        0.5,
        "The share of its deflection that acts after a loss of effect. Tunable",
        minimum=0.0,
        maximum=1.0,
        tunable=True,
    )

    # In radians, so that the solver holds it to the tolerance of the other angles.
    angle_rad = State("rad", description="Where the {surface}'s actuator is", rests_at=command_rad)
    condition = State("", discrete=True)
    is_imperfect = State("", discrete=True)  # it lags or has failed: one test, to keep the usual case quick
    position_deg = Output("deg", "Where the {surface} is", name="out.{short}_deg")
    effective_deg = Output("deg", private=True)

    def __init__(self, axis: int) -> None:
        super().__init__(rate_deg_s=F16_RATES_DEG_S[axis])
        self.part_name = f"{SHORT[axis]}_surface"  # type: ignore[misc]
        for name, field in sheet_of(self).fields.items():
            field.description = str(field.description).format(surface=SURFACES[axis])
            texts = {"name": f"actuators.{{short}}.{name}"} if isinstance(field, Parameter) else {}
            texts.update({key: str(text) for key, text in field.options.items() if key in ("name", "source")})
            filled = {key: text.format(short=SHORT[axis], axis=axis) for key, text in texts.items()}
            field.options = {**field.options, **filled}  # type: ignore[typeddict-item]

    def runaway_deg(self) -> float:
        return clamp(self.hard_over_deg, -self.travel_deg, self.travel_deg)

    def prepare(self) -> None:
        self.is_imperfect = self.lags

    def start(self) -> None:
        if self.time_to_event_s() <= 0.0:  # so that a linear model has it
            self.on_event()

    def evaluate(self) -> None:
        self.position_deg = self.effective_deg = self.command_deg
        if self.is_imperfect:
            if self.lags or self.condition == JAMMED:
                self.position_deg = math.degrees(self.angle_rad)
            elif self.condition == HARD_OVER:
                self.position_deg = self.runaway_deg()
            self.effective_deg = self.position_deg * (self.effect_left if self.condition == WEAKENED else 1.0)

    def derivative(self) -> float:
        if not self.lags or self.condition == JAMMED:
            return 0.0
        target_rad = math.radians(self.runaway_deg()) if self.condition == HARD_OVER else self.command_rad
        return slew(target_rad - self.angle_rad, self.lag_s, math.radians(self.rate_deg_s))

    def time_to_event_s(self) -> float:
        return math.inf if self.condition == self.failure else self.failure_time_s - self.time_s

    def on_event(self) -> None:
        self.angle_rad, self.condition, self.is_imperfect = (
            math.radians(self.position_deg),
            self.failure,
            True,
        )
