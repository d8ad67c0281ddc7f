"""A scenario resolved against its FMU: the steps to take, and the inputs on each."""

import math
from collections.abc import Mapping

import numpy as np

from aetherion_core.errors import AetherionError
from aetherion_core.studies.fmu import Fmu
from aetherion_core.studies.scenario.definition import Command, Scenario

MAX_STEPS = 10**10
MAX_RECORDED_VALUES = 250_000_000
TRACK_INPUT = "cmd.latOffset_ft"
_SLACK = 1e-6  # of a step: closer than this, two times are the same


class Schedule:
    """Steps lie on a grid from zero. A command between two grid points splits that step."""

    def __init__(self, scenario: Scenario, fmu: Fmu) -> None:
        self.scenario, self.fmu = scenario, fmu
        self.step_s = scenario.step_s or float(fmu.experiment.stepSize)
        self.duration_s = scenario.duration_s or float(fmu.experiment.stopTime)
        if self.duration_s / self.step_s > MAX_STEPS:
            raise AetherionError(f"duration_s / step_s is over the limit of {MAX_STEPS:.0e} steps.")
        self.step_count = max(1, math.ceil(self.duration_s / self.step_s - _SLACK))
        self.record_every = self.steps_in(scenario.output_step_s or self.step_s, "output_step_s")
        self.parameters = {fmu.port(name): value for name, value in scenario.parameters.items()}
        self.commands = sorted(
            (
                Command(c.time_s, {self._drivable(n): v for n, v in c.values.items()}, c.relative)
                for c in scenario.commands
            ),
            key=lambda command: command.time_s,
        )
        # Outputs are passed over, so that an earlier result can serve as the table.
        columns = {fmu.port(name): values for name, values in scenario.inputs.items() if name != "time"}
        self._table = {self._drivable(n): v for n, v in columns.items() if n not in fmu.names("output")}
        if columns and not self._table:
            raise AetherionError(f"The table of inputs has only outputs of {fmu.name}: {', '.join(columns)}.")
        for name in self._table.keys() & {name for command in self.commands for name in command.values}:
            raise AetherionError(f"{name} is driven by both the table of inputs and a command.")

        self.columns = list(
            dict.fromkeys(map(fmu.port, (n for n in scenario.outputs if n != "time")))
        ) or fmu.names("output", "input")
        self.row_count = -(-self.step_count // self.record_every) + 1
        if self.row_count * len(self.columns) > MAX_RECORDED_VALUES:
            raise AetherionError(
                f"The result is over the limit of {MAX_RECORDED_VALUES:,} values. "
                "Raise output_step_s or list fewer outputs."
            )

    def _drivable(self, name: str) -> str:
        variable = self.fmu.variables[self.fmu.port(name)]
        if variable.causality != "input" and variable.variability != "tunable":
            hint = " Give it under [parameters]." if variable.causality == "parameter" else ""
            raise AetherionError(
                f"{variable.name} is not an input of {self.fmu.name}, so it cannot change in flight.{hint}"
            )
        return variable.name

    def steps_in(self, time_s: float, name: str) -> int:
        steps = time_s / self.step_s
        if not (0.5 < steps < 1e18 and abs(steps - round(steps)) <= _SLACK):
            raise AetherionError(
                f"{name} ({time_s:g} s) must be a positive multiple of step_s ({self.step_s:g} s)."
            )
        return round(steps)

    def driven(self, commands: list[Command]) -> list[str]:
        tracked = [self._drivable(TRACK_INPUT)] if self.scenario.track_course_deg is not None else []
        return list(dict.fromkeys([*tracked, *self._table, *(name for c in commands for name in c.values)]))

    def plan(self, first: int, last: int) -> np.ndarray:
        """For the grid steps from `first` up to `last`, rows of: time, length, whether to record the end."""
        numbers = np.arange(first, last)
        plan = np.empty((len(numbers), 3))
        plan[:, 0], plan[:, 1], plan[:, 2] = (
            numbers * self.step_s,
            self.step_s,
            (numbers + 1) % self.record_every == 0,
        )
        if last == self.step_count:
            left_s = self.duration_s - plan[-1, 0]
            plan[-1, 1:] = left_s if left_s < (1.0 - _SLACK) * self.step_s else self.step_s, 1.0
        times = np.array([command.time_s for command in self.commands])
        is_off_grid = np.abs(times / self.step_s - np.rint(times / self.step_s)) > _SLACK
        splits = np.unique(times[is_off_grid & (times > plan[0, 0]) & (times < plan[-1, 0] + plan[-1, 1])])
        if not splits.size:
            return plan
        places = np.searchsorted(plan[:, 0], splits)
        starts = np.insert(plan[:, 0], places, splits)
        lengths = np.diff(starts, append=plan[-1, 0] + plan[-1, 1])
        is_whole = np.abs(lengths - self.step_s) <= _SLACK * self.step_s
        return np.column_stack(
            [starts, np.where(is_whole, self.step_s, lengths), np.insert(plan[:, 2], places - 1, 0.0)]
        )

    def inputs(
        self,
        times: np.ndarray,
        commands: list[Command],
        before: Mapping[str, float],
        initial: Mapping[str, float],
    ) -> np.ndarray:
        """A row for each time. `before` has each driven port's value until its first command."""
        values, just_after = np.empty((len(times), len(before))), times + _SLACK * self.step_s
        for position, name in enumerate(before):
            if name in self._table:
                values[:, position] = self._from_table(self._table[name], times, just_after)
                continue
            own = [command for command in commands if name in command.values]
            levels = [before[name], *(c.values[name] + (initial[name] if c.relative else 0.0) for c in own)]
            values[:, position] = np.array(levels)[
                np.searchsorted([c.time_s for c in own], just_after, "right")
            ]
        return values

    def _from_table(self, column: np.ndarray, times: np.ndarray, just_after: np.ndarray) -> np.ndarray:
        """The ends are held, and a repeated time is a jump."""
        given = self.scenario.inputs["time"]
        following = np.searchsorted(given, just_after, "right")
        below, above = np.maximum(following - 1, 0), np.minimum(following, len(given) - 1)
        if self.scenario.interpolation == "hold":
            return column[below]
        width = np.where(above > below, given[above] - given[below], np.inf)
        return column[below] + np.maximum((times - given[below]) / width, 0.0) * (
            column[above] - column[below]
        )
