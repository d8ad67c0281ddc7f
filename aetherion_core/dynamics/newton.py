"""The linear algebra of a Radau step: Newton's matrix, its correction, and the filter on the error.

In body axes the loads tie only the coupled states together, so a bare aircraft's matrix is 6x6. Each lone
state is solved on its own before them, and the kinematics follow by substitution.
"""

from aetherion_core.compiled import Buffer, Lanes, Record, compiled, inlined, lanes, set_lanes
from aetherion_core.dynamics import tableau
from aetherion_core.dynamics.tableau import PAIR_VALUE, REAL_VALUE
from aetherion_core.dynamics.workspace import RATES, VELOCITY, counts, triple, weight_of
from aetherion_core.vectors import add, cross, dot, load, load_matrix, times

NOTHING = (0.0, 0.0, 0.0, 0.0)


@inlined
def _reciprocal(value: complex) -> complex:
    return value.conjugate() * (1.0 / (value * value.conjugate()).real)


@inlined
def _invert_shifted(inverse: Buffer, jacobian: Buffer, shift: complex) -> None:
    """(I - shift J)^-1 by Gauss-Jordan. A bad pivot fails the step, and a shorter one is nearer to I."""
    count = len(jacobian)
    for i in range(count):
        for j in range(count):
            inverse[i, j] = (1.0 if i == j else 0.0) - shift * jacobian[i, j]
    for k in range(count):
        reciprocal = _reciprocal(inverse[k, k])
        inverse[k, k] = 1.0
        for j in range(count):
            inverse[k, j] *= reciprocal
        for i in range(count):
            if i != k:
                factor, inverse[i, k] = inverse[i, k], 0.0
                for j in range(count):
                    inverse[i, j] -= factor * inverse[k, j]


@compiled
def factorise(model: Record, step_s: float) -> None:
    work, scratch = model.work.radau, model.scratch.radau
    coupled, first_lone, size, _ = counts(model)
    _invert_shifted(scratch.real_inverse, work.jacobian, step_s * REAL_VALUE)
    _invert_shifted(scratch.pair_inverse, work.jacobian, step_s * PAIR_VALUE)
    for i in range(coupled):
        for j in range(coupled):
            real, pair = scratch.real_inverse[i, j], scratch.pair_inverse[i, j]
            set_lanes(work.inverses[i, j], tableau.factors(real, pair))
    for i in range(size - first_lone):
        own_slope = step_s * work.lone[i, coupled]
        real, pair = 1.0 / (1.0 - REAL_VALUE * own_slope), _reciprocal(1.0 - PAIR_VALUE * own_slope)
        set_lanes(work.lone_inverses[i], tableau.factors(real, pair))
    work.factored_s = step_s


@inlined
def _residual(model: Record, i: int, slopes: Lanes, step_s: float, are_changes: bool) -> Lanes:
    travel = tableau.quadrature(slopes, step_s)
    return travel if are_changes else travel - lanes(model.work.radau.increments[i])


@inlined
def _apply(model: Record, i: int, change: Lanes) -> Lanes:
    """Returns its weighted square."""
    increment = model.work.radau.increments[i]
    set_lanes(increment, lanes(increment) + change)
    return weight_of(model, i) * change * change


@inlined
def _correct_lone(model: Record, step_s: float, are_changes: bool) -> Lanes:
    work, slopes, (coupled, first_lone, size, _) = model.work.radau, model.scratch.radau.slopes, counts(model)
    squares = lanes(NOTHING)
    for j in range(size - first_lone):
        residual = _residual(model, first_lone + j, lanes(slopes[first_lone + j]), step_s, are_changes)
        if residual[0] != 0.0 or residual[1] != 0.0 or residual[2] != 0.0:
            change = tableau.joined(lanes(work.lone_inverses[j]) * tableau.split(residual))
            squares = squares + _apply(model, first_lone + j, change)
            for i in range(coupled):
                set_lanes(slopes[i], lanes(slopes[i]) + work.lone[j, i] * change)
    return squares


@inlined
def _correct_kinematics(model: Record, step_s: float, are_changes: bool) -> Lanes:
    """The coupled states' corrections stand in the place of their slopes."""
    scratch, (position, _, _, _), squares = model.scratch.radau, counts(model), lanes(NOTHING)
    slopes, turn = scratch.slopes, position + 3
    for axis in range(3):
        turn_rate = lanes(slopes[turn + axis]) + lanes(slopes[RATES + axis])
        set_lanes(slopes[turn + axis], _residual(model, turn + axis, turn_rate, step_s, are_changes))
        squares = squares + _apply(model, turn + axis, lanes(slopes[turn + axis]))
    swing = cross(triple(slopes, turn), load(scratch.start, VELOCITY))
    drift = times(load_matrix(scratch.to_earth, 0), add(triple(slopes, VELOCITY), swing))
    velocity = add(triple(slopes, position), drift)
    for axis in range(3):
        change = _residual(model, position + axis, velocity[axis], step_s, are_changes)
        squares = squares + _apply(model, position + axis, change)
    return squares


@inlined
def correct(model: Record, step_s: float, are_changes: bool) -> float:
    """Correct the increments, using up the stages' slopes. Returns the square of the correction's size.

    `are_changes`: the slopes are given less those that the increments agree with.
    """
    work, scratch, (coupled, _, _, has_body) = model.work.radau, model.scratch.radau, counts(model)
    squares = _correct_lone(model, step_s, are_changes) if work.lone_moves else lanes(NOTHING)
    for j in range(coupled):
        residual = _residual(model, j, lanes(scratch.slopes[j]), step_s, are_changes)
        set_lanes(scratch.parts[j], tableau.split(residual))
    for i in range(coupled):
        products = lanes(work.inverses[i, 0]) * lanes(scratch.parts[0])
        for j in range(1, coupled):
            products = products + lanes(work.inverses[i, j]) * lanes(scratch.parts[j])
        set_lanes(scratch.slopes[i], tableau.joined(products))
        squares = squares + _apply(model, i, lanes(scratch.slopes[i]))
    if has_body:
        squares = squares + _correct_kinematics(model, step_s, are_changes)
    return squares[1] + squares[2]


@inlined
def _raw_error(model: Record, i: int, step_s: float) -> float:
    stages = load(model.work.radau.increments[i], 0)
    return REAL_VALUE * (step_s * model.scratch.radau.start_slope[i] + dot(tableau.ERROR_WEIGHTS, stages))


@inlined
def error_squared(model: Record, step_s: float) -> float:
    """The square of the step's estimated relative error, filtered against stiffness (IV.8.19)."""
    work, raw, (coupled, first_lone, size, _) = model.work.radau, model.scratch.radau.slope, counts(model)
    total = 0.0
    for i in range(coupled):
        raw[i] = _raw_error(model, i, step_s)
    for i in range(coupled):
        error = work.inverses[i, 0, 0] * raw[0]
        for j in range(1, coupled):
            error += work.inverses[i, j, 0] * raw[j]
        total += weight_of(model, i) * error * error
    for i in range(coupled, first_lone):
        total += weight_of(model, i) * _raw_error(model, i, step_s) ** 2
    if work.lone_moves:
        for i in range(first_lone, size):
            error = work.lone_inverses[i - first_lone, 0] * _raw_error(model, i, step_s)
            total += weight_of(model, i) * error * error
    return total
