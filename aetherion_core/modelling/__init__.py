"""Write components, and wire them into systems. docs/components.md is the reference."""

from aetherion_core.modelling.component import Component, Finished, Load, Mass
from aetherion_core.modelling.fields import (
    ArrayParameter,
    Condition,
    Input,
    Memory,
    Output,
    Parameter,
    State,
    Unknown,
    VectorInput,
    VectorOutput,
    VectorParameter,
    VectorState,
)
from aetherion_core.modelling.system import System
from aetherion_core.modelling.table import Table
from aetherion_core.vectors import clamp

__all__ = [
    "ArrayParameter",
    "Component",
    "Condition",
    "Finished",
    "Input",
    "Load",
    "Mass",
    "Memory",
    "Output",
    "Parameter",
    "State",
    "System",
    "Table",
    "Unknown",
    "VectorInput",
    "VectorOutput",
    "VectorParameter",
    "VectorState",
    "clamp",
]
