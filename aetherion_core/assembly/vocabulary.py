"""The functions of Python and NumPy that a component may call, and what each becomes."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from aetherion_core.compiled import checked, clipped, small_array
from aetherion_core.vectors import cross


@checked
def _sign(x: float) -> float:
    return 1.0 if x > 0.0 else -1.0 if x < 0.0 else 0.0 * x


@checked
def _remainder(x: float, y: float) -> float:
    return x - y * np.rint(x / y)


@checked
def _dot(a: Any, b: Any) -> Any:
    return a @ b


@checked
def _norm(a: Any) -> float:
    return math.sqrt(a @ a)


@checked
def _cross(a: Any, b: Any) -> Any:
    (ax, ay, az), (bx, by, bz) = a, b
    return small_array(cross((ax, ay, az), (bx, by, bz)))


@checked
def _log(x: float, base: float = math.e) -> float:
    return math.log(x) / math.log(base)


@checked
def _power(x: float, y: float) -> float:
    return x**y


_ON_REALS = (
    "sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh exp expm1 log log2 log10 log1p sqrt"
)
_IN_BOTH = {getattr(math, n): getattr(np, n) for n in (*_ON_REALS.split(), "hypot", "pow")}
_ALWAYS_DEFINED = ("degrees", "radians", "fabs", "copysign", "isnan", "isinf", "isfinite")

# Python raises where these give NaN, so the build checks their results.
MAY_BE_UNDEFINED: dict[Any, Callable[..., Any]] = {
    **{ours: ours for ours in _IN_BOTH},
    **{theirs: ours for ours, theirs in _IN_BOTH.items()},
    math.log: _log,
    pow: _power,
    math.fmod: np.fmod,
    math.remainder: _remainder,
}
TO_WHOLE: dict[Any, Callable[..., Any]] = {f: f for f in (int, round, math.floor, math.ceil, math.trunc)}
PLAIN: dict[Any, Callable[..., Any]] = {
    **{f: f for f in (abs, min, max, sum, len, float, bool, range, enumerate, zip, math.erf, math.erfc)},
    **{f: f for f in (np.floor, np.ceil, np.rint)},
    **{getattr(module, name): getattr(math, name) for module in (math, np) for name in _ALWAYS_DEFINED},
    np.deg2rad: math.radians,
    np.rad2deg: math.degrees,
    np.abs: abs,
    np.minimum: min,
    np.maximum: max,
    np.sum: sum,
    np.sign: _sign,
    np.array: small_array,
    np.asarray: small_array,
    np.clip: clipped,
    np.dot: _dot,
    np.cross: _cross,
    np.linalg.norm: _norm,
}
OF_ARRAYS: dict[str, Callable[..., Any]] = {"dot": _dot, "sum": sum, "copy": small_array, "clip": clipped}
# With constant arguments, the build calls these itself.
MAKERS = (np.array, np.zeros, np.ones, np.full, np.eye, np.diag, np.linspace, np.arange, np.linalg.inv)
