"""The table of FMI calls by which the stepping loop moves ports' values."""

import ctypes
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from aetherion_core.fmi.library import Instance
from aetherion_core.studies.flight import stepping
from aetherion_core.studies.rig import Rig

_SETTING = (stepping.INPUTS, stepping.SET_FEEDBACK, stepping.SET_COMMANDS)


def _address(instance: Instance, function: str) -> int:
    return ctypes.cast(instance.functions[function], ctypes.c_void_p).value or 0


def connect(
    job: Any, rig: Rig, instances: Sequence[Instance], groups: Mapping[int, Sequence[str]]
) -> list[np.ndarray]:
    """Give the job its calls, for each group's ports. Returns the arrays that it now points into."""
    references, rows, ends = [], list[tuple[int, ...]](), [0]
    for group in range(stepping.GROUP_COUNT):
        names, offset, is_set = groups.get(group, ()), 0, group in _SETTING
        references.append(np.array(rig.references(names), np.uint32))
        for (member, kind), alike in groupby(names, rig.kind):
            function, count = (
                _address(instances[member], f"{'Set' if is_set else 'Get'}{kind}"),
                len(list(alike)),
            )
            rows.append(
                (
                    member,
                    function,
                    references[-1].ctypes.data + 4 * offset,
                    count,
                    offset,
                    is_set,
                    kind == "Real",
                )
            )
            offset += count
        ends.append(len(rows))
    table, whole = np.array(rows, np.int64), np.zeros(max(map(len, references)), np.int32)
    job.groups[:], job.transfers_at, job.whole_at = ends, table.ctypes.data, whole.ctypes.data
    for stepper, instance in zip(job.steppers, instances, strict=False):
        stepper[:] = _address(instance, "DoStep"), instance.handle
    return [table, whole, *references]
