"""Applies a caller's settings to a scenario. Every setting takes effect, or is refused here."""

import logging
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from aetherion_core.errors import AetherionError
from aetherion_core.studies.fmu import given_once
from aetherion_core.studies.rig import CONTROLLER, Rig
from aetherion_core.studies.scenario.definition import TIMING_KEYS, Dispersion, Scenario
from aetherion_core.studies.scenario.schedule import Schedule

SEED_PORT = "turb.seed"


def _split(rig: Rig, overrides: Mapping[str, float] | None) -> tuple[dict[str, float], dict[str, float]]:
    """The overrides of the timing, and those of ports."""
    ports = dict(overrides or {})
    keys = [name for name in ports if name.strip().lower() in TIMING_KEYS]
    return given_once((key.strip().lower(), ports.pop(key)) for key in keys), rig.by_port(ports)


def applied(
    scenario: Scenario,
    rig: Rig,
    overrides: Mapping[str, float] | None,
    vary: Mapping[str, Dispersion] | None = None,
) -> Scenario:
    """The scenario with the caller's values and dispersions in place of its own, by the ports' names."""
    timing, ports = _split(rig, overrides)
    for command in scenario.commands:
        rig.by_port(command.values)
    return replace(
        scenario,
        parameters={**rig.by_port(scenario.parameters), **ports},
        dispersions={**rig.by_port(scenario.dispersions), **rig.by_port(vary or {})},
        **timing,  # type: ignore[arg-type]
    )


def require_free(names: Collection[str], taken: Collection[str], reason: str) -> None:
    """Refuse the settings of ports that something else decides."""
    for name in names:
        if name in taken:
            raise AetherionError(f"The value for {name} cannot take effect: {reason}")


def _require_within_run(schedule: Schedule, as_written: Scenario) -> None:
    # A caller may cut a scenario short, but the scenario must reach its own commands.
    usual_s = float(getattr(schedule.rig.members[0].experiment, "stopTime", None) or 0.0)
    end_s = max(schedule.duration_s, as_written.duration_s or usual_s)
    for check in (*schedule.requirements, *schedule.stops):
        if check.from_s > end_s + schedule.slack_s:
            raise AetherionError(
                f"{check.label!r} cannot take effect: the run ends at {end_s:g} s. Raise duration_s."
            )
    for command in schedule.commands:
        if command.time_s >= end_s:
            raise AetherionError(
                f"The command at time_s = {command.time_s:g} cannot take effect: the run ends at "
                f"{end_s:g} s. Raise duration_s, or remove the command."
            )
    times = schedule.scenario.inputs.get("time")
    if times is not None and (times[0] >= schedule.duration_s or times[-1] < 0.0):
        raise AetherionError(
            f"The table of inputs goes from {times[0]:.12g} to {times[-1]:.12g} s, outside the run, which "
            f"goes from 0 to {schedule.duration_s:g} s. Count its time from the start of the run."
        )


def _is_computed(variable: Any) -> bool:
    return variable.start is None and variable.causality not in ("input", "parameter")


def _note_loose_inputs(schedule: Schedule, given: Collection[str]) -> None:
    """A wire that was forgotten would leave the controller blind, and nothing would fail."""
    rig = schedule.rig
    driven = {*given, *rig.wired, *schedule.driven(schedule.commands)}
    inputs = (
        [name for name in rig.names("input") if rig.kind(name)[0] == CONTROLLER] if rig.controller else []
    )
    if loose := [name for name in inputs if name not in driven and ".cmd." not in name]:
        logging.getLogger("aetherion").warning(
            f"Nothing drives {', '.join(loose)}, so each keeps its start value."
        )


def require_effect(
    schedule: Schedule, as_written: Scenario, dispersed: Collection[str] = (), is_resumed: bool = False
) -> None:
    """Refuse what the flight would ignore. `as_written` is the scenario before the caller's settings."""
    _require_within_run(schedule, as_written)
    given_once(
        (f"{name} at time_s = {max(command.time_s, 0.0)!r}", value)
        for command in schedule.commands
        for name, value in command.values.items()
    )
    given_once((f"The requirement {requirement.label!r}", 0) for requirement in schedule.requirements)
    rig, initial = schedule.rig, [*schedule.parameters, *dispersed]
    require_free(initial, rig.wired, "a wire drives it.")
    require_free(initial, [n for n in initial if _is_computed(rig.variables[n])], "the model computes it.")
    _note_loose_inputs(schedule, initial)
    require_free(initial, schedule.table, "the table of inputs drives it. Remove one of the two.")
    if not is_resumed:  # then a value acts from the checkpoint on
        at_once = {name for c in schedule.commands if c.time_s <= 0.0 for name in c.values}
        added_to = {name for c in schedule.commands if c.relative for name in c.values}
        require_free(initial, at_once - added_to, "a command replaces it at time 0. Remove one of the two.")


def require_effect_in_sweep(
    schedule: Schedule, as_written: Scenario, overrides: Mapping[str, float] | None
) -> None:
    """A scenario's own value for a dispersed port serves its single runs, so only overrides are refused."""
    rig, dispersed = schedule.rig, schedule.scenario.dispersions
    require_effect(schedule, as_written, dispersed)
    ports = _split(rig, overrides)[1]
    require_free(ports, dispersed, "it is both set and dispersed.")
    require_free(
        ports,
        [SEED_PORT],
        "a sweep draws one for each run. Choose other gusts with --seed, or give every run the same "
        f"with --vary {SEED_PORT}=grid:N.",
    )
    for name, value in schedule.parameters.items():  # a value that every run would refuse is refused once
        rig.require_fit(name, value)
    for member, fmu in enumerate(rig.members):
        if not fmu.is_foreign:
            fmu.set(fmu.instantiate(), rig.share(member, schedule.parameters))
