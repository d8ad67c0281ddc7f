"""The base class of every part of a system."""

import re
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Self

from aetherion_core.kernel.record import LOADS_FRESH, MOTION_FRESH
from aetherion_core.modelling.fields import Field, Output, Parameter, VectorOutput
from aetherion_core.modelling.sheet import Sheet


class Finished(Exception):
    """Raise it in a method to end the run at that instant. The master gets fmi2Discard, and no error."""


class Component:
    """Declare fields as class attributes, and write any of these methods, which see only `self`:

    prepare: once, from the parameters, before the trim.
    start: once, after the trim.
    evaluate: sets outputs from inputs and states, at every instant.
    derivative: returns the rate of each continuous state, in the order of their declarations.
    sample: runs every `period_s`, and sets outputs and states, which are held in between.
    measure_period_s, measure: a sensor's period, and its reading, which does not disturb the flight.
    time_to_event_s, on_event: the time until the next event, and what happens then.
    crossing, on_crossing: a value, and what happens at the instant when it falls through zero.
    before_step: runs as each of the master's steps begins.
    longest_substep_s, after_substep: a cap on the sub-step, and what happens as each one ends.

    Args:
        given: For any field, a wire (another part's field), a new default, or a new declaration.
    """

    part_name: ClassVar[str] = ""  # in a system, unless it is given another. By default from the class's
    freshness: ClassVar[float] = MOTION_FRESH  # costly outputs are computed only when one of them is read
    _sheet: Sheet

    def __init_subclass__(cls) -> None:
        if isinstance(period_s := vars(cls).get("period_s"), int | float):
            field = Parameter("s", period_s, "Sample period")
            field.attribute = "period_s"
            cls.period_s = field  # type: ignore[attr-defined]

    def __new__(cls, *arguments: Any, **keywords: Any) -> Self:
        members = {name: value for base in reversed(cls.__mro__) for name, value in vars(base).items()}
        component = super().__new__(cls)
        vars(component)["_sheet"] = Sheet(
            component, {n: v for n, v in members.items() if isinstance(v, Field)}
        )
        return component

    def __init__(self, **given: Any) -> None:
        for name, value in given.items():
            self._sheet.give(name, value)

    def declare(self, **fields: Field[Any]) -> None:
        """Add or replace fields that only this instance has, such as those that come from a deck."""
        for name, field in fields.items():
            self._sheet.declare(name, field)

    def among(self, parts: Mapping[str, Component]) -> Component:
        """What to build in this one's place, given the system's parts by name."""
        return self

    if not TYPE_CHECKING:  # or mypy would take any name for a field

        def __getattr__(self, name: str) -> Any:
            if name == "_sheet" or name not in self._sheet.fields:
                return object.__getattribute__(self, name)
            return self._sheet.read(name, sys._getframe(1))

        def __setattr__(self, name: str, value: Any) -> None:
            frame = sys._getframe(1)
            if name in self._sheet.fields:
                self._sheet.write(name, value, frame)
            elif self._sheet.is_inside(frame) or hasattr(self, name):
                object.__setattr__(self, name, value)
            else:
                self._sheet.require(name)


def sheet_of(component: Component) -> Sheet:
    return component._sheet


def default_name(component: Component) -> str:
    return component.part_name or re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", type(component).__name__).lower()


class Load(Component):
    """Acts on the system's rigid body. `evaluate` sets both vectors, in body axes."""

    freshness = LOADS_FRESH
    force_N = VectorOutput("N", 3, private=True)
    moment_Nm = VectorOutput("N.m", 3, private=True)  # about the reference centre


class Mass(Component):
    """Is part of the system's rigid body. `evaluate` sets all three, in body axes."""

    freshness = LOADS_FRESH
    mass_kg = Output("kg", private=True)
    inertia_kg_m2 = VectorOutput("kg.m2", (3, 3), private=True)  # about its own CG
    cg_m = VectorOutput("m", 3, private=True)  # from the reference centre
