"""Unit strings, as S-119 writes them (slugft2, ft_s) and as FMI does (kg/m3, N.m)."""

import math
import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any

from aetherion_core.errors import AetherionError

FOOT_M = 0.3048
KNOT_M_S = 1852.0 / 3600.0
DEGREE_RAD = math.pi / 180.0
STANDARD_GRAVITY_M_S2 = 9.80665
POUND_KG = 0.45359237
POUND_FORCE_N = POUND_KG * STANDARD_GRAVITY_M_S2

BASE_UNITS = ("kg", "m", "s", "K", "rad")


@dataclass(frozen=True)
class Unit:
    """SI value = factor * value + offset, in BASE_UNITS raised to `exponents`."""

    factor: float
    exponents: tuple[int, ...]
    offset: float = 0.0


def _unit(factor: float, offset: float = 0.0, **exponents: int) -> Unit:
    return Unit(factor, tuple(exponents.get(base, 0) for base in BASE_UNITS), offset)


_SPELLINGS = {
    "nd ND frac fract fraction nondimensional dimensionless none unitless": _unit(1.0),
    "pct percent %": _unit(0.01),
    "m meter meters metre metres": _unit(1.0, m=1),
    "km": _unit(1e3, m=1),
    "cm": _unit(1e-2, m=1),
    "mm": _unit(1e-3, m=1),
    "ft f foot feet": _unit(FOOT_M, m=1),
    "in inch": _unit(FOOT_M / 12.0, m=1),
    "nmi nim": _unit(1852.0, m=1),  # the second is a slip in NASA's control deck
    "smi mi": _unit(5280.0 * FOOT_M, m=1),
    "s sec secs second seconds": _unit(1.0, s=1),
    "msec": _unit(1e-3, s=1),
    "min mins": _unit(60.0, s=1),
    "h hr hrs": _unit(3600.0, s=1),
    "Hz": _unit(1.0, s=-1),
    "kg": _unit(1.0, kg=1),
    "slug slugs": _unit(POUND_FORCE_N / FOOT_M, kg=1),
    "lbm": _unit(POUND_KG, kg=1),
    "rad rads r radian radians": _unit(1.0, rad=1),
    "mrad": _unit(1e-3, rad=1),
    "deg degs d dg degree degrees °": _unit(DEGREE_RAD, rad=1),
    "rpm": _unit(math.tau / 60.0, rad=1, s=-1),
    "kt kts knot knots": _unit(KNOT_M_S, m=1, s=-1),
    "fps": _unit(FOOT_M, m=1, s=-1),
    "mps": _unit(1.0, m=1, s=-1),
    "N": _unit(1.0, kg=1, m=1, s=-2),
    "mN": _unit(1e-3, kg=1, m=1, s=-2),
    "kN": _unit(1e3, kg=1, m=1, s=-2),
    "MN": _unit(1e6, kg=1, m=1, s=-2),
    "kgf": _unit(STANDARD_GRAVITY_M_S2, kg=1, m=1, s=-2),
    "lbf lb lbs": _unit(POUND_FORCE_N, kg=1, m=1, s=-2),  # NASA's decks write lb for a force
    "Pa": _unit(1.0, kg=1, m=-1, s=-2),
    "hPa mbar": _unit(1e2, kg=1, m=-1, s=-2),
    "kPa": _unit(1e3, kg=1, m=-1, s=-2),
    "psf": _unit(POUND_FORCE_N / FOOT_M**2, kg=1, m=-1, s=-2),
    "psi": _unit(144.0 * POUND_FORCE_N / FOOT_M**2, kg=1, m=-1, s=-2),
    "J": _unit(1.0, kg=1, m=2, s=-2),
    "W": _unit(1.0, kg=1, m=2, s=-3),
    "kW": _unit(1e3, kg=1, m=2, s=-3),
    "hp": _unit(550.0 * FOOT_M * POUND_FORCE_N, kg=1, m=2, s=-3),
    "K dgK degK": _unit(1.0, K=1),
    "dgR degR °R": _unit(5.0 / 9.0, K=1),
    "dgC degC °C": _unit(1.0, 273.15, K=1),
    "dgF degF °F": _unit(5.0 / 9.0, 459.67 * 5.0 / 9.0, K=1),
}
_SIMPLE = {name: unit for names, unit in _SPELLINGS.items() for name in names.split()}
# The longest name wins, except where a shorter one is meant: lbft, rads-1.
_NAMES = "|".join(sorted(_SIMPLE, key=len, reverse=True))
_TERM = re.compile(rf"(lb(?=ft)|(?:lb|rad|deg)(?=s\^?-?\d)|{_NAMES})(?:\^?(-?\d))?([ .*·-]*)")

_MASS, _LENGTH, _TIME, _FORCE, _TEMPERATURE = (_SIMPLE[name].exponents for name in ("kg", "m", "s", "N", "K"))
_USUAL_PRODUCTS = {(_MASS, _LENGTH), (_FORCE, _LENGTH), (_LENGTH, _FORCE), (_MASS, _TEMPERATURE)}


def _may_run_together(first: str, second: str, second_power: str) -> bool:
    """Whether two names with nothing between them are a product, and not a prefix (mW) or a plural (kgs)."""
    if first == "m":
        return False
    kinds = (_SIMPLE[first].exponents, _SIMPLE[second].exponents)
    is_singular = first in ("N", "lbf", "Pa", "J") or bool(second_power)
    return kinds in _USUAL_PRODUCTS or (second == "s" and is_singular and kinds[0] != _TIME)


@lru_cache(maxsize=1024)
def parse(text: str) -> Unit | None:
    """The unit that `text` names, or None if in doubt. Everything after a `_` or `/` divides."""
    text = "msec" if text == "ms" else unicodedata.normalize("NFKC", text)  # kg_ms could mean either
    if text in _SIMPLE:
        return _SIMPLE[text]
    if len(text) > 40 or "*" in text.partition("/")[2]:  # N/m*s is read both ways
        return None
    factor, exponents = 1.0, [0] * len(BASE_UNITS)
    for position, group in enumerate(re.split("[_/]", text.removeprefix("1"))):
        terms = _TERM.findall(group)
        if _TERM.sub("", group.strip()) or not all(
            digits or gap or _may_run_together(name, *following[:2])
            for (name, digits, gap), following in pairwise(terms)
        ):
            return None
        for name, digits, _ in terms:
            power = int(digits or 1) * (-1 if position else 1)
            factor *= _SIMPLE[name].factor ** power
            exponents = [a + power * b for a, b in zip(exponents, _SIMPLE[name].exponents, strict=True)]
    return Unit(factor, tuple(exponents))


def _known(text: str) -> Unit:
    unit = parse(text)
    if unit is None:
        raise AetherionError(f"unknown unit {text!r}")
    return unit


def comparable(first: str, second: str) -> bool:
    a, b = parse(first), parse(second)
    return a is not None and b is not None and a.exponents == b.exponents


def convert(value: Any, source: str, target: str) -> Any:
    """`value` (a number, an array or an expression) in other units."""
    if source == target:
        return value
    old, new = _known(source), _known(target)
    if old.exponents != new.exponents:
        raise AetherionError(f"unit {source!r} cannot be converted to {target!r}")
    scaled = value * (old.factor / new.factor)
    return scaled if old.offset == new.offset else scaled + (old.offset - new.offset) / new.factor


def to_si(value: Any, source: str) -> Any:
    unit = _known(source)
    return value * unit.factor + unit.offset
