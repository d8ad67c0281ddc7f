"""The gimbal, the cut-off, the orbit, stages as components and the rail, against closed forms."""

import math

import numpy as np
import pandas as pd
import pytest
from fmpy.validation import validate_fmu
from master import PROJECT
from scipy.integrate import solve_ivp

from aetherion_core import builds, studies
from aetherion_core.components import Stage
from aetherion_core.daveml import Deck
from aetherion_core.errors import AetherionError
from aetherion_core.studies.results.landing import landing_of
from fmus import rocket

GM, ROUND_M = 3.986004418e14, 6_371_007.1809
IN_SPACE = {
    "alt0_m": 9e5,
    "pitch0_deg": 90.0,
    "earth.round": True,
    "earth.still": True,
    "atm.ends_at_86_km": True,
}
SPECIFIC_FORCE = [f"out.specificForce_{axis}_m_s2" for axis in "xyz"]
BOOSTER = {
    "dry_kg": 100.0,
    "propellant_kg": 400.0,
    "thrust_N": 2e4,
    "burn_s": 10.0,
    "length_m": 4.0,
    "diameter_m": 0.5,
}


@pytest.mark.parametrize(
    ("pitch", "yaw"),
    [
        ("ctrl.gimbal_pitch_deg", "ctrl.gimbal_yaw_deg"),
        ("thrust.misalign_pitch_deg", "thrust.misalign_yaw_deg"),
    ],
)
def test_a_turned_nozzle_turns_the_nose_that_way(load, pitch, yaw):
    vehicle, (up, right) = (
        load("TwoStageRocket").start({**IN_SPACE, pitch: 3.0, yaw: -2.0}),
        np.radians([3, -2]),
    )
    force_N = 17e6 * np.array([np.cos(up) * np.cos(right), -np.cos(up) * np.sin(right), np.sin(up)])
    assert vehicle.read(SPECIFIC_FORCE) == pytest.approx(force_N / 314_000)
    expected = np.cross([16.91879 - 35, 0, 0], force_N) / 33_501_637.473461
    assert vehicle.read([f"out.{axis}dot_rad_s2" for axis in "pqr"]) == pytest.approx(expected)
    assert expected[1] > 0 > expected[2]


def test_stage_2_has_its_own_arm_and_the_gimbal_its_rate_and_stops(load):
    vehicle = (
        load("TwoStageRocket")
        .start({**IN_SPACE, "actuators.on": True, "stg2.ignition_time_s": 50.0})
        .step(49.0)
    )
    assert vehicle.set({"ctrl.gimbal_pitch_deg": 30.0}).step(0.1)["out.gimbal_pitch_deg"] == pytest.approx(
        2.0
    )
    assert vehicle.step(0.9)["out.qdot_rad_s2"] == pytest.approx(
        5e6 * math.sin(math.radians(8)) * (10 - 4.79798) / 941_063.76, rel=1e-4
    )


def test_a_gimbal_at_zero_changes_no_bit(load):
    flights = [
        load("TwoStageRocket").start(values).fly(100, 1.0)
        for values in ({}, {"actuators.on": True, "stg1.nozzle_aft_m": 3.0})
    ]
    assert np.array_equal(*flights)


def test_a_cut_off_ends_a_burn_for_good_and_holds_the_next(load, kind):
    vehicle, names = (
        load(kind + "TwoStageRocket").start(IN_SPACE).step(10.0),
        ["out.mass_kg", "out.mdot_kgs", "out.stg1_fuel_used_kg"],
    )
    burnt_kg = vehicle["out.stg1_fuel_used_kg"]
    assert vehicle.set({"ctrl.cutoff": True}).step(5.0).read(names) == pytest.approx([99_000, 0, burnt_kg])
    assert vehicle.set({"ctrl.cutoff": False}).step(5.0)["out.thrust_N"] == 5e6
    mass_kg = vehicle["out.mass_kg"]
    assert mass_kg == pytest.approx(99_000 - 5 * 5e6 / (390 * 9.8066))
    vehicle.set({"ctrl.cutoff": True}).step(1.0).set({"ctrl.cutoff": False}).step(100.0)
    assert vehicle.read(names) == pytest.approx([mass_kg, 0, burnt_kg])


def test_apogee_and_perigee_are_where_a_coast_turns_round(load):
    vehicle = load("TwoStageRocket").start(
        {
            **IN_SPACE,
            "earth.still": False,
            "lat0_deg": 30.0,
            "vEast0_mps": 6e3,
            "vNorth0_mps": 4e3,
            "vDown0_mps": -200.0,
            "ctrl.cutoff": True,
        }
    )
    rows = vehicle.fly(1500, 5.0, ["out.alt_m", "out.apogee_m", "out.perigee_m"])
    assert rows[:, 1] == pytest.approx(rows[:, 0].max(), abs=3) and rows[:, 2] == pytest.approx(
        rows[:, 0].min(), abs=3
    )
    assert load("TwoStageRocket").start({**IN_SPACE, "vDown0_mps": -1.2e4})["out.apogee_m"] == 1e9


