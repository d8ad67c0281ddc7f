"""An FMI master for the tests, on FMPy, which shares no code with the product."""

import ctypes
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import fmpy
import numpy as np
import pytest
from fmpy import fmi2
from fmpy.fmi1 import FMICallException
from fmpy.logging import addLoggerProxy

PROJECT = Path(__file__).resolve().parents[1]
MODELS = ("F16Plant", "F16Autopilot", "TwoStageRocket", "F16ClosedLoop")
TURBULENCE = {"turb.sigma_u_mps": 2.0, "turb.sigma_v_mps": 1.5, "turb.sigma_w_mps": 1.0}
CONTROLS = ["ctrl.el_deg", "ctrl.ail_deg", "ctrl.rdr_deg", "ctrl.pwr_pct"]


def logging_callbacks(log):
    """Callbacks that format each message with printf, as C masters do, and add it to `log`."""
    callbacks = fmi2.fmi2CallbackFunctions()
    callbacks.logger = fmi2.fmi2CallbackLoggerTYPE(
        lambda *call: log.append(f"{call[1].decode()}: {call[4].decode()}")
    )
    callbacks.keep_alive = callbacks.logger
    addLoggerProxy(ctypes.byref(callbacks))
    return callbacks


_LOG = []
_CALLBACKS = logging_callbacks(_LOG)  # FMPy's proxy serves one logger for the whole process


class Master:
    def __init__(self, folder, name="tested"):
        self.description = fmpy.read_model_description(str(folder), validate=False)
        self.variables = {variable.name: variable for variable in self.description.modelVariables}
        self.outputs = [
            name for name, v in self.variables.items() if v.causality == "output" and v.type == "Real"
        ]
        self.is_python = (folder / "resources" / "slavemodule.txt").exists()
        identifier = self.description.coSimulation.modelIdentifier
        self.fmu = fmi2.FMU2Slave(
            guid=self.description.guid,
            modelIdentifier=identifier,
            unzipDirectory=str(folder),
            instanceName=name,
        )
        self.callbacks, self.log, self.time_s = _CALLBACKS, _LOG, 0.0
        self.fmu.instantiate(callbacks=_CALLBACKS, loggingOn=self.is_python)

    def free(self):
        self.fmu.freeInstance()

    def references(self, names):
        return [self.variables[name].valueReference for name in names]

    def set(self, values):
        for name, value in values.items():
            getattr(self.fmu, f"set{self.variables[name].type}")(self.references([name]), [value])
        return self

    def __getitem__(self, name):
        return getattr(self.fmu, f"get{self.variables[name].type}")(self.references([name]))[0]

    def read(self, names=None):
        return np.array(self.fmu.getReal(self.references(names or self.outputs)))

    def enter(self, values=None, start_s=0.0, stop_s=None):
        self.time_s = start_s
        self.fmu.setupExperiment(startTime=start_s, stopTime=stop_s)
        self.set(values or {}).fmu.enterInitializationMode()
        return self

    def start(self, values=None, **times):
        self.enter(values, **times).fmu.exitInitializationMode()
        return self

    def step(self, step_s=0.02, count=1):
        for _ in range(count):
            self.fmu.doStep(self.time_s, step_s)
            self.time_s += step_s
        return self

    def fly(self, count, step_s=0.02, names=None):
        """A row of outputs after each step."""
        return np.array([self.step(step_s).read(names) for _ in range(count)])

    def checkpoint(self):
        state = self.fmu.getFMUstate()
        content = self.fmu.serializeFMUstate(state)
        self.fmu.freeFMUstate(state)
        return content

    def restore(self, content, time_s):
        state = fmi2.fmi2FMUstate()
        self.fmu.fmi2DeSerializeFMUstate(
            self.fmu.component,
            ctypes.cast(content, ctypes.POINTER(ctypes.c_char)),
            len(content),
            ctypes.byref(state),
        )
        try:
            self.fmu.setFMUstate(state)
        finally:
            self.fmu.freeFMUstate(state)
        self.time_s = time_s
        return self

    @contextmanager
    def refused(self, *phrases):
        """The block must end in fmi2Error (from pythonfmu, fmi2Fatal), with a message that has every phrase."""
        self.log.clear()
        with pytest.raises(FMICallException) as caught:
            yield
        assert caught.value.status == (fmi2.fmi2Fatal if self.is_python else fmi2.fmi2Error)
        assert all(phrase in " ".join(self.log) for phrase in phrases), self.log


class WiredPair:
    """The plant and the autopilot, wired by name. The plant gets this step's command."""

    def __init__(self, plant, autopilot):
        self.plant, self.autopilot = plant, autopilot
        feedback = [name for name in autopilot.variables if name.startswith("fb.")]
        self._measured = plant.references(name.replace("fb.", "out.") for name in feedback)
        self._fed = autopilot.references(feedback)
        self._commanded, self._applied = autopilot.references(CONTROLS), plant.references(CONTROLS)

    def step(self, step_s):
        self.autopilot.fmu.setReal(self._fed, self.plant.fmu.getReal(self._measured))
        self.plant.fmu.setReal(self._applied, self.autopilot.step(step_s).fmu.getReal(self._commanded))
        self.plant.step(step_s)


def equivalent_airspeed_kt(plant):
    return plant["out.vt_m_s"] * (plant["out.rho_kg_m3"] / 1.225) ** 0.5 * 3600 / 1852


def in_new_process(code, *arguments, **options):
    """Run code that can import this module, and return what it prints."""
    program = f"import sys; sys.path.insert(0, {str(PROJECT / 'tests')!r})\nfrom master import *\n{code}"
    result = subprocess.run(
        [sys.executable, "-c", program, *map(str, arguments)], capture_output=True, text=True, **options
    )
    assert result.returncode == 0, result.stderr[-3000:]
    return result.stdout


COMMAND = [sys.executable, "-m", "aetherion_core"]


def aetherion(*arguments, cwd=None, expect=0):
    result = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, cwd=cwd, encoding="utf-8"
    )
    assert result.returncode == expect and "Traceback" not in result.stderr, result.stdout + result.stderr
    return result.stdout + result.stderr
