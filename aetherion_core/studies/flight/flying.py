"""Flies one scenario, from its start or from a checkpoint."""

import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from aetherion_core.errors import AetherionError
from aetherion_core.files import Location
from aetherion_core.studies.flight.saved_run import SavedRun
from aetherion_core.studies.flight.stepping import Stepper
from aetherion_core.studies.fmu import open_fmu
from aetherion_core.studies.scenario.definition import Command, Scenario
from aetherion_core.studies.scenario.file import load_scenario
from aetherion_core.studies.scenario.schedule import TRACK_INPUT, Schedule
from aetherion_core.units import FOOT_M

ScenarioSource: TypeAlias = Scenario | Location
Progress: TypeAlias = Callable[[int, int], None]  # done, of how many

_STEPS_AT_ONCE = 20_000  # Python gets its turn, and sees an interrupt, after this many


class RunFailed(AetherionError):
    """The FMU failed in flight. `rows` is the result up to then."""

    rows: pd.DataFrame


class RunInterrupted(KeyboardInterrupt):
    """`rows` is the result up to the interrupt."""

    rows: pd.DataFrame


class Flight:
    def __init__(
        self, schedule: Schedule, more_parameters: Mapping[str, float], saved: SavedRun | None = None
    ) -> None:
        self._schedule, fmu = schedule, schedule.fmu
        self._parameters, self._commands = {**schedule.parameters, **more_parameters}, schedule.commands
        changeable = [
            name for name, v in fmu.variables.items() if v.causality == "input" or v.variability == "tunable"
        ]
        if saved:
            self._resume(saved, changeable)
        else:
            self._instance, self.steps_done = fmu.start(self._parameters), 0
            self._initial = fmu.get(self._instance, changeable)
        self._before = fmu.get(self._instance, schedule.driven(self._commands))

        self._flags = [name for name in schedule.columns if fmu.variables[name].type == "Boolean"]
        reals = [name for name in schedule.columns if name not in self._flags]
        self.columns = [*reals, *self._flags]
        self._stepper = Stepper(self._instance, *map(fmu.references, (self._before, reals, self._flags)))
        if schedule.scenario.track_course_deg is not None:
            self._follow_track(
                math.radians(schedule.scenario.track_course_deg), saved.track_ft if saved else 0.0
            )

        self._rows, self._row_count = np.empty((schedule.row_count, 1 + len(self.columns))), 1
        flags = self._instance.get("Boolean", fmu.references(self._flags))
        self._rows[0] = (
            round(self.steps_done * schedule.step_s, 10),
            *fmu.get(self._instance, reals).values(),
            *flags,
        )

    def _follow_track(self, course_rad: float, right_ft: float) -> None:
        velocity = self._schedule.fmu.references(["out.v_north_m_s", "out.v_east_m_s"])
        across = (-math.sin(course_rad) / FOOT_M, math.cos(course_rad) / FOOT_M)
        self._stepper.follow_track(list(self._before).index(TRACK_INPUT), velocity, across)
        self._stepper.job.track_ft = right_ft
        self._before[TRACK_INPUT] = self._initial[TRACK_INPUT]  # its present value has the distance in it

    def _resume(self, saved: SavedRun, changeable: list[str]) -> None:
        schedule, fmu = self._schedule, self._schedule.fmu
        if saved.model != fmu.name:
            raise AetherionError(
                f"The checkpoint belongs to {saved.model}, but the scenario flies {fmu.name}."
            )
        self.steps_done = schedule.steps_in(saved.time_s, "The checkpoint's time") if saved.time_s else 0
        if self.steps_done >= schedule.step_count:
            raise AetherionError(
                f"The checkpoint is at {saved.time_s:g} s, so duration_s must be longer than that."
            )
        self._instance, self._initial = fmu.instantiate(), saved.initial_inputs
        self._instance.restore(saved.state)
        # The FMU refuses a fixed parameter that differs. An input that differs is a new command, from now on.
        fmu.set(
            self._instance,
            {name: value for name, value in self._parameters.items() if name not in changeable},
        )
        new = {n: v for n, v in self._parameters.items() if n in changeable and v != saved.parameters.get(n)}
        self._commands = sorted(
            [*self._commands, Command(saved.time_s, new)], key=lambda command: command.time_s
        )

    def fly_to(self, last_step: int, progress: Progress | None = None) -> None:
        schedule = self._schedule
        while self.steps_done < last_step:
            until = min(self.steps_done + _STEPS_AT_ONCE, last_step)
            plan = schedule.plan(self.steps_done, until)
            inputs = schedule.inputs(plan[:, 0], self._commands, self._before, self._initial)
            rows, done = self._stepper.advance(plan, inputs)
            recorded = plan[plan[:, 2] > 0.0][: len(rows)]
            block = self._rows[self._row_count : self._row_count + len(rows)]
            block[:, 0], block[:, 1:] = (recorded[:, 0] + recorded[:, 1]).round(10), rows
            self._row_count += len(rows)
            if done < len(plan):
                raise RunFailed(f"The run failed at t = {plan[done, 0]:.10g} s: {self._instance.error()}")
            self.steps_done = until
            if progress:
                progress(until, schedule.step_count)

    def saved(self) -> SavedRun:
        time_s, track_ft = self.steps_done * self._schedule.step_s, float(self._stepper.job.track_ft)
        return SavedRun(
            self._schedule.fmu.name,
            time_s,
            self._parameters,
            self._initial,
            track_ft,
            self._instance.checkpoint(),
        )

    def arrays(self) -> tuple[np.ndarray, np.ndarray]:
        """The times so far, and a row of `columns` for each."""
        return self._rows[: self._row_count, 0], self._rows[: self._row_count, 1:]

    def table(self) -> pd.DataFrame:
        table = pd.DataFrame(self._rows[: self._row_count], columns=["time", *self.columns], copy=False)
        for name in self._flags:
            table[name] = table[name].astype(bool)
        if self.columns != self._schedule.columns:
            table = table[["time", *self._schedule.columns]]
        units = {name: self._schedule.fmu.variables[name].unit or "" for name in self.columns}
        table.attrs.update(scenario=self._schedule.scenario.name, model=self._schedule.fmu.name, units=units)
        return table


def run(
    scenario: ScenarioSource,
    overrides: Mapping[str, float] | None = None,
    checkpoint_at_s: float | None = None,
    checkpoint_file: Location = "run.checkpoint",
    resume: Location | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """A `time` column, and one for each port. RunFailed and RunInterrupted carry the rows so far."""
    resolved = load_scenario(scenario).overridden(overrides)
    schedule = Schedule(resolved, open_fmu(resolved.model))
    flight = Flight(schedule, {}, SavedRun.read(Path(resume)) if resume else None)
    try:
        if checkpoint_at_s is not None:
            step = schedule.steps_in(checkpoint_at_s, "The checkpoint's time") if checkpoint_at_s else 0
            if step < flight.steps_done or checkpoint_at_s > schedule.duration_s:
                raise AetherionError(f"The checkpoint's time, {checkpoint_at_s:g} s, is outside this run.")
            flight.fly_to(step, progress)
            try:
                flight.saved().write(Path(checkpoint_file))
            except OSError as error:
                raise RunFailed(f"Cannot write the checkpoint {checkpoint_file}: {error.strerror}") from None
        flight.fly_to(schedule.step_count, progress)
    except RunFailed as failure:
        failure.rows = flight.table()
        raise
    except KeyboardInterrupt:
        interrupt = RunInterrupted("The run was interrupted.")
        interrupt.rows = flight.table()
        raise interrupt from None
    return flight.table()
