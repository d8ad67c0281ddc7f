"""Trims in climbs, turns and pull-ups against the kinematics of a point mass, and untrimmed starts."""

import math

import numpy as np
import pytest
from master import CONTROLS, equivalent_airspeed_kt

from aetherion_core import studies
from aetherion_core.errors import AetherionError

AIRFLOW = ["out.alpha_deg", "out.beta_deg"]


def test_a_bank_asks_for_the_coordinated_turn(load):
    plant = load("F16Plant").start({"roll0_deg": 60})
    assert plant["out.roll_rad"] == pytest.approx(math.radians(60))
    assert plant["out.specificForce_y_m_s2"] == pytest.approx(0, abs=1e-9)
    assert plant["trim.turn_deg_s"] == pytest.approx(math.degrees(9.8 * math.sqrt(3) / 172.42), rel=0.01)
    altitude_m, course_deg = plant["out.alt_m"], plant["out.course_deg"]
    plant.step(20.0)
    assert plant["out.course_deg"] - course_deg == pytest.approx(20 * plant["trim.turn_deg_s"], rel=0.005)
    assert abs(plant["out.alt_m"] - altitude_m) < 3 and abs(plant["out.beta_deg"]) < 0.2


@pytest.mark.parametrize("seed", range(12))
def test_a_random_climbing_turn_stays_steady(load, seed):
    random = np.random.default_rng(seed)
    flight = {
        "keas0_kt": random.uniform(260, 400),
        "alt0_ft": random.uniform(3000, 20_000),
        "gamma0_deg": random.uniform(-3, 12),
        "turn0_deg_s": random.uniform(-5, 5),
        "heading0_deg": random.uniform(-180, 180),
        "lat0_deg": random.uniform(-80, 80),
        "wind.east_mps": random.uniform(-30, 30),
    }
    plant = load("F16Plant").start(flight)
    assert equivalent_airspeed_kt(plant) == pytest.approx(flight["keas0_kt"]) == plant["out.keas_kt"]
    assert plant["out.gamma_deg"] == pytest.approx(flight["gamma0_deg"], abs=1e-9)
    assert [plant[name] for name in CONTROLS] == [plant[name.replace("ctrl", "trim")] for name in CONTROLS]
    names = [*AIRFLOW, "out.keas_kt", "out.gamma_deg", "out.roll_rad", "out.yaw_rad"]
    before = plant.read(names)
    assert (np.abs(plant.step(0.05).read(names) - before)[:5] < [1e-4, 1e-4, 2e-4, 1e-4, 1e-5]).all()
    # With the controls held, the thinner air then takes some thrust: up to 3 % in the 300 m of this climb.
    change = plant.step(4.95).read(names) - before
    assert (np.abs(change[:5]) < [0.05, 0.02, 0.7, 0.1, 0.005]).all(), change
    turned_deg = math.degrees(math.remainder(change[5], math.tau))
    assert turned_deg == pytest.approx(5 * flight["turn0_deg_s"], abs=0.1, rel=0.01)


def test_a_pull_up_has_the_load_factor_of_its_circle(load):
    plant = load("F16Plant").start({"pull0_deg_s": 6, "gamma0_deg": -10, "mach0": 0.7})
    assert plant["out.mach"] == pytest.approx(0.7)
    alpha = math.radians(plant["out.alpha_deg"])
    lift = plant["out.specificForce_x_m_s2"] * math.sin(alpha) - plant["out.specificForce_z_m_s2"] * math.cos(
        alpha
    )
    assert lift == pytest.approx(
        plant["out.vt_m_s"] * math.radians(6) + 9.79 * math.cos(math.radians(10)), rel=0.002
    )
    assert plant.step(0.1)["out.gamma_deg"] == pytest.approx(-9.4, abs=0.002)


def test_inverted_flight_trims_at_a_negative_angle_of_attack(load):
    plant = load("F16Plant").start({"roll0_deg": 180})
    assert plant["out.nz_g"] == pytest.approx(-1, abs=0.01) and plant["out.alpha_deg"] < 0
    assert plant.step(10.0)["out.alt_m"] == pytest.approx(10_013 * 0.3048, abs=0.5)


