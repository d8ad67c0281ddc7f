"""F16ClosedLoop: F16Plant under F16Autopilot, wired and sampled inside one FMU."""

import math
from dataclasses import replace

from aetherion_core.fmi.ports import Blueprint, Port, parameter
from fmus import f16_autopilot, f16_plant
from fmus.cached_slave import CachedSlave
from fmus.f16_autopilot import F16Autopilot
from fmus.f16_plant import F16Plant

_HELD_BY = {
    "cmd.altCmd_ft": "alt0_ft",
    "cmd.keasCmd_kt": "hold.keasCmd_kt",
    "cmd.baseChiCmd_deg": "heading0_deg",
}


def _holding(command: Port) -> Port:
    """A command still at its start value holds the initial flight.

    That value is one bit off the round number, so that 10013 or 45 as typed counts as a command.
    """
    if command.name not in _HELD_BY:
        return command
    return replace(
        command,
        start=command.start and math.nextafter(command.start, math.inf),
        seed=_HELD_BY[command.name],
        description=f"{command.description}. Untouched, it is the initial flight's",
    )


class F16ClosedLoop(CachedSlave):
    blueprint = Blueprint(
        name="F16ClosedLoop",
        description="NASA's F-16 under its autopilot. It flies the same at any communication step.",
        vehicle="closed_loop",
        ports=(
            *f16_plant.PARAMETERS,
            f16_autopilot.LAW_CHOICE,
            parameter(
                "control.period_s",
                "s",
                0.01,
                "Sample period of the control law. Above 470 kt equivalent airspeed, it needs less",
                minimum=1e-5,
                maximum=1.0,
            ),
            *map(_holding, f16_autopilot.COMMANDS),
            *(replace(port, depends_on=()) for port in f16_plant.OUTPUTS),
            *f16_autopilot.CONTROL_OUTPUTS,
        ),
        decks={**F16Plant.blueprint.decks, **F16Autopilot.blueprint.decks},
        bindings=F16Plant.blueprint.bindings,
        step_s=0.1,
        has_derivatives=False,
    )
