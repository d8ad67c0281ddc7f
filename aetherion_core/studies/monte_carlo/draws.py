"""What is drawn for a run follows from the master seed and the run's number alone."""

import numpy as np

from aetherion_core.studies.scenario.schedule import Schedule
from aetherion_core.studies.scenario.settings import SEED_PORT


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
            key = np.array([number, *name.encode()], np.uint32)  # as one array, it is read far sooner
            random = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=[key]))  # type: ignore[list-item]
        values[name] = float(getattr(random, kind)(*numbers))
    return values
