"""Users' components in built archives, against NumPy, SciPy and closed forms."""

import importlib
import runpy
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from fmpy.validation import validate_fmu
from master import PROJECT
from scipy.interpolate import RegularGridInterpolator

from aetherion_core import builds, studies
from aetherion_core.errors import AetherionError

LAWS = PROJECT / "tests" / "laws"
SIGNALS = np.random.default_rng(4).uniform(-1.5, 1.5, (40, 2))
MIXED = ["filtered[0]", "filtered[1]", "scheduled", "delayed", "stamp_s"]


@pytest.fixture(scope="module")
def mixer(tmp_path_factory):
    return builds.build_file(LAWS / "mixer.py", tmp_path_factory.mktemp("mixer"))


@pytest.fixture(scope="module")
def toys(tmp_path_factory):
    return builds.build_file(LAWS / "bounce.py", tmp_path_factory.mktemp("toys"))[0]


def mixed_by_numpy():
    schedule = RegularGridInterpolator(([-1, 0, 2], [0, 1]), [[1.0, 2], [3, 5], [4, 9]])
    state, past, rows = np.zeros(2), [0.0, 0.0], []
    for tick, (a, b) in enumerate(SIGNALS):
        new = np.array([[0.8, -0.2], [0.3, 0.8]]) @ state + [a, -2 * b]
        share = np.clip(a, 0, 1)
        mixed = ((1 - share) * np.eye(2) + share * np.array([[0, 2], [-1, 0.5]])) @ (new - state)
        state, past = new, [*past[-2:], np.sign(b) * max(abs(b) - 0.2, 0)]
        scheduled = schedule([max(a, -1), np.clip(b, 0, 1)])[0] + 5 + min(np.hypot(a, b), 2) / 2
        rows.append([*np.clip(mixed, -0.7, 0.7), scheduled, np.dot(past, [0.5, 0.25, 1]), 0.1 * tick])
    return np.array(rows)


def fed(master, signals, splits=1):
    return np.array(
        [
            master.set({"signal[0]": a, "signal[1]": b}).step(0.1 / splits, splits).read(MIXED)
            for a, b in signals
        ]
    )


@pytest.mark.parametrize("which", [0, 1], ids=["standalone", "pythonfmu"])
def test_a_law_computes_what_numpy_does_and_rolls_back(load, mixer, which):
    assert not validate_fmu(str(mixer[which]))
    law = load(mixer[which]).start()
    first, saved = fed(law, SIGNALS[:20]), law.checkpoint()
    second = fed(law, SIGNALS[20:], splits=3)
    assert np.vstack([first, second]) == pytest.approx(mixed_by_numpy(), abs=1e-12)
    assert law["is_large"] == (np.hypot(*SIGNALS[-1]) > 1)
    assert np.array_equal(fed(load(mixer[0]).restore(saved, 2.0), SIGNALS[20:]), second)


def test_the_same_class_runs_by_hand(capsys):
    law, rows = runpy.run_path(str(LAWS / "mixer.py"))["Mixer"](), []
    for tick, signal in enumerate(SIGNALS):
        law.signal, law.time_s = signal, 0.1 * tick
        law.sample()
        rows.append([*law.filtered, law.scheduled, law.delayed, law.stamp_s])
    assert np.array(rows) == pytest.approx(mixed_by_numpy(), abs=1e-12)
    assert capsys.readouterr().out.count("sampling at") == len(SIGNALS)


def scenario(**more):
    table = {"time": 0.1 * np.arange(len(SIGNALS)), "signal[0]": SIGNALS[:, 0], "signal[1]": SIGNALS[:, 1]}
    return studies.Scenario(
        str(LAWS / "mixer.py"), duration_s=4.0, inputs=table, interpolation="hold", **more
    )


