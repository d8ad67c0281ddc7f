"""Which ports are angles that wrap, and the arithmetic that takes them the short way round."""

import math
from typing import Any

import numpy as np

TURN_DEG = 360.0
_TURNS = {"deg": TURN_DEG, "rad": math.tau}
_QUANTITY = "WrappedAngle"
# Archives of release 1.0.0 do not declare that quantity.
_KNOWN_PORTS = {
    *(
        f"{group}.{angle}"
        for group in ("out", "fb", "state")
        for angle in ("yaw_rad", "roll_rad", "lon_deg", "lon_rad", "alpha_deg")
    ),
    *("cmd.baseChiCmd_deg", "heading0_deg", "azimuth0_deg", "lon0_deg", "roll0_deg"),
}


def period_of(variable: Any) -> float | None:
    """A whole turn in the unit of one of FMPy's variables, or None if it does not wrap."""
    wraps = variable.quantity == _QUANTITY or variable.name in _KNOWN_PORTS
    return _TURNS.get(variable.unit) if wraps else None


def turns_towards(angles: Any, reference: Any, period: float) -> Any:
    """The whole turns, as an angle, that bring `angles` within half a turn of `reference`."""
    return period * np.rint((reference - angles) / period)


def nearest(angles: Any, reference: Any, period: float) -> Any:
    """The same directions, within half a turn of `reference`."""
    return angles + turns_towards(angles, reference, period)


def turns_to_gather(angles: np.ndarray, period: float) -> np.ndarray:
    """The whole turns that bring `angles` about their mean direction. NaN is left out, and gets none."""
    mean = np.angle(np.nansum(np.exp(1j * math.tau / period * angles))) / math.tau * period
    return np.nan_to_num(turns_towards(angles, mean, period))


def in_range(values: Any, variable: Any) -> Any:
    """An angle that arithmetic has carried past its port's limits, brought back by whole turns."""
    period = period_of(variable)
    if period is None or variable.min is None or variable.max is None:
        return values
    low, high = float(variable.min), float(variable.max)
    if isinstance(values, float) and low <= values <= high:
        return values
    return np.where((values < low) | (values > high), nearest(values, (low + high) / 2, period), values)
