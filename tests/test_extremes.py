"""Extremes are of every step, and angles that wrap go the short way."""

import sqlite3
import zipfile
from contextlib import closing
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from lxml import etree

from aetherion_core import studies
from aetherion_core.studies import Command, Dispersion, Scenario, plots
from aetherion_core.studies.models import built_in_archives, open_fmu

LOAD = "out.specificForce_z_m_s2"
# The elevator swings at 2 Hz, so every row falls on the same phase.
TIMES = np.arange(201) * 0.02
SWINGING = Scenario(
    "F16Plant",
    duration_s=4,
    output_step_s=0.5,
    inputs={"time": TIMES, "ctrl.el_deg": -3.2 + 8 * np.sin(4 * np.pi * TIMES)},
    outputs=(LOAD,),
)
ROLLING = Scenario("F16Plant", duration_s=6, commands=(Command(0, {"ctrl.ail_deg": -20}),))


def shaded(panel):
    heights = panel.collections[0].get_paths()[0].vertices[:, 1]
    return [heights.min(), heights.max()]


def printed(said, label):
    return next(line.split()[1:] for line in said.splitlines() if line.split()[:1] == [label])


def test_a_sweep_and_its_plot_have_the_extremes_between_rows(tmp_path, no_sweep_plot):
    every_step = studies.run(replace(SWINGING, output_step_s=None))[LOAD]
    ends = [every_step.min(), every_step.max()]
    assert np.ptp(every_step) > 2 * np.ptp(every_step[::25])
    result = studies.sweep(SWINGING, 2, tmp_path)
    assert result.runs.loc[1, [f"{LOAD}:min", f"{LOAD}:max"]].tolist() == ends
    assert result.envelope["min"][3] == every_step[51:76].min()
    assert shaded(plots.histories.sweep_envelope(result.envelope, result.units, "").axes[0]) == ends
    assert shaded(plots.flight(studies.run(SWINGING, extremes=True)).axes[0]) == ends


def test_a_run_prints_the_extremes_between_rows_in_degrees(command):
    every_step = studies.run("nasa-13.3", {"output_step_s": 0.001})
    unit, *_, highest = printed(command("run nasa-13.3 --set output_step_s=15"), "out.roll")
    assert unit == "deg" and float(highest) == pytest.approx(
        np.degrees(every_step["out.roll_rad"].max()), 1e-5
    )


def test_a_failed_runs_extremes_reach_its_last_step(tmp_path, no_sweep_plot):
    diving = Scenario("TwoStageRocket", parameters={"pitch0_deg": -60}, outputs=("out.staged", "out.alt_m"))
    with pytest.raises(studies.RunFailed) as failure:
        studies.run(diving)
    last = failure.value.rows.iloc[-1]
    run = studies.sweep(diving, 1, tmp_path, overrides={"output_step_s": 5}).runs.iloc[0]
    assert run["out.alt_m:min"] == run["out.alt_m:final"] == last["out.alt_m"]
    assert run["end_time_s"] == last["time"] and run["out.staged:max"] == 0


@pytest.mark.parametrize(
    ("parameter", "output", "per_deg"),
    [("heading0_deg", "out.yaw_rad", np.radians(1)), ("lon0_deg", "out.lon_deg", 1)],
)
def test_statistics_at_the_seam_are_those_away_from_it(tmp_path, no_sweep_plot, parameter, output, per_deg):
    scenario = Scenario("F16Plant", duration_s=0.2, outputs=(output,))
    result = studies.sweep(scenario, 12, tmp_path, vary={parameter: Dispersion("normal", (180, 1))})
    spread = per_deg * result.runs[parameter].std()
    assert result.summary["std"].tolist() == pytest.approx([spread] * 3, rel=1e-3)
    assert result.runs[f"{output}:min"].std() == pytest.approx(spread, rel=1e-3)


def test_a_roll_goes_on_through_the_seam(tmp_path, no_sweep_plot):
    roll = np.unwrap(studies.run(ROLLING)["out.roll_rad"])
    assert roll.max() > 4 * np.pi
    result = studies.sweep(ROLLING, 1, tmp_path)
    assert result.runs["out.roll_rad:max"][0] == pytest.approx(roll.max())
    assert result.envelope.groupby("output")["p50"].last()["out.roll_rad"] == pytest.approx(roll[-1])
    coarse = studies.run(ROLLING, {"output_step_s": 3}, extremes=True)
    assert coarse["out.roll_rad:max"].max() == pytest.approx(roll.max())