def test_a_run_is_the_same_uncompiled_and_prints(mixer, capsys):
    for uncompiled in (False, True):
        rows = studies.run(scenario(), uncompiled=uncompiled)
        assert rows[MIXED].to_numpy()[1:] == pytest.approx(mixed_by_numpy(), abs=1e-12)
        assert ("sampling at 3.9" in capsys.readouterr().out) == uncompiled
    failing = scenario(commands=(studies.Command(1.0, {"trouble": 3}),))
    with pytest.raises(studies.RunFailed, match=r"t = 1 s: .*mixer.py:\d+: ZeroDivisionError"):
        studies.run(failing, uncompiled=True)


@pytest.mark.parametrize(
    ("trouble", "cause"),
    list(
        enumerate(
            [
                "index is out of range",
                "math.sqrt has no finite result",
                "divides by zero",
                "100% {wrong} at 4",
                "sets mixer.delayed to 1000, which must be from -100 to 100",
                "value for turning is not finite",
                "index is out of range",
                "loops have not ended",
            ],
            start=1,
        )
    ),
)
def test_a_fault_in_a_law_fails_the_step_and_names_it(load, mixer, trouble, cause):
    law = load(mixer[0]).start({"signal[0]": 1.0}).step(0.1, 3)
    saved = law.checkpoint()
    with law.refused("mixer (Mixer) failed at t = 0.3 s", cause, "in mixer.py:"):
        law.set({"trouble": trouble}).step(0.1)
    assert np.isfinite(law.read()).all()
    assert law.restore(saved, 0.3).step(0.1)["stamp_s"] == pytest.approx(0.3)


@pytest.mark.parametrize("uncompiled", [False, True])
def test_a_law_can_end_the_run(mixer, caplog, uncompiled):
    rows = studies.run(scenario(commands=(studies.Command(0.95, {"trouble": 10}),)), uncompiled=uncompiled)
    assert rows["time"].iloc[-1] == 1.0 and rows["time"].is_unique and "it has arrived" in caplog.text


def test_a_law_can_warn(load, mixer):
    law = load(mixer[0]).start()
    law.log.clear()
    assert law.set({"trouble": 9}).step(0.1).log == ["tested: mixer (Mixer): trouble 9 ahead"]


def test_an_archive_has_units_and_a_page_and_no_path(load, mixer):
    variables = load(mixer[0]).variables
    assert (variables["signal[1]"].unit, variables["is_clipped"].type) == ("m/s", "Boolean")
    assert (variables["scale"].variability, variables["gains[1]"].start) == ("tunable", "-2.0")
    with zipfile.ZipFile(mixer[0]) as archive:
        assert "Mixes &lt;b&gt;things" in archive.read("documentation/index.html").decode()
        assert not any(str(LAWS).encode() in archive.read(name) for name in archive.namelist())


@pytest.mark.parametrize("step_s", [0.01, 0.37, 3.7])
def test_crossings_and_events_fall_at_their_exact_times(load, toys, step_s):
    ball = load(toys).start().step(step_s, round(3.7 / step_s))
    assert ball["ball.bounced_s"] == pytest.approx(1 + 1.6, abs=1e-9)
    assert ball["height"] == pytest.approx(6.4 * 1.1 - 5 * 1.1**2, abs=1e-8)
    ball = load(toys).start({"ball.change_s": 1.25}).step(step_s, round(3.7 / step_s))
    assert ball["height"] == pytest.approx(8 * 0.25 - 5 * 0.25**2 + 5.5 * 2.45 - 2.45**2, abs=1e-8)


def test_ever_shorter_bounces_are_followed_to_their_end(load, toys):
    assert load(toys).start().step(20.0)["ball.bounced_s"] == pytest.approx(1 + 2 * 0.8 / (1 - 0.8), abs=1e-4)


