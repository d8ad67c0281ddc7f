"""Body-axis coefficients from an aerodynamic deck, whichever axes it gives its forces in."""

from collections.abc import Mapping, Sequence

from aetherion_core.daveml import signals
from aetherion_core.daveml.binding import Binding
from aetherion_core.daveml.graph import Graph, Node
from aetherion_core.daveml.signals import Signal

_ESSENTIAL = (signals.AIRSPEED, signals.ALPHA, signals.BETA, *signals.BODY_RATES, *signals.CONTROLS[:3])


def has_lift_and_drag(binding: Binding) -> bool:
    x, _, z = signals.FORCE_COEFFICIENTS
    in_body_axes = binding.find(x) and binding.find(z)
    return not in_body_axes and bool(binding.find(signals.LIFT) or binding.find(signals.DRAG))


def body_coefficients(
    binding: Binding,
    graph: Graph,
    offered: Mapping[Signal, Node],
    directions: list[Node],
    scales: Sequence[Node | float] = (1.0,) * 6,
) -> list[Node]:
    """Three force and three moment coefficients.

    `directions` are cos and sin of alpha, then of beta. `scales` are for the deck's own six, in which drag
    and lift may stand for x and z.
    """
    essential_names = {signal.name for signal in _ESSENTIAL}
    usual = [signal for signal in offered if signal.name in essential_names]
    (x, y, z), in_wind_axes = signals.FORCE_COEFFICIENTS, has_lift_and_drag(binding)
    wanted = (*((signals.DRAG, y, signals.LIFT) if in_wind_axes else (x, y, z)), *signals.MOMENT_COEFFICIENTS)
    own = [c * s for c, s in zip(binding.connect(graph, offered, wanted, usual), scales, strict=True)]
    if not in_wind_axes:
        return own
    drag, side, lift, *moments = own
    cos_alpha, sin_alpha, cos_beta, sin_beta = directions
    return [
        lift * sin_alpha - drag * cos_beta * cos_alpha,
        side - drag * sin_beta,
        -(lift * cos_alpha + drag * cos_beta * sin_alpha),
        *moments,
    ]
