"""The flat-Earth model against closed forms, SciPy and the main rigid body."""

import numpy as np
import pytest
from bodies import Body, Solid
from scipy.integrate import simpson, solve_ivp
from scipy.spatial.transform import Rotation

from aetherion_core.dynamics.flat_earth import (
    body_axis_derivative,
    euler_angle_rates,
    kinetic_energy,
    rk4_step,
)

START = np.array([60.0, 3.0, -2.0, 0.4, -0.2, 0.3, 0.2, 0.1, -0.5])
FORCES, MOMENTS, MASS, INERTIA = (300.0, -40.0, -900.0), (5.0, 8.0, -4.0), 100.0, (40.0, 90.0, 120.0)


def flown(count, duration_s=2.0):
    states = [START]
    for _ in range(count):
        states.append(rk4_step(states[-1], FORCES, MOMENTS, MASS, INERTIA, duration_s / count))
    return np.array(states)


def to_ned(states):
    return Rotation.from_euler("ZYX", states[..., :5:-1])


def test_level_trim_needs_minus_the_weight():
    assert body_axis_derivative(
        [50, *[0] * 8], (0, 0, -MASS * 9.80665), (0, 0, 0), MASS, INERTIA
    ) == pytest.approx(0)


def test_order_is_four():
    exact = solve_ivp(
        lambda t, x: body_axis_derivative(x, FORCES, MOMENTS, MASS, INERTIA),
        (0, 2),
        START,
        "DOP853",
        rtol=1e-13,
        atol=1e-13,
    )
    errors = [np.linalg.norm(flown(count)[-1] - exact.y[:, -1]) for count in (10, 20, 40)]
    assert np.log2(np.divide(errors[:-1], errors[1:])) == pytest.approx(4, abs=0.1)


def test_the_energy_gained_is_the_work_done():
    states = flown(200)
    power_W = (
        states[:, :3] @ FORCES
        + states[:, 3:6] @ MOMENTS
        + MASS * 9.80665 * to_ned(states).apply(states[:, :3])[:, 2]
    )
    gain_J = kinetic_energy(states[-1], MASS, INERTIA) - kinetic_energy(START, MASS, INERTIA)
    assert gain_J == pytest.approx(simpson(power_W, dx=0.01), rel=1e-8)


def test_a_short_flight_agrees_with_the_main_rigid_body():
    latitude = np.radians(45.5)  # where gravity is standard; Coriolis then accounts for about 0.015 m/s
    solid = Solid(MASS, np.diag(INERTIA), FORCES, MOMENTS)
    model = Body(solid, 0.0, START[3:6], to_ned(START).apply(START[:3]), START[6:], latitude_rad=latitude)
    assert not model.advance(0.0, 2.0)
    end = flown(100)[-1]
    assert model.motion[2] == pytest.approx(end[:3], abs=0.02)
    assert model.motion[3] == pytest.approx(end[3:6], abs=1e-8)
    assert model.observed()[3] == pytest.approx(end[6:], abs=2e-4)


def test_gimbal_lock_and_bad_input_raise():
    assert euler_angle_rates(0.1, 0.2, 0.3, 0.0, 0.0) == pytest.approx((0.1, 0.2, 0.3))
    for theta in (np.pi / 2, -np.pi / 2):
        with pytest.raises(ValueError, match="gimbal lock"):
            euler_angle_rates(0, 0, 0, 0, theta)
    with pytest.raises(ValueError, match="gimbal lock"):
        rk4_step([0, 0, 0, 0, 1, 0, 0, 1.5, 0], FORCES, MOMENTS, MASS, INERTIA, 0.2)
    with pytest.raises(ValueError, match="must be positive"):
        kinetic_energy(START, 0.0, INERTIA)
