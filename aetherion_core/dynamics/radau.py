"""One step of three-stage Radau IIA, with the attitude advanced in the Lie algebra (RKMK).

Hairer and Wanner, Solving Ordinary Differential Equations II, sections IV.5 and IV.8.

A stage is the states' increments from the step's start, in this order:

- coupled: the body's velocity and rates, then components' states that other states drive;
- the body's position and turn. In `states`, the attitude's quaternion takes the turn's place;
- lone: states that no other drives, such as an actuator's. While they all stand still, they are passed over.

In body axes the loads tie only the coupled ones together, so a bare aircraft's Newton matrix is 6x6. Each
lone state is solved on its own before them, and the kinematics follow by substitution. The record's shapes
give the counts, so the compiler sees them as constants.
"""

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from aetherion_core.compiled import (
    Buffer,
    Fields,
    Record,
    compiled,
    doubles,
    has_lanes,
    inlined,
    side_by_side,
    words_of,
)
from aetherion_core.dynamics import rotations
from aetherion_core.dynamics.rotations import load_quaternion, store_quaternion
from aetherion_core.kernel.record import set_now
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

# From the record's words, which hold the states, to their rates in the buffer. Returns a fault number.
# For the attitude it gives the body's rates against the Earth.
Rates: TypeAlias = Callable[[Buffer, Buffer], int]

VELOCITY, RATES, BODY_COUPLED = 0, 3, 6
START, PROBE, ROWS = 3, 4, 5  # after the stages: a row with no increment, and one for the Jacobian

MAX_ITERATIONS = 7
_SAME_STEP = 1e-3  # relative; the matrices and the first guess tolerate this much
_LEAST_CONTRACTION = 1e-4


def fields(coupled: int, lone: int, has_body: bool) -> tuple[Fields, Fields]:
    """The workspace, for which all zeros is valid, and the scratch space."""
    size = coupled + lone + 6 * has_body
    work = [
        *doubles("factored_s", "contraction", "previous_s", "lone_moves"),
        *doubles(previous_slope=size, increments=(ROWS, size)),
        *doubles(
            jacobian=(coupled, coupled), inverses=(coupled, 3, coupled)
        ),  # by columns, for the vector unit
        # For each lone state: its column of the Jacobian, its diagonal term, and that term's three inverses.
        *doubles(lone=(max(lone, 1), coupled + 4 if lone else 1)),
    ]
    scratch = [
        *doubles("fault", start=size + has_body, slopes=(ROWS, size), change=(3, size), parts=(3, coupled)),
        *doubles(stages=(3, size + has_body + 2)),  # for the lanes: the states, the time and the time elapsed
        *doubles(real_inverse=(coupled, coupled)),
        ("pair_inverse", "c16", (coupled, coupled)),
    ]
    return work, scratch


@inlined
def _counts(model: Record) -> tuple[int, int, int, bool]:
    """Where the position and the lone states start, the size of a stage, and whether there is a body."""
    coupled, size = len(model.work.radau.jacobian), len(model.work.radau.previous_slope)
    has_body = len(model.states) > size
    return coupled, coupled + 6 * has_body, size, has_body


@inlined
def _moving(model: Record) -> int:
    """How much of a stage counts."""
    _, first_lone, size, _ = _counts(model)
    return size if model.work.radau.lone_moves else first_lone


@inlined
def _has_lone_slope(model: Record, row: int) -> bool:
    (_, first_lone, size, _), total = _counts(model), 0.0
    for i in range(first_lone, size):
        total += abs(model.scratch.radau.slopes[row, i])
    return total != 0.0


@inlined
def _place(model: Record, increment: Buffer, states: Buffer, with_lone: bool) -> None:
    position, first_lone, size, has_body = _counts(model)
    start, turn = model.scratch.radau.start, position + 3
    for i in range(turn if has_body else position):
        states[i] = start[i] + increment[i]
    if has_body:
        store_quaternion(states, turn, rotations.turned(load_quaternion(start, turn), load(increment, turn)))
    if with_lone:
        for i in range(first_lone, size):
            states[i + has_body] = start[i + has_body] + increment[i]


@inlined
def _move(model: Record, increment: Buffer) -> None:
    _place(model, increment, model.states, model.work.radau.lone_moves != 0.0)


