"""Flies NASA's check cases, and compares them with NASA's runs (NASA/TM-2015-218675)."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from aetherion_core.errors import AetherionError
from aetherion_core.files import Location
from aetherion_core.studies import angles
from aetherion_core.studies.flight.flying import Progress
from aetherion_core.studies.flight.running import run
from aetherion_core.studies.models import built_in_archives
from aetherion_core.studies.scenario.file import NASA_CASES, load_scenario
from aetherion_core.studies.validation import textbook
from aetherion_core.units import FOOT_M

ROCKET_CASE = "nasa-17"
AIRCRAFT_QUANTITIES = ("altitude_ft", "latitude_deg", "longitude_deg", "yaw_deg", "pitch_deg", "roll_deg")
# The largest error allowed against NASA's sim 05, for each of those.
TOLERANCES = {
    **dict.fromkeys(("nasa-11", "nasa-12"), (0.02, 4e-5, 4e-5, 0.005, 2e-4, 0.003)),
    **dict.fromkeys(("nasa-13.1", "nasa-13.2"), (0.5, 1e-6, 1e-6, 0.002, 0.2, 0.003)),
    **dict.fromkeys(("nasa-13.3", "nasa-13.4"), (0.5, 1e-5, 1e-5, 0.4, 0.06, 1.0)),
    "nasa-15": (0.05, 5e-6, 2e-3, 0.3, 0.01, 0.35),
    "nasa-16": (0.02, 3e-6, 3e-6, 0.01, 0.005, 0.02),
}
# The rocket is compared from 10 s to ignition. After that, NASA's own runs part by 17 km.
ROCKET_TOLERANCES_PCT = {"altitude_ft": 0.4, "speed_ft_s": 0.1}
_ROCKET_FROM_S = 10.0

_NASA_COLUMNS = {
    "altitudeMsl_ft": "altitude_ft",
    "time_s": "time",
    **{f"eulerAngle_deg_{turn}": f"{turn.lower()}_deg" for turn in ("Yaw", "Pitch", "Roll")},
}


@dataclass(frozen=True)
class Validation:
    results: pd.DataFrame  # case, quantity, error, tolerance, passed
    runs: dict[str, pd.DataFrame]  # ours, by case, in NASA's units
    references: dict[str, dict[str, pd.DataFrame]]  # NASA's, by case and simulation
    is_whole: bool  # compared with whole trajectories, and not only the built-in check points

    @property
    def passed(self) -> bool:
        return bool(self.results["passed"].all())


def in_nasa_units(rows: pd.DataFrame) -> pd.DataFrame:
    """A result with the ports' names, as the quantities that are compared, by time."""
    velocity = rows[[f"out.v_{way}_m_s" for way in ("north", "east", "down")]]
    table = pd.DataFrame({
        "altitude_ft": rows["out.alt_m"] / FOOT_M,
        "latitude_deg": rows["out.lat_deg"],
        "longitude_deg": rows["out.lon_deg"],
        **{f"{turn}_deg": np.degrees(rows[f"out.{turn}_rad"]) for turn in ("yaw", "pitch", "roll")},
        "speed_ft_s": np.linalg.norm(velocity, axis=1) / FOOT_M,
    })  # fmt: skip
    return table.set_index(rows["time"].round(3))


def _read_nasa_run(path: Path, quantities: list[str], duration_s: float) -> pd.DataFrame:
    try:
        table = pd.read_csv(io.BytesIO(path.read_bytes())).rename(columns=_NASA_COLUMNS).astype(float)
        if "altitudeMsl_m" in table:
            table["altitude_ft"], table["speed_ft_s"] = (
                table[n] / FOOT_M for n in ("altitudeMsl_m", "earthRelativeSpeed_m_s")
            )
        elif "speed_ft_s" in quantities:
            table["speed_ft_s"] = np.linalg.norm(table[[f"feVelocity_ft_s_{axis}" for axis in "XYZ"]], axis=1)
        table = table.set_index(table["time"].round(3))[quantities]
    except (OSError, ValueError, KeyError) as error:
        raise AetherionError(f"Cannot read NASA's run {path}: {getattr(error, 'strerror', error)}") from None
    if duration_s not in table.index or table.isna().any(axis=None):
        raise AetherionError(f"NASA's run {path} has gaps, or ends before {duration_s:g} s.")
    return table[table.index <= duration_s]


