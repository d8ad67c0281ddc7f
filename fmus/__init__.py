"""The FMUs, as pythonfmu slave classes with their port tables.

The vehicles are NASA's (NESC check cases, NASA/TM-2015-218675). The ports follow the contract of Onur
Tuncer's C++ Aetherion.
"""

from fmus.airframes import aircraft
from fmus.f16_autopilot import F16Autopilot
from fmus.f16_closed_loop import F16ClosedLoop
from fmus.f16_plant import F16Plant
from fmus.falling_bodies import Brick, Sphere
from fmus.rockets import rocket
from fmus.two_stage_rocket import TwoStageRocket

SLAVES = (F16ClosedLoop, F16Plant, TwoStageRocket, F16Autopilot)  # slowest to compile first
BODIES = (Sphere, Brick)  # no part of the default build

__all__ = [
    "BODIES",
    "SLAVES",
    "Brick",
    "F16Autopilot",
    "F16ClosedLoop",
    "F16Plant",
    "Sphere",
    "TwoStageRocket",
    "aircraft",
    "rocket",
]
