"""Makes a slave class safe to run under pythonfmu 0.7.0's binary."""

import ctypes
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pythonfmu.enums import Fmi2Status

from aetherion_core.errors import AetherionError
from aetherion_core.fmi.library import FmuEnded, Library
from aetherion_core.fmi.ports import BLUEPRINT_FILE, Blueprint
from aetherion_core.host import HOST_FOLDER, SUFFIXES

_CALLED_BY_THE_BINARY = (
    "setup_experiment", "enter_initialization_mode", "exit_initialization_mode", "terminate",
    "_get_fmu_state", "_set_fmu_state",
    *(f"{verb}_{kind}" for verb in ("get", "set") for kind in ("real", "integer", "boolean", "string")),
)  # fmt: skip


def _as_format(text: str) -> str:
    """The binary passes log text to the master as a printf format, in which FMI also gives # a meaning."""
    return text.replace("%", "%%").replace("#", "##")


def _fatal(slave: Any, error: BaseException) -> Exception:
    # On an exception the binary releases these three, and then again in fmi2FreeInstance.
    queue = slave.log_queue
    for released_twice in (type(slave), slave, queue):
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(released_twice))
    # A queued message would replace the error's text with "unknown error".
    cause = str(error) if isinstance(error, AetherionError) else f"{type(error).__name__}: {error}"
    text = " ".join([*(message.msg for message in queue), _as_format(cause)])
    queue.clear()
    print(f"{slave.instance_name}: {cause}", file=sys.stderr)  # the binary logs nothing with logging off
    return RuntimeError(text)


def _guard(method: Callable[..., Any]) -> Callable[..., Any]:
    def guarded_method(slave: Any, *arguments: Any) -> Any:
        try:
            return method(slave, *arguments)
        except BaseException as error:
            raise _fatal(slave, error) from None

    return guarded_method


def guarded(slave_class: Any, class_name: str, library_guid: str) -> type:
    """A subclass that uses the archive's own library, and whose errors reach the master intact."""
    loaded: list[tuple[Library, Blueprint]] = []

    def load_model(slave: Any) -> tuple[Library, Blueprint]:
        if not loaded:
            folder = Path(slave.resources, "binaries")
            blueprint = Blueprint.from_json((folder / BLUEPRINT_FILE).read_bytes())
            path = folder / HOST_FOLDER / (blueprint.name + SUFFIXES[HOST_FOLDER])
            loaded.append((Library(path, library_guid), blueprint))
        return loaded[0]

    def construct(slave: Any, **kwargs: Any) -> None:
        try:
            slave_class.__init__(slave, **kwargs)
        except Exception as error:
            print(f"{kwargs['instance_name']}: {error!r}", file=sys.stderr)
            raise

    def do_step(slave: Any, time_s: float, step_s: float) -> bool:
        try:
            if slave_class.do_step(slave, time_s, step_s):
                return True
            # FMPy would take fmi2Discard for the end of the run, and return its rows without a word.
            raise AetherionError(f"do_step did not return True in the step from t = {time_s} s.")
        except FmuEnded as end:
            slave.log(str(end), Fmi2Status.discard)
            return False
        except BaseException as error:
            raise _fatal(slave, error) from None

    def log(slave: Any, msg: str, *arguments: Any, **kwargs: Any) -> None:
        slave_class.log(slave, _as_format(msg), *arguments, **kwargs)

    methods = {name: _guard(getattr(slave_class, name)) for name in _CALLED_BY_THE_BINARY}
    methods.update(__init__=construct, load_model=load_model, do_step=do_step, log=log)
    return type(slave_class)(class_name, (slave_class,), methods)
