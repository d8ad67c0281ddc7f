"""Far from the default flight: long flights in wind, full stick, and flight backwards."""

import numpy as np
import pytest
from master import CONTROLS

from aetherion_core.dynamics.rotations import carried

WIND = ["out.wind_north_m_s", "out.wind_east_m_s", "out.wind_down_m_s"]


@pytest.mark.parametrize("latitude_deg", [36.0, 89.5])
def test_a_level_wind_stays_level(load, latitude_deg):
    flight = {"lat0_deg": latitude_deg, "heading0_deg": 0}
    plant, calm = (
        load("F16Plant").start({**flight, "wind.north_mps": speed}).step(600.0) for speed in (30, 0)
    )
    north, east, down = plant.read(WIND)
    assert np.hypot(north, east) == pytest.approx(30) and abs(down) < 1e-5
    assert plant["out.alt_m"] == pytest.approx(calm["out.alt_m"], abs=2)


def test_the_carried_wind_is_finite_at_the_antipode():
    for offset in (0.0, 1e-200, 1e-9, 0.3):
        target = (np.sin(offset), 0.0, -np.cos(offset))
        assert np.linalg.norm(carried((3.0, 4.0, 12.0), (0.0, 0.0, 1.0), target)) == pytest.approx(13)


def test_surfaces_stop_at_their_travel(load):
    plant, loads = load("F16Plant").start(), ["out.aero_Mx_Nm", "out.aero_My_Nm", "out.aero_Mz_Nm"]
    at_the_stops = plant.set(dict(zip(CONTROLS[:3], (-25, 21.5, -30), strict=True))).read(loads)
    assert np.array_equal(
        plant.set(dict(zip(CONTROLS[:3], (-90, 90, -90), strict=True))).read(loads), at_the_stops
    )
    assert plant.read(["out.el_deg", "out.ail_deg", "out.rdr_deg"]).tolist() == [-25, 21.5, -30]


def test_the_loads_are_continuous_in_flight_exactly_backwards(load):
    plant = load("F16Plant").enter({"start.trimmed": False, "beta0_deg": 5})
    names = [f"out.aero_{load}" for load in ("Fx_N", "Fz_N", "My_Nm", "Mz_Nm")]
    for one, other in ((180, -180 + 1e-7), (90, 90 + 1e-7), (-90, -90 - 1e-7)):
        assert plant.set({"alpha0_deg": one}).read(names) == pytest.approx(
            plant.set({"alpha0_deg": other}).read(names), abs=0.1
        )


@pytest.mark.parametrize("seed", range(6))
def test_an_unstable_aircraft_under_random_full_stick_never_stalls_the_solver(load, seed):
    plant = load("F16Plant").start({"xcg_from_ac_ft": 0, "alt0_ft": 40_000, "vt0_fps": 800})
    random = np.random.default_rng(seed)
    for _ in range(60):
        controls = random.choice([-1, 1], 4) * [25, 21.5, 30, 50] + [0, 0, 0, 50]
        assert np.isfinite(plant.set(dict(zip(CONTROLS, controls, strict=True))).step(0.1, 10).read()).all()
