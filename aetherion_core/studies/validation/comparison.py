"""Flies NASA's check cases, and compares them with NASA's runs (NASA/TM-2015-218675)."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from aetherion_core.files import Location
from aetherion_core.studies import angles
from aetherion_core.studies.flight.flying import Progress
from aetherion_core.studies.flight.running import run
from aetherion_core.studies.fmu import match_name
from aetherion_core.studies.models import built_in_archives
from aetherion_core.studies.scenario.file import NASA_CASES, load_scenario
from aetherion_core.studies.validation import textbook
from aetherion_core.studies.validation.references import (
    ATTITUDE,
    BODY_CASES,
    FITTED_CASE,
    POSITION,
    RATES,
    ROCKET_CASE,
    VELOCITY,
    references,
)
from aetherion_core.units import FOOT_M

# The largest error allowed against NASA's sim 05: in altitude, latitude, longitude, yaw, pitch and roll.
TOLERANCES = {
    **dict.fromkeys(("nasa-11", "nasa-12"), (0.02, 4e-5, 4e-5, 0.005, 2e-4, 0.003)),
    **dict.fromkeys(("nasa-13.1", "nasa-13.2"), (0.5, 1e-6, 1e-6, 0.002, 0.2, 0.003)),
    **dict.fromkeys(("nasa-13.3", "nasa-13.4"), (0.5, 1e-5, 1e-5, 0.4, 0.06, 1.0)),
    "nasa-15": (0.05, 5e-6, 2e-3, 0.3, 0.01, 0.35),
    "nasa-16": (0.02, 3e-6, 3e-6, 0.01, 0.005, 0.02),
    FITTED_CASE: (10.0 / FOOT_M, 0.01),  # altitude and pitch
}
# The rocket is compared from 10 s to ignition. After that, NASA's own runs part by 17 km.
ROCKET_TOLERANCES_PCT = {"altitude_ft": 0.4, "speed_ft_s": 0.1}
_ROCKET_FROM_S = 10.0
# A body must be as close to one of NASA's two runs as they are to each other. To that is added what sim 04's
# twelve printed digits can hide.
_BODY_VECTORS = {
    "position_ft": (POSITION, 3e-7),
    "velocity_ft_s": (VELOCITY, 1e-8),
    "attitude_deg": (ATTITUDE, 1e-9),
    "rates_deg_s": (RATES, 1e-10),
}
_DEGREE_FT = 365_000.0  # along the equator, near which they fall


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
        **dict(zip(VELOCITY, velocity.to_numpy().T / FOOT_M, strict=True)),
        **{name: np.degrees(rows[f"out.{name[0]}_rad_s"]) for name in RATES},
        "speed_ft_s": np.linalg.norm(velocity, axis=1) / FOOT_M,
    })  # fmt: skip
    return table.set_index(rows["time"].round(3))


def errors(ours: pd.DataFrame, theirs: pd.DataFrame) -> pd.DataFrame:
    """Ours less theirs at their times, with angles taken the short way round. NaN where we have no row."""
    difference = ours.reindex(theirs.index)[theirs.columns] - theirs
    for name in difference.columns[difference.columns.str.endswith("_deg")]:
        difference[name] = angles.nearest(difference[name], 0.0, angles.TURN_DEG)
    return difference


def _distances(first: pd.DataFrame, second: pd.DataFrame) -> np.ndarray:
    """The largest, for each of a body's vectors."""
    difference = errors(first, second)
    difference[POSITION[1:]] *= _DEGREE_FT
    return np.array([np.linalg.norm(difference[names], axis=1).max() for names, _ in _BODY_VECTORS.values()])


def compare(
    case: str, ours: pd.DataFrame, theirs: dict[str, pd.DataFrame]
) -> Iterator[tuple[str, float, float]]:
    """Each quantity, its largest error, and its tolerance."""
    if case in BODY_CASES:
        nearest = np.minimum(*(_distances(ours, reference) for reference in theirs.values()))
        spread = _distances(*theirs.values()) + [rounding for _, rounding in _BODY_VECTORS.values()]
        yield from zip(_BODY_VECTORS, nearest, spread, strict=True)
        return
    if case != ROCKET_CASE:
        reference = theirs["sim 05"]
        for name, tolerance in zip(reference, TOLERANCES[case], strict=True):
            yield name, errors(ours, reference[[name]].dropna())[name].abs().max(skipna=False), tolerance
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


def validate(
    reference: Location | None = None, progress: Progress | None = None, cases: Iterable[str] = ()
) -> Validation:
    """Fly every NASA case, and compare it with NASA's runs. Check Stevens and Lewis's trims and modes too.

    Args:
        reference: A folder of NASA's trajectory files. Without it, a few check points a case serve.
        progress: Called with the cases done, and their total.
        cases: Only these, such as "nasa-9" or "stevens-lewis".
    """
    known = [*NASA_CASES, textbook.CASE]
    chosen = {match_name(case, known, "case") for case in cases} or set(known)
    flown = [case for case in NASA_CASES if case in chosen]
    theirs = {case: references(case, reference) for case in flown}
    built_in_archives(sorted({load_scenario(case).model for case in flown}))  # together, so on all cores
    ours: dict[str, pd.DataFrame] = {}
    for case in flown:
        ours[case] = in_nasa_units(run(case))
        if progress:
            progress(len(ours), len(flown))
    rows = [(case, *row) for case in flown for row in compare(case, ours[case], theirs[case])]
    rows += [(textbook.CASE, *row) for row in (textbook.compare() if textbook.CASE in chosen else ())]
    results = pd.DataFrame(rows, columns=["case", "quantity", "error", "tolerance"])
    return Validation(
        results.assign(passed=results["error"] <= results["tolerance"]), ours, theirs, reference is not None
    )
