"""The loop that steps an FMU through its FMI functions. It is compiled, and runs without the GIL."""

import ctypes
import math
import threading
import time
from collections.abc import Iterator
from ctypes import CFUNCTYPE, c_double, c_int32, c_int64, c_uint64, c_void_p
from functools import cache
from typing import Any

import numpy as np

from aetherion_core.compiled import Buffer, Record, blank, doubles, inlined
from aetherion_core.compiler import platforms, toolchain
from aetherion_core.compiler.unit import unit_of
from aetherion_core.fmi.library import Instance

# A row's span: of each spanned column, the least value since the row before, the latest and the greatest.
LOW, END, HIGH = range(3)
_BURST_S = 0.1  # Python gets its turn, and sees an interrupt, about this often

# Addresses travel as integers, so that the loop can point into a row.
_VALUES_CALL = CFUNCTYPE(c_int32, c_uint64, c_uint64, c_uint64, c_uint64)
_STEP_CALL = CFUNCTYPE(c_int32, c_uint64, c_double, c_double, c_int32)
_ADDRESSES = (
    *("instance", "inputs_at", "rows_at", "flags_at", "velocity_at"),
    *(f"{kind}_references" for kind in ("input", "real", "flag", "velocity")),
)
_COUNTS = ("step", "last_step", "input_count", "real_count", "flag_count", "row_count", "span_count")
_JOB = np.dtype(
    [
        *((name, "i8") for name in (*_ADDRESSES, *_COUNTS, "track_input")),
        *doubles("time_s", "track_ft", across=2, velocity=2),
    ]
)
_first_use = threading.Lock()


@inlined
def _read_row(job: Record, get_real: Any, get_boolean: Any, rows: Buffer, row: int, flags: Buffer) -> int:
    """Fill in the columns after the time, which is at `rows[row]`. Returns an FMI status."""
    status = get_real(job.instance, job.real_references, job.real_count, job.rows_at + 8 * (row + 1))
    if job.flag_count and not status:
        status = get_boolean(job.instance, job.flag_references, job.flag_count, job.flags_at)
        for flag in range(job.flag_count):
            rows[row + 1 + job.real_count + flag] = flags[flag]
    return status


@inlined
def _widen_span(
    spans: Buffer, span: int, width: int, rows: Buffer, row: int, spanned: Buffer, periods: Buffer
) -> None:
    """An angle goes on through its seam. The period of any other column is infinite."""
    low, end, high = span + LOW * width, span + END * width, span + HIGH * width
    for column in range(width):
        value, period = rows[row + 1 + spanned[column]], periods[column]
        back = spans[end + column] - value
        if abs(back) > 0.5 * period:
            value += period * np.rint(back / period)
        spans[low + column] = min(spans[low + column], value)
        spans[end + column] = value
        spans[high + column] = max(spans[high + column], value)


@inlined
def _open_next_span(spans: Buffer, span: int, width: int) -> None:
    following = span + 3 * width
    for column in range(width):
        spans[following + LOW * width + column] = math.inf
        spans[following + END * width + column] = spans[span + END * width + column]
        spans[following + HIGH * width + column] = -math.inf


def step_through(
    job: Record,
    set_real: Any,
    do_step: Any,
    get_real: Any,
    get_boolean: Any,
    plan: Buffer,
    inputs: Buffer,
    rows: Buffer,
    spans: Buffer,
    spanned: Buffer,
    periods: Buffer,
    flags: Buffer,
) -> int:
    """`plan` has three numbers a step: its time, its length, and whether to record its end.

    Returns 1 if the FMU failed, at `job.step`.
    """
    width = job.real_count + job.flag_count
    for step in range(job.step, job.last_step):
        time_s, step_s, is_recorded = plan[3 * step], plan[3 * step + 1], plan[3 * step + 2] != 0.0
        if job.track_input >= 0:
            if get_real(job.instance, job.velocity_references, 2, job.velocity_at):
                return 1
            inputs[step * job.input_count + job.track_input] += job.track_ft
            job.track_ft += step_s * (job.across[0] * job.velocity[0] + job.across[1] * job.velocity[1])
        if job.input_count and set_real(
            job.instance, job.input_references, job.input_count, job.inputs_at + 8 * step * job.input_count
        ):
            return 1
        if do_step(job.instance, time_s, step_s, 1):
            return 1
        row, span = job.row_count * (1 + width), job.row_count * 3 * job.span_count
        if (is_recorded or job.span_count) and _read_row(job, get_real, get_boolean, rows, row, flags):
            return 1
        job.step, job.time_s = step + 1, time_s + step_s
        if job.span_count:
            _widen_span(spans, span, job.span_count, rows, row, spanned, periods)
            if is_recorded:
                _open_next_span(spans, span, job.span_count)
        if is_recorded:
            rows[row] = job.time_s
            job.row_count += 1
    return 0


