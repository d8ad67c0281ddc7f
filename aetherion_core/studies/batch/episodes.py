"""A task's episodes on a Batch: what the single and the vector environment share."""

import math

import numpy as np
from numpy.typing import ArrayLike

from aetherion_core.errors import AetherionError
from aetherion_core.studies import angles
from aetherion_core.studies.batch.flights import Batch
from aetherion_core.studies.batch.task import Task
from aetherion_core.studies.models import open_fmu
from aetherion_core.studies.scenario.settings import SEED_PORT

WIDEST_OBSERVATION = 100.0
_MOST_DRAWS = 100


class Episodes:
    def __init__(self, task: Task, count: int, workers: int | None) -> None:
        self.task, self._names = task, list(dict.fromkeys([*task.outputs, *task.goals, *task.limits]))
        middles = {name: (low + high) / 2.0 for name, (low, high) in task.starts.items()}
        self.batch = Batch(
            task.model, count, {**task.parameters, **middles}, task.inputs, self._names, task.step_s, workers
        )
        fmu = open_fmu(task.model)
        self._draws_seeds = SEED_PORT in fmu.variables and SEED_PORT not in {*task.parameters, *task.starts}
        self._seen, self._tracked, self._limited = (
            [self._names.index(name) for name in names] for names in (task.outputs, task.goals, task.limits)
        )
        self._periods = [fmu.periods.get(fmu.port(name)) for name in task.goals]
        self._lowest, self._highest = np.array(list(task.inputs.values()), float).T[:, :, np.newaxis]
        self._sizes = np.array([*task.outputs.values(), *(size for _, size in task.goals.values())], float)
        self._limits = np.reshape(list(task.limits.values()), (-1, 2, 1))
        # By port and then flight, so that each port's numbers lie together.
        self._now, self._goals = np.zeros((len(self._names), count)), np.zeros((len(task.goals), count))
        self._steps, self._step_count = np.zeros(count, int), math.ceil(task.episode_s / task.step_s - 1e-6)

    def begin(self, flights: np.ndarray, random: np.random.Generator) -> None:
        """A start that cannot be trimmed is drawn again."""
        waiting = flights
        for _ in range(_MOST_DRAWS):
            drawn = {name: random.uniform(*ends, len(waiting)) for name, ends in self.task.starts.items()}
            seeds = {SEED_PORT: random.integers(2**53, size=len(waiting))} if self._draws_seeds else {}
            self.batch.reset(waiting, {**drawn, **seeds})
            if not len(waiting := waiting[~self.batch.flying[waiting]]):
                break
        else:
            raise AetherionError(
                f"{_MOST_DRAWS} starts failed in a row. The last: {self.batch.reasons[waiting[0]]}"
            )
        self._now[:, flights], self._steps[flights] = self.batch.read(None, flights).T, 0
        for goal, row, (ends, _) in zip(self._goals, self._tracked, self.task.goals.values(), strict=True):
            goal[flights] = self._now[row, flights] + random.uniform(*ends, len(flights))

    def _scaled(self) -> np.ndarray:
        """The outputs, and then the goals' errors."""
        errors = self._now[self._tracked] - self._goals
        for error, period in zip(errors, self._periods, strict=True):
            if period:
                error += angles.turns_towards(error, 0.0, period)
        return np.concatenate([self._now[self._seen], errors]) / self._sizes[:, np.newaxis]

    def observations(self, scaled: np.ndarray | None = None) -> np.ndarray:
        scaled = self._scaled() if scaled is None else scaled
        return scaled.T.astype(np.float32, order="C").clip(-WIDEST_OBSERVATION, WIDEST_OBSERVATION)

    def step(self, actions: ArrayLike) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Observations, rewards, and which episodes were terminated and truncated."""
        given, shape = np.asarray(actions, float), (len(self.batch), len(self._lowest))
        if given.shape != shape:
            raise AetherionError(
                f"The actions have the shape {given.shape}, and not {shape}: {', '.join(self.task.inputs)}."
            )
        inputs = self._lowest + (self._highest - self._lowest) * (0.5 + 0.5 * given.T.clip(-1.0, 1.0))
        rows = self.batch.step(inputs.T).T
        np.copyto(self._now, rows, where=~np.isnan(rows[0]))  # a flight that failed keeps its last values
        self._steps += 1
        scaled, limited = self._scaled(), self._now[self._limited]
        errors = zip((f"error.{name}" for name in self.task.goals), scaled[len(self._seen) :], strict=True)
        now = dict(
            [
                *zip(self.task.inputs, inputs, strict=True),
                *zip(self._names, self._now.copy(), strict=True),
                *errors,
            ]
        )
        rewards = np.array(np.broadcast_to(self.task.reward(now), len(self.batch)), float)
        terminated = ~self.batch.flying | (
            (limited < self._limits[:, 0]) | (limited > self._limits[:, 1])
        ).any(axis=0)
        return self.observations(scaled), rewards, terminated, ~terminated & (self._steps >= self._step_count)
