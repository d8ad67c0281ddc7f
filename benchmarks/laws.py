"""A user's law round the F-16: its step, and the wait after an edit."""

import shutil
import uuid
from collections.abc import Iterator
from pathlib import Path

from aetherion_core import builds, studies
from benchmarks.from_c import TimingMaster
from benchmarks.measure import PROJECT, Row, command, duration, in_turn, seconds, timed


def rows(scratch: Path) -> Iterator[Row]:
    for name in ("yaw_damper.py", "lqr.py", "rudder_kick.toml"):
        shutil.copy(PROJECT / "examples" / name, scratch)
    law, master = scratch / "yaw_damper.py", TimingMaster(scratch)
    for script in (law, scratch / "lqr.py"):
        builds.build_file(script, scratch / "dist")
    timers = [master.timer(model, swing_deg=1.0) for model in ("F16Plant", "DampedF16")]
    plant_s, damped_s, regulated_s = in_turn([*timers, master.timer("RegulatedF16")], rounds=100)
    compared = f"{damped_s / plant_s:.3g}x the plant's own"
    yield Row(
        "Yaw damper round the F-16, ±1°", duration(damped_s), compared, "1.2x", damped_s <= 1.2 * plant_s
    )
    yield timed("LQR and an actuator round the F-16", regulated_s)

    run = command("run", "rudder_kick.toml", "-o", "kick.csv", cwd=scratch)
    yield timed("aetherion run, on the damper's file", seconds(run))
    original = law.read_text()

    def edit_and_run() -> None:
        law.write_text(original.replace("-30.0", f"-30.{uuid.uuid4().int % 10**9}"))  # so no cache has it
        run()

    yield timed("The same, after an edit to the law", seconds(edit_and_run), 10.0)
    uncompiled_s = seconds(
        lambda: studies.run(scratch / "rudder_kick.toml", {"duration_s": 120}, uncompiled=True)
    )
    yield timed("run(uncompiled=True): a step, all told", uncompiled_s / 6000)
