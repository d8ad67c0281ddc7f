"""modelDescription.xml, and the page of ports, from the port table."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Template
from lxml import etree
from lxml.builder import E

from aetherion_core import __version__, units
from aetherion_core.fmi.ports import Blueprint, Port

_MOST_ROWS_AN_ARRAY = 144
# None has an offset, since a port in K may be a difference.
_DISPLAY_UNITS = (
    *("m", "ft", "km", "nmi", "m/s", "ft/s", "kt", "km/h", "ft/min", "m/s2", "ft/s2", "s", "ms", "min"),
    *("rad", "deg", "rad/s", "deg/s", "rad/s2", "deg/s2", "K", "degR"),
    *("kg", "lbm", "slug", "kg/s", "lbm/s", "kg/m3", "slug/ft3"),
    *("N", "kN", "lbf", "N.m", "ft.lbf", "Pa", "hPa", "psf"),
)


@dataclass(frozen=True)
class Description:
    blueprint: Blueprint
    guid: str


def _literal(port: Port, value: Any) -> str:
    if port.type == "Real":
        return repr(float(value))
    return {"Boolean": str(bool(value)).lower(), "String": str(value)}.get(port.type) or str(value)


def serialised(root: Any) -> bytes:
    return etree.tostring(root, xml_declaration=True, encoding="UTF-8", pretty_print=True)


def base_unit(name: str) -> dict[str, str] | None:
    """The attributes of FMI's and SSP's BaseUnit element, if the unit is known."""
    unit = units.parse(name)
    if unit is None:
        return None
    exponents = {
        base: str(power) for base, power in zip(units.BASE_UNITS, unit.exponents, strict=True) if power
    }
    return {
        **exponents,
        "factor": repr(unit.factor),
        **({"offset": repr(unit.offset)} if unit.offset else {}),
    }


def _unit_definition(name: str) -> Any:
    base = base_unit(name)
    if base is None:
        return E.Unit(name=name)
    others = [u for u in _DISPLAY_UNITS if u != name and units.comparable(u, name) and "offset" not in base]
    shown = [name, *others] if others else []  # FMPy plots in the first, and a port's name carries its unit
    displays = (E.DisplayUnit(name=other, factor=repr(units.convert(1.0, name, other))) for other in shown)
    return E.Unit(E.BaseUnit(base), *displays, name=name)


def _variable(reference: int, port: Port, indices: dict[str, int]) -> Any:
    value = {"unit": port.unit} if port.unit else {}
    if port.start is not None:
        value["start"] = _literal(port, port.start)
    value.update(
        {
            name: _literal(port, limit)
            for name, limit in (("min", port.minimum), ("max", port.maximum))
            if math.isfinite(limit)
        }
    )
    if port.period:
        value["quantity"] = "WrappedAngle"
    if port.nominal != 1.0:
        value["nominal"] = repr(port.nominal)
    if port.derivative_of:
        value["derivative"] = str(indices[port.derivative_of])
    return E.ScalarVariable(
        E(port.type, value),
        name=port.name,
        valueReference=str(reference),
        description=port.description,
        causality=port.causality,
        variability=port.variability,
        **({"initial": "exact"} if port.start is not None and port.causality != "input" else {}),
    )


def _structure(ports: tuple[Port, ...], indices: dict[str, int]) -> Any:
    inputs = {port.name for port in ports if port.causality == "input"}
    states = {port.derivative_of for port in ports}
    parameters = [port.name for port in ports if port.causality == "parameter"]

    def unknown(port: Port, initially: bool = False) -> Any:
        element = E.Unknown(index=str(indices[port.name]))
        # Left out, it means all. A local is wired to nothing, and the full list would slow every load.
        if port.depends_on is not None and not (initially and port.causality == "local"):
            knowns = [*parameters, *inputs.intersection(port.starts_from)] if initially else port.depends_on
            element.set("dependencies", " ".join(map(str, sorted(indices[name] for name in knowns))))
        return element

    def is_initial_unknown(port: Port) -> bool:
        is_exposed = (
            port.causality in ("output", "calculatedParameter") or port.name in states or port.derivative_of
        )
        return port.start is None and bool(is_exposed)

    sections = (
        E.Outputs(*(unknown(port) for port in ports if port.causality == "output")),
        E.Derivatives(*(unknown(port) for port in ports if port.derivative_of)),
        E.InitialUnknowns(*(unknown(port, initially=True) for port in ports if is_initial_unknown(port))),
    )
    return E.ModelStructure(*(section for section in sections if len(section)))


def model_description(description: Description, is_python: bool) -> bytes:
    blueprint, ports = description.blueprint, description.blueprint.ports
    indices = {port.name: index for index, port in enumerate(ports, start=1)}
    abilities = {
        "needsExecutionTool": False,  # even for a Python archive: PyFMI refuses true
        "canHandleVariableCommunicationStepSize": True,
        "canNotUseMemoryManagementFunctions": True,
        "canGetAndSetFMUstate": blueprint.has_checkpoints,
        "canSerializeFMUstate": blueprint.has_checkpoints,
        "providesDirectionalDerivative": not is_python,
    }
    definitions = [_unit_definition(name) for name in sorted({port.unit for port in ports} - {""})]
    categories = ("Warning", "Discard", "Error", *["Fatal"] * is_python)
    root = E.fmiModelDescription(
        E.CoSimulation(
            {name: str(able).lower() for name, able in abilities.items()}, modelIdentifier=blueprint.name
        ),
        *([E.UnitDefinitions(*definitions)] if definitions else []),
        E.LogCategories(
            *(E.Category(name=f"logStatus{name}") for name in categories), E.Category(name="logAll")
        ),
        E.DefaultExperiment(
            startTime="0.0", stopTime=repr(blueprint.stop_time_s), stepSize=repr(blueprint.step_s)
        ),
        E.ModelVariables(*(_variable(reference, port, indices) for reference, port in enumerate(ports))),
        _structure(ports, indices),
        fmiVersion="2.0",
        modelName=blueprint.name,
        guid=description.guid,
        description=blueprint.description,
        version=__version__,
        generationTool=f"aetherion-fmu {__version__}" + (" with PythonFMU" if is_python else ""),
        variableNamingConvention=blueprint.naming_convention,
    )
    return serialised(root)


def port_tables(ports: tuple[Port, ...]) -> dict[str, list[list[str]]]:
    """For each kind of port a table, whose first row is its header."""

    def number(port: Port, value: Any) -> str:
        return f"{value:.9g}" if port.type == "Real" else _literal(port, value)

    tables: dict[str, list[list[str]]] = {}
    titles = {"parameter": "Parameters", "input": "Inputs", "output": "Outputs"}
    arrays = Counter(port.name.partition("[")[0] for port in ports)
    for port in ports:
        name, _, index = port.name.partition("[")
        is_long = arrays[name] > _MOST_ROWS_AN_ARRAY  # it gets one row
        if is_long and index != "0]":
            continue
        row = {
            "Port": f"{name}[0 to {arrays[name] - 1}]" if is_long else port.name,
            "Unit": port.unit if port.type == "Real" else port.type,
        }
        if port.is_settable:
            is_limited = math.isfinite(port.minimum) or math.isfinite(port.maximum)
            row["Default"] = number(port, port.start)
            row["Range"] = f"{port.minimum:g} to {port.maximum:g}" if is_limited else ""
        row["Meaning"] = port.description
        tables.setdefault(titles.get(port.causality, "Locals"), [list(row)]).append(list(row.values()))
    return tables


@cache
def _template() -> Template:
    return Template(Path(__file__).with_name("ports.html").read_text(encoding="utf-8"), autoescape=True)


def port_page(description: Description) -> bytes:
    tables = port_tables(description.blueprint.ports)
    return _template().render(model=description.blueprint, tables=tables, version=__version__).encode()
