"""Batch: many flights of one model, stepped together from NumPy arrays."""

import math
import os
import threading
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from aetherion_core.errors import AetherionError
from aetherion_core.fmi.library import DISCARD, FmuError, Instance
from aetherion_core.studies.batch.crew import Crew, limits_of, refusal
from aetherion_core.studies.flight.fleet import ENDED
from aetherion_core.studies.flight.loop_library import REFUSED
from aetherion_core.studies.fmu import given_once
from aetherion_core.studies.models import ModelSource, open_fmu
from aetherion_core.studies.results.main_outputs import main_outputs
from aetherion_core.studies.rig import rigged
from aetherion_core.studies.scenario.schedule import MAX_RECORDED_VALUES, usual
from aetherion_core.studies.scenario.settings import SEED_PORT, require_free

type Chosen = ArrayLike | slice | None  # a flight's number, several, a mask, a slice, or all
MAX_FLIGHTS, MAX_WORKERS, _LONGEST_STEP_S = 100_000, 1024, 1e6


def _require_count(name: str, value: Any, most: int) -> None:
    if not (isinstance(value, int | np.integer) and 0 < value <= most):
        raise AetherionError(f"{name} must be a whole number from 1 to {most:,}, not {value!r}.")


def _numbers(name: str, values: ArrayLike | None) -> np.ndarray:
    try:
        return np.asarray(values).astype(float, casting="same_kind", copy=False)
    except TypeError, ValueError:
        raise AetherionError(f"{name} must be an array of real numbers, not {values!r:.60}.") from None


