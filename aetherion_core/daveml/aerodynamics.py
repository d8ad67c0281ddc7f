"""Body-axis coefficients from an aerodynamic deck, whichever axes it gives its forces in."""

from collections.abc import Mapping

from aetherion_core.daveml import signals
from aetherion_core.daveml.binding import Binding
from aetherion_core.daveml.graph import Graph, Node
from aetherion_core.daveml.signals import Signal

_ESSENTIAL = (signals.AIRSPEED, signals.ALPHA, signals.BETA, *signals.BODY_RATES, *signals.CONTROLS[:3])


def body_coefficients(
    binding: Binding, graph: Graph, offered: Mapping[Signal, Node], directions: list[Node]
) -> list[Node]:
    """Three force and three moment coefficients. `directions` are cos and sin of alpha, then of beta."""
    essential_names = {signal.name for signal in _ESSENTIAL}
    usual = [signal for signal in offered if signal.name in essential_names]
    x, y, z = signals.FORCE_COEFFICIENTS
    in_body_axes = binding.find(x) and binding.find(z)
    if in_body_axes or not (binding.find(signals.LIFT) or binding.find(signals.DRAG)):
        return binding.connect(graph, offered, (x, y, z, *signals.MOMENT_COEFFICIENTS), usual)
    wanted = (signals.LIFT, signals.DRAG, y, *signals.MOMENT_COEFFICIENTS)
    lift, drag, side, *moments = binding.connect(graph, offered, wanted, usual)
    cos_alpha, sin_alpha, cos_beta, sin_beta = directions
    return [
        lift * sin_alpha - drag * cos_beta * cos_alpha,
        side - drag * sin_beta,
        -(lift * cos_alpha + drag * cos_beta * sin_alpha),
        *moments,
    ]
