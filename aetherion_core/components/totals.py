"""The sums of a system's Load and Mass parts."""

from collections.abc import Mapping
from functools import reduce
from operator import add
from typing import Any

import numpy as np

from aetherion_core.modelling import Component, Load, Mass, Output, Parameter, VectorInput, VectorOutput
from aetherion_core.modelling.component import sheet_of
from aetherion_core.modelling.equations import Equations
from aetherion_core.modelling.places import ModelError


class Totals(Component):
    """Finds its own inputs: every Load and every Mass in the system."""

    mass_scale = Parameter("", 1.0, "Factor on the mass", name="scale.mass", minimum=0.01, maximum=100.0)
    force_N = VectorOutput("N", 3, private=True)
    moment_Nm = VectorOutput("N.m", 3, private=True)  # about the reference centre
    mass_kg = Output("kg", "Mass", name="out.mass_kg")
    inertia_kg_m2 = VectorOutput("kg.m2", (3, 3), private=True)  # about the whole's CG
    cg_m = VectorOutput("m", 3, private=True)

    def among(self, parts: Mapping[str, Component]) -> Component:
        totals = Totals(mass_scale=sheet_of(self).values["mass_scale"][0])
        equations = Equations(totals)

        def gathered(kind: type, name: str) -> list[Any]:
            field, found = vars(kind)[name], list[Any]()
            for part in (part for part, component in parts.items() if isinstance(component, kind)):
                own = f"{name}_{len(found)}"
                totals.declare(**{own: VectorInput(field.unit, field.shape or 1, source=f"{part}.{name}")})
                found.append(np.array(equations.read(own, field.size), object).reshape(field.shape)[()])
            return found

        masses, inertias, cgs = (gathered(Mass, name) for name in ("mass_kg", "inertia_kg_m2", "cg_m"))
        if not masses:
            raise ModelError(sheet_of(self).place, "a rigid body needs a Mass part, such as an InertiaDeck.")
        mass, inertia, cg = reduce(add, masses), reduce(add, inertias), cgs[0]
        if len(masses) > 1:
            cg = reduce(add, (own_cg * own for own, own_cg in zip(masses, cgs, strict=True))) / mass
            for own, own_cg in zip(masses, cgs, strict=True):  # the parallel-axis theorem
                arm = own_cg - cg
                inertia = inertia + (np.eye(3).astype(object) * (arm @ arm) - np.outer(arm, arm)) * own
        loads = {name: reduce(add, gathered(Load, name) or [[0.0] * 3]) for name in ("force_N", "moment_Nm")}
        mass = mass * equations.read("mass_scale")[0]
        totals.evaluate = equations.define(
            {**loads, "mass_kg": [mass], "inertia_kg_m2": inertia.ravel(), "cg_m": cg}
        )
        return totals

    evaluate: Any = None