class Batch:
    """Flights of one model, each with the results that its FMU gives in any master.

    A flight that fails or lands leaves `flying`, and `reasons` says why. The others go on. The step in which
    it lands has the outputs at that instant, and all later ones are NaN.

    Args:
        model: One of ours by name, a standalone .fmu of yours, a Python file of components, or a System.
        flights: How many there are.
        parameters: Values by port, each a number or one for each flight. Unless it is among them, flight n
            has the `turb.seed` n + 1.
        inputs: The ports that `step` and `rollout` set, in the order of the last axis. Others hold.
        outputs: The ports that they return. By default about a dozen that suit the vehicle.
        step_s: The length of a step. By default the FMU's.
        workers: How many threads fly. By default one a core.
    """

    def __init__(
        self,
        model: ModelSource,
        flights: int,
        parameters: Mapping[str, ArrayLike] | None = None,
        inputs: Iterable[str] = (),
        outputs: Iterable[str] | None = None,
        step_s: float | None = None,
        workers: int | None = None,
    ) -> None:
        _require_count("flights", flights, MAX_FLIGHTS)
        _require_count("workers", 1 if workers is None else workers, MAX_WORKERS)
        self._fmu = fmu = open_fmu(model)
        rig = rigged(fmu)
        self.step_s = usual(rig, "stepSize", "step_s") if step_s is None else step_s
        if not (isinstance(self.step_s, int | float) and 0.0 < self.step_s <= _LONGEST_STEP_S):
            raise AetherionError(f"step_s must be above 0 and at most {_LONGEST_STEP_S:g}, not {step_s!r}.")
        self.inputs = list(given_once((name, 0) for name in self._ports(inputs)))
        self.outputs = main_outputs(fmu.names("output", "input")) if outputs is None else self._ports(outputs)
        self._require_changeable(self.inputs)
        self.reasons: dict[int, str] = {}  # for each flight that has ended
        self._all, self._in_use = np.arange(flights), threading.Lock()
        self._parameters = {SEED_PORT: self._all + 1.0} if SEED_PORT in fmu.variables else {}
        self._next_seed, given = flights + 1, self._by_flight(parameters or {}, self._all)
        self._instances = [fmu.instantiate() for _ in range(flights)]
        self._crew = Crew(
            rig, self._instances, self.inputs, self.outputs, self.step_s, workers or os.cpu_count() or 1
        )
        self.reset(None, given)
        if not self.flying.any():
            raise AetherionError(f"No flight could start. Flight 0: {self.reasons[0]}")

    def __len__(self) -> int:
        return len(self._all)

    def __reduce__(self) -> Any:
        raise TypeError("A Batch cannot be copied or pickled. Make another, and pass it states from save().")

    @property
    def flying(self) -> np.ndarray:
        """For each flight, whether it goes on."""
        return self._crew.statuses == 0

    @property
    def time_s(self) -> np.ndarray:
        """How far each flight has come."""
        return self._crew.times_s.copy()

    def _ports(self, names: Iterable[str]) -> list[str]:
        return [self._fmu.port(name) for name in ([names] if isinstance(names, str) else names)]

    def _require_changeable(self, names: Iterable[str]) -> None:
        for name in (name for name in names if name not in self._fmu.changeable):
            raise AetherionError(f"{name} is no input of {self._fmu.name}, so it cannot change in flight.")

    def _chosen(self, flights: Chosen) -> np.ndarray:
        try:
            chosen = self._all if flights is None else np.atleast_1d(self._all[flights])  # type: ignore[index]
        except IndexError as error:
            raise AetherionError(
                f"Cannot choose the flights {flights!r:.60} of {len(self)}: {error}."
            ) from None
        if chosen.ndim != 1:
            raise AetherionError("Choose flights with a number, a list of numbers, a mask or a slice.")
        return chosen

    def _by_flight(self, values: Mapping[str, ArrayLike], chosen: np.ndarray) -> dict[str, np.ndarray]:
        """Checked, so that no flight is touched unless all can be."""
        found, fmu = {}, self._fmu
        for name, given in fmu.by_port(values).items():
            variable, numbers = fmu.variables[name], _numbers(name, given)
            require_free([name], [name] * (variable.start is None), "the model computes it.")
            if numbers.shape not in ((), (1,), chosen.shape):
                raise AetherionError(
                    f"{name} has the shape {numbers.shape}. Give one number, or one for each of the "
                    f"{len(chosen)} flights."
                )
            found[name], (least, most, is_whole) = np.broadcast_to(numbers, chosen.shape), limits_of(variable)
            is_valid = (least <= found[name]) & (found[name] <= most)
            for place in np.flatnonzero(~is_valid | (is_whole & (found[name] != np.floor(found[name]))))[:1]:
                raise refusal(variable, found[name][place], f"for flight {chosen[place]}")
        return found

    def _note_ends(self) -> None:
        crew = self._crew
        for flight in np.flatnonzero(crew.statuses > 0).tolist():
            instance, status = self._instances[flight], int(crew.statuses[flight])
            self.reasons[flight], crew.statuses[flight] = str(instance.error(status)), ENDED
            if status == DISCARD:
                crew.times_s[flight] = instance.time_s()

    def _wrong_shape(self, shape: tuple[int, ...], *steps: int) -> AetherionError:
        names = ", ".join(self.inputs) or "none"
        return AetherionError(
            f"The inputs have the shape {shape}, which does not broadcast to "
            f"{(len(self), *steps, len(self.inputs))}. The last axis is for the batch's inputs: {names}."
        )

    def step(self, inputs: ArrayLike = ()) -> np.ndarray:
        """One step: from (flights, inputs), or what broadcasts to that, to (flights, outputs)."""
        crew = self._crew
        with self._in_use:
            try:
                np.copyto(crew.step_inputs, inputs)
            except TypeError, ValueError:
                raise self._wrong_shape(_numbers("The inputs", inputs).shape) from None
            try:
                ended = crew.step()
            except KeyboardInterrupt:
                self._note_ends()
                raise
            if ended == REFUSED:
                raise crew.step_refusal()
            if ended:
                self._note_ends()
            return crew.step_rows.copy()

    def rollout(
        self, inputs: ArrayLike = (), steps: int | None = None, out: np.ndarray | None = None
    ) -> np.ndarray:
        """Many steps: from (flights, steps, inputs) to (flights, steps, outputs), each at its step's end.

        After Ctrl-C, every flight stands at the end of a step, and `time_s` says which.

        Args:
            inputs: Also (steps, inputs), the same for all flights, or anything else that broadcasts.
            steps: How many, if the inputs do not say.
            out: A contiguous float64 array to fill. After Ctrl-C it has the rows so far, and NaN.
        """
        given = _numbers("The inputs", inputs)
        if steps is None and given.ndim < 2:
            raise AetherionError(
                f"The inputs have the shape {given.shape}, with no axis for the steps. Give steps."
            )
        steps = given.shape[-2] if steps is None else steps
        _require_count("steps", steps, MAX_RECORDED_VALUES // (len(self) * max(len(self.outputs), 3)))
        try:
            whole_rows = np.require(
                np.broadcast_to(given, (*given.shape[:-1], len(self.inputs))), requirements=["C", "A"]
            )
            given = np.broadcast_to(whole_rows, (len(self), steps, len(self.inputs)))
        except ValueError:
            raise self._wrong_shape(given.shape, steps) from None
        shape = (len(self), steps, len(self.outputs))
        rows = np.empty(shape) if out is None else out
        is_fit = (
            isinstance(rows, np.ndarray) and (rows.shape, rows.dtype) == (shape, float) and rows.flags.carray
        )
        if not is_fit or np.may_share_memory(rows, given):
            raise AetherionError(f"out must be a contiguous float64 array of its own, of the shape {shape}.")
        with self._in_use:
            try:
                self._crew.fly(given, rows)
            finally:
                self._note_ends()
        return rows

    def read(self, ports: Iterable[str] | None = None, flights: Chosen = None) -> np.ndarray:
        """(flights, ports) as they are now, by default the outputs. It is NaN for a flight that has none."""
        names, chosen = self.outputs if ports is None else self._ports(ports), self._chosen(flights)
        rows = np.full((len(chosen), len(names)), math.nan)
        with self._in_use:
            for row, flight in zip(rows, chosen.tolist(), strict=True):
                try:
                    found = self._fmu.get(self._instances[flight], names)
                except FmuError:
                    continue
                row[:] = [found[name] for name in names]
        return rows

    def set(self, values: Mapping[str, ArrayLike], flights: Chosen = None) -> None:
        """Change inputs or tunable parameters of flights that still fly, to a number or to one for each."""
        chosen = self._chosen(flights)
        given = self._by_flight(values, chosen)
        self._require_changeable(given)
        with self._in_use:
            for place, flight in enumerate(chosen.tolist()):
                if flight not in self.reasons:
                    self._fmu.set(
                        self._instances[flight], {name: each[place] for name, each in given.items()}
                    )

    def reseed(self, seeds: ArrayLike | None = None, flights: Chosen = None) -> None:
        """Give flights other gusts and noise from here on. By default, each gets a new number."""
        chosen = self._chosen(flights)
        if seeds is None:
            seeds, self._next_seed = self._next_seed + np.arange(len(chosen)), self._next_seed + len(chosen)
        self.set({SEED_PORT: seeds}, chosen)

    def _revive(self, flight: int, time_s: float) -> None:
        self._crew.statuses[flight], self._crew.times_s[flight] = 0, time_s
        self.reasons.pop(flight, None)

    def reset(self, flights: Chosen = None, parameters: Mapping[str, ArrayLike] | None = None) -> None:
        """Start flights again, from their own parameters. Any that are given replace theirs for good."""
        chosen = self._chosen(flights)
        with self._in_use:
            for name, values in self._by_flight(parameters or {}, chosen).items():
                self._parameters.setdefault(name, np.full(len(self), math.nan))[chosen] = values
            table = np.reshape(
                [each[chosen] for each in self._parameters.values()], (len(self._parameters), len(chosen))
            )
            for flight, row in zip(chosen.tolist(), table.T.tolist(), strict=True):
                self._start(
                    flight, {n: v for n, v in zip(self._parameters, row, strict=True) if not math.isnan(v)}
                )

    def _start(self, flight: int, values: Mapping[str, float]) -> None:
        instance = self._instances[flight]
        self._revive(flight, 0.0)
        try:
            instance.call("Reset")
            self._fmu.initialise(instance, values)
        except FmuError as error:
            self._crew.statuses[flight], self.reasons[flight] = ENDED, str(error)

    @overload
    def save(self, flights: int | np.integer) -> bytes: ...  # type: ignore[overload-overlap]
    @overload
    def save(self, flights: Chosen = None) -> list[bytes]: ...
    def save(self, flights: Chosen = None) -> bytes | list[bytes]:
        """One flight's state, or a list for several: the bytes of fmi2SerializeFMUstate."""
        with self._in_use:
            states = [self._instances[flight].checkpoint() for flight in self._chosen(flights).tolist()]
        return states[0] if isinstance(flights, int | np.integer) else states

    def restore(self, states: bytes | Sequence[bytes], flights: Chosen = None) -> None:
        """Put one state into the chosen flights, or one into each, with its time, parameters and seed."""
        chosen = self._chosen(flights).tolist()
        each = [bytes(states)] * len(chosen) if isinstance(states, bytes | bytearray | memoryview) else states
        if not (
            isinstance(each, Sequence)
            and len(each) == len(chosen)
            and all(isinstance(s, bytes) for s in each)
        ):
            raise AetherionError(
                f"Give the bytes of one state, or a list of those for each of {len(chosen)} flights."
            )
        with self._in_use, ExitStack() as held:
            trial = self._fmu.instantiate()  # so that a bad state costs no flight its own
            opened = {state: self._opened(trial, state, held) for state in dict.fromkeys(each)}
            for flight, state in zip(chosen, each, strict=True):
                handle, time_s = opened[state]
                self._instances[flight].call("SetFMUstate", handle)
                self._revive(flight, time_s)

    @staticmethod
    def _opened(trial: Instance, state: bytes, held: ExitStack) -> tuple[Any, float]:
        handle = held.enter_context(trial.deserialised(state))
        trial.call("SetFMUstate", handle)
        try:
            trial.step(time_s := trial.time_s(), 0.0)
        except FmuError:
            raise AetherionError("That state is of a flight that has not started, or has ended.") from None
        return handle, time_s

    def warnings(self) -> dict[int, list[str]]:
        """What the flights have logged since this was last asked."""
        return {
            flight: found for flight, instance in enumerate(self._instances) if (found := instance.warnings())
        }
