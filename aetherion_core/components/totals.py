"""The sums of a system's Mass parts and of its Loads. They are apart, so that a load may follow the mass."""

from collections.abc import Mapping
from functools import reduce
from operator import add
from typing import Any

import numpy as np

from aetherion_core.modelling import Component, Load, Mass, Output, Parameter, VectorInput, VectorOutput
from aetherion_core.modelling.component import sheet_of
from aetherion_core.modelling.equations import Equations
from aetherion_core.modelling.places import ModelError


def _gathered(
    total: Component, equations: Equations, parts: Mapping[str, Component], kind: type, name: str
) -> list[Any]:
    """Wire one field of every part of a kind to the total, and return their nodes."""
    field, found = vars(kind)[name], list[Any]()
    for part in (part for part, component in parts.items() if isinstance(component, kind)):
        own = f"{name}_{len(found)}"
        total.declare(**{own: VectorInput(field.unit, field.shape or 1, source=f"{part}.{name}")})
        found.append(np.array(equations.read(own, field.size), object).reshape(field.shape)[()])
    return found


class TotalMass(Component):
    part_name = "totals"
    mass_scale = Parameter("", 1.0, "Factor on the mass", name="scale.mass", minimum=0.01, maximum=100.0)
    mass_kg = Output("kg", "Mass", name="out.mass_kg")
    inertia_kg_m2 = VectorOutput("kg.m2", (3, 3), private=True)  # about the whole's CG
    cg_m = VectorOutput("m", 3, private=True)
    evaluate: Any = None

    def among(self, parts: Mapping[str, Component]) -> Component:
        total = TotalMass(mass_scale=sheet_of(self).values["mass_scale"][0])
        equations = Equations(total)
        masses, inertias, cgs = (
            _gathered(total, equations, parts, Mass, name) for name in ("mass_kg", "inertia_kg_m2", "cg_m")
        )
        if not masses:
            raise ModelError(sheet_of(self).place, "a rigid body needs a Mass part, such as an InertiaDeck.")
        mass, inertia, cg = reduce(add, masses), reduce(add, inertias), cgs[0]
        if len(masses) > 1:
            cg = reduce(add, (own_cg * own for own, own_cg in zip(masses, cgs, strict=True))) / mass
            for own, own_cg in zip(masses, cgs, strict=True):  # the parallel-axis theorem
                arm = own_cg - cg
                inertia = inertia + (np.eye(3).astype(object) * (arm @ arm) - np.outer(arm, arm)) * own
        mass = mass * equations.read("mass_scale")[0]
        total.evaluate = equations.define({"mass_kg": [mass], "inertia_kg_m2": inertia.ravel(), "cg_m": cg})
        return total


class TotalLoad(Component):
    force_N = VectorOutput("N", 3, private=True)
    moment_Nm = VectorOutput("N.m", 3, private=True)  # about the reference centre
    evaluate: Any = None

    def among(self, parts: Mapping[str, Component]) -> Component:
        total = TotalLoad()
        equations = Equations(total)
        loads = {name: _gathered(total, equations, parts, Load, name) for name in ("force_N", "moment_Nm")}
        total.evaluate = equations.define(
            {name: reduce(add, each or [[0.0] * 3]) for name, each in loads.items()}
        )
        return total
