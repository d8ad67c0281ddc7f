"""NASA's sphere and brick (cases 1 to 10 of NASA/TM-2015-218675), flown by the core.

Each quantity must stay as close to one of NASA's sims 04 and 06 as those are to each other.
"""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from bodies import Body, Solid

from aetherion_core.environment.earth import ROTATION_RAD_S
from aetherion_core.vectors import ZERO

FT, SLUG = 0.3048, 14.593902937206364
COLUMNS = ["altitudeMsl_ft", "latitude_deg", "longitude_deg", *(f"feVelocity_ft_s_{axis}" for axis in "XYZ")]
COLUMNS += [
    f"{name}_{turn}"
    for name in ("eulerAngle_deg", "bodyAngularRateWrtEi_deg_s")
    for turn in ("Roll", "Pitch", "Yaw")
]
FT_PER_DEG = 365_000
PRINTED_DIGITS = 1e-11 * np.array([30_000, 1000, 100, 10])  # sim 04 has twelve


def sphere(drag_coefficient):
    return Solid(SLUG, np.eye(3) * 3.6 * SLUG * FT**2, drag_area_m2=drag_coefficient * 0.1963495 * FT**2)


def brick(damping):
    lengths = np.array([0.33333, 0.66667, 0.33333]) * FT
    inertia = np.diag([0.00189422, 0.006211019, 0.007194665]) * SLUG * FT**2
    return Solid(0.155404754 * SLUG, inertia, damping_m4=damping * 0.22222 * FT**2 * lengths**2)


DROP = {"altitude_m": 30_000 * FT, "rates": ZERO}
TUMBLE = {**DROP, "rates": np.radians([10, 20, 30])}
CASES = {
    1: (sphere(0.0), DROP),
    2: (brick(0.0), TUMBLE),
    3: (brick(-1.0), TUMBLE),
    6: (sphere(0.1), DROP),
    7: (sphere(0.1), {**DROP, "wind_ned": (0, 20 * FT, 0)}),
    9: (
        sphere(0.1),
        {
            "altitude_m": 0,
            "rates": (0, -ROTATION_RAD_S, 0),
            "velocity_ned": (0, 1000 * FT, -1000 * FT),
            "euler": (0, 0, np.pi / 2),
        },
    ),
    10: (
        sphere(0.1),
        {"altitude_m": 0, "rates": (ROTATION_RAD_S, 0, 0), "velocity_ned": (1000 * FT, 0, -1000 * FT)},
    ),
}


def distances(a, b):
    """The largest separation in position (ft), velocity, attitude and rates."""
    difference = (a - b).to_numpy() * [1, FT_PER_DEG, FT_PER_DEG, *[1] * 9]
    difference[:, 6:9] -= 360 * np.rint(difference[:, 6:9] / 360)
    return np.linalg.norm(difference.reshape(-1, 4, 3), axis=2).max(axis=0)


@pytest.mark.parametrize(
    ("case", "tolerance"),
    [*((case, None) for case in CASES), *(pytest.param(c, 1e-13, marks=pytest.mark.release) for c in (2, 3))],
)
def test_case_is_as_close_as_nasas_own_runs(case, tolerance, release_unless):
    release_unless(case != 2)
    solid, start = CASES[case]
    settings = {"solver.rel_tol": tolerance, "solver.abs_tol": 1e-30} if tolerance else {}
    model, rows = Body(solid, **start, settings=settings), []
    for second in range(30):
        assert not model.advance(float(second), 1.0)
        altitude_m, place, velocity, euler = model.observed()
        rows.append(
            [
                altitude_m / FT,
                *np.degrees(place),
                *velocity / FT,
                *np.degrees([*euler, *model.motion[3]]),
            ]
        )
    ours = pd.DataFrame(rows, index=np.arange(1.0, 31.0), columns=COLUMNS)

    if folder := os.environ.get("AETHERION_NASA_FILES"):
        files = [
            pd.read_csv(next(Path(folder).rglob(f"Atmos_{case:02}_sim_{sim}.csv"))) for sim in ("04", "06")
        ]
    else:
        points = pd.read_csv(Path(__file__).parent / "data" / "nasa_body_points.csv", comment="#")
        files = [rows for _, rows in points[points["case"] == case].groupby("sim")]
    sims = [table.set_index(table["time"].round(3))[COLUMNS] for table in files]
    sims = [sim.loc[sim.index.intersection(ours.index)] for sim in sims]
    ours = ours.loc[sims[0].index]
    error, spread = np.minimum(*(distances(ours, sim) for sim in sims)), distances(*sims) + PRINTED_DIGITS
    # In body axes a tumble leaks into the velocity, by about the solver's tolerance. NASA's bricks agree in
    # their fall to 2e-7 ft/s, which is finer than the default, so the fall is compared at the tighter one.
    compared = slice(2, 4) if case in (2, 3) and not tolerance else slice(4)
    assert (error <= spread)[compared].all(), (error, spread)
