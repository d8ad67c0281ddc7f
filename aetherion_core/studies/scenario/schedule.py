"""A scenario resolved against its rig: the steps to take, and the inputs on each."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from aetherion_core.errors import AetherionError
from aetherion_core.studies import angles
from aetherion_core.studies.fmu import given_once
from aetherion_core.studies.rig import Rig
from aetherion_core.studies.scenario.definition import Command, Scenario
from aetherion_core.studies.scenario.table_header import TIME, in_port_unit, name_and_unit

MAX_STEPS = 10**10
MAX_RECORDED_VALUES = 250_000_000
_TRACK_INPUT, TRACK_VELOCITY = "cmd.latOffset_ft", ["out.v_north_m_s", "out.v_east_m_s"]
NASAS_LAW, _COURSE_INPUT = "control.nasa_law", "cmd.baseChiCmd_deg"
_SLACK = 1e-6  # of a step: closer than this, two times are the same


def usual(rig: Rig, attribute: str, key: str) -> float:
    """From the default experiments: the model's length, and the shorter of the two steps."""
    members = rig.members if key == "step_s" else rig.members[:1]
    found = [float(getattr(member.experiment, attribute, None) or 0.0) for member in members]
    if not any(0.0 < value < math.inf for value in found):
        raise AetherionError(f"{rig.name} does not say what it needs, so the scenario must give {key}.")
    return min(value for value in found if value > 0.0)


