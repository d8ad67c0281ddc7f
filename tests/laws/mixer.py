"""A sampled law that uses all of the language, and that fails in a chosen way."""

import math
import warnings
from dataclasses import dataclass

import numpy as np

from aetherion_core.modelling import (
    Component,
    Finished,
    Input,
    Memory,
    Output,
    Parameter,
    State,
    Table,
    VectorInput,
    VectorOutput,
    VectorParameter,
    VectorState,
    clamp,
)

ROTATION = np.array([[0.8, -0.3], [0.3, 0.8]])
SCHEDULE = Table([-1.0, 0.0, 2.0], [0.0, 1.0], [[1.0, 2.0], [3.0, 5.0], [4.0, 9.0]])
ROWS = Table([0.0, 1.0], [[[1.0, 0.0], [0.0, 1.0]], [[0.0, 2.0], [-1.0, 0.5]]])
WEIGHTS = [0.5, 0.25, 1]


@dataclass(frozen=True)
class Limits:
    most: float = 0.7


LIMITS = {"usual": Limits()}


def dead_zone(value, width=0.1):
    if abs(value) < width:
        return 0.0
    return value - np.sign(value) * width


class Mixer(Component):
    """Mixes <b>things</b> & {braces}."""

    period_s = Parameter("s", 0.1)
    gains = VectorParameter("", [1.0, -2.0])
    is_clipped = Parameter("", True)
    scale = Parameter("", 1.0, tunable=True)
    signal = VectorInput("m/s", 2)
    trouble = Input("", 0.0)
    time_s = Input("s", source="clock.time_s")
    turning = VectorState("m/s", 2)
    count = State("")
    history = Memory(3)
    filtered = VectorOutput("m/s", 2)
    scheduled = Output("m/s")
    delayed = Output("m/s", minimum=-100, maximum=100)
    stamp_s = Output("s")
    is_large = Output("", boolean=True)

    @property
    def size(self):
        return np.linalg.norm(self.signal)

    def misbehave(self, how):
        if how == 1:
            self.history[int(how) + 2] = 0.0
        elif how == 2:
            self.scheduled = math.sqrt(-how)
        elif how == 3:
            self.scheduled = 1.0 / (how - 3)
        elif how == 4:
            raise ValueError(f"100% {{wrong}} at {how}")
        elif how == 5:
            self.delayed = 1000.0
        elif how == 6:
            self.turning = self.turning * 1e308 * 1e308
        elif how == 7:
            self.scheduled = WEIGHTS[int(how)]
        elif how == 9:
            warnings.warn(f"trouble {how} ahead", stacklevel=1)
        elif how == 10:
            raise Finished("it has arrived")
        while how == 8:
            self.count += 1e-9

    def sample(self):
        print("sampling at", self.time_s)
        before = self.turning
        self.turning = ROTATION @ self.turning + self.gains * self.signal
        self.turning[0] += 0.1 * before[1]
        mixed = ROWS(self.signal[0]) @ (self.turning - before)
        most = LIMITS["usual"].most
        self.filtered = np.clip(mixed, -most, most) if self.is_clipped else mixed
        self.scheduled = self.scale * SCHEDULE(self.signal[0], self.signal[1]) + np.interp(
            self.size, [0, 2], [5, 6]
        )
        self.history[int(self.count) % 3] = dead_zone(self.signal[1], width=0.2)
        self.count += 1
        total = 0.0
        for i, weight in enumerate(WEIGHTS):
            total += weight * self.history[(int(self.count) + i) % 3]
        self.delayed, self.stamp_s, self.is_large = clamp(total, -50, 50), self.time_s, self.size > 1
        self.misbehave(self.trouble)
