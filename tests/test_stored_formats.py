"""Files that release 1.0.0 wrote must open in every later one. Never write data/format1 again."""

import json
import shutil

import pandas as pd
import pytest
from master import PROJECT

from aetherion_core import builds, studies

STORED = PROJECT / "tests" / "data" / "format1"
EXPECTED = json.loads((STORED / "expected.json").read_text())  # outputs at 3.004 s, and one second on


@pytest.mark.parametrize("model", EXPECTED)
def test_a_serialised_state_resumes(load, tmp_path, model):
    is_subclass = model == "StuckElevator"
    archive = (
        builds.build_subclass(PROJECT / "examples" / "stuck_elevator.py", tmp_path)[0]
        if is_subclass
        else model
    )
    master, (saved, later) = (
        load(archive).restore((STORED / f"{model}.state").read_bytes(), 3.004),
        EXPECTED[model],
    )
    assert {name: master[name] for name in saved} == pytest.approx(saved, rel=1e-7, abs=1e-7)
    master.step(0.02, 50)
    assert {name: master[name] for name in later} == pytest.approx(later, rel=1e-3, abs=1e-3)


def test_a_scenario_and_its_checkpoint_resume():
    resumed, whole = (
        studies.run(STORED / "scenario.toml", resume=STORED / "run.checkpoint"),
        studies.run(STORED / "scenario.toml"),
    )
    assert resumed["time"].tolist() == [1.0, 1.5, 2.0]
    assert resumed.to_numpy() == pytest.approx(whole.iloc[2:].to_numpy(), rel=1e-4, abs=1e-4)


def test_a_sweep_opens_replays_and_goes_on(tmp_path):
    folder = shutil.copytree(STORED / "sweep", tmp_path / "sweep")
    before = pd.read_parquet(folder / "runs.parquet")
    assert studies.replay(folder, 1)["out.alt_m"].iloc[-1] == pytest.approx(
        before["out.alt_m:final"][1], abs=1e-3
    )
    after = studies.sweep(STORED / "scenario.toml", 3, folder).runs
    pd.testing.assert_frame_equal(after.iloc[:2], before, check_exact=True, check_dtype=False)
    assert len(after) == 3
