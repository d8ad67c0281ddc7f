"""Loads, generated from DAVE-ML decks."""

import math
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np

from aetherion_core.daveml import signals
from aetherion_core.daveml.aerodynamics import body_coefficients, has_lift_and_drag
from aetherion_core.daveml.binding import Binding
from aetherion_core.daveml.definitions import DeckError
from aetherion_core.daveml.graph import Graph, Node
from aetherion_core.daveml.signals import Signal
from aetherion_core.kernel.record import PATH_FRESH
from aetherion_core.modelling import (
    Component,
    Input,
    Load,
    Output,
    Parameter,
    VectorInput,
    VectorOutput,
    VectorParameter,
)
from aetherion_core.modelling.component import sheet_of
from aetherion_core.modelling.equations import Equations
from aetherion_core.modelling.fields import each

type Offers = Mapping[Signal, str]  # for each signal that a deck may take, the field that has it

_FLOW: Offers = {
    signals.AIRSPEED: "airflow.speed_m_s",
    signals.ALPHA: "airflow.alpha_rad",
    signals.BETA: "airflow.beta_rad",
    **{signal: f"airflow.rates_rad_s[{axis}]" for axis, signal in enumerate(signals.BODY_RATES)},
    signals.MACH: "air_data.mach",
    signals.ALTITUDE: "body.altitude_m",
    signals.HEIGHT: "ground.height_m",
    signals.DYNAMIC_PRESSURE: "air_data.dynamic_pressure_Pa",
    signals.DENSITY: "atmosphere.density_kg_m3",
    signals.EQUIVALENT_AIRSPEED: "air_data.equivalent_speed_m_s",
}
_MOMENTS = {"Cl": "rolling moment", "Cm": "pitching moment", "Cn": "yawing moment"}
_BODY_AXES = {"CX": "force along body x", "CY": "side force", "CZ": "force along body z", **_MOMENTS}
_WIND_AXES = {"Cdrag": "drag", "CY": "side force", "Clift": "lift", **_MOMENTS}
FACTOR: Any = {"minimum": 0.0, "maximum": 100.0}


class DeckPart(Component):
    """A part that is made from decks. Archives carry them, and checkpoints name them."""

    bindings: Mapping[str, Binding] = {}  # by role; the empty role stands for the part's name
    evaluate: Any = None


def _greatest(nodes: Sequence[Node]) -> Node | float:
    return reduce(lambda a, b: a.apply("at_least", b), nodes) if nodes else 0.0


def _excess(graph: Graph, height: Node | None) -> Node | float:
    """Leaving ground effect does not count. Nor does rounding, since a flight may start at a table's end."""
    ends: dict[Node, tuple[float, float]] = {}
    for node, low, high in graph.reaches:
        lowest, highest = ends.get(node, (low, high))
        ends[node] = max(lowest, low), min(highest, high)
    beyond = []
    for node, (low, high) in ends.items():
        margin = 1e-9 * abs(high - low)
        is_of_height = [n for n in graph.needed_by([node]) if n.primitive == "input"] == [height]
        beyond += [(low - margin) - node, *([] if is_of_height else [node - (high + margin)])]
    return _greatest(beyond)


class InFlow(DeckPart):
    """One deck, which may take the flow's signals and those in `offers`."""

    flow = _FLOW
    excess = Output("", private=True)  # above 0 if a lookup is past its table

    def __init__(self, binding: Binding, offers: Offers) -> None:
        self.bindings, self.binding, self.equations = {"": binding}, binding, Equations(self)
        self.offers = {**self.flow, **offers}
        self.offered = {signal: self.equations.read(signal.name)[0] for signal in self.offers}

    def connect(self, wanted: Sequence[Signal], usual: Sequence[Signal] = ()) -> list[Node]:
        return self.binding.connect(self.equations.graph, self.offered, wanted, usual)

    def define(self, **outputs: Sequence[Node | float]) -> None:
        excess = _excess(self.equations.graph, self.offered.get(signals.HEIGHT))
        self.evaluate = self.equations.define({**outputs, "excess": [excess]})
        self.equations.program.require_compilable(self.binding.deck.path)
        used = self.equations.used()
        self.declare(
            **{s.name: Input(s.units, source=source) for s, source in self.offers.items() if s.name in used}
        )

    def takes(self, signal: Signal) -> bool:
        return signal.name in sheet_of(self).fields


def _folded(alpha_rad: Node, lowest_rad: float, highest_rad: float) -> Node:
    """Past 90 deg, short tables are read in reverse. Held at their ends, they would jump at 180."""
    if max(-lowest_rad, highest_rad) > 0.999 * math.pi:
        return alpha_rad
    under, over = min(lowest_rad, -math.pi / 2), max(highest_rad, math.pi / 2)
    falling = (math.pi - alpha_rad) * (over / (math.pi - over))
    rising = (math.pi + alpha_rad) * (under / (math.pi + under))
    return alpha_rad.apply("at_most", falling).apply("at_least", rising)


