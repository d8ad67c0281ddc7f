"""From instantiation to termination: defaults, initialisation, the clock and lazy outputs."""

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from aetherion_core.compiled import Record, compiled, inlined
from aetherion_core.kernel import calls, faults
from aetherion_core.kernel.faults import OK, fail
from aetherion_core.kernel.layout import LOADS_FRESH, STALE, STATES_FRESH
from aetherion_core.kernel.vehicle import Vehicle

LONGEST_STEP_S = 1e6

Refresh: TypeAlias = Callable[[Record, float], int]


@compiled
def reset(ports: np.ndarray, model: Record) -> None:
    for slot in range(len(model.words)):
        model.words[slot] = 0.0
    for port in ports:
        model.words[port.slot] = port.start
    model.session.stop_time_s = math.inf


@inlined
def set_up(model: Record, start_s: float, stop_s: float) -> int:
    if not (math.isfinite(start_s) and start_s <= stop_s):
        return fail(model, faults.BAD_EXPERIMENT, start_s, stop_s)
    model.clock.start_s = model.clock.time_s = start_s
    model.session.stop_time_s = stop_s
    return OK


@compiled
def _seed_inputs(ports: np.ndarray, model: Record) -> int:
    """Replace the inputs that are still at their start values. Returns one bit for each seedable input."""
    seeded, bit = 0, 1
    for port in ports:
        if port.seed_slot:
            if model.words[port.slot] == port.start:
                model.words[port.slot] = model.words[port.seed_slot]
                seeded |= bit
            bit <<= 1
    return seeded


@compiled
def _unseed_inputs(ports: np.ndarray, model: Record, seeded: int) -> None:
    for port in ports:
        if port.seed_slot:
            if seeded & 1:
                model.words[port.slot] = port.start
            seeded >>= 1


def starter(vehicle: Vehicle, ports: np.ndarray) -> Callable[[Record], int]:
    """The function that ends initialisation. If it fails, the master may mend the parameters and retry."""
    initialise = vehicle.initialise

    @compiled
    def start(model: Record) -> int:
        model.freshness = STALE
        fault = initialise(model)
        if fault:
            return fault
        _seed_inputs(ports, model)
        model.clock.mode = calls.STEPPING
        return OK

    return start


def refresher(vehicle: Vehicle, ports: np.ndarray) -> Refresh:
    """The function that computes outputs when they are read, and no more of them than is wanted."""
    initialise, observe, observe_states = vehicle.initialise, vehicle.observe, vehicle.observe_states

    @compiled
    def refresh(model: Record, wanted: float) -> int:
        fault, seeded = OK, 0
        if model.clock.mode == calls.INITIALISING:  # a preview: the parameters may still change
            fault = initialise(model)
            if fault:
                return fault
            seeded = _seed_inputs(ports, model)
        fault = observe(model, wanted >= LOADS_FRESH)
        if not fault and wanted == STATES_FRESH:
            fault = observe_states(model)
        if seeded:
            _unseed_inputs(ports, model, seeded)
        model.freshness = STALE if fault else wanted
        return fault

    return refresh


@inlined
def step(advance: Callable[[Record, float], int], model: Record, time_s: float, step_s: float) -> int:
    clock, stop_s = model.clock, model.session.stop_time_s
    if not 0.0 <= step_s <= LONGEST_STEP_S:
        return fail(model, faults.BAD_STEP, step_s, time_s, LONGEST_STEP_S, clock.time_s)
    slack_s = 1e-9 + 1e-14 * abs(clock.time_s) + 1e-6 * min(step_s, 1.0)
    if not abs(time_s - clock.time_s) <= slack_s:
        return fail(model, faults.WRONG_TIME, time_s, clock.time_s)
    if step_s == 0.0:
        return OK
    # Summed steps drift. They may end just past the stop time, or just short and so cause one more step.
    drift_s = slack_s + 1e-9 * abs(stop_s)
    if time_s + step_s > stop_s + drift_s and not stop_s - drift_s < time_s < stop_s:
        return fail(model, faults.PAST_STOP, time_s + step_s, stop_s)
    model.freshness = STALE
    fault = advance(model, step_s)
    if fault:
        clock.mode = calls.FAILED
        return fault
    clock.time_s = time_s + step_s
    clock.elapsed_s += step_s
    return OK
