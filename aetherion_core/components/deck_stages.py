"""Two stages whose thrust and masses are in decks, as NASA's are."""

from aetherion_core import units
from aetherion_core.components.staging import BURN, FREE_COAST
from aetherion_core.daveml import Deck, DeckError
from aetherion_core.daveml.signals import Signal
from aetherion_core.modelling import Component, Input, Output, VectorInput, VectorOutput
from aetherion_core.modelling.fields import each

_BURNT = [Signal(f"stage{stage}fuelConsumed", "kg") for stage in (1, 2)]
STAGE_SIGNALS = {
    Signal("stage1firing_flag", "nd"): "staging.burning[0]",
    Signal("stage2firing_flag", "nd"): "staging.burning[1]",
    Signal("rocketHasStaged", "nd"): "staging.dropped",
    **{signal: f"stages.burnt_kg[{stage}]" for stage, signal in enumerate(_BURNT)},
}
STAGE_RATES = {signal: f"stages.flows_kg_s[{stage}]" for stage, signal in enumerate(_BURNT)}


def _at_full_burn(motors: Deck, stage: int, var_id: str) -> float:
    """In SI units."""
    value = motors.evaluate({"stg1firing": float(stage == 1), "stg2firing": float(stage == 2)})[var_id]
    return units.to_si(value, motors.variable(var_id).units)


class BurnTimes(Component):
    """Each stage's propellant over its flow. The arguments are as for DeckStages."""

    burns_s = VectorOutput("s", 2, private=True)

    def __init__(self, motors: Deck, tanks: Deck) -> None:
        pairs = [(tanks.value_si(f"stg{n}maxFuel"), _at_full_burn(motors, n, "mdot")) for n in (1, 2)]
        if not all(propellant_kg > 0.0 and flow_kg_s > 0.0 for propellant_kg, flow_kg_s in pairs):
            raise DeckError(motors.path, 1, "each stage needs propellant and a flow, both above zero")
        self.lengths_s = tuple(propellant_kg / flow_kg_s for propellant_kg, flow_kg_s in pairs)

    def evaluate(self) -> None:
        self.burns_s = self.lengths_s


class DeckStages(Component):
    """The propellant that is burnt, in the decks' terms.

    Args:
        motors: The propulsion deck, for each stage's flow.
        tanks: The inertia deck, for each stage's propellant.
    """

    part_name = "stages"
    burning = VectorInput("", 2, source="staging.burning")
    burnt = VectorInput("", 2, source="staging.burnt")
    dropped = Input("", source="staging.dropped")
    has_staged = Output("", "Whether stage 1 has been dropped", name="out.staged", boolean=True)
    flows_kg_s = VectorOutput("kg/s", 2, private=True)
    flow_kg_s = Output("kg/s", "Propellant flow", name="out.mdot_kgs")
    burnt_kg = VectorOutput(
        "kg", 2, each("Propellant that stage {} has burnt", "12"), name=each("out.stg{}_fuel_used_kg", "12")
    )

    def __init__(self, motors: Deck, tanks: Deck) -> None:
        self.first_kg_s, self.second_kg_s = (_at_full_burn(motors, stage, "mdot") for stage in (1, 2))
        self.first_kg, self.second_kg = tanks.value_si("stg1maxFuel"), tanks.value_si("stg2maxFuel")

    def evaluate(self) -> None:
        self.has_staged = self.dropped
        self.flows_kg_s = (self.first_kg_s * self.burning[0], self.second_kg_s * self.burning[1])
        self.flow_kg_s = self.flows_kg_s[0] + self.flows_kg_s[1]
        self.burnt_kg = (self.first_kg * self.burnt[0], self.second_kg * self.burnt[1])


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
        "Thrust along the nozzle at the step's end; on the step that holds the separation, at its start",
        name="out.thrust_N",
    )

    def __init__(self, motors: Deck) -> None:
        self.first_thrust_N = _at_full_burn(motors, 1, "thrust")

    def evaluate(self) -> None:
        self.thrust_N = self.engine_N
        if self.phase_before_step < FREE_COAST <= self.phase:
            self.thrust_N = self.scale * self.first_thrust_N if self.phase_before_step == BURN else 0.0
