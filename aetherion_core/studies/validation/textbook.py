"""The F-16's trims and modes in Stevens, Lewis and Johnson, Aircraft Control and Simulation.

The figures are those of table 3.6-3 and example 3.8-1, as PineTreeLabs/archimedes quotes them.
"""

import math
from collections.abc import Iterator

import numpy as np

from aetherion_core.studies.linear.model import linearize
from aetherion_core.studies.linear.trimming import trim
from aetherion_core.units import convert

CASE, TITLE = "stevens-lewis", "trims and modes at sea level and 502 ft/s"
# The book's Earth is flat. Flying north at this latitude comes close.
_FLIGHT = {"vt0_fps": 502.0, "alt0_ft": 0.0, "lat0_deg": 45.0, "heading0_deg": 0.0}
_CHORD_FT, _REFERENCE_CG = 11.32, 0.35
_TURN = {"turn0_deg_s": math.degrees(0.3), "engine.momentum_kg_m2_s": convert(160.0, "slug.ft2/s", "kg.m2/s")}
# The CG in chords, other settings, the throttle, and the angles in degrees.
_TRIMS: dict[str, tuple[float, dict[str, float], float, dict[str, float]]] = {
    "level, CG 35 %": (0.35, {}, 0.1385, {"alpha_deg": 2.1148, "el_deg": -0.7588}),
    "level, CG 30 %": (0.30, {}, 0.1485, {"alpha_deg": 2.2552, "el_deg": -1.931}),
    "turn": (0.30, _TURN, 0.8499, {"alpha_deg": math.degrees(0.2485), "el_deg": -6.256, "rdr_deg": -0.4218}),
}
_MODES_CG = 0.30
_ROOTS = {
    "short period": -1.2039 + 1.4922j,
    "phugoid": -0.0087 + 0.0739j,
    "Dutch roll": -0.4399 + 3.220j,
    "roll": -3.601,
    "spiral": -0.0128,
}
_TRIM_SHARE, _ROOT_SHARE = 0.005, 0.01  # the tolerances, as shares of the book's figures


def _flight(cg_chords: float) -> dict[str, float]:
    return {**_FLIGHT, "xcg_from_ac_ft": (_REFERENCE_CG - cg_chords) * _CHORD_FT}


def _power_pct(throttle: float) -> float:
    """The book's gearing."""
    return 64.94 * throttle if throttle <= 0.77 else 217.38 * throttle - 117.38


def compare() -> Iterator[tuple[str, float, float]]:
    """Each quantity, its error, and its tolerance."""
    for flight, (cg_chords, settings, throttle, angles_deg) in _TRIMS.items():
        ours = trim({**_flight(cg_chords), **settings})
        for name, theirs in {**angles_deg, "pwr_pct": _power_pct(throttle)}.items():
            yield f"{flight}: {name}", abs(ours[f"trim.{name}"] - theirs), _TRIM_SHARE * abs(theirs)
    linear = linearize(_flight(_MODES_CG))
    kept = [state != "alt_m" for state in linear.states]  # the book leaves it out
    roots = np.linalg.eigvals(linear.A[np.ix_(kept, kept)])
    for mode, root in _ROOTS.items():
        yield f"root of the {mode}", float(np.abs(roots - root).min()), _ROOT_SHARE * abs(root)
