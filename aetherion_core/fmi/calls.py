"""Which FMI call is legal in which mode: the co-simulation state machine of FMI 2.0, section 4.2.4."""

import numpy as np

from aetherion_core.compiled import Record, inlined, linked_table
from aetherion_core.kernel import faults
from aetherion_core.kernel.faults import fail
from aetherion_core.kernel.record import FAILED, INITIALISING, INSTANTIATED, STEPPING, TERMINATED

MODE_PHRASES = (
    "before fmi2EnterInitializationMode",
    "in initialisation mode",
    "after fmi2ExitInitializationMode",
    "after a failed step or the end of the flight; restore a state or call fmi2Reset",
    "after fmi2Terminate",
)

_ALWAYS = (INSTANTIATED, INITIALISING, STEPPING, FAILED, TERMINATED)
_SETTABLE = (INSTANTIATED, INITIALISING, STEPPING)
_STARTED = (STEPPING, FAILED, TERMINATED)
TYPES = ("Real", "Integer", "Boolean", "String")

LEGAL_MODES: dict[str, tuple[int, ...]] = {
    **{f"fmi2Get{kind}": _ALWAYS for kind in TYPES},  # before initialisation, only ports with a start value
    **{f"fmi2Set{kind}": _SETTABLE for kind in TYPES},
    "fmi2SetDebugLogging": _ALWAYS,
    "fmi2SetupExperiment": (INSTANTIATED,),
    "fmi2EnterInitializationMode": (INSTANTIATED,),
    "fmi2ExitInitializationMode": (INITIALISING,),
    "fmi2DoStep": (STEPPING,),
    "fmi2Terminate": (STEPPING, FAILED),
    "fmi2Reset": _ALWAYS,
    "fmi2GetDirectionalDerivative": (INITIALISING, *_STARTED),
    **{f"fmi2Get{kind}Status": _STARTED for kind in ("", *TYPES)},
    "fmi2GetFMUstate": _ALWAYS,
    "fmi2SetFMUstate": _ALWAYS,
    "fmi2FreeFMUstate": _ALWAYS,
    "fmi2SerializedFMUstateSize": _ALWAYS,
    "fmi2SerializeFMUstate": _ALWAYS,
    "fmi2DeSerializeFMUstate": _ALWAYS,
    "fmi2SetRealInputDerivatives": (),
    "fmi2GetRealOutputDerivatives": (),
    "fmi2CancelStep": (),
}
NUMBERS = {name: number for number, name in enumerate(LEGAL_MODES)}
legal_modes = linked_table("aetherion_legal_modes", np.dtype("i8"))


def legal_mode_masks(has_checkpoints: bool) -> list[int]:
    """For each call, one bit for each mode. No bits: the model does not offer the call."""
    return [
        sum(1 << mode for mode in modes) if has_checkpoints or "FMUstate" not in name else 0
        for name, modes in LEGAL_MODES.items()
    ]


@inlined
def admit(model: Record, call: int) -> int:
    masks = legal_modes()
    if (masks[call] >> int(model.clock.mode)) & 1:
        return faults.OK
    return fail(model, faults.OUT_OF_ORDER if masks[call] else faults.NOT_OFFERED, call, model.clock.mode)
