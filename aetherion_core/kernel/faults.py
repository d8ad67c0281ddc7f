"""The faults that any system can have, by number. Its components add their own, and the C side prints them.

{number} prints the next value that `fail` noted, and {port}, {call}, {mode} and {deck} look it up.
{word N} prints that word of the record. {{ is a brace.
"""

from aetherion_core.compiled import Record, compiled

MESSAGES = [""]
OK = 0
ENDED = 1 << 20  # added to a message's number: the run is over, and nothing went wrong


def _fault(message: str) -> int:
    MESSAGES.append(message)
    return len(MESSAGES) - 1


NOT_OFFERED = _fault("This FMU does not support {call}.")
OUT_OF_ORDER = _fault("{call} is not allowed {mode}.")
BAD_EXPERIMENT = _fault("The start time {number} must be finite, and not after the stop time {number}.")
EDITED_DECK = _fault(
    "resources/{deck} has been edited, but the decks are compiled into this FMU. "
    "Rebuild it from the edited deck with `aetherion build --decks DIR`, or the command that made it."
)

UNKNOWN_REFERENCE = _fault("{call}: there is no such variable with value reference {number}.")
WRONG_TYPE = _fault("{call}: {port} is of another type.")
NOT_YET_COMPUTED = _fault("{port} cannot be read before fmi2EnterInitializationMode.")
READ_ONLY = _fault("{port} is computed by the model and cannot be set.")
FIXED = _fault("{port} is a fixed parameter: it cannot change to {number} after initialisation.")
NOT_FINITE = _fault("{port} cannot be set to {number}: it must be finite.")
OUT_OF_RANGE = _fault("{port} cannot be set to {number}: it must be from {number} to {number}.")
NOT_WHOLE = _fault("{port} cannot be set to {number}: it must be a whole number.")
NO_FINITE_RESULT = _fault("{port} has no finite value at t = {number} s for these inputs.")
NOT_A_KNOWN = _fault(
    "No derivative with respect to {port}: use inputs and states, or in initialisation parameters."
)
NOT_AN_UNKNOWN = _fault("No derivative of {port}: use outputs and state derivatives.")
BAD_DIRECTION = _fault("The direction for {port} must be finite, not {number}.")

WRONG_TIME = _fault("The step starts at t = {number} s, but the FMU is at t = {number} s.")
BAD_STEP = _fault(
    "The step of {number} s from t = {number} s must be from 0 to {number} s. The FMU is at t = {number} s."
)
PAST_STOP = _fault("The step to t = {number} s passes the stop time of {number} s.")
TOO_MANY_SUBSTEPS = _fault(
    "A step of {number} s needs over {number} sub-steps of {number} s. Take shorter steps."
)
STALLED = _fault(
    "The integrator cannot go on at t = {number} s: the loads or the states' rates are not finite, or jump "
    "back and forth."
)

BUFFER_TOO_SMALL = _fault("The buffer has {number} bytes, but the checkpoint needs {number}.")
CHECKPOINT_SHORT = _fault("The checkpoint is empty or truncated: it has only {number} bytes.")
CHECKPOINT_FOREIGN = _fault("The data are not an Aetherion checkpoint, or their header is damaged.")
CHECKPOINT_FORMAT = _fault("The checkpoint has format version {number}, and this release reads {number}.")
CHECKPOINT_LONG = _fault(
    "The checkpoint has {number} bytes after its end. It is damaged, or holds the state of a Python subclass."
)
CHECKPOINT_DAMAGED = _fault("The checkpoint is damaged: its checksum or contents are wrong.")
CHECKPOINT_MODEL = _fault("The checkpoint belongs to another model.")
CHECKPOINT_DECKS = _fault(
    "The checkpoint was made with other decks, or with components that have other fields."
)
CHECKPOINT_FIELD = _fault(
    "The checkpoint holds state that this release does not know. Use the release that made it."
)


@compiled
def fail(model: Record, fault: int, a: float = 0.0, b: float = 0.0, c: float = 0.0, d: float = 0.0) -> int:
    values = model.session.fault_values
    values[0], values[1], values[2], values[3] = a, b, c, d
    return fault
