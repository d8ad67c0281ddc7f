"""The textbook 6-DoF model: a flat Earth at rest, constant mass, principal axes and Euler angles.

The state is [u, v, w, p, q, r, phi, theta, psi] in m/s, rad/s and rad. Forces (N) and moments (N m) are in
body axes and leave out the weight. `inertia_kg_m2` is (Ixx, Iyy, Izz).
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from aetherion_core.dynamics import rotations
from aetherion_core.errors import AetherionError
from aetherion_core.units import STANDARD_GRAVITY_M_S2
from aetherion_core.vectors import Vec3, cross, load

_GIMBAL_LOCK_COSINE = 1e-9


def _vector(name: str, values: ArrayLike, size: int) -> np.ndarray:
    vector = np.asarray(values, float)
    if vector.shape != (size,) or not np.isfinite(vector).all():
        raise AetherionError(f"{name} must be {size} finite numbers, not {values!r}")
    return vector


def _inertia(mass_kg: float, inertia_kg_m2: ArrayLike) -> np.ndarray:
    inertia = _vector("inertia_kg_m2", inertia_kg_m2, 3)
    if not (0.0 < mass_kg < math.inf and inertia.min() > 0.0):
        raise AetherionError(f"mass and inertias must be positive, not {mass_kg!r} and {inertia_kg_m2!r}")
    return inertia


def euler_angle_rates(p: float, q: float, r: float, phi: float, theta: float) -> Vec3:
    """Rates of phi, theta and psi, from body rates and angles in SI. Raises ValueError at gimbal lock."""
    if abs(math.cos(theta)) < _GIMBAL_LOCK_COSINE:
        raise AetherionError(
            f"gimbal lock: Euler angle rates are undefined at theta = {math.degrees(theta):g} deg"
        )
    return rotations.euler_rates(phi, theta, (p, q, r))


def body_axis_derivative(
    state: ArrayLike, forces_N: ArrayLike, moments_Nm: ArrayLike, mass_kg: float, inertia_kg_m2: ArrayLike
) -> np.ndarray:
    """The state's rate of change.

    Args:
        state: u, v, w, p, q, r, phi, theta and psi, in SI.
        forces_N: In body axes, without the weight.
        moments_Nm: In body axes, about the CG.
        mass_kg: The mass.
        inertia_kg_m2: The three principal moments, about the body axes.
    """
    x, inertia = _vector("state", state, 9), _inertia(mass_kg, inertia_kg_m2)
    velocity, rates = load(x, 0), load(x, 3)
    gravity = STANDARD_GRAVITY_M_S2 * np.array(rotations.from_euler(*load(x, 6))[2])
    linear = _vector("forces_N", forces_N, 3) / mass_kg + gravity - cross(rates, velocity)
    angular = (_vector("moments_Nm", moments_Nm, 3) - cross(rates, load(inertia * rates, 0))) / inertia
    return np.concatenate([linear, angular, euler_angle_rates(*rates, x[6], x[7])])


def rk4_step(
    state: ArrayLike,
    forces_N: ArrayLike,
    moments_Nm: ArrayLike,
    mass_kg: float,
    inertia_kg_m2: ArrayLike,
    step_s: float,
) -> np.ndarray:
    """The state one classical Runge-Kutta step later. Raises ValueError if theta crosses gimbal lock.

    The arguments are those of `body_axis_derivative`, and the step's length.
    """
    start = _vector("state", state, 9)

    def slope(x: np.ndarray) -> np.ndarray:
        if math.cos(x[7]) * math.cos(start[7]) < 0.0:
            raise AetherionError("gimbal lock: this step takes theta through 90 deg")
        return body_axis_derivative(x, forces_N, moments_Nm, mass_kg, inertia_kg_m2)

    k1 = slope(start)
    k2 = slope(start + 0.5 * step_s * k1)
    k3 = slope(start + 0.5 * step_s * k2)
    k4 = slope(start + step_s * k3)
    return start + step_s * (k1 + 2.0 * k2 + 2.0 * k3 + k4) / 6.0


def kinetic_energy(state: ArrayLike, mass_kg: float, inertia_kg_m2: ArrayLike) -> float:
    """Translation plus rotation, in joules. The arguments are as for `body_axis_derivative`."""
    x = _vector("state", state, 9)
    return 0.5 * float(mass_kg * x[:3] @ x[:3] + _inertia(mass_kg, inertia_kg_m2) @ x[3:6] ** 2)
