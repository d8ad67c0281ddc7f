"""What is drawn for a run follows from the master seed and the run's number alone."""

import numpy as np

from aetherion_core.studies.scenario.schedule import Schedule
from aetherion_core.studies.scenario.settings import SEED_PORT

_POOL_BITS = 128  # NumPy pads a seed to this before it adds a spawn key


def stream(seed: int, number: int, port: str) -> np.random.Generator:
    """That of SeedSequence(seed, spawn_key=(number, *port.encode())), which takes four times as long."""
    seed_words = [(seed >> bit) & 0xFFFFFFFF for bit in range(0, max(seed.bit_length(), _POOL_BITS), 32)]
    return np.random.default_rng(np.array([*seed_words, number, *port.encode()], np.uint32))


def draw(schedule: Schedule, seed: int, number: int, shares_stream: bool) -> dict[str, float]:
    """Each port has its own stream, and each grid repeats those before it, so one more changes no other.

    A sweep begun in format 1 `shares_stream`: its ports draw from one, in the order of their names.
    """
    random, values, place = np.random.default_rng([seed, number]), {}, number
    if SEED_PORT in schedule.rig.variables:
        values[SEED_PORT] = float(random.integers(2**53))
    dispersions = schedule.scenario.dispersions
    for name in sorted(dispersions) if shares_stream else dispersions:
        kind, numbers = dispersions[name].kind, dispersions[name].numbers
        if kind == "grid":
            place, position = divmod(place, len(numbers))
            values[name] = float(numbers[position])
            continue
        if not shares_stream:
            random = stream(seed, number, name)
        values[name] = float(getattr(random, kind)(*numbers))
    return values
