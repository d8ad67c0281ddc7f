"""The `__init__` of the private package in a pythonfmu archive, whose name is unique to the build.

Under it lie copies of the Python slave, fmus, pythonfmu and the user's modules. Their imports of one
another stay within this package, so the host's copies and other builds are never touched. The sources
are read at once, because the master may delete the folder while the process lives on.
"""

import builtins
import ctypes
import sys
from functools import cache
from importlib import import_module
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

_FOLDER = Path(__file__).parent
_SOURCES = {
    ".".join([__name__, *path.relative_to(_FOLDER).with_suffix("").parts]): (path, path.read_bytes())
    for path in _FOLDER.rglob("*.py")
}
_PACKAGES = {name[:dot] for name in _SOURCES for dot, letter in enumerate(name) if letter == "."}
_SHIPPED = _PACKAGES | _SOURCES.keys()


def _import(
    name: str, scope: Any = None, local_scope: Any = None, fromlist: Any = (), level: int = 0
) -> ModuleType:
    if level or f"{__name__}.{name}" not in _SHIPPED:
        return builtins.__import__(name, scope, local_scope, fromlist, level)
    module = builtins.__import__(f"{__name__}.{name}", scope, local_scope, fromlist, 0)
    return module if fromlist else getattr(module, name.partition(".")[0])


class _Importer:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        loader: Any = self
        return ModuleSpec(name, loader, is_package=name in _PACKAGES) if name in _SHIPPED else None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        if found := _SOURCES.get(module.__name__) or _SOURCES.get(f"{module.__name__}.__init__"):
            vars(module).update(
                __file__=str(found[0]), __builtins__={**vars(builtins), "__import__": _import}
            )
            exec(compile(found[1], found[0], "exec"), vars(module))


sys.meta_path.insert(0, _Importer())


@cache
def _guarded_class(module: str, class_name: str, library_name: str, library_guid: str) -> type:
    guarded = import_module(f"{__name__}.aetherion_core.fmi.python_slave.guard").guarded
    return guarded(getattr(import_module(f"{__name__}.{module}"), class_name), library_name, library_guid)


def enter(entry_globals: dict[str, Any], entry_locals: dict[str, Any], *identity: str) -> None:
    """Called by the entry module, which pythonfmu 0.7.0's binary imports and then runs for each instance."""
    if entry_locals is not entry_globals:  # it is the binary's own run
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(entry_globals))  # it releases them once too often
        # It puts the resources folder on the path each time, and never releases that text.
        folder = sys.path[0]
        if Path(folder, __name__).is_dir() and sys.path.pop(0) is folder:
            ctypes.pythonapi.Py_DecRef(ctypes.py_object(folder))
    # The binary leaks the names of the bases of each class that it finds among the locals.
    # If it finds none, it takes the module's attribute with the empty name.
    entry_globals[""] = _guarded_class(*identity)
