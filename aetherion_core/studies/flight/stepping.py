"""The loop that steps an FMU through its FMI functions. It is compiled, and runs without the GIL."""

import ctypes
import threading
from collections.abc import Callable
from ctypes import CFUNCTYPE, POINTER, c_double, c_int32, c_int64, c_uint32, c_uint64, c_void_p
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from aetherion_core.compiled import Buffer, Record, blank, doubles
from aetherion_core.compiler import platforms, toolchain
from aetherion_core.files import cache_folder
from aetherion_core.fmi.library import Instance

# Addresses travel as integers, so that the loop can point into a row.
_VALUES_CALL = CFUNCTYPE(c_int32, c_uint64, POINTER(c_uint32), c_uint64, c_uint64)
_STEP_CALL = CFUNCTYPE(c_int32, c_uint64, c_double, c_double, c_int32)
_COUNTS = (
    "instance",
    "inputs_at",
    "reals_at",
    "flags_at",
    "velocity_at",
    "step_count",
    "input_count",
    "real_count",
    "flag_count",
    "row_count",
)
_JOB = np.dtype(
    [*((name, "i8") for name in (*_COUNTS, "track_input")), *doubles("track_ft", across=2, velocity=2)]
)
_first_use = threading.Lock()


def step_through(
    job: Record,
    set_real: Any,
    do_step: Any,
    get_real: Any,
    get_boolean: Any,
    input_references: Buffer,
    real_references: Buffer,
    flag_references: Buffer,
    velocity_references: Buffer,
    plan: Buffer,
    inputs: Buffer,
) -> int:
    """`plan` has three numbers a step: its time, its length, and whether to record its end.

    Returns how many steps succeeded.
    """
    for step in range(job.step_count):
        time_s, step_s = plan[3 * step], plan[3 * step + 1]
        if job.track_input >= 0:
            if get_real(job.instance, velocity_references, 2, job.velocity_at):
                return step
            inputs[step * job.input_count + job.track_input] += job.track_ft
            job.track_ft += step_s * (job.across[0] * job.velocity[0] + job.across[1] * job.velocity[1])
        if job.input_count and set_real(
            job.instance, input_references, job.input_count, job.inputs_at + 8 * step * job.input_count
        ):
            return step
        if do_step(job.instance, time_s, step_s, 1):
            return step
        if plan[3 * step + 2]:
            if get_real(
                job.instance,
                real_references,
                job.real_count,
                job.reals_at + 8 * job.row_count * job.real_count,
            ):
                return step
            if job.flag_count and get_boolean(
                job.instance,
                flag_references,
                job.flag_count,
                job.flags_at + 4 * job.row_count * job.flag_count,
            ):
                return step
            job.row_count += 1
    return job.step_count


def _describe() -> tuple[dict[Callable[..., Any], str], dict[str, Any]]:
    arguments = (
        "job, values, step, values, values, uint32_t*, uint32_t*, uint32_t*, uint32_t*, double*, double*"
    )
    return {step_through: arguments}, {"job": _JOB, "values": _VALUES_CALL, "step": _STEP_CALL}


@cache
def _compiled_loop() -> Any:
    key = toolchain.digest(
        [toolchain.sources_digest(), toolchain.tools_digest(), Path(__file__).read_bytes()]
    )
    folder, host = cache_folder("stepping") / key, platforms.host()
    if not toolchain.library_path(folder, host).exists():
        toolchain.make_libraries(folder, _describe, [host], {})
    loop = ctypes.CDLL(str(toolchain.library_path(folder, host))).step_through
    loop.argtypes, loop.restype = [c_void_p] * 11, c_int64
    return loop


class Stepper:
    """Drives one instance. All lists are value references; `flags` are the Boolean outputs."""

    def __init__(self, instance: Instance, inputs: list[int], reals: list[int], flags: list[int]) -> None:
        with _first_use:
            self._loop = _compiled_loop()
        self._instance = instance
        self._functions = [
            ctypes.cast(instance.functions[n], c_void_p)
            for n in ("SetReal", "DoStep", "GetReal", "GetBoolean")
        ]
        self._references = [np.array(references, np.uint32) for references in (inputs, reals, flags, [0, 0])]
        self.job = blank(_JOB)
        self.job.instance, self.job.track_input = instance.handle, -1
        self.job.input_count, self.job.real_count, self.job.flag_count = len(inputs), len(reals), len(flags)

    def follow_track(
        self, input_position: int, velocity: list[int], across_ft_per_m: tuple[float, float]
    ) -> None:
        """Add to one input the integral of the velocity across a track."""
        self._references[3][:] = velocity
        self.job.track_input, self.job.across = input_position, across_ft_per_m

    def advance(self, plan: np.ndarray, inputs: np.ndarray) -> tuple[np.ndarray, int]:
        """The recorded rows (reals, then flags), and how many steps succeeded."""
        job, most_rows = self.job, np.count_nonzero(plan[:, 2])
        reals, flags = np.empty((most_rows, job.real_count)), np.empty((most_rows, job.flag_count), np.int32)
        job.step_count, job.row_count, job.velocity_at = len(plan), 0, job.velocity.ctypes.data
        job.inputs_at, job.reals_at, job.flags_at = inputs.ctypes.data, reals.ctypes.data, flags.ctypes.data
        buffers = (array.ctypes.data for array in (*self._references, plan, inputs))
        done = self._loop(job.base.ctypes.data, *self._functions, *buffers)
        return (np.hstack([reals, flags]) if job.flag_count else reals)[: job.row_count], done
