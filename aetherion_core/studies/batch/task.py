"""What an agent is asked to do in a Gymnasium environment."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from aetherion_core.errors import AetherionError
from aetherion_core.studies.models import ModelSource

type Range = tuple[float, float]
type Columns = Mapping[str, np.ndarray]  # each has a number for every flight


def closeness(now: Columns) -> np.ndarray:
    """1 with every goal met, and a half where the errors' squares add up to 1."""
    return 1.0 / (1.0 + sum((error * error for name, error in now.items() if name.startswith("error.")), 0.0))  # type: ignore[return-value]


@dataclass(frozen=True)
class Task:
    """A model, what the agent moves and sees, and its reward.

    Args:
        model: As for a Batch.
        inputs: For each port that the agent sets, its values at actions of -1 and 1.
        outputs: For each port that it sees, the value that it sees as 1.
        reward: From the flights' values to a reward for each. It finds the inputs, outputs and limited ports
            by name, in their units, and each goal's scaled error as `error.PORT`.
        goals: For each port to track: the range of its goal, from its value at the start, and the error
            that counts as 1. The agent sees those errors after the outputs.
        limits: For each port, the range beyond which the episode ends. Failing and landing end it too.
        starts: For each parameter, the range that it is drawn from. Each episode also has its own gusts.
        parameters: Those that are the same in every episode.
        step_s: The time between actions.
        episode_s: When an episode is cut off.
    """

    model: ModelSource
    inputs: Mapping[str, Range]
    outputs: Mapping[str, float]
    reward: Callable[[Columns], np.ndarray] = closeness
    goals: Mapping[str, tuple[Range, float]] = field(default_factory=dict)
    limits: Mapping[str, Range] = field(default_factory=dict)
    starts: Mapping[str, Range] = field(default_factory=dict)
    parameters: Mapping[str, float] = field(default_factory=dict)
    step_s: float = 0.02
    episode_s: float = 30.0

    def __post_init__(self) -> None:
        goals = {name: goal[0] for name, goal in self.goals.items()}
        for kind, ranges in (
            ("inputs", self.inputs),
            ("goals", goals),
            ("limits", self.limits),
            ("starts", self.starts),
        ):
            for name, ends in ranges.items():
                if np.shape(ends) != (2,) or not (
                    ends[0] <= ends[1] and (kind == "limits" or np.isfinite(ends).all())
                ):
                    raise AetherionError(
                        f"In a task's {kind}, {name} needs a range (lowest, highest), not {ends!r}."
                    )
        sizes = (
            *self.outputs.items(),
            *((name, goal[1]) for name, goal in self.goals.items()),
            ("episode_s", self.episode_s),
        )
        for name, size in sizes:
            if not (isinstance(size, int | float) and 0.0 < size < math.inf):
                raise AetherionError(f"In a task, {name} needs a size above zero, not {size!r}.")
        if not (self.inputs and (self.outputs or self.goals)):
            raise AetherionError("A task needs an input, and an output or a goal.")
        for name in self.starts.keys() & self.parameters.keys():
            raise AetherionError(f"{name} is among both a task's starts and its parameters.")


F16_TRACKING = Task(
    "F16Plant",
    inputs={
        "ctrl.el_deg": (-9.0, 3.0),
        "ctrl.ail_deg": (-5.0, 5.0),
        "ctrl.rdr_deg": (-5.0, 5.0),
        "ctrl.pwr_pct": (0.0, 100.0),
    },
    outputs={
        "out.vt_m_s": 200.0,
        "out.alt_m": 5000.0,
        "out.v_down_m_s": 50.0,
        "out.alpha_deg": 10.0,
        "out.beta_deg": 5.0,
        "out.roll_rad": 1.0,
        "out.pitch_rad": 0.5,
        "out.p_rad_s": 1.0,
        "out.q_rad_s": 0.3,
        "out.r_rad_s": 0.3,
    },
    goals={
        "out.alt_m": ((-200.0, 200.0), 100.0),
        "out.vt_m_s": ((-15.0, 15.0), 10.0),
        "out.yaw_rad": ((-0.6, 0.6), 0.3),
    },
    limits={"out.alpha_deg": (-10.0, 45.0), "out.beta_deg": (-30.0, 30.0)},  # where the tables end
    starts={"vt0_fps": (500.0, 750.0), "alt0_ft": (8000.0, 20_000.0), "heading0_deg": (-180.0, 180.0)},
)
