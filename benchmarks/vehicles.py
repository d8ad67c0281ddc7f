"""The other vehicles under the C master. The HL-20's deck is found below AETHERION_NASA_FILES."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from aetherion_core import builds
from aetherion_core.studies.models import built_in_archives
from benchmarks import yardstick
from benchmarks.from_c import TimingMaster
from benchmarks.measure import PROJECT, Row, against, in_turn


def rows(scratch: Path) -> Iterator[Row]:
    examples, dist = shutil.copytree(PROJECT / "examples", scratch / "examples"), scratch / "dist"
    for name, archive in zip(("Sphere", "Brick"), built_in_archives(["Sphere", "Brick"]), strict=True):
        shutil.copy(archive, dist / f"{name}.fmu")
    for script in ("fulmar/fulmar.py", "sounding_rocket.py", "guided_ascent.py"):
        builds.build_file(examples / script, dist)
    run, tumbling = TimingMaster(scratch).timer, {"p0_deg_s": 10.0, "q0_deg_s": 20.0, "r0_deg_s": 30.0}
    steps = {
        "Sphere, dropped": (run("Sphere", flight_s=30.0), 8),
        "Brick, tumbling": (run("Brick", values=tumbling, flight_s=30.0), 8),
        "Fulmar glider, elevator ±1°": (run("Fulmar", swing_deg=1.0), 8),
        "Sounding rocket, with its fins in Python": (run("SoundingRocket", flight_s=100.0), 8),
        "TwoStageRocket, gimbal ±0.1°": (run("TwoStageRocket", swing_deg=0.1), 8),
        "The guided ascent, with its laws and actuators": (run("GuidedAscent", flight_s=240.0), 0),
    }
    if folder := os.environ.get("AETHERION_NASA_FILES"):
        shutil.copy(next(Path(folder).rglob("HL20_aero.dml")), examples / "hl20")
        builds.build_file(examples / "hl20" / "hl20.py", dist)
        high = {"alt0_ft": 30_000.0, "vt0_fps": 750.0}
        steps["HL-20 with its mixer, elevator ±1°"] = (
            run("HL20", swing_deg=1.0, values=high, flight_s=90.0),
            3,
        )
    *steps_s, jsbsim_s = in_turn([*(timer for timer, _ in steps.values()), yardstick.step_timer()], rounds=45)
    for (work, (_, least_ratio)), step_s in zip(steps.items(), steps_s, strict=True):
        yield against(work, step_s, jsbsim_s, "JSBSim", least_ratio)
