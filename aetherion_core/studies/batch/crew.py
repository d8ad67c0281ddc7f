"""Sets the compiled loop to work on a batch's flights, in this thread or on all cores."""

import ctypes
import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from typing import Any

import numpy as np

from aetherion_core.errors import AetherionError
from aetherion_core.fmi.library import Instance
from aetherion_core.studies.flight import stepping
from aetherion_core.studies.flight.fleet import FLEET
from aetherion_core.studies.flight.loop_library import REFUSED, compiled_loop
from aetherion_core.studies.flight.transfers import connect
from aetherion_core.studies.rig import Rig

# In flight-steps of up to this length. Fewer than the first are over before a thread has woken. More than the
# second are left to other threads, so that this one sees Ctrl-C.
_FEW_STEPS, _MANY_STEPS, _USUAL_STEP_S = 150, 20_000, 0.02
_SHARES_A_WORKER, _LEAST_SHARE = 16, 50
_Fleet: Any = np.ctypeslib.as_ctypes_type(FLEET)  # type: ignore[arg-type]
_ROUNDING = 1e-6  # as the FMUs allow past an input's limit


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
        self._loop, self._step_s = compiled_loop(), step_s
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
        self._fleets = [self._fleet() for _ in range(min(workers, len(instances)))]
        self._helpers = ThreadPoolExecutor(len(self._fleets))  # its threads start when they are first needed

        # A single step has a record and arrays of its own, so that it costs one call.
        self.step_inputs, self.step_rows = (
            np.zeros((len(instances), len(inputs))),
            np.zeros((len(instances), len(outputs))),
        )
        self._single, self._single_plan = self._fleet(), _plan(1, step_s)
        self._aim(self._single, self._single_plan, self.step_inputs[:, np.newaxis], self.step_rows)
        # From `step_inputs` to `step_rows`. It returns how many flights ended, or REFUSED.
        self.step: Callable[[], int] = partial(self.fly, self.step_inputs[:, np.newaxis], self.step_rows)
        if self._size(1) < _FEW_STEPS or (len(self._fleets) == 1 and self._size(1) < _MANY_STEPS):
            self.step = partial(self._loop.check_and_step, ctypes.c_void_p(ctypes.addressof(self._single)))

    def _fleet(self) -> Any:
        fleet = _Fleet()
        self._kept += connect(fleet.job, *self._groups)
        fleet.job.width, fleet.job.track_input, fleet.input_count = self._output_count, -1, len(self._inputs)
        arrays = (self._handles, self.statuses, self.times_s, self._limits)
        fleet.handles_at, fleet.statuses_at, fleet.times_at, fleet.limits_at = (a.ctypes.data for a in arrays)
        return fleet

    def _aim(self, fleet: Any, plan: np.ndarray, inputs: np.ndarray, rows: np.ndarray) -> None:
        fleet.flight, fleet.last_flight, fleet.inputs_at = 0, len(self._handles), inputs.ctypes.data
        fleet.flight_stride, fleet.job.input_stride = (stride // 8 for stride in inputs.strides[:2])
        fleet.job.plan_at, fleet.job.rows_at = plan.ctypes.data, rows.ctypes.data
        fleet.step_count = fleet.job.last_step = len(plan)

    def _size(self, steps: int) -> float:
        return len(self._handles) * steps * max(self._step_s / _USUAL_STEP_S, 1.0)

    def _refusal(self, fleet: Any, inputs: np.ndarray) -> AetherionError:
        flight, step, column, fleet.flight = fleet.flight, fleet.job.step, fleet.job.member, 0
        where = f"for flight {flight}" + f" at step {step}" * (inputs.shape[1] > 1)
        return refusal(self._inputs[column], inputs[flight, step, column], where)

    def step_refusal(self) -> AetherionError:
        return self._refusal(self._single, self.step_inputs[:, np.newaxis])

    def fly(self, inputs: np.ndarray, rows: np.ndarray) -> int:
        """Both are by flight, step and port. The inputs' last axis is contiguous, and all of the rows."""
        plan, first = _plan(inputs.shape[1], self._step_s), self._fleets[0]
        for fleet in self._fleets:
            self._aim(fleet, plan, inputs, rows)
        if self._loop.check_inputs(ctypes.addressof(first)) == REFUSED:
            raise self._refusal(first, inputs)
        count, size = len(self._handles), self._size(len(plan))
        each = math.ceil(count / min(_SHARES_A_WORKER * len(self._fleets), math.ceil(size / _LEAST_SHARE)))
        shares = iter([(start, min(start + each, count)) for start in range(0, count, each)])
        if size >= _MANY_STEPS:
            with ThreadPoolExecutor(len(self._fleets)) as pool:  # new threads, which a forked process has too
                return self._share_out(pool, self._fleets, None, shares)
        return self._share_out(self._helpers, self._fleets[1:] if size >= _FEW_STEPS else [], first, shares)

    def _share_out(
        self, pool: ThreadPoolExecutor, others: list[Any], own: Any, shares: Iterator[tuple[int, int]]
    ) -> int:
        futures, ended = list[Future[int]](), 0
        try:
            for fleet in others:
                futures.append(pool.submit(self._work, fleet, shares))
            if own is not None:
                ended = self._work(own, shares)
                futures = [future for future in futures if not future.cancel()]
            while wait(futures, 0.1).not_done:  # on Windows, only a timed wait sees Ctrl-C
                pass
        except BaseException:  # the workers then only fill the rest with NaN
            for fleet in self._fleets:
                fleet.job.last_step = 0
            if own is not None:
                self._work(own, shares)
            wait([future for future in futures if own is None or not future.cancel()])
            raise
        return ended + sum(future.result() for future in futures)

    def _work(self, fleet: Any, shares: Iterator[tuple[int, int]]) -> int:
        ended, address = 0, ctypes.addressof(fleet)
        for fleet.flight, fleet.last_flight in shares:
            ended += self._loop.step_flights(address)
        return ended
