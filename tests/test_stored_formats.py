"""Files that one release wrote must open in every later one. Never write data/format* again."""

import json
import os
import shutil

import numpy as np
import pandas as pd
import pytest
from master import PROJECT

from aetherion_core import builds, studies
from aetherion_core.errors import AetherionError
from aetherion_core.studies.monte_carlo.journal import Journal

STORED = PROJECT / "tests" / "data" / "format1"
STORED_2, STORED_3, STORED_4 = (STORED.with_name(f"format{number}") for number in (2, 3, 4))
STATES = {  # outputs at 3.004 s, and one second on
    f"{folder.name}/{model}": outputs
    for folder in (STORED, STORED_2, STORED_3)
    for model, outputs in json.loads((folder / "expected.json").read_text()).items()
}
SCRIPTS = {"StuckElevator": "stuck_elevator.py", "DampedF16": "yaw_damper.py"}


@pytest.mark.parametrize("name", STATES)
def test_a_serialised_state_resumes(load, tmp_path, name):
    model, (saved, later) = name.partition("/")[2], STATES[name]
    archive = (
        builds.build_file(PROJECT / "examples" / SCRIPTS[model], tmp_path)[0] if model in SCRIPTS else model
    )
    master = load(archive).restore((STORED.parent / f"{name}.state").read_bytes(), 3.004)
    assert {name: master[name] for name in saved} == pytest.approx(saved, rel=1e-7, abs=1e-7)
    master.step(0.02, 50)
    assert {name: master[name] for name in later} == pytest.approx(later, rel=1e-3, abs=1e-3)


def test_a_scenario_and_its_checkpoint_resume():
    resumed, whole = (
        studies.run(STORED / "scenario.toml", resume=STORED / "run.checkpoint"),
        studies.run(STORED / "scenario.toml", {"control.nasa_law": True}),
    )
    assert resumed["time"].tolist() == [1.0, 1.5, 2.0]
    assert resumed.to_numpy() == pytest.approx(whole.iloc[2:].to_numpy(), rel=1e-4, abs=1e-4)


def test_a_sweep_of_format_1_replays_and_says_that_nasas_law_is_no_longer_re_trimmed(tmp_path, caplog):
    folder = shutil.copytree(STORED / "sweep", tmp_path / "sweep")
    before = pd.read_parquet(folder / "runs.parquet")
    for run, is_otherwise in ((1, False), (0, True)):
        final_m = studies.replay(folder, run)["out.alt_m"].iloc[-1]
        assert (abs(final_m - before["out.alt_m:final"][run]) > 1e-3) == is_otherwise
        assert (f"flies run {run} otherwise" in caplog.text) == is_otherwise
    with pytest.raises(AetherionError, match=r"not the FMU that flew .* differs in run 0"):
        studies.sweep(STORED / "scenario.toml", 3, folder)


def test_a_sweep_of_format_1_goes_on_if_it_is_flown_alike(tmp_path, monkeypatch):
    folder = shutil.copytree(STORED / "sweep", tmp_path / "sweep")
    before = pd.read_parquet(folder / "runs.parquet")
    monkeypatch.setattr(Journal, "first_and_last_flown", lambda journal: journal.outcomes(1, 2))
    after = studies.sweep(STORED / "scenario.toml", 3, folder).runs
    pd.testing.assert_frame_equal(after.iloc[:2], before, check_exact=True, check_dtype=False)
    assert len(after) == 3
    # As release 1.0.0 draws it: one stream, in the order of the names.
    random = np.random.default_rng([1, 2])
    drawn = [random.integers(2**53), -5, random.uniform(560, 570), random.normal(0, 2)]
    assert after.loc[2, ["turb.seed", "atm.deltaT_K", "vt0_fps", "wind.east_mps"]].tolist() == drawn
    assert (folder / "flown.fmu").exists() and not is_in_wal_mode(folder)
    for run in (1, 2):
        assert studies.replay(folder, run)["out.alt_m"].iloc[-1] == pytest.approx(
            after["out.alt_m:final"][run], abs=1e-3
        )


def is_in_wal_mode(folder):
    return (folder / "journal.sqlite").read_bytes()[18] == 2


