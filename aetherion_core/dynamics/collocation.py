"""One step of three-stage Radau IIA, with the attitude advanced in the Lie algebra (RKMK).

Hairer and Wanner, Solving Ordinary Differential Equations II, sections IV.5 and IV.8.

A stage is twelve increments from the step's start: velocity, rates, turn and position. In body axes the
loads tie only the first six together, so Newton's matrix is 6x6, and the kinematics follow by substitution.
"""

import math

import numpy as np

from aetherion_core.compiled import Buffer, Record, compiled, doubles, inlined
from aetherion_core.dynamics import rigid_body, rotations
from aetherion_core.dynamics.rigid_body import LoadModel, Motion
from aetherion_core.vectors import (
    Mat3,
    Vec3,
    add,
    cross,
    dot,
    load,
    load_matrix,
    scale,
    store,
    subtract,
    times,
)

_ROOT_6 = math.sqrt(6.0)
NODES = np.array([(4.0 - _ROOT_6) / 10.0, (4.0 + _ROOT_6) / 10.0, 1.0])
TABLEAU = (
    ((88.0 - 7.0 * _ROOT_6) / 360.0, (296.0 - 169.0 * _ROOT_6) / 1800.0, (-2.0 + 3.0 * _ROOT_6) / 225.0),
    ((296.0 + 169.0 * _ROOT_6) / 1800.0, (88.0 + 7.0 * _ROOT_6) / 360.0, (-2.0 - 3.0 * _ROOT_6) / 225.0),
    ((16.0 - _ROOT_6) / 36.0, (16.0 + _ROOT_6) / 36.0, 1.0 / 9.0),
)
# The embedded third-order estimate (IV.8.18), less its factor of the real eigenvalue.
_ERROR_WEIGHTS = ((-13.0 - 7.0 * _ROOT_6) / 3.0, (-13.0 + 7.0 * _ROOT_6) / 3.0, -1.0 / 3.0)


def _eigensystem() -> tuple[float, complex, Mat3, Mat3]:
    """The tableau's real and complex eigenvalue, the real basis that splits it so, and its inverse.

    They only steer Newton's iteration. Rounding them makes builds agree, whichever LAPACK is installed.
    """
    values, vectors = np.linalg.eig(TABLEAU)
    _, real, pair = np.argsort(values.imag)
    vectors = vectors / vectors[2]
    basis = np.column_stack([vectors[:, real].real, vectors[:, pair].real, -vectors[:, pair].imag])
    right, left = ((m.round(12) + 0.0).ravel().tolist() for m in (basis, np.linalg.inv(basis)))
    values = values.round(12)
    return float(values[real].real), complex(values[pair]), load_matrix(right, 0), load_matrix(left, 0)


_REAL_VALUE, _PAIR_VALUE, _RIGHT, _LEFT = _eigensystem()

VELOCITY, RATES, TURN, POSITION = 0, 3, 6, 9
COUPLED, SIZE = 6, 12
START, PROBE, ROWS = 3, 4, 5  # after the stages: a row with no increment, and one for the Jacobian

MAX_ITERATIONS = 7
_SAME_STEP = 1e-3  # relative; the matrices and the first guess tolerate this much
_LEAST_CONTRACTION = 1e-4

WORK_FIELDS = [
    *doubles("factored_s", "contraction", "previous_s", previous_slope=SIZE, increments=(ROWS, SIZE)),
    *doubles(jacobian=(COUPLED, COUPLED), inverses=(COUPLED, 3, COUPLED)),  # by columns, for the vector unit
]
SCRATCH_FIELDS = [
    *doubles(slopes=(ROWS, SIZE), change=(3, SIZE), parts=(3, COUPLED), real_inverse=(COUPLED, COUPLED)),
    ("pair_inverse", "c16", (COUPLED, COUPLED)),
]


@compiled
def _slope(load_model: LoadModel, model: Record, elapsed_s: float, row: int) -> None:
    increment, slope = model.work.collocation.increments[row], model.scratch.collocation.slopes[row]
    body, turn = model.body, load(increment, TURN)
    motion = Motion(
        add(load(body.position_m, 0), load(increment, POSITION)),
        rotations.matrix(rotations.turned(rigid_body.attitude(body), turn)),
        add(load(body.velocity_m_s, 0), load(increment, VELOCITY)),
        add(load(body.rates_rad_s, 0), load(increment, RATES)),
    )
    store(
        slope, TURN, rotations.turn_rate(turn, subtract(motion.rates_rad_s, rigid_body.earth_rates(motion)))
    )
    store(slope, POSITION, times(motion.to_earth, motion.velocity_m_s))
    linear, angular = rigid_body.accelerations(load_model, model, motion, elapsed_s)
    store(slope, VELOCITY, linear)
    store(slope, RATES, angular)


