"""Results as people read them, on the screen and in plots: every angle is in degrees."""

import math
from collections.abc import Mapping

import pandas as pd

from aetherion_core.studies import angles
from aetherion_core.studies.results.main_outputs import main_outputs

_IN_DEGREES = {"rad": "deg", "rad/s": "deg/s", "rad/s2": "deg/s2"}
_SWEEP_COLUMNS = ["min", "p5", "p50", "p95", "max"]


def shown(name: str, unit: str) -> tuple[str, str, float]:
    """A port's label, the unit that it is shown in, and the factor to that unit."""
    if unit not in _IN_DEGREES:
        return name, unit, 1.0
    suffix = "_" + unit.replace("/", "_")
    return name.replace(suffix, ""), _IN_DEGREES[unit], math.degrees(1.0)


def of_run(rows: pd.DataFrame) -> pd.DataFrame:
    """The main outputs of a run that has its extremes."""
    first_s, last_s = rows["time"].iloc[[0, -1]]
    lines = [("time", "s", first_s, last_s, first_s, last_s)]
    for name in main_outputs(rows.attrs["units"]):
        label, unit, factor = shown(name, rows.attrs["units"][name])
        first, last = rows[name].iloc[[0, -1]].astype(float)
        low, high = rows[f"{name}:min"], rows[f"{name}:max"]
        if period := rows.attrs["periods"].get(name):  # on the turn that its extremes have reached
            last = angles.nearest(last, (low.iloc[-1] + high.iloc[-1]) / 2, period)
        lines.append((label, unit, factor * first, factor * last, factor * low.min(), factor * high.max()))
    return pd.DataFrame(lines, columns=["port", "unit", "first", "last", "min", "max"])


def of_sweep(summary: pd.DataFrame, units: Mapping[str, str]) -> pd.DataFrame:
    lines = []
    for quantity, values in zip(summary["quantity"], summary[_SWEEP_COLUMNS].to_numpy(), strict=True):
        name, _, statistic = quantity.rpartition(":")
        label, unit, factor = shown(name, units[name]) if name else ("", "", 1.0)
        lines.append((f"{label}:{statistic}" if name else quantity, unit, *(factor * values)))
    return pd.DataFrame(lines, columns=["quantity", "unit", *_SWEEP_COLUMNS])
