"""Sets the compiled loop to work on a batch's flights, in this thread or on all cores."""

import ctypes
import math
import os
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np

from aetherion_core.errors import AetherionError
from aetherion_core.fmi.library import Instance
from aetherion_core.studies.flight import sharing, stepping
from aetherion_core.studies.flight.fleet import FLEET
from aetherion_core.studies.flight.loop_library import REFUSED, compiled_loop
from aetherion_core.studies.flight.structures import structure_of
from aetherion_core.studies.flight.transfers import connect
from aetherion_core.studies.rig import Rig

# In flight-steps of up to this length. A thread is worth waking for the first. After the second, the caller's
# thread comes back to Python, to see Ctrl-C.
_FEW_STEPS, _MANY_STEPS, _USUAL_STEP_S = 64, 20_000, 0.02
_SHORTEST_NAP_S, _LONGEST_NAP_S = 5e-5, 0.01
_Fleet = structure_of(FLEET)
_ROUNDING = 1e-6  # as the FMUs allow past an input's limit

if sys.platform == "win32":
    _give_way = ctypes.windll.kernel32.SwitchToThread
else:
    _give_way = ctypes.CDLL(None).sched_yield


def limits_of(variable: Any) -> tuple[float, float, bool]:
    """The least and the greatest value that a port takes, and whether only whole ones."""
    if variable.type == "Boolean":
        return 0.0, 1.0, True
    largest = np.finfo(float).max
    return float(variable.min or -largest), float(variable.max or largest), variable.name.endswith(".seed")


def refusal(variable: Any, value: float, where: str) -> AetherionError:
    least, most, is_whole = limits_of(variable)
    rule = "a whole number" if is_whole else "a finite number"
    rule += f" from {least:g}" * bool(variable.min or is_whole) + f" up to {most:g}" * bool(
        variable.max or is_whole
    )
    return AetherionError(f"{variable.name} is {value:g} {where}. It must be {rule}.")


def _plan(steps: int, step_s: float) -> np.ndarray:
    plan = np.ones((steps, 3))
    plan[:, 0], plan[:, 1] = np.arange(steps) * step_s, step_s
    return plan