@pytest.mark.parametrize("share", [0.0, 0.5, 1.0])
def test_the_inertias_rate_has_its_share(load, share):
    vehicle = load("TwoStageRocket").start({**IN_SPACE, "inertia.rate_share": share, "scale.Iyy": 1.3})
    before = (
        vehicle.set({"ctrl.gimbal_pitch_deg": 0.1})
        .step(1.0)
        .set({"ctrl.gimbal_pitch_deg": 0.0})["out.q_rad_s"]
    )
    inertias = np.interp(
        np.array([1.0, 30.0]) * 17e6 / (360 * 9.8066), [0, 180e3], [33_501_637.47, 10_886_636.57]
    )
    assert vehicle.step(29.0)["out.q_rad_s"] == pytest.approx(
        before * (inertias[0] / inertias[1]) ** share, rel=1e-7
    )


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"dry_kg": 0}, "dry_kg must be a number above zero"),
        ({"length_m": "4"}, "length_m must be a number"),
        ({"thrust_N": -1.0}, "thrust_N must be above zero"),
        ({"thrust_N": math.nan}, "thrust_N must be above zero"),
        ({"isp_s": 250}, "one of burn_s and isp_s"),
        ({"burn_s": None}, "one of burn_s and isp_s"),
        ({"burn_s": 0}, "must be above zero"),
        ({"thrust_N": [(0, 1), (1, 1)]}, "leave out burn_s"),
        ({"thrust_N": [(0, 1), (1,)], "burn_s": None}, "pairs of time and thrust"),
        ({"thrust_N": [(1, 1), (1, 2)], "burn_s": None}, "must rise"),
        ({"thrust_N": [(0, 1), (1, -2)], "burn_s": None}, "not negative"),
        ({"thrust_N": [(0, 0), (1, 0)], "burn_s": None}, "some impulse"),
        ({"dry_cg_m": 5.0}, "from 0 to its length"),
        ({"propellant_inertia_kg_m2": (9.0, 1.0)}, "at most twice"),
    ],
)
def test_a_bad_stage_is_refused_at_its_line(changes, message):
    with pytest.raises(AetherionError, match=rf"test_rocket_guidance.py:\d+: a Stage's .*{message}"):
        Stage(**{**BOOSTER, **changes})


def test_a_bad_stack_is_refused():
    stage = Stage(**BOOSTER)
    for stages, message in (
        ((), "from 1 to 20"),
        ((stage, "upper"), "from 1 to 20"),
        ((stage, stage), "one place"),
    ):
        with pytest.raises(AetherionError, match=message):
            rocket("Stack", *stages)


def test_a_stages_propellant_follows_its_impulse():
    curve = np.array([(0.5, 900.0), (2.0, 1200.0), (5.0, 300.0)])
    stage = Stage(**{**BOOSTER, "thrust_N": curve, "burn_s": None, "propellant_cg_m": 3.0})
    times_s = np.linspace(0, 5, 5001)
    thrusts_N = np.interp(times_s, [0, *curve[:, 0]], [0, *curve[:, 1]])
    for end in np.random.default_rng(4).integers(1, 5000, 10):
        stage.dropped, stage.burning, stage.burnt = 0.0, 1.0, times_s[end] / 5
        stage.number = 0
        stage.evaluate()
        left_kg = 400 * (1 - np.trapezoid(thrusts_N[: end + 1]) / np.trapezoid(thrusts_N))
        cg_m = (100 * 2.0 + left_kg * 3.0) / (100 + left_kg)
        pitch = (100 + left_kg) * (0.25 / 16 + 16 / 12) + 100 * (cg_m - 2) ** 2 + left_kg * (cg_m - 3) ** 2
        found = [stage.thrust_N, stage.mass_kg, -stage.cg_m[0], stage.inertia_kg_m2[1][1]]
        assert found == pytest.approx([thrusts_N[end], 100 + left_kg, cg_m, pitch])


