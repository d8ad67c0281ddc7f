"""Wind and the standard's turbulence, through the built archives, against MIL-F-8785C's formulas."""

import numpy as np
import pytest
from master import TURBULENCE

from aetherion_core import studies
from aetherion_core.environment import intensity
from aetherion_core.errors import AetherionError
from aetherion_core.studies import Scenario, run

FOOT_M, KNOT_M_S = 0.3048, 1852 / 3600
WIND = [f"out.wind_{way}_m_s" for way in ("north", "east", "down")]
GUSTS = [f"out.gust_{axis}_m_s" for axis in "uvw"]


def low(severity, height_ft):
    base, sigma = 0.177 + 0.000823 * height_ft, 1.5 * severity * KNOT_M_S
    return [sigma / base**0.4] * 2 + [sigma], FOOT_M * np.array([height_ft / base**1.2] * 2 + [height_ft])


@pytest.mark.parametrize(
    ("severity", "height_ft", "expected"),
    [
        (1, -50, low(1, 10)),
        (3, 999.99, low(3, 999.99)),
        (2, 1500, ([(3 * KNOT_M_S + 9.725 * FOOT_M) / 2] * 3, [1375 * FOOT_M] * 3)),
        (1, 20_000, ([3.65 * FOOT_M] * 3, [1750 * FOOT_M] * 3)),
        (3, 1e6, ([5.1 * FOOT_M] * 3, [1750 * FOOT_M] * 3)),
    ],
)
def test_the_standards_figures(severity, height_ft, expected):
    assert np.array(intensity.at_height(severity, height_ft * FOOT_M)) == pytest.approx(np.array(expected))


@pytest.mark.parametrize(
    ("severity", "height_ft", "expected"),
    [(2, 300, low(2, 300)), (3, 7500, ([23.6 * FOOT_M] * 3, [1750 * FOOT_M] * 3))],
)
def test_variance_and_correlation_follow_the_height_above_the_ground(load, severity, height_ft, expected):
    """The aircraft is put back at its start each time, with another seed, so that it keeps its height."""
    start = {"alt0_ft": 9000, "ground.elevation_m": (9000 - height_ft) * FOOT_M, "turb.severity": severity}
    start.update({} if height_ft > 1000 else {"vt0_fps": 800})
    flights = np.array([
        run(Scenario("F16Plant", "", 12.0, 0.05, 0.25, {**start, "turb.seed": seed}, outputs=(*GUSTS, "out.vt_m_s"))).to_numpy()
        for seed in range(400)
    ])[:, 24 if height_ft > 1000 else 8 : 49 if height_ft > 1000 else 25]  # fmt: skip
    gusts, (sigmas, lengths) = flights[:, :, 1:4], np.array(expected)
    assert gusts.std(axis=(0, 1)) == pytest.approx(sigmas, rel=0.07)
    apart = 0.25 * flights[:, :, 4].mean() / lengths
    exact = np.exp(-apart) * (1 - np.array([0, 0.5, 0.5]) * apart)
    found = (gusts[:, 1:] * gusts[:, :-1]).mean(axis=(0, 1)) / gusts.var(axis=(0, 1))
    assert 1 - found == pytest.approx(1 - exact, rel=0.15)


def test_the_rocket_meets_gusts_that_die_out_above_the_weather():
    rows = run("nasa-17", {"turb.severity": 2, "duration_s": 60})
    is_high = rows["out.alt_m"] > 66_000 * FOOT_M
    assert rows[GUSTS][~is_high].std().min() > 0.5 and not rows[GUSTS][is_high].to_numpy().any()
    assert rows["out.beta_deg"][500:].abs().max() > 0.05


def test_branches_from_one_checkpoint_meet_other_gusts(load):
    plant = load("F16Plant").start(TURBULENCE).step(0.02, 200)
    saved, before = plant.checkpoint(), plant.read(GUSTS)
    same, other, again = (
        plant.restore(saved, 4.0).set({"turb.seed": s}).fly(200, names=GUSTS) for s in (1, 2, 2)
    )
    assert (other == again).all() and np.abs(other - same).max() > 1
    assert np.abs(other[0] - before).max() < 1  # the gust goes on from where it was


