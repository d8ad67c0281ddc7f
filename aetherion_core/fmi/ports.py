"""Declarations of ports and models. The XML, the record, the limits and the docs all come from these."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Port:
    name: str
    causality: str
    variability: str
    unit: str = ""
    description: str = ""
    start: float | None = None  # None on an input or a parameter: the build takes it from the decks
    type: str = "Real"
    minimum: float = -math.inf
    maximum: float = math.inf
    whole: bool = False
    seed: str = ""  # the field whose value replaces this input's, if that is still its start
    period: float = 0.0  # of an angle that wraps round
    nominal: float = 1.0  # a typical size, which scales perturbations
    depends_on: tuple[str, ...] | None = ()  # inputs and states; None: unknown
    derivative_of: str = ""
    stored_as: str = ""  # the record's field, where that is not the name

    @property
    def field_name(self) -> str:
        return self.stored_as or self.name

    @property
    def is_settable(self) -> bool:
        return self.causality in ("parameter", "input")


def parameter(name: str, unit: str, start: float | None, description: str, **details: Any) -> Port:
    return Port(name, "parameter", details.pop("variability", "fixed"), unit, description, start, **details)


def input_port(name: str, unit: str, start: float | None, description: str, **details: Any) -> Port:
    return Port(name, "input", "continuous", unit, description, start, **details)


def output(name: str, unit: str, description: str, **details: Any) -> Port:
    return Port(name, "output", details.pop("variability", "continuous"), unit, description, **details)


@dataclass(frozen=True)
class Blueprint:
    """All that the build needs to know about a model. A port's position is its value reference."""

    name: str
    description: str
    vehicle: str  # a key of aetherion_core.vehicles.VEHICLES
    ports: tuple[Port, ...]
    decks: Mapping[str, str]  # role -> file, in the folder of decks unless absolute
    bindings: Mapping[str, str | float] = field(default_factory=dict)  # see daveml.binding.Binding
    stop_time_s: float = 180.0
    step_s: float = 0.02
    has_checkpoints: bool = True
    has_derivatives: bool = True
    naming_convention: str = "structured"
