"""What to fly: a model, its parameters, and its inputs over time."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from aetherion_core.errors import AetherionError

DISTRIBUTIONS = ("normal", "uniform", "grid")


@dataclass(frozen=True)
class Command:
    """From `time_s` on, the ports hold these values; if `relative`, on top of their initial ones."""

    time_s: float
    values: Mapping[str, float]
    relative: bool = False


@dataclass(frozen=True)
class Dispersion:
    """normal: mean and standard deviation. uniform: lowest and highest. grid: the values."""

    kind: str
    numbers: tuple[float, ...]

    def __post_init__(self) -> None:
        count = len(self.numbers)
        is_valid = {
            "normal": count == 2 and self.numbers[1] >= 0.0,
            "uniform": count == 2 and self.numbers[0] <= self.numbers[1],
            "grid": count > 0,
        }
        if not (is_valid.get(self.kind) and all(map(math.isfinite, self.numbers))):
            raise AetherionError(
                f"{self.kind} {list(self.numbers)} is no dispersion. Give normal (mean, standard deviation), "
                "uniform (lowest, highest) or grid (values)."
            )


@dataclass(frozen=True)
class Scenario:
    model: str  # the name of one of ours, or the path of an FMU
    name: str = "scenario"
    duration_s: float | None = None  # None, here and below: the FMU's default experiment
    step_s: float | None = None
    output_step_s: float | None = None  # None: every step
    parameters: Mapping[str, float] = field(default_factory=dict)  # and initial inputs
    commands: tuple[Command, ...] = ()
    inputs: Mapping[str, np.ndarray] = field(default_factory=dict)  # "time", and a column for each port
    inputs_file: str = ""  # where they came from
    interpolation: str = "linear"  # of `inputs`; or "hold"
    outputs: tuple[str, ...] = ()  # empty: all outputs and inputs
    track_course_deg: float | None = None  # adds the distance right of this course to cmd.latOffset_ft
    dispersions: Mapping[str, Dispersion] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name in ("duration_s", "step_s", "output_step_s"):
            value = getattr(self, name)
            if value is not None and not 0.0 < value < math.inf:
                raise AetherionError(f"{name} must be a positive number, not {value:g}.")

    def overridden(self, values: Mapping[str, float] | None) -> "Scenario":
        """With other values for ports, or for duration_s, step_s and output_step_s."""
        ports = dict(values or {})
        timing = {
            name: ports.pop(name) for name in ("duration_s", "step_s", "output_step_s") if name in ports
        }
        return replace(self, parameters={**self.parameters, **ports}, **timing)  # type: ignore[arg-type]
