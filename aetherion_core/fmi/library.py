"""A standalone FMU's library, called through ctypes."""

import ctypes
import struct
import weakref
from array import array
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from ctypes import byref, c_char_p, c_double, c_int, c_size_t, c_uint, c_void_p
from pathlib import Path
from typing import Any

from aetherion_core.errors import AetherionError

_CO_SIMULATION, _LAST_SUCCESSFUL_TIME = 1, 2
WARNING, DISCARD, _ERROR = 1, 2, 3
_Logger = ctypes.CFUNCTYPE(None, c_void_p, c_char_p, c_int, c_char_p, c_char_p)
_VALUE_TYPES: dict[str, Any] = {"Real": c_double, "Integer": c_int, "Boolean": c_int, "String": c_char_p}
_ARGUMENTS: dict[str, list[Any]] = {
    **{f"{verb}{kind}": [c_void_p, c_size_t, c_void_p] for verb in ("Get", "Set") for kind in _VALUE_TYPES},
    "SetupExperiment": [c_int, c_double, c_double, c_int, c_double],
    "EnterInitializationMode": [],
    "ExitInitializationMode": [],
    "DoStep": [c_double, c_double, c_int],
    "Terminate": [],
    "Reset": [],
    "FreeInstance": [],
    "GetRealStatus": [c_int, c_void_p],
    "GetBooleanStatus": [c_int, c_void_p],
    "GetFMUstate": [c_void_p],
    "SetFMUstate": [c_void_p],
    "FreeFMUstate": [c_void_p],
    "SerializedFMUstateSize": [c_void_p, c_void_p],
    "SerializeFMUstate": [c_void_p, c_void_p, c_size_t],
    "DeSerializeFMUstate": [c_char_p, c_size_t, c_void_p],
    "GetDirectionalDerivative": [c_void_p, c_size_t, c_void_p, c_size_t, c_void_p, c_void_p],
}


class FmuError(AetherionError):
    """An FMU refused a call, or failed in one."""


class FmuEnded(FmuError):
    """The flight came to its end within a step, as it does on the ground."""


class _Callbacks(ctypes.Structure):
    _fields_ = (("logger", _Logger), ("unused", c_void_p * 4))


class _Functions(dict[str, Any]):
    def __missing__(self, name: str) -> Any:
        raise FmuError(f"The FMU's library has no fmi2{name}.")


class Library:
    def __init__(self, path: Path, guid: str, may_hang: bool = False) -> None:
        """Only a step is long enough to release the GIL for, unless any call `may_hang`."""
        self.guid = guid
        self.loaded = library, holding_gil = ctypes.CDLL(str(path)), ctypes.PyDLL(str(path))
        offered = [name for name in (*_ARGUMENTS, "Instantiate") if hasattr(library, f"fmi2{name}")]
        caller = library if may_hang else holding_gil
        self.functions = _Functions({name: caller[f"fmi2{name}"] for name in offered})
        for name in self.functions.keys() & _ARGUMENTS.keys():
            self.functions[name].argtypes = [c_void_p, *_ARGUMENTS[name]]
        self.functions["Instantiate"].argtypes = [
            c_char_p,
            c_int,
            c_char_p,
            c_char_p,
            c_void_p,
            c_int,
            c_int,
        ]
        self.functions["Instantiate"].restype = c_void_p
        # These take ready-made C arguments.
        quick = ((holding_gil, "SetReal"), (holding_gil, "GetReal"), (library, "DoStep"))
        self.every_step: list[Any] = [
            owner[f"fmi2{name}"] if name in offered else None for owner, name in quick
        ]

    def explained(self, text: str) -> str:
        """A logged error, with anything that Python knows of it."""
        return text


