"""Other FMUs in the studies, as controllers and as models: one in C, one from stock pythonfmu, and ours."""

import shutil
import subprocess
import sys
import time
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import psutil
import pytest
from lxml import etree
from master import COMMAND, PROJECT, TURBULENCE

from aetherion_core import builds, studies
from aetherion_core.compiler import platforms, toolchain
from aetherion_core.errors import AetherionError
from aetherion_core.host import HOST_FOLDER, SUFFIXES
from aetherion_core.studies import Command, Dispersion, Requirement, RunFailed, Scenario

DESCRIPTION = """<fmiModelDescription fmiVersion="2.0" modelName="Damper" guid="1"><CoSimulation modelIdentifier="damper"/>
<TypeDefinitions><SimpleType name="Rate"><Real unit="deg/s"/></SimpleType></TypeDefinitions><ModelVariables>
<ScalarVariable name="rate" valueReference="0" causality="input"><Real declaredType="Rate" start="0"/></ScalarVariable>
<ScalarVariable name="gain" valueReference="1" causality="parameter" variability="fixed"><Real start="0.5"/></ScalarVariable>
<ScalarVariable name="rudder" valueReference="2" causality="output"><Real unit="deg"/></ScalarVariable>
<ScalarVariable name="mischief" valueReference="0" causality="parameter" variability="fixed"><Integer start="0"/></ScalarVariable>
<ScalarVariable name="steps" valueReference="1" causality="output" variability="discrete"><Integer/></ScalarVariable>
<ScalarVariable name="engaged" valueReference="0" causality="input" variability="discrete"><Boolean start="true"/></ScalarVariable>
</ModelVariables><ModelStructure/></fmiModelDescription>"""
STOCK = """
import math
from pythonfmu import Fmi2Causality, Fmi2Slave, Fmi2Variability, Real, String

class Stock(Fmi2Slave):
    def __init__(self, **options):
        super().__init__(**options)
        self.rate, self.rudder, self.gain, self.label = 0.0, 0.0, 0.5, "text"
        self.register_variable(Real("rate", causality=Fmi2Causality.input))
        self.register_variable(Real("rudder", causality=Fmi2Causality.output))
        self.register_variable(String("label", causality=Fmi2Causality.output))
        self.register_variable(Real("gain", causality=Fmi2Causality.parameter, variability=Fmi2Variability.tunable))

    def do_step(self, time, step):
        self.rudder = math.sqrt(self.gain) ** 2 * math.degrees(self.rate)
        return True
"""
WIRING = {"rate": "out.r_rad_s", "ctrl.rdr_deg": "rudder"}
GUST = {"wind.gust.v_mps": 5}
pytestmark = [
    pytest.mark.usefixtures("no_sweep_plot"),
    pytest.mark.skipif(sys.platform == "win32", reason="POSIX"),
]


@pytest.fixture(scope="module")
def native(tmp_path_factory):
    folder = tmp_path_factory.mktemp("native")
    shutil.copy(PROJECT / "tests" / "masters" / "damper.c", folder)
    toolchain.compile_c(
        platforms.host().targets[0], ["damper.c", "-shared", "-fPIC", "-o", "damper.so"], folder
    )
    with zipfile.ZipFile(folder / "Damper.fmu", "w") as archive:
        archive.writestr("modelDescription.xml", DESCRIPTION)
        archive.write(folder / "damper.so", f"binaries/{HOST_FOLDER}/damper{SUFFIXES[HOST_FOLDER]}")
    return Scenario(
        "F16Plant", "damped", 2.0, parameters=GUST, controller=str(folder / "Damper.fmu"), wiring=WIRING
    )


@pytest.fixture(scope="module")
def stock(native, tmp_path_factory, unpacked):
    from pythonfmu import FmuBuilder

    unpacked("pythonfmu/F16Autopilot")  # skips where there is no pythonfmu
    folder = tmp_path_factory.mktemp("stock")
    (folder / "stock_damper.py").write_text(STOCK)
    options = {"canGetAndSetFMUstate": True, "canSerializeFMUstate": True}
    return replace(
        native, controller=str(FmuBuilder.build_FMU(folder / "stock_damper.py", folder, **options))
    )


