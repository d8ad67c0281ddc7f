"""The Python API and the command line."""

import subprocess
import sys
import time
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import numpy as np

from aetherion_core import studies
from benchmarks.from_c import TimingMaster
from benchmarks.measure import PROJECT, STEP_S, Row, against, command, duration, in_turn, seconds, timed

_GUSTY = PROJECT / "examples" / "gusty_turn.toml"
_REPORTING_ITS_PEAK = """
import atexit, pathlib
from aetherion_core.cli import main
status = pathlib.Path("/proc/self/status")
atexit.register(lambda: print(status.read_text().partition("VmHWM:")[2].split()[0]))
main()
"""


def _sweep(runs: int, out: Path) -> tuple[float, float]:
    """Seconds, and the peak memory in MB."""
    line = [
        sys.executable,
        "-c",
        _REPORTING_ITS_PEAK,
        "sweep",
        str(_GUSTY),
        "--runs",
        str(runs),
        "-o",
        str(out),
    ]
    began = time.perf_counter()
    peak_kb = float(subprocess.check_output(line).split()[-1])
    return time.perf_counter() - began, peak_kb / 1024


def _short_runs(out: Path) -> Iterator[Row]:
    vary = {
        "vt0_fps": studies.Dispersion("uniform", (450, 750)),
        "wind.east_mps": studies.Dispersion("normal", (0, 8)),
    }
    short, began_s = studies.Scenario("F16Plant", duration_s=2.0, output_step_s=0.1), time.process_time()
    studies.sweep(short, 100_000, out, vary=vary)
    yield timed("sweep(): 100,000 runs of 2 s, processor time", time.process_time() - began_s, 73.0 / 5.0)
    size_mb = sum(path.stat().st_size for path in out.iterdir()) / 1e6
    yield Row("Their folder", f"{size_mb:.0f} MB", "", "under 407 MB", size_mb < 407.0)


def rows(scratch: Path) -> Iterator[Row]:
    times = np.arange(9001) * STEP_S
    inputs = {"time": times, "ctrl.el_deg": studies.trim()["trim.el_deg"] + np.sin(2.0 * times)}
    swinging = studies.Scenario("F16Plant", duration_s=180.0, inputs=inputs, outputs=("out.alt_m",))
    timers = [
        lambda: seconds(lambda: studies.run(swinging), rounds=1) / 9000,
        TimingMaster(scratch).timer("F16Plant", swing_deg=1.0),
    ]
    per_step_s, in_c_s = in_turn(timers, rounds=75)
    yield against("run(): a step of a 180 s flight, all told", per_step_s, in_c_s, "the C master", 0.8)
    yield timed("run('nasa-11')", seconds(lambda: studies.run("nasa-11")))
    yield timed(
        "run(): a million steps, all outputs",
        seconds(lambda: studies.run("nasa-16", {"duration_s": 1e4, "output_step_s": 0.01})),
    )
    yield timed("trim()", seconds(studies.trim, 10))
    yield timed(
        "trim_envelope(), 100 x 100",
        seconds(lambda: studies.trim_envelope(range(200, 1200, 10), range(0, 50_000, 500))),
    )
    yield timed("linearize()", seconds(studies.linearize, 10))
    yield timed("validate()", seconds(studies.validate))
    folders = (scratch / f"small{number}" for number in count())
    yield timed("sweep(), 10 flights", seconds(lambda: studies.sweep(_GUSTY, 10, next(folders))))

    yield timed("aetherion --help", seconds(command("--help")), 0.3)
    for line in (
        "run nasa-11 -o out.csv",
        "run nasa-11 -o out.csv --plot out.png",
        "run nasa-16 --set duration_s=1e4 -o out.parquet",
        "run nasa-16 --set duration_s=1e4 -o out.csv",
        "linearize",
        "validate",
        "validate --report report.html",
    ):
        yield timed(f"aetherion {line}", seconds(command(*line.split(), cwd=scratch), rounds=2))
    time_s, small_mb = min(_sweep(1000, next(folders)) for _ in range(3))
    yield timed("aetherion sweep: 1,000 turbulent flights of 60 s", time_s, 8.0, f"peak {small_mb:.0f} MB")
    time_s, large_mb = _sweep(10_000, scratch / "ten-thousand")
    yield Row(
        "The same, 10,000 flights",
        duration(time_s),
        f"peak {large_mb:.0f} MB",
        "flat",
        large_mb < 1.15 * small_mb,
    )
    yield from _short_runs(scratch / "short")