@cache
def _compiled_loop() -> Any:
    arguments = (
        "job, values, step, values, values, double*, double*, double*, double*, uint32_t*, double*, uint32_t*"
    )
    types = {"job": _JOB, "values": _VALUES_CALL, "step": _STEP_CALL}
    unit = unit_of("the stepping loop", {step_through: arguments}, types, is_exported=True)
    loop = ctypes.CDLL(str(toolchain.library(toolchain.Recipe((unit,), {}), platforms.host()))).step_through
    loop.argtypes, loop.restype = [c_void_p] * 12, c_int64
    return loop


class Stepper:
    """Drives one instance, and records it. Lists are of value references; `flags` are the Boolean outputs.

    The loop counts its own rows, so an interrupt at any moment loses none.
    """

    def __init__(
        self,
        instance: Instance,
        time_s: float,
        most_rows: int,
        inputs: list[int],
        reals: list[int],
        flags: list[int],
    ) -> None:
        with _first_use:
            self._loop = _compiled_loop()
        self._instance, self._burst_steps = instance, 1
        self._functions = [
            ctypes.cast(instance.functions[n], c_void_p)
            for n in ("SetReal", "DoStep", "GetReal", "GetBoolean")
        ]
        self._references = [np.array(references, np.uint32) for references in (inputs, reals, flags, [0, 0])]
        self._rows = np.empty((most_rows, 1 + len(reals) + len(flags)))
        self._rows[0] = time_s, *instance.get_reals(reals), *instance.get("Boolean", flags)
        self._flags = np.empty(len(flags), np.uint32)

        self.job = job = blank(_JOB)
        job.instance, job.time_s, job.row_count, job.track_input = instance.handle, time_s, 1, -1
        job.input_count, job.real_count, job.flag_count = len(inputs), len(reals), len(flags)
        job.input_references, job.real_references, job.flag_references, job.velocity_references = (
            references.ctypes.data for references in self._references
        )
        job.rows_at, job.flags_at = self._rows.ctypes.data, self._flags.ctypes.data
        self.keep_spans([], [])

    def follow_track(
        self, input_position: int, velocity: list[int], across_ft_per_m: tuple[float, float]
    ) -> None:
        """Add to one input the integral of the velocity across a track."""
        self._references[3][:] = velocity
        self.job.track_input, self.job.across = input_position, across_ft_per_m
        self.job.velocity_at = self.job.velocity.ctypes.data

    def keep_spans(self, columns: list[int], periods: list[float]) -> None:
        """Read these columns at every step, recorded or not. Call this before the first."""
        self._spanned, self._periods = np.array(columns, np.uint32), np.array(periods)
        self._spans, self.job.span_count = np.empty((len(self._rows) + 1, 3, len(columns))), len(columns)
        self._spans[:2] = self._rows[0, 1:][columns]
        self._spans[1, LOW], self._spans[1, HIGH] = math.inf, -math.inf

    @property
    def rows(self) -> np.ndarray:
        """So far: the time, the reals and the flags."""
        return self._rows[: self.job.row_count]

    @property
    def spans(self) -> np.ndarray:
        """One for each row, and one for the steps since the last row."""
        return self._spans[: self.job.row_count + 1]

    def record_end(self, reals: list[float], flags: list[bool]) -> None:
        """The row at which the FMU ended the flight, within a step."""
        job, time_s = self.job, self._instance.time_s()
        row = job.row_count
        if time_s - self._rows[row - 1, 0] < 1e-10:  # it ended as the step began, and that row is there
            row -= 1
        self._rows[row] = time_s, *reals, *flags
        spans, rows, count = self._spans.reshape(-1), self._rows.reshape(-1), job.span_count
        _widen_span(
            spans, 3 * count * row, count, rows, row * self._rows.shape[1], self._spanned, self._periods
        )
        _open_next_span(spans, 3 * count * row, count)
        job.time_s, job.row_count = self._rows[row, 0], row + 1

    def advance(self, plan: np.ndarray, inputs: np.ndarray) -> Iterator[None]:
        """Take the steps in bursts, and yield after each. Raises FmuError if the FMU fails."""
        job, step = self.job, 0
        job.step, job.inputs_at = 0, inputs.ctypes.data
        buffers = (plan, inputs, self._rows, self._spans, self._spanned, self._periods, self._flags)
        arguments = (job.base.ctypes.data, *self._functions, *(buffer.ctypes.data for buffer in buffers))
        while step < len(plan):
            count, began_s = min(self._burst_steps, len(plan) - step), time.perf_counter()
            job.last_step = step = step + count
            if self._loop(*arguments):
                raise self._instance.error()
            self._burst_steps = math.ceil(count * _BURST_S / max(time.perf_counter() - began_s, 1e-6))
            yield
