"""MIL-F-8785C Dryden turbulence on six axes.

The filters run over distance flown, in which their statistics do not depend on airspeed. They are
discretised exactly, so those do not depend on the step either.
"""

import math

from aetherion_core.compiled import Buffer, Record, compiled, doubles, inlined
from aetherion_core.environment.noise import normal_pair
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

# Filter states for unit intensity. v and w are two equal lags, then the lag that yields r or q.
FIELDS = doubles("draws", "u", "p", v=3, w=3)
WORK_FIELDS = doubles("distance_m", u=2, p=2, v=18, w=18)  # each filter's transition, then its noise factor

_ROOT_3 = math.sqrt(3.0)
_IDENTITY = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))
# A discretisation serves until the distance per step has changed this much. Variances stay exact.
_DISTANCE_TOLERANCE = 1e-3


@inlined
def is_on(turbulence: Record) -> bool:
    return turbulence.sigma_u_mps + turbulence.sigma_v_mps + turbulence.sigma_w_mps > 0.0


@inlined
def _cholesky(m: Mat3) -> Mat3:
    """The lower factor. Over a very short step, rounding can leave a pivot at zero or just below."""
    a = math.sqrt(m[0][0])
    b, d = (m[1][0] / a, m[2][0] / a) if a > 0.0 else (0.0, 0.0)
    c = math.sqrt(max(m[1][1] - b * b, 0.0))
    e = (m[2][1] - b * d) / c if c > 0.0 else 0.0
    return ((a, 0.0, 0.0), (b, c, 0.0), (d, e, math.sqrt(max(m[2][2] - d * d - e * e, 0.0))))


@compiled
def _discretise_lag(result: Buffer, lengths: float) -> None:
    result[0], result[1] = math.exp(-lengths), math.sqrt(-math.expm1(-2.0 * lengths))


@compiled
def _discretise_chain(result: Buffer, lengths: float, lag_lengths: float) -> None:
    """Transition and noise covariance by their series over a short distance, then by doubling it."""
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
def _step_chain(state: Buffer, discretised: Buffer, noise: Vec3) -> tuple[float, float]:
    """The gust, and how far it is ahead of its lagged copy."""
    store(
        state,
        0,
        add(times(load_matrix(discretised, 0), load(state, 0)), times(load_matrix(discretised, 9), noise)),
    )
    gust = _ROOT_3 * state[0] + (1.0 - _ROOT_3) * state[1]
    return gust, gust - state[2]


@compiled
def advance(
    filters: Record, work: Record, turbulence: Record, span_m: float, distance_m: float
) -> tuple[Vec3, Vec3]:
    """Fly on through the frozen field. Returns the gust's velocity and rates, in body axes."""
    pitch_lag_m, yaw_lag_m = 4.0 * span_m / math.pi, 3.0 * span_m / math.pi
    if abs(distance_m - work.distance_m) >= _DISTANCE_TOLERANCE * distance_m:
        work.distance_m = distance_m
        _discretise_lag(work.u, distance_m / turbulence.L_u_m)
        _discretise_lag(work.p, distance_m / pitch_lag_m)
        _discretise_chain(work.v, distance_m / turbulence.L_v_m, distance_m / yaw_lag_m)
        _discretise_chain(work.w, distance_m / turbulence.L_w_m, distance_m / pitch_lag_m)

    seed, draw = turbulence.seed, filters.draws
    noise = normal_pair(seed, draw) + normal_pair(seed, draw + 2.0)
    more_noise = normal_pair(seed, draw + 4.0) + normal_pair(seed, draw + 6.0)
    filters.draws = draw + 8.0
    filters.u = work.u[0] * filters.u + work.u[1] * noise[0]
    filters.p = work.p[0] * filters.p + work.p[1] * more_noise[0]
    v, v_lead = _step_chain(filters.v, work.v, noise[1:])
    w, w_lead = _step_chain(filters.w, work.w, more_noise[1:])

    sigma_v, sigma_w, length_m = turbulence.sigma_v_mps, turbulence.sigma_w_mps, turbulence.L_w_m
    sigma_p = (
        sigma_w * math.pi * math.sqrt(0.1 * (length_m / pitch_lag_m) ** (1.0 / 3.0) / (span_m * length_m))
    )
    return (
        (turbulence.sigma_u_mps * filters.u, sigma_v * v, sigma_w * w),
        (sigma_p * filters.p, -sigma_w * w_lead / pitch_lag_m, sigma_v * v_lead / yaw_lag_m),
    )
