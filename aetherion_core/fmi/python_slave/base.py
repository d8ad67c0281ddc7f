"""The Fmi2Slave base class. It hands every call to the compiled model, which holds all the rules."""

import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import pythonfmu
from pythonfmu import Fmi2Causality, Fmi2Slave, Fmi2Variability
from pythonfmu.enums import Fmi2Status

from aetherion_core.errors import AetherionError, suggestion
from aetherion_core.fmi.library import Instance, Library
from aetherion_core.fmi.ports import Blueprint
from aetherion_core.fmi.python_slave import own_state


class Slave(Fmi2Slave):
    """Read and write ports as `self["out.alt_m"]`, and add ports with pythonfmu's `register_variable`.

    Every attribute that a subclass sets goes in its checkpoints, unless `transient` names it.
    """

    transient: ClassVar[tuple[str, ...]] = ()

    def __init__(self, **kwargs: Any) -> None:
        set_by_subclass = set(vars(self))  # before it called this
        super().__init__(**{"instance_name": type(self).__name__, **kwargs})
        library, self.blueprint = self.load_model()
        self._instance = Instance(library, Path(self.resources) if self.resources else None)
        self._references: dict[str, int] = {}
        self._has_own_ports = False
        for port in self.blueprint.ports:
            variable = getattr(pythonfmu, port.type)(
                port.name,
                causality=Fmi2Causality[port.causality],
                variability=Fmi2Variability[port.variability],
                getter=partial(self.__getitem__, port.name),
                setter=partial(self.__setitem__, port.name),
            )
            self.register_variable(variable)
        self._not_state: set[str] = set()
        self._not_state.update(vars(self).keys() - set_by_subclass, self.transient)

    def load_model(self) -> tuple[Library, Blueprint]:
        """The compiled model and its ports. An archive supplies its own."""
        raise NotImplementedError

    def register_variable(self, var: Any, nested: bool = True) -> None:
        if var.name in self._references:
            raise AetherionError(f"{type(self).__name__} already has a port named {var.name!r}.")
        super().register_variable(var, nested)
        self._references[var.name] = var.value_reference
        self._has_own_ports = len(self.vars) > len(self.blueprint.ports)

    def _reference(self, name: str) -> int:
        if name not in self._references:
            raise AetherionError(
                f"{type(self).__name__} has no port {name!r}.{suggestion(name, self._references)}"
            )
        return self._references[name]

    def __getitem__(self, name: str) -> Any:
        reference = self._reference(name)
        return self._get(type(self.vars[reference]).__name__, [reference])[0]

    def __setitem__(self, name: str, value: Any) -> None:
        reference = self._reference(name)
        self._set(type(self.vars[reference]).__name__, [reference], [value])

    def setup_experiment(
        self, start_time: float, stop_time: float | None = None, tolerance: float | None = None
    ) -> None:
        self._instance.set_up(start_time, stop_time)

    def enter_initialization_mode(self) -> None:
        self._instance.call("EnterInitializationMode")

    def exit_initialization_mode(self) -> None:
        self._instance.call("ExitInitializationMode")
        self._log_warnings()

    def do_step(self, current_time: float, step_size: float) -> bool:
        """Raises FmuEnded if the flight ends within the step."""
        self._instance.step(current_time, step_size)
        if self._instance.messages:
            self._log_warnings()
        return True

    def _log_warnings(self) -> None:
        for text in self._instance.warnings():
            self.log(text, Fmi2Status.warning)

    def terminate(self) -> None:
        self._instance.call("Terminate")

    def _own_ports(self, kind: str, references: Sequence[int]) -> dict[int, Any]:
        """Those of the ports that a subclass added. The compiled model answers for any other number."""
        own = {vr: self.vars[vr] for vr in references if len(self.blueprint.ports) <= vr < len(self.vars)}
        for variable in own.values():
            if not isinstance(variable, getattr(pythonfmu, kind)):
                raise AetherionError(f"{variable.name} is not of type {kind}.")
        return own

    def _get(self, kind: str, references: Sequence[int]) -> list[Any]:
        own = self._own_ports(kind, references)
        compiled = iter(self._instance.get(kind, [vr for vr in references if vr not in own]))
        convert = {"Real": float, "Integer": int, "Boolean": bool, "String": str}[kind]
        return [convert(own[vr].getter()) if vr in own else next(compiled) for vr in references]

    def _set(self, kind: str, references: Sequence[int], values: Sequence[Any]) -> None:
        own, given = self._own_ports(kind, references), dict(zip(references, values, strict=True))
        for vr, variable in own.items():
            if variable.setter is None or variable.causality == Fmi2Causality.output:
                raise AetherionError(f"{variable.name} is computed by the model and cannot be set.")
            if kind == "Real" and not math.isfinite(given[vr]):
                raise AetherionError(f"{variable.name} cannot be set to {given[vr]}: it must be finite.")
        rest = [vr for vr in given if vr not in own]
        self._instance.set(kind, rest, [given[vr] for vr in rest])
        for vr, variable in own.items():
            variable.setter(given[vr])

    def get_real(self, vrs: list[int]) -> list[float]:
        return self._get("Real", vrs) if self._has_own_ports else self._instance.get_reals(vrs)

    def set_real(self, vrs: list[int], values: list[float]) -> None:
        return (
            self._set("Real", vrs, values) if self._has_own_ports else self._instance.set_reals(vrs, values)
        )

    def get_integer(self, vrs: list[int]) -> list[int]:
        return self._get("Integer", vrs)

    def set_integer(self, vrs: list[int], values: list[int]) -> None:
        self._set("Integer", vrs, values)

    def get_boolean(self, vrs: list[int]) -> list[bool]:
        return self._get("Boolean", vrs)

    def set_boolean(self, vrs: list[int], values: list[bool]) -> None:
        self._set("Boolean", vrs, values)

    def get_string(self, vrs: list[int]) -> list[str]:
        return self._get("String", vrs)

    def set_string(self, vrs: list[int], values: list[str]) -> None:
        self._set("String", vrs, values)

    def checkpoint(self) -> bytes:
        checkpoint, name = self._instance.checkpoint(), type(self).__name__
        if name == self.blueprint.name and vars(self).keys() <= self._not_state:
            return checkpoint  # no subclass, so the standalone archive can read it
        return own_state.append(checkpoint, name, self, self._not_state)

    def restore(self, checkpoint: bytes) -> None:
        compiled_part, state = own_state.split(checkpoint, type(self).__name__, self, self._not_state)
        self._instance.restore(compiled_part)
        own_state.restore(self, state, self._not_state)

    # pythonfmu's state is the serialised checkpoint itself. That also leaves every check to
    # fmi2SetFMUstate: pythonfmu does not survive an exception in the two static methods.
    def _get_fmu_state(self) -> bytes:
        return self.checkpoint()

    def _set_fmu_state(self, state: bytes) -> None:
        self.restore(state)

    _fmu_state_to_bytes = _fmu_state_from_bytes = staticmethod(bytes)
