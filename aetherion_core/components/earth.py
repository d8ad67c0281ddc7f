"""The Earth that a vehicle flies over."""

from aetherion_core.environment.earth import ROTATION_RAD_S, SPHERE, WGS_84
from aetherion_core.modelling import Component, Input, Parameter, State, VectorInput, VectorState


class Earth(Component):
    is_round = Parameter(
        "",
        False,
        "Make the Earth a sphere with inverse-square gravity, in place of WGS-84",
        name="earth.round",
    )
    is_still = Parameter("", False, "Stop the Earth's rotation", name="earth.still")
    figure = VectorState("", 4, WGS_84)
    rotation_rad_s = State("rad/s", ROTATION_RAD_S)

    def prepare(self) -> None:
        self.figure = SPHERE if self.is_round else WGS_84
        self.rotation_rad_s = 0.0 if self.is_still else ROTATION_RAD_S


class OverEarth(Component):
    """A part that needs the Earth's figure or its rotation."""

    figure = VectorInput("", 4, source="earth.figure")
    rotation_rad_s = Input("rad/s", source="earth.rotation_rad_s")
