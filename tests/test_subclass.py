"""Extending a slave in Python, and the pythonfmu archives under rough use."""

import numpy as np
import pytest
from master import PROJECT, TURBULENCE, aetherion, in_new_process

from aetherion_core import builds
from aetherion_core.errors import AetherionError
from fmus import F16Plant

NOISY = """
import random
from collections import deque
from types import SimpleNamespace
from pythonfmu import Fmi2Causality as C, Real, String
import fmus.two_stage_rocket

class Noisy(fmus.two_stage_rocket.TwoStageRocket):
    transient = ("stream",)

    def __init__(self, **kwargs):
        self.rng, self.delay = random.Random(1), deque([(0, 0.0)], maxlen=3)
        super().__init__(**kwargs)
        self.sensor, self.mode, self.stream = SimpleNamespace(alt_m=0.0), "fly", print.__self__
        self.register_variable(Real("sensor.alt_m", causality=C.output))
        self.register_variable(String("mode", causality=C.input))

    def do_step(self, time_s, step_s):
        from helpers.gain import GAIN
        self.log("100% #1 queued")
        if self.mode == "raise":
            raise KeyError("%s%n")
        self.delay.append((1, GAIN * self["out.alt_m"] + self.rng.random()))
        self.sensor.alt_m = self.delay[0][1]
        return self.mode == "fly" and super().do_step(time_s, step_s)
"""


@pytest.fixture(scope="module")
def stuck(tmp_path_factory):
    out = tmp_path_factory.mktemp("stuck")
    aetherion("build", PROJECT / "examples" / "stuck_elevator.py", "--out", out)
    assert [path.relative_to(out).as_posix() for path in out.rglob("*.fmu")] == [
        "pythonfmu/StuckElevator.fmu"
    ]
    return out / "pythonfmu" / "StuckElevator.fmu"


def build_noisy(folder, gain):
    (folder / "helpers").mkdir(parents=True)
    (folder / "helpers" / "gain.py").write_text("from .figures import GAIN")
    (folder / "helpers" / "figures.py").write_text(f"GAIN = {gain}")
    (folder / "my rocket.py").write_text(NOISY)
    return builds.build_file(folder / "my rocket.py", folder)[0]


def test_the_elevator_sticks_and_the_jam_is_checkpointed(load, stuck):
    jet, healthy = load(stuck).start({**TURBULENCE, "jam_time_s": 0.99}), load("F16Plant").start(TURBULENCE)
    before = jet.checkpoint()
    for i in range(100):
        jet.set({"ctrl.el_deg": -3.0 - 0.01 * i}).step()
        healthy.set({"ctrl.el_deg": -3.0 - 0.01 * min(i, 50)}).step()
    assert jet["jammed"] and np.array_equal(jet.read(), healthy.read())
    resumed = load(stuck).restore(jet.checkpoint(), jet.time_s).set({"ctrl.el_deg": 10.0})
    assert np.array_equal(resumed.fly(20), healthy.fly(20))
    assert not jet.restore(before, 0.0)["jammed"]
    for master, content, reason in (
        (healthy, before, "Python subclass"),
        (jet, healthy.checkpoint(), "no state of StuckElevator"),
        (jet, before[:-30] + b"x" + before[-29:], "damaged"),
    ):
        with master.refused(reason):
            master.restore(content, 0.0)


@pytest.mark.release
def test_any_attribute_is_rolled_back_and_two_builds_stay_apart(load, tmp_path):
    rocket, other = (load(build_noisy(tmp_path / str(gain), gain)).start() for gain in (1, 1000))
    saved, flight = rocket.step(1.0, 4).checkpoint(), rocket.fly(6, 1.0)
    assert np.array_equal(rocket.restore(saved, 4.0).fly(6, 1.0), flight)
    assert other.step(1.0, 10)["sensor.alt_m"] == pytest.approx(1000 * rocket["sensor.alt_m"], rel=0.01)
    assert "100% ##1 queued" in rocket.log[-1]
    with rocket.refused("queued", "KeyError", "%s%n"):
        rocket.set({"mode": "raise"}).step()
    with rocket.refused("do_step did not return True"):
        rocket.set({"mode": "stop"}).step()


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("pass", "defines no Component, no System, and no subclass"),
        ("class", r"bad\.py:2: SyntaxError"),
        (
            "class A(F16Plant):\n def __init__(self, **k):\n  super().__init__(**k)\n  self['ctrl.el'] = 1",
            r"bad\.py:5: .*Did you mean 'ctrl.el_deg'",
        ),
        (
            "class A(F16Plant):\n def __init__(self, **k):\n  super().__init__(**k)\n  self.lost = iter([])",
            "'lost' holds a list_iterator.*transient",
        ),
    ],
)
def test_a_bad_script_is_explained(tmp_path, body, message):
    (tmp_path / "bad.py").write_text(f"from fmus import F16Plant\n{body}")
    with pytest.raises(AetherionError, match=message):
        builds.build_file(tmp_path / "bad.py", tmp_path)


