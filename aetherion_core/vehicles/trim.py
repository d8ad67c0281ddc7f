"""Level-flight trim, from the same equations that are then integrated."""

import math

import numpy as np

from aetherion_core.compiled import Record, compiled, inlined
from aetherion_core.dynamics import rigid_body, rotations
from aetherion_core.dynamics.rigid_body import LoadModel
from aetherion_core.environment import earth
from aetherion_core.kernel import faults
from aetherion_core.kernel.faults import OK, fail
from aetherion_core.units import FOOT_M
from aetherion_core.vectors import (
    Mat3,
    Vec3,
    add,
    clamp,
    dot,
    load,
    norm,
    scale,
    solve,
    subtract,
    times,
    transpose,
    transpose_times,
)
from aetherion_core.vehicles import flight

# Unknowns are (angle of attack in deg, elevator in deg, throttle in percent).
# Thrust need not rise with throttle, nor lift with angle of attack, so one guess is not enough.
_GUESSES = np.array([(2.0, 0.0, 30.0), (2.0, 0.0, 80.0), (15.0, -5.0, 80.0)])
_LONGEST_MOVES = (8.0, 8.0, 100.0)
_NUDGE = 1e-6
_TOLERANCE = 1e-11  # m/s2 and rad/s2
_MAX_ITERATIONS = 25


@compiled
def _imbalance(load_model: LoadModel, model: Record, site: tuple[Vec3, Mat3, Vec3], unknowns: Vec3) -> Vec3:
    """Put the aircraft on the level path. Returns its along-track, vertical and pitch accelerations."""
    position_m, axes, wind_m_s = site
    alpha_rad, model.ctrl.el_deg, model.ctrl.pwr_pct = math.radians(unknowns[0]), unknowns[1], unknowns[2]
    roll_rad, heading_rad = math.radians(model.roll0_deg), math.radians(model.heading0_deg)
    to_ned = rotations.from_euler(roll_rad, math.atan(math.tan(alpha_rad) / math.cos(roll_rad)), heading_rad)
    ahead = (math.cos(heading_rad), math.sin(heading_rad), 0.0)
    velocity_ned = add(scale(model.vt0_fps * FOOT_M, ahead), wind_m_s)
    northward, eastward = earth.geodetic_turn_rates(axes, model.alt0_ft * FOOT_M, velocity_ned)
    rates_ned = add(flight.earth_rates_ned(axes), (eastward, -northward, 0.0))
    velocity, rates = transpose_times(to_ned, velocity_ned), transpose_times(to_ned, rates_ned)
    rigid_body.place(model.body, position_m, axes, to_ned, velocity, rates)
    linear, angular = flight.accelerations(load_model, model)
    linear_ned = times(to_ned, linear)
    return (dot(linear_ned, ahead), linear_ned[2], angular[1])


@inlined
def _within(a: Vec3, lowest: Vec3, highest: Vec3) -> Vec3:
    return (
        clamp(a[0], lowest[0], highest[0]),
        clamp(a[1], lowest[1], highest[1]),
        clamp(a[2], lowest[2], highest[2]),
    )


@compiled
def _newton(
    load_model: LoadModel,
    model: Record,
    site: tuple[Vec3, Mat3, Vec3],
    guess: Vec3,
    lowest: Vec3,
    highest: Vec3,
) -> tuple[Vec3, float]:
    """The unknowns at which Newton's method ends, kept within their limits, and the imbalance there."""
    x = _within(guess, lowest, highest)
    for _ in range(_MAX_ITERATIONS):
        imbalance = _imbalance(load_model, model, site, x)
        if not norm(imbalance) > _TOLERANCE:
            return x, norm(imbalance)
        # Nudge towards the middle, since a table is flat beyond its end.
        a, e, t = subtract(add(lowest, highest), scale(2.0, x))
        a, e, t = math.copysign(_NUDGE, a), math.copysign(_NUDGE, e), math.copysign(_NUDGE, t)
        columns = (
            scale(1.0 / a, subtract(_imbalance(load_model, model, site, add(x, (a, 0.0, 0.0))), imbalance)),
            scale(1.0 / e, subtract(_imbalance(load_model, model, site, add(x, (0.0, e, 0.0))), imbalance)),
            scale(1.0 / t, subtract(_imbalance(load_model, model, site, add(x, (0.0, 0.0, t))), imbalance)),
        )
        move = solve(transpose(columns), imbalance)
        if not math.isfinite(norm(move)):
            break
        x = _within(subtract(x, _within(move, scale(-1.0, _LONGEST_MOVES), _LONGEST_MOVES)), lowest, highest)
    return x, norm(_imbalance(load_model, model, site, x))


@inlined
def _limit_met(x: Vec3, lowest: Vec3, highest: Vec3) -> tuple[int, float]:
    if x[0] == highest[0] or x[0] == lowest[0]:
        return faults.TRIM_ALPHA_HIGH if x[0] == highest[0] else faults.TRIM_ALPHA_LOW, x[0]
    if x[2] == highest[2]:
        return faults.TRIM_THROTTLE_HIGH, x[2]
    if x[1] == highest[1] or x[1] == lowest[1]:
        return faults.TRIM_ELEVATOR, x[1]
    return faults.TRIM_THROTTLE_LOW if x[2] == lowest[2] else faults.TRIM_DIVERGED, x[2]


@compiled
def trim(load_model: LoadModel, model: Record, lowest: Vec3, highest: Vec3) -> int:
    """Place the aircraft in trim and fill in the trim.* ports. The control inputs are left as they were."""
    site, ctrl = flight.prepare_site(model, model.alt0_ft * FOOT_M), model.ctrl
    inputs = (ctrl.el_deg, ctrl.ail_deg, ctrl.rdr_deg, ctrl.pwr_pct)
    ctrl.ail_deg = ctrl.rdr_deg = 0.0
    best, least = load(_GUESSES[0], 0), math.inf
    for guess in _GUESSES:
        x, imbalance = _newton(load_model, model, site, load(guess, 0), lowest, highest)
        if imbalance < least:
            best, least = x, imbalance
        if imbalance <= _TOLERANCE:
            break
    ctrl.el_deg, ctrl.ail_deg, ctrl.rdr_deg, ctrl.pwr_pct = inputs
    if least > _TOLERANCE:
        fault, limit = _limit_met(best, lowest, highest)
        return fail(model, fault, model.vt0_fps, model.alt0_ft, limit)
    model.trim.alpha_deg, model.trim.el_deg, model.trim.pwr_pct = best
    return OK
