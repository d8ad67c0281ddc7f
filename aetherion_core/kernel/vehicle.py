"""What a model's physics gives the runtime."""

from collections.abc import Callable
from dataclasses import dataclass, field

from aetherion_core.compiled import Fields, Record, inlined
from aetherion_core.fmi.ports import Port
from aetherion_core.kernel import faults


@inlined
def _nothing(model: Record) -> int:
    return faults.OK


@inlined
def _stand_still(model: Record, step_s: float) -> int:
    return faults.OK


@dataclass(frozen=True)
class Storage:
    """The record's fields besides the ports."""

    state: Fields = field(default_factory=list)  # restored by name in any later release
    work: Fields = field(default_factory=list)  # restored only by the same build; otherwise zeros
    scratch: Fields = field(default_factory=list)  # means nothing between calls
    observed: tuple[str, ...] = ("out", "state", "der")  # groups of ports that follow from the rest
    from_loads: tuple[str, ...] = ()  # how the names start of outputs that cost an evaluation of the loads


@dataclass(frozen=True)
class Vehicle:
    """Each function is compiled, and returns a fault number."""

    ports: tuple[Port, ...]  # with every start value and dependency filled in
    storage: Storage
    observe: Callable[[Record, bool], int]  # computes the outputs, with the loads or not; changes no state
    initialise: Callable[[Record], int] = _nothing  # from the parameters; may be called again
    advance: Callable[[Record, float], int] = _stand_still
    observe_states: Callable[[Record], int] = _nothing  # computes the state.* and der(...) ports
    adopt_states: Callable[[Record], int] = _nothing  # moves the vehicle to the state.* ports
