"""An aircraft's loads and limits, from its aerodynamic, propulsion and inertia decks."""

from collections.abc import Mapping

import numpy as np

from aetherion_core.compiled import Record, inlined
from aetherion_core.daveml import signals
from aetherion_core.daveml.binding import Binding
from aetherion_core.daveml.definitions import DeckError
from aetherion_core.daveml.models import inertia_of
from aetherion_core.daveml.program import Program
from aetherion_core.dynamics.rigid_body import AirData, Loads
from aetherion_core.units import FOOT_M
from aetherion_core.vehicles.deck_loads import LoadGraph, as_loads, flow_inputs

_CONTROL_PORTS = ("ctrl.el_deg", "ctrl.ail_deg", "ctrl.rdr_deg", "ctrl.pwr_pct")
_WIDEST_TRIM_DEG = 80.0


class Airframe:
    def __init__(self, decks: Mapping[str, Binding]) -> None:
        aero, engine = decks["aero"], decks["prop"]
        for binding, signal in ((aero, signals.ALPHA), (aero, signals.ELEVATOR), (engine, signals.THROTTLE)):
            if binding.find_input(signal) is None:
                raise binding.missing(signal, binding.deck.inputs)
        graph = LoadGraph(signals.CONTROLS)
        nodes = graph.aerodynamics(aero)
        nodes += graph.connect(engine, signals.THRUST, usual=(signals.ALTITUDE, signals.MACH))
        self.mass = inertia_of(decks["inertia"])
        self._program = Program(graph.graph, [*nodes, *map(graph.graph.node, self.mass)])
        self._program.require_compilable(aero.deck.path)
        self.span_m = graph.connect(aero, (signals.SPAN,))[0].constant
        self._refuse_unphysical(aero, decks["inertia"])

        alpha, elevator = (
            aero.table_range(s._replace(units="deg")) for s in (signals.ALPHA, signals.ELEVATOR)
        )
        self.lowest_trim = (max(alpha[0], -_WIDEST_TRIM_DEG), max(elevator[0], -_WIDEST_TRIM_DEG), 0.0)
        self.highest_trim = (min(alpha[1], _WIDEST_TRIM_DEG), min(elevator[1], _WIDEST_TRIM_DEG), 100.0)

        evaluate, right_m, down_m = self._program.on_numbers, self.mass.cg_right_m, self.mass.cg_down_m

        @inlined
        def loads(model: Record, flow: AirData, elapsed_s: float) -> Loads:
            ctrl = model.ctrl
            inputs = flow_inputs(flow) + (ctrl.el_deg, ctrl.ail_deg, ctrl.rdr_deg, ctrl.pwr_pct)  # noqa: RUF005
            return as_loads(evaluate(*inputs), (model.xcg_from_ac_ft * FOOT_M, right_m, down_m))

        self.loads = loads
        self._first_control = len(graph.graph.inputs) - len(_CONTROL_PORTS)

    def feedthrough(self) -> dict[str, set[str]]:
        """The control inputs that each output follows at once, as the decks' own data flow says."""

        def controls(*loads: int) -> set[str]:
            used = {
                position - self._first_control for load in loads for position in self._program.inputs_of(load)
            }
            return {name for position, name in enumerate(_CONTROL_PORTS) if position in used}

        found = {"out.thrust_N": controls(6)}
        for i, axis in enumerate("xyz"):
            found[f"out.aero_F{axis}_N"], found[f"out.aero_M{axis}_Nm"] = controls(i), controls(3 + i)
            found[f"out.specificForce_{axis}_m_s2"] = found[f"der(state.{'uvw'[i]}_m_s)"] = controls(i, 6 + i)
            found[f"der(state.{'pqr'[i]}_rad_s)"] = controls(*range(12))
        return found

    def _refuse_unphysical(self, aero: Binding, inertia: Binding) -> None:
        if not (self.span_m and self.span_m > 0.0):
            span = aero.find(signals.SPAN)
            raise DeckError(
                aero.deck.path, span.line if span else 1, "the reference span must be a positive constant"
            )
        tensor = as_loads((0.0,) * 12 + self.mass, (0.0, 0.0, 0.0)).inertia_kg_m2
        if not (
            np.isfinite(self.mass).all() and self.mass.mass_kg > 0.0 and np.linalg.eigvalsh(tensor)[0] > 0.0
        ):
            mass = inertia.find(signals.MASS_PROPERTIES[0])
            cause = "the mass must be positive, and the inertia tensor positive definite"
            raise DeckError(inertia.deck.path, mass.line if mass else 1, cause)
