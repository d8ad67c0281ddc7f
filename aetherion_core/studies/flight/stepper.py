"""Sets the compiled loop to work on a rig's instances."""

import ctypes
import math
import time
from collections.abc import Iterator, Sequence

import numpy as np

from aetherion_core.fmi.library import FmuEnded, FmuError, Instance
from aetherion_core.studies.flight import stepping
from aetherion_core.studies.flight.loop_library import compiled_loop
from aetherion_core.studies.flight.recording import Recording
from aetherion_core.studies.flight.transfers import connect
from aetherion_core.studies.rig import CONTROLLER
from aetherion_core.studies.scenario.schedule import TRACK_VELOCITY
from aetherion_core.units import FOOT_M

_BURST_S = 0.1  # Python gets its turn, and sees an interrupt, about this often
_LONGEST_HEAD_START = 2000  # steps, which no interrupt can cut short


class Stepper:
    """`inputs` are the ports that the schedule drives. Ports of one FMU and type should stand together."""

    def __init__(self, instances: Sequence[Instance], recording: Recording, inputs: list[str]) -> None:
        self._loop, self._instances, self._burst_steps = compiled_loop(), instances, 1
        self._recording, self.job, self._rig = recording, recording.job, recording.schedule.rig
        self._take_row = compiled_loop(holds_gil=not self._rig.is_foreign).take_row
        job, (feedback, commands) = self.job, self._rig.wires
        track = TRACK_VELOCITY * bool(recording.schedule.track_input)
        groups = {
            stepping.INPUTS: inputs,
            stepping.GET_FEEDBACK: [wire.source for wire in feedback],
            stepping.SET_FEEDBACK: [wire.target for wire in feedback],
            stepping.GET_COMMANDS: [wire.source for wire in commands],
            stepping.SET_COMMANDS: [wire.target for wire in commands],
            stepping.TRACK: track,
            stepping.WATCHED: recording.watched,
            stepping.ROW: recording.columns,
        }
        job.track_offset, job.feedback_offset = len(recording.watched), len(recording.watched) + len(track)
        job.commands_offset = job.feedback_offset + len(feedback)
        job.spare_size = job.commands_offset + len(commands)
        spare = np.zeros((3, job.spare_size))
        spare[1:, job.feedback_offset :] = [
            [getattr(w, n) for w in feedback + commands] for n in ("factor", "offset")
        ]
        self._buffers, self.address = (
            [spare, *connect(job, self._rig, instances, groups)],
            recording.job_words.ctypes.data,
        )
        job.input_stride, job.spare_at, job.rows_at = (
            len(inputs),
            spare.ctypes.data,
            recording.all_rows.ctypes.data,
        )
        job.spans_at, job.periods_at = recording.all_spans.ctypes.data, recording.periods.ctypes.data
        job.checks_at = recording.checks.ctypes.data
        recording.mark()

    def rewind(self) -> None:
        """For another flight of the same instances."""
        self._recording.rewind()
        self._burst_steps = 1

    def follow_track(self, input_position: int, course_rad: float, right_ft: float) -> None:
        """Add to one input the integral of the velocity across a track."""
        self.job.track_input, self.job.track_ft = input_position, right_ft
        self.job.across = (-math.sin(course_rad) / FOOT_M, math.cos(course_rad) / FOOT_M)

    def _is_stopped(self, state: int) -> bool:
        if state != stepping.FAILED:
            return state == stepping.STOPPED
        error = self._instances[self.job.member].error(int(self.job.status))
        if self.job.member == CONTROLLER:  # only the model can bring a flight to its end
            raise FmuError(
                f"The controller {'gave up' if isinstance(error, FmuEnded) else 'failed'}: {error}"
            )
        raise error

    def take_row(self, time_s: float) -> bool:
        """At the start, or where the FMU ended the flight. Returns whether a stop has come."""
        job = self.job
        if job.row_count and time_s - self._recording.all_rows[job.row_count - 1, 0] < 1e-10:
            job.row_count -= 1  # it ended as the step began, and that row is there
        job.time_s = time_s
        return self._is_stopped(self._take_row(self.address))

    def aim(self, plan: np.ndarray, inputs: np.ndarray) -> None:
        job, self.plan, self._inputs = self.job, plan, inputs
        job.step, job.plan_at, job.inputs_at, job.state = (
            0,
            plan.ctypes.data,
            inputs.ctypes.data,
            stepping.FLYING,
        )

    def advance(self) -> Iterator[bool]:
        """Take the plan's other steps in bursts. Yields whether a stop has come, or raises FmuError."""
        job = self.job
        while not self._is_stopped(job.state) and job.step < len(self.plan):
            count, began_s = min(self._burst_steps, len(self.plan) - job.step), time.perf_counter()
            job.last_step = job.step + count
            self._loop.step_through(self.address)
            self._burst_steps = math.ceil(count * _BURST_S / max(time.perf_counter() - began_s, 1e-6))
            if job.state == stepping.FLYING and job.step < len(self.plan):
                yield False
        yield job.state == stepping.STOPPED


def give_head_start(steppers: Sequence[Stepper]) -> None:
    """Take the first steps of several plans in one call. To hand the GIL over costs as much as 50 steps."""
    for stepper in steppers:
        stepper.job.last_step = min(len(stepper.plan), _LONGEST_HEAD_START)
    loop, addresses = compiled_loop(), [stepper.address for stepper in steppers]
    calls = np.array([ctypes.cast(loop.step_through, ctypes.c_void_p).value, *addresses, 0], np.int64)
    loop.call_for_each(calls.ctypes.data)
