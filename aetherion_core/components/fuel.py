"""The fuel that an aircraft carries."""

import warnings

from aetherion_core.modelling import Component, Input, Output, Parameter, State


class FuelTank(Component):
    """The engine stops when it is empty.

    Args:
        usual_kg: The default load.
        most_kg: The capacity.
        is_burnt: Whether the engine's deck gives a flow.
    """

    time_s = Input("s", source="clock.time_s")
    needs_fuel = Input("", 0.0, source="start.finds_throttle", private=True)
    flow_kg_s = Input("kg/s", 0.0, source="prop.flow_kg_s", private=True)
    loaded_kg = Parameter("kg", 0.0)
    left_kg = State("kg", description="Fuel on board", rests_at=loaded_kg, is_tally=True)
    is_fed = State("", discrete=True)
    fuel_kg = Output("kg", "Fuel on board", name="out.fuel_kg")

    def __init__(self, usual_kg: float, most_kg: float, is_burnt: bool) -> None:
        self.is_burnt = is_burnt
        self.declare(
            loaded_kg=Parameter("kg", usual_kg, "Initial fuel", name="fuel0_kg", minimum=0.0, maximum=most_kg)
        )

    def prepare(self) -> None:
        self.is_fed = self.loaded_kg > 0.0
        if self.is_burnt and self.needs_fuel and not self.is_fed:
            raise ValueError("Cannot trim with no fuel. Raise fuel0_kg, or switch start.trimmed off.")

    def evaluate(self) -> None:
        self.fuel_kg = self.left_kg

    def derivative(self) -> float:
        return -self.flow_kg_s

    def crossing(self) -> float:
        return self.left_kg if self.is_fed else 1.0

    def on_crossing(self) -> None:
        self.left_kg, self.is_fed = 0.0, False
        warnings.warn(f"The fuel ran out at t = {self.time_s} s, and the engine stopped.", stacklevel=1)
