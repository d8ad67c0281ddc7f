"""The Gymnasium environments."""

import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from aetherion_core.errors import AetherionError
from aetherion_core.studies.gym import FlightEnv, FlightVectorEnv, Task

TRACKING = "Aetherion/F16Tracking-v0"


def test_gymnasiums_checker_passes_without_a_warning():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(gymnasium.make(TRACKING).unwrapped)


def test_the_vector_environment_of_one_flight_is_gymnasiums_own_round_the_single():
    """Through several episodes, so that the resets agree too."""
    ours, theirs = (
        gymnasium.make_vec(TRACKING, 1, mode, episode_s=0.1) for mode in ("vector_entry_point", "sync")
    )
    assert isinstance(ours, FlightVectorEnv) and ours.observation_space == theirs.observation_space
    assert np.array_equal(ours.reset(seed=4)[0], theirs.reset(seed=4)[0])
    ours.action_space.seed(0)
    truncations = 0
    for _ in range(20):
        actions = ours.action_space.sample()
        results = ours.step(actions)
        for found, expected in zip(results[:4], theirs.step(actions)[:4], strict=True):
            assert np.array_equal(found, expected) and found.dtype == expected.dtype
        truncations += results[3].sum()
    assert truncations == 3


def test_gymnasiums_vector_wrappers_count_whole_episodes():
    envs = gymnasium.wrappers.vector.RecordEpisodeStatistics(
        gymnasium.make_vec(TRACKING, 8, max_episode_steps=5)
    )
    assert len(np.unique(envs.reset(seed=0)[0], axis=0)) == 8
    for _ in range(12):
        assert envs.step(envs.action_space.sample())[0] in envs.observation_space
    assert list(envs.length_queue) == [5] * 16


def test_a_simple_autopilot_earns_more_than_a_held_stick():
    def final_reward(policy):
        envs = FlightVectorEnv(8, step_s=0.05)
        seen, _ = envs.reset(seed=1)
        for _ in range(590):
            seen, rewards, *_ = envs.step(policy(*seen.T))
        return rewards.mean()

    def autopilot(speed, altitude, sink, alpha, beta, roll, pitch, p, q, r, high, fast, right):
        elevator = np.clip(0.6 * high, -0.8, 0.8) - 1.5 * sink + 1.5 * q
        return np.column_stack([elevator, 2 * (roll + np.clip(right, -0.6, 0.6)) + p, 0 * r, -0.6 - fast])

    assert final_reward(autopilot) > 0.7 > 0.3 > final_reward(lambda *seen: np.zeros((8, 4)))


def test_your_own_model_and_reward_and_a_landing():
    task = Task(
        "TwoStageRocket",
        inputs={"ctrl.gimbal_pitch_deg": (-2.0, 2.0)},
        outputs={"out.alt_m": 1000.0},
        reward=lambda now: now["out.alt_m"] - now["ctrl.gimbal_pitch_deg"],
        parameters={"pitch0_deg": 20.0},
        step_s=0.5,
    )
    env = FlightEnv(task)
    env.reset(seed=0)
    seen, reward, *_ = env.step([0.5])
    assert reward == pytest.approx(1000 * seen[0] - 1.0, abs=1e-5)
    while not (result := env.step([-1.0]))[2]:
        assert not result[3]
    assert "reached the ground" in result[4]["reason"] and result[0] in env.observation_space


def test_starts_with_no_trim_are_drawn_again_and_a_limit_ends_an_episode():
    envs = FlightVectorEnv(20, starts={"vt0_fps": (20.0, 700.0)}, limits={"out.q_rad_s": (-1e-3, 1e-3)})
    envs.reset(seed=0)
    assert envs.batch.flying.all() and envs.step(np.ones((20, 4)))[2].all()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: FlightEnv(inputs={"ctrl.el_deg": (5, -5)}), "ctrl.el_deg needs a range"),
        (lambda: FlightEnv(outputs={"out.alt_m": 0}), "size above zero"),
        (lambda: FlightEnv(parameters={"alt0_ft": 1}), "both a task's starts and its parameters"),
        (lambda: FlightEnv(render_mode="human"), "draw nothing"),
        (lambda: FlightEnv().step([0, 0]), "actions have the shape"),
        (lambda: FlightEnv().step([0, np.nan, 0, 0]), "ctrl.ail_deg is nan"),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises(AetherionError, match=message):
        make()
