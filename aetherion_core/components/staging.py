"""The two-stage rocket's sequence. Mass varies within a step, and events fall at their exact times."""

import math

from aetherion_core import units
from aetherion_core.daveml import Deck
from aetherion_core.daveml.signals import Signal
from aetherion_core.modelling import Component, Input, Output, Parameter, State

FIRST_BURN, ATTACHED_COAST, FREE_COAST, SECOND_BURN, SPENT = range(5)  # checkpoints hold these numbers

STAGE_SIGNALS = {
    Signal("stage1firing_flag", "nd"): "staging.first_burns",
    Signal("stage2firing_flag", "nd"): "staging.second_burns",
    Signal("rocketHasStaged", "nd"): "staging.has_staged",
    Signal("stage1fuelConsumed", "kg"): "staging.first_burnt_kg",
    Signal("stage2fuelConsumed", "kg"): "staging.second_burnt_kg",
}


def _at_full_burn(motors: Deck, stage: int, var_id: str) -> float:
    """In SI units."""
    value = motors.evaluate({"stg1firing": float(stage == 1), "stg2firing": float(stage == 2)})[var_id]
    return units.to_si(value, motors.variable(var_id).units)


class Staging(Component):
    """Burn, separate, ignite, burn.

    Args:
        motors: The propulsion deck, for each stage's flow.
        tanks: The inertia deck, for each stage's propellant.
    """

    elapsed_s = Input("s", source="clock.elapsed_s")
    start_s = Input("s", source="clock.start_s")
    separation_s = Parameter(
        "s",
        0.0,
        "Time before which stage 1 stays attached; 0 drops it at burnout",
        name="stg1.separation_time_s",
        minimum=0.0,
    )
    ignition_s = Parameter(
        "s",
        0.0,
        "Time before which stage 2 stays unlit; 0 lights it at separation. Tunable",
        name="stg2.ignition_time_s",
        minimum=0.0,
        tunable=True,
    )
    phase = State("")
    ignited_s = State("s")
    phase_before_step = State("")

    first_burns = Output("", private=True)
    second_burns = Output("", private=True)
    has_staged = Output("", "Whether stage 1 has been dropped", name="out.staged", boolean=True)
    flow_kg_s = Output("kg/s", "Propellant flow", name="out.mdot_kgs")
    first_burnt_kg = Output("kg", "Propellant that stage 1 has burnt", name="out.stg1_fuel_used_kg")
    second_burnt_kg = Output("kg", "Propellant that stage 2 has burnt", name="out.stg2_fuel_used_kg")

    def __init__(self, motors: Deck, tanks: Deck) -> None:
        self.first_kg_s, self.second_kg_s = (_at_full_burn(motors, stage, "mdot") for stage in (1, 2))
        self.first_kg, self.second_kg = tanks.value_si("stg1maxFuel"), tanks.value_si("stg2maxFuel")

    def evaluate(self) -> None:
        self.first_burns, self.second_burns = self.phase == FIRST_BURN, self.phase == SECOND_BURN
        self.has_staged = self.phase >= FREE_COAST
        self.flow_kg_s = self.first_kg_s * self.first_burns + self.second_kg_s * self.second_burns
        self.first_burnt_kg = self.first_kg_s * self.elapsed_s if self.first_burns else self.first_kg
        self.second_burnt_kg = self.second_kg if self.phase == SPENT else 0.0
        if self.second_burns:
            self.second_burnt_kg = self.second_kg_s * (self.elapsed_s - self.ignited_s)

    def time_to_event_s(self) -> float:
        """A gate that is 0, or already past, opens at once."""
        if self.phase == FIRST_BURN:
            return self.first_kg / self.first_kg_s - self.elapsed_s
        if self.phase == SECOND_BURN:
            return self.ignited_s + self.second_kg / self.second_kg_s - self.elapsed_s
        if self.phase == SPENT:
            return math.inf
        gate_s = self.separation_s if self.phase == ATTACHED_COAST else self.ignition_s
        return gate_s - self.start_s - self.elapsed_s if gate_s else 0.0

    def on_event(self) -> None:
        self.phase += 1.0
        if self.phase == SECOND_BURN:
            self.ignited_s = self.elapsed_s

    def before_step(self) -> None:
        self.phase_before_step = self.phase


class ReportedThrust(Component):
    """The contract's rule: the step that holds the separation reports the thrust at its start.

    Args:
        motors: The propulsion deck, for the first stage's thrust.
    """

    engine_N = Input("N", source="prop.force_N[0]")
    scale = Input("", source="prop.scale")
    phase = Input("", source="staging.phase")
    phase_before_step = Input("", source="staging.phase_before_step")
    thrust_N = Output(
        "N",
        "Thrust along body x at the step's end; on the step that holds the separation, at its start",
        name="out.thrust_N",
    )

    def __init__(self, motors: Deck) -> None:
        self.first_thrust_N = _at_full_burn(motors, 1, "thrust")

    def evaluate(self) -> None:
        self.thrust_N = self.engine_N
        if self.phase_before_step < FREE_COAST <= self.phase:
            self.thrust_N = self.scale * self.first_thrust_N if self.phase_before_step == FIRST_BURN else 0.0