def test_an_actuator_starts_at_rest_and_keeps_to_its_limits(load, toys):
    flap = load(toys).start({"flap.lag_s": 0.05}).step(0.5)
    assert flap["flap"] == 3.0
    assert flap.set({"flap.command_deg": 40.0}).step(0.2)["flap"] == pytest.approx(3 + 60 * 0.2)
    assert flap.step(0.2)["flap"] == pytest.approx(25 - 3 * np.exp(-(0.4 - 19 / 60) / 0.05), abs=1e-6)


def test_dependencies_are_those_of_the_code(load, toys, mixer):
    def dependencies(path):
        return {u.variable.name: {v.name for v in u.dependencies} for u in load(path).description.outputs}

    assert dependencies(toys) == {
        "height": {"state.ball.height_m"},
        "ball.bounced_s": set(),
        "ball.drift_m_s": {"ball.wind_m_s"},
        "flap": {"state.flap.angle_deg"},
    }
    assert not any(dependencies(mixer[0]).values())


def test_a_fault_in_evaluate_refuses_the_read(load, toys):
    ball = load(toys).start().set({"ball.wind_m_s": -2.0})
    with ball.refused("ball (Ball)", "math.sqrt has no finite result"):
        ball.read(["ball.drift_m_s"])
    assert ball.set({"ball.wind_m_s": 3.0})["ball.drift_m_s"] == 6.0


def test_a_checkpoint_of_other_fields_is_refused(load, toys, mixer):
    law = load(mixer[0])
    with law.refused("another model"):
        law.restore(load(toys).start().checkpoint(), 0.0)


@pytest.mark.release
def test_an_edit_to_an_imported_module_is_never_missed(tmp_path, monkeypatch):
    """In one process, within one second, and with a file of the same length."""
    (tmp_path / "law.py").write_text(
        "from aetherion_core.modelling import *\nfrom parts.tuning import bend\n"
        "class Law(Component):\n    u = Input('')\n    y = Output('')\n"
        "    def evaluate(self):\n        self.y = bend(self.u)\n"
    )
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts" / "tuning.py").write_text("GAIN = 1\ndef bend(x):\n    return GAIN * x\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert importlib.import_module("parts.tuning").bend(1) == 1  # as a notebook would have it
    for gain in (2, 3):
        (tmp_path / "parts" / "tuning.py").write_text(f"GAIN = {gain}\ndef bend(x):\n    return GAIN * x\n")
        assert pytest.approx(np.array([[gain]])) == studies.linearize(model=tmp_path / "law.py").D


def test_a_file_of_several_systems_needs_a_name(tmp_path):
    (tmp_path / "two.py").write_text(
        "from aetherion_core.modelling import *\nfrom aetherion_core.components import Actuator\n"
        "a, b = System('A', Actuator(command_deg=0)), System('B', Actuator(command_deg=0))\n"
    )
    with pytest.raises(AetherionError, match=r"two\.py:A"):
        studies.linearize(model=tmp_path / "two.py")


@pytest.mark.release
def test_mypy_checks_fields(tmp_path):
    source = (PROJECT / "examples" / "yaw_damper.py").read_text()
    (tmp_path / "law.py").write_text(
        source.replace("self.gain_s *", "self.gian_s * self.washout_s.upper() *")
    )
    command = [
        sys.executable,
        "-m",
        "mypy",
        "--follow-imports=silent",
        f"--cache-dir={tmp_path}",
        tmp_path / "law.py",
    ]
    report = subprocess.run(command, capture_output=True, text=True, cwd=PROJECT).stdout
    assert 'has no attribute "gian_s"' in report and '"float" has no attribute "upper"' in report


@pytest.mark.release
def test_a_law_builds_for_every_platform(tmp_path):
    with zipfile.ZipFile(builds.build_file(LAWS / "mixer.py", tmp_path, ["all"])[0]) as archive:
        folders = {name.split("/")[1] for name in archive.namelist() if name.startswith("binaries/")}
    assert folders == {"linux64", "aarch64-linux", "win64", "darwin64", "aarch64-darwin"}
