"""A validation as JUnit XML, and as one self-contained page."""

import base64
import io
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Template
from matplotlib.figure import Figure

from aetherion_core import __version__
from aetherion_core.files import Location, require_suffix, write_whole
from aetherion_core.studies.angles import TURN_DEG
from aetherion_core.studies.plots.figures import time_panels
from aetherion_core.studies.results.junit import Case, write_cases
from aetherion_core.studies.results.tables import PAGE_SUFFIXES
from aetherion_core.studies.scenario.file import NASA_CASES
from aetherion_core.studies.validation import textbook
from aetherion_core.studies.validation.comparison import TOLERANCES, Validation, errors
from aetherion_core.studies.validation.references import BODY_CASES

_OF_A_BODY = ["altitude_ft", "north_ft_s", "east_ft_s", "down_ft_s", "roll_deg", "pitch_deg", "r_deg_s"]


def write_junit(validation: Validation, path: Location) -> None:
    cases = (
        Case(
            row.case,
            row.quantity,
            row.passed,
            f"error {row.error:.3g} against the tolerance {row.tolerance:.3g}",
        )
        for row in validation.results.itertuples()
    )
    write_cases("NASA check cases", cases, path)


def overlay(validation: Validation, case: str) -> Figure:
    """Our run on NASA's in the upper row, and their difference in the lower."""
    ours, theirs = validation.runs[case], validation.references[case]
    names = list(next(iter(theirs.values())).columns)
    names = _OF_A_BODY if case in BODY_CASES else names
    figure: Any = Figure((16, 5.2), layout="constrained")
    upper, lower = (time_panels(row, len(names), one_row=True) for row in figure.subfigures(2, 1))
    style = {"linestyle": "--"} if validation.is_whole else {"linestyle": "", "marker": "o", "markersize": 4}
    for position, (name, top, bottom) in enumerate(zip(names, upper, lower, strict=True)):
        shown = ours[name].copy()
        if name.endswith("_deg"):
            shown[:] = np.unwrap(shown, period=TURN_DEG)
        top.plot(shown, linewidth=2.5, alpha=0.6, label="Aetherion")
        for colour, (sim, reference) in zip("kr", theirs.items(), strict=False):
            difference = errors(ours, reference)[name].dropna()
            top.plot(
                shown.reindex(difference.index) - difference,
                color=colour,
                linewidth=1,
                label=f"NASA {sim}",
                **style,
            )
            bottom.plot(difference, color=colour, linewidth=1, marker="" if validation.is_whole else ".")
        if case in TOLERANCES:
            bottom.axhspan(-TOLERANCES[case][position], TOLERANCES[case][position], color="C2", alpha=0.12)
        top.set(title=name, xlabel="")
    upper[0].legend(fontsize=8)
    lower[0].set_ylabel("ours less NASA's")
    return figure


def write_report(validation: Validation, path: Location) -> None:
    require_suffix(path, PAGE_SUFFIXES)
    sections = []
    for case, results in validation.results.groupby("case", sort=False):
        if case == textbook.CASE:
            sections.append((case, textbook.TITLE, list(results.itertuples()), ""))
            continue
        picture = io.BytesIO()
        overlay(validation, case).savefig(picture, format="png", dpi=90)
        title = NASA_CASES[case].read_text(encoding="utf-8").splitlines()[0].lstrip("# ")
        sections.append(
            (case, title, list(results.itertuples()), base64.b64encode(picture.getvalue()).decode())
        )
    template = Template(Path(__file__).with_name("report.html").read_text(encoding="utf-8"), autoescape=True)
    write_whole(
        Path(path), template.render(validation=validation, sections=sections, version=__version__).encode()
    )
