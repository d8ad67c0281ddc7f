"""Mass properties, generated from DAVE-ML decks."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from aetherion_core.components.decks import InFlow, Offers
from aetherion_core.daveml import signals
from aetherion_core.daveml.binding import Binding
from aetherion_core.daveml.definitions import DeckError
from aetherion_core.daveml.graph import Node
from aetherion_core.daveml.program import Program
from aetherion_core.daveml.signals import Signal
from aetherion_core.modelling import (
    Input,
    Load,
    Mass,
    Parameter,
    VectorInput,
)
from aetherion_core.units import FOOT_M


def _tensor(xx: Any, yy: Any, zz: Any, xy: Any, yz: Any, zx: Any) -> list[Any]:
    return [xx, -xy, -zx, -xy, yy, -yz, -zx, -yz, zz]


class InertiaDeck(InFlow, Mass):
    """Mass properties that follow signals such as the fuel burnt. The arguments are as for AeroDeck."""

    part_name = "inertia"

    def __init__(self, binding: Binding, offers: Offers) -> None:
        super().__init__(binding, offers)
        mass, *moments, forward, right, down = self.connect(signals.MASS_PROPERTIES)
        tensor = _tensor(*moments)
        self.define(mass_kg=[mass], inertia_kg_m2=tensor, cg_m=(forward, right, down), **self.loads(tensor))

    def loads(self, tensor: list[Node]) -> dict[str, Any]:
        return {}


class BurningInertiaDeck(InertiaDeck, Load):
    """With the moment of a changing inertia. `rates` has the fields with its signals' rates."""

    rates_rad_s = VectorInput("rad/s", 3, source="body.rates_rad_s")
    stretch = VectorInput("", 3, source="newton_euler.stretch")
    share = Parameter(
        "",
        0.0,
        "The share k in I dw/dt = M - k (dI/dt) w. NASA's definition has none; 0.5 is a fit to its sim 05",
        name="inertia.rate_share",
        minimum=0.0,
        maximum=1.0,
    )

    def __init__(self, binding: Binding, offers: Offers, rates: Offers) -> None:
        self.rates = rates
        super().__init__(binding, offers)

    def loads(self, tensor: list[Node]) -> dict[str, Any]:
        read = self.equations.read
        share, stretch = read("share")[0], np.array(read("stretch", 3))
        spin, moment = stretch * np.array(read("rates_rad_s", 3)), np.zeros(3, object)
        for signal, source in self.rates.items():
            self.declare(**{f"{signal.name}_rate": Input(f"{signal.units}/s", source=source)})
            slopes = self.equations.graph.derivatives(tensor, self.offered[signal])
            rate = share * read(f"{signal.name}_rate")[0]
            for place, slope in (
                (place, slope) for place, slope in enumerate(slopes) if slope.constant != 0.0
            ):
                moment[place // 3] -= slope * rate * spin[place % 3]
        return {"force_N": [-0.0] * 3, "moment_Nm": list(stretch * moment)}


class BalancedInertiaDeck(InFlow, Mass):
    """Mass properties that the flow does not change, with a parameter that moves the CG fore and aft.

    Args:
        binding, offers: As for AeroDeck.
        usual: The default of each signal that is offered. The parameter is the CG's place at those.
    """

    part_name, flow = "inertia", {}

    def __init__(self, binding: Binding, offers: Offers, usual: Mapping[Signal, float]) -> None:
        super().__init__(binding, offers)
        mass, *moments, forward, right, down = properties = self.connect(signals.MASS_PROPERTIES)
        values = Program(self.equations.graph, properties)(*(usual.get(s, 0.0) for s in self.offered))
        if not (
            np.isfinite(values).all()
            and values[0] > 0.0
            and np.linalg.eigvalsh(np.reshape(_tensor(*values[1:7]), (3, 3)))[0] > 0.0
        ):
            variable = binding.find(signals.MASS_PROPERTIES[0])
            cause = "the mass must be positive, and the inertia tensor positive definite"
            raise DeckError(binding.deck.path, variable.line if variable else 1, cause)
        self.declare(
            cg_forward_ft=Parameter(
                "ft",
                round(values[7] / FOOT_M, 9),  # so that it does not depend on the machine that builds
                "How far the CG is ahead of the deck's moment reference centre",
                name="xcg_from_ac_ft",
                minimum=-300.0,
                maximum=300.0,
            )
        )
        ahead = self.equations.read("cg_forward_ft")[0] * FOOT_M
        ahead = ahead if forward.constant is not None else ahead + (forward - values[7])
        self.define(mass_kg=[mass], inertia_kg_m2=_tensor(*moments), cg_m=(ahead, right, down))
