"""MIL-F-8785C Dryden turbulence on six axes.

The filters run over distance flown, in which their statistics do not depend on airspeed. They are
discretised exactly, so those do not depend on the step either.
"""

import math

from aetherion_core.compiled import Buffer, compiled, inlined
from aetherion_core.vectors import (
    ZERO,
    Mat3,
    Vec3,
    add,
    load,
    load_matrix,
    matrix_scale,
    matrix_sum,
    product,
    store,
    times,
    transpose,
)

_ROOT_3 = math.sqrt(3.0)
_IDENTITY = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))


@inlined
def _cholesky(m: Mat3) -> Mat3:
    """The lower factor. Over a very short step, rounding can leave a pivot at zero or just below."""
    a = math.sqrt(m[0][0])
    b, d = (m[1][0] / a, m[2][0] / a) if a > 0.0 else (0.0, 0.0)
    c = math.sqrt(max(m[1][1] - b * b, 0.0))
    e = (m[2][1] - b * d) / c if c > 0.0 else 0.0
    return ((a, 0.0, 0.0), (b, c, 0.0), (d, e, math.sqrt(max(m[2][2] - d * d - e * e, 0.0))))


@compiled
def discretise_lag(lengths: float) -> tuple[float, float]:
    """The transition over that many scale lengths, and the noise factor."""
    return math.exp(-lengths), math.sqrt(-math.expm1(-2.0 * lengths))


@compiled
def discretise_chain(result: Buffer, lengths: float, lag_lengths: float) -> None:
    """Two equal lags, and the lag that yields r or q. `result` gets the transition, then the noise factor.

    Both come from their series over a short distance, and then by doubling it.
    """
    doublings = 0
    while max(lengths, lag_lengths) > 0.0625 and doublings < 100:
        lengths, lag_lengths, doublings = 0.5 * lengths, 0.5 * lag_lengths, doublings + 1
    system = (
        (-lengths, 0.0, 0.0),
        (lengths, -lengths, 0.0),
        (_ROOT_3 * lag_lengths, (1.0 - _ROOT_3) * lag_lengths, -lag_lengths),
    )
    transition: Mat3 = _IDENTITY
    covariance: Mat3 = ((lengths, 0.0, 0.0), ZERO, ZERO)
    transition_term, covariance_term = transition, covariance
    for order in range(1, 9):
        transition_term = matrix_scale(1.0 / order, product(system, transition_term))
        half = matrix_scale(1.0 / (order + 1), product(system, covariance_term))
        covariance_term = matrix_sum(half, transpose(half))
        transition = matrix_sum(transition, transition_term)
        covariance = matrix_sum(covariance, covariance_term)
    for _ in range(doublings):
        covariance = matrix_sum(covariance, product(product(transition, covariance), transpose(transition)))
        transition = product(transition, transition)
    for row, values in enumerate(transition + _cholesky(covariance)):
        store(result, 3 * row, values)


@inlined
def step_chain(state: Buffer, discretised: Buffer, noise: Vec3) -> tuple[float, float]:
    """The gust, and how far it is ahead of its lagged copy."""
    store(
        state,
        0,
        add(times(load_matrix(discretised, 0), load(state, 0)), times(load_matrix(discretised, 9), noise)),
    )
    gust = _ROOT_3 * state[0] + (1.0 - _ROOT_3) * state[1]
    return gust, gust - state[2]