@inlined
def begin(load_model: LoadModel, model: Record, elapsed_s: float) -> None:
    """Evaluate the slope at the step's start. Inputs and gusts may have jumped since the last step."""
    _slope(load_model, model, elapsed_s, START)


@compiled
def update_jacobian(load_model: LoadModel, model: Record, elapsed_s: float) -> None:
    work, scratch = model.work.collocation, model.scratch.collocation
    speed_m_s = math.sqrt(_speed_squared(model))
    for column in range(COUPLED):
        nudge = 1e-7 * (speed_m_s if column < RATES else 1.0)
        for i in range(COUPLED):
            work.increments[PROBE, i] = nudge if i == column else 0.0
        _slope(load_model, model, elapsed_s, PROBE)
        for row in range(COUPLED):
            work.jacobian[row, column] = (scratch.slopes[PROBE, row] - scratch.slopes[START, row]) / nudge
    work.factored_s = 0.0


@inlined
def _invert_shifted(inverse: Buffer, jacobian: Buffer, shift: complex) -> None:
    """(I - shift J)^-1 by Gauss-Jordan. A bad pivot fails the step, and a shorter one is nearer to I."""
    for i in range(COUPLED):
        for j in range(COUPLED):
            inverse[i, j] = (1.0 if i == j else 0.0) - shift * jacobian[i, j]
    for k in range(COUPLED):
        pivot = inverse[k, k]
        reciprocal = pivot.conjugate() * (1.0 / (pivot * pivot.conjugate()).real)
        inverse[k, k] = 1.0
        for j in range(COUPLED):
            inverse[k, j] *= reciprocal
        for i in range(COUPLED):
            if i != k:
                factor, inverse[i, k] = inverse[i, k], 0.0
                for j in range(COUPLED):
                    inverse[i, j] -= factor * inverse[k, j]


@compiled
def _factorise(work: Record, scratch: Record, step_s: float) -> None:
    _invert_shifted(scratch.real_inverse, work.jacobian, step_s * _REAL_VALUE)
    _invert_shifted(scratch.pair_inverse, work.jacobian, step_s * _PAIR_VALUE)
    for j in range(COUPLED):
        for i in range(COUPLED):
            pair = scratch.pair_inverse[i, j]
            work.inverses[j, 0, i] = scratch.real_inverse[i, j]
            work.inverses[j, 1, i], work.inverses[j, 2, i] = pair.real, pair.imag
    work.factored_s = step_s


@inlined
def _column(rows: Buffer, i: int) -> Vec3:
    return (rows[0, i], rows[1, i], rows[2, i])


@inlined
def _quadrature(stages: Buffer, i: int, step_s: float) -> Vec3:
    """The integral of component i up to each stage."""
    return scale(step_s, times(TABLEAU, _column(stages, i)))


@inlined
def _add_to_column(stages: Buffer, i: int, values: Vec3) -> None:
    stages[0, i], stages[1, i], stages[2, i] = add(_column(stages, i), values)


@compiled
def _correct(model: Record, step_s: float) -> None:
    """Turn the residuals in `change` into Newton's correction, and add that to the increments."""
    work, scratch = model.work.collocation, model.scratch.collocation
    change = scratch.change
    parts = (
        scratch.parts
    )  # along the real eigenvector, then the real and imaginary part along the complex one
    for i in range(COUPLED):
        parts[0, i] = parts[1, i] = parts[2, i] = 0.0
    for j in range(COUPLED):
        real, pair_re, pair_im = times(_LEFT, _column(change, j))
        for i in range(COUPLED):
            inverse, inverse_re, inverse_im = _column(work.inverses[j], i)
            parts[0, i] += inverse * real
            parts[1, i] += inverse_re * pair_re - inverse_im * pair_im
            parts[2, i] += inverse_re * pair_im + inverse_im * pair_re
    for i in range(COUPLED):
        change[0, i], change[1, i], change[2, i] = times(_RIGHT, _column(parts, i))

    for axis in range(3):
        _add_to_column(change, TURN + axis, _quadrature(change, RATES + axis, step_s))
    start, drift = rigid_body.motion_of(model.body), scratch.slopes
    for stage in range(3):
        swing = cross(load(change[stage], TURN), start.velocity_m_s)
        store(drift[stage], POSITION, times(start.to_earth, add(load(change[stage], VELOCITY), swing)))
    for axis in range(3):
        _add_to_column(change, POSITION + axis, _quadrature(drift, POSITION + axis, step_s))

    for stage in range(3):
        for i in range(SIZE):
            work.increments[stage, i] += change[stage, i]


