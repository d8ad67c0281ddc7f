"""Batch, against the same archives under FMPy."""

import _thread
import copy
import os
import runpy
import signal
import threading
import time

import numpy as np
import pytest
from master import CONTROLS, PROJECT, TURBULENCE

from aetherion_core.errors import AetherionError
from aetherion_core.studies import Batch
from aetherion_core.studies.batch import crew

OUTPUTS = ["out.alt_m", "out.roll_rad", "out.nz_g", "out.gust_w_m_s"]


def sticks(flights, steps, seed=0):
    return np.random.default_rng(seed).uniform([-6, -3, -3, 10], [0, 3, 3, 90], (flights, steps, 4))


def flown(master, inputs, step_s=0.02):
    return np.array(
        [master.set(dict(zip(CONTROLS, row, strict=True))).step(step_s).read(OUTPUTS) for row in inputs]
    )


@pytest.mark.parametrize("workers", [1, 2, 5])
def test_each_flight_has_the_fmus_bits_on_any_number_of_workers(load, workers):
    speeds, inputs = np.linspace(450, 800, 37), sticks(37, 40)
    settings = {**TURBULENCE, "actuators.on": True}
    batch = Batch("F16Plant", 37, {**settings, "vt0_fps": speeds}, CONTROLS, OUTPUTS, workers=workers)
    rows = np.concatenate([batch.rollout(inputs[:, :39]), batch.step(inputs[:, 39])[:, None]], axis=1)
    for flight in (0, 11, 36):
        master = load("F16Plant").start({**settings, "vt0_fps": speeds[flight], "turb.seed": flight + 1.0})
        assert np.array_equal(rows[flight], flown(master, inputs[flight]))
    assert batch.time_s == pytest.approx(0.8) and np.array_equal(batch.read(), rows[:, -1])


@pytest.mark.parametrize("workers", [2, 7])
def test_threads_fly_each_flight_once_whether_they_are_awake_or_not(workers, monkeypatch):
    """Steps and rollouts of every size, with pauses, while flights land."""
    monkeypatch.setattr(crew, "_MANY_STEPS", 40)  # so that the caller's thread sometimes only waits
    random, starts = np.random.default_rng(workers), {"alt0_ft": np.linspace(1, 900, 450), "gamma0_deg": -3}
    alone, shared = (Batch("F16Plant", 450, starts, [], OUTPUTS, workers=each) for each in (1, workers))
    for steps in random.choice([0, 1, 3, 45], 80, p=[0.7, 0.1, 0.15, 0.05]).tolist():
        rows = [batch.rollout(steps=steps) if steps else batch.step() for batch in (shared, alone)]
        assert np.array_equal(*rows, equal_nan=True) and shared.reasons == alone.reasons
        time.sleep(random.choice([0.0, 0.002]))
    assert np.array_equal(shared.time_s, alone.time_s) and 10 < len(shared.reasons) < 440


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_process_flies_its_copy():
    batch = Batch("F16Plant", 2, outputs=["out.alt_m"], step_s=1.0, workers=2)
    batch.rollout(steps=500)
    if not (child := os.fork()):
        signal.alarm(60)
        os._exit(int(not np.isfinite(batch.rollout(steps=500)).all()))
    assert os.waitpid(child, 0)[1] == 0 and batch.time_s.tolist() == [500, 500]


@pytest.mark.parametrize("shape", [(5, 4), (1, 5, 4), (3, 1, 4), (4,), (3, 5, 1), ()])
def test_inputs_broadcast_from_any_layout(shape):
    given = np.random.default_rng(1).uniform(0, 2, shape)
    batch = Batch("F16Plant", 3, {}, CONTROLS, [*OUTPUTS, *CONTROLS])
    whole, start = np.broadcast_to(given, (3, 5, 4)), batch.save()
    rows = batch.rollout(given, 5)
    assert np.array_equal(rows[:, :, 4:], whole)
    for layout in (np.asfortranarray(whole), whole[::-1].copy()[::-1], whole.tolist()):
        batch.restore(start)
        assert np.array_equal(batch.rollout(layout), rows)