@pytest.mark.parametrize("kind", ["native", "stock"])
def test_the_plant_gets_this_steps_command(load, request, kind):
    plant, expected = load("F16Plant").start(GUST), []
    for _ in range(100):
        plant.set({"ctrl.rdr_deg": 0.8 * np.degrees(plant["out.r_rad_s"])}).step()
        expected.append(plant.read(["out.beta_deg", "ctrl.rdr_deg"]))
    scenario = request.getfixturevalue(kind)
    for name in ("gain", "Controller.Gain"):
        rows = studies.run(scenario, {name: 0.8})
        assert rows[["out.beta_deg", "ctrl.rdr_deg"]].to_numpy()[1:] == pytest.approx(
            np.array(expected), abs=1e-9
        )


def test_integers_and_booleans_and_no_globals_left_from_the_last_run(native):
    scenario = replace(native, commands=(Command(1.0, {"engaged": 0}),))
    for _ in range(2):
        rows = studies.run(scenario)
        assert rows["controller.steps"].tolist() == list(range(0, -101, -1))
    assert rows["controller.engaged"].tolist() == [True] * 51 + [False] * 50
    assert rows["ctrl.rdr_deg"][30] != 0 and not rows["ctrl.rdr_deg"][51:].any()


def test_the_autopilot_is_wired_by_name_and_is_nasas_closed_loop(tmp_path):
    commands = {"cmd.altCmd_ft": 10_100, "cmd.keasCmd_kt": 290, "cmd.baseChiCmd_deg": 50, **TURBULENCE}
    inside = Scenario(
        "F16ClosedLoop", "", 5.0, 0.01, None, commands, outputs=("out.alt_m",), track_course_deg=48
    )
    wired = replace(inside, model="F16Plant", controller="F16Autopilot")
    whole = studies.run(wired, checkpoint_at_s=2, checkpoint_file=tmp_path / "c")
    assert whole.equals(studies.run(inside, {"control.nasa_law": True}))
    assert np.array_equal(studies.run(wired, resume=tmp_path / "c"), whole[200:])
    with pytest.raises(AetherionError, match="belongs to F16Plant under F16Autopilot"):
        studies.run(
            replace(wired, controller="", parameters={}, track_course_deg=None), resume=tmp_path / "c"
        )


def test_a_foreign_controllers_state_is_in_the_checkpoint_or_that_is_refused(native, stock, tmp_path):
    scenario = replace(stock, commands=(Command(0.5, {"gain": 0.9}),))
    whole = studies.run(scenario, checkpoint_at_s=1, checkpoint_file=tmp_path / "c")
    assert np.array_equal(studies.run(scenario, resume=tmp_path / "c"), whole[50:])
    with pytest.raises(AetherionError, match="Damper cannot serialise its state"):
        studies.run(native, checkpoint_at_s=1, checkpoint_file=tmp_path / "c")


def test_a_crash_keeps_the_rows_and_says_who_and_when(native):
    with pytest.raises(RunFailed, match=r"Damper crashed at t = 0.5 s, with SIG(SEGV|BUS|TRAP)") as caught:
        studies.run(native, {"mischief": 1})
    assert caught.value.rows["time"].iloc[-1] == 0.5 and np.isfinite(caught.value.rows["out.beta_deg"]).all()


def test_a_controller_that_misbehaves_costs_one_run(native, tmp_path):
    requirement = Requirement("out.beta_deg", -5, 5)
    scenario = replace(native, timeout_s=1.0, requirements=(requirement,))
    result = studies.sweep(scenario, 9, tmp_path, vary={"mischief": Dispersion("grid", tuple(range(8)))})
    phrases = [
        "",
        "crashed at t = 0.5",
        "hung at t = 0.5",
        "gyro 3 is <dead>",
        "",
        "fmi2Discard",
        "status 7",
        "SIGABRT",
        "",
    ]
    for row, phrase in zip(result.runs.itertuples(), phrases, strict=True):
        assert phrase in row.reason and (row.status == "failed") == bool(phrase)
    assert (result.judgement.passes, result.judgement.verdicts["not_reached"][0]) == (3, 6)
    assert "gyro 3 is &lt;dead&gt;" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert etree.parse(tmp_path / "junit.xml").getroot()[0].get("failures") == "2"


def test_a_warning_is_passed_on(native, caplog):
    assert studies.run(native, {"mischief": 4})["time"].iloc[-1] == 2 and "gyro is warm" in caplog.text


