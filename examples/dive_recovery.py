"""Recovers the F-16 from an inverted dive by sampling: python examples/dive_recovery.py [PLOT.png]

Five times a second, it flies a hundred plans four seconds ahead, and follows the mean of the best.
"""

import sys
import time

import numpy as np
from matplotlib.figure import Figure

from aetherion_core.studies import Batch

DIVE = {"start.trimmed": False, "alt0_ft": 2000.0, "vt0_fps": 600.0, "pitch0_deg": -45.0, "roll0_deg": 180.0}
INPUTS = ["ctrl.el_deg", "ctrl.ail_deg", "ctrl.pwr_pct"]
LOWEST, HIGHEST = np.array([-25.0, -21.5, 0.0]), np.array([10.0, 21.5, 100.0])
OUTPUTS = ["out.alt_m", "out.gamma_deg", "out.roll_rad", "out.nz_g", "out.alpha_deg", "out.vt_m_s"]
MOST_G, LEAST_G, MOST_ALPHA_DEG = 7.5, -1.0, 25.0
STEP_S, HORIZON, PLANS, BEST, KNOTS = 0.2, 20, 100, 8, 6
SPREAD = np.array([4.0, 6.0, 20.0])


def costs(plans: np.ndarray, flights: np.ndarray) -> np.ndarray:
    """Of each plan. One that reaches the ground has NaN from there on, and pays for every such step."""
    _, path_deg, roll_rad, load_g, alpha_deg, speed_m_s = np.moveaxis(flights, -1, 0)
    sinking_m_s = speed_m_s * np.sin(np.radians(np.maximum(-path_deg, 0.0)))
    strain = np.maximum(load_g - MOST_G, 0.0) + np.maximum(LEAST_G - load_g, 0.0)
    strain += np.maximum(alpha_deg - MOST_ALPHA_DEG, 0.0)
    wandering = (
        0.05 * (path_deg - 3.0) ** 2 + 15.0 * roll_rad**2 + 2.0 * (load_g - 1.0) ** 2 * (path_deg > -5.0)
    )
    effort = 0.1 * plans[:, :, 1] ** 2 + 0.003 * (plans[:, :, 2] - 30.0) ** 2
    return np.nan_to_num(sinking_m_s + 300.0 * strain + wandering + effort, nan=1e4).sum(axis=1)


def recover(dive: dict[str, float] = DIVE, duration_s: float = 14.0, seed: int = 0) -> np.ndarray:
    """A row for each step: the time, the outputs and the inputs."""
    # A prediction need not be exact to a micron, and is several times quicker for it.
    settings, random = {**dive, "actuators.on": True, "solver.rel_tol": 1e-6}, np.random.default_rng(seed)
    aircraft = Batch("F16Plant", 1, settings, INPUTS, OUTPUTS, STEP_S)
    model = Batch("F16Plant", PLANS, settings, INPUTS, OUTPUTS, STEP_S)
    # Noise that is linear between a few knots, since a plan that jitters goes nowhere.
    blend = np.array(
        [np.interp(np.linspace(0, KNOTS - 1, HORIZON), range(KNOTS), row) for row in np.eye(KNOTS)]
    ).T
    plan, rows = np.tile([-2.0, 0.0, 30.0], (HORIZON, 1)), list[list[float]]()
    while aircraft.time_s[0] < duration_s - STEP_S / 2 and aircraft.flying[0]:
        for _ in range(1 if rows else 6):
            noise = (
                blend @ random.normal(0.0, SPREAD, (PLANS, KNOTS, 3)) * random.uniform(0, 1, (PLANS, 1, 1))
            )
            plans = np.clip(plan + noise, LOWEST, HIGHEST)
            model.restore(aircraft.save(0))
            plan = plans[np.argsort(costs(plans, model.rollout(plans)))[:BEST]].mean(axis=0)
        outputs = aircraft.step(plan[0])[0]
        rows.append([aircraft.time_s[0], *outputs, *plan[0]])
        plan = np.vstack([plan[1:], plan[-1:]])
    return np.array(rows)


def draw(rows: np.ndarray, file: str) -> None:
    unaided = Batch("F16Plant", 1, {**DIVE, "ctrl.el_deg": -2.0}, (), OUTPUTS, STEP_S).rollout(
        steps=len(rows)
    )[0]
    figure = Figure((11, 5), layout="constrained")
    titles = (
        "Altitude, m",
        "Flight-path angle, deg",
        "Roll, deg",
        "Load factor, g",
        "Elevator, deg",
        "Aileron, deg",
    )
    for panel, title, column in zip(
        figure.subplots(2, 3, sharex=True).flat, titles, (1, 2, 3, 4, 7, 8), strict=True
    ):
        shown = np.degrees if column == 3 else np.asarray
        if column == 1:
            panel.plot(rows[:, 0], unaided[:, 0], "--", color="0.5", label="stick held")
        panel.plot(rows[:, 0], shown(rows[:, column]), label="predictive control")
        panel.set_title(title, fontsize=10)
        panel.grid(alpha=0.3)
    figure.axes[0].legend()
    figure.supxlabel("time, s", fontsize=10)
    figure.savefig(file, dpi=90)


if __name__ == "__main__":
    Batch("F16Plant", 1)  # so that a first build is not on the clock
    began_s = time.perf_counter()
    flown = recover()
    print(f"Lowest altitude {flown[:, 1].min():.0f} m, at up to {flown[:, 4].max():.1f} g.")
    print(f"{flown[-1, 0]:.0f} s of flight took {time.perf_counter() - began_s:.1f} s.")
    draw(flown, sys.argv[1] if sys.argv[1:] else "dive_recovery.png")
