"""The pad, and the rail that a rocket leaves it along."""

from aetherion_core.components.rigid_body import NewtonEuler
from aetherion_core.modelling import Output, Parameter, State, VectorState
from aetherion_core.vectors import ZERO, add, norm, subtract

_LIFT_OFF_M = 1e-4


class OnRail(NewtonEuler):
    """A body that starts at rest can only slide forwards along its x axis, until it has left the rail."""

    length_m = Parameter(
        "m",
        0.0,
        "How far the rail guides it. At 0, a pad holds it until it lifts off",
        name="rail.length_m",
        minimum=0.0,
        maximum=1e5,
    )
    pad_m = VectorState("m", 3)
    is_held = State("")
    exit_m_s = Output("m/s", "Speed at which it left the rail; 0 until then", name="out.rail_exit_m_s")

    def start(self) -> None:
        self.pad_m, self.is_held = self.position_m, self.velocity_m_s == ZERO
        if self.length_m and not self.is_held:
            raise ValueError("A launch along a rail starts at rest. Set rail.length_m or the velocity to 0.")

    def evaluate(self) -> None:
        super().evaluate()
        if self.is_held:
            free_m_s2 = self.acceleration_m_s2[0]
            held_m_s2 = (free_m_s2 if self.velocity_m_s[0] > 0.0 else max(free_m_s2, 0.0), 0.0, 0.0)
            self.specific_force_m_s2 = add(
                self.specific_force_m_s2, subtract(held_m_s2, self.acceleration_m_s2)
            )
            self.acceleration_m_s2, self.angular_acceleration_rad_s2 = held_m_s2, ZERO

    def crossing(self) -> float:
        return (
            max(self.length_m, _LIFT_OFF_M) - norm(subtract(self.position_m, self.pad_m))
            if self.is_held
            else 1.0
        )

    def on_crossing(self) -> None:
        self.is_held, self.exit_m_s = False, self.velocity_m_s[0]
