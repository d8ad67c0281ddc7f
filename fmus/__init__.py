"""The FMUs, as pythonfmu slave classes with their port tables.

The vehicles are NASA's (NESC check cases, NASA/TM-2015-218675). The ports follow the contract of Onur
Tuncer's C++ Aetherion.
"""

from fmus.f16_autopilot import F16Autopilot
from fmus.f16_closed_loop import F16ClosedLoop
from fmus.f16_plant import F16Plant, aircraft
from fmus.two_stage_rocket import TwoStageRocket

SLAVES = (F16ClosedLoop, F16Plant, TwoStageRocket, F16Autopilot)  # slowest to compile first

__all__ = ["SLAVES", "F16Autopilot", "F16ClosedLoop", "F16Plant", "TwoStageRocket", "aircraft"]
