"""F16ClosedLoop: F16Plant under our flight control law or NASA's, wired and sampled inside one FMU."""

from typing import TYPE_CHECKING

from fmus.airframes import CONTROLS, OUTPUTS, PARAMETERS
from fmus.cached_slave import CachedSlave
from fmus.f16_autopilot import COMMANDS, F16Autopilot
from fmus.f16_plant import F16Plant
from fmus.flight_ports import EARTH

if TYPE_CHECKING:
    from aetherion_core.daveml import Deck
    from aetherion_core.modelling import System

_SETTINGS = (
    "control.nasa_law", "control.on_sensors", "control.max_g", "control.max_alpha_deg",
    "control.max_bank_deg",
)  # fmt: skip


class F16ClosedLoop(CachedSlave):
    deck_files = (*F16Plant.deck_files, *F16Autopilot.deck_files)

    @staticmethod
    def compose(
        aero: "Deck", engine: "Deck", inertia: "Deck", control: "Deck", navigator: "Deck"
    ) -> "System":
        from aetherion_core import components as parts
        from aetherion_core.modelling import System

        plant, estimator = F16Plant.compose(aero, engine, inertia), parts.Estimator()
        law = parts.ClosedLoopLaw(control, navigator, estimator)
        plant["actuators.on"] = plant["engine.lag_on"] = True
        commands = (law.elevator_deg, law.aileron_deg, law.rudder_deg, law.throttle_pct)
        for port, command in zip(CONTROLS, commands, strict=True):
            plant[port] = command
        first = (*PARAMETERS, "circumnavigate", "control.period_s", *COMMANDS, *OUTPUTS, *CONTROLS)
        return System(
            "F16ClosedLoop",
            plant,
            estimator,
            law,
            description="NASA's F-16 under an autopilot. It flies the same at any communication step.",
            ports=(*first, *(port for port in plant.port_order if port not in EARTH), *_SETTINGS),
            step_s=0.1,
        )
