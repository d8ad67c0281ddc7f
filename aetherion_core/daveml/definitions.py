"""What a DAVE-ML file says, once read and checked."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from aetherion_core.errors import AetherionError, suggestion

# A number, a varID, or (operator, operand, ...).
type Expression = float | str | tuple[Expression, ...]


class DeckError(AetherionError):
    """A fault in a deck, with its file and line."""

    def __init__(self, path: Path, line: int | None, cause: str) -> None:
        super().__init__(f"{path}:{line or 1}: {cause}")
        self.path, self.line, self.cause = path, line, cause

    def __reduce__(self) -> tuple[type, tuple[Path, int | None, str]]:
        return type(self), (self.path, self.line, self.cause)


def unknown_variable(var_id: str, known: Iterable[str]) -> str:
    return f"unknown variable {var_id[:80]!r}.{suggestion(var_id, known)}"


@dataclass(frozen=True, eq=False)
class Table:
    """Gridded: one dimension of `values` for each breakpoint set. Ungridded: one row of `points` each."""

    name: str
    line: int
    values: np.ndarray
    breakpoints: tuple[np.ndarray, ...] = ()
    points: np.ndarray | None = None

    @property
    def coordinates(self) -> tuple[np.ndarray, ...]:
        return self.breakpoints if self.points is None else tuple(self.points.T)


@dataclass(frozen=True)
class Argument:
    """One input of a table function."""

    var_id: str
    minimum: float
    maximum: float
    interpolate: str
    extrapolates_below: bool
    extrapolates_above: bool


@dataclass(frozen=True)
class Lookup:
    name: str
    table: Table
    arguments: tuple[Argument, ...]


@dataclass
class Variable:
    var_id: str
    name: str
    units: str
    description: str
    line: int
    initial_value: float | None
    minimum: float
    maximum: float
    marked_input: bool
    marked_output: bool
    marked_state: bool
    sign: str
    axis_system: str
    calculation: Expression | None = None
    lookup: Lookup | None = None
    uses: dict[str, int] = field(default_factory=dict)  # varID -> line that refers to it

    @property
    def is_computed(self) -> bool:
        return self.calculation is not None or self.lookup is not None

    @property
    def needs_integrating(self) -> bool:
        return self.marked_state and not self.is_computed

    @property
    def is_input(self) -> bool:
        return not self.is_computed and (self.marked_input or self.initial_value is None)


@dataclass(frozen=True)
class Expectation:
    """An output of a check case, in the units that the case uses."""

    var_id: str
    units: str
    value: float
    tolerance: float
    line: int


@dataclass(frozen=True)
class CheckCase:
    name: str
    inputs: dict[str, float]  # in the variables' own units
    expectations: tuple[Expectation, ...]


@dataclass(frozen=True)
class Definitions:
    path: Path
    name: str
    variables: dict[str, Variable]  # in the file's order
    order: tuple[str, ...]  # each varID after those it uses
    check_cases: tuple[CheckCase, ...]

    def fingerprint(self) -> str:
        """A digest of the numbers and equations alone. Checkpoints hold it, so its recipe is fixed."""
        digest = hashlib.sha256()
        for var_id, v in sorted(self.variables.items()):
            value = v.calculation if v.is_computed else v.initial_value
            digest.update(repr((var_id, v.units, v.minimum, v.maximum, value)).encode())
            if v.lookup:
                for a in v.lookup.arguments:
                    ends = (a.minimum, a.maximum, a.extrapolates_below, a.extrapolates_above)
                    digest.update(repr((a.var_id, a.interpolate, *ends)).encode())
                for numbers in (*v.lookup.table.coordinates, v.lookup.table.values):
                    digest.update((numbers + 0.0).astype("<f8").tobytes())
        return digest.hexdigest()