def references(case: str, folder: Location | None = None) -> dict[str, pd.DataFrame]:
    """NASA's runs of a case: from their files if a folder is given, or else the built-in check points."""
    quantities = list(ROCKET_TOLERANCES_PCT if case == ROCKET_CASE else AIRCRAFT_QUANTITIES)
    if folder is None:
        points = pd.read_csv(Path(__file__).with_name("check_points.csv"), comment="#", index_col="time")
        return {sim: rows[quantities] for sim, rows in points[points["case"] == case].groupby("sim")}
    stem = f"Atmos_{case.removeprefix('nasa-').replace('.', 'p')}"
    duration_s = load_scenario(case).duration_s or 0.0
    found = {}
    for number in ("05", "06") if case == ROCKET_CASE else ("05",):
        name = f"{stem}_sim_{number}"
        path = min(Path(folder).rglob(f"{name}*.csv"), default=Path(folder, f"{name}.csv"))
        found[f"sim {number}"] = _read_nasa_run(path, quantities, duration_s)
    return found


def errors(ours: pd.DataFrame, theirs: pd.DataFrame) -> pd.DataFrame:
    """Ours less theirs at their times, with angles taken the short way round. NaN where we have no row."""
    difference = ours.reindex(theirs.index)[theirs.columns] - theirs
    for name in difference.columns[difference.columns.str.endswith("_deg")]:
        difference[name] = angles.nearest(difference[name], 0.0, angles.TURN_DEG)
    return difference


def compare(
    case: str, ours: pd.DataFrame, theirs: dict[str, pd.DataFrame]
) -> Iterator[tuple[str, float, float]]:
    """Each quantity, its largest error, and its tolerance."""
    if case != ROCKET_CASE:
        largest = errors(ours, theirs["sim 05"]).abs().max(skipna=False)
        yield from zip(AIRCRAFT_QUANTITIES, largest, TOLERANCES[case], strict=True)
        return
    ignition_s = load_scenario(case).parameters["stg2.ignition_time_s"]
    for name, tolerance_pct in ROCKET_TOLERANCES_PCT.items():
        for sim, reference in theirs.items():
            relative = (errors(ours, reference)[name] / reference[name]).loc[_ROCKET_FROM_S:ignition_s]
            yield (
                f"{name.partition('_')[0]}_pct to ignition, {sim}",
                100.0 * relative.abs().max(skipna=False),
                tolerance_pct,
            )
        ends = [reference[name].iloc[-1] for reference in theirs.values()]
        yield (
            f"final {name}, from midway between the sims",
            abs(ours[name].iloc[-1] - np.mean(ends)),
            np.ptp(ends) / 2,
        )


def validate(reference: Location | None = None, progress: Progress | None = None) -> Validation:
    """Fly every NASA case, and compare it with NASA's runs. Check Stevens and Lewis's trims and modes too.

    Args:
        reference: A folder of NASA's trajectory files. Without it, a dozen check points a case serve.
        progress: Called with the cases done, and their total.
    """
    theirs = {case: references(case, reference) for case in NASA_CASES}
    built_in_archives(sorted({load_scenario(case).model for case in NASA_CASES}))  # together, so on all cores
    ours: dict[str, pd.DataFrame] = {}
    for case in NASA_CASES:
        ours[case] = in_nasa_units(run(case))
        if progress:
            progress(len(ours), len(NASA_CASES))
    rows = [(case, *row) for case in NASA_CASES for row in compare(case, ours[case], theirs[case])]
    rows += [(textbook.CASE, *row) for row in textbook.compare()]
    results = pd.DataFrame(rows, columns=["case", "quantity", "error", "tolerance"])
    return Validation(
        results.assign(passed=results["error"] <= results["tolerance"]), ours, theirs, reference is not None
    )
