"""Another tool's FMU, through ctypes. It may crash its process, so only a flight's own process loads one."""

import ctypes
import math
from collections import deque
from contextlib import suppress
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

from fmpy import fmi2, freeLibrary

from aetherion_core.fmi.library import DISCARD, WARNING, FmuEnded, FmuError, Instance, Library

_TERMINATED = 3  # for fmi2GetBooleanStatus
_STATUSES = ("fmi2OK", "fmi2Warning", "fmi2Discard", "fmi2Error", "fmi2Fatal", "fmi2Pending")
_logs: dict[bytes, deque[tuple[int, bytes]]] = {}  # by the instance's name
_numbers = count()


def _log(environment: Any, name: bytes, status: int, category: bytes, text: bytes | None) -> None:
    if status >= WARNING and _logs:  # some FMUs give another name than they were given
        _logs.get(name, next(reversed(_logs.values()))).append((status, text or b""))


@cache
def _callbacks() -> Any:
    """One set serves all, since FMPy's proxy, which formats the messages, keeps one logger."""
    from fmpy import calloc, free

    callbacks = fmi2.fmi2CallbackFunctions()
    callbacks.logger = callbacks.kept_logger = fmi2.fmi2CallbackLoggerTYPE(_log)
    callbacks.allocateMemory = fmi2.fmi2CallbackAllocateMemoryTYPE(calloc)
    callbacks.freeMemory = fmi2.fmi2CallbackFreeMemoryTYPE(free)
    with suppress(OSError):  # FMPy has no proxy for arm64 Linux
        from fmpy.logging import addLoggerProxy

        addLoggerProxy(ctypes.byref(callbacks))
    return callbacks


class ForeignInstance(Instance):
    """It loads the library afresh, so that no run inherits another's globals."""

    def __init__(self, binary: Path, guid: str, resources: Path, is_python: bool) -> None:
        self._name, self._is_python = f"instance{next(_numbers)}".encode(), is_python
        try:
            super().__init__(Library(binary, guid, may_hang=True), resources)
        except OSError as error:
            raise FmuError(f"Cannot load {binary.name}: {error}") from None

    def _instantiate(self, guid: bytes, uri: bytes | None) -> int:
        _logs[self._name] = self.messages
        logs_only_if_asked = self._is_python
        return self.functions["Instantiate"](
            self._name, 1, guid, uri, ctypes.byref(_callbacks()), 0, logs_only_if_asked
        )

    def _has_terminated(self) -> bool:
        flag, ask = ctypes.c_int(), self.functions.get("GetBooleanStatus")
        return bool(ask and ask(self.handle, _TERMINATED, ctypes.byref(flag)) <= WARNING and flag.value)

    def time_s(self) -> float:
        """An FMU need not be able to say."""
        with suppress(FmuError):
            return super().time_s()
        return -math.inf

    def error(self, status: int) -> FmuError:
        text = " ".join(self._take(*range(DISCARD, len(_STATUSES))))
        if status == DISCARD and self._has_terminated():
            return FmuEnded(text or "The FMU ended the run.")
        return FmuError(
            text or f"It returned {_STATUSES[min(status, len(_STATUSES) - 1)]}, and logged no cause."
        )

    def close(self) -> None:
        """It may have files to finish. After an error it refuses to, and that is no news."""
        self.functions["Terminate"](self.handle)
        self._free()
        del _logs[self._name]
        if not self._is_python:  # pythonfmu's binary does not survive that
            for loaded in self._library.loaded:
                freeLibrary(loaded._handle)
