"""The standalone FMUs under a C master. It reads /proc, so this section needs Linux."""

import shutil
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path

import fmpy

from aetherion_core.compiler import platforms, toolchain
from benchmarks import yardstick
from benchmarks.measure import PROJECT, STEP_S, TURBULENCE, Row, against, duration, timed


class TimingMaster:
    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        for source in (
            PROJECT / "benchmarks" / "timing_master.c",
            PROJECT / "tests" / "masters" / "fmu_library.h",
        ):
            shutil.copy(source, scratch)
        toolchain.compile_c(platforms.host().targets[0], ["timing_master.c", "-o", "timing_master"], scratch)

    def run(
        self,
        model: str,
        work: str = "step",
        repeats: int = 45_000,
        swing_deg: float = 0.0,
        read_all: bool = False,
        values: Mapping[str, float] | None = None,
        step_s: float = STEP_S,
        rounds: int = 15,
    ) -> list[float]:
        """The least of each number that the master prints. The elevator swings at 2 rad/s."""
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
            references.get("ctrl.el_deg", 0),
            swing_deg,
            outputs[0],
            len(outputs) if read_all else 1,
            *(f"{references[name]}={value}" for name, value in (values or {}).items()),
        ]
        printed = [subprocess.check_output(list(map(str, arguments))).split() for _ in range(rounds)]
        return [min(map(float, column)) for column in zip(*printed, strict=True)]


def rows(scratch: Path) -> Iterator[Row]:
    master, calm_s, gusty_s = TimingMaster(scratch), yardstick.step_s(), yardstick.step_s(turbulent=True)
    yield timed("JSBSim's F-16: step", calm_s, compared=f"{duration(gusty_s)} in turbulence")
    yield timed("JSBSim's F-16: load and trim", yardstick.start_s())
    (moving_s,) = master.run("F16Plant", swing_deg=1.0)
    yield against("F16Plant: set, step, read one; elevator ±1°", moving_s, calm_s, "JSBSim", 5)
    yield against("The same, elevator ±3°", master.run("F16Plant", swing_deg=3.0)[0], calm_s, "JSBSim", 5)
    slow_and_high = {"vt0_fps": 450.0, "alt0_ft": 25_000.0, "wind.east_mps": 20.0}
    yield against(
        "The same, ±1°, slow and high in a wind",
        master.run("F16Plant", swing_deg=1.0, values=slow_and_high)[0],
        calm_s,
        "JSBSim",
        5,
    )
    yield against(
        "The same, ±1°, in 2 m/s turbulence",
        master.run("F16Plant", swing_deg=1.0, values=TURBULENCE)[0],
        gusty_s,
        "JSBSim",
        3.5,
    )
    yield against("F16Plant in trim", master.run("F16Plant")[0], calm_s, "JSBSim", 8)
    yield against("TwoStageRocket", master.run("TwoStageRocket")[0], calm_s, "JSBSim", 8)
    yield against("F16ClosedLoop, 0.01 s step", master.run("F16ClosedLoop", step_s=0.01)[0], calm_s, "JSBSim")
    yield against(
        "The same in turbulence",
        master.run("F16ClosedLoop", step_s=0.01, values=TURBULENCE)[0],
        gusty_s,
        "JSBSim",
    )
    yield timed("F16Autopilot: step, read all", master.run("F16Autopilot", read_all=True)[0])
    yield timed(
        "F16Plant: reading the contract's 45 outputs adds",
        master.run("F16Plant", swing_deg=1.0, read_all=True)[0] - moving_s,
        0.5e-6,
    )
    yield against(
        "Instantiate, trim, free", master.run("F16Plant", "start", 500)[0], yardstick.start_s(), "JSBSim", 50
    )
    yield against("Get and set state", master.run("F16Plant", "state")[0], moving_s, "a step", 1)
    each, growth = master.run("F16ClosedLoop", "memory", 10**7, step_s=0.01, values=TURBULENCE, rounds=1)
    yield Row("Memory of the largest instance", f"{each / 1e3:.1f} kB", "", "under 64 kB", each < 64e3)
    yield Row("Its growth over ten million steps", f"{growth / 1e3:.0f} kB", "", "flat", growth == 0)
