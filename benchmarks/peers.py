"""jax-f16 and jsbgym, the quickest peers from Python."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.measure import STEP_S, seconds


def jax_timer(flights: int, steps: int, dtype: str) -> Callable[[], float]:
    """A flight-step of RK4, compiled as one scan over a vectorised batch, with its states kept."""
    import jax
    import jax.numpy as jnp

    vars(jnp)["fix"] = jnp.trunc  # which jax-f16 still uses
    from jax_f16.f16 import F16

    slope = jax.vmap(F16().xdot)

    def step(x: Any, u: Any) -> tuple[Any, Any]:
        a = slope(x, u)
        b = slope(x + 0.5 * STEP_S * a, u)
        c = slope(x + 0.5 * STEP_S * b, u)
        following = (x + STEP_S / 6.0 * (a + 2.0 * (b + c) + slope(x + STEP_S * c, u))).astype(dtype)
        return following, following

    with jax.enable_x64(dtype == "float64"):
        start = jnp.asarray(np.tile(F16.trim_state(), (flights, 1)), dtype)
        commands = jnp.asarray(
            F16.trim_control() + np.random.default_rng(0).normal(0, 0.1, (steps, flights, 4)), dtype
        )
        rollout = jax.jit(lambda x, u: jax.lax.scan(step, x, u)[1]).lower(start, commands).compile()

    def fly() -> None:
        with jax.enable_x64(dtype == "float64"):
            rollout(start, commands).block_until_ready()

    return lambda: seconds(fly, rounds=1) / (flights * steps)


def jsbgym_timer() -> Callable[[], float]:
    """One JSBSim step for each action. Its resets are off the clock."""
    import jsbsim
    from jsbgym.aircraft import f16
    from jsbgym.environment import NoFGJsbSimEnv
    from jsbgym.tasks import HeadingControlTask

    jsbsim.FGJSBBase().debug_lvl = 0
    env = NoFGJsbSimEnv(aircraft=f16, task_type=HeadingControlTask, agent_interaction_freq=60)
    actions = np.random.default_rng(0).uniform(-0.1, 0.1, (300, 3))

    def fly() -> float:
        env.reset()
        began = time.perf_counter()
        for action in actions:
            env.step(action)
        return (time.perf_counter() - began) / len(actions)

    return fly