def _aim(fleet: Any, plan: np.ndarray, inputs: np.ndarray, rows: np.ndarray) -> None:
    fleet.flight_stride, fleet.job.input_stride = (stride // 8 for stride in inputs.strides[:2])
    fleet.job.plan_at, fleet.inputs_at, fleet.job.rows_at = (a.ctypes.data for a in (plan, inputs, rows))
    fleet.step_count = fleet.job.last_step = len(plan)


class Crew:
    """`statuses` and `times_s` are as fleet.py has them."""

    def __init__(
        self,
        rig: Rig,
        instances: Sequence[Instance],
        inputs: list[str],
        outputs: list[str],
        step_s: float,
        workers: int,
    ) -> None:
        self._loop, self._post, self._step_s = compiled_loop(), compiled_loop(holds_gil=True).post, step_s
        self._inputs, self._output_count = [rig.variables[name] for name in inputs], len(outputs)
        self._groups: Any = (rig, instances[:1], {stepping.INPUTS: inputs, stepping.ROW: outputs})
        self._handles = np.array([instance.handle for instance in instances], np.int64)
        self.statuses, self.times_s = np.zeros(len(instances), np.int64), np.zeros(len(instances))
        self._limits = np.array([limits_of(variable) for variable in self._inputs], float).reshape(-1, 3)
        for limits, variable in zip(self._limits, self._inputs, strict=True):
            if variable.causality == "input" and variable.type == "Real":
                limits[:2] += (
                    _ROUNDING
                    * np.array([-bool(variable.min), bool(variable.max)])
                    * np.maximum(abs(limits[:2]), 1.0)
                )
        self._kept: list[Any] = []  # what the records point into
        self._workers, self._process_id = min(workers, len(instances)), 0
        self._board = np.zeros((self._workers + 1, sharing.LINE), np.int64)
        # The caller's thread has the first. If it only waits, a helper takes its range with the last.
        self._fleets = [self._fleet(worker % self._workers) for worker in range(self._workers + 1)]
        self._addresses = list(map(ctypes.addressof, self._fleets))
        self._arrays: tuple[np.ndarray, ...] = ()  # what they are aimed at
        self._helping: list[int] = []

        self.step_inputs = np.zeros((len(instances), len(inputs)))
        self.step_rows = np.zeros((len(instances), len(outputs)))
        self._step_arrays = (_plan(1, step_s), self.step_inputs[:, np.newaxis], self.step_rows)
        # From `step_inputs` to `step_rows`. It returns how many flights ended, or REFUSED.
        self.step: Callable[[], int] = partial(self._fly, self._step_arrays)
        self._checker = self._fleets[0]
        if self._threads(1) == 1 and len(instances) * self._flight_size(1) < _MANY_STEPS:
            self._checker = self._fleet(0)  # a record of its own, so that a step is one call
            _aim(self._checker, *self._step_arrays)
            self.step = partial(self._loop.step_alone, ctypes.c_void_p(ctypes.addressof(self._checker)))

    def _fleet(self, worker: int) -> Any:
        fleet = _Fleet(worker=worker, flight_count=len(self._handles), board_at=self._board.ctypes.data)
        fleet.give_way_at = ctypes.cast(_give_way, ctypes.c_void_p).value
        self._kept += connect(fleet.job, *self._groups)
        fleet.job.width, fleet.job.track_input, fleet.input_count = self._output_count, -1, len(self._inputs)
        arrays = (self._handles, self.statuses, self.times_s, self._limits)
        fleet.handles_at, fleet.statuses_at, fleet.times_at, fleet.limits_at = (a.ctypes.data for a in arrays)
        return fleet

    def _flight_size(self, steps: int) -> float:
        return steps * max(self._step_s / _USUAL_STEP_S, 1.0)

    def _threads(self, steps: int) -> int:
        return min(self._workers, math.ceil(len(self._handles) * self._flight_size(steps) / _FEW_STEPS))

    def _refusal(self, fleet: Any, inputs: np.ndarray) -> AetherionError:
        flight, step, column = fleet.flight, fleet.job.step, fleet.job.member
        where = f"for flight {flight}" + f" at step {step}" * (inputs.shape[1] > 1)
        return refusal(self._inputs[column], inputs[flight, step, column], where)

    def step_refusal(self) -> AetherionError:
        return self._refusal(self._checker, self._step_arrays[1])

    def fly(self, inputs: np.ndarray, rows: np.ndarray) -> None:
        """Both are by flight, step and port. The inputs' last axis is contiguous, and all of the rows."""
        ended = self._fly((_plan(inputs.shape[1], self._step_s), inputs, rows))
        self._arrays = ()
        if ended == REFUSED:
            raise self._refusal(self._fleets[0], inputs)

    def _prepare(self, arrays: tuple[np.ndarray, ...]) -> None:
        if self._board[0, sharing.UNFINISHED]:  # after a second Ctrl-C
            self._finish()
        self._arrays, steps, leader = (), len(arrays[0]), self._fleets[0]
        self._board[0, sharing.RANGE_COUNT] = threads = self._threads(steps)
        leader.most_flights = int(_MANY_STEPS // self._flight_size(steps))
        self._helping = [*range(1, threads), *[self._workers] * (not leader.most_flights)]
        for fleet in self._fleets:  # a helper may still be awake from a larger job
            _aim(fleet, *arrays)
        self._arrays = arrays

    def _assist(self, helper: int) -> None:
        """As a method, it keeps the records alive."""
        self._loop.assist(self._addresses[helper])

    def _wake_helpers(self) -> None:
        if self._process_id != os.getpid():  # a fork leaves the threads behind
            self._pool, self._awake = ThreadPoolExecutor(self._workers), dict[int, Future[None]]()
            self._process_id = os.getpid()
        for helper in self._helping:
            if helper not in self._awake or self._awake[helper].done():
                self._awake[helper] = self._pool.submit(self._assist, helper)

    def _finish(self) -> int:
        began_s = time.perf_counter()
        while (ended := self._loop.lead(self._addresses[0])) == sharing.PENDING:
            if has_unclaimed := self._board[1:, sharing.UNCLAIMED].max() > 0:
                self._wake_helpers()
            if not (has_unclaimed and self._fleets[0].most_flights):
                time.sleep(min(_SHORTEST_NAP_S + 0.01 * (time.perf_counter() - began_s), _LONGEST_NAP_S))
        return ended

    def _fly(self, arrays: tuple[np.ndarray, ...]) -> int:
        if arrays is not self._arrays:
            self._prepare(arrays)
        try:
            if self._post(self._addresses[0]) == REFUSED:
                return REFUSED
            self._wake_helpers()
            return self._finish()
        except BaseException:  # the rest is then only filled with NaN
            for fleet in self._fleets:
                fleet.job.last_step = 0
            self._fleets[0].most_flights, self._helping = len(self._handles), []
            self._arrays = (*arrays,)  # they stay alive, but are aimed at anew
            self._finish()
            raise
