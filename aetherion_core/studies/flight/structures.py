"""The loop's records as ctypes structures, whose fields Python reads and sets sooner than NumPy's."""

import ctypes
from functools import cache
from typing import Any

import numpy as np


@cache
def structure_of(record: np.dtype) -> Any:
    """Its numbers must all have 8 bytes. NumPy's own conversion packs them, which ctypes deprecates."""
    if record.names is None:
        return np.ctypeslib.as_ctypes_type(record)
    fields = [(name, structure_of(record[name])) for name in record.names]
    return type("Structure", (ctypes.Structure,), {"_fields_": fields})
