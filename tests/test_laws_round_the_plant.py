"""The example laws, wired round the F-16, against the same laws in Python round the plain plant."""

import math

import numpy as np
import pytest
from master import PROJECT, TURBULENCE
from scipy.linalg import expm

from aetherion_core import builds, studies
from aetherion_core.assembly.assembled import Assembly
from aetherion_core.builds import user_file
from aetherion_core.modelling import System
from fmus import F16ClosedLoop, F16Plant

EXAMPLES = PROJECT / "examples"
LATERAL = ["out.beta_deg", "out.r_rad_s", "out.roll_rad"]


@pytest.fixture(scope="module")
def damped(tmp_path_factory):
    return builds.build_file(EXAMPLES / "yaw_damper.py", tmp_path_factory.mktemp("damped"))[0]


def test_a_sampled_law_shares_the_plants_compiled_code():
    with user_file.imported(EXAMPLES / "yaw_damper.py") as module:
        systems = (module.damped, F16Plant.system(), F16ClosedLoop.system())
    other, law = F16Plant.system(), module.YawDamper(yaw_rate_rad_s=0.0)
    other["ctrl.el_deg"] = law.rudder_deg
    assert len({Assembly(s).plant_unit().key for s in (*systems, System("Other", other, aaa=law))}) == 1


@pytest.mark.parametrize(
    "flight", [{}, {**TURBULENCE, "vt0_fps": 400, "alt0_ft": 20_000}], ids=["calm", "gusty"]
)
def test_the_damper_equals_the_same_law_outside_the_plant(load, damped, flight):
    plant, both = load("F16Plant").start(flight), load(damped).start(flight)
    assert both["ctrl.el_deg"] == plant["trim.el_deg"] and both["damper.rudder_deg"] == 0.0
    steady = plant["out.r_rad_s"]
    for tick in range(200):
        pedal, washed = 4.0 * (10 <= tick < 35), plant["out.r_rad_s"] - steady
        steady += (1 - math.exp(-0.02)) * washed
        plant.set({"ctrl.rdr_deg": pedal + 0.8 * math.degrees(washed)}).step()
        assert both.set({"damper.pedal_deg": pedal}).step().read(LATERAL) == pytest.approx(
            plant.read(LATERAL), abs=1e-12
        )


def test_samples_do_not_move_with_the_masters_step(load, damped):
    ends = [
        load(damped).start({"damper.pedal_deg": 3}).step(step_s, round(2.1 / step_s)).read(LATERAL)
        for step_s in (0.007, 0.02, 2.1)
    ]
    assert np.ptp(ends, axis=0).max() < 1e-7


def test_the_linear_model_closes_the_sampled_loop(damped):
    plant, closed = studies.linearize(), studies.linearize({"damper.gain_s": 0.5}, damped)
    step = expm(0.02 * np.block([[plant.A, plant.B], [np.zeros((4, 14))]]))
    washed = np.append(np.eye(10)[plant.states.index("r_rad_s")], -1.0)
    expected = np.block([[step[:10, :10], np.zeros((10, 1))], [np.zeros(10), 1.0]])
    expected += np.outer(np.append(math.degrees(0.5) * step[:10, 12], 1 - math.exp(-0.02)), washed)
    assert closed.states == [*plant.states, "damper.steady_rad_s"] and closed.period_s == 0.02
    assert pytest.approx(expected, abs=1e-7) == closed.discrete.A
    assert expm(0.02 * closed.A) == pytest.approx(expected, abs=1e-7)
    damping = [model.modes.set_index("mode").loc["Dutch roll", "damping"] for model in (plant, closed)]
    assert damping[0] < 0.13 and damping[1] > 0.3


def test_the_closed_loops_linear_model_predicts_a_small_step(load):
    linear, loop = studies.linearize(model="F16ClosedLoop"), load("F16ClosedLoop")
    (a, b, c, _), moved = linear.discrete, np.eye(len(linear.inputs))[linear.inputs.index("cmd.altCmd_ft")]
    state = np.linalg.matrix_power(np.block([[a, b], [np.zeros(b.T.shape), np.eye(len(moved))]]), 300)[
        : len(a), len(a) :
    ]
    untouched = load("F16ClosedLoop").start().step(3.0)["out.alt_m"]
    climb_m = loop.start().set({"cmd.altCmd_ft": 10_014}).step(3.0)["out.alt_m"] - untouched
    assert (c @ state @ moved)[linear.outputs.index("out.alt_m")] == pytest.approx(climb_m, rel=0.01)


def test_a_sweep_varies_the_laws_gain(damped, tmp_path):
    runs = studies.sweep(EXAMPLES / "rudder_kick.toml", 6, tmp_path).runs.sort_values("damper.gain_s")
    assert (runs["status"] == "ok").all() and runs["out.beta_deg:max"].is_monotonic_decreasing


@pytest.mark.release
def test_the_lqr_holds_its_commands_through_its_actuator(load, tmp_path):
    archive = builds.build_file(EXAMPLES / "lqr.py", tmp_path)[0]
    aircraft = load(archive).start()
    start = aircraft.read(["out.alt_m", "out.vt_m_s"])
    assert aircraft["state.elevator.angle_deg"] == aircraft["trim.el_deg"]
    aircraft.set({"lqr.climb_m": 100, "lqr.faster_m_s": 5}).step(60.0)
    moved, linear = aircraft.read(["out.alt_m", "out.vt_m_s"]) - start, studies.linearize(model=archive)
    assert (linear.modes[linear.modes["mode"] != "heading"]["real_1_s"] < 0).all()
    # The law has no integrator, so it settles a little off, as its linear model says.
    commands = [{"lqr.climb_m": 100, "lqr.faster_m_s": 5}.get(name, 0) for name in linear.inputs]
    a, b, c, _ = linear.discrete
    state = np.zeros(len(a))
    for _ in range(3000):
        state = a @ state + b @ commands
    settled = (c @ state)[[linear.outputs.index(name) for name in ("out.alt_m", "out.vt_m_s")]]
    assert moved == pytest.approx(settled, abs=0.2) and moved == pytest.approx([100, 5], rel=0.05)
