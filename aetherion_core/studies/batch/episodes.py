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


def _within(values: np.ndarray, most: float) -> np.ndarray:
    """As np.clip, which takes longer than a flight's step."""
    return np.minimum(np.maximum(values, -most), most)


class Episodes:
    def __init__(self, task: Task, count: int, workers: int | None) -> None:
        self.task, self._names = task, list(dict.fromkeys([*task.outputs, *task.goals, *task.limits]))
        middles = {name: (low + high) / 2.0 for name, (low, high) in task.starts.items()}
        self.batch = Batch(
            task.model, count, {**task.parameters, **middles}, task.inputs, self._names, task.step_s, workers
        )
        fmu = open_fmu(task.model)
        self._draws_seeds = SEED_PORT in fmu.variables and SEED_PORT not in {*task.parameters, *task.starts}
        self._seen, self._limited = (
            np.array([self._names.index(name) for name in names], int)
            for names in ([*task.outputs, *task.goals], task.limits)
        )
        self._keys, self._first_error = (
            [*task.inputs, *self._names, *(f"error.{n}" for n in task.goals)],
            len(task.outputs),
        )
        # All is by port and then flight, so that each port's numbers lie together.
        lowest, highest = np.array(list(task.inputs.values()), float).T[:, :, np.newaxis]
        self._middles, self._reaches = (lowest + highest) / 2.0, (highest - lowest) / 2.0
        self._sizes = np.array(
            [[*task.outputs.values(), *(size for _, size in task.goals.values())]], float
        ).T
        self._least, self._most = np.reshape(list(task.limits.values()), (-1, 2)).T[:, :, np.newaxis]
        periods = (fmu.periods.get(fmu.port(name)) for name in task.goals)
        self._wrapped = [(row, period) for row, period in enumerate(periods, self._first_error) if period]
        self._now, self._goals = np.zeros((len(self._names), count)), np.zeros((len(self._seen), count))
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
        for row, (ends, _) in enumerate(self.task.goals.values(), self._first_error):
            self._goals[row, flights] = self._now[self._seen[row], flights] + random.uniform(
                *ends, len(flights)
            )

    def _scaled(self) -> np.ndarray:
        """The outputs, and then the goals' errors."""
        values = self._now.take(self._seen, 0) - self._goals
        for row, period in self._wrapped:
            values[row] += angles.turns_towards(values[row], 0.0, period)
        return values / self._sizes

    def observations(self, scaled: np.ndarray | None = None) -> np.ndarray:
        return _within(self._scaled() if scaled is None else scaled, WIDEST_OBSERVATION).T.astype(
            np.float32, "C"
        )

    def step(self, actions: ArrayLike) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Observations, rewards, and which episodes were terminated and truncated."""
        batch, given, shape = self.batch, np.asarray(actions, float), (len(self._steps), len(self._middles))
        if given.shape != shape:
            raise AetherionError(
                f"The actions have the shape {given.shape}, and not {shape}: {', '.join(self.task.inputs)}."
            )
        inputs = self._middles + self._reaches * _within(given.T, 1.0)
        rows = batch.step(inputs.T).T
        self._now = (
            np.where(np.isnan(rows), self._now, rows) if batch.reasons else rows
        )  # a failure has no values
        self._steps += 1
        scaled, limited = self._scaled(), self._now.take(self._limited, 0)
        now = dict(
            zip(self._keys, np.concatenate([inputs, self._now, scaled[self._first_error :]]), strict=True)
        )
        rewards = np.empty(len(self._steps))
        rewards[:] = self.task.reward(now)
        terminated = ((limited < self._least) | (limited > self._most)).any(0)
        if batch.reasons:
            terminated |= ~batch.flying
        return self.observations(scaled), rewards, terminated, (self._steps >= self._step_count) & ~terminated
