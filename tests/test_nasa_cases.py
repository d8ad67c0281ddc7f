"""NASA's cases, flown by FMPy on the built archives."""

import math
import os

import pandas as pd
import pytest
from master import WiredPair, equivalent_airspeed_kt

from aetherion_core.daveml import Deck, load_inertia
from aetherion_core.studies import load_scenario
from aetherion_core.studies.models import built_in_archives
from aetherion_core.studies.scenario.file import NASA_CASES
from aetherion_core.studies.validation import comparison as validation

RECORDED = ["out.alt_m", "out.lat_deg", "out.lon_deg", "out.yaw_rad", "out.pitch_rad", "out.roll_rad"]
RECORDED += [
    "out.v_north_m_s",
    "out.v_east_m_s",
    "out.v_down_m_s",
    "out.p_rad_s",
    "out.q_rad_s",
    "out.r_rad_s",
]


def own_parameters(scenario, master):
    own = {name: value for name, value in scenario.parameters.items() if name in master.variables}
    return {
        name: bool(value) if master.variables[name].type == "Boolean" else value
        for name, value in own.items()
    }


def closed_loop_steps(scenario, plant, autopilot):
    """Takes one step of the two FMUs each time that it is advanced."""
    held = {
        "cmd.altCmd_ft": plant["alt0_ft"],
        "cmd.keasCmd_kt": equivalent_airspeed_kt(plant),
        "cmd.latOffset_ft": 0.0,
    }
    pair, asked, right_ft = (
        WiredPair(plant, autopilot.start({**own_parameters(scenario, autopilot), **held})),
        {},
        0.0,
    )
    while True:
        for command in scenario.commands:
            if abs(plant.time_s - command.time_s) < scenario.step_s / 2:
                asked = {
                    name: value + (held[name] if command.relative else 0)
                    for name, value in command.values.items()
                }
                autopilot.set(asked)
        if scenario.track_course_deg is not None:
            autopilot.set({"cmd.latOffset_ft": right_ft + asked.get("cmd.latOffset_ft", 0.0)})
            course, (north, east) = math.radians(scenario.track_course_deg), plant.read(RECORDED[6:8])
            right_ft += scenario.step_s * (east * math.cos(course) - north * math.sin(course)) / 0.3048
        yield pair.step(scenario.step_s)


@pytest.mark.parametrize(
    ("kind", "case"),
    [
        (kind, case)
        for kind in ("", "pythonfmu/")
        for case in NASA_CASES
        if not (kind and case in validation.BODY_CASES)
    ],
)
def test_case_is_within_tolerance(load, kind, case, release_unless):
    release_unless(not kind or case in ("nasa-11", "nasa-17"))
    scenario = load_scenario(case)
    model = scenario.model.replace("ClosedLoop", "Plant")
    plant = load(built_in_archives([model])[0] if case in validation.BODY_CASES else kind + model)
    plant.start(own_parameters(scenario, plant))
    if scenario.model == "F16ClosedLoop":
        steps = closed_loop_steps(scenario, plant, load(kind + "F16Autopilot"))
    else:
        steps = iter(lambda: plant.step(scenario.step_s), None)
    rows = [[0.0, *plant.read(RECORDED)]]
    for _ in range(round(scenario.duration_s / 0.1)):
        for _ in range(round(0.1 / scenario.step_s)):
            next(steps)
        rows.append([plant.time_s, *plant.read(RECORDED)])
    ours = validation.in_nasa_units(pd.DataFrame(rows, columns=["time", *RECORDED]))
    for folder in {None, os.environ.get("AETHERION_NASA_FILES") or None}:
        results = list(validation.compare(case, ours, validation.references(case, folder)))
        assert len(results) == (4 if case in validation.BODY_CASES else 2 if "sim05" in case else 6)
        assert [result for result in results if not result[1] <= result[2]] == []