def test_a_stored_run_whose_extremes_stop_at_the_seam_is_unwrapped(tmp_path, no_sweep_plot):
    rolling = replace(ROLLING, outputs=("out.roll_rad",))
    highest = studies.sweep(rolling, 1, tmp_path).runs["out.roll_rad:max"][0]
    roll = studies.run(rolling)["out.roll_rad"]
    as_in_format_1 = np.array([roll.iloc[-1], roll.min(), roll.max()]).tobytes()
    history = pd.read_parquet(tmp_path / "histories.parquet")["out.roll_rad"].to_numpy().tobytes()
    with closing(sqlite3.connect(tmp_path / "journal.sqlite")) as database, database:
        database.execute(
            "UPDATE runs SET statistics = ?, history = ?, block = NULL, place = NULL",
            [as_in_format_1, history],
        )
    assert studies.sweep(rolling, 1, tmp_path).runs["out.roll_rad:max"][0] == pytest.approx(highest)


def test_a_sweep_prints_degrees_and_draws_headings_past_north(command, no_sweep_plot):
    said = command("sweep nasa-11 --runs 2 --set duration_s=0.1 --vary heading0_deg=grid:359,361")
    unit, lowest, *_, highest = printed(said, "out.yaw:min")
    assert "0 failed" in said and unit == "deg"
    assert [float(lowest), float(highest)] == pytest.approx([-1, 1], abs=0.01)
    assert "out.yaw_rad:min" in pd.read_csv("sweep/summary.csv")["quantity"].tolist()


def turn_of_35_deg(start_deg, is_table):
    """The heading, less the first."""
    table = {"time": np.array([0.0, 20.0]), "cmd.baseChiCmd_deg": np.array([start_deg, start_deg + 35]) % 360}
    course = {"inputs": table} if is_table else {"commands": (Command(1, {"cmd.baseChiCmd_deg": 35}, True),)}
    rows = studies.run(Scenario("F16ClosedLoop", duration_s=60, **course), {"heading0_deg": start_deg})
    return np.degrees(rows["out.yaw_rad"] - rows["out.yaw_rad"][0]).to_numpy()


@pytest.mark.parametrize("is_table", [True, False], ids=["table", "relative"])
def test_a_turn_through_north_is_like_one_beside_it(is_table):
    through_north = turn_of_35_deg(340, is_table)
    assert through_north == pytest.approx(turn_of_35_deg(10, is_table), abs=0.5)
    assert through_north[-1] == pytest.approx(35, abs=0.5)


def test_a_final_heading_is_on_the_turn_of_its_extremes(tmp_path, no_sweep_plot):
    turning = replace(ROLLING, duration_s=0.2, commands=(Command(0, {"ctrl.rdr_deg": -20}),))
    runs = studies.sweep(turning, 2, tmp_path, vary={"heading0_deg": Dispersion("grid", (179.8, 179.9))}).runs
    assert (runs["out.yaw_rad:max"] > np.pi).all()
    assert runs["out.yaw_rad:final"].tolist() == pytest.approx(runs["out.yaw_rad:max"].tolist())


def test_the_model_description_says_which_angles_wrap(tmp_path):
    with (
        zipfile.ZipFile(built_in_archives(["F16Plant"])[0]) as plain,
        zipfile.ZipFile(tmp_path / "marked.fmu", "w") as marked,
    ):
        description = etree.fromstring(plain.read("modelDescription.xml"))
        etree.strip_attributes(description, "quantity")  # as release 1.0.0 wrote it
        for name in ("out.beta_deg", "out.pitch_rad"):
            description.find(f".//ScalarVariable[@name='{name}']/Real").set("quantity", "WrappedAngle")
        marked.writestr("modelDescription.xml", etree.tostring(description))
        for member in set(plain.namelist()) - {"modelDescription.xml"}:
            marked.writestr(member, plain.read(member))
    periods = open_fmu(tmp_path / "marked.fmu").periods
    names = ("out.beta_deg", "out.pitch_rad", "out.yaw_rad", "out.lon_deg", "ctrl.el_deg", "out.lat_deg")
    assert [periods.get(name) for name in names] == [360, 2 * np.pi, 2 * np.pi, 360, None, None]
