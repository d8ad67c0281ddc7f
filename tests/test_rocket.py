"""The rocket's events against closed forms, and specific force on both plants."""

import numpy as np
import pytest

from aetherion_core.studies import load_scenario

FLOWS_KG_S = (17e6 / (360 * 9.8066), 5e6 / (390 * 9.8066))
BURNOUT_S = 180_000 / FLOWS_KG_S[0]
SPECIFIC_FORCE = [f"out.specificForce_{axis}_m_s2" for axis in "xyz"]
AERO_FORCE = [f"out.aero_F{axis}_N" for axis in "xyz"]


def fly_to(rocket, end_s, step_s):
    rocket.step(step_s, int((end_s - rocket.time_s) / step_s))
    return rocket.step(max(end_s - rocket.time_s, 0.0))


def test_case_17_does_not_depend_on_the_step(load):
    parameters = load_scenario("nasa-17").parameters
    ends_m = {
        h: fly_to(load("TwoStageRocket").start(parameters), 200, h)["out.alt_m"]
        for h in (0.001, 0.01, 0.37, 5, 200)
    }
    assert ends_m[0.01] == pytest.approx(ends_m[0.001], abs=1)
    assert [ends_m[h] for h in (0.37, 5, 200)] == pytest.approx([ends_m[0.001]] * 3, abs=50)


@pytest.mark.parametrize("step_s", [0.02, 0.37, 7.0])
def test_by_default_stage_2_lights_at_burnout(load, step_s):
    rocket = fly_to(load("TwoStageRocket").start(), 50, step_s)
    assert rocket["out.staged"]
    assert rocket["out.stg2_fuel_used_kg"] == pytest.approx((50 - BURNOUT_S) * FLOWS_KG_S[1], rel=1e-10)
    assert rocket["out.mass_kg"] == pytest.approx(99_000 - rocket["out.stg2_fuel_used_kg"])
    assert rocket["out.mdot_kgs"] == pytest.approx(FLOWS_KG_S[1])
    fly_to(rocket, 200, step_s)
    assert rocket.read(["out.mass_kg", "out.thrust_N", "out.mdot_kgs"]).tolist() == [19_000, 0, 0]
    assert rocket["out.alt_m"] == pytest.approx(638_100, rel=1e-4)


def test_the_separation_step_reports_its_starting_thrust(load):
    rocket = fly_to(load("TwoStageRocket").start(), 37.3, 0.1).step(0.1)
    assert rocket["out.staged"] and rocket["out.thrust_N"] == 17e6
    assert rocket[SPECIFIC_FORCE[0]] == pytest.approx((5e6 + rocket[AERO_FORCE[0]]) / rocket["out.mass_kg"])
    assert rocket.step(0.1)["out.thrust_N"] == 5e6


def test_stage_1_stays_attached_and_ignition_is_tunable(load):
    rocket = load("TwoStageRocket").start({"stg1.separation_time_s": 60.0, "stg2.ignition_time_s": 500.0})
    assert fly_to(rocket, 59, 1).read(["out.mass_kg", "out.thrust_N"]).tolist() == [134_000, 0]
    assert fly_to(rocket, 70, 1).read(["out.mass_kg", "out.thrust_N"]).tolist() == [99_000, 0]
    rocket.set({"stg2.ignition_time_s": 10.0}).step(1.0)  # already past: it lights now, and not back then
    rocket.set({"stg2.ignition_time_s": 900.0}).step(1.0)  # and cannot be put out
    assert rocket["out.stg2_fuel_used_kg"] == pytest.approx(2 * FLOWS_KG_S[1])


def test_a_burn_in_vacuum_follows_the_rocket_equation(load):
    rocket = load("TwoStageRocket").start({"alt0_m": 9e5, "lat0_deg": 90, "pitch0_deg": 90})
    gravity = rocket.fly(3000, 0.01, ["out.g_m_s2"])
    ideal_m_s = 360 * 9.8066 * np.log(314_000 / (314_000 - 30 * FLOWS_KG_S[0]))
    assert rocket["out.altRate_m_s"] == pytest.approx(ideal_m_s - 30 * gravity.mean(), abs=1e-3)


def test_free_fall_reads_zero(load):
    assert fly_to(load("TwoStageRocket").start(), 200, 1).read(SPECIFIC_FORCE) == pytest.approx(
        [0, 0, 0], abs=1e-7
    )


def test_a_coast_through_air_reads_drag_over_mass(load):
    parameters = {"lat0_deg": 90, "pitch0_deg": 90, "stg2.ignition_time_s": 100.0}
    rocket = fly_to(load("TwoStageRocket").start(parameters), 39, 0.1)
    drag_N = -rocket[AERO_FORCE[0]]
    assert drag_N == pytest.approx(0.21 * 7 * rocket["out.qbar_Pa"], rel=1e-3)
    assert rocket.read(SPECIFIC_FORCE) == pytest.approx([-drag_N / 99_000, 0, 0], abs=1e-9)


def test_level_flight_reads_one_g_upwards(load):
    plant = load("F16Plant").start()
    assert np.linalg.norm(plant.read(SPECIFIC_FORCE)) == pytest.approx(
        plant["out.g_m_s2"] * (1 - 0.0042), rel=1e-4
    )
    assert plant[SPECIFIC_FORCE[2]] < 0


def test_sinking_below_the_atmosphere_ends_the_run(load, kind):
    rocket = load(kind + "TwoStageRocket").start({"pitch0_deg": -60, "alt0_m": -1})  # so it has no ground
    with rocket.refused("sank below -5000 m"):
        rocket.step(0.1, 1000)