def test_states_go_to_and_from_the_fmu_and_between_flights(load):
    master, inputs = load("F16Plant").start(TURBULENCE).step(0.02, 30), sticks(1, 20)[0]
    batch = Batch("F16Plant", 4, {"alt0_ft": 20_000}, CONTROLS, OUTPUTS)
    batch.restore(master.checkpoint(), [0, 1, 2])
    batch.reseed(flights=2)
    assert batch.time_s == pytest.approx([0.6, 0.6, 0.6, 0])
    rows = batch.rollout(inputs)
    assert np.array_equal(rows[0], flown(master, inputs)) and np.array_equal(rows[0], rows[1])
    assert not np.array_equal(rows[0], rows[2]) and rows[3, -1, 0] > 6000
    master = load("F16Plant").restore(batch.save(2), batch.time_s[2])
    assert np.array_equal(flown(master, inputs), batch.rollout(inputs)[2])

    batch.reset(np.array([True, False, False, True]))
    assert np.array_equal(batch.rollout(inputs)[[0, 3]], rows[[3, 3]])
    batch.reset(slice(1, 3), {"alt0_ft": [1000, 2000]})
    batch.reset()
    assert batch.read("out.alt_m")[:, 0] == pytest.approx(0.3048 * np.array([20_000, 1000, 2000, 20_000]))


def test_flights_that_end_are_marked_and_the_others_go_on():
    starts = {"alt0_ft": [10_000, 100, 10_000, -16_300], "vt0_fps": [565, 565, 50, 565]}
    batch = Batch("F16Plant", 4, starts, ["ctrl.el_deg"], ["out.alt_m", "out.on_ground"], 0.1)
    assert batch.flying.tolist() == [True, True, False, True] and "no ground" in batch.warnings()[3][0]
    saved, rows = batch.save(1), batch.rollout([0.0], 60)
    for flight, reason in ((1, "reached the ground"), (2, "Cannot trim"), (3, "sank below")):
        assert reason in batch.reasons[flight]
    landed = int(batch.time_s[1] / 0.1)
    assert rows[1, landed] == pytest.approx([0, 1], abs=1e-6) and np.isnan(rows[1, landed + 1 :]).all()
    assert np.isfinite(rows[0]).all() and np.isnan(rows[2]).all() and np.isnan(rows[3, -1]).all()
    assert np.isnan(
        batch.step([[0.0], [np.nan], [np.nan], [np.nan]])[1:]
    ).all()  # as a policy would give them
    with pytest.raises(AetherionError, match="has not started, or has ended"):
        batch.restore(batch.save(1))
    batch.restore(saved, 1)
    assert (
        batch.flying[1]
        and 1 not in batch.reasons
        and np.array_equal(batch.rollout([0.0], 60)[1], rows[1], equal_nan=True)
    )


def test_other_models_and_boolean_inputs():
    rockets = Batch(
        "TwoStageRocket",
        2,
        {"alt0_m": 100},
        ["ctrl.cutoff", "ctrl.gimbal_yaw_deg"],
        ["out.thrust_N", "out.staged"],
        1.0,
    )
    assert rockets.rollout([[[True, 0]], [[False, 0]]], 2)[:, -1].tolist() == [[0, 1], [17e6, 0]]
    with pytest.raises(AetherionError, match=r"ctrl.cutoff is 0.5 for flight 0. It must be a whole number"):
        rockets.step([0.5, 0])
    loop = Batch("F16ClosedLoop", 2, {"cmd.altCmd_ft": [10_200, 9800]}, outputs=["out.alt_m"], step_s=1.0)
    assert loop.rollout(steps=40)[:, -1, 0] == pytest.approx([10_200 * 0.3048, 9800 * 0.3048], abs=2)
    assert Batch("F16Autopilot", 1, inputs="cmd.altCmd_ft").step([10_013.0]).shape[0] == 1
    damped = Batch(
        PROJECT / "examples" / "yaw_damper.py",
        2,
        {"beta0_deg": [0, 3], "start.trimmed": False},
        outputs=["out.beta_deg"],
    )
    assert abs(damped.rollout(steps=200)[1, -1, 0]) < 0.5


