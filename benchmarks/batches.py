"""Batch and the Gymnasium environments, beside their peers. Pinning to one core needs Linux."""

import os
import runpy
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil

from aetherion_core.studies import Batch
from aetherion_core.studies.gym import FlightEnv, FlightVectorEnv
from benchmarks import peers, yardstick
from benchmarks.measure import PROJECT, STEP_S, Row, against, duration, in_turn, seconds, timed
from fmus.airframes import CONTROLS

OUTPUTS = [
    "out.vt_m_s", "out.alpha_deg", "out.beta_deg", "out.roll_rad", "out.pitch_rad", "out.yaw_rad",
    "out.p_rad_s", "out.q_rad_s", "out.r_rad_s", "out.lat_deg", "out.lon_deg", "out.alt_m",
]  # fmt: skip
_STEPS = 100


@contextmanager
def _on_one_core() -> Iterator[None]:
    """Every thread, since JAX has a pool of its own."""
    cores = os.sched_getaffinity(0)
    for allowed in ({max(cores)}, cores):
        for thread in psutil.Process().threads():
            with suppress(ProcessLookupError):  # it has just ended
                os.sched_setaffinity(thread.id, allowed)
        if allowed is not cores:
            yield


def _flights(count: int, workers: int, steps: int = _STEPS) -> tuple[Batch, np.ndarray]:
    """Across the envelope. Each surface swings about its trim by up to 2 deg, at up to 3 rad/s."""
    random = np.random.default_rng(count)
    starts = {"vt0_fps": random.uniform(450, 800, count), "alt0_ft": random.uniform(5000, 25_000, count)}
    batch = Batch("F16Plant", count, starts, CONTROLS, OUTPUTS, STEP_S, workers)
    sizes, rates_rad_s = random.uniform(0, 2, (count, 1, 4)), random.uniform(0.5, 3, (count, 1, 4))
    swings = sizes * np.sin(rates_rad_s * STEP_S * np.arange(steps)[:, np.newaxis])
    return batch, np.clip(batch.read(CONTROLS)[:, np.newaxis] + swings, [-25, -25, -25, 0], 100)


def _rollout_timer(count: int, workers: int, noise_deg: float = 0.0) -> Callable[[], float]:
    batch, inputs = _flights(count, workers)
    inputs[:, :, :3] += np.random.default_rng(1).normal(0.0, noise_deg, (count, _STEPS, 3))

    def fly() -> float:
        batch.reset()
        return seconds(lambda: batch.rollout(inputs), rounds=1) / (count * _STEPS)

    return fly


def _step_timer() -> Callable[[], float]:
    batch, inputs = _flights(1, 1, 1000)
    rows = list(inputs[0])

    def fly() -> float:
        batch.reset()
        return seconds(lambda: [batch.step(row) for row in rows], rounds=1) / len(rows)

    return fly


def _environment_timer(env: FlightEnv | FlightVectorEnv, spread: float) -> Callable[[], float]:
    """Over a whole episode, so that its reset counts."""
    actions = (
        np.random.default_rng(2)
        .uniform(-spread, spread, (1501, *(env.action_space.shape or ())))
        .astype(np.float32)
    )

    def fly() -> None:
        env.reset()
        for action in actions:
            env.step(action)

    return lambda: seconds(fly, rounds=1) / (len(actions) * len(env.batch))


def rows(scratch: Path) -> Iterator[Row]:
    for count, rounds in ((256, 41), (4096, 7)):
        timers = [
            _rollout_timer(count, 1),
            *(peers.jax_timer(count, _STEPS, kind) for kind in ("float64", "float32")),
        ]
        with _on_one_core():
            ours_s, double_s, single_s, noisy_s = in_turn([*timers, _rollout_timer(count, 1, 1.0)], rounds)
        name = f"rollout, {count:,} flights of {_STEPS} steps, one core"
        yield against(
            f"{name}: a flight-step", ours_s, double_s, f"jax-f16 in float64 ({duration(double_s)})", 2
        )
        yield against("The same", ours_s, single_s, f"jax-f16 in float32 ({duration(single_s)})")
        yield against(
            "The same, with white noise of 1° on the surfaces", noisy_s, double_s, "jax-f16 in float64"
        )
        one_s, two_s = in_turn([timers[0], _rollout_timer(count, 2)], rounds)
        yield against("The first, on two cores", two_s, one_s, "one core", 1.8)

    step_s, jsbsim_s = in_turn([_step_timer(), yardstick.step_timer()], rounds=90)
    yield against("step() of one flight", step_s, jsbsim_s, "JSBSim", 3)
    timers = [_environment_timer(FlightVectorEnv(256), spread) for spread in (0.1, 1.0)]
    gentle_s, wild_s, single_s, jsbgym_s = in_turn(
        [*timers, _environment_timer(FlightEnv(), 0.1), peers.jsbgym_timer()], rounds=7
    )
    peer = f"jsbgym ({duration(jsbgym_s)})"
    yield against(
        "Vector environment, 256 flights, random actions within ±0.1: a flight-step",
        gentle_s,
        jsbgym_s,
        peer,
        25,
    )
    yield against("The same, within ±1", wild_s, jsbgym_s, "jsbgym")
    yield against("Single environment, ±0.1: a step", single_s, jsbgym_s, "jsbgym")

    yield timed("Make a Batch of 4,096 flights", seconds(lambda: Batch("F16Plant", 4096), rounds=2))
    batch = Batch("F16Plant", 256)
    yield timed("Save one flight, and restore it into 256", seconds(lambda: batch.restore(batch.save(0)), 10))
    recover = runpy.run_path(str(PROJECT / "examples" / "dive_recovery.py"))["recover"]
    yield timed("The dive's recovery: 14 s of predictive control", seconds(recover), 14.0)
