"""Rollback and checkpoints."""

import ctypes
import struct

import numpy as np
import pytest
from fmpy import fmi2
from master import TURBULENCE, in_new_process

from aetherion_core.environment.noise import scramble

FLIGHTS = {"F16Plant": (TURBULENCE, 0.02), "F16ClosedLoop": (TURBULENCE, 0.037), "TwoStageRocket": ({}, 0.25)}


def resealed(content):
    """With its length and checksum made right again."""
    body = content[:16] + struct.pack("<Q", len(content) // 8) + content[24:-8]
    words = np.frombuffer(body, "<u8")
    return body + scramble(words, np.arange(1, len(words) + 1, dtype=np.uint64)).sum().astype("<u8").tobytes()


@pytest.mark.parametrize("model", FLIGHTS)
def test_rollback_repeats_bit_for_bit(load, kind, model):
    values, step_s = FLIGHTS[model]
    master, states = load(kind + model).start(values), []
    for _ in range(2):  # the rocket stages in the second stretch
        states.append((master.fmu.getFMUstate(), master.time_s, master.read(), master.fly(100, step_s)))
    for state, time_s, outputs, flight in (states[1], states[0], states[1]):
        master.fmu.setFMUstate(state)
        master.time_s = time_s
        assert np.array_equal(master.read(), outputs)
        assert np.array_equal(master.fly(100, step_s), flight)


@pytest.mark.parametrize("model", FLIGHTS)
def test_the_other_kind_resumes_in_another_process(load, unpacked, tmp_path, kind, model):
    values, step_s = FLIGHTS[model]
    master = load(kind + model).start(values).step(step_s, 101)
    (tmp_path / "state").write_bytes(master.checkpoint())
    resume = f"""
master = Master(Path(sys.argv[1])).start({{"lat0_deg": -20.0, "atm.deltaT_K": 10.0}})
print(master.restore(Path(sys.argv[2]).read_bytes(), {master.time_s!r}).fly(100, {step_s}).tobytes().hex())
"""
    resumed = in_new_process(resume, unpacked(("" if kind else "pythonfmu/") + model), tmp_path / "state")
    assert resumed.strip() == master.fly(100, step_s).tobytes().hex()


@pytest.mark.parametrize("model", FLIGHTS)
def test_both_kinds_give_the_same_bits_however_often_they_are_read(load, model):
    values, step_s = FLIGHTS[model]
    standalone, python = load(model).start(values), load(f"pythonfmu/{model}").start(values)
    assert np.array_equal(standalone.fly(200, step_s)[-1], python.step(step_s, 200).read())
    assert standalone.checkpoint() == python.checkpoint()


def test_restoring_after_a_failed_step(load, kind):
    rocket = load(kind + "TwoStageRocket").start({"pitch0_deg": -60.0, "alt0_m": -1.0})  # so it has no ground
    saved, flight = rocket.checkpoint(), rocket.fly(20)
    with rocket.refused("sank"):
        rocket.step(100.0)
    with rocket.refused("after a failed step"):
        rocket.step()
    assert np.array_equal(rocket.restore(saved, 0.0).fly(20), flight)


def test_a_new_instance_resumes_past_the_old_stop_time(load):
    saved = load("F16Plant").start(stop_s=1.0).step(1.0).checkpoint()
    assert load("F16Plant").restore(saved, 1.0).step(5.0)["out.alt_m"] == pytest.approx(3051.96, abs=0.01)


def test_handles_are_reused_and_nulled(load):
    plant = load("F16Plant").start()
    state = plant.fmu.getFMUstate()
    address = state.value
    plant.step().fmu.fmi2GetFMUstate(plant.fmu.component, ctypes.byref(state))
    assert state.value == address and plant.fmu.serializeFMUstate(state) == plant.checkpoint()
    rocket = load("TwoStageRocket")
    with rocket.refused("another FMU"):
        rocket.fmu.setFMUstate(state)
    plant.fmu.freeFMUstate(state)
    assert state.value is None
    assert plant.fmu.fmi2FreeFMUstate(plant.fmu.component, ctypes.byref(state)) == fmi2.fmi2OK
    assert plant.fmu.fmi2FreeFMUstate(plant.fmu.component, None) == fmi2.fmi2OK


def test_the_autopilot_offers_no_state(load):
    autopilot = load("F16Autopilot").start()
    with autopilot.refused("does not support fmi2GetFMUstate"):
        autopilot.fmu.getFMUstate()


def test_bad_checkpoints_are_refused_with_the_reason(load, kind):
    plant = load(kind + "F16Plant").start(TURBULENCE).step(0.02, 10)
    good = plant.checkpoint()
    refusals = {
        b"": "empty or truncated",
        good[:-9]: "truncated",
        good[:900] + bytes([good[900] ^ 1]) + good[901:]: "damaged",
        good + bytes(16): "16 bytes after its end",
        b"PK" + bytes(500): "not an Aetherion checkpoint",
        load("TwoStageRocket").start().checkpoint(): "another model",
        resealed(good[:8] + b"\x02" + good[9:]): "format version 2",
        resealed(good[:32] + bytes(8) + good[40:]): "other decks",
        resealed(good.replace(b"dryden.u", b"dryden.x")): "does not know",
    }
    for content, reason in refusals.items():
        with plant.refused(reason):
            plant.restore(content, 0.0)
        assert plant.checkpoint() == good


def test_another_build_restores_by_name_and_rebuilds_the_workspace(load):
    plant = load("F16Plant").start(TURBULENCE).step(0.02, 50)
    saved = plant.checkpoint()
    at = saved.index(b"roll0_deg") - 16  # leave out a field, as a release before it would have
    older = resealed(saved[:40] + bytes(8) + saved[48:at] + saved[at + 40 :])
    resumed = load("F16Plant").start({"roll0_deg": 5.0}).restore(older, plant.time_s)
    assert resumed["roll0_deg"] == 0.0
    assert np.array_equal(resumed.read(), plant.read())
    assert resumed.step(0.02, 50)["out.alt_m"] == pytest.approx(plant.step(0.02, 50)["out.alt_m"], abs=0.01)


def test_freeing_a_handle_in_place_of_its_address_is_survived(load):
    """As Reference-FMUs' fmusim 0.0.39 does."""
    plant = load("F16Plant").start().step()
    state, before = plant.fmu.getFMUstate(), plant.read()
    plant.fmu.fmi2FreeFMUstate(plant.fmu.component, ctypes.cast(state, ctypes.POINTER(ctypes.c_void_p)))
    plant.step().fmu.setFMUstate(state)
    assert np.array_equal(plant.read(), before)
    plant.fmu.freeFMUstate(state)