def with_nan():
    inputs = sticks(600, 3)
    inputs[417, 2, 1] = np.nan
    return inputs


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda b: b.rollout(with_nan()), "ctrl.ail_deg is nan for flight 417 at step 2"),
        (lambda b: b.step(with_nan()[:, 2]), "ctrl.ail_deg is nan for flight 417."),
        (
            lambda b: b.step([0, 0, 0, 101]),
            "ctrl.pwr_pct is 101 for flight 0. It must be a finite number from 0 up to 100",
        ),
        (
            lambda b: b.step(np.zeros(600)),
            r"shape \(600,\), which does not broadcast to \(600, 4\).*ctrl.el_deg",
        ),
        (lambda b: b.step(), r"shape \(0,\)"),
        (lambda b: b.step("up"), "real numbers"),
        (lambda b: b.step([1j, 0, 0, 0]), "real numbers"),
        (lambda b: b.rollout(np.zeros((4, 3, 600))), r"broadcast to \(600, 3, 4\)"),
        (lambda b: b.rollout([[0, 0], [0]]), "real numbers"),
        (lambda b: b.rollout(np.zeros(4)), "Give steps"),
        (lambda b: b.rollout(np.zeros(4), 10**9), "steps must be a whole number from 1 to"),
        (lambda b: b.rollout(np.zeros(4), 2, np.zeros((600, 2, 4), np.float32)), "contiguous float64"),
        (lambda b: b.reset(600), "Cannot choose the flights 600"),
        (lambda b: b.reset([0, 1], {"alt0_ft": [0, np.inf]}), "alt0_ft is inf for flight 1"),
        (lambda b: b.reset(None, {"alt0_ft": [0, 1]}), r"alt0_ft has the shape \(2,\)"),
        (lambda b: b.reset(None, {"out.alt_m": 1}), "the model computes it"),
        (lambda b: b.reseed(0.5), "turb.seed is 0.5"),
        (lambda b: b.set({"alt0_ft": 1}), "cannot change in flight"),
        (lambda b: b.restore([b.save(0), b"junk"], [0, 1]), "checkpoint is empty or truncated"),
        (lambda b: b.restore(Batch("TwoStageRocket", 1).save(0)), "another model"),
        (lambda b: b.restore([b.save(0)]), "each of 600 flights"),
    ],
)
def test_a_bad_call_is_refused_by_name_and_moves_no_flight(large, call, message):
    before = large.save([0, 599])
    with pytest.raises(AetherionError, match=message):
        call(large)
    assert large.save([0, 599]) == before and large.flying.all()


@pytest.fixture(scope="module")
def large():
    batch = Batch("F16Plant", 600, {}, CONTROLS, OUTPUTS)
    batch.step(sticks(600, 1)[:, 0])
    return batch


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"flights": 0}, "flights must be"),
        ({"flights": 10**7}, "from 1 to 100,000"),
        ({"workers": 0}, "workers must be"),
        ({"step_s": float("nan")}, "step_s must be"),
        ({"inputs": ["ctrl.elev_deg"]}, "Did you mean"),
        ({"inputs": ["out.alt_m"]}, "no input of F16Plant"),
        ({"inputs": ["ctrl.el_deg", "CTRL.el_deg"]}, "given twice"),
        ({"parameters": {"vt0_fps": 10}}, "No flight could start. Flight 0: Cannot trim"),
    ],
)
def test_a_bad_batch_is_refused(arguments, message):
    with pytest.raises(AetherionError, match=message):
        Batch(**{"model": "F16Plant", "flights": 2, **arguments})


def test_a_batch_is_not_copied(large):
    with pytest.raises(TypeError, match="cannot be copied"):
        copy.deepcopy(large)


def test_an_interrupt_leaves_whole_steps_and_the_rows_so_far(request):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    batch, rows = (
        Batch("F16ClosedLoop", 4, TURBULENCE, outputs=["out.alt_m"], step_s=20.0),
        np.empty((4, 100_000, 1)),
    )
    threading.Timer(0.3, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        batch.rollout(steps=100_000, out=rows)
    done = np.isfinite(rows[:, :, 0]).sum(axis=1)
    assert done.any() and np.array_equal(batch.time_s, 20.0 * done) and batch.flying.all()
    assert np.isfinite(batch.step()).all()


def test_predictive_control_recovers_from_the_dive_that_a_held_stick_does_not():
    example = runpy.run_path(str(PROJECT / "examples" / "dive_recovery.py"))
    _, altitude_m, path_deg, roll_rad, load_g, *_ = example["recover"](seed=3).T
    assert altitude_m.min() > 100 and load_g.max() < 8 and abs(roll_rad[-1]) < 0.2 and path_deg[-1] > 0
    held = Batch("F16Plant", 1, example["DIVE"])
    held.rollout(steps=700)
    assert "reached the ground" in held.reasons[0]
