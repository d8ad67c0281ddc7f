"""What an FMU's description says. The build derives all of it from the components' declarations."""

import json
import math
from dataclasses import dataclass

BLUEPRINT_FILE = "ports.json"  # beside the library that a pythonfmu archive carries


@dataclass(frozen=True)
class Port:
    name: str
    causality: str
    variability: str
    unit: str = ""
    description: str = ""
    start: float | None = None
    type: str = "Real"
    minimum: float = -math.inf
    maximum: float = math.inf
    whole: bool = False
    period: float = 0.0  # of an angle that wraps round
    nominal: float = 1.0  # a typical size, which scales perturbations
    depends_on: tuple[str, ...] | None = ()  # inputs and states; None: unknown
    starts_from: tuple[str, ...] = ()  # the same, during initialisation
    derivative_of: str = ""

    @property
    def is_settable(self) -> bool:
        return self.causality in ("parameter", "input")


@dataclass(frozen=True)
class Blueprint:
    """A port's position is its value reference."""

    name: str
    description: str
    ports: tuple[Port, ...]
    stop_time_s: float
    step_s: float
    has_checkpoints: bool
    naming_convention: str

    def to_json(self) -> bytes:
        return json.dumps(self, default=vars).encode()

    @classmethod
    def from_json(cls, content: bytes) -> "Blueprint":
        members = json.loads(content)
        return cls(**{**members, "ports": tuple(Port(**port) for port in members["ports"])})
