"""One step of three-stage Radau IIA, with the attitude advanced in the Lie algebra (RKMK).

The stages go through all of it side by side, each in a lane of a vector register.
"""

import math
from collections.abc import Callable

from aetherion_core.compiled import (
    Buffer,
    Record,
    compiled,
    has_lanes,
    inlined,
    lanes,
    set_lanes,
    side_by_side,
    words_of,
)
from aetherion_core.dynamics import newton, rotations, tableau
from aetherion_core.dynamics.rotations import load_quaternion, store_quaternion
from aetherion_core.dynamics.workspace import (
    BODY_COUPLED,
    RATES,
    VELOCITY,
    counts,
    scale_of,
    state_of,
    triple,
)
from aetherion_core.kernel.record import set_now
from aetherion_core.vectors import dot, load, store

# From the record's words, which hold the states, to their rates in the buffer. Returns a fault number.
# For the attitude it gives the body's rates against the Earth.
type Rates = Callable[[Buffer, Buffer], int]

MAX_ITERATIONS = 7
_SAME_STEP = 1e-3  # relative; the matrices and the first guess tolerate this much
_LEAST_CONTRACTION = 1e-4


@compiled
def _slope(rates: Rates, model: Record, elapsed_s: float, is_start: bool) -> None:
    scratch = model.scratch.radau
    slope = scratch.start_slope if is_start else scratch.slope
    set_now(model, elapsed_s)
    fault = rates(words_of(model), slope)
    if fault:  # perhaps only a trial went too far, so a shorter step gets its chance
        scratch.fault = fault
        for i in range(len(slope)):
            slope[i] = math.nan


@inlined
def _forget(model: Record, first: int) -> None:
    """The last step's increments, from this element on."""
    for i in range(first, len(model.work.radau.previous_slope)):
        model.work.radau.previous_slope[i] = 0.0
        set_lanes(model.work.radau.increments[i], lanes(newton.NOTHING))


@inlined
def begin(rates: Rates, model: Record, elapsed_s: float) -> None:
    """Evaluate the slope at the step's start. Inputs and gusts may have jumped since the last step."""
    work, scratch, states = model.work.radau, model.scratch.radau, model.states
    (position, first_lone, size, has_body), lone_slope = counts(model), 0.0
    scratch.fault = 0.0
    for i in range(len(states)):
        scratch.start[i] = states[i]
    if has_body:
        scratch.per_speed_squared = 1.0 / max(dot(load(states, VELOCITY), load(states, VELOCITY)), 1.0)
        to_earth = rotations.matrix(load_quaternion(states, position + 3))
        for row in range(3):
            store(scratch.to_earth, 3 * row, to_earth[row])
    _slope(rates, model, elapsed_s, True)
    for i in range(first_lone, size):
        lone_slope += abs(scratch.start_slope[i])
    if work.lone_moves and lone_slope == 0.0:
        _forget(model, first_lone)
    work.lone_moves = lone_slope != 0.0


@inlined
def abandon(model: Record) -> None:
    """Put the states back at the step's start."""
    for i in range(len(model.states)):
        model.states[i] = model.scratch.radau.start[i]


@compiled
def update_jacobian(rates: Rates, model: Record, elapsed_s: float) -> None:
    work, scratch = model.work.radau, model.scratch.radau
    coupled, first_lone, size, has_body = counts(model)
    for column in range(size):
        # If a lone state that stands still starts to move, Newton's iteration slows and asks again.
        if column >= coupled and (column < first_lone or scratch.start_slope[column] == 0.0):
            continue
        if has_body and column < BODY_COUPLED:
            nudge = 1e-7 / (math.sqrt(scratch.per_speed_squared) if column < RATES else 1.0)
        else:
            nudge = 1e-7 * scale_of(model, column)
        abandon(model)
        model.states[state_of(model, column)] += nudge
        _slope(rates, model, elapsed_s, False)
        for row in range(coupled):
            slope = (scratch.slope[row] - scratch.start_slope[row]) / nudge
            if column < coupled:
                work.jacobian[row, column] = slope
            else:
                work.lone[column - first_lone, row] = slope
        if column >= coupled:
            own_slope = (scratch.slope[column] - scratch.start_slope[column]) / nudge
            work.lone[column - first_lone, coupled] = own_slope
    work.factored_s = 0.0


@inlined
def _place_stages(model: Record) -> None:
    (position, first_lone, size, has_body), increments = counts(model), model.work.radau.increments
    start, stages, turn = model.scratch.radau.start, model.scratch.radau.stages, position + 3
    for i in range(turn if has_body else position):
        set_lanes(stages[i], start[i] + lanes(increments[i]))
    if has_body:
        attitude = rotations.turned(load_quaternion(start, turn), triple(increments, turn))
        for i in range(4):
            set_lanes(stages[turn + i], attitude[i])
    for i in range(first_lone, size):
        set_lanes(stages[i + has_body], start[i + has_body] + lanes(increments[i]))