@pytest.mark.release
def test_three_stages_fly_as_scipy_has_them_and_a_rail_holds_them(load, resources, tmp_path):
    curve = [(0.0, 0.0), (2.0, 6e4), (8.0, 4e4), (9.0, 0.0)]
    stages = (
        Stage(**{**BOOSTER, "thrust_N": curve, "burn_s": None}),
        Stage(**BOOSTER),
        Stage(**{**BOOSTER, "burn_s": None, "isp_s": 280.0, "propellant_kg": 50.0}),
    )
    system = rocket("Three", *stages, aero=Deck(resources / "twostage_aero.dml"), reference_m=7.0)
    archive = builds.build_system(system, tmp_path)
    assert validate_fmu(str(archive)) == []
    times_s = np.linspace(0, 9, 90_001)
    thrusts_N = np.interp(times_s, *np.transpose(curve))
    spent, last_s = np.cumsum(thrusts_N) - thrusts_N / 2, 50 * 280 * 9.80665 / 2e4
    legs = [  # each one's end, thrust and mass
        (
            9.0,
            lambda t: (
                np.interp(t, times_s, thrusts_N),
                1150 - 400 * np.interp(t, times_s, spent) / spent[-1],
            ),
        ),
        (12.0, lambda t: (0.0, 650.0)),
        (22.0, lambda t: (2e4, 650 - 40 * (t - 12))),
        (22 + last_s, lambda t: (2e4, 150 - 50 * (t - 22) / last_s)),
        (40.0, lambda t: (0.0, 100.0)),
    ]
    state, from_s = [9e5, 10.0], 0.0
    for to_s, leg in legs:
        slope = lambda t, y, leg=leg: [y[1], np.divide(*leg(t)) - GM / (ROUND_M + y[0]) ** 2]  # noqa: E731
        state, from_s = solve_ivp(slope, (from_s, to_s), state, rtol=1e-11, atol=1e-9).y[:, -1], to_s
    space = {**IN_SPACE, "vDown0_mps": -10.0, "stg2.ignition_time_s": 12.0}
    for step_s in (0.02, 8.0):
        vehicle = load(archive).start(space).step(step_s, round(40 / step_s))
        assert vehicle.read(["out.alt_m", "out.altRate_m_s"]) == pytest.approx(state, abs=0.01)
        assert vehicle.read(["out.stages_dropped", "out.mass_kg", "stg1.left_kg"]).tolist() == [2, 100, 0]

    vehicle = load(archive).start(
        {"rail.length_m": 6.0, "pitch0_deg": 80.0, "wind.north_mps": 8.0, "lat0_deg": 50.0}
    )
    assert vehicle.step(0.3)["out.alt_m"] == pytest.approx(0, abs=1e-8)  # the thrust is below the weight
    assert np.linalg.norm(vehicle.read(SPECIFIC_FORCE)) == pytest.approx(9.8107, abs=1e-3)
    while not vehicle["out.rail_exit_m_s"]:
        assert vehicle["out.pitch_rad"] == pytest.approx(math.radians(80), abs=1e-6)
        vehicle.step(0.001)
    assert vehicle["out.alt_m"] == pytest.approx(6 * math.sin(math.radians(80)), abs=0.03)
    assert vehicle["out.rail_exit_m_s"] == pytest.approx(
        vehicle["out.altRate_m_s"] / math.sin(math.radians(80)), abs=0.05
    )
    with vehicle.refused("starts at rest"):
        load(archive).start({"rail.length_m": 6.0, "vDown0_mps": -1.0})


@pytest.mark.release
def test_the_guided_ascent_is_within_5_km_in_200_runs(tmp_path):
    runs = studies.sweep(PROJECT / "examples" / "guided_ascent.toml", 200, tmp_path, seed=20).runs
    assert runs["out.apogee_m:final"].to_numpy() == pytest.approx(400e3, abs=5e3)
    assert runs["out.perigee_m:final"].to_numpy() == pytest.approx(200e3, abs=5e3)
    assert (runs["out.pitch_rad:max"] == math.pi / 2).all() and runs["scale.thrust"].std() > 0.005


@pytest.mark.release
def test_the_sounding_rockets_sweep_has_its_ellipse(tmp_path):
    result = studies.sweep(PROJECT / "examples" / "sounding_rocket.toml", 60, tmp_path)
    assert result.judgement.passed and result.landing.count == 60 and 300 < result.landing.minor_m < 1200
    assert str(result.landing) in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(("latitude_deg", "longitude_deg"), [(0.0, 180.0), (60.0, -20.0)])
def test_the_ellipse_is_that_of_the_draws(latitude_deg, longitude_deg):
    along, across = np.random.default_rng(3).normal(0, [[900], [200]], (2, 20_000))
    north_m, east_m = (
        along * math.cos(2.0) - across * math.sin(2.0),
        along * math.sin(2.0) + across * math.cos(2.0),
    )
    per_degree_m = {0.0: (110_574, 111_320), 60.0: (111_412, 55_800)}[latitude_deg]
    longitudes = (longitude_deg + east_m / per_degree_m[1] + 180) % 360 - 180
    landing = landing_of(
        pd.DataFrame(
            {"impact.lat_deg": latitude_deg + north_m / per_degree_m[0], "impact.lon_deg": longitudes}
        )
    )
    assert [landing.major_m, landing.minor_m, landing.azimuth_deg] == pytest.approx(
        [900, 200, math.degrees(2)], rel=0.015
    )
    reach_m = (landing.outline(0.95)[0].max() - latitude_deg) * per_degree_m[0]
    assert reach_m == pytest.approx(2.4477 * north_m.std(), rel=0.02)
