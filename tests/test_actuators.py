"""The surfaces and the engine, through the built archive, against closed forms."""

import math

import numpy as np
import pytest

from aetherion_core import studies

ON = {"actuators.on": True}
LAG_S = 0.0495


def step_response(time_s, size_deg, rate_deg_s):
    ramp_s = max(size_deg / rate_deg_s - LAG_S, 0.0)
    if time_s < ramp_s:
        return rate_deg_s * time_s
    return size_deg - min(size_deg, rate_deg_s * LAG_S) * math.exp(-(time_s - ramp_s) / LAG_S)


@pytest.mark.parametrize(
    ("name", "rate_deg_s", "travel_deg"), [("el", 60, 25), ("ail", 80, 21.5), ("rdr", 120, 30)]
)
@pytest.mark.parametrize("command_deg", [1.0, 12.0, 80.0])
def test_lag_rate_limit_and_stop(load, name, rate_deg_s, travel_deg, command_deg):
    plant = load("F16Plant").start(ON)
    first_deg = plant[f"out.{name}_deg"]
    flown = plant.set({f"ctrl.{name}_deg": command_deg}).fly(20, 0.03, [f"out.{name}_deg"])[:, 0]
    size_deg = min(command_deg, travel_deg) - first_deg
    exact = [first_deg + step_response(0.03 * k, size_deg, rate_deg_s) for k in range(1, 21)]
    assert flown == pytest.approx(exact, abs=2e-5)


def test_the_trim_is_the_same_and_holds(load):
    lagging, plain = (
        load("F16Plant").start({"roll0_deg": 50, **more}) for more in ({**ON, "engine.lag_on": True}, {})
    )
    assert lagging.step(1, 10).read() == pytest.approx(plain.step(1, 10).read(), rel=1e-6, abs=1e-6)


@pytest.mark.parametrize("step_s", [0.01, 0.25, 1.0])
def test_a_jam_holds_the_angle_of_its_instant(load, step_s):
    plant = load("F16Plant").start({**ON, "actuators.rdr.failure": 1, "actuators.rdr.failure_time_s": 0.0731})
    plant.set({"ctrl.rdr_deg": 20}).step(step_s, round(1 / step_s))
    assert plant["out.rdr_deg"] == pytest.approx(120 * 0.0731, abs=1e-9)


@pytest.mark.parametrize("has_lag", [True, False])
def test_a_hard_over_ignores_the_command_until_it_is_mended(load, has_lag):
    failure = {
        "actuators.ail.failure": 2,
        "actuators.ail.failure_time_s": 10.13,
        "actuators.ail.hard_over_deg": -90,
    }
    plant = load("F16Plant").start({"actuators.on": has_lag, **failure}, start_s=10.0)
    assert plant.step(0.1)["out.ail_deg"] == 0
    assert plant.step(0.1)["out.ail_deg"] == pytest.approx(-80 * 0.07 if has_lag else -21.5)
    assert plant.step(0.8)["out.ail_deg"] == pytest.approx(-21.5, abs=1e-3)
    assert plant.set({"actuators.ail.failure": 0}).step(1.0)["out.ail_deg"] == pytest.approx(0, abs=1e-4)


def test_a_loss_of_effect_is_a_smaller_deflection_that_the_output_does_not_show(load):
    weak = load("F16Plant").start().set({"actuators.ail.failure": 3, "actuators.ail.effect_left": 0.25})
    weak.set({"ctrl.ail_deg": 8}).step(0.5)
    sound = load("F16Plant").start().set({"ctrl.ail_deg": 2}).step(0.5)
    assert weak["out.roll_rad"] == pytest.approx(sound["out.roll_rad"], rel=1e-9) and weak["out.ail_deg"] == 8


@pytest.mark.parametrize("step_s", [0.01, 0.4, 2.0])
def test_the_afterburner_lights_at_its_instant(load, step_s):
    plant = load("F16Plant").start({"engine.lag_on": True, "ctrl.pwr_pct": 40})
    lit_s = math.log((60 - 40) / (60 - 50))
    plant.set({"ctrl.pwr_pct": 90}).step(step_s, round(2 / step_s))
    assert plant["out.pwr_pct"] == pytest.approx(90 - 40 * math.exp(-5 * (2 - lit_s)), abs=1e-6)


def test_a_throttle_that_dithers_round_military_power_is_flown(load):
    plant, random = (
        load("F16Plant").start({"engine.lag_on": True, "ctrl.pwr_pct": 50}),
        np.random.default_rng(3),
    )
    powers = [
        plant.set({"ctrl.pwr_pct": c}).step()["out.pwr_pct"] for c in random.choice([49.9, 50, 50.1], 500)
    ]
    assert min(powers) > 49.8 and max(powers) < 50.2


def test_the_linear_model_has_their_states_only_when_they_are_on():
    plain = studies.linearize()
    linear = studies.linearize({**ON, "engine.lag_on": True, "actuators.ail.lag_s": 0.1})
    assert len(plain.states) == 10 and len(plain.inputs) == 4 and len(linear.states) == 14
    roots = linear.modes.set_index("mode")["real_1_s"]
    assert roots[["el_surface", "ail_surface", "engine_lag"]].tolist() == pytest.approx([-1 / LAG_S, -10, -1])
    # At rest, the surfaces are at their commands.
    assert linear.A[:10, 10:] @ np.linalg.solve(-linear.A[10:, 10:], linear.B[10:]) == pytest.approx(
        plain.B, abs=1e-6
    )
    weak = studies.linearize({"actuators.rdr.failure": 3})
    assert weak.B[:, 2] == pytest.approx(0.5 * plain.B[:, 2], abs=1e-7)
    assert studies.linearize({"engine.lag_on": True, "engine.lag_s": 4}).A[-1, -1] == pytest.approx(-0.25)


@pytest.mark.parametrize(
    ("model", "factors"),
    [
        ("F16Plant", {"CX": "Fx_N", "CY": "Fy_N", "CZ": "Fz_N", "Cl": "Mx_Nm", "Cm": "My_Nm", "Cn": "Mz_Nm"}),
        ("TwoStageRocket", {"Cdrag": "Fx_N", "Cm": "My_Nm"}),
    ],
)
def test_each_factor_scales_its_own_load(load, model, factors):
    start = {"start.trimmed": False, "alpha0_deg": 6, "beta0_deg": 3}
    if model == "TwoStageRocket":
        start = {"vEast0_mps": 150, "vDown0_mps": -190, "scale.Clift": 0}
    plain = load(model).start(start)
    ports = {
        **{name: f"out.aero_{load}" for name, load in factors.items()},
        "mass": "out.mass_kg",
        "thrust": "out.thrust_N",
    }
    for name in ports:
        scaled = load(model).start({**start, f"scale.{name}": 1.25})
        expected = [plain[port] * (1.25 if other == name else 1) for other, port in ports.items()]
        assert scaled.read(list(ports.values())) == pytest.approx(expected, rel=1e-12) and all(expected)