class Schedule:
    """Steps lie on a grid from zero. A command between two grid points splits that step."""

    def __init__(self, scenario: Scenario, rig: Rig, most_intervals: int | None = None) -> None:
        """With `most_intervals`, only so many of the scenario's rows follow the first."""
        self.scenario, self.rig = scenario, rig
        self.step_s = scenario.step_s or usual(rig, "stepSize", "step_s")
        self.duration_s = scenario.duration_s or usual(rig, "stopTime", "duration_s")
        self.slack_s = _SLACK * self.step_s
        if self.duration_s / self.step_s > MAX_STEPS:
            raise AetherionError(f"duration_s / step_s is over the limit of {MAX_STEPS:.0e} steps.")
        self.step_count = max(1, math.ceil(self.duration_s / self.step_s - _SLACK))
        self.record_every = self.steps_in(scenario.output_step_s or self.step_s, "output_step_s")
        if most_intervals:
            self.record_every *= math.ceil(-(-self.step_count // self.record_every) / most_intervals)
        self.parameters = {rig.port(name): value for name, value in scenario.parameters.items()}
        self.commands = sorted(
            (
                Command(c.time_s, {self._drivable(n): v for n, v in c.values.items()}, c.relative)
                for c in scenario.commands
            ),
            key=lambda command: command.time_s,
        )
        self.table = self._resolved_table()
        for name in self.table.keys() & {name for command in self.commands for name in command.values}:
            raise AetherionError(f"{name} is driven by both the table of inputs and a command.")

        self.columns = (
            list(dict.fromkeys(map(rig.port, (n for n in scenario.outputs if n != "time")))) or rig.shown
        )
        self.requirements = [replace(r, port=rig.port(r.port)) for r in scenario.requirements]
        self.stops = [replace(stop, port=rig.port(stop.port)) for stop in scenario.stops]
        self.track_input = "" if scenario.track_course_deg is None else self._drivable(_TRACK_INPUT)
        for name in TRACK_VELOCITY if self.track_input else ():
            rig.port(name)
        for name, value in (pair for command in self.commands for pair in command.values.items()):
            rig.require_fit(name, value)
        self.row_count = -(-self.step_count // self.record_every) + 1
        if self.row_count * len(self.columns) > MAX_RECORDED_VALUES:
            raise AetherionError(
                f"The result is over the limit of {MAX_RECORDED_VALUES:,} values. "
                "Raise output_step_s or list fewer outputs."
            )

    def implied(self) -> dict[str, float]:
        """For a new flight. Our own law holds a course over the ground, so it needs the track's."""
        has_own_law = NASAS_LAW in self.rig.variables and not any(
            map(self.parameters.get, (NASAS_LAW, "circumnavigate"))
        )
        course_deg = self.scenario.track_course_deg
        return {_COURSE_INPUT: course_deg % 360.0} if has_own_law and course_deg is not None else {}

    def _resolved_table(self) -> dict[str, np.ndarray]:
        """By port, in the ports' units. What the rig computes is passed over, so that a result can serve."""
        rig, inputs = self.rig, self.scenario.inputs
        headings = given_once((rig.port(name_and_unit(h)[0]), h) for h in inputs if h != TIME)
        table = {
            self._drivable(name): in_port_unit(
                np.asarray(inputs[heading], float), name_and_unit(heading)[1], rig.variables[name]
            )
            for name, heading in headings.items()
            if rig.variables[name].causality != "output" and name not in rig.wired
        }
        if headings and not table:
            raise AetherionError(
                f"The table of inputs has only outputs of {rig.name}: {', '.join(headings)}."
            )
        return table

    def _drivable(self, name: str) -> str:
        variable = self.rig.variables[self.rig.port(name)]
        if variable.name in self.rig.wired:
            raise AetherionError(
                f"{variable.name} is wired to {self.rig.wired[variable.name]}, so nothing else can drive it."
            )
        if variable.name not in self.rig.changeable:
            hint = " Give it under [parameters]." if variable.causality == "parameter" else ""
            raise AetherionError(
                f"{variable.name} is not an input of {self.rig.name}, so it cannot change in flight.{hint}"
            )
        return variable.name

    def steps_in(self, time_s: float, name: str) -> int:
        steps = time_s / self.step_s
        if not (0.5 < steps < 1e18 and abs(steps - round(steps)) <= _SLACK):
            raise AetherionError(
                f"{name} ({time_s:g} s) must be a positive multiple of step_s ({self.step_s:g} s)."
            )
        return round(steps)

    def row_times_s(self) -> np.ndarray:
        steps = np.arange(self.row_count) * self.record_every
        return np.minimum(steps * self.step_s, self.duration_s).round(10)

    def units(self) -> dict[str, str]:
        return {name: self.rig.variables[name].unit or "" for name in self.columns}

    def periods(self) -> dict[str, float]:
        """Of the columns that are angles that wrap."""
        return {name: self.rig.periods[name] for name in self.columns if name in self.rig.periods}

    def driven(self, commands: list[Command]) -> list[str]:
        tracked = filter(None, [self.track_input])
        return list(dict.fromkeys([*tracked, *self.table, *(name for c in commands for name in c.values)]))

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
            if name in self.table:
                values[:, position] = self._from_table(name, times, just_after)
                continue
            own = [command for command in commands if name in command.values]
            levels = [before[name], *(self._level(command, name, initial) for command in own)]
            values[:, position] = np.array(levels)[
                np.searchsorted([c.time_s for c in own], just_after, "right")
            ]
        return values

    def _level(self, command: Command, name: str, initial: Mapping[str, float]) -> float:
        if not command.relative:
            return command.values[name]
        return float(angles.in_range(command.values[name] + initial[name], self.rig.variables[name]))

    def _from_table(self, name: str, times: np.ndarray, just_after: np.ndarray) -> np.ndarray:
        """The ends are held, a repeated time is a jump, and an angle that wraps goes the short way."""
        given, column = np.asarray(self.scenario.inputs[TIME]), self.table[name]
        following = np.searchsorted(given, just_after, "right")
        below, above = np.maximum(following - 1, 0), np.minimum(following, len(given) - 1)
        values = column[below]
        if self.scenario.interpolation == "linear" and self.rig.call_type(name) == "Real":
            width, change = (
                np.where(above > below, given[above] - given[below], np.inf),
                column[above] - values,
            )
            if period := self.rig.periods.get(name):
                change = angles.nearest(change, 0.0, period)
            values += np.maximum((times - given[below]) / width, 0.0) * change
        return angles.in_range(values, self.rig.variables[name])
