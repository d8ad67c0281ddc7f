"""The ground ends a flight at its exact instant, in a master and in the studies."""

from dataclasses import replace

import numpy as np
import pytest
from fmpy import fmi2
from fmpy.fmi1 import FMICallException
from master import in_new_process
from scipy.optimize import brentq

from aetherion_core import studies

DIVE = {"start.trimmed": False, "alt0_ft": 1000.0, "pitch0_deg": -50.0, "ground.elevation_m": 120.0}


def fly_into_the_ground(master, step_s):
    master.log.clear()
    with pytest.raises(FMICallException) as caught:
        master.step(step_s, round(400 / step_s))
    assert caught.value.status == fmi2.fmi2Discard and "reached the ground" in master.log[0]
    assert master.fmu.getBooleanStatus(fmi2.fmi2Terminated) and master["out.on_ground"]
    return master.fmu.getRealStatus(fmi2.fmi2LastSuccessfulTime)


@pytest.mark.parametrize("model", ["F16Plant", "F16ClosedLoop"])
@pytest.mark.parametrize("step_s", [0.003, 0.02, 5.0])
def test_the_impact_is_where_a_flight_with_no_ground_passes_that_height(load, model, step_s):
    dive = {**DIVE, "alt0_ft": 600.0}  # too low for the autopilot to pull out
    free = load(model).start({**dive, "ground.elevation_m": -4000}, start_s=7.0)
    saved = free.checkpoint()
    exact_s = brentq(lambda t: free.restore(saved, 7.0).step(t)["out.alt_m"] - 120, 0.1, 0.9, xtol=1e-12)
    plant = load(model).start(dive, start_s=7.0)
    assert fly_into_the_ground(plant, step_s) == pytest.approx(7.0 + exact_s, abs=1e-7)
    assert plant.time_s <= 7.0 + exact_s < plant.time_s + step_s
    assert plant["out.height_m"] == pytest.approx(0, abs=1e-6)
    assert plant["out.vt_m_s"] == pytest.approx(free["out.vt_m_s"], abs=1e-4)


def test_after_the_impact_it_can_only_be_read_or_rolled_back(load, kind):
    plant = load(kind + "F16Plant").start(DIVE)
    saved = plant.checkpoint()
    fly_into_the_ground(plant, 0.1)
    impact = plant.read()
    with plant.refused("the end of the flight"):
        plant.step()
    again = load("F16Plant").restore(saved, 0.0).step(0.1)
    assert not again.fmu.getBooleanStatus(fmi2.fmi2Terminated)
    fly_into_the_ground(again, 0.1)
    assert np.array_equal(again.read(), impact)


def test_fmpy_stops_there_with_the_impact_as_its_last_row(dist):
    code = f"last = fmpy.simulate_fmu(sys.argv[1], start_values={DIVE})[-1]; print(last['time'], last['out.alt_m'])"
    time_s, altitude_m = map(float, in_new_process(code, dist / "F16Plant.fmu").split()[-2:])
    assert time_s < 2 and altitude_m == pytest.approx(120)


def test_a_rocket_lifts_off_from_it_and_falls_back(load):
    rocket = load("TwoStageRocket").start({"pitch0_deg": 20})
    assert fly_into_the_ground(rocket, 0.5) > 5 and rocket["out.alt_m"] == pytest.approx(0, abs=1e-6)
    assert fly_into_the_ground(load("TwoStageRocket").start({"pitch0_deg": 0}), 0.5) < 1e-3


@pytest.mark.parametrize("altitude_ft", [0, -300])
def test_an_aircraft_that_starts_on_or_below_it_has_none_and_says_so(load, kind, altitude_ft):
    plant = load(kind + "F16Plant")
    plant.log.clear()
    plant.start({"alt0_ft": altitude_ft})
    assert len(plant.log) == 1 and "has no ground" in plant.log[0]
    assert plant.set({"ctrl.el_deg": -8}).step(5.0)["out.height_m"] > 50
    assert plant.set({"ctrl.el_deg": 2}).step(25.0)["out.height_m"] < -200


def test_a_run_fails_on_the_ground_unless_it_expects_that(tmp_path):
    scenario = studies.Scenario("F16Plant", duration_s=20, output_step_s=0.5, parameters=DIVE)
    with pytest.raises(studies.HitGround, match=r"t = 1\.\d+ s, at latitude 36\.02.*expect_ground") as caught:
        studies.run(scenario)
    rows = studies.run(replace(scenario, expect_ground=True), extremes=True)
    assert (
        rows["time"].tolist()
        == caught.value.rows["time"].tolist()
        == [0, 0.5, 1, rows.attrs["impact"]["time_s"]]
    )
    assert rows["out.on_ground"].tolist() == [False, False, False, True]
    assert rows["out.alt_m:min"].min() == rows["out.alt_m"].iloc[-1] == pytest.approx(120)
    with pytest.raises(studies.RunFailed, match="before the checkpoint"):
        studies.run(replace(scenario, expect_ground=True), checkpoint_at_s=5, checkpoint_file=tmp_path / "c")


@pytest.mark.parametrize(("expected", "status"), [("false", "ground"), ("true", "ok")])
def test_a_sweep_reports_each_impact(tmp_path, no_sweep_plot, expected, status):
    (tmp_path / "dive.toml").write_text(
        f'model = "F16Plant"\nduration_s = 4\nexpect_ground = {expected}\n[parameters]\nstart.trimmed = false\n'
        "pitch0_deg = -50\n[dispersions]\nalt0_ft = { grid = [9000, 500, 1000] }"
    )
    result = studies.sweep(tmp_path / "dive.toml", 3, tmp_path / "out")
    assert result.runs["status"].tolist() == ["ok", status, status]
    landed = result.runs.iloc[1:]
    assert (
        landed["impact.time_s"].tolist() == landed["end_time_s"].tolist()
        and result.runs["impact.time_s"].count() == 2
    )
    assert landed["out.alt_m:final"].tolist() == pytest.approx([0, 0], abs=1e-6)
    assert landed["impact.speed_m_s"].tolist() == pytest.approx(landed["out.vt_m_s:final"].tolist())
    assert "impact.lat_deg" in result.summary["quantity"].tolist()
    assert result.envelope[result.envelope["output"] == "out.alt_m"]["p5"].min() > 0
