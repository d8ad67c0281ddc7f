"""A sweep as one self-contained page."""

import base64
import math
import shlex
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Template

from aetherion_core import __version__
from aetherion_core.files import write_whole
from aetherion_core.studies.results import shown
from aetherion_core.studies.results.landing import Landing
from aetherion_core.studies.results.verdicts import Judgement, margin_column
from aetherion_core.studies.scenario.schedule import Schedule

_WORST_SHOWN, _DRIVERS_SHOWN, _MOST_POINTS = 3, 3, 500


@cache
def _template() -> Template:
    return Template(Path(__file__).with_name("report.html").read_text(encoding="utf-8"), autoescape=True)


def _scatter(runs: pd.DataFrame, port: str, column: str) -> dict[str, Any]:
    """Points in a unit square. Of a large sweep: the worst runs, and the first of the others."""
    known = runs[np.isfinite(runs[column])]
    chosen = known.loc[known.nsmallest(_MOST_POINTS // 5, column).index.union(known.index[:_MOST_POINTS])]
    x_ends = (known[port].min(), known[port].max())
    y_ends = (min(known[column].min(), 0.0), max(known[column].max(), 0.0))
    x, y = (
        np.interp(values, ends, (0.0, 1.0))
        for values, ends in ((chosen[port], x_ends), (chosen[column], y_ends))
    )
    points = list(zip(x, y, chosen["run"], chosen[column] < 0.0, strict=True))
    return {"points": points, "x_ends": x_ends, "y_ends": y_ends, "zero": np.interp(0.0, y_ends, (0.0, 1.0))}


def _sections(runs: pd.DataFrame, judgement: Judgement) -> Iterator[dict[str, Any]]:
    for verdict in judgement.verdicts.to_dict("records"):
        column = margin_column(verdict["requirement"])
        drivers = judgement.drivers[judgement.drivers["requirement"] == verdict["requirement"]].to_dict(
            "records"
        )
        for driver in drivers[:_DRIVERS_SHOWN]:
            driver["scatter"] = _scatter(runs, driver["dispersion"], column)
        worst = runs.dropna(subset=column).nsmallest(_WORST_SHOWN, column).to_dict("records")
        yield {**verdict, "drivers": drivers, "worst": [(run, run[column]) for run in worst]}


def write_report(
    folder: Path,
    schedule: Schedule,
    runs: pd.DataFrame,
    summary: pd.DataFrame,
    judgement: Judgement,
    landing: Landing | None,
) -> None:
    page = _template().render(
        scenario=schedule.scenario,
        flown=" under ".join(member.name for member in schedule.rig.members),
        judgement=judgement,
        landing=landing,
        sections=list(_sections(runs, judgement)),
        failed=runs[runs["status"] != "ok"].head(10).to_dict("records"),
        summary=shown.of_sweep(summary, schedule.units()),
        envelope=base64.b64encode((folder / "envelope.png").read_bytes()).decode(),
        replay=lambda run: f"aetherion replay {shlex.quote(str(folder))} {run} --plot run{run}.png",
        number=lambda value: "" if math.isnan(value) else f"{value:.5g}",
        version=__version__,
    )
    write_whole(folder / "report.html", page.encode())
