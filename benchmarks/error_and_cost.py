"""Error against cost for the turn of NASA's case 13.3, drawn in error_and_cost.png."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from aetherion_core import studies
from benchmarks.measure import Row, duration, seconds

_TURN = replace(studies.load_scenario("nasa-13.3"), step_s=0.1, outputs=("out.roll_rad",))


def _roll_deg(settings: dict[str, float]) -> np.ndarray:
    return np.degrees(studies.run(_TURN, settings)["out.roll_rad"].to_numpy())


def _point(settings: dict[str, float], reference_deg: np.ndarray) -> tuple[float, float]:
    return seconds(lambda: _roll_deg(settings), rounds=5), np.abs(_roll_deg(settings) - reference_deg).max()


def rows(scratch: Path) -> Iterator[Row]:
    period, cap, tolerance = "control.period_s", "solver.max_step_s", "solver.rel_tol"
    continuous = _roll_deg({period: 1e-5})
    exact = _roll_deg({period: 0.02, cap: 1e-4, tolerance: 1e-14, "solver.abs_tol": 1e-16})
    curves = {
        "the whole loop's step, against 0.00001 s": {
            f"{step_s:g} s": _point({period: step_s}, continuous)
            for step_s in (0.02, 0.01, 0.005, 0.002, 0.001, 0.0002)
        },
        "the integrator's step, with the law at 0.02 s": {
            f"{step_s:g} s": _point({period: 0.02, cap: step_s}, exact)
            for step_s in (0.02, 0.005, 0.002, 0.0005)
        },
        "solver.rel_tol, with the law at 0.02 s": {
            f"{value:g}": _point({period: 0.02, tolerance: value}, exact)
            for value in (1e-6, 1e-8, 1e-10, 1e-12)
        },
    }
    figure = Figure((8.5, 5), layout="constrained")
    panel = figure.subplots()
    for varied, points in curves.items():
        (line,) = panel.loglog(*zip(*points.values(), strict=True), "o-", label=varied)
        for label, (cost_s, error_deg) in points.items():
            offset = (-36, -3) if varied.startswith("solver") else (5, 4)
            panel.annotate(
                label,
                (cost_s, error_deg),
                offset,
                textcoords="offset points",
                fontsize=8,
                color=line.get_color(),
            )
            yield Row(
                f"Case 13.3, {varied.partition(',')[0]}: {label}",
                duration(cost_s),
                f"roll error {error_deg:.1e} deg",
            )
    panel.set(
        xlabel="time to fly 30 s, s",
        ylabel="largest roll error, deg",
        title="NASA's case 13.3: error against cost",
    )
    panel.margins(0.1)
    panel.grid(alpha=0.3)
    panel.legend(title="Varying", loc="center right")
    figure.savefig("error_and_cost.png", dpi=100)
