"""Closes sampled laws round a linear plant, exactly, and finds the continuous model that moves alike."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from aetherion_core.errors import AetherionError

_MOST_TICKS = 10_000
_LEAST_ROOT = 1e-8  # a faster mode, or a pure delay, has no usable logarithm


class Matrices(NamedTuple):
    A: np.ndarray
    B: np.ndarray
    C: np.ndarray
    D: np.ndarray


class Sampler(NamedTuple):
    period_s: float
    rows: list[int]  # the states that a sample sets
    jump: np.ndarray  # their new values, from the states and the inputs


def common_period_s(samplers: Sequence[Sampler]) -> Fraction:
    periods = [Fraction(sampler.period_s).limit_denominator(10**6) for sampler in samplers]
    common = Fraction(math.lcm(*(p.numerator for p in periods)), math.gcd(*(p.denominator for p in periods)))
    if sum(common / period for period in periods) > _MOST_TICKS:
        listed = ", ".join(f"{sampler.period_s:g}" for sampler in samplers)
        raise AetherionError(
            f"The sample periods ({listed} s) need a small common multiple to be linearised."
        )
    return common


def discretised(plant: Matrices, samplers: Sequence[Sampler]) -> Matrices:
    """From just before one common tick to just before the next. The outputs are just after the first."""
    from scipy.linalg import expm  # slow to import

    count, common = len(plant.A), common_period_s(samplers)
    rates = np.zeros((count + plant.B.shape[1],) * 2)
    rates[:count] = np.hstack([plant.A, plant.B])
    due: dict[Fraction, list[Sampler]] = {}
    for sampler in samplers:
        ticks = round(common / Fraction(sampler.period_s))
        for tick in range(ticks):
            due.setdefault(common * tick / ticks, []).append(sampler)
    times, step, seen = sorted(due), np.eye(len(rates)), np.hstack([plant.C, plant.D])
    for time, following in zip(times, [*times[1:], common], strict=True):
        for sampler in due[time]:
            step[sampler.rows] = sampler.jump @ step
        seen = seen if time else seen @ step
        step = expm(rates * float(following - time)) @ step
    return Matrices(step[:count, :count], step[:count, count:], seen[:, :count], seen[:, count:])


def is_idle(model: Matrices, at_rest: float = 0.0) -> np.ndarray:
    """Which states are switched off: they neither move nor act. `at_rest` is such a state's root."""
    change = model.A - at_rest * np.eye(len(model.A))
    np.fill_diagonal(change, change.diagonal().round(9))
    return ~(change.any(axis=0) | change.any(axis=1) | model.B.any(axis=1) | model.C.any(axis=0))


def only(model: Matrices, kept: np.ndarray) -> Matrices:
    return Matrices(model.A[np.ix_(kept, kept)], model.B[kept], model.C[:, kept], model.D)


def continuous(model: Matrices, period_s: float) -> Matrices:
    """The model that agrees at every tick. Where there is none, the bilinear transform."""
    from scipy.linalg import logm  # slow to import

    count, roots = len(model.A), np.linalg.eigvals(model.A)
    if not count:
        return model
    if ((abs(roots) > _LEAST_ROOT) & (abs(np.angle(roots)) < 0.999 * math.pi)).all():
        step = np.eye(count + model.B.shape[1])
        step[:count] = np.hstack([model.A, model.B])
        rates = logm(step).real[:count] / period_s
        return Matrices(rates[:, :count], rates[:, count:], model.C, model.D)
    if (abs(roots + 1.0) < _LEAST_ROOT).any():
        raise AetherionError("A state flips its sign at every sample, which no continuous model can do.")
    inverse, rate = np.linalg.inv(model.A + np.eye(count)), 2.0 / period_s
    a, b = rate * inverse @ (model.A - np.eye(count)), rate * inverse @ model.B
    return Matrices(a, b, 2.0 * model.C @ inverse, model.D - model.C @ inverse @ model.B)
