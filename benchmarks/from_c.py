"""The standalone FMUs under a C master. It reads /proc, so this section needs Linux."""

import shutil
import subprocess
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import fmpy

from aetherion_core.compiler import platforms, toolchain
from benchmarks import yardstick
from benchmarks.measure import PROJECT, STEP_S, TURBULENCE, Row, against, duration, in_turn, timed


class TimingMaster:
    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        for source in (
            PROJECT / "benchmarks" / "timing_master.c",
            PROJECT / "tests" / "masters" / "fmu_library.h",
        ):
            shutil.copy(source, scratch)
        toolchain.compile_c(platforms.host().targets[0], ["timing_master.c", "-o", "timing_master"], scratch)

    def command(
        self,
        model: str,
        work: str = "step",
        repeats: int = 18_000,
        swing_deg: float = 0.0,
        read_all: bool = False,
        values: Mapping[str, float] | None = None,
        step_s: float = STEP_S,
        flight_s: float = 180.0,
    ) -> list[str]:
        """The elevator, or else the gimbal, swings at 2 rad/s."""
        folder = Path(fmpy.extract(str(self._scratch / "dist" / f"{model}.fmu"), str(self._scratch / model)))
        description = fmpy.read_model_description(str(folder))
        references = {v.name: v.valueReference for v in description.modelVariables}
        outputs = [
            v.valueReference
            for v in description.modelVariables
            if v.causality == "output" and v.type == "Real"
        ]
        outputs = [reference for place, reference in enumerate(outputs) if reference == outputs[0] + place]
        arguments = [
            self._scratch / "timing_master",
            next(folder.glob("binaries/*/*")),
            description.guid,
            (folder / "resources").as_uri(),
            work,
            repeats,
            step_s,
            references.get("ctrl.el_deg") or references.get("ctrl.gimbal_pitch_deg", 0),
            swing_deg,
            outputs[0],
            len(outputs) if read_all else 1,
            flight_s,
            *(f"{references[name]}={value}" for name, value in (values or {}).items()),
        ]
        return list(map(str, arguments))

    def timer(self, model: str, *arguments: Any, **options: Any) -> Callable[[], float]:
        command = self.command(model, *arguments, **options)
        return lambda: float(subprocess.check_output(command))


def rows(scratch: Path) -> Iterator[Row]:
    master = TimingMaster(scratch)
    run = master.timer
    slow_and_high = {"vt0_fps": 450.0, "alt0_ft": 25_000.0, "wind.east_mps": 20.0}
    real = {**TURBULENCE, "actuators.on": True, "engine.lag_on": True, "imu.on": True}
    steps = {  # each with whether it is in turbulence, and the least ratio to JSBSim
        "F16Plant: set, step, read one; elevator ±1°": (run("F16Plant", swing_deg=1.0), False, 8),
        "The same, elevator ±3°": (run("F16Plant", swing_deg=3.0), False, 8),
        "The same, ±1°, slow and high in a wind": (
            run("F16Plant", swing_deg=1.0, values=slow_and_high),
            False,
            8,
        ),
        "The same, ±1°, in 2 m/s turbulence": (run("F16Plant", swing_deg=1.0, values=TURBULENCE), True, 8),
        "Actuators, engine lag, turbulence and a 100 Hz IMU; controls held": (
            run("F16Plant", values=real),
            True,
            4,
        ),
        "The same, elevator ±1°": (run("F16Plant", swing_deg=1.0, values=real), True, 0),
        "F16Plant in trim": (run("F16Plant"), False, 8),
        "F16Plant in a turn at 60° of bank": (run("F16Plant", values={"roll0_deg": 60.0}), False, 8),
        "TwoStageRocket": (run("TwoStageRocket"), False, 8),
        "F16ClosedLoop, 0.01 s step": (run("F16ClosedLoop", step_s=0.01), False, 0),
        "The same in turbulence": (run("F16ClosedLoop", step_s=0.01, values=TURBULENCE), True, 0),
        "The same, on its sensors": (
            run("F16ClosedLoop", step_s=0.01, values={**TURBULENCE, "control.on_sensors": True}),
            True,
            0,
        ),
        "F16ClosedLoop under NASA's law, calm": (
            run("F16ClosedLoop", step_s=0.01, values={"control.nasa_law": True}),
            False,
            0,
        ),
    }
    others = [
        run("F16Autopilot", read_all=True),
        run("F16Plant", swing_deg=1.0, read_all=True),
        run("F16Plant", "start", 500),
        run("F16Plant", "state"),
    ]
    timers = [
        *(step[0] for step in steps.values()),
        *others,
        yardstick.step_timer(),
        yardstick.step_timer(True),
    ]
    *steps_s, autopilot_s, reading_s, start_s, state_s, calm_s, gusty_s = in_turn(timers, rounds=90)
    yield timed("JSBSim's F-16: step", calm_s, compared=f"{duration(gusty_s)} in turbulence")
    yield timed("JSBSim's F-16: load and trim", yardstick.start_s())
    for (work, (_, is_gusty, least_ratio)), step_s in zip(steps.items(), steps_s, strict=True):
        yield against(work, step_s, gusty_s if is_gusty else calm_s, "JSBSim", least_ratio)
    yield timed("F16Autopilot: step, read all", autopilot_s)
    yield timed("F16Plant: reading the contract's 45 outputs adds", reading_s - steps_s[0], 0.5e-6)
    yield against("Instantiate, trim, free", start_s, yardstick.start_s(), "JSBSim", 50)
    yield against("Get and set state", state_s, steps_s[0], "a step", 1)
    memory = master.command("F16ClosedLoop", "memory", 10**7, step_s=0.01, values=TURBULENCE)
    each, growth = map(float, subprocess.check_output(memory).split())
    yield Row("Memory of the largest instance", f"{each / 1e3:.1f} kB", "", "under 64 kB", each < 64e3)
    yield Row("Its growth over ten million steps", f"{growth / 1e3:.0f} kB", "", "flat", growth == 0)
