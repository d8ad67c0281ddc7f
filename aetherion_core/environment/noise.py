"""A counter-based noise stream: a draw depends only on the seed and on its number.

It is SplitMix64 (Steele, Lea and Flood, 2014) with the Box-Muller transform. Stored checkpoints continue
this stream, so it must not change.
"""

import math
from typing import Any

import numpy as np

from aetherion_core.compiled import compiled, inlined

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MULTIPLIER = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MULTIPLIER = np.uint64(0x94D049BB133111EB)


@inlined
def scramble(key: Any, position: Any) -> Any:
    """SplitMix64's output number `position` from the seed `key`. Both are uint64, or arrays of it."""
    bits = np.add(key, np.multiply(position, _GOLDEN))  # NumPy's functions wrap round without a warning
    bits = np.multiply(bits ^ (bits >> np.uint64(30)), _FIRST_MULTIPLIER)
    bits = np.multiply(bits ^ (bits >> np.uint64(27)), _SECOND_MULTIPLIER)
    return bits ^ (bits >> np.uint64(31))


@inlined
def _uniform(key: Any, position: float) -> float:
    """In (0, 1]."""
    return (np.int64(scramble(key, np.uint64(position)) >> np.uint64(11)) + 1) * 2.0**-53


@compiled
def normal_pair(seed: float, draw: float) -> tuple[float, float]:
    """Draws number `draw` and `draw + 1`: independent, with zero mean and unit variance."""
    key = scramble(np.uint64(seed), np.uint64(1))
    radius = math.sqrt(-2.0 * math.log(_uniform(key, draw)))
    angle = math.tau * (_uniform(key, draw + 1.0) - 0.5)
    return radius * math.cos(angle), radius * math.sin(angle)
