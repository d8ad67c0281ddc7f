"""Verdicts on requirements: of one run, and of a sweep, with what drives each margin."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from aetherion_core.studies.scenario.schedule import Schedule

PASS, MISS, NOT_REACHED = "pass", "MISS", "NOT REACHED"
CONFIDENCE = 0.95
_MOST_BINS, _LEAST_IN_A_BIN, _CHANCE = 10, 5, 0.01


def margin_column(label: str) -> str:
    return f"margin:{label}"


def _unit(schedule: Schedule, port: str) -> str:
    return schedule.rig.variables[port].unit or ""


def _enough_pass(passes: int, runs: int, allowed_share: float) -> bool:
    return runs - passes <= allowed_share * runs + 1e-9


def of_run(schedule: Schedule, margins: np.ndarray) -> list[dict[str, str | float]]:
    """A margin is how far the port stayed inside its nearer limit. It is negative for a miss."""
    return [
        {
            "requirement": requirement.label,
            "verdict": PASS if margin >= 0.0 else MISS if margin < 0.0 else NOT_REACHED,
            "margin": margin,
            "unit": _unit(schedule, requirement.port),
            "value": value,
            "time_s": time_s,
        }
        for requirement, (margin, time_s, value) in zip(schedule.requirements, margins.tolist(), strict=True)
    ]


@dataclass(frozen=True)
class Judgement:
    """A run passes if it does not fail, and meets every requirement."""

    runs: int
    passes: int
    failures: int  # runs that did not fly to their end
    allowed_share: float
    verdicts: pd.DataFrame  # a row for each requirement
    drivers: pd.DataFrame  # the share of each margin's variance that one dispersion explains

    @property
    def passed(self) -> bool:
        return _enough_pass(self.passes, self.runs, self.allowed_share)

    @property
    def pass_rate(self) -> float:
        return self.passes / self.runs

    @property
    def least_pass_rate(self) -> float:
        """The true rate is at least this, with 95 % confidence (Clopper and Pearson, one-sided)."""
        from scipy.special import betaincinv  # slow to import

        return (
            float(betaincinv(self.passes, self.runs - self.passes + 1, 1.0 - CONFIDENCE))
            if self.passes
            else 0.0
        )

    def __str__(self) -> str:
        least = math.floor(1000.0 * self.least_pass_rate) / 10.0
        allowed = f"{100.0 * self.allowed_share:g} %" if self.allowed_share else "None"
        return (
            f"{'PASS' if self.passed else 'FAIL'}: {self.passes} of {self.runs} runs pass. The pass rate is "
            f"{100.0 * self.pass_rate:.4g} %, and at least {least:g} % with "
            f"{100.0 * CONFIDENCE:g} % confidence. {allowed} may miss or fail."
        )


def _explained(values: pd.Series, margins: pd.Series) -> tuple[float, str]:
    """By binning, which also finds a margin that is least at both ends. 0 if chance would do as well."""
    from scipy.special import fdtrc  # slow to import

    count = min(_MOST_BINS, len(values) // _LEAST_IN_A_BIN)
    if count < 2 or values.nunique() < 2 or margins.nunique() < 2:
        return 0.0, ""
    bins = values if values.nunique() <= count else (values.rank() - 1.0) * count // len(values)
    groups = margins.groupby(bins)
    between, within = groups.ngroups - 1, len(values) - groups.ngroups
    left = max(
        ((margins - groups.transform("mean")) ** 2).sum() / (margins.var() * (len(values) - 1)), 1e-300
    )
    if not fdtrc(between, within, (1.0 - left) / between / (left / within)) < _CHANCE:
        return 0.0, ""
    means = groups.mean().to_numpy()
    is_lopsided = abs(means[-1] - means[0]) > 0.5 * np.ptp(means)
    ends = "low values" if means[0] < means[-1] else "high values"
    worst = ends if is_lopsided else "both ends" if means.argmin() in (0, between) else "middle values"
    return 1.0 - left * (len(values) - 1) / within, worst


def _drivers(runs: pd.DataFrame, labels: Sequence[str], dispersed: Iterable[str]) -> pd.DataFrame:
    rows = []
    for label in labels:
        margins = runs[margin_column(label)]
        known = np.isfinite(margins)
        found = [(label, port, *_explained(runs[port][known], margins[known])) for port in dispersed]
        rows += sorted((row for row in found if row[2] > 0.0), key=lambda row: -row[2])
    return pd.DataFrame(rows, columns=["requirement", "dispersion", "share", "worst_at"])


def of_sweep(schedule: Schedule, runs: pd.DataFrame) -> Judgement:
    labels = [requirement.label for requirement in schedule.requirements]
    has_flown = runs["status"] == "ok"
    passes = int((has_flown & (runs[list(map(margin_column, labels))] >= 0.0).all(axis=1)).sum())
    is_allowed, rows = _enough_pass(passes, len(runs), schedule.scenario.allowed_share), []
    for requirement in schedule.requirements:
        margins = runs[margin_column(requirement.label)]
        misses, unreached = int((margins < 0.0).sum()), int(margins.isna().sum())
        verdict = (
            PASS if not misses + unreached else "allowed" if is_allowed else MISS if misses else NOT_REACHED
        )
        worst_run = int(runs["run"][margins.fillna(math.inf).idxmin()])
        unit = _unit(schedule, requirement.port)
        rows.append(
            (requirement.label, verdict, misses, unreached, margins.min(), margins.median(), unit, worst_run)
        )
    columns = [
        "requirement",
        "verdict",
        "missed",
        "not_reached",
        "least_margin",
        "median_margin",
        "unit",
        "worst_run",
    ]
    drivers = _drivers(runs, labels, list(schedule.scenario.dispersions))
    verdicts = pd.DataFrame(rows, columns=columns)
    return Judgement(
        len(runs), passes, int((~has_flown).sum()), schedule.scenario.allowed_share, verdicts, drivers
    )