def test_a_sweep_disperses_the_controller_and_keeps_it(stock, native, tmp_path):
    moved = replace(stock, controller=str(shutil.copy(stock.controller, tmp_path)))
    vary = {"gain": Dispersion("grid", (0.0, 1.0, -1.0))}
    runs = studies.sweep(moved, 3, tmp_path / "out", vary=vary, workers=1).runs
    assert (
        runs["controller.gain"].tolist() == [0, 1, -1] and "expected a nonnegative input" in runs["reason"][2]
    )
    assert runs["out.beta_deg:max"][0] > runs["out.beta_deg:max"][1]
    shutil.copy(native.controller, moved.controller)
    assert studies.replay(tmp_path / "out", 1)["out.beta_deg"].iloc[-1] == runs["out.beta_deg:final"][1]
    with pytest.raises(AetherionError, match="another controller"):
        studies.sweep(moved, 4, tmp_path / "out", vary=vary)


@pytest.mark.release
def test_a_python_subclass_is_a_model(tmp_path):
    archive = builds.build_file(PROJECT / "examples" / "stuck_elevator.py", tmp_path)[0]
    dive = {"start.trimmed": False, "pitch0_deg": -40, "alt0_ft": 300}
    ours, theirs = (
        studies.run(Scenario(m, parameters=dive, expect_ground=True)) for m in ("F16Plant", str(archive))
    )
    pd.testing.assert_frame_equal(theirs[ours.columns][: len(ours) - 2], ours[:-2])
    assert theirs.attrs["impact"]["speed_m_s"] == ours.attrs["impact"]["speed_m_s"]
    with pytest.raises(AetherionError, match="Only run and sweep take it"):
        studies.trim(model=archive)


def test_any_fmu_is_a_model(native):
    scenario = Scenario(native.controller, parameters={"rate": 4}, duration_s=1.0)
    with pytest.raises(AetherionError, match="must give step_s"):
        studies.run(scenario)
    assert studies.run(scenario, {"step_s": 0.5})["rudder"].tolist() == [0, 2, 2]


@pytest.mark.parametrize(
    ("changes", "phrase"),
    [
        ({"wiring": {}}, "Damper drives no input of F16Plant. Its outputs are: rudder, steps"),
        ({"wiring": {**WIRING, "rat": "out.p_rad_s"}}, "'rat', which is no input.*Did you mean 'rate'"),
        ({"wiring": {"rudder": "ctrl.rdr_deg"}}, "Write input = output"),
        ({"wiring": {**WIRING, "rate": "out.rrad_s"}}, "Did you mean 'out.r_rad_s'"),
        ({"wiring": {**WIRING, "rate": "out.alt_m"}}, "is in deg/s, so out.alt_m, which is in m, cannot"),
        ({"controller": ""}, "names no controller"),
        ({"parameters": {"ctrl.rdr_deg": 1}}, "a wire drives it"),
        ({"parameters": {"rudder": 1}}, "the model computes it"),
        ({"parameters": {"mischief": 0.5}}, "must be a whole number"),
        ({"commands": (Command(1, {"rate": 1}),)}, "is wired to out.r_rad_s"),
    ],
)
def test_bad_wiring_is_explained(native, tmp_path, changes, phrase):
    with pytest.raises(AetherionError, match=phrase):
        studies.sweep(replace(native, **changes), 1, tmp_path)


@pytest.mark.parametrize(
    ("old", "new", "phrase"),
    [
        ("CoSimulation", "ModelExchange", "FMI 2.0 model exchange"),
        ('"damper"', '"other"', "no binary for"),
        ("</ModelVariables>", "", "cannot be read"),
    ],
)
def test_an_fmu_of_another_kind_is_explained(native, tmp_path, old, new, phrase):
    with zipfile.ZipFile(tmp_path / "odd.fmu", "w") as archive:
        archive.writestr("modelDescription.xml", DESCRIPTION.replace(old, new))
    with pytest.raises(AetherionError, match=phrase):
        studies.run(replace(native, controller=str(tmp_path / "odd.fmu")))


@pytest.mark.release
def test_a_killed_run_leaves_no_process(native, tmp_path):
    text = f'model = "F16Plant"\ncontroller = "{native.controller}"\n[wiring]\nrate = "out.r_rad_s"\nctrl.rdr_deg = "rudder"'
    (tmp_path / "s.toml").write_text(text)
    parent = subprocess.Popen(
        [*COMMAND, "run", tmp_path / "s.toml", "--set", "mischief=2"], stderr=subprocess.PIPE
    )
    while b"must not reach" not in (line := parent.stderr.readline()):
        assert line
    children = psutil.Process(parent.pid).children()
    time.sleep(0.2)
    parent.kill()
    parent.communicate(timeout=30)  # the child holds this pipe for as long as it lives
    assert len(children) == 1
