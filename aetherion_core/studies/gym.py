"""Gymnasium environments. Importing this registers Aetherion/F16Tracking-v0."""

from dataclasses import replace
from typing import Any

import numpy as np

from aetherion_core.errors import AetherionError
from aetherion_core.studies.batch.episodes import WIDEST_OBSERVATION, Episodes
from aetherion_core.studies.batch.task import F16_TRACKING, Task

try:
    import gymnasium
except ImportError:
    raise ImportError(
        "The environments need Gymnasium. Install this package with its extra, [gym]."
    ) from None

__all__ = ["F16_TRACKING", "FlightEnv", "FlightVectorEnv", "Task"]


def _spaces(task: Task) -> tuple[gymnasium.spaces.Box, gymnasium.spaces.Box]:
    seen = len(task.outputs) + len(task.goals)
    return (
        gymnasium.spaces.Box(-WIDEST_OBSERVATION, WIDEST_OBSERVATION, (seen,), np.float32),
        gymnasium.spaces.Box(-1.0, 1.0, (len(task.inputs),), np.float32),
    )


def _changed(task: Task, render_mode: str | None, changes: dict[str, Any]) -> Task:
    if render_mode:
        raise AetherionError(f"These environments draw nothing, so render_mode cannot be {render_mode!r}.")
    return replace(task, **changes)


class FlightEnv(gymnasium.Env):
    """One flight. If it fails or lands, `info["reason"]` says so.

    Args:
        task: What to do. By default, take the F-16 to an altitude, a speed and a heading.
        changes: Other values for the task's fields, such as `reward` or `model`.
    """

    def __init__(self, task: Task = F16_TRACKING, render_mode: str | None = None, **changes: Any) -> None:
        self._episodes = Episodes(_changed(task, render_mode, changes), 1, 1)
        self.task, self.batch = self._episodes.task, self._episodes.batch
        self.observation_space, self.action_space = _spaces(self.task)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self._episodes.begin(np.arange(1), self.np_random)
        return self._episodes.observations()[0], {}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        observations, rewards, terminated, truncated = self._episodes.step(np.asarray(action)[np.newaxis])
        info = {"reason": self.batch.reasons[0]} if self.batch.reasons else {}
        return observations[0], float(rewards[0]), bool(terminated[0]), bool(truncated[0]), info


class FlightVectorEnv(gymnasium.vector.VectorEnv):
    """Many flights in one Batch. An episode that has ended starts anew at the next step, as is usual.

    Args:
        num_envs: How many flights.
        task, changes: As for FlightEnv.
        workers: As for a Batch.
        max_episode_steps: In place of the task's `episode_s`.
    """

    metadata = {"autoreset_mode": gymnasium.vector.AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(
        self,
        num_envs: int,
        task: Task = F16_TRACKING,
        workers: int | None = None,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        **changes: Any,
    ) -> None:
        task = _changed(task, render_mode, changes)
        self.task = replace(task, episode_s=max_episode_steps * task.step_s) if max_episode_steps else task
        self._episodes = Episodes(self.task, num_envs, workers)
        self.num_envs, self.batch, self._ended = num_envs, self._episodes.batch, np.zeros(0, int)
        self.single_observation_space, self.single_action_space = _spaces(self.task)
        self.observation_space = gymnasium.vector.utils.batch_space(self.single_observation_space, num_envs)
        self.action_space = gymnasium.vector.utils.batch_space(self.single_action_space, num_envs)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        flights = np.flatnonzero((options or {}).get("reset_mask", np.ones(self.num_envs)))
        self._episodes.begin(flights, self.np_random)
        self._ended = np.setdiff1d(self._ended, flights)
        return self._episodes.observations(), {}

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        observations, rewards, terminated, truncated = self._episodes.step(actions)
        if len(self._ended):
            self._episodes.begin(self._ended, self.np_random)
            observations = self._episodes.observations()
            rewards[self._ended], terminated[self._ended], truncated[self._ended] = 0.0, False, False
        self._ended, infos = np.flatnonzero(terminated | truncated), dict[str, Any]()
        for flight, reason in self.batch.reasons.items():
            self._add_info(infos, {"reason": reason}, flight)
        return observations, rewards, terminated, truncated, infos


gymnasium.register(
    "Aetherion/F16Tracking-v0", f"{__name__}:FlightEnv", vector_entry_point=f"{__name__}:FlightVectorEnv"
)
