"""An instance is one flat record of doubles. This is its head, which is the same for every system."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from aetherion_core.compiled import Record, doubles, inlined

# Checkpoints hold these numbers.
INSTANTIATED, INITIALISING, STEPPING, FAILED, TERMINATED = range(5)
# How much has been computed for reading. Each level includes those before it.
STALE, HELD_FRESH, FLOW_FRESH, MOTION_FRESH, LOADS_FRESH, PATH_FRESH, STATES_FRESH = map(float, range(7))
FAULT_VALUE_COUNT = 4
# Why the scheduler runs. The last two fly from the last tick to the master's time, for a look or for good.
STEP, PREVIEW, CATCH_UP = range(3)

HEAD = [
    # The session belongs to the master's experiment, so restoring a state leaves it alone.
    ("session", doubles("stop_time_s", "last_step_s", "warning", "fault", fault_values=FAULT_VALUE_COUNT)),
    ("now", doubles("time_s", "elapsed_s", "substep_s")),  # what components see
    ("freshness", "f8"),
    # time_s is the master's. The states are elapsed_s from the start, and the master is ahead_s past them.
    ("clock", doubles("mode", "start_s", "time_s", "elapsed_s", "carry_s", "ahead_s", "has_ended")),
]


def slots(dtype: np.dtype, prefix: str = "", base: int = 0) -> Iterator[tuple[str, range]]:
    """Each field's dotted name, and the words that it takes."""
    fields: Any = dtype.fields
    for name, (kind, offset) in fields.items():
        if kind.names is None:
            yield prefix + name, range((base + offset) // 8, (base + offset + kind.itemsize) // 8)
        else:
            yield from slots(kind, f"{prefix}{name}.", base + offset)


HEAD_SLOTS = {name: words.start for name, words in slots(np.dtype(HEAD))}
FIRST_CLOCK_SLOT, HEAD_SIZE = HEAD_SLOTS["clock.mode"], np.dtype(HEAD).itemsize // 8


@inlined
def set_now(model: Record, elapsed_s: float) -> None:
    model.now.elapsed_s, model.now.time_s = elapsed_s, model.clock.start_s + elapsed_s
