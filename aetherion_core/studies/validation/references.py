"""NASA's runs of its check cases (NASA/TM-2015-218675): from its files, or a few points that we carry."""

import io
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from aetherion_core.errors import AetherionError
from aetherion_core.files import Location
from aetherion_core.studies.scenario.file import load_scenario
from aetherion_core.units import FOOT_M

ROCKET_CASE, FITTED_CASE = "nasa-17", "nasa-17-sim05"
BODY_CASES = tuple(f"nasa-{number}" for number in range(1, 11))
_TURNS = ("Roll", "Pitch", "Yaw")
POSITION, VELOCITY = (
    ["altitude_ft", "latitude_deg", "longitude_deg"],
    ["north_ft_s", "east_ft_s", "down_ft_s"],
)
ATTITUDE, RATES = ["roll_deg", "pitch_deg", "yaw_deg"], ["p_deg_s", "q_deg_s", "r_deg_s"]
_NASA_COLUMNS = {
    "altitudeMsl_ft": "altitude_ft",
    "time_s": "time",
    **{f"feVelocity_ft_s_{axis}": name for axis, name in zip("XYZ", VELOCITY, strict=True)},
    **{f"eulerAngle_deg_{turn}": name for turn, name in zip(_TURNS, ATTITUDE, strict=True)},
    **{f"bodyAngularRateWrtEi_deg_s_{turn}": name for turn, name in zip(_TURNS, RATES, strict=True)},
}


def _compared(case: str) -> tuple[tuple[str, ...], list[str]]:
    """The numbers of NASA's simulations, and the quantities."""
    if case in BODY_CASES:
        return ("04", "06"), [*POSITION, *VELOCITY, *ATTITUDE, *RATES]
    if case == ROCKET_CASE:
        return ("05", "06"), ["altitude_ft", "speed_ft_s"]
    return ("05",), ["altitude_ft", "pitch_deg"] if case == FITTED_CASE else [*POSITION, *ATTITUDE[::-1]]


def _read_run(path: Path, quantities: list[str], duration_s: float) -> pd.DataFrame:
    try:
        table = pd.read_csv(io.BytesIO(path.read_bytes())).rename(columns=_NASA_COLUMNS).astype(float)
        if "altitudeMsl_m" in table:
            table["altitude_ft"], table["speed_ft_s"] = (
                table[n] / FOOT_M for n in ("altitudeMsl_m", "earthRelativeSpeed_m_s")
            )
        elif "speed_ft_s" in quantities:
            table["speed_ft_s"] = np.linalg.norm(table[VELOCITY], axis=1)
        table = table.set_index(table["time"].round(3))[quantities]
    except (OSError, ValueError, KeyError) as error:
        raise AetherionError(f"Cannot read NASA's run {path}: {getattr(error, 'strerror', error)}") from None
    if duration_s not in table.index or table.isna().any(axis=None):
        raise AetherionError(f"NASA's run {path} has gaps, or ends before {duration_s:g} s.")
    return table[table.index <= duration_s]


@cache
def _points() -> pd.DataFrame:
    files = (Path(__file__).with_name(name) for name in ("body_points.csv", "check_points.csv"))
    return pd.concat(pd.read_csv(file, comment="#", index_col="time") for file in files)


def references(case: str, folder: Location | None = None) -> dict[str, pd.DataFrame]:
    """NASA's runs of a case: from their files if a folder is given, or else the built-in check points."""
    numbers, quantities = _compared(case)
    found = {sim: rows[quantities] for sim, rows in _points()[_points()["case"] == case].groupby("sim")}
    whole, _, part = case.split("-")[1].partition(".")
    stem, duration_s = f"Atmos_{int(whole):02}{part and 'p'}{part}", load_scenario(case).duration_s or 0.0
    for number in () if folder is None else numbers:
        name, sim = f"{stem}_sim_{number}", f"sim {number}"
        path = min(Path(str(folder)).rglob(f"{name}*.csv"), default=Path(str(folder), f"{name}.csv"))
        if case == FITTED_CASE:  # the usual copy of this run has no attitude
            found[sim] = _read_run(path, ["altitude_ft"], duration_s).join(
                found[sim]["pitch_deg"], how="outer"
            )
        else:
            found[sim] = _read_run(path, quantities, duration_s)
    return found