class Instance:
    """One instance. A status worse than a warning raises FmuError with the FMU's own message."""

    def __init__(self, library: Library, resources: Path | None = None) -> None:
        self.functions, self._library = library.functions, library
        self.messages: deque[tuple[int, bytes]] = deque(maxlen=1000)  # a law may warn at every step
        uri = resources.resolve().as_uri().encode() if resources else None
        self.handle = self._instantiate(library.guid.encode(), uri)
        if not self.handle:
            raise self.error(_ERROR)
        self._free = weakref.finalize(self, self.functions["FreeInstance"], self.handle)
        self._free.atexit = False
        self._set_real, self._get_real, self._do_step = library.every_step
        self._pointer, self._time_s, self._step_s = c_void_p(self.handle), c_double(), c_double()
        self._prepared: dict[tuple[int, ...], tuple[Any, ...]] = {}

    def _instantiate(self, guid: bytes, uri: bytes | None) -> int:
        messages = self.messages
        self._callbacks = _Callbacks(_Logger(lambda *arguments: messages.append(arguments[2::2])))
        return self.functions["Instantiate"](
            b"model", _CO_SIMULATION, guid, uri, byref(self._callbacks), 0, 0
        )

    def close(self) -> None:
        self._free()

    def _take(self, *statuses: int) -> list[str]:
        logged = list(self.messages)
        self.messages.clear()
        self.messages.extend(message for message in logged if message[0] not in statuses)
        taken = (text for status, text in logged if status in statuses)
        return [text.decode(errors="replace").replace("%%", "%").replace("##", "#") for text in taken]

    def warnings(self) -> list[str]:
        """Those that the FMU has logged since they were last asked for."""
        return self._take(WARNING) if self.messages else []

    def error(self, status: int) -> FmuError:
        """The error for what the FMU has logged since the last one."""
        kind = FmuEnded if status == DISCARD else FmuError
        return kind(self._library.explained(" ".join(self._take(*range(DISCARD, DISCARD + 3)))))

    def time_s(self) -> float:
        """After a step that ended the flight, the time of that end."""
        time_s = c_double()
        self.call("GetRealStatus", _LAST_SUCCESSFUL_TIME, byref(time_s))
        return time_s.value

    def call(self, name: str, *arguments: Any) -> None:
        if (status := self.functions[name](self.handle, *arguments)) > WARNING:
            raise self.error(status)

    def set_up(self, start_s: float, stop_s: float | None = None) -> None:
        self.call("SetupExperiment", 0, 0.0, start_s, stop_s is not None, stop_s or 0.0)

    def step(self, time_s: float, step_s: float) -> None:
        self._time_s.value, self._step_s.value = time_s, step_s
        if status := self._do_step(self._pointer, self._time_s, self._step_s, 1):
            raise self.error(status)

    def _prepare(self, references: tuple[int, ...]) -> tuple[Any, ...]:
        """Masters ask for the same few lists at every step, so their C arguments are kept."""
        if len(self._prepared) > 1000:
            self._prepared.clear()
        count, values = len(references), array("d", bytes(8 * len(references)))
        arguments = (
            self._pointer,
            (c_uint * count)(*references),
            c_size_t(count),
            c_void_p(values.buffer_info()[0]),
        )
        self._prepared[references] = (arguments, values, struct.Struct(f"{count}d").pack_into)
        return self._prepared[references]

    def get_reals(self, references: Sequence[int]) -> list[float]:
        key = tuple(references)
        arguments, values, _ = self._prepared.get(key) or self._prepare(key)
        if status := self._get_real(*arguments):
            raise self.error(status)
        return values.tolist()

    def set_reals(self, references: Sequence[int], new_values: Sequence[float]) -> None:
        key = tuple(references)
        arguments, values, fill = self._prepared.get(key) or self._prepare(key)
        fill(values, 0, *new_values)
        if status := self._set_real(*arguments):
            raise self.error(status)

    def get(self, kind: str, references: Sequence[int]) -> list[Any]:
        values = (_VALUE_TYPES[kind] * len(references))()
        self.call(f"Get{kind}", (c_uint * len(references))(*references), len(references), values)
        return list(map(bool, values)) if kind == "Boolean" else list(values)

    def set(self, kind: str, references: Sequence[int], values: Sequence[Any]) -> None:
        convert: Any = {"Real": float, "String": str.encode}.get(kind, int)
        packed = (_VALUE_TYPES[kind] * len(references))(*map(convert, values))
        self.call(f"Set{kind}", (c_uint * len(references))(*references), len(references), packed)

    def partial_derivatives(self, unknowns: Sequence[int], known: int) -> list[float]:
        count = len(unknowns)
        result, packed = (c_double * count)(), (c_uint * count)(*unknowns)
        self.call(
            "GetDirectionalDerivative", packed, count, byref(c_uint(known)), 1, byref(c_double(1.0)), result
        )
        return list(result)

    def checkpoint(self) -> bytes:
        state, size = c_void_p(), c_size_t()
        self.call("GetFMUstate", byref(state))
        try:
            self.call("SerializedFMUstateSize", state, byref(size))
            content = ctypes.create_string_buffer(size.value)
            self.call("SerializeFMUstate", state, content, size)
        finally:
            self.call("FreeFMUstate", byref(state))
        return content.raw

    @contextmanager
    def deserialised(self, checkpoint: bytes) -> Iterator[c_void_p]:
        """A state, which any instance of one of our FMUs can be set to."""
        state = c_void_p()
        self.call("DeSerializeFMUstate", checkpoint, len(checkpoint), byref(state))
        try:
            yield state
        finally:
            self.call("FreeFMUstate", byref(state))

    def restore(self, checkpoint: bytes) -> None:
        with self.deserialised(checkpoint) as state:
            self.call("SetFMUstate", state)
