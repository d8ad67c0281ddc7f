"""The integrator's order, and its agreement with SciPy on equations written another way."""

import numpy as np
import pytest
from bodies import Body, Solid
from master import TURBULENCE
from scipy.integrate import solve_ivp
from scipy.spatial.transform import Rotation

from aetherion_core.dynamics import radau, rotations
from aetherion_core.kernel import faults
from aetherion_core.modelling import Input, Load, State

MASS_KG, FORCE_N, MOMENT_NM = 3.0, (20.0, -5.0, 8.0), (0.3, -0.2, 0.4)
INERTIA = np.array([[1.0, -0.1, -0.3], [-0.1, 2.5, 0.2], [-0.3, 0.2, 3.2]])
SPIN = np.array([0, 0, 7.292115e-5])


def tumbling(more=()):
    start = (5000.0, (1.1, -2.0, 1.5), (80.0, 30.0, -40.0), (0.3, -0.5, 2.0))
    return Body(Solid(MASS_KG, INERTIA, FORCE_N, MOMENT_NM), *start, latitude_rad=0.7, more=more)


def inertial_state(body, time_s):
    (position, attitude, velocity, rates), turn = body.motion, Rotation.from_rotvec(SPIN * time_s).as_matrix()
    velocity = attitude @ velocity + np.cross(SPIN, position)
    return np.concatenate([turn @ position, turn @ velocity, rates, (turn @ attitude).ravel()])


def in_equal_steps(body, count):
    for step in range(count):
        elapsed_s = 2.0 * step / count
        radau.begin(body.slopes, body.record, elapsed_s)
        radau.update_jacobian(body.slopes, body.record, elapsed_s)
        radau.solve(body.slopes, body.record, elapsed_s, 2.0 / count, 1e-14)
        radau.accept(body.record, 2.0 / count)
    return body


def scipy_solution(duration_s):
    """In inertial axes, with a rotation matrix."""

    def slope(time_s, y):
        r, w, attitude = y[:3], y[6:9], y[9:].reshape(3, 3)
        radius = np.linalg.norm(r)
        oblate = (
            1.5 * 1.08262982e-3 * (6378137.0 / radius) ** 2 * (np.array([1, 1, 3]) - 5 * (r[2] / radius) ** 2)
        )
        acceleration = -3.986004418e14 / radius**3 * r * (1 + oblate) + attitude @ FORCE_N / MASS_KG
        spin_up = np.linalg.solve(INERTIA, MOMENT_NM - np.cross(w, INERTIA @ w))
        return np.concatenate([y[3:6], acceleration, spin_up, np.cross(attitude, w).ravel()])

    return solve_ivp(
        slope, (0, duration_s), inertial_state(tumbling(), 0.0), "DOP853", rtol=1e-13, atol=1e-13
    ).y[:, -1]


def test_order_is_five_on_a_tumbling_asymmetric_body():
    exact, errors = scipy_solution(2.0), []
    for count in (10, 20, 40):
        error = inertial_state(in_equal_steps(tumbling(), count), 2.0) - exact
        errors.append([np.linalg.norm(part) for part in np.split(error, [3, 6, 9])])
    assert np.log2(np.divide(errors[:-1], errors[1:])) == pytest.approx(5.0, abs=0.25)


class Brake(Load):
    """A lone state, which follows the clock, and a coupled one, which follows the roll rate and acts on it."""

    time_s = Input("s", source="clock.elapsed_s")
    roll_rate = Input("rad/s", source="body.rates_rad_s[0]")
    grip = State("", 0.2)
    sensed = State("rad/s")

    def evaluate(self):
        self.force_N, self.moment_Nm = (0.0, 0.0, 0.0), (-self.grip * self.sensed, 0.0, 0.0)

    def derivative(self):
        return np.sin(3 * self.time_s) - self.grip**2, 2 * (self.roll_rate - self.sensed)


def test_components_states_are_of_order_five_too():
    def slope(time_s, y):
        w, sensed, grip = y[:3], y[3], y[4]
        moment = np.add(MOMENT_NM, (-grip * sensed, 0, 0)) - np.cross(w, INERTIA @ w)
        return [*np.linalg.solve(INERTIA, moment), 2 * (w[0] - sensed), np.sin(3 * time_s) - grip**2]

    exact = solve_ivp(slope, (0, 2), [1.1, -2.0, 1.5, 0.0, 0.2], "DOP853", rtol=1e-13, atol=1e-13).y[:, -1]
    ends = [
        in_equal_steps(tumbling(more=[Brake()]), count).record.states[[3, 4, 5, 6, -1]]
        for count in (10, 20, 40)
    ]
    errors = np.array([[np.linalg.norm(part) for part in np.split(end - exact, [3, 4])] for end in ends])
    assert np.log2(errors[:-1] / errors[1:]) == pytest.approx(5.0, abs=0.3)


def test_one_long_interval_agrees_with_scipy():
    model = tumbling()
    assert model.advance(0.0, 3.0) == faults.OK
    error = inertial_state(model, 3.0) - scipy_solution(3.0)
    assert np.abs(error[:6]).max() < 1e-6 and np.abs(error[6:]).max() < 1e-8


def test_rates_that_are_not_finite_stall_it():
    model = tumbling()
    model.slopes, before = lambda words, slope: slope.fill(np.nan), model.record.states.tobytes()
    with np.errstate(all="ignore"):
        assert model.advance(0.0, 0.01) == faults.STALLED
    assert model.record.states.tobytes() == before


def test_rotations_agree_with_scipy():
    for rotation in Rotation.random(200, np.random.default_rng(1)):
        yaw, pitch, roll = rotation.as_euler("ZYX")
        assert np.array(rotations.from_euler(roll, pitch, yaw)) == pytest.approx(
            rotation.as_matrix(), abs=1e-12
        )
        assert rotations.to_euler(rotation.as_matrix()) == pytest.approx((roll, pitch, yaw), abs=1e-10)
        assert np.array(rotations.matrix(rotations.quaternion(rotation.as_matrix()))) == pytest.approx(
            rotation.as_matrix(), abs=1e-12
        )


@pytest.mark.parametrize("step_s", [0.02, 0.5, 4.0])
def test_a_coarse_master_gets_the_same_flight(load, step_s):
    ends = []
    for h in (0.001, step_s):
        plant = load("F16Plant").start().set({"ctrl.el_deg": -7.0, "ctrl.ail_deg": 2.0, "ctrl.rdr_deg": -3.0})
        ends.append(
            plant.step(h, round(12 / h)).read(["out.alt_m", "out.vt_m_s", "out.alpha_deg", "out.p_rad_s"])
        )
    assert ends[1] == pytest.approx(ends[0], abs=1e-4)


def test_splitting_for_accuracy_draws_no_noise(load):
    plants = [
        load("F16Plant").start({**TURBULENCE, "solver.rel_tol": tolerance}) for tolerance in (1e-6, 1e-14)
    ]
    loose, tight = (plant.fly(40, 0.05, ["out.gust_w_m_s", "out.alpha_deg"]) for plant in plants)
    assert loose == pytest.approx(tight, abs=1e-4)
    assert not np.array_equal(loose, tight)
