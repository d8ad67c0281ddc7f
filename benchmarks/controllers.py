"""F16Plant under a controller in another FMU."""

import io
import shutil
import subprocess
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path

import fmpy

from aetherion_core import studies
from aetherion_core.compiler import platforms, toolchain
from aetherion_core.studies.models import open_rig
from benchmarks.measure import PROJECT, Row, against, duration, in_turn, seconds, timed

_STEP_S, _STEPS = 0.005, 36_000


def _c_master(scratch: Path) -> Callable[[], float]:
    for source in (PROJECT / "benchmarks" / "pair_master.c", PROJECT / "tests" / "masters" / "fmu_library.h"):
        shutil.copy(source, scratch)
    toolchain.compile_c(platforms.host().targets[0], ["pair_master.c", "-o", "pair_master"], scratch)
    rig = open_rig("F16Plant", "F16Autopilot", {})
    line = [scratch / "pair_master", _STEPS, _STEP_S, *rig.references(["out.alt_m"])]
    for fmu, giving, taking in zip(rig.members, rig.wires, rig.wires[::-1], strict=True):
        folder = Path(fmpy.extract(str(scratch / "dist" / f"{fmu.name}.fmu"), str(scratch / fmu.name)))
        ends = ([wire.source for wire in giving], [wire.target for wire in taking])
        line += [next(folder.glob("binaries/*/*")), fmpy.read_model_description(str(folder)).guid]
        line += [",".join(map(str, rig.references(names))) for names in ends]
    return lambda: float(subprocess.check_output(list(map(str, line))))


def _as_another_tools(archive: Path, copy: Path) -> str:
    with zipfile.ZipFile(io.BytesIO(archive.read_bytes())) as source, zipfile.ZipFile(copy, "w") as target:
        for name in source.namelist():
            content = source.read(name)
            target.writestr(
                name, content.replace(b"aetherion-fmu", b"another") if name.endswith(".xml") else content
            )
    return str(copy)


def rows(scratch: Path) -> Iterator[Row]:
    ours = studies.Scenario(
        "F16Plant", "", _STEPS * _STEP_S, _STEP_S, outputs=("out.alt_m",), controller="F16Autopilot"
    )
    native = replace(
        ours, controller=_as_another_tools(scratch / "dist" / "F16Autopilot.fmu", scratch / "other.fmu")
    )
    python = replace(ours, controller=str(scratch / "dist" / "pythonfmu" / "F16Autopilot.fmu"))
    asked = tuple(
        studies.Requirement(f"out.{name}", -1e5, 1e5) for name in ("alt_m", "vt_m_s", "beta_deg", "roll_rad")
    )
    judged = replace(ours, requirements=asked)

    def timer(scenario: studies.Scenario) -> Callable[[], float]:
        return lambda: seconds(lambda: studies.run(scenario), rounds=1) / _STEPS

    first_s = timer(native)() * _STEPS
    in_c_s, ours_s, native_s, judged_s = in_turn(
        [_c_master(scratch), *map(timer, (ours, native, judged))], rounds=40
    )
    yield timed("F16Plant and F16Autopilot under a C master: a step", in_c_s)
    yield against("run(), all told", ours_s, in_c_s, "that", 0.8)
    yield against("The same, with the controller marked as another tool's", native_s, in_c_s, "that", 0.8)
    yield timed("Its first run, which starts a process", first_s)
    yield against("run(), with four requirements", judged_s, in_c_s, "that")
    yield timed("run(), with a pythonfmu controller", min(timer(python)() for _ in range(2)))
    folders = (scratch / f"swept{number}" for number in count())

    def swept_s(scenario: studies.Scenario) -> float:
        return seconds(
            lambda: studies.sweep(scenario, 1000, next(folders), overrides={"duration_s": 10}), rounds=1
        )

    apart_s, within_s = swept_s(native), swept_s(ours)
    yield timed(
        "sweep(): 1,000 flights of 10 s, with another tool's",
        apart_s,
        compared=f"{duration(within_s)} with ours",
    )
