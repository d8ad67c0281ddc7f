"""A user's subclass of one of the slaves, as a pythonfmu archive."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from aetherion_core.assembly.built_in import model_of_slave
from aetherion_core.builds.user_file import MODULE, sources
from aetherion_core.compiler.platforms import Platform, host
from aetherion_core.compiler.toolchain import Report
from aetherion_core.errors import AetherionError
from aetherion_core.files import Location
from aetherion_core.fmi import archive
from aetherion_core.fmi.model import compile_all, require_identifier
from aetherion_core.fmi.ports import Port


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


def subclass_archive(
    slave_class: Any,
    script: Path,
    targets: Sequence[Platform],
    decks: Location | None,
    resources: Mapping[str, bytes],
    report: Report,
) -> bytes:
    name = slave_class.__name__
    require_identifier(name)
    if not targets:
        raise AetherionError("A subclass needs pythonfmu's binary, which exists only for linux64 and win64.")
    slave_class.has_checkpoints = True  # even a subclass of the autopilot may have state of its own
    model = model_of_slave(slave_class, decks)
    compile_all([model], list({*targets, host()}), report)
    loaded = (model.load(), model.blueprint)
    slave = type(name, (slave_class,), {"load_model": lambda _: loaded})(
        instance_name=name, resources=str(script.parent)
    )
    slave.checkpoint()  # state that cannot be saved is refused now, not in the middle of a run
    ports = (*model.ports, *map(_as_port, list(slave.vars.values())[len(model.ports) :]))
    description = (vars(slave_class).get("__doc__") or model.blueprint.description).strip().splitlines()[0]
    blueprint = replace(model.blueprint, name=name, description=description, ports=ports)
    python_slave = archive.PythonSlave(MODULE, name, blueprint, sources(script), resources)
    return _validated(name, archive.python_archive(model, python_slave, targets))
