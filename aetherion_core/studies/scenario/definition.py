"""What to fly: a model, its parameters, and its inputs over time."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from aetherion_core.errors import AetherionError
from aetherion_core.studies.models import file_of
from aetherion_core.studies.scenario.requirements import Requirement, Stop

DISTRIBUTIONS = ("normal", "uniform", "grid")
INTERPOLATIONS = ("linear", "hold")
TIMING_KEYS = ("duration_s", "step_s", "output_step_s")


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
    model: str  # the name of one of ours, or the path of an FMU or of a Python file
    name: str = "scenario"
    duration_s: float | None = None  # None, here and below: the FMU's default experiment
    step_s: float | None = None
    output_step_s: float | None = None  # None: every step
    parameters: Mapping[str, float] = field(default_factory=dict)  # and initial inputs
    commands: tuple[Command, ...] = ()
    inputs: Mapping[str, np.ndarray] = field(default_factory=dict)  # "time", and each PORT or "PORT [unit]"
    inputs_file: str = ""  # where they came from
    interpolation: str = "linear"  # of `inputs`; or "hold"
    outputs: tuple[str, ...] = ()  # empty: all outputs and inputs
    track_course_deg: float | None = None  # adds the distance right of this course to cmd.latOffset_ft
    dispersions: Mapping[str, Dispersion] = field(default_factory=dict)
    source_file: str = ""  # where the scenario came from
    expect_ground: bool = False  # if so, a flight that ends there is no failure
    sounding_file: str = ""  # where the parameters of the wind profile came from
    controller: str = ""  # another FMU, named like the model, that drives it
    wiring: Mapping[str, str] = field(default_factory=dict)  # from an input to the other FMU's output
    requirements: tuple[Requirement, ...] = ()
    stops: tuple[Stop, ...] = ()
    allowed_share: float = 0.0  # of a sweep's runs, that may miss or fail
    timeout_s: float = 30.0  # of wall time, for one call of another tool's FMU

    def __post_init__(self) -> None:
        for name in (*TIMING_KEYS, "timeout_s"):
            value = getattr(self, name)
            if value is not None and not 0.0 < value < math.inf:
                raise AetherionError(f"{name} must be a positive number, not {value:g}.")
        if not 0.0 <= self.allowed_share < 1.0:
            raise AetherionError(
                f"allowed_share must be from 0 to below 1, as in 0.05, not {self.allowed_share:g}."
            )
        if self.interpolation not in INTERPOLATIONS:
            raise AetherionError(f'interpolation must be "linear" or "hold", not {self.interpolation!r}.')
        if self.inputs:
            times = np.asarray(self.inputs.get("time", ()))
            is_table = times.size and all(np.shape(column) == times.shape for column in self.inputs.values())
            if not (is_table and (times[1:] >= times[:-1]).all()):
                raise AetherionError('inputs needs a "time" that never goes back, and columns of its length.')

    @property
    def files(self) -> list[Path]:
        """What it was read from, and its FMUs if they are files."""
        read = (
            self.source_file,
            self.inputs_file,
            self.sounding_file,
            *(file_of(m)[0] for m in (self.model, self.controller)),
        )
        return [Path(path) for path in read if path]