@inlined
def _move_to_stage(model: Record, stage: int) -> None:
    for i in range(len(model.states)):
        model.states[i] = model.scratch.radau.stages[i, stage]


@compiled
def _one_by_one(rates: Rates, model: Record, stage_bits: int) -> None:
    scratch = model.scratch.radau
    for stage in range(3):
        if stage_bits >> stage & 1:
            _move_to_stage(model, stage)
            _slope(rates, model, scratch.stages[-1, stage], False)
            for i in range(len(scratch.slope)):
                scratch.slopes[i, stage] = scratch.slope[i]


@inlined
def _stage_slopes(rates: Rates, model: Record) -> None:
    """A stage that takes another branch or table cell than the first is done alone."""
    work, slopes = model.work.radau, model.scratch.radau.slopes
    position, first_lone, size, has_body = counts(model)
    left = side_by_side(words_of(model)) & 0b111 if has_lanes(words_of(model)) else 0b111
    if left:
        _one_by_one(rates, model, left)
    if has_body:  # the attitude's slope comes as the body's rates
        turn = position + 3
        turn_rate = rotations.turn_rate(triple(work.increments, turn), triple(slopes, turn))
        for axis in range(3):
            set_lanes(slopes[turn + axis], turn_rate[axis])
    if not work.lone_moves:  # a slope that starts at zero need not stay there
        squares = lanes(newton.NOTHING)
        for i in range(first_lone, size):
            squares = squares + lanes(slopes[i]) * lanes(slopes[i])
        work.lone_moves = squares[0] + squares[2] != 0.0


@inlined
def _predict(model: Record, step_s: float) -> None:
    """First guess: the last step's increments, plus the linear response to how the slope has changed."""
    work, scratch = model.work.radau, model.scratch.radau
    if abs(step_s - work.previous_s) > _SAME_STEP * step_s:
        _forget(model, 0)
    for i in range(len(work.previous_slope)):
        change = scratch.start_slope[i] - work.previous_slope[i]
        set_lanes(scratch.slopes[i], lanes((change, change, change, change)))
    work.previous_s = 0.0
    newton.correct(model, step_s, True)


@compiled
def solve(rates: Rates, model: Record, elapsed_s: float, step_s: float, tolerance: float) -> int:
    """Find the stages by simplified Newton. Returns the iterations taken, or 0 if they do not converge."""
    work, stages, last_size = model.work.radau, model.scratch.radau.stages, 0.0
    if abs(step_s - work.factored_s) > _SAME_STEP * step_s:
        newton.factorise(model, step_s)
        work.contraction = 0.5
    # Trust in the last measured rate fades, so that a second iteration checks it from time to time.
    work.contraction = min(1.1 * max(work.contraction, _LEAST_CONTRACTION), 0.5)
    set_lanes(stages[-1], elapsed_s + step_s * lanes(tableau.NODES))
    set_lanes(stages[-2], model.clock.start_s + lanes(stages[-1]))
    _predict(model, step_s)
    _place_stages(model)
    for iteration in range(1, MAX_ITERATIONS + 1):
        _stage_slopes(rates, model)
        size = math.sqrt(newton.correct(model, step_s, False))
        _place_stages(model)
        if iteration > 1:
            if not size < 0.9 * last_size:
                return iteration if size <= tolerance else 0
            work.contraction = size / last_size
        if work.contraction * size <= (1.0 - work.contraction) * tolerance:
            return iteration
        last_size = size
    return 0


@inlined
def interpolate(model: Record, fraction: float) -> None:
    """Move the states to within the step that was just solved, along its collocation polynomial."""
    weights, scratch = tableau.stage_weights(fraction), model.scratch.radau
    for i in range(len(model.states)):
        increments = lanes(scratch.stages[i]) - scratch.start[i]
        model.states[i] = scratch.start[i] + dot(weights, load(increments, 0))


@inlined
def accept(model: Record, step_s: float) -> None:
    """Move the states to the last stage, which is the step's end."""
    work, (position, _, _, has_body) = model.work.radau, counts(model)
    _move_to_stage(model, 2)
    if has_body:
        attitude = load_quaternion(model.states, position + 3)
        store_quaternion(model.states, position + 3, rotations.normalised(attitude))
    work.previous_s = step_s
    for i in range(len(work.previous_slope)):
        work.previous_slope[i] = model.scratch.radau.start_slope[i]
