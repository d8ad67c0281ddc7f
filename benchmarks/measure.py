"""Timing, and the rows of the report."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

PROJECT = Path(__file__).resolve().parents[1]
STEP_S = 0.02
TURBULENCE = {f"turb.sigma_{axis}_mps": 2.0 for axis in "uvw"}


class Row(NamedTuple):
    work: str
    measured: str
    compared: str = ""
    target: str = ""
    is_met: bool = True


def seconds(work: Callable[[], Any], repeats: int = 1, rounds: int = 3) -> float:
    """The time of one call, in the quickest round: other load on the machine can only add to it."""
    quickest = float("inf")
    for _ in range(rounds):
        began = time.perf_counter()
        for _ in range(repeats):
            work()
        quickest = min(quickest, time.perf_counter() - began)
    return quickest / repeats


def in_turn(timers: Sequence[Callable[[], float]], rounds: int) -> list[float]:
    """Each one's median. They take turns, so that the machine's quick and slow spells fall on all alike."""
    times = [[timer() for timer in timers] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def duration(time_s: float) -> str:
    factor, unit = (1e6, "µs") if time_s < 1e-3 else (1e3, "ms") if time_s < 1.0 else (1.0, "s")
    return f"{factor * time_s:.3g} {unit}"


def timed(work: str, time_s: float, limit_s: float | None = None, compared: str = "") -> Row:
    target = f"under {duration(limit_s)}" if limit_s else ""
    return Row(work, duration(time_s), compared, target, not limit_s or time_s < limit_s)


def against(work: str, time_s: float, other_s: float, other: str, least_ratio: float = 0.0) -> Row:
    ratio = other_s / time_s
    target = f"{least_ratio:g}x" if least_ratio else ""
    return Row(work, duration(time_s), f"{ratio:.3g}x as fast as {other}", target, ratio >= least_ratio)


def command(*arguments: Any, **options: Any) -> Callable[[], Any]:
    line = [sys.executable, "-m", "aetherion_core", *map(str, arguments)]
    return lambda: subprocess.run(line, check=True, capture_output=True, **options)
