"""A library whose plant is compiled, and which calls back into Python for the laws."""

import ctypes
import shutil
import tempfile
import weakref
from pathlib import Path
from typing import Any

import numpy as np

from aetherion_core.assembly.assembled import Assembly
from aetherion_core.assembly.messages import NOW
from aetherion_core.assembly.packing import model_of
from aetherion_core.compiler import platforms
from aetherion_core.fmi.header import LAWS_POINTER
from aetherion_core.fmi.library import Library
from aetherion_core.kernel.faults import ENDED
from aetherion_core.modelling import Finished

_Laws = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_int64, ctypes.POINTER(ctypes.c_double))


class UncompiledLibrary(Library):
    def __init__(self, assembly: Assembly) -> None:
        self._assembly, self._fault = (
            assembly,
            assembly.messages.add(f"A component stopped the run at t = {NOW} s:"),
        )
        self._raised: BaseException | None = None
        self.model = model_of(assembly, compiles_laws=False)
        folder = tempfile.mkdtemp(prefix="aetherion-")  # a copy of its own, since the pointer is global in it
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        path = Path(shutil.copy(self.model.library_path(platforms.host()), folder))
        super().__init__(path, self.model.guid)
        self._callback = _Laws(self._run_law)
        pointer = ctypes.c_void_p.in_dll(ctypes.CDLL(str(path)), LAWS_POINTER)
        pointer.value = ctypes.cast(self._callback, ctypes.c_void_p).value

    def _run_law(self, number: int, words: Any) -> int:
        """No exception can pass through the library, so it waits here."""
        if self._raised is None or isinstance(self._raised, Exception):
            try:
                return self._assembly.run_law(
                    number, np.ctypeslib.as_array(words, (self._assembly.layout.size,))
                )
            except BaseException as error:
                self._raised = error
        return self._fault + ENDED * isinstance(self._raised, Finished)

    def explained(self, text: str) -> str:
        raised, self._raised = self._raised, None
        if raised is not None and not isinstance(raised, Exception):
            raise raised
        return f"{text} {raised}" if raised and text.endswith(":") else text
