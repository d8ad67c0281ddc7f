"""Our own law, in the built F16ClosedLoop, over the envelope."""

import numpy as np
import pytest
from master import PROJECT

from aetherion_core import studies
from aetherion_core.errors import AetherionError
from aetherion_core.studies import Command, Scenario

FOOT_M = 0.3048
SURFACES = ["out.el_deg", "out.ail_deg", "out.rdr_deg"]
OUTPUTS = (
    "out.alt_m",
    "out.keas_kt",
    "out.course_deg",
    "out.nz_g",
    "out.alpha_deg",
    "cmd.latOffset_ft",
    *SURFACES,
)
GUSTY = {f"turb.sigma_{axis}_mps": 1.5 for axis in "uvw"}


def fly(start, commands=None, duration_s=300.0, step_s=0.1, **more):
    later = (Command(10.0, commands),) if commands else ()
    return studies.run(
        Scenario("F16ClosedLoop", "", duration_s, step_s, None, start, later, outputs=OUTPUTS, **more)
    )


def errors(rows, altitude_ft, speed_kt, course_deg):
    """Over the last 30 s, as shares of 5 ft, 1 kt and 0.5 deg."""
    last = rows[rows["time"] >= rows["time"].iloc[-1] - 30]
    course = (last["out.course_deg"] - course_deg + 180) % 360 - 180
    return np.abs(
        [(last["out.alt_m"] / FOOT_M - altitude_ft) / 5, last["out.keas_kt"] - speed_kt, course / 0.5]
    ).max()


def trimmable(random, cg):
    while True:
        altitude_ft = random.choice([300, 45_000, *random.uniform(300, 45_000, 2)])
        flight = {
            "alt0_ft": altitude_ft,
            "keas0_kt": random.choice([160, 730, *random.uniform(160, 730, 2)]),
            **cg,
        }
        try:
            studies.trim(flight)
            return flight
        except AetherionError:
            continue


@pytest.mark.parametrize(
    "seed", [*range(4), *(pytest.param(n, marks=pytest.mark.release) for n in range(4, 60))]
)
def test_from_any_trim_to_any_other(seed):
    random = np.random.default_rng(seed)
    cg = {"xcg_from_ac_ft": random.choice([0, 1.132, random.uniform(0, 1.132)])}
    start, (altitude_ft, speed_kt, _) = trimmable(random, cg), trimmable(random, cg).values()
    heading_deg, course_deg = random.uniform(-180, 180, 2)
    commands = {"cmd.altCmd_ft": altitude_ft, "cmd.keasCmd_kt": speed_kt, "cmd.baseChiCmd_deg": course_deg}
    rows = fly({**start, "heading0_deg": heading_deg, "lat0_deg": 0}, commands, 1600.0)
    assert np.ptp(rows[SURFACES][:100], axis=0).max() < 0.05 and np.ptp(rows["out.nz_g"][:100]) < 0.005
    assert (
        errors(rows, altitude_ft, speed_kt, course_deg) < 1
        and rows[SURFACES][-300:].diff().abs().max().max() < 1e-3
    )
    assert rows["out.nz_g"].min() > 0 and rows["out.nz_g"].max() < 2.5 and rows["out.alpha_deg"].max() < 20.5


def test_a_command_that_is_given_before_the_start_settles_too():
    rows = fly(
        {
            "vt0_fps": 350,
            "cmd.altCmd_ft": 10_013,
            "cmd.baseChiCmd_deg": 45,
            "heading0_deg": 20,
            "wind.east_mps": 25,
        }
    )
    assert errors(rows, 10_013, rows["out.keas_kt"][0], 45) < 1


@pytest.mark.parametrize(
    ("altitude_ft", "command_kt", "least_kt", "most_kt"),
    [(10_000, 0, 149, 151), (45_000, 60, 149, 151), (1000, 5000, 749, 751), (45_000, 730, 500, 560)],
)
def test_a_speed_that_cannot_be_flown_costs_only_speed(altitude_ft, command_kt, least_kt, most_kt):
    rows = fly({"alt0_ft": altitude_ft, "keas0_kt": 250}, {"cmd.keasCmd_kt": command_kt}, 500.0)
    assert (rows["out.alt_m"] / FOOT_M - altitude_ft).abs().max() < 100
    assert least_kt < rows["out.keas_kt"].iloc[-1] < most_kt