@inlined
def _speed_squared(model: Record) -> float:
    velocity = load(model.body.velocity_m_s, 0)
    return max(dot(velocity, velocity), 1.0)


@inlined
def _size_squared(model: Record, change: Buffer) -> float:
    """A relative measure: velocity over speed, position over a second's travel, angles in radians."""
    linear = angular = 0.0
    for axis in range(3):
        linear += change[VELOCITY + axis] ** 2 + change[POSITION + axis] ** 2
        angular += change[RATES + axis] ** 2 + change[TURN + axis] ** 2
    return linear / _speed_squared(model) + angular


@inlined
def _predict(model: Record, step_s: float) -> None:
    """First guess: the last step's increments, plus the linear response to how the slope has changed."""
    work, scratch = model.work.collocation, model.scratch.collocation
    if abs(step_s - work.previous_s) > _SAME_STEP * step_s:
        for i in range(SIZE):
            work.previous_slope[i] = 0.0
            work.increments[0, i] = work.increments[1, i] = work.increments[2, i] = 0.0
    for stage in range(3):
        for i in range(SIZE):
            scratch.change[stage, i] = (
                NODES[stage] * step_s * (scratch.slopes[START, i] - work.previous_slope[i])
            )
    work.previous_s = 0.0
    _correct(model, step_s)


@compiled
def solve(load_model: LoadModel, model: Record, elapsed_s: float, step_s: float, tolerance: float) -> int:
    """Find the stages by simplified Newton. Returns the iterations taken, or 0 if they do not converge."""
    work, scratch = model.work.collocation, model.scratch.collocation
    if abs(step_s - work.factored_s) > _SAME_STEP * step_s:
        _factorise(work, scratch, step_s)
        work.contraction = 0.5
    _predict(model, step_s)
    # Trust in the last measured rate fades, so that a second iteration checks it from time to time.
    work.contraction = min(1.1 * max(work.contraction, _LEAST_CONTRACTION), 0.5)
    last_size = 0.0
    for iteration in range(1, MAX_ITERATIONS + 1):
        for stage in range(3):
            _slope(load_model, model, elapsed_s + NODES[stage] * step_s, stage)
        for i in range(SIZE):
            residuals = subtract(_quadrature(scratch.slopes, i, step_s), _column(work.increments, i))
            scratch.change[0, i], scratch.change[1, i], scratch.change[2, i] = residuals
        _correct(model, step_s)
        size = math.sqrt(_size_squared(model, scratch.change[1]) + _size_squared(model, scratch.change[2]))
        if iteration > 1:
            if not size < 0.9 * last_size:
                return iteration if size <= tolerance else 0
            work.contraction = size / last_size
        if work.contraction * size <= (1.0 - work.contraction) * tolerance:
            return iteration
        last_size = size
    return 0


@inlined
def error_squared(model: Record, step_s: float) -> float:
    """The square of the step's estimated relative error, filtered against stiffness (IV.8.19)."""
    work, scratch = model.work.collocation, model.scratch.collocation
    error = scratch.change[0]
    for i in range(SIZE):
        error[i] = _REAL_VALUE * (
            step_s * scratch.slopes[START, i] + dot(_ERROR_WEIGHTS, _column(work.increments, i))
        )
    for i in range(COUPLED):
        scratch.parts[0, i], error[i] = error[i], 0.0
    for j in range(COUPLED):
        for i in range(COUPLED):
            error[i] += work.inverses[j, 0, i] * scratch.parts[0, j]
    return _size_squared(model, error)


@inlined
def accept(model: Record, step_s: float) -> None:
    """Move the body to the last stage, which is the step's end."""
    body, work = model.body, model.work.collocation
    end = work.increments[2]
    store(body.position_m, 0, add(load(body.position_m, 0), load(end, POSITION)))
    rigid_body.set_attitude(
        body, rotations.normalised(rotations.turned(rigid_body.attitude(body), load(end, TURN)))
    )
    store(body.velocity_m_s, 0, add(load(body.velocity_m_s, 0), load(end, VELOCITY)))
    store(body.rates_rad_s, 0, add(load(body.rates_rad_s, 0), load(end, RATES)))
    work.previous_s = step_s
    for i in range(SIZE):
        work.previous_slope[i] = model.scratch.collocation.slopes[START, i]
