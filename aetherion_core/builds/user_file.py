"""Imports a user's file, and the modules that it imports, as they are on the disk now."""

import ast
import importlib.machinery
import importlib.util
import linecache
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import accumulate
from pathlib import Path
from typing import Any

from aetherion_core.assembly.assembled import blamed_on_user
from aetherion_core.errors import AetherionError
from aetherion_core.files import Location
from aetherion_core.modelling.places import is_ours, is_users_file

MODULE = "user_model"
_SHIPPED_ANYWAY = ("aetherion_core", "fmus", "pythonfmu")
_importing = threading.RLock()


def python_file(script: Location) -> Path:
    path = Path(script).resolve()
    if path.suffix != ".py" or not path.is_file():
        raise AetherionError(f"{script} is not a Python file.")
    return path


def _imported_names(file: str, source: bytes) -> Iterator[str]:
    """Every dotted name that the source may import, also from within functions."""
    package = ".".join(file.split("/")[:-1])
    for node in ast.walk(ast.parse(source, file)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def sources(script: Path) -> dict[str, bytes]:
    """The script, and the modules beside it that it imports, directly or not."""
    found, waiting = {f"{MODULE}.py": script.read_bytes()}, [f"{MODULE}.py"]
    while waiting:
        file = waiting.pop()
        for name in _imported_names(file, found[file]):
            if name.partition(".")[0] in _SHIPPED_ANYWAY:
                continue
            for stem in accumulate(name.split("."), "{}/{}".format):
                for candidate in {f"{stem}.py", f"{stem}/__init__.py"} - found.keys():
                    if (script.parent / candidate).is_file():
                        found[candidate] = (script.parent / candidate).read_bytes()
                        waiting.append(candidate)
    return found


def _users_modules(names: Iterable[str]) -> dict[str, Path]:
    """Those that are plain Python, and neither installed nor ours."""
    found = {}
    for name in names:
        members = getattr(sys.modules[name], "__dict__", {})
        path = members.get("__file__") or next(iter(members.get("__path__", ())), "")
        if (
            path
            and is_users_file(path)
            and not is_ours(name)
            and (path.endswith(".py") or Path(path).is_dir())
        ):
            found[name] = Path(path)
    return found


class _FreshSources:
    """Finds users' modules as usual, but never runs their bytecode: that misses an edit within a second."""

    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> Any:
        spec: Any = importlib.machinery.PathFinder.find_spec(name, path)
        is_source = spec and (spec.origin or "").endswith(".py") and name not in sys.builtin_module_names
        if is_source and is_users_file(spec.origin) and not is_ours(name):
            spec.loader.get_code = lambda _: compile(Path(spec.origin).read_bytes(), spec.origin, "exec")
            return spec
        return None


@contextmanager
def imported(script: Path) -> Iterator[Any]:
    """The script as a module. Faults in the user's code are reported with their line."""
    spec: Any = importlib.util.spec_from_file_location(MODULE, script)
    with _importing:
        beside = (
            n for n, path in _users_modules(list(sys.modules)).items() if path.is_relative_to(script.parent)
        )
        loaded = {
            name: sys.modules.pop(name) for name in beside if name != "__main__"
        }  # they may be out of date
        before, module = set(sys.modules), importlib.util.module_from_spec(spec)
        sys.modules[MODULE] = module
        sys.path.insert(0, str(script.parent))
        sys.meta_path.insert(0, _FreshSources)
        importlib.invalidate_caches()
        linecache.clearcache()
        try:
            exec(compile(script.read_bytes(), script, "exec"), vars(module))
            yield module
        except Exception as error:
            blamed = blamed_on_user(error)
            raise blamed from (error if blamed is not error else error.__cause__)
        finally:
            sys.path.remove(str(script.parent))
            sys.meta_path.remove(_FreshSources)
            for name in _users_modules(set(sys.modules) - before):
                del sys.modules[name]  # so that a second build sees edits
            sys.modules.update(loaded)