@inlined
def _to_turn_rate(model: Record, row: int) -> None:
    """The attitude's slope comes as the body's rates."""
    (position, _, _, has_body), slope = _counts(model), model.scratch.radau.slopes[row]
    if has_body:
        turn = load(model.work.radau.increments[row], position + 3)
        store(slope, position + 3, rotations.turn_rate(turn, load(slope, position + 3)))


@compiled
def _slope(rates: Rates, model: Record, elapsed_s: float, row: int) -> None:
    slope = model.scratch.radau.slopes[row]
    set_now(model, elapsed_s)
    _move(model, model.work.radau.increments[row])
    fault = rates(words_of(model), slope)
    if fault:  # perhaps only a trial went too far, so a shorter step gets its chance
        model.scratch.radau.fault = fault
        for i in range(len(slope)):
            slope[i] = math.nan
    else:
        _to_turn_rate(model, row)


@inlined
def _stage_slopes(rates: Rates, model: Record, elapsed_s: float, step_s: float) -> None:
    """Side by side if the processor can. A stage that takes another branch or table cell is done alone."""
    left, count = 0b111, len(model.states)
    if has_lanes(words_of(model)):
        for stage in range(3):
            row, now_s = model.scratch.radau.stages[stage], elapsed_s + NODES[stage] * step_s
            _place(model, model.work.radau.increments[stage], row, True)
            row[count], row[count + 1] = model.clock.start_s + now_s, now_s
        left = side_by_side(words_of(model))
        for stage in range(3):
            _to_turn_rate(model, stage)
    for stage in range(3):
        if left >> stage & 1:
            _slope(rates, model, elapsed_s + NODES[stage] * step_s, stage)


@inlined
def begin(rates: Rates, model: Record, elapsed_s: float) -> None:
    """Evaluate the slope at the step's start. Inputs and gusts may have jumped since the last step."""
    work, scratch, (_, first_lone, size, _) = model.work.radau, model.scratch.radau, _counts(model)
    scratch.fault = 0.0
    for i in range(len(model.states)):
        scratch.start[i] = model.states[i]
    _slope(rates, model, elapsed_s, START)
    moves = _has_lone_slope(model, START)
    if work.lone_moves and not moves:
        for i in range(first_lone, size):
            work.previous_slope[i] = work.increments[0, i] = work.increments[1, i] = work.increments[2, i] = (
                0.0
            )
    work.lone_moves = moves


@inlined
def abandon(model: Record) -> None:
    """Put the states back at the step's start."""
    for i in range(len(model.states)):
        model.states[i] = model.scratch.radau.start[i]


@inlined
def _scale(model: Record, i: int) -> float:
    """What a component's state is measured against."""
    _, first_lone, _, has_body = _counts(model)
    return max(abs(model.scratch.radau.start[i + (has_body and i >= first_lone)]), 1.0)


@compiled
def update_jacobian(rates: Rates, model: Record, elapsed_s: float) -> None:
    work, scratch = model.work.radau, model.scratch.radau
    coupled, first_lone, size, has_body = _counts(model)
    for column in range(size):
        # If a lone state that stands still starts to move, Newton's iteration slows and asks again.
        if column >= coupled and (column < first_lone or scratch.slopes[START, column] == 0.0):
            continue
        if has_body and column < BODY_COUPLED:
            nudge = 1e-7 * (math.sqrt(_speed_squared(model)) if column < RATES else 1.0)
        else:
            nudge = 1e-7 * _scale(model, column)
        work.increments[PROBE, column] = nudge
        _slope(rates, model, elapsed_s, PROBE)
        work.increments[PROBE, column] = 0.0
        for row in range(coupled):
            slope = (scratch.slopes[PROBE, row] - scratch.slopes[START, row]) / nudge
            if column < coupled:
                work.jacobian[row, column] = slope
            else:
                work.lone[column - first_lone, row] = slope
        if column >= coupled:
            own_slope = (scratch.slopes[PROBE, column] - scratch.slopes[START, column]) / nudge
            work.lone[column - first_lone, coupled] = own_slope
    work.factored_s = 0.0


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
def _factorise(model: Record, step_s: float) -> None:
    work, scratch = model.work.radau, model.scratch.radau
    coupled, first_lone, size, _ = _counts(model)
    _invert_shifted(scratch.real_inverse, work.jacobian, step_s * _REAL_VALUE)
    _invert_shifted(scratch.pair_inverse, work.jacobian, step_s * _PAIR_VALUE)
    for j in range(coupled):
        for i in range(coupled):
            pair = scratch.pair_inverse[i, j]
            work.inverses[j, 0, i] = scratch.real_inverse[i, j]
            work.inverses[j, 1, i], work.inverses[j, 2, i] = pair.real, pair.imag
    for i in range(size - first_lone):
        own_slope = step_s * work.lone[i, coupled]
        pair = _reciprocal(1.0 - _PAIR_VALUE * own_slope)
        store(work.lone[i], coupled + 1, (1.0 / (1.0 - _REAL_VALUE * own_slope), pair.real, pair.imag))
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


