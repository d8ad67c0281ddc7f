"""NASA's cases 11 to 17, flown by FMPy on the built archives."""

import math
import os

import pandas as pd
import pytest
from master import WiredPair, equivalent_airspeed_kt

from aetherion_core.studies import load_scenario
from aetherion_core.studies.scenario.file import NASA_CASES
from aetherion_core.studies.validation import comparison as validation

RECORDED = ["out.alt_m", "out.lat_deg", "out.lon_deg", "out.yaw_rad", "out.pitch_rad", "out.roll_rad"]
RECORDED += ["out.v_north_m_s", "out.v_east_m_s", "out.v_down_m_s"]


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


@pytest.mark.parametrize("case", NASA_CASES)
def test_case_is_within_tolerance(load, kind, case, release_unless):
    release_unless(not kind or case in ("nasa-11", "nasa-17"))
    scenario = load_scenario(case)
    plant = load(kind + scenario.model.replace("ClosedLoop", "Plant"))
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
        assert len(results) == 6
        assert [result for result in results if not result[1] <= result[2]] == []


@pytest.mark.parametrize("case", NASA_CASES)
def test_the_check_points_are_nasas(nasa_folder, case):
    whole = validation.references(case, nasa_folder)
    for sim, points in validation.references(case).items():
        assert len(points) == 12
        assert points.to_numpy() == pytest.approx(whole[sim].loc[points.index].to_numpy(), abs=6e-4)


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


def test_moments_are_about_the_decks_reference_centre(load):
    plant = load("F16Plant").start()
    assert plant["out.aero_My_Nm"] == pytest.approx(31_300, rel=2e-3)
    assert plant["out.aero_My_Nm"] == pytest.approx(-plant["out.aero_Fz_N"] * 1.132 * 0.3048, rel=1e-6)
