"""A user's subclass of one of the slaves, as a pythonfmu archive."""

import ast
import importlib.util
import io
import re
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import Any

from aetherion_core.builds.release import Report, compile_all, require_checks_passed, silent, write_archive
from aetherion_core.compiler.platforms import host, resolve
from aetherion_core.errors import AetherionError
from aetherion_core.files import Location
from aetherion_core.fmi import archive
from aetherion_core.fmi.model import Model, require_identifier
from aetherion_core.fmi.ports import Port
from aetherion_core.fmi.python_slave.base import Slave

_MODULE = "user_model"
_SHIPPED_ANYWAY = ("aetherion_core", "fmus", "pythonfmu")


def _imported_names(file: str, source: bytes) -> Iterator[str]:
    """Every dotted name that the source may import, also from within functions."""
    package = ".".join(file.split("/")[:-1])
    for node in ast.walk(ast.parse(source, file)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def _sources(script: Path) -> dict[str, bytes]:
    """The script, and the modules beside it that it imports, directly or not."""
    sources, waiting = {f"{_MODULE}.py": script.read_bytes()}, [f"{_MODULE}.py"]
    while waiting:
        file = waiting.pop()
        for name in _imported_names(file, sources[file]):
            if name.partition(".")[0] in _SHIPPED_ANYWAY:
                continue
            for stem in accumulate(name.split("."), "{}/{}".format):
                for candidate in {f"{stem}.py", f"{stem}/__init__.py"} - sources.keys():
                    if (script.parent / candidate).is_file():
                        sources[candidate] = (script.parent / candidate).read_bytes()
                        waiting.append(candidate)
    return sources


@contextmanager
def _imported(script: Path) -> Iterator[Any]:
    """The script as a module. Faults in the user's code are reported with their line."""
    spec: Any = importlib.util.spec_from_file_location(_MODULE, script)
    before, module = set(sys.modules), importlib.util.module_from_spec(spec)
    sys.modules[_MODULE], tops = module, {_MODULE}
    sys.path.insert(0, str(script.parent))
    try:
        tops.update(re.split("[/.]", file)[0] for file in _sources(script))
        exec(compile(script.read_bytes(), script, "exec"), vars(module))
        yield module
    except Exception as error:
        lines = [
            frame.lineno
            for frame in traceback.extract_tb(error.__traceback__)
            if frame.filename == str(script)
        ]
        if not lines and not isinstance(error, SyntaxError):
            raise
        raise AetherionError(
            f"{script}:{lines[-1] if lines else getattr(error, 'lineno', 1)}: {type(error).__name__}: {error}"
        ) from error
    finally:
        sys.path.remove(str(script.parent))
        for name in set(sys.modules) - before:  # so that a second build sees edits
            if name.partition(".")[0] in tops:
                del sys.modules[name]


def _as_port(variable: Any) -> Port:
    kind = next(base.__name__ for base in type(variable).__mro__ if base.__module__ == "pythonfmu.variables")
    causality = variable.causality.name if variable.causality else "local"
    usual = "fixed" if "arameter" in causality else "continuous" if kind == "Real" else "discrete"
    start = None
    if variable.requires_start(variable):
        if variable.start is not None and variable.start != variable.getter():
            raise AetherionError(
                f"{variable.name} has start={variable.start!r}, but its attribute is {variable.getter()!r}."
            )
        start = variable.getter()
    variability = variable.variability.name if variable.variability else usual
    unit, description = getattr(variable, "unit", ""), variable.description or ""
    return Port(variable.name, causality, variability, unit, description, start, kind, depends_on=None)


def _validated(name: str, content: bytes) -> bytes:
    from fmpy.validation import validate_fmu  # slow to import

    if problems := validate_fmu(io.BytesIO(content)):
        raise AetherionError(f"The ports of {name} break the FMI standard: {' '.join(problems)}")
    return content


def build_subclass(
    script: Location,
    out: Location = "dist",
    platforms: Iterable[str] = ("host",),
    decks: Location | None = None,
    include: Iterable[Location] = (),
    report: Report = silent,
) -> list[Path]:
    """Write `out/pythonfmu/Class.fmu` for each subclass in the script. `include` adds files to resources/."""
    path, targets = Path(script).resolve(), archive.python_platforms(resolve(platforms))
    if path.suffix != ".py" or not path.is_file():
        raise AetherionError(f"{script} is not a Python file.")
    if not targets:
        raise AetherionError("A subclass needs pythonfmu's binary, which exists only for linux64 and win64.")
    resources = {Path(file).name: Path(file).read_bytes() for file in include}
    written = []
    with _imported(path) as module:
        own = [
            c
            for c in vars(module).values()
            if isinstance(c, type) and issubclass(c, Slave) and c.__module__ == _MODULE
        ]
        leaves = [
            c for c in dict.fromkeys(own) if not any(issubclass(other, c) for other in own if other is not c)
        ]
        if not leaves:
            raise AetherionError(
                f"{script} defines no subclass of F16Plant, F16Autopilot, F16ClosedLoop or TwoStageRocket."
            )
        for slave_class in leaves:
            name = slave_class.__name__
            require_identifier(name)
            # Even a subclass of the autopilot may have state of its own to save.
            slave_class.blueprint = replace(slave_class.blueprint, has_checkpoints=True)
            model = Model(slave_class.blueprint, Path(decks) if decks else None)
            require_checks_passed([model])
            compile_all([model], list({*targets, host()}), report)
            library = model.load()
            probe_class = type(name, (slave_class,), {"load_library": lambda _, library=library: library})
            slave = probe_class(instance_name=name, resources=str(path.parent))
            slave.checkpoint()  # state that cannot be saved is refused now, not in the middle of a run
            ports = tuple(map(_as_port, list(slave.vars.values())[len(model.ports) :]))
            description = (
                (vars(slave_class).get("__doc__") or model.blueprint.description).strip().splitlines()[0]
            )
            blueprint = replace(model.blueprint, name=name, description=description)
            python_slave = archive.PythonSlave(_MODULE, name, blueprint, ports, _sources(path), resources)
            content = _validated(name, archive.python_archive(model, python_slave, targets))
            written.append(write_archive(Path(out, "pythonfmu", f"{name}.fmu"), content, report))
    return written