@pytest.mark.parametrize(("height_ft", "roughness_ft"), [(1, 2), (20, 2), (200, 0.15), (3000, 2)])
def test_logarithmic_shear_and_the_trim_in_it(load, height_ft, roughness_ft):
    shear = {
        "wind.shear.north_mps": -8,
        "wind.shear.east_mps": 3,
        "wind.shear.roughness_m": roughness_ft * FOOT_M,
    }
    plant = load("F16Plant").start(
        {**shear, "alt0_ft": 1000 + height_ft, "ground.elevation_m": 1000 * FOOT_M}
    )
    factor = np.log(np.clip(height_ft, 3, 1000) / roughness_ft) / np.log(20 / roughness_ft)
    assert plant.read(WIND) == pytest.approx([-8 * factor, 3 * factor, 0], abs=1e-5)
    assert plant.step(1, 3).read(["out.vt_m_s", "out.height_m"]) == pytest.approx(
        [565.685 * FOOT_M, height_ft * FOOT_M], abs=0.01
    )


def test_a_descent_through_shear_starts_at_a_steady_airspeed(load):
    plant = load("F16Plant").start(
        {"wind.shear.north_mps": -12, "alt0_ft": 200, "gamma0_deg": -3, "keas0_kt": 180}
    )
    assert abs(plant.step(0.1)["out.keas_kt"] - 180) < 1e-3  # the shear alone would take 0.04 kt


@pytest.mark.parametrize("step_s", [0.01, 0.3])
def test_the_discrete_gust_builds_up_over_the_distance_flown(load, step_s):
    gust = {"wind.gust.w_mps": -5, "wind.gust.length_m": 300, "wind.gust.time_s": 0.123}
    rows = load("F16Plant").start(gust).fly(round(3 / step_s), step_s, [*WIND, "out.vt_m_s"])
    times_s = step_s * np.arange(1, len(rows) + 1)
    flown_m = np.maximum(times_s - 0.123, 0) * rows[:, 3].mean()
    exact = 2.5 * (1 - np.cos(np.pi * np.minimum(flown_m / 300, 1)))
    assert np.linalg.norm(rows[:, :3], axis=1) == pytest.approx(exact, abs=0.01) and rows[-1, 2] < -4.9


def test_wind_inputs_are_trimmed_in_and_act_at_once(load, kind):
    plant = load(kind + "F16Plant").start({"wind.input_east_mps": 25})
    assert plant.step(1, 5).read(["out.vt_m_s", "out.beta_deg"]) == pytest.approx(
        [565.685 * FOOT_M, 0], abs=0.02
    )
    assert plant.set({"wind.input_down_mps": -3}).read(WIND) == pytest.approx([0, 25, -3], abs=1e-5)


def test_a_wind_that_is_set_between_the_ticks_of_a_law_acts_from_then(load):
    def sink_m_s(set_s, down_m_s):
        loop = load("F16ClosedLoop").start({"control.period_s": 0.02}).step(set_s)
        return loop.set({"wind.input_down_mps": down_m_s}).step(0.019 - set_s)["out.v_down_m_s"]

    late, early = (sink_m_s(set_s, -10) - sink_m_s(set_s, 0) for set_s in (0.014, 0.009))
    assert late / early == pytest.approx(0.5, abs=0.02)


def test_the_response_to_wind_in_a_linear_model():
    linear = studies.linearize({"heading0_deg": 0}, wind=True)
    assert linear.inputs[4:] == [f"wind.input_{way}_mps" for way in ("north", "east", "down")]
    assert linear.D[linear.outputs.index("out.vt_m_s"), 4] == pytest.approx(-1, abs=1e-5)