@inlined
def _in_eigenbasis(inverses: Vec3, parts: Vec3) -> Vec3:
    """The product of two triples, each a real number and then a complex one."""
    (inverse, inverse_re, inverse_im), (real, pair_re, pair_im) = inverses, parts
    return (
        inverse * real,
        inverse_re * pair_re - inverse_im * pair_im,
        inverse_re * pair_im + inverse_im * pair_re,
    )


@compiled
def _correct(model: Record, step_s: float) -> None:
    """Turn the residuals in `change` into Newton's correction, and add that to the increments."""
    work, scratch = model.work.radau, model.scratch.radau
    coupled, first_lone, _, has_body = _counts(model)
    change, parts, position = scratch.change, scratch.parts, coupled
    for j in range(first_lone, _moving(model)):
        if change[0, j] == 0.0 and change[1, j] == 0.0 and change[2, j] == 0.0:
            continue
        lone = work.lone[j - first_lone]
        correction = times(_RIGHT, _in_eigenbasis(load(lone, coupled + 1), times(_LEFT, _column(change, j))))
        change[0, j], change[1, j], change[2, j] = correction
        travel = _quadrature(change, j, step_s)
        for i in range(coupled):
            _add_to_column(change, i, scale(lone[i], travel))
        _add_to_column(work.increments, j, correction)

    residual = times(_LEFT, _column(change, 0))
    for i in range(coupled):
        parts[0, i], parts[1, i], parts[2, i] = _in_eigenbasis(_column(work.inverses[0], i), residual)
    for j in range(1, coupled):
        residual = times(_LEFT, _column(change, j))
        for i in range(coupled):
            _add_to_column(parts, i, _in_eigenbasis(_column(work.inverses[j], i), residual))
    for i in range(coupled):
        change[0, i], change[1, i], change[2, i] = times(_RIGHT, _column(parts, i))

    if has_body:
        turn, drift = position + 3, scratch.slopes
        for axis in range(3):
            _add_to_column(change, turn + axis, _quadrature(change, RATES + axis, step_s))
        to_earth, velocity = (
            rotations.matrix(load_quaternion(scratch.start, turn)),
            load(scratch.start, VELOCITY),
        )
        for stage in range(3):
            swing = cross(load(change[stage], turn), velocity)
            store(drift[stage], position, times(to_earth, add(load(change[stage], VELOCITY), swing)))
        for axis in range(3):
            _add_to_column(change, position + axis, _quadrature(drift, position + axis, step_s))

    for stage in range(3):
        for i in range(first_lone):
            work.increments[stage, i] += change[stage, i]


@inlined
def _speed_squared(model: Record) -> float:
    velocity = load(model.scratch.radau.start, VELOCITY)
    return max(dot(velocity, velocity), 1.0)


@inlined
def _size_squared(model: Record, change: Buffer) -> float:
    """A relative measure: velocity over speed, position over a second's travel, angles in radians."""
    position, first_lone, _, has_body = _counts(model)
    total = 0.0
    if has_body:
        linear = 0.0
        for axis in range(3):
            linear += change[VELOCITY + axis] ** 2 + change[position + axis] ** 2
            total += change[RATES + axis] ** 2 + change[position + 3 + axis] ** 2
        total += linear / _speed_squared(model)
    for i in range(BODY_COUPLED if has_body else 0, position):
        total += (change[i] / _scale(model, i)) ** 2
    for i in range(first_lone, _moving(model)):
        total += (change[i] / _scale(model, i)) ** 2
    return total


@inlined
def _for_all_moving(do: Callable[[Record, int, float], None], model: Record, step_s: float) -> None:
    """Two loops of fixed length, which compile far better than one whose length varies."""
    _, first_lone, size, _ = _counts(model)
    for i in range(first_lone):
        do(model, i, step_s)
    if model.work.radau.lone_moves:
        for i in range(first_lone, size):
            do(model, i, step_s)


