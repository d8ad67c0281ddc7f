"""Flies one scenario, from its start or from a checkpoint."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import TypeAlias

import numpy as np
import pandas as pd

from aetherion_core.errors import AetherionError
from aetherion_core.fmi.library import FmuEnded, FmuError
from aetherion_core.studies import angles
from aetherion_core.studies.flight.saved_run import SavedRun
from aetherion_core.studies.flight.stepping import HIGH, LOW, Stepper
from aetherion_core.studies.scenario.definition import Command
from aetherion_core.studies.scenario.schedule import TRACK_INPUT, Schedule
from aetherion_core.units import FOOT_M

Progress: TypeAlias = Callable[[int, int], None]  # done, of how many

_ON_GROUND = "out.on_ground"
_AT_IMPACT = ["out.lat_deg", "out.lon_deg", "out.v_north_m_s", "out.v_east_m_s", "out.v_down_m_s"]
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


class Flight:
    def __init__(
        self,
        schedule: Schedule,
        drawn: Mapping[str, float],
        saved: SavedRun | None = None,
        extremes: Iterable[str] = (),
    ) -> None:
        """`drawn` adds to the scenario's parameters. `extremes` names the columns to watch at every step."""
        self.schedule, fmu = schedule, schedule.fmu
        in_range = {name: float(angles.in_range(v, fmu.variables[name])) for name, v in drawn.items()}
        self._parameters, self._commands = {**schedule.parameters, **in_range}, schedule.commands
        if saved:
            self._resume(saved)
        else:
            self._instance, self.steps_done = fmu.start(self._parameters), 0
            self._initial = fmu.get(self._instance, fmu.changeable)
        self._before = fmu.get(self._instance, schedule.driven(self._commands))

        self._flags = [name for name in schedule.columns if fmu.variables[name].type == "Boolean"]
        reals = [name for name in schedule.columns if name not in self._flags]
        self._notes: list[str] = []
        self.has_ended, self.impact, self._reals = False, dict[str, float](), reals
        self._columns, self._spanned = [*reals, *self._flags], list(dict.fromkeys(extremes))
        references = [fmu.references(names) for names in (self._before, reals, self._flags)]
        try:
            self._stepper = Stepper(
                self._instance, self.steps_done * schedule.step_s, schedule.row_count, *references
            )
            self._stepper.keep_spans(
                [self._columns.index(name) for name in self._spanned],
                [fmu.periods.get(name, math.inf) for name in self._spanned],
            )
        except MemoryError:
            raise MemoryError(
                f"The result has {schedule.row_count:,} rows of {len(self._columns)} outputs. "
                "Raise output_step_s or list fewer outputs."
            ) from None
        if schedule.scenario.track_course_deg is not None:
            self._follow_track(
                math.radians(schedule.scenario.track_course_deg), saved.track_ft if saved else 0.0
            )

    def _follow_track(self, course_rad: float, right_ft: float) -> None:
        velocity = self.schedule.fmu.references(["out.v_north_m_s", "out.v_east_m_s"])
        across = (-math.sin(course_rad) / FOOT_M, math.cos(course_rad) / FOOT_M)
        self._stepper.follow_track(list(self._before).index(TRACK_INPUT), velocity, across)
        self._stepper.job.track_ft = right_ft
        self._before[TRACK_INPUT] = self._initial[TRACK_INPUT]  # its present value has the distance in it

    def _resume(self, saved: SavedRun) -> None:
        schedule, fmu, changeable = self.schedule, self.schedule.fmu, self.schedule.fmu.changeable
        if saved.model != fmu.name:
            raise AetherionError(
                f"The checkpoint belongs to {saved.model}, but the scenario flies {fmu.name}."
            )
        self.steps_done = schedule.steps_in(saved.time_s, "The checkpoint's time") if saved.time_s else 0
        if self.steps_done >= schedule.step_count:
            raise AetherionError(
                f"The checkpoint is at {saved.time_s:g} s, so duration_s must be longer than that."
            )
        self._instance = fmu.instantiate()
        self._instance.restore(saved.state)
        self._initial = {
            **fmu.get(self._instance, changeable),
            **saved.initial_inputs,
        }  # it may have gained ports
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
        schedule = self.schedule
        while self.steps_done < last_step and not self.has_ended:
            until = min(self.steps_done + _STEPS_AT_ONCE, last_step)
            plan = schedule.plan(self.steps_done, until)
            inputs = schedule.inputs(plan[:, 0], self._commands, self._before, self._initial)
            try:
                for _ in self._stepper.advance(plan, inputs):
                    if progress:
                        progress(math.ceil(self.time_s / schedule.step_s - 0.5), schedule.step_count)
            except FmuEnded as end:
                self._end(str(end))
            except FmuError as error:
                raise RunFailed(f"The run failed at t = {self.time_s:.10g} s: {error}") from None
            self.steps_done = until

    def _end(self, message: str) -> None:
        fmu, instance, self.has_ended = self.schedule.fmu, self._instance, True
        flags = instance.get("Boolean", fmu.references(self._flags))
        self._stepper.record_end(instance.get_reals(fmu.references(self._reals)), flags)
        if _ON_GROUND in fmu.variables and instance.get("Boolean", fmu.references([_ON_GROUND]))[0]:
            latitude_deg, longitude_deg, *velocity = fmu.get(instance, _AT_IMPACT).values()
            place = {"time_s": self.time_s, "lat_deg": latitude_deg, "lon_deg": longitude_deg}
            self.impact = {**place, "speed_m_s": math.hypot(*velocity), "sink_m_s": velocity[2]}
            if not self.schedule.scenario.expect_ground:
                raise HitGround(_UNEXPECTED.format(**self.impact))
        self._notes.append(message)

    def notes(self) -> list[str]:
        """The FMU's warnings, each once, and why it ended the flight if it did."""
        return list(dict.fromkeys([*self._instance.warnings(), *self._notes]))

    @property
    def time_s(self) -> float:
        """The end of the last step that succeeded."""
        return round(float(self._stepper.job.time_s), 10)

    def saved(self) -> SavedRun:
        time_s, track_ft = self.steps_done * self.schedule.step_s, float(self._stepper.job.track_ft)
        return SavedRun(
            self.schedule.fmu.name,
            time_s,
            self._parameters,
            self._initial,
            track_ft,
            self._instance.checkpoint(),
        )

    def arrays(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows so far, by the schedule's columns, and the stepper's spans, by `extremes`."""
        order = [self._columns.index(name) for name in self.schedule.columns]
        return self._stepper.rows[:, 1:][:, order], self._stepper.spans

    def _extremes(self) -> pd.DataFrame:
        spans = self._stepper.spans
        lows, highs = spans[:-1, LOW].copy(), spans[:-1, HIGH].copy()
        # If the flight ended early, its last row also stands for the steps after it.
        lows[-1], highs[-1] = spans[-2:, LOW].min(axis=0), spans[-2:, HIGH].max(axis=0)
        names = [f"{name}:{end}" for end in ("min", "max") for name in self._spanned]
        return pd.DataFrame(np.hstack([lows, highs]), columns=names, copy=False)

    def table(self) -> pd.DataFrame:
        schedule, rows = self.schedule, self._stepper.rows
        rows[:, 0] = rows[:, 0].round(10)
        table = pd.DataFrame(rows, columns=["time", *self._columns], copy=False)
        for name in self._flags:
            table[name] = table[name].astype(bool)
        if self._columns != schedule.columns:
            table = table[["time", *schedule.columns]]
        if self._spanned:
            table = pd.concat([table, self._extremes()], axis=1)
        table.attrs.update(
            scenario=schedule.scenario.name,
            model=schedule.fmu.name,
            units=schedule.units(),
            periods=schedule.periods(),
            **({"impact": self.impact} if self.impact else {}),
        )
        return table
