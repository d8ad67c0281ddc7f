"""An SSP 1.0 package that wires a plant to its autopilot."""

from collections.abc import Mapping
from typing import Any

from lxml.builder import ElementMaker

from aetherion_core import __version__
from aetherion_core.fmi.archive import licence, zipped
from aetherion_core.fmi.description import base_unit, serialised
from aetherion_core.fmi.model import Model
from aetherion_core.fmi.ports import Port

_NAMESPACES = {
    "ssd": "http://ssp-standard.org/SSP1/SystemStructureDescription",
    "ssc": "http://ssp-standard.org/SSP1/SystemStructureCommon",
    "osp": "http://opensimulationplatform.com/SSP/OSPAnnotations",
    "oms": "https://raw.githubusercontent.com/OpenModelica/OMSimulator/master/schema/oms.xsd",
}
SSD, SSC, OSP, OMS = (ElementMaker(namespace=uri, nsmap=_NAMESPACES) for uri in _NAMESPACES.values())


def _component(name: str, model: Model, ports: list[Port]) -> Any:
    connectors = (
        SSD.Connector(
            SSC(port.type, {"unit": port.unit} if port.unit else {}), name=port.name, kind=port.causality
        )
        for port in ports
    )
    source = f"resources/{model.name}.fmu"
    return SSD.Component(
        SSD.Connectors(*connectors), name=name, source=source, type="application/x-fmu-sharedlibrary"
    )


def closed_loop_system(name: str, plant: Model, autopilot: Model, archives: Mapping[str, bytes]) -> bytes:
    # The cmd.* and wind.* inputs get no connector: FMPy would drive an unconnected one with zero.
    components = {
        "plant": (
            plant,
            [port for port in plant.ports if port.causality == "output" or port.name.startswith("ctrl.")],
        ),
        "autopilot": (
            autopilot,
            [port for port in autopilot.ports if port.name.startswith(("fb.", "ctrl."))],
        ),
    }
    wires = [
        ("plant", port.name.replace("fb.", "out."), "autopilot", port.name)
        if port.causality == "input"
        else ("autopilot", port.name, "plant", port.name)
        for port in components["autopilot"][1]
    ]
    ends = ("startElement", "startConnector", "endElement", "endConnector")
    unit_names = sorted({port.unit for _, ports in components.values() for port in ports} - {""})
    step_s = repr(autopilot.blueprint.step_s)
    algorithm = OSP.Algorithm(OSP.FixedStepAlgorithm(baseStepSize=step_s))
    # OMSimulator takes the kind of system from this, and refuses one without it.
    master = OMS.FixedStepMaster(
        description="oms-ma", stepSize=step_s, absoluteTolerance="0.0001", relativeTolerance="0.0001"
    )
    information = OMS.Annotations(OMS.SimulationInformation(master))
    root = SSD.SystemStructureDescription(
        SSD.System(
            SSD.Elements(*(_component(role, *parts) for role, parts in components.items())),
            SSD.Connections(*(SSD.Connection(dict(zip(ends, wire, strict=True))) for wire in wires)),
            SSD.Annotations(SSC.Annotation(information, type="org.openmodelica")),
            name=name,
        ),
        SSD.Units(*(SSC.Unit(SSC.BaseUnit(base_unit(unit)), name=unit) for unit in unit_names)),
        SSD.DefaultExperiment(
            SSD.Annotations(SSC.Annotation(algorithm, type="com.opensimulationplatform")),
            startTime="0.0",
            stopTime=repr(plant.blueprint.stop_time_s),
        ),
        version="1.0",
        name=name,
        description=autopilot.blueprint.description,
        generationTool=f"aetherion-fmu {__version__}",
    )
    members = {f"resources/{model.name}.fmu": archives[model.name] for model in (plant, autopilot)}
    return zipped({"SystemStructure.ssd": serialised(root), **members, **licence()})
