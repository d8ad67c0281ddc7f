"""A rocket's gimballed nozzle."""

import math
from collections.abc import Sequence

from aetherion_core.components.drive import ActuatorSwitch, driven
from aetherion_core.components.staging import of_stage
from aetherion_core.modelling import Component, Input, Load, VectorInput, VectorParameter
from aetherion_core.modelling.fields import each

_AXES = {"pitch": "up", "yaw": "right"}
_TRAVEL_DEG, _RATE_DEG_S, _WIDEST_DEG = 8.0, 20.0, 90.0  # our choice: NASA's rocket has no gimbal


class Nozzle(Load):
    """What turning the thrust away from body x adds to the loads.

    Args:
        aft_m: For each stage, how far its nozzle's pivot is behind the reference centre.
    """

    thrust_N = Input("N", source="prop.force_N[0]")
    dropped = Input("", source="staging.dropped")
    gimbal_deg = VectorInput("deg", 2, source=each("gimbal_{}_surface.effective", list(_AXES)))
    misalignment_deg = VectorParameter(
        "deg",
        (0.0, 0.0),
        each("Added to the gimbal's {} angle, in every stage", list(_AXES)),
        name=each("thrust.misalign_{}_deg", list(_AXES)),
        minimum=-_WIDEST_DEG,
        maximum=_WIDEST_DEG,
    )
    aft_m = VectorParameter("m", [0.0])

    def __init__(self, aft_m: Sequence[float]) -> None:
        numbers = [str(number + 1) for number in range(len(aft_m))]
        meanings = each("How far stage {}'s nozzle pivots behind the moment reference centre", numbers)
        self.declare(aft_m=VectorParameter("m", aft_m, meanings, name=each("stg{}.nozzle_aft_m", numbers)))

    def evaluate(self) -> None:
        pitch_rad = math.radians(self.gimbal_deg[0] + self.misalignment_deg[0])
        yaw_rad = math.radians(self.gimbal_deg[1] + self.misalignment_deg[1])
        self.force_N = self.moment_Nm = (0.0, 0.0, 0.0)
        if self.thrust_N and (pitch_rad or yaw_rad):
            level_N, down_N = self.thrust_N * math.cos(pitch_rad), self.thrust_N * math.sin(pitch_rad)
            left_N, aft_m = level_N * math.sin(yaw_rad), of_stage(self.aft_m, int(self.dropped))
            self.force_N = (level_N * math.cos(yaw_rad) - self.thrust_N, -left_N, down_N)
            self.moment_Nm = (0.0, aft_m * down_N, aft_m * left_N)


def gimballed(aft_m: Sequence[float]) -> list[Component]:
    """A Nozzle, with its two inputs and their actuators."""
    parts: list[Component] = [Nozzle(aft_m), ActuatorSwitch()]
    for axis, way in _AXES.items():
        name, meaning = f"gimbal_{axis}", f"The nozzle's angle, positive to turn the nose {way}"
        limits = {"minimum": -_WIDEST_DEG, "maximum": _WIDEST_DEG}
        wanted = Input("deg", 0.0, meaning, name=f"ctrl.{name}_deg", is_disturbance=True, **limits)  # type: ignore[arg-type]
        ends = (-_TRAVEL_DEG, _TRAVEL_DEG)
        parts += driven(name, f"{axis} gimbal", "_deg", wanted, ends, _RATE_DEG_S)
    return parts
