"""What masters do with the clock."""

import math

import numpy as np
import pytest
from fmpy import fmi2
from master import MODELS, TURBULENCE


def test_summed_steps_and_jitter_are_accepted_and_none_is_skipped(load, kind):
    exact, summed = load(kind + "TwoStageRocket").start(), load(kind + "TwoStageRocket").start(stop_s=200.0)
    jitter = np.random.default_rng(3).uniform(-1e-11, 1e-11, 20_001)
    time_s, count = 0.0, 0
    while time_s < 200.0:
        summed.fmu.doStep(time_s + jitter[count], 0.01)
        exact.fmu.doStep(count * 0.01, 0.01)
        time_s, count = time_s + 0.01, count + 1
    assert np.array_equal(summed.read(), exact.read())


def test_the_stop_time_allows_rounding_and_no_more(load):
    plant = load("F16Plant").start(stop_s=0.3).step(0.1, 3)
    assert plant.time_s > 0.3
    with plant.refused("0.4", "stop time of 0.3"):
        plant.step(0.1)


@pytest.mark.parametrize("short_s", [1e-7, 1e-12])
def test_a_step_from_just_short_of_the_stop_time_cannot_run_on(load, short_s):
    plant = load("F16Plant").start(stop_s=1.0).step(1.0 - short_s)
    with plant.refused("passes the stop time of 1 s"):
        plant.step(500.0)


@pytest.mark.parametrize(
    "rounded", [lambda t: float(np.float32(t)), lambda t: round(t, 6)], ids=["float32", "µs"]
)
def test_a_coarse_clock_is_absorbed_and_does_not_drift(load, rounded):
    coarse, exact = load("TwoStageRocket").start(stop_s=120.0), load("TwoStageRocket").start().step(120.0)
    for frame in range(7200):
        coarse.fmu.doStep(rounded(frame / 60), rounded(1 / 60))
    assert coarse["out.mass_kg"] == pytest.approx(exact["out.mass_kg"], abs=0.01)
    assert coarse["out.alt_m"] == pytest.approx(exact["out.alt_m"], abs=0.1)
    with exact.refused("120.01", "the FMU is at t = 120"):
        exact.fmu.doStep(120.01, 1 / 60)


@pytest.mark.parametrize("start_s", [100.0, 1e6, -50.0])
@pytest.mark.parametrize("model", ["F16Plant", "F16ClosedLoop"])
def test_a_later_start_gives_the_same_flight(load, model, start_s):
    assert np.array_equal(
        load(model).start(TURBULENCE, start_s=start_s).fly(300), load(model).start(TURBULENCE).fly(300)
    )


@pytest.mark.parametrize("start_s", [100.0, 1e6])
def test_times_in_parameters_are_absolute(load, start_s):
    def flight(t0):
        gates = {"stg1.separation_time_s": t0 + 40.25, "stg2.ignition_time_s": t0 + 45.25}
        return load("TwoStageRocket").start(gates, start_s=t0).fly(120, 0.5)

    assert np.array_equal(flight(start_s), flight(0.0))


@pytest.mark.parametrize(
    ("time_s", "step_s", "phrases"),
    [(0.7, 0.1, ("0.7", "0.5")), (math.nan, 0.1, ("nan", "0.5")), (0.5, -0.1, ("-0.1", "0.5")),
     (0.5, math.nan, ("nan", "0.5")), (0.5, math.inf, ("inf", "0.5"))],
)  # fmt: skip
def test_a_bad_step_is_refused_and_changes_nothing(load, kind, time_s, step_s, phrases):
    plant = load(kind + "F16Plant").start(TURBULENCE).step(0.25, 2)
    before = plant.checkpoint()
    with plant.refused(*phrases):
        plant.fmu.doStep(time_s, step_s)
    assert plant.step(0.0).checkpoint() == before
    assert plant.step()["out.alt_m"] > 3000


def test_a_step_of_too_many_sub_steps_is_refused_at_once(load):
    plant = load("F16Plant").start({"solver.max_step_s": 1e-300})
    with plant.refused("sub-steps"):
        plant.step()


@pytest.mark.parametrize("model", MODELS)
def test_reset_equals_a_fresh_instance(load, kind, model):
    used = load(kind + model)
    changes = {**TURBULENCE, "lat0_deg": 10.0, "circumnavigate": True, "cmd.altCmd_ft": 9000.0}
    used.start({name: value for name, value in changes.items() if name in used.variables}, stop_s=1.0).step(
        0.01, 100
    )
    used.fmu.terminate()
    used.fmu.reset()
    assert np.array_equal(used.start().fly(100), load(kind + model).start().fly(100))


def test_the_last_successful_time(load):
    plant = load("F16Plant").start(start_s=2.0).step(0.5)
    assert plant.fmu.getRealStatus(fmi2.fmi2LastSuccessfulTime) == 2.5


def test_calls_out_of_order_are_named(load, kind):
    plant = load(kind + "F16Plant")
    with plant.refused("fmi2DoStep is not allowed before fmi2EnterInitializationMode"):
        plant.step()
    with plant.refused("out.alt_m cannot be read before"):
        plant["out.alt_m"]
    plant.start()
    with plant.refused("fmi2EnterInitializationMode is not allowed after"):
        plant.fmu.enterInitializationMode()
    plant.fmu.terminate()
    with plant.refused("fmi2SetReal is not allowed after fmi2Terminate"):
        plant.set({"ctrl.el_deg": 0.0})
