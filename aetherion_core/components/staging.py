"""A rocket's sequence, for any number of stages. Its events fall at their exact times."""

import math

from aetherion_core.compiled import inlined
from aetherion_core.modelling import (
    Component,
    Input,
    Output,
    State,
    VectorInput,
    VectorOutput,
    VectorParameter,
    VectorState,
    clamp,
)

# Each stage goes through these, and `phase` counts on from one stage to the next. Checkpoints hold it.
BURN, ATTACHED_COAST, FREE_COAST, PHASES = range(4)


@inlined
def of_stage(values: tuple[float, ...], stage: int) -> float:
    """`values[stage]`, which cannot raise."""
    found = 0.0
    for number, value in enumerate(values):
        found = value if number == stage else found
    return found


class Staging(Component):
    """Burn, separate, ignite, burn. The last stage stays.

    Args:
        burns: For each stage, the field that has the length of its burn.
    """

    elapsed_s = Input("s", source="clock.elapsed_s")
    start_s = Input("s", source="clock.start_s")
    is_cut_off = Input(
        "",
        False,
        "Ends the present stage's burn for good, and keeps the next stage unlit while it lasts",
        name="ctrl.cutoff",
        is_disturbance=True,
    )
    burns_s, separations_s, ignitions_s = (
        VectorInput("s", 1),
        VectorParameter("s", [0]),
        VectorParameter("s", [0]),
    )
    phase = State("")
    ignited_s = State("s")
    phase_before_step = State("")
    unburnt = VectorState("", 1)  # the share of each burn that a cut-off left

    burning, burnt = VectorOutput("", 1), VectorOutput("", 1)  # the second is a share of each burn's length
    dropped = Output("", "How many stages have been dropped", name="out.stages_dropped")

    def __init__(self, burns: tuple[str, ...]) -> None:
        self.count = count = len(burns)
        numbers = range(1, count + 1)
        self.declare(
            burns_s=VectorInput("s", count, source=burns),
            separations_s=VectorParameter(
                "s",
                [0.0] * count,
                tuple(f"Time before which stage {n} stays attached; 0 drops it at burnout" for n in numbers),
                name=tuple(f"stg{n}.separation_time_s" * (n < count) for n in numbers),
                minimum=0.0,
            ),
            ignitions_s=VectorParameter(
                "s",
                [0.0] * count,
                tuple(
                    f"Time before which stage {n} stays unlit; 0 lights it at separation. Tunable"
                    for n in numbers
                ),
                name=tuple(f"stg{n}.ignition_time_s" * (n > 1) for n in numbers),
                minimum=0.0,
                tunable=True,
            ),
            unburnt=VectorState("", count),
            burning=VectorOutput("", count, private=True),
            burnt=VectorOutput("", count, private=True),
        )

    def present(self) -> tuple[int, float]:
        """The stage that was lit last, and its phase."""
        stage = int(clamp(self.phase / PHASES, 0.0, self.count - 1.0))
        return stage, self.phase - PHASES * stage

    def evaluate(self) -> None:
        dropped = 0.0
        for stage in range(self.count):
            phase = self.phase - PHASES * stage
            burnt = 1.0 - of_stage(self.unburnt, stage) if phase > BURN else 0.0
            if phase == BURN:
                burnt = (self.elapsed_s - self.ignited_s) / of_stage(self.burns_s, stage)
            self.burning[stage], self.burnt[stage] = phase == BURN, burnt
            dropped += phase >= FREE_COAST
        self.dropped = dropped

    def time_to_event_s(self) -> float:
        """A gate that is 0, or already past, opens at once."""
        stage, phase = self.present()
        if phase == BURN:
            return 0.0 if self.is_cut_off else self.ignited_s + of_stage(self.burns_s, stage) - self.elapsed_s
        if stage == self.count - 1 or (phase == FREE_COAST and self.is_cut_off):
            return math.inf
        gate_s = (
            of_stage(self.separations_s, stage)
            if phase == ATTACHED_COAST
            else of_stage(self.ignitions_s, stage + 1)
        )
        return gate_s - self.start_s - self.elapsed_s if gate_s else 0.0

    def on_event(self) -> None:
        stage, phase = self.present()
        if phase == BURN and self.is_cut_off:
            self.unburnt[stage] = max(
                1.0 - (self.elapsed_s - self.ignited_s) / of_stage(self.burns_s, stage), 0.0
            )
        if phase == FREE_COAST:
            self.ignited_s = self.elapsed_s
        self.phase += 1.0

    def before_step(self) -> None:
        self.phase_before_step = self.phase
