"""Flies one scenario in this process, from its start or from a checkpoint."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import cast

import pandas as pd

from aetherion_core.errors import AetherionError
from aetherion_core.fmi.library import FmuEnded, FmuError, Instance
from aetherion_core.studies import angles
from aetherion_core.studies.flight.recording import Recording
from aetherion_core.studies.flight.saved_run import SavedRun
from aetherion_core.studies.flight.stepper import Stepper, give_head_start
from aetherion_core.studies.rig import CONTROLLER, MODEL
from aetherion_core.studies.scenario.definition import Command

type Progress = Callable[[int, int], None]  # done, of how many

_AT_IMPACT = [
    "out.on_ground",
    "out.lat_deg",
    "out.lon_deg",
    "out.v_north_m_s",
    "out.v_east_m_s",
    "out.v_down_m_s",
]
_UNEXPECTED = (
    "The vehicle reached the ground at t = {time_s:.6g} s, at latitude {lat_deg:.6f} deg and longitude "
    "{lon_deg:.6f} deg, at {speed_m_s:.4g} m/s. If it should, write expect_ground = true."
)
_STEPS_AT_ONCE = 20_000  # the plan and the inputs are made for this many


class RunFailed(AetherionError):
    """The FMU failed in flight. `rows` is the result up to then."""

    rows: pd.DataFrame


class HitGround(RunFailed):
    """The flight ended on the ground, and the scenario does not expect that. The last row is the impact."""


@dataclass
class Status:
    steps_done: int = 0
    has_ended: bool = False  # before its time: on the ground, at a stop, or by the model's own word
    impact: dict[str, float] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # the FMUs' warnings, and why the flight ended


def report_progress(recording: Recording, progress: Progress | None) -> None:
    if progress:
        progress(math.ceil(recording.time_s / recording.schedule.step_s - 0.5), recording.schedule.step_count)


class Flight:
    def __init__(self, recording: Recording) -> None:
        self.recording, self.schedule, self.status = recording, recording.schedule, Status()
        self._rig, self._instances = recording.schedule.rig, list[Instance]()
        self._plan, self._stepper = lru_cache(1)(self.schedule.plan), cast(Stepper, None)
        recording.clear()

    def start(self, drawn: Mapping[str, float], saved: SavedRun | None = None) -> None:
        """`drawn` adds to the scenario's parameters. With our own FMUs, it may start again and again."""
        schedule, rig, self.status, self._aimed_until = self.schedule, self._rig, Status(), 0
        if self._stepper:
            self._stepper.rewind()
        in_range = {name: float(angles.in_range(v, rig.variables[name])) for name, v in drawn.items()}
        self._parameters, self._commands = {**schedule.parameters, **in_range}, schedule.commands
        if saved:
            self._resume(saved)
        else:
            for member in range(len(rig.members)):
                self._start_member(member, {**schedule.implied(), **self._parameters}, 0.0)
        self._initial = {**self._get(rig.changeable), **(saved.initial_inputs if saved else {})}
        self._before = self._get(rig.grouped(schedule.driven(self._commands)))

        time_s = self.status.steps_done * schedule.step_s
        self._stepper = self._stepper or Stepper(self._instances, self.recording, list(self._before))
        if saved:
            self.recording.recall(saved.findings)
        if (course_deg := schedule.scenario.track_course_deg) is not None:
            right_ft, name = saved.track_ft if saved else 0.0, schedule.track_input
            self._stepper.follow_track(list(self._before).index(name), math.radians(course_deg), right_ft)
            self._before[name] = self._initial[name]  # its present value has the distance in it
        self._note_stop(self._stepper.take_row(time_s))

    def _get(self, names: list[str]) -> dict[str, float]:
        return self._rig.read(self._instances, names) if names else {}

    def _start_member(self, member: int, values: Mapping[str, float], time_s: float) -> None:
        """The controller starts with what the model's start feeds it."""
        wires = self._rig.wires[MODEL] if member == CONTROLLER else []
        fed = self._get([wire.source for wire in wires])
        values = {**values, **{w.target: fed[w.source] * w.factor + w.offset for w in wires}}
        fmu = self._rig.members[member]
        try:
            if member < len(self._instances):
                self._instances[member].call("Reset")
            else:
                self._instances.append(fmu.instantiate())
            fmu.initialise(self._instances[member], self._rig.share(member, values), time_s)
        except FmuError as error:
            if member == CONTROLLER or fmu.is_foreign:
                raise FmuError(f"{fmu.name} did not start: {error}") from None
            raise

    def _resume(self, saved: SavedRun) -> None:
        schedule, rig = self.schedule, self._rig
        flown = [member.name for member in rig.members]
        if list(filter(None, (saved.model, saved.controller))) != flown:
            theirs = " under ".join(filter(None, (saved.model, saved.controller)))
            raise AetherionError(
                f"The checkpoint belongs to {theirs}, but the scenario flies {' under '.join(flown)}."
            )
        self.status.steps_done = (
            schedule.steps_in(saved.time_s, "The checkpoint's time") if saved.time_s else 0
        )
        if self.status.steps_done >= schedule.step_count:
            raise AetherionError(
                f"The checkpoint is at {saved.time_s:g} s, so duration_s must be longer than that."
            )
        # A fixed parameter that differs is refused. An input that differs is a new command, from now on.
        fixed = {name: value for name, value in self._parameters.items() if name not in rig.changeable}
        for member, (fmu, state) in enumerate(
            zip(rig.members, (saved.state, saved.controller_state), strict=False)
        ):
            if not state:  # one of ours that has nothing to remember
                self._start_member(member, {**saved.parameters, **fixed}, saved.time_s)
            elif fmu.is_foreign:
                for name in rig.share(
                    member, {n: v for n, v in fixed.items() if v != saved.parameters.get(n)}
                ):
                    raise AetherionError(
                        f"{name} is a fixed parameter: it cannot differ from the checkpoint's."
                    )
                self._start_member(member, saved.parameters, 0.0)
                self._instances[member].restore(state)
            else:
                self._instances.append(fmu.instantiate())
                self._instances[member].restore(state)
                fmu.set(self._instances[member], rig.share(member, fixed))
        new = {n: v for n, v in self._parameters.items() if n not in fixed and v != saved.parameters.get(n)}
        self._commands = sorted(
            [*self._commands, Command(saved.time_s, new)], key=lambda command: command.time_s
        )

    def _note_stop(self, is_stopped: bool) -> None:
        if is_stopped:
            self.status.has_ended = True
            self.status.notes.append(
                f"The run stopped at t = {self.recording.time_s:g} s: {self.recording.stopped_by()}."
            )

    def fly_to(self, last_step: int, progress: Progress | None = None) -> None:
        try:
            self._advance(last_step, progress)
        except FmuError as error:
            raise RunFailed(f"The run failed at t = {self.recording.time_s:.10g} s: {error}") from None
        finally:
            self.status.notes[:0] = [text for instance in self._instances for text in instance.warnings()]

    def aim(self, last_step: int) -> Stepper:
        """Make the plan and the inputs for the next stretch, unless they are there."""
        if self._aimed_until <= self.status.steps_done:
            self._aimed_until = min(self.status.steps_done + _STEPS_AT_ONCE, last_step)
            plan = self._plan(self.status.steps_done, self._aimed_until)
            self._stepper.aim(
                plan, self.schedule.inputs(plan[:, 0], self._commands, self._before, self._initial)
            )
        return self._stepper

    def _advance(self, last_step: int, progress: Progress | None) -> None:
        status = self.status
        try:
            while status.steps_done < last_step and not status.has_ended:
                for is_stopped in self.aim(last_step).advance():
                    self._note_stop(is_stopped)
                    report_progress(self.recording, progress)
                status.steps_done = self._aimed_until
        except FmuEnded as end:
            self._end(str(end))

    def _end(self, message: str) -> None:
        self.status.has_ended, began_s = True, self.recording.time_s
        self._stepper.take_row(
            min(max(self._instances[MODEL].time_s(), began_s), began_s + self.schedule.step_s)
        )
        if set(_AT_IMPACT) <= self._rig.variables.keys():
            is_on_ground, latitude_deg, longitude_deg, *velocity = self._get(_AT_IMPACT).values()
            place = {"time_s": self.recording.time_s, "lat_deg": latitude_deg, "lon_deg": longitude_deg}
            if is_on_ground:
                self.status.impact = {**place, "speed_m_s": math.hypot(*velocity), "sink_m_s": velocity[2]}
        if self.status.impact and not self.schedule.scenario.expect_ground:
            raise HitGround(_UNEXPECTED.format(**self.status.impact))
        self.status.notes.append(message)

    def saved(self) -> SavedRun:
        members = zip(self._rig.members, self._instances, strict=True)
        states = [instance.checkpoint() if fmu.has_checkpoints else b"" for fmu, instance in members]
        return SavedRun(
            self._rig.name,
            self.status.steps_done * self.schedule.step_s,
            self._parameters,
            self._initial,
            float(self.recording.job.track_ft),
            states[MODEL],
            self._rig.controller.name if self._rig.controller else "",
            b"".join(states[CONTROLLER:]),
            self.recording.findings(),
        )

    def close(self) -> None:
        while self._instances:
            self._instances.pop().close()


def set_off_together(flights: Sequence[Flight]) -> None:
    """For flights that have just started. `fly_to` takes each on from there, and reports any failure."""
    going = (flight for flight in flights if not flight.status.has_ended)
    give_head_start([flight.aim(flight.schedule.step_count) for flight in going])