@pytest.mark.parametrize("model", ["F16Plant", "F16ClosedLoop"])
def test_an_untrimmed_start_is_the_state_that_is_given(load, model):
    state = {
        "alpha_deg": 120,
        "beta_deg": -12,
        "roll_rad": 170,
        "pitch_rad": -60,
        "yaw_rad": -100,
        "q_rad_s": 20,
    }
    ports = ["alpha0_deg", "beta0_deg", "roll0_deg", "pitch0_deg", "heading0_deg", "q0_deg_s"]
    settings = {"start.trimmed": False, "keas0_kt": 200, "wind.north_mps": 15, "atm.deltaT_K": 20}
    plant = load(model).start({**dict(zip(ports, state.values(), strict=True)), **settings})
    expected = [math.radians(value) if "rad" in name else value for name, value in state.items()]
    assert plant.read([f"out.{name}" for name in state]) == pytest.approx(expected)
    assert plant["out.keas_kt"] == pytest.approx(200) and np.isfinite(plant.fly(50, 0.1)).all()


def test_an_untrimmed_start_keeps_the_controls_that_it_is_given(load):
    plant = load("F16Plant").start({"start.trimmed": False, "ctrl.ail_deg": 3})
    assert plant.read(CONTROLS) == pytest.approx([-3.2328, 3, 0, 13.874], abs=1e-3)


@pytest.mark.parametrize(
    ("flight", "cause"),
    [
        ({"keas0_kt": 300, "mach0": 0.5}, "only one of vt0_fps, keas0_kt and mach0"),
        ({"vt0_fps": 600, "mach0": 0.5}, "only one of"),
        ({"roll0_deg": 30, "turn0_deg_s": 2}, "Give roll0_deg or turn0_deg_s"),
        ({"pitch0_deg": 10}, "only with start.trimmed off"),
        ({"start.trimmed": False, "gamma0_deg": 10}, "only with start.trimmed on"),
        ({"gamma0_deg": 70, "alt0_ft": 30_000}, "throttle above 100"),
        ({"gamma0_deg": -30}, "throttle below 0"),
        ({"turn0_deg_s": 60}, "gentler"),
        ({"roll0_deg": 90}, "Cannot trim"),
        ({"actuators.el.travel_deg": 2}, "past a stop"),
    ],
)
def test_a_start_that_cannot_be_is_refused_with_its_cause(load, flight, cause):
    plant = load("F16Plant")
    with plant.refused(cause):
        plant.start(flight)


def test_trim_shows_every_trimmed_quantity():
    trim = studies.trim({"mach0": 0.8, "turn0_deg_s": -4, "gamma0_deg": 5})
    assert trim["vt0_fps"] == pytest.approx(0.8 * 1077.35, rel=1e-4) and trim["trim.roll_deg"] < -55
    assert trim["trim.ail_deg"] and trim["trim.rdr_deg"] and trim["trim.beta_deg"] and trim["out.nz_g"] > 2
    with pytest.raises(AetherionError, match="grid of speeds"):
        studies.trim_envelope([500], [0], {"mach0": 0.5})


def test_linearize_says_when_the_start_is_no_equilibrium(caplog):
    for flight in ({}, {"roll0_deg": 60, "wind.east_mps": 30}, {"gamma0_deg": 20}):
        assert not studies.linearize(flight).drift
    assert not caplog.text
    assert not studies.linearize(model="F16ClosedLoop").drift
    jolted = studies.linearize({"control.nasa_law": True}, "F16ClosedLoop")
    assert list(jolted.drift) == ["law.elevator_deg"]
    assert studies.linearize({"pull0_deg_s": 3}).drift == {"theta_rad": pytest.approx(math.radians(3))}
    assert "q_rad_s" in studies.linearize({"start.trimmed": False, "alpha0_deg": 15}).drift
    assert caplog.text.count("no equilibrium") == 3