@pytest.mark.parametrize("start", [{"keas0_kt": 160}, {"keas0_kt": 730, "wind.east_mps": 40}])
def test_it_joins_a_track(start):
    rows = fly(start, {"cmd.latOffset_ft": -5000}, track_course_deg=45)
    assert rows["cmd.latOffset_ft"][-300:].abs().max() < 5 and errors(rows, 10_013, start["keas0_kt"], 45) < 1


def test_it_recovers_from_an_inverted_dive():
    rows = fly(
        {"start.trimmed": False, "roll0_deg": 180, "pitch0_deg": -60, "alt0_ft": 20_000, "keas0_kt": 250}
    )
    assert rows["out.alt_m"].min() > 9000 * FOOT_M and rows["out.nz_g"].max() < 2.5
    assert errors(rows, 20_000, 250, 45) < 1


@pytest.mark.parametrize("on_sensors", [False, True])
def test_in_turbulence(on_sensors):
    rows = fly({**GUSTY, "control.on_sensors": on_sensors}, duration_s=600.0, step_s=0.01)
    assert (rows["out.alt_m"] / FOOT_M - 10_013).abs().max() < 60
    assert rows["out.ail_deg"].abs().max() < 10 and rows["out.ail_deg"].diff().std() / 0.01 < 20


def test_on_poor_sensors_it_settles_and_it_is_their_readings_that_it_flies_by():
    poor = {"control.on_sensors": True, "imu.grade": 1, "imu.bias_p_rad_s": 0.005, "imu.arm_x_m": 2}
    commands = {"cmd.altCmd_ft": 12_000, "cmd.keasCmd_kt": 350, "cmd.baseChiCmd_deg": 200}
    assert errors(fly(poor, commands), 12_000, 350, 200) < 1
    quiet, noisy = (fly({**poor, "gnss.sigma_alt_m": sigma})["out.alt_m"].std() for sigma in (0, 100))
    assert noisy > 10 * quiet


def test_the_gains_are_what_the_script_derives():
    from design import gains

    assert gains.FILE.read_text(encoding="utf-8") == gains.module_text(), "run: python -m design.gains"


def test_the_margins_where_they_are_least():
    from design import margins

    flights = [(730, 33_000, 0), (160, 45_000, 0), (175, 0, 1.132)]
    found = margins.margins([dict(zip(margins.ENVELOPE, flight, strict=True)) for flight in flights])
    assert len(found) == 12 and found["gain_dB"].min() > 6 and found["phase_deg"].min() > 45


@pytest.mark.release
def test_the_manual_has_the_margins_of_the_whole_envelope():
    from design import margins

    found = margins.margins(margins.whole_envelope())
    assert found["gain_dB"].min() > 6 and found["phase_deg"].min() > 45 and found["growth_per_s"].max() < 1e-4
    assert margins.table(found) in (PROJECT / "docs" / "closed-loop.md").read_text(encoding="utf-8")


def test_the_opened_loops_close_to_the_linear_model():
    """So the margins are of the law that flies: 1 + L is zero at a root of the closed loop."""
    from design import margins

    linear = studies.linearize(model="F16ClosedLoop")
    roots = np.linalg.eigvals(linear.discrete.A)
    for loop in margins.open_loops({})[0].values():
        assert np.abs(1 + loop(roots[roots.imag > 0])).min() < 1e-3


@pytest.mark.release
def test_a_users_copy_of_the_law_flies_alike(tmp_path):
    wiring = """
from aetherion_core.modelling import System
from fmus import F16Plant
plant, law = F16Plant.system(), FlightControl()
plant["ctrl.el_deg"], plant["ctrl.ail_deg"], plant["ctrl.rdr_deg"] = law.elevator_deg, law.aileron_deg, law.rudder_deg
plant["ctrl.pwr_pct"], plant["actuators.on"], plant["engine.lag_on"] = law.throttle_pct, True, True
mine = System("Mine", plant, law=law)
"""
    source = (PROJECT / "aetherion_core" / "components" / "flight_control.py").read_text(encoding="utf-8")
    (tmp_path / "mine.py").write_text(source + wiring, encoding="utf-8")
    turn = Scenario(
        str(tmp_path / "mine.py"), "", 30.0, 0.1, None, {"cmd.baseChiCmd_deg": 90}, outputs=OUTPUTS
    )
    assert studies.run(turn).to_numpy() == pytest.approx(
        fly(turn.parameters, duration_s=30.0).to_numpy(), abs=1e-6
    )
