"""The one flat record of doubles that holds an instance, and the table that locates its ports."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from aetherion_core.compiled import Fields, Record, blank, doubles
from aetherion_core.fmi.ports import Port
from aetherion_core.kernel import faults
from aetherion_core.kernel.calls import TYPES
from aetherion_core.kernel.vehicle import Storage

FIXED, TUNABLE, INPUT, OUTPUT, STATE, DERIVATIVE = range(6)  # a port's role
STALE, MOTION_FRESH, LOADS_FRESH, STATES_FRESH = 0.0, 1.0, 2.0, 3.0  # how much has been computed for reading

# The session belongs to the master's experiment, so restoring a state leaves it alone.
_SESSION = doubles("stop_time_s", fault_values=faults.VALUE_COUNT)
_CLOCK = doubles("mode", "start_s", "time_s", "elapsed_s")
_PORT_ROW = np.dtype([
    *((name, "i8") for name in ("slot", "type", "role", "whole", "seed_slot")),
    *doubles("start", "minimum", "maximum", "period", "nominal", "freshness"),
])  # fmt: skip


def _role(port: Port) -> int:
    if port.causality == "local":
        return DERIVATIVE if port.derivative_of else STATE
    return {"input": INPUT, "output": OUTPUT}.get(
        port.causality, FIXED if port.variability == "fixed" else TUNABLE
    )


def _freshness(port: Port, storage: Storage) -> float:
    if port.causality == "output":
        return LOADS_FRESH if port.name.startswith(storage.from_loads) else MOTION_FRESH
    return STALE if port.is_settable else STATES_FRESH


def _leaves(dtype: np.dtype, prefix: str = "", base: int = 0) -> Iterator[tuple[str, range]]:
    """Each field's dotted name, and the words that it takes."""
    fields: Any = dtype.fields
    for name, (kind, offset) in fields.items():
        if kind.names is None:
            yield prefix + name, range((base + offset) // 8, (base + offset + kind.itemsize) // 8)
        else:
            yield from _leaves(kind, f"{prefix}{name}.", base + offset)


def _grouped(names: list[str]) -> Fields:
    groups: dict[str, list[str]] = {}
    for group, _, member in (name.partition(".") for name in names):
        groups.setdefault(group, []).append(member)
    return [(group, doubles(*members) if members[0] else "f8") for group, members in groups.items()]


class Layout:
    """Session | clock, ports, state, work | observed ports, scratch. A checkpoint is the middle part."""

    def __init__(self, ports: tuple[Port, ...], storage: Storage) -> None:
        groups = _grouped([port.field_name for port in ports])
        fields = np.dtype([
            ("session", _SESSION),
            ("clock", _CLOCK),
            *(group for group in groups if group[0] not in storage.observed),
            *storage.state,
            ("work", storage.work or doubles("unused")),
            ("freshness", "f8"),
            *(group for group in groups if group[0] in storage.observed),
            ("scratch", storage.scratch or doubles("unused")),
        ])  # fmt: skip
        self.slots = dict(_leaves(fields))
        self.size = fields.itemsize // 8
        work_start = min(words.start for name, words in self.slots.items() if name.startswith("work."))
        self.saved = range(self.slots["clock.mode"].start, self.slots["freshness"].start)
        self.work = range(work_start, self.saved.stop)

        # Two more views of the whole record, for code that treats it as words.
        views: Any = {"words": (np.dtype(("f8", self.size)), 0), "bits": (np.dtype(("u8", self.size)), 0)}
        self.dtype = np.dtype(views | dict(fields.fields or {}))
        self.ports = np.array([self._row(port, storage) for port in ports], _PORT_ROW).view(np.recarray)

    def _row(self, port: Port, storage: Storage) -> tuple[float, ...]:
        slot, seed_slot = self.slots[port.field_name].start, self.slots[port.seed].start if port.seed else 0
        sizes = (
            port.start or 0.0,
            port.minimum,
            port.maximum,
            port.period,
            port.nominal,
            _freshness(port, storage),
        )
        return (slot, TYPES.index(port.type), _role(port), port.whole, seed_slot, *sizes)

    def default_record(self) -> Record:
        """A record with the start values, for running a model's functions as plain Python."""
        record = blank(self.dtype)
        record.words[self.ports.slot] = self.ports.start
        return record