@inlined
def _slope_change(model: Record, i: int, step_s: float) -> None:
    scratch = model.scratch.radau
    for stage in range(3):
        scratch.change[stage, i] = (
            NODES[stage] * step_s * (scratch.slopes[START, i] - model.work.radau.previous_slope[i])
        )


@inlined
def _residual(model: Record, i: int, step_s: float) -> None:
    scratch = model.scratch.radau
    residuals = subtract(_quadrature(scratch.slopes, i, step_s), _column(model.work.radau.increments, i))
    scratch.change[0, i], scratch.change[1, i], scratch.change[2, i] = residuals


@inlined
def _raw_error(model: Record, i: int, step_s: float) -> None:
    scratch, stages = model.scratch.radau, _column(model.work.radau.increments, i)
    scratch.change[0, i] = _REAL_VALUE * (step_s * scratch.slopes[START, i] + dot(_ERROR_WEIGHTS, stages))


@inlined
def _predict(model: Record, step_s: float) -> None:
    """First guess: the last step's increments, plus the linear response to how the slope has changed."""
    work = model.work.radau
    if abs(step_s - work.previous_s) > _SAME_STEP * step_s:
        for i in range(len(work.previous_slope)):
            work.previous_slope[i] = 0.0
            work.increments[0, i] = work.increments[1, i] = work.increments[2, i] = 0.0
    _for_all_moving(_slope_change, model, step_s)
    work.previous_s = 0.0
    _correct(model, step_s)


@compiled
def solve(rates: Rates, model: Record, elapsed_s: float, step_s: float, tolerance: float) -> int:
    """Find the stages by simplified Newton. Returns the iterations taken, or 0 if they do not converge."""
    work, scratch = model.work.radau, model.scratch.radau
    if abs(step_s - work.factored_s) > _SAME_STEP * step_s:
        _factorise(model, step_s)
        work.contraction = 0.5
    _predict(model, step_s)
    # Trust in the last measured rate fades, so that a second iteration checks it from time to time.
    work.contraction = min(1.1 * max(work.contraction, _LEAST_CONTRACTION), 0.5)
    last_size = 0.0
    for iteration in range(1, MAX_ITERATIONS + 1):
        _stage_slopes(rates, model, elapsed_s, step_s)
        if not work.lone_moves:  # a slope that starts at zero need not stay there
            work.lone_moves = _has_lone_slope(model, 0) or _has_lone_slope(model, 2)
        _for_all_moving(_residual, model, step_s)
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
    work, scratch = model.work.radau, model.scratch.radau
    error, (coupled, first_lone, _, _) = scratch.change[0], _counts(model)
    _for_all_moving(_raw_error, model, step_s)
    for i in range(coupled):
        scratch.parts[0, i], error[i] = error[i], 0.0
    for j in range(coupled):
        for i in range(coupled):
            error[i] += work.inverses[j, 0, i] * scratch.parts[0, j]
    for i in range(first_lone, _moving(model)):
        error[i] *= work.lone[i - first_lone, coupled + 1]
    return _size_squared(model, error)


@inlined
def interpolate(model: Record, fraction: float) -> None:
    """Move the states to within the step that was just solved, along its collocation polynomial."""
    a, b, x, between = NODES[0], NODES[1], fraction, model.scratch.radau.change[0]
    weights = (
        x * (x - b) * (x - 1.0) / (a * (a - b) * (a - 1.0)),
        x * (x - a) * (x - 1.0) / (b * (b - a) * (b - 1.0)),
        x * (x - a) * (x - b) / ((1.0 - a) * (1.0 - b)),
    )
    for i in range(len(between)):
        between[i] = dot(weights, _column(model.work.radau.increments, i))
    _move(model, between)


@inlined
def accept(model: Record, step_s: float) -> None:
    """Move the states to the last stage, which is the step's end."""
    work, (position, _, _, has_body) = model.work.radau, _counts(model)
    _move(model, work.increments[2])
    if has_body:
        attitude = load_quaternion(model.states, position + 3)
        store_quaternion(model.states, position + 3, rotations.normalised(attitude))
    work.previous_s = step_s
    for i in range(len(work.previous_slope)):
        work.previous_slope[i] = model.scratch.radau.slopes[START, i]