def test_a_slave_also_runs_outside_an_archive(load):
    plant = F16Plant()
    plant.enter_initialization_mode()
    plant.exit_initialization_mode()
    assert plant.do_step(0.0, 1.0) and plant["out.alt_m"] == load("F16Plant").start().step(1.0)["out.alt_m"]


@pytest.mark.release
def test_1000_instances_and_100_failures_beside_the_package_and_a_second_build(dist, stuck):
    code = """
import gc, shutil, fmus, pythonfmu
search_path, own = list(sys.path), sys.modules["fmus"]
first = Path(fmpy.extract(sys.argv[1]))
Master(first).free()
shutil.rmtree(first)  # as masters do
folders, altitudes = [Path(fmpy.extract(name)) for name in sys.argv[1:]], set()
for i in range(1100):
    master = Master(folders[i % 2])
    if i % 11 == 0:
        with master.refused("Cannot trim"):
            master.start({"vt0_fps": 20.0})
    else:
        altitudes.add(master.start().step()["out.alt_m"])
    master.free()
gc.collect()
assert sys.path == search_path and sys.modules["fmus"] is own
print(len(altitudes), sum(type(x).__name__ in ("F16Plant", "StuckElevator") for x in gc.get_objects()))
for folder in folders:
    shutil.rmtree(folder)
"""
    assert in_new_process(code, dist / "pythonfmu" / "F16Plant.fmu", stuck).split() == ["1", "0"]


def test_the_host_needs_nothing_but_python(unpacked, stuck):
    import subprocess
    import sys

    code = """
import ctypes, pathlib, sys
folder = pathlib.Path(sys.argv[1])
library = ctypes.CDLL(str(next(folder.glob("binaries/*/*"))))
library.fmi2Instantiate.restype = ctypes.c_void_p
uri, callbacks = (folder / "resources").as_uri().encode(), (ctypes.c_void_p * 5)()
fmu, value = ctypes.c_void_p(library.fmi2Instantiate(b"bare", 1, b"", uri, callbacks, 0, 0)), ctypes.c_double()
statuses = [library.fmi2EnterInitializationMode(fmu), library.fmi2ExitInitializationMode(fmu)]
statuses.append(library.fmi2DoStep(fmu, ctypes.c_double(0), ctypes.c_double(1), 1))
library.fmi2FreeInstance(fmu)
print(statuses)
"""
    result = subprocess.run(
        [sys.executable, "-I", "-S", "-c", code, unpacked(stuck)], capture_output=True, text=True
    )
    assert (result.returncode, result.stdout.strip()) == (0, "[0, 0, 0]"), result.stderr


@pytest.mark.release
def test_a_subclass_of_the_autopilot_gains_checkpoints(load, tmp_path):
    (tmp_path / "creeping.py").write_text("""
import numpy as np
from fmus import F16Autopilot

class Creeping(F16Autopilot):
    def do_step(self, time_s, step_s):
        self.climb_ft = getattr(self, "climb_ft", np.zeros(1)) + step_s
        self["cmd.altCmd_ft"] += self.climb_ft[0]
        return super().do_step(time_s, step_s)
""")
    autopilot = load(builds.build_file(tmp_path / "creeping.py", tmp_path)[0]).start()
    for _ in range(2):  # the first checkpoint is from before the attribute exists
        time_s, saved, commands = autopilot.time_s, autopilot.checkpoint(), autopilot.fly(3)
        assert (
            np.array_equal(autopilot.restore(saved, time_s).fly(3), commands) and np.ptp(commands[:, 0]) > 0
        )