@pytest.mark.parametrize("stored", [STORED, STORED_2], ids=["format1", "format2"])
def test_a_replay_writes_nothing_so_the_sweep_may_be_read_only(tmp_path, stored):
    folder = shutil.copytree(stored / "sweep", tmp_path / "sweep")
    for path in (*folder.iterdir(), folder):
        path.chmod(0o555)
    os.utime(folder, ns=(0, 0))  # root may write in spite of the mode, but a new file would show here
    try:
        assert len(studies.replay(folder, 1)) > 1 and folder.stat().st_mtime_ns == 0
    finally:
        for path in (folder, *folder.iterdir()):
            path.chmod(0o755)


def test_a_sweep_of_format_2_opens_replays_and_goes_on(tmp_path, no_sweep_plot):
    """It is stored without its flown.fmu, so any build that flies its smooth second alike will do."""
    folder = shutil.copytree(STORED_2 / "sweep", tmp_path / "sweep")
    before = pd.read_parquet(folder / "runs.parquet")
    assert studies.replay(folder, 1, extremes=True)["out.alt_m:max"].max() == pytest.approx(
        before["out.alt_m:max"][1], abs=1e-3
    )
    after = studies.sweep(STORED_2 / "scenario.toml", 3, folder).runs
    pd.testing.assert_frame_equal(after.iloc[:2], before, check_exact=True, check_dtype=False)
    afresh = studies.sweep(STORED_2 / "scenario.toml", 3, tmp_path / "afresh").runs
    drawn = ["turb.seed", "heading0_deg", "alt0_ft", "vt0_fps"]
    pd.testing.assert_frame_equal(after[drawn], afresh[drawn], check_exact=True)
    assert not is_in_wal_mode(tmp_path / "afresh")


def test_a_sweep_with_impacts_goes_on(tmp_path, no_sweep_plot):
    folder = shutil.copytree(STORED_2 / "dives", tmp_path / "dives")
    before = pd.read_parquet(folder / "runs.parquet")
    after = studies.sweep(STORED_2 / "dive.toml", 3, folder).runs
    pd.testing.assert_frame_equal(after.iloc[:2], before, check_exact=True, check_dtype=False)
    assert after["impact.time_s"].count() == 3


def test_a_sweep_of_format_3_keeps_its_controller_and_its_margins(tmp_path, no_sweep_plot):
    folder = shutil.copytree(STORED_3 / "sweep", tmp_path / "sweep")
    before = pd.read_parquet(folder / "runs.parquet")
    rows = studies.replay(folder, 1)
    assert rows.attrs["verdicts"][0]["margin"] == pytest.approx(before["margin:Climbs"][1], abs=1e-3)
    after = studies.sweep(STORED_3 / "scenario.toml", 3, folder).runs
    pd.testing.assert_frame_equal(after.iloc[:2], before, check_exact=True, check_dtype=False)
    assert after["stopped_by"][1] == rows.attrs["stopped_by"] == "High enough"


def test_a_sweep_of_format_4_gives_back_every_bit_and_goes_on(tmp_path, no_sweep_plot):
    folder = shutil.copytree(STORED_4 / "sweep", tmp_path / "sweep")
    studies.sweep(STORED_4 / "scenario.toml", 4, folder)
    for name in ("runs.parquet", "histories.parquet", "envelope.parquet"):
        pd.testing.assert_frame_equal(
            *(pd.read_parquet(f / name) for f in (folder, STORED_4 / "sweep")),
            check_exact=True,
            check_dtype=False,
        )
    after = studies.sweep(STORED_4 / "scenario.toml", 6, folder).runs
    assert after["status"].tolist() == ["ok", "ground"] * 3
    assert studies.replay(folder, 2)["out.alt_m"].iloc[-1] == pytest.approx(
        after["out.alt_m:final"][2], abs=1e-3
    )


def test_a_checkpoint_with_a_controller_and_margins_resumes():
    resumed = studies.run(STORED_3 / "scenario.toml", resume=STORED_3 / "run.checkpoint")
    whole = studies.run(STORED_3 / "scenario.toml")
    assert resumed.to_numpy() == pytest.approx(whole.iloc[2:].to_numpy(), rel=1e-4, abs=1e-4)
    for found, expected in zip(resumed.attrs["verdicts"], whole.attrs["verdicts"], strict=True):
        assert found == pytest.approx(expected, abs=1e-3)
