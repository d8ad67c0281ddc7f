"""What a scenario asks of a flight, and what ends one early."""

import math
from dataclasses import dataclass

from aetherion_core.errors import AetherionError


class _Check:
    port: str
    from_s: float
    to_s: float | None
    relative: bool
    name: str

    def _validate(self, low: float | None, high: float | None, keys: str) -> None:
        if low is None and high is None:
            raise AetherionError(f"{self.port} has no limit. Give {keys}, or both.")
        if not self.limits[0] <= self.limits[1]:
            raise AetherionError(f"the limits of {self.port} are the wrong way round, or not numbers.")
        if not 0.0 <= self.from_s <= (math.inf if self.to_s is None else self.to_s):
            raise AetherionError(
                f"the window of {self.port} needs from_s at 0 or later, and to_s after that."
            )

    @property
    def limits(self) -> tuple[float, float]:
        raise NotImplementedError

    @property
    def terms(self) -> str:
        """All that it asks, in words."""
        raise NotImplementedError

    def _worded(self, condition: str) -> str:
        subject = f"change in {self.port}" if self.relative else self.port
        start, end = (
            f" from {self.from_s:g} s" if self.from_s else "",
            "" if self.to_s is None else f" until {self.to_s:g} s",
        )
        return f"{subject} {condition}{start}{end}"

    @property
    def label(self) -> str:
        return self.name or self.terms


def _limits(low: float | None, high: float | None) -> tuple[float, float]:
    return -math.inf if low is None else low, math.inf if high is None else high


@dataclass(frozen=True)
class Requirement(_Check):
    """The port stays from `min` to `max`, in its own unit, at every step from `from_s` to `to_s`.

    If `relative`, the limits are on its change since the start. With `at_end`, only the last step counts.
    """

    port: str
    min: float | None = None
    max: float | None = None
    from_s: float = 0.0
    to_s: float | None = None
    relative: bool = False
    at_end: bool = False
    name: str = ""

    def __post_init__(self) -> None:
        self._validate(self.min, self.max, "min or max")

    @property
    def limits(self) -> tuple[float, float]:
        return _limits(self.min, self.max)

    @property
    def terms(self) -> str:
        low, high = self.limits
        if self.min is None or self.max is None:
            condition = f"at most {high:.10g}" if self.min is None else f"at least {low:.10g}"
        else:
            condition = f"within {low:.10g} to {high:.10g}"
        return self._worded(condition) + (" at the end" if self.at_end else "")


@dataclass(frozen=True)
class Stop(_Check):
    """The run ends, and has not failed, at the first step that leaves the port `below` or `above` a value."""

    port: str
    below: float | None = None
    above: float | None = None
    from_s: float = 0.0
    to_s: float | None = None
    relative: bool = False
    name: str = ""

    def __post_init__(self) -> None:
        self._validate(self.below, self.above, "below or above")

    @property
    def limits(self) -> tuple[float, float]:
        return _limits(self.below, self.above)

    @property
    def terms(self) -> str:
        sides = (
            f"{side} {value:.10g}"
            for side, value in (("below", self.below), ("above", self.above))
            if value is not None
        )
        return self._worded(" or ".join(sides))
