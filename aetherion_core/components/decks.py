"""Loads and mass properties, generated from DAVE-ML decks."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from aetherion_core.daveml import signals
from aetherion_core.daveml.aerodynamics import body_coefficients
from aetherion_core.daveml.binding import Binding
from aetherion_core.daveml.definitions import DeckError
from aetherion_core.daveml.graph import Node
from aetherion_core.daveml.models import inertia_of
from aetherion_core.daveml.signals import Signal
from aetherion_core.modelling import Component, Input, Load, Mass, Parameter, VectorInput, VectorOutput
from aetherion_core.modelling.equations import Equations
from aetherion_core.modelling.fields import each
from aetherion_core.units import FOOT_M

Offers: TypeAlias = Mapping[Signal, str]  # for each signal that a deck may take, the field that has it

_FLOW: Offers = {
    signals.AIRSPEED: "airflow.speed_m_s",
    signals.ALPHA: "airflow.alpha_rad",
    signals.BETA: "airflow.beta_rad",
    **{signal: f"airflow.rates_rad_s[{axis}]" for axis, signal in enumerate(signals.BODY_RATES)},
    signals.MACH: "air_data.mach",
    signals.ALTITUDE: "body.altitude_m",
    signals.DYNAMIC_PRESSURE: "air_data.dynamic_pressure_Pa",
    signals.DENSITY: "atmosphere.density_kg_m3",
    signals.EQUIVALENT_AIRSPEED: "air_data.equivalent_speed_m_s",
}


class DeckPart(Component):
    """A part that is made from decks. Archives carry them, and checkpoints name them."""

    bindings: Mapping[str, Binding] = {}  # by role; the empty role stands for the part's name
    evaluate: Any = None


class _InFlow(DeckPart):
    """One deck, which may take the flow's signals and those in `offers`."""

    def __init__(self, binding: Binding, offers: Offers) -> None:
        self.bindings, self.binding, self.equations = {"": binding}, binding, Equations(self)
        self.offers = {**_FLOW, **offers}
        self.offered = {signal: self.equations.read(signal.name)[0] for signal in self.offers}

    def connect(self, wanted: Sequence[Signal], usual: Sequence[Signal] = ()) -> list[Node]:
        return self.binding.connect(self.equations.graph, self.offered, wanted, usual)

    def define(self, **outputs: Sequence[Node | float]) -> None:
        self.evaluate = self.equations.define(outputs)
        self.equations.program.require_compilable(self.binding.deck.path)
        used = self.equations.used()
        self.declare(
            **{s.name: Input(s.units, source=source) for s, source in self.offers.items() if s.name in used}
        )


def _folded(alpha_rad: Node, lowest_rad: float, highest_rad: float) -> Node:
    """Past 90 deg, short tables are read in reverse. Held at their ends, they would jump at 180."""
    if max(-lowest_rad, highest_rad) > 0.999 * math.pi:
        return alpha_rad
    under, over = min(lowest_rad, -math.pi / 2), max(highest_rad, math.pi / 2)
    falling = (math.pi - alpha_rad) * (over / (math.pi - over))
    rising = (math.pi + alpha_rad) * (under / (math.pi + under))
    return alpha_rad.apply("at_most", falling).apply("at_least", rising)


class AeroDeck(_InFlow, Load):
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
        self.offered[signals.ALPHA] = _folded(
            self.offered[signals.ALPHA], *binding.table_range(signals.ALPHA)
        )
        area, chord, span = self.connect((signals.AREA, signals.CHORD, signals.SPAN))
        self._span_m = span.constant
        directions = self.equations.read("directions", 4)
        x, y, z, roll, pitch, yaw = body_coefficients(binding, self.equations.graph, self.offered, directions)
        force = self.offered[signals.DYNAMIC_PRESSURE] * area
        moments = (roll * (force * span), pitch * (force * chord), yaw * (force * span))
        self.define(force_N=(x * force, y * force, z * force), moment_Nm=moments)

    def span_m(self) -> float:
        if not (self._span_m and self._span_m > 0.0):
            span = self.binding.find(signals.SPAN)
            cause = "the reference span must be a positive constant"
            raise DeckError(self.binding.deck.path, span.line if span else 1, cause)
        return self._span_m

    def range_deg(self, signal: Signal) -> tuple[float, float]:
        return self.binding.table_range(signal._replace(units="deg"))


class EngineDeck(_InFlow, Load):
    """Thrust. The arguments are as for AeroDeck. A loose input that could be a `usual` signal is refused."""

    part_name = "prop"

    def __init__(self, binding: Binding, offers: Offers, usual: Sequence[Signal] = ()) -> None:
        super().__init__(binding, offers)
        loads = self.connect(signals.THRUST, usual)
        self.define(force_N=loads[:3], moment_Nm=loads[3:])


def _tensor(xx: Any, yy: Any, zz: Any, xy: Any, yz: Any, zx: Any) -> list[Any]:
    return [xx, -xy, -zx, -xy, yy, -yz, -zx, -yz, zz]


class InertiaDeck(_InFlow, Mass):
    """Mass properties that follow signals such as the fuel burnt. The arguments are as for AeroDeck."""

    part_name = "inertia"

    def __init__(self, binding: Binding, offers: Offers) -> None:
        super().__init__(binding, offers)
        mass, *moments, forward, right, down = self.connect(signals.MASS_PROPERTIES)
        self.define(mass_kg=[mass], inertia_kg_m2=_tensor(*moments), cg_m=(forward, right, down))


class FixedInertiaDeck(DeckPart, Mass):
    """Constant mass properties, with a parameter that moves the CG fore and aft.

    Args:
        binding: The deck, with any choices of variables.
    """

    part_name = "inertia"

    def __init__(self, binding: Binding) -> None:
        mass_kg, *moments, forward_m, right_m, down_m = properties = inertia_of(binding)
        tensor = _tensor(*moments)
        if not (
            np.isfinite(properties).all()
            and mass_kg > 0.0
            and np.linalg.eigvalsh(np.reshape(tensor, (3, 3)))[0] > 0.0
        ):
            mass = binding.find(signals.MASS_PROPERTIES[0])
            cause = "the mass must be positive, and the inertia tensor positive definite"
            raise DeckError(binding.deck.path, mass.line if mass else 1, cause)
        self.declare(
            cg_forward_ft=Parameter(
                "ft",
                round(forward_m / FOOT_M, 9),  # so that it does not depend on the machine that builds
                "How far the CG is ahead of the deck's moment reference centre",
                name="xcg_from_ac_ft",
                minimum=-300.0,
                maximum=300.0,
            )
        )
        self.bindings, equations = {"": binding}, Equations(self)
        cg_m = (equations.read("cg_forward_ft")[0] * FOOT_M, right_m, down_m)
        self.evaluate = equations.define({"mass_kg": [mass_kg], "inertia_kg_m2": tensor, "cg_m": cg_m})