@pytest.mark.parametrize("case", NASA_CASES)
def test_the_check_points_are_nasas(nasa_folder, case):
    whole = validation.references(case, nasa_folder)
    for sim, points in validation.references(case).items():
        assert len(points) == (3 if case in validation.BODY_CASES else 8 if "sim05" in case else 12)
        assert points.to_numpy() == pytest.approx(
            whole[sim].loc[points.index].to_numpy(), abs=0.02 if "sim05" in case else 6e-4
        )


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ({}, (2.63894, -3.23276, 13.8738)),
        ({"vt0_fps": 2000, "alt0_ft": 30013}, (-0.74158, -1.52786, 91.0658)),
    ],
)
def test_trim_matches_a_trial_implementation(load, parameters, expected):
    """The figures are from a separate implementation of the same decks, not from NASA."""
    plant = load("F16Plant").start(parameters)
    assert plant.read(["trim.alpha_deg", "trim.el_deg", "trim.pwr_pct"]) == pytest.approx(expected, rel=1e-5)
    assert plant.read(["out.alpha_deg", "ctrl.el_deg", "ctrl.pwr_pct"]) == pytest.approx(expected, rel=1e-5)


def test_over_a_round_still_earth_an_orbit_is_keplers(load):
    radius_m = 6_371_007.1809 + 9e5
    speed_m_s = math.sqrt(3.986004418e14 / radius_m)
    start = {"alt0_m": 9e5, "vNorth0_mps": 0.6 * speed_m_s, "vEast0_mps": 0.8 * speed_m_s, "scale.Cdrag": 0.0}
    sphere = load(built_in_archives(["Sphere"])[0]).start({**start, "earth.round": True, "earth.still": True})
    rows = sphere.fly(4, math.tau * radius_m / speed_m_s / 4, RECORDED[:3])
    peak_deg = math.degrees(math.asin(0.6))
    assert rows[:, 0] == pytest.approx(9e5, abs=0.1)
    assert rows[:, 1] == pytest.approx([peak_deg, 0, -peak_deg, 0], abs=1e-5)


def test_over_a_still_earth_a_trim_along_the_equator_stays_level_and_the_sensors_agree(load):
    start = {"lat0_deg": 0.0, "heading0_deg": 90.0, "earth.round": True, "earth.still": True}
    plant = load("F16ClosedLoop").start({**start, "control.on_sensors": True, "imu.grade": 0})
    assert plant["out.q_rad_s"] == pytest.approx(-plant["out.vt_m_s"] / (6_371_007.1809 + plant["out.alt_m"]))
    assert plant.step(30.0)["out.alt_m"] == pytest.approx(10_013 * 0.3048, abs=8)


def test_the_default_build_leaves_the_bodies_out(dist):
    assert not {"Sphere.fmu", "Brick.fmu"} & {path.name for path in dist.iterdir()}


@pytest.mark.parametrize(("ours", "theirs"), [("sphere", "cannonball"), ("brick", "brick")])
def test_the_bodies_decks_give_what_nasas_do(resources, nasa_file, ours, theirs):
    assert load_inertia(resources / f"{ours}_inertia.dml") == load_inertia(nasa_file(f"{theirs}_inertia.dml"))
    first, second = Deck(resources / f"{ours}_aero.dml"), Deck(nasa_file(f"{theirs}_aero.dml"))
    names = ["CD", "CL", "CY", "Cl", "Cm", "Cn"]
    for flight in ([0.1, 1.0, -2.0, 3.0], [400.0, -0.3, 0.2, 0.1]):
        given = (dict(zip(deck.inputs, flight, strict=False)) for deck in (first, second))
        assert first.evaluate(next(given), names) == pytest.approx(second.evaluate(next(given), names))
    assert first.value("S") == second.value("SWING")


def test_moments_are_about_the_decks_reference_centre(load):
    plant = load("F16Plant").start()
    assert plant["out.aero_My_Nm"] == pytest.approx(31_300, rel=2e-3)
    assert plant["out.aero_My_Nm"] == pytest.approx(-plant["out.aero_Fz_N"] * 1.132 * 0.3048, rel=1e-6)