class AeroDeck(InFlow, Load):
    """Aerodynamic loads.

    Args:
        binding: The deck, with any choices of variables.
        offers: The signals that it may take besides the flow's, each with the field that has it.
    """

    part_name = "aero"
    directions = VectorInput("", 4, source="airflow.directions")
    force_N = VectorOutput(
        "N", 3, each("Aerodynamic force along body {}", "xyz"), name=each("out.aero_F{}_N", "xyz")
    )
    moment_Nm = VectorOutput(
        "N.m",
        3,
        each("Aerodynamic moment about body {}, at the deck's reference centre", "xyz"),
        name=each("out.aero_M{}_Nm", "xyz"),
    )

    def __init__(self, binding: Binding, offers: Offers) -> None:
        super().__init__(binding, offers)
        alpha_rad, alpha_range_rad = self.offered[signals.ALPHA], binding.table_range(signals.ALPHA)
        self.offered[signals.ALPHA] = _folded(alpha_rad, *alpha_range_rad)
        self.equations.graph.reaches += [(alpha_rad, *alpha_range_rad)] * bool(
            np.isfinite(alpha_range_rad).all()
        )
        own = _WIND_AXES if has_lift_and_drag(binding) else _BODY_AXES
        self.scale_ports = each("scale.{}", list(own))
        meanings = each("Factor on the deck's coefficient of {}", list(own.values()))
        self.declare(scales=VectorParameter("", (1.0,) * 6, meanings, name=self.scale_ports, **FACTOR))
        area, chord, span = self._sizes()
        self._span_m = span.constant
        given = (self.equations.read("directions", 4), self.equations.read("scales", 6))
        x, y, z, roll, pitch, yaw = body_coefficients(binding, self.equations.graph, self.offered, *given)
        force = self.offered[signals.DYNAMIC_PRESSURE] * area
        moments = (roll * (force * span), pitch * (force * chord), yaw * (force * span))
        self.define(force_N=(x * force, y * force, z * force), moment_Nm=moments)

    def _sizes(self) -> list[Node]:
        """A deck whose moments are all zero, such as a sphere's, needs no lengths: its diameter serves."""
        moments = [self.binding.find(signal) for signal in signals.MOMENT_COEFFICIENTS]
        (area,), lengths = self.connect([signals.AREA]), (signals.CHORD, signals.SPAN)
        if area.constant and all(v and not v.is_computed and v.initial_value == 0.0 for v in moments):
            diameter_m = math.sqrt(4.0 * abs(area.constant) / math.pi)
            return [area, *self.connect([length._replace(default=diameter_m) for length in lengths])]
        return [area, *self.connect(lengths)]

    def span_m(self) -> float:
        if not (self._span_m and self._span_m > 0.0):
            span = self.binding.find(signals.SPAN)
            cause = "the reference span must be a positive constant"
            raise DeckError(self.binding.deck.path, span.line if span else 1, cause)
        return self._span_m

    def range_deg(self, signal: Signal) -> tuple[float, float]:
        return self.binding.table_range(signal._replace(units="deg"))


class EngineDeck(InFlow, Load):
    """Thrust. The first arguments are as for AeroDeck.

    Args:
        usual: A loose input that could be one of these signals is refused.
        is_fed: The field that says whether there is fuel, if the engine can run out.
    """

    part_name = "prop"
    scale = Parameter("", 1.0, "Factor on the engine's force and moment", name="scale.thrust", **FACTOR)

    def __init__(
        self, binding: Binding, offers: Offers, usual: Sequence[Signal] = (), is_fed: str = ""
    ) -> None:
        super().__init__(binding, offers)
        scale, flows = self.equations.read("scale")[0], {}
        if is_fed:
            self.declare(
                is_fed=Input("", source=is_fed), flow_kg_s=Output("kg/s", "Fuel flow", name="out.mdot_kgs")
            )
            running = self.equations.read("is_fed")[0]
            scale, flows = (
                scale * running,
                {"flow_kg_s": [self.connect([signals.FUEL_FLOW], usual)[0] * running]},
            )
        loads = [
            load if load.constant == 0.0 else load * scale for load in self.connect(signals.THRUST, usual)
        ]
        self.define(force_N=loads[:3], moment_Nm=loads[3:], **flows)


class BeyondTables(Component):
    """Finds its own inputs: every deck that the flow is put to."""

    part_name, freshness = "table_watch", PATH_FRESH
    is_beyond = Output(
        "", "Whether a lookup in a deck is past the end of its table", name="out.beyond_tables", boolean=True
    )
    evaluate: Any = None

    def among(self, parts: Mapping[str, Component]) -> Component:
        watch = BeyondTables()
        decks = [name for name, part in parts.items() if isinstance(part, InFlow)]
        watch.declare(**{f"excess_{n}": Input("", source=f"{deck}.excess") for n, deck in enumerate(decks)})
        equations = Equations(watch)
        excess = _greatest(
            [equations.read(name)[0] for name in sheet_of(watch).fields if name != "is_beyond"]
        )
        watch.evaluate = equations.define(
            {"is_beyond": [equations.graph.apply("lt", 0.0, excess).as_number()]}
        )
        return watch
