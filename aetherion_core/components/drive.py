"""What moves a control surface, a nozzle or any other input of a deck, and how that can fail."""

import math
from typing import Any

from aetherion_core.components.actuator import F16_LAG_S, slew
from aetherion_core.kernel.record import LOADS_FRESH
from aetherion_core.modelling import Component, Input, Output, Parameter, State, VectorInput, clamp

SOUND, JAMMED, HARD_OVER, WEAKENED = range(4)
UNLIMITED = 1e9


def _scaled(unit: str) -> tuple[str, float]:
    """Degrees are integrated in radians, so that the solver holds them to the other angles' tolerance."""
    return ("rad", math.radians(1.0)) if unit == "deg" else (unit, 1.0)


class Drive(Component):
    """Without its lag, it is where it is told to be.

    Args:
        name: Its ports are actuators.NAME.* and out.NAME.
        label: What it moves, for their descriptions.
        unit: Of its position.
        suffix: What the names of its ports in that unit end in.
        sources: The fields that have its command, that command as it is integrated, and its two stops.
        rate: Its rate limit.
        hard_over: Where a hard-over takes it.
    """

    freshness = LOADS_FRESH
    time_s = Input("s", source="clock.time_s")
    lags = Input("", source="controls.surfaces_lag")
    command, scaled_command, stops = Input(""), Input(""), VectorInput("", 2)
    lag_s, rate, failure, failure_time_s, hard_over, effect_left = (Parameter("", 0.0) for _ in range(6))
    scaled_position = State("")
    condition = State("", discrete=True)
    is_imperfect = State("", discrete=True)  # it lags or has failed: one test, to keep the usual case quick
    position, effective = Output(""), Output("")

    def __init__(
        self,
        name: str,
        label: str,
        unit: str,
        suffix: str,
        sources: tuple[str, ...],
        rate: float,
        hard_over: float,
    ) -> None:
        def setting(port: str, unit: str, default: float, meaning: str, **options: Any) -> Parameter:
            meaning += ". Tunable" * ("tunable" in options)
            return Parameter(unit, default, meaning, name=f"actuators.{name}.{port}", **options)

        self.part_name = f"{name}_surface"  # type: ignore[misc]
        (scaled_unit, self.factor), is_angle = _scaled(unit), unit == "deg"
        self.inverse_factor, widest = (
            math.degrees(1.0) if is_angle else 1.0,
            max(abs(hard_over), 90.0 if is_angle else UNLIMITED),
        )
        self.declare(
            command=Input(unit, source=sources[0]),
            scaled_command=Input(scaled_unit, source=sources[1]),
            stops=VectorInput(unit, 2, source=sources[2:]),
            lag_s=setting(
                "lag_s",
                "s",
                F16_LAG_S,
                f"Time constant of the {label}'s actuator",
                minimum=1e-4,
                maximum=100.0,
            ),
            rate=setting(
                f"rate{suffix and f'{suffix}_s'}",
                f"{unit or 1}/s",
                rate,
                "Its rate limit",
                minimum=0.0,
                maximum=max(rate, 1e6),
            ),
            failure=setting(
                "failure",
                "",
                SOUND,
                "How it fails: 0 not at all, 1 jam, 2 hard-over, 3 loss of effect",
                minimum=SOUND,
                maximum=WEAKENED,
                whole=True,
                tunable=True,
            ),
            failure_time_s=setting("failure_time_s", "s", 0.0, "When it fails", tunable=True),
            hard_over=setting(
                f"hard_over{suffix}",
                unit,
                hard_over,
                "Where a hard-over takes it, unless a stop comes first",
                minimum=-widest,
                maximum=widest,
                tunable=True,
            ),
            effect_left=setting(
                "effect_left",
                "",
                0.5,
                "The share of its deflection that acts after a loss of effect",
                minimum=0.0,
                maximum=1.0,
                tunable=True,
            ),
            scaled_position=State(
                scaled_unit,
                description=f"Where the {label}'s actuator is",
                rests_at=Drive.scaled_command,
                stored_as=f"{self.part_name}.{'angle_rad' if scaled_unit == 'rad' else 'position'}",
            ),
            position=Output(unit, f"Where the {label} is", name=f"out.{name}{suffix}"),
            effective=Output(unit, private=True),
        )

    def runaway(self) -> float:
        return clamp(self.hard_over, self.stops[0], self.stops[1])

    def prepare(self) -> None:
        self.is_imperfect = self.lags

    def start(self) -> None:
        if self.time_to_event_s() <= 0.0:  # so that a linear model has it
            self.on_event()

    def evaluate(self) -> None:
        self.position = self.effective = self.command
        if self.is_imperfect:
            if self.lags or self.condition == JAMMED:
                self.position = self.inverse_factor * self.scaled_position
            elif self.condition == HARD_OVER:
                self.position = self.runaway()
            self.effective = self.position * (self.effect_left if self.condition == WEAKENED else 1.0)

    def derivative(self) -> float:
        if not self.lags or self.condition == JAMMED:
            return 0.0
        target = self.factor * self.runaway() if self.condition == HARD_OVER else self.scaled_command
        return slew(target - self.scaled_position, self.lag_s, self.factor * self.rate)

    def time_to_event_s(self) -> float:
        return math.inf if self.condition == self.failure else self.failure_time_s - self.time_s

    def on_event(self) -> None:
        self.scaled_position = self.factor * self.position
        self.condition, self.is_imperfect = self.failure, True


class ActuatorSwitch(Component):
    """For a vehicle that has Drives, but not an aircraft's Controls."""

    part_name = "controls"
    surfaces_lag = Parameter("", False, "Give the actuators their lags and rate limits", name="actuators.on")


class Stops(Component):
    """Where a Drive's command enters the vehicle. `driven` makes the two."""

    freshness = LOADS_FRESH
    wanted, lowest, highest = Input(""), Parameter("", 0.0), Parameter("", 0.0)
    command, scaled_command = Output(""), Output("")

    def __init__(self, name: str, suffix: str, wanted: Input, ends: tuple[float, float]) -> None:
        self.part_name, self.ports = f"{name}_stops", f"actuators.{name}"  # type: ignore[misc]
        unit = str(wanted.unit)
        scaled_unit, self.factor = _scaled(unit)
        self.declare(
            wanted=wanted,
            lowest=Parameter(unit, ends[0], "Its lower stop", name=f"{self.ports}.min{suffix}"),
            highest=Parameter(unit, ends[1], "Its upper stop", name=f"{self.ports}.max{suffix}"),
            command=Output(unit, private=True),
            scaled_command=Output(scaled_unit, private=True),
        )

    def prepare(self) -> None:
        if self.lowest > self.highest:
            raise ValueError(
                f"The lower stop of {self.ports}, {self.lowest}, is above its upper, {self.highest}."
            )

    def evaluate(self) -> None:
        self.command = clamp(self.wanted, self.lowest, self.highest)
        self.scaled_command = self.factor * self.command


def driven(
    name: str, label: str, suffix: str, wanted: Input, ends: tuple[float, float], rate: float
) -> tuple[Stops, Drive]:
    """An input with stops and an actuator of its own."""
    stops = Stops(name, suffix, wanted, ends)
    sources = tuple(
        f"{stops.part_name}.{field}" for field in ("command", "scaled_command", "lowest", "highest")
    )
    return stops, Drive(name, label, str(wanted.unit), suffix, sources, rate, ends[1])
