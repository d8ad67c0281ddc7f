"""A setting takes effect, or is refused."""

import numpy as np
import pytest

from aetherion_core import studies
from aetherion_core.errors import AetherionError
from aetherion_core.studies import Command, Dispersion, Scenario
from aetherion_core.studies.monte_carlo.draws import stream

pytestmark = pytest.mark.usefixtures("no_sweep_plot")
AIRCRAFT = "build --name A --aero a.dml --prop p.dml --inertia i.dml"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run s.toml --set CTRL.el_deg=1", "the table of inputs drives it"),
        ("sweep s.toml --runs 1 --set ctrl.el_deg=1", "the table of inputs drives it"),
        ("sweep s.toml --runs 1 --vary ctrl.el_deg=grid:1", "the table of inputs drives it"),
        ("run s.toml --set ctrl.ail_deg=1", "a command replaces it at time 0"),
        ("sweep s.toml --runs 1 --vary ctrl.ail_deg=grid:1", "a command replaces it at time 0"),
        ("sweep s.toml --runs 1 --set turb.seed=5", "a sweep draws one for each run"),
        ("sweep s.toml --runs 1 --set VT0_fps=600 --vary vt0_fps=grid:1", "both set and dispersed"),
        ("sweep s.toml --runs 1 --vary out.alt_m=grid:1", "the model computes it"),
        ("sweep s.toml --runs 1 --workers 2 --scheduler none", "--workers cannot take effect"),
        ("trim --set ctrl.pwr_pct=50", "this is an input"),
        ("trim --speeds 500 --altitudes 0 --set vt0_fps=600", "the grid of speeds and altitudes gives it"),
        ("run s.toml --set vt0_fps=600 --set vt0_fps=700", "vt0_fps is given twice"),
        ("run s.toml --set vt0_fps=600 --set VT0_FPS=700", "vt0_fps is given twice"),
        ("run s.toml --set step_s=0.1 --set Step_s=0.2", "step_s is given twice"),
        ("linearize --set vt0_fps=600 --set VT0_FPS=700", "vt0_fps is given twice"),
        ("sweep s.toml --runs 1 --vary vt0_fps=grid:1 --vary VT0_FPS=grid:2", "vt0_fps is given twice"),
        (f"{AIRCRAFT} --bind m=600 --bind m=750", "m is given twice"),
        ("build x.py --include a/gains.txt --include b/gains.txt", "gains.txt is given twice"),
    ],
)
def test_a_command_line_that_would_be_ignored(command, tmp_path, line, message):
    (tmp_path / "t.csv").write_text("time,ctrl.el_deg\n0,-3\n")
    (tmp_path / "s.toml").write_text(
        'model = "F16Plant"\nduration_s = 1\ninputs = "t.csv"\n[[commands]]\ntime_s = 0\nctrl.ail_deg = 0'
    )
    assert message in command(line, expect=1)
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[parameters]\nvt0_fps = 600\nVT0_FPS = 700", "vt0_fps is given twice"),
        ("[[commands]]\ntime_s = 0.5\nctrl.el_deg = 1\nCTRL.EL_DEG = 2", "given twice"),
        ("[[commands]]\ntime_s = 0.5\nctrl.el_deg = 1\n" * 2, "ctrl.el_deg at time_s = 0.5 is given twice"),
        ("[[commands]]\ntime_s = 1\nctrl.el_deg = 1", "the run ends at 1 s"),
        ('interpolation = "linear"', "commands hold"),
    ],
)
def test_a_scenario_that_would_be_ignored(tmp_path, text, message):
    (tmp_path / "s.toml").write_text(f'model = "F16Plant"\nduration_s = 1\n{text}')
    with pytest.raises(AetherionError, match=message):
        studies.run(tmp_path / "s.toml")


def test_python_arguments_that_would_be_ignored():
    with pytest.raises(AetherionError, match="needs checkpoint_at_s"):
        studies.run("nasa-11", checkpoint_file="a.checkpoint")
    with pytest.raises(AetherionError, match="interpolation must be"):
        Scenario("F16Plant", interpolation="cubic")
    with pytest.raises(AetherionError, match="never goes back"):
        Scenario("F16Plant", inputs={"time": np.array([1, 0]), "ctrl.el_deg": np.zeros(2)})


def test_an_override_wins_in_any_spelling_and_may_cut_a_scenario_short():
    scenario = Scenario("F16Plant", parameters={"VT0_FPS": 600}, commands=(Command(5, {"ctrl.el_deg": 0}),))
    rows = studies.run(scenario, {"Vt0_fps": 700, "DURATION_S": 0.02})
    assert len(rows) == 2 and rows["out.vt_m_s"][0] == pytest.approx(700 * 0.3048)


def test_an_input_that_is_set_to_its_default_takes_effect():
    scenario = Scenario("F16ClosedLoop", duration_s=40, parameters={"heading0_deg": 60})
    rows = studies.run(scenario, {"cmd.baseChiCmd_deg": 45})
    assert np.degrees(rows["out.yaw_rad"].iloc[-1]) == pytest.approx(45, abs=1)


@pytest.mark.parametrize("seed", [0, 1, 2**32, 2**128 - 1, 2**128, 3**200])
def test_a_ports_stream_is_the_one_that_numpy_spawns(seed):
    spawned = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(99_999, *"gain_é".encode())))
    assert stream(seed, 99_999, "gain_é").bytes(32) == spawned.bytes(32)


def test_one_more_dispersion_changes_no_other_draw(tmp_path):
    normal, scenario = Dispersion("normal", (0, 1)), Scenario("F16Plant", duration_s=0.02)
    few = {"wind.east_mps": normal, "wind.north_mps": normal, "vt0_fps": Dispersion("grid", (500, 600))}
    more = {"atm.deltaT_K": normal, **few, "alt0_ft": Dispersion("grid", (0, 100, 200))}
    first, second = (studies.sweep(scenario, 6, tmp_path / str(len(v)), vary=v).runs for v in (few, more))
    assert first[[*few, "turb.seed"]].equals(second[[*few, "turb.seed"]])
    assert first[["wind.east_mps", "wind.north_mps"]].stack().nunique() == 12
    assert len(second.groupby(["vt0_fps", "alt0_ft"])) == 6
