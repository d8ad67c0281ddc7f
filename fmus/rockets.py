"""A rocket of any number of stages."""

from typing import TYPE_CHECKING

from fmus import flight_ports

if TYPE_CHECKING:
    from aetherion_core.components import Stage
    from aetherion_core.daveml import Deck
    from aetherion_core.modelling import Component, System

MOST_STAGES = 20


def rocket_system(
    name: str, parts: "list[Component]", stage_count: int, aft_m: list[float], description: str
) -> "System":
    """With the gimbal, the orbit, the ground and the ports that every rocket has."""
    from aetherion_core import components

    gates = (
        gate
        for n in range(1, stage_count)
        for gate in (f"stg{n}.separation_time_s", f"stg{n + 1}.ignition_time_s")
    )
    first = (
        *flight_ports.LAUNCH, "solver.max_step_s", *gates, *flight_ports.WIND, *flight_ports.ATMOSPHERE,
        *flight_ports.OUTPUTS, "out.altRate_m_s", "out.thrust_N", "out.mdot_kgs", "out.mass_kg",
        "out.stg1_fuel_used_kg", "out.stg2_fuel_used_kg", "out.staged", *components.TEXTBOOK_PORTS,
        "ground.elevation_m", *flight_ports.PATH, "out.alpha_deg", "out.beta_deg",
        *flight_ports.TURBULENCE, *flight_ports.WIND_MET,
    )  # fmt: skip
    last = (
        "atm.ends_at_86_km",
        "inertia.rate_share",
        "rail.length_m",
        "out.rail_exit_m_s",
        "ctrl.cutoff",
        "out.stages_dropped",
    )
    every, own = (
        [*parts, components.Ground(can_lift_off=True)],
        [*components.gimballed(aft_m), components.Orbit()],
    )
    return flight_ports.system(name, every, first, last, own, description=description, stop_time_s=200.0)


def rocket(name: str, *stages: "Stage", aero: "Deck | None" = None, reference_m: float = 0.0) -> "System":
    """Stages on a pad or a rail, with TwoStageRocket's inputs. Their parts are named stg1, stg2 and so on.

    Args:
        name: The FMU's name.
        stages: From the one that burns first, at the bottom, to the one with the payload.
        aero: An aerodynamic deck, which may take `stagesDropped`. Without one, add a Load of your own.
        reference_m: How far the moment reference centre is behind the nose.
    """
    from aetherion_core import components as parts
    from aetherion_core.daveml import Deck, signals
    from aetherion_core.daveml.binding import Binding
    from aetherion_core.modelling import System
    from aetherion_core.modelling.places import ModelError, caller

    if not (0 < len(stages) <= MOST_STAGES and all(isinstance(stage, parts.Stage) for stage in stages)):
        raise ModelError(caller(), f"a rocket takes its name, and then from 1 to {MOST_STAGES} Stages.")
    if not isinstance(aero, Deck | None):
        raise ModelError(caller(), f"aero must be a deck, as in Deck('aero.dml'), and not {aero!r}.")
    named, aft_m = {f"stg{number + 1}": stage for number, stage in enumerate(stages)}, []
    for number, stage in enumerate(stages):
        top_m = reference_m - sum(above.length_m for above in stages[number + 1 :])
        stage.stack(number, top_m)
        aft_m.append(stage.length_m - top_m)
    loads = [parts.AeroDeck(Binding(aero), {signals.STAGES_DROPPED: "staging.dropped"})] if aero else []
    every = [
        *parts.body_in_air(parts.OnRail()),
        parts.Launch(),
        *loads,
        parts.Motors(list(named)),
        parts.Staging(tuple(f"{part}.burn_s" for part in named)),
        *parts.weather_and_sensors(loads[0].span_m() if loads else stages[0].diameter_m),
    ]
    vehicle = rocket_system(name, every, len(stages), aft_m, "")
    return System(name, vehicle, description=f"{name}, a rocket with exact event times.", **named)  # type: ignore[arg-type]