@pytest.mark.parametrize(
    ("values", "phrase"),
    [
        ({"turb.severity": 1, "turb.sigma_w_mps": 1}, "not both"),
        ({"turb.severity": 1, "turb.L_u_m": 100}, "not both"),
        ({"wind.profile.levels": 2}, "alt_m[1] is 0 m, which is not above"),
        ({"wind.profile.east_mps[7]": 2}, "while wind.profile.levels is 0"),
    ],
)
def test_settings_that_conflict_are_refused(load, values, phrase):
    plant = load("TwoStageRocket").enter(values)
    with plant.refused(phrase):
        plant.fmu.exitInitializationMode()


def with_sounding(folder, text, model="TwoStageRocket"):
    (folder / "balloon.csv").write_text(text)
    (folder / "flight.toml").write_text(f'model = "{model}"\nduration_s = 40\nsounding = "balloon.csv"')
    return studies.load_scenario(folder / "flight.toml")


@pytest.mark.parametrize(("count", "tolerance_m_s"), [(250, 1e-5), (6000, 0.2)])
def test_a_launch_meets_the_winds_of_a_sounding(tmp_path, caplog, count, tolerance_m_s):
    altitudes_m = np.linspace(0, 30_000, count)
    north, east = 20 * np.sin(altitudes_m / 900), altitudes_m / 1000 + np.cos(altitudes_m / 300)
    table = "\n".join(f"{a},{n},{e}" for a, n, e in zip(altitudes_m, north, east, strict=True))
    rows = run(with_sounding(tmp_path, f"alt_m,north_mps,east_mps\n{table}"))
    for port, column in zip(WIND, (north, east, 0 * east), strict=True):
        exact = np.interp(rows["out.alt_m"], altitudes_m, column)
        assert rows[port].to_numpy() == pytest.approx(exact, abs=tolerance_m_s)
    assert ("6,000 levels" in caplog.text) == (count > 256) and rows["out.alt_m"].max() > 30_000


@pytest.mark.parametrize(
    "text",
    [
        "Altitude [km];Wind speed (m/s);Wind direction [deg]\n0;5;90\n1,5;10;180\n",
        "Launch site, 12Z\n\nPRES,HGHT,TEMP,DRCT,SKNT\nhPa,m,C,deg,knot\n1020,-20,,,\n900,1500,x,180,19.438445\n1,0,,90,9.719222",
        "time,geopotential height_m,wind direction_degree,wind speed_m/s\n12:00,0,90,5\n12:05,1500,180,10\n",
        ",height_ft,u_m_s,v_m_s\n0,0,-5,0\n1,0,-5,0\n2,4921.26,0,10\n",
        "alt_m north_mps east_mps\n0 0 -5\n1500 10 0\n",
    ],
)
def test_soundings_as_they_are_saved(tmp_path, text):
    values = list(with_sounding(tmp_path, text).parameters.values())
    assert values == pytest.approx([2, 0, 1500, 0, 10, -5, 0], abs=1e-4)


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("alt_m,speed_mps\n0,1", "1: no header row with altitude"),
        ("alt,north_mps,east_mps\n0,1,1", "altitude has no unit"),
        ("alt_m,speed [kg],dir\n0,1,1", "speed is in kg"),
        ("alt_m,speed_kt,dir\n0,1,1\n5,-9999,-9999", "3: speed cannot be -9999"),
        ("alt_m,speed_kt,dir\n0,1,1\n5,,20", "3: speed is empty"),
        ("alt_m,speed_kt,dir\n0,1,1\n0,2,1", "3: line 2 has another wind"),
        ("HGHT_M DWPT DRCT SKNT\n0 1 1 1\n5 20 3", "3: a cell is missing"),
    ],
)
def test_a_bad_sounding_is_explained(tmp_path, text, phrase):
    with pytest.raises(AetherionError, match=f"balloon.csv:.*{phrase}"):
        with_sounding(tmp_path, text)
