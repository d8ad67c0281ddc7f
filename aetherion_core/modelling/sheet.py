"""One component's fields, and the values and wires that they have been given."""

import copy
import math
from types import FrameType
from typing import Any, Protocol

import numpy as np

from aetherion_core.errors import suggestion
from aetherion_core.modelling.fields import INPUT, MEMORY, OUTPUT, PARAMETER, STATE, Field
from aetherion_core.modelling.places import ModelError, Place, caller


class Wire(float):
    """One element of a component's field, as seen from outside.

    Until the component has been run by hand, a wire that is not a parameter is NaN. So is any arithmetic on
    it, which is how that mistake is caught.
    """

    end: tuple[Sheet, str, int]

    def __new__(cls, value: float, end: tuple[Sheet, str, int]) -> Wire:
        wire = super().__new__(cls, value)
        wire.end = end
        return wire


class Store(Protocol):
    def read(self, name: str) -> list[float]: ...
    def write(self, name: str, values: list[float]) -> None: ...


class _Elements(np.ndarray):
    """A copy of a vector field, through which `self.field[i] = x` reaches the field."""

    keep: Any = None

    def __setitem__(self, index: Any, value: Any) -> None:
        super().__setitem__(index, value)
        whole: Any = self if self.keep or self.base is None else self.base
        if getattr(whole, "keep", None):
            whole.keep(whole)


class Sheet:
    def __init__(self, component: Any, fields: dict[str, Field[Any]]) -> None:
        self.component, self.place = component, caller()
        self.fields: dict[str, Field[Any]] = {}
        self.values: dict[str, list[Any]] = {}  # for each element a number, a Wire or None
        self.given_at: dict[tuple[str, int], Place] = {}
        self.store: Store | None = None  # while a flight runs the component uncompiled
        self._computed: set[str] = set()
        for name, field in fields.items():
            self.declare(name, field)

    def declare(self, name: str, field: Field[Any]) -> None:
        self.fields[name], self.values[name] = copy.copy(field), list(field.defaults)
        self.fields[name].attribute = name

    def require(self, name: str) -> Field[Any]:
        if name not in self.fields:
            cause = f"{type(self.component).__name__} has no field {name!r}.{suggestion(name, self.fields)}"
            raise ModelError(caller(), cause)
        return self.fields[name]

    def is_inside(self, frame: FrameType) -> bool:
        return self.store is not None or frame.f_locals.get("self") is self.component

    def wire(self, name: str, index: int) -> Wire:
        value = self.values[name][index]
        is_known = value is not None and (self.fields[name].kind == PARAMETER or name in self._computed)
        return Wire(value if is_known else math.nan, (self, name, index))

    def current(self, name: str) -> list[float]:
        values = self.store.read(name) if self.store else self.values[name]
        if None in values:
            raise ModelError(caller(), f"the input {name} has no value. Set it before you call the method.")
        return values

    def read(self, name: str, frame: FrameType) -> Any:
        field = self.fields[name]
        if not self.is_inside(frame):
            return field.nested([self.wire(name, index) for index in range(field.size)])
        values = self.current(name)
        if not field.shape:
            return float(values[0])
        elements = np.reshape(np.array(values, float), field.shape).view(_Elements)
        elements.keep = lambda whole: self.compute(name, whole)
        return elements

    def write(self, name: str, value: Any, frame: FrameType) -> None:
        if self.is_inside(frame) and self.fields[name].kind not in (INPUT, PARAMETER):
            self.compute(name, value)
        else:
            self.give(name, value)

    def compute(self, name: str, value: Any) -> None:
        values = np.broadcast_to(np.asarray(value, float), self.fields[name].shape).ravel().tolist()
        if self.store:
            self.store.write(name, values)
        else:
            self.values[name] = values
            self._computed.add(name)

    def give(self, name: str, value: Any) -> None:
        """A wire or a default for each element, or a declaration that replaces the field's."""
        field = self.require(name)
        if isinstance(value, Field):
            if (value.kind, value.shape) != (field.kind, field.shape):
                raise ModelError(caller(), f"only another {field.kind} of its shape can replace {name}.")
            return self.declare(name, value)
        elements = np.array(value, object)
        if elements.shape not in ((), field.shape):
            raise ModelError(caller(), f"{name} takes {field.size} values, and these are {elements.size}.")
        for index, item in enumerate(np.broadcast_to(elements, field.shape).flat):
            self.give_element(name, index, item)
        return None

    def give_element(self, name: str, index: int, value: Any) -> None:
        kind, place = self.fields[name].kind, caller()
        if kind == OUTPUT or (isinstance(value, Wire) and kind not in (INPUT, PARAMETER)):
            hint = "Declare it with rests_at=an_input." if kind in (STATE, MEMORY) else "Swap the two sides."
            raise ModelError(place, f"{name} is not an input, so nothing can drive it. {hint}")
        if isinstance(value, Wire) and self.fields[name].is_array:
            raise ModelError(place, f"{name} is an ArrayParameter, which takes numbers and no wires.")
        if not isinstance(value, Wire):
            if not isinstance(value, int | float | np.number | np.bool_):
                raise ModelError(place, f"{name} takes a number or another part's field, not {value!r}.")
            if not math.isfinite(value):
                cause = "A wire cannot go through arithmetic here: do that in a component's method."
                raise ModelError(place, f"{name} was given {value}. {cause}")
            value = float(value)
        self.values[name][index], self.given_at[name, index] = value, place
