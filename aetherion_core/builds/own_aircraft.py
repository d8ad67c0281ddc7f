"""A user's aircraft as a plant with F16Plant's ports."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from aetherion_core import units
from aetherion_core.builds.release import Report, compile_all, silent, write_archive
from aetherion_core.compiler.platforms import resolve
from aetherion_core.daveml import Deck, signals
from aetherion_core.daveml.binding import Binding
from aetherion_core.errors import AetherionError, suggestion
from aetherion_core.files import Location
from aetherion_core.fmi import archive
from aetherion_core.fmi.model import Model
from aetherion_core.fmi.ports import Blueprint
from aetherion_core.vehicles.aircraft import NoDefaultTrim
from aetherion_core.vehicles.airframe import Airframe
from fmus import F16Plant

# If the F-16's default flight is beyond the aircraft: any speed at that height, then lower down.
_OTHER_FLIGHTS: tuple[dict[str, float | None], ...] = (
    {"vt0_fps": None},
    {"vt0_fps": None, "alt0_ft": 1000.0},
)


def _held(var_id: str, value: float, decks: Iterable[Deck]) -> float:
    free = [v for deck in decks for v in deck.variables.values() if not v.is_computed]
    if var_id not in (names := {v.var_id for v in free}):
        raise AetherionError(
            f"--bind {var_id}: no deck has that input or constant.{suggestion(var_id, names)}"
        )
    held = [v for v in free if v.var_id == var_id]
    for v in held:
        if units.parse(v.units) != units.parse(held[0].units):
            cause = f"one deck has it in {held[0].units!r} and another in {v.units!r}"
            raise AetherionError(f"--bind {var_id}: {cause}. Give them different varIDs.")
        if not (math.isfinite(value) and v.minimum <= value <= v.maximum):
            raise AetherionError(
                f"--bind {var_id}={value:g}: it must be finite, and from {v.minimum:g} to {v.maximum:g}."
            )
    return float(value)


def _mapped(name: str, choice: str, decks: Iterable[Deck]) -> tuple[str, str]:
    """The signal's standard name and the varID, from either order."""
    variables = {var_id for deck in decks for var_id in deck.variables}
    signal, var_id = (
        (choice, name) if name not in signals.BY_NAME and choice in signals.BY_NAME else (name, choice)
    )
    if signal not in signals.BY_NAME:
        raise AetherionError(
            f"--bind: {signal!r} is not a standard signal.{suggestion(signal, signals.BY_NAME)}"
        )
    if var_id not in variables:
        raise AetherionError(
            f"--bind {signal}: no deck has the varID {var_id!r}.{suggestion(var_id, variables)}"
        )
    return signals.BY_NAME[signal].name, var_id


def _checked_bindings(given: Mapping[str, str | float], decks: Mapping[str, Deck]) -> dict[str, str | float]:
    checked: dict[str, str | float] = {}
    typed: dict[str, str] = {}
    for name, choice in given.items():
        key, value = (
            _mapped(name, choice, decks.values())
            if isinstance(choice, str)
            else (name, _held(name, choice, decks.values()))
        )
        if key in checked:
            raise AetherionError(f"{typed[key]} and --bind {name}={choice} both bind {key}. Drop one.")
        checked[key], typed[key] = value, f"--bind {name}={choice}"
    if checked:
        bindings = {role: Binding(deck, checked) for role, deck in decks.items()}
        Airframe(bindings)  # connects them as the build will
        for key in checked:
            if not any(key in binding.used_choices for binding in bindings.values()):
                raise AetherionError(
                    f"{typed[key]} would have no effect: the aircraft's loads and mass do not depend on it, "
                    "or the deck or another --bind already sets that variable."
                )
    return checked


def _with_defaults(blueprint: Blueprint, defaults: Mapping[str, float | None]) -> Model:
    parameters = {port.name: port for port in blueprint.ports if port.causality == "parameter"}
    for name, value in defaults.items():
        if name not in parameters:
            raise AetherionError(f"There is no parameter {name!r}.{suggestion(name, parameters)}")
        port = parameters[name]
        if value is not None and not (
            port.minimum <= value <= port.maximum and (not port.whole or value % 1 == 0)
        ):
            kind = "a whole number " if port.whole else ""
            raise AetherionError(
                f"{name} cannot be {value:g}: it must be {kind}from {port.minimum:g} to {port.maximum:g}."
            )
    ports = tuple(replace(port, start=defaults.get(port.name, port.start)) for port in blueprint.ports)
    return Model(replace(blueprint, ports=ports))


def _model_that_trims(blueprint: Blueprint, defaults: Mapping[str, float]) -> Model:
    failures = []
    for flight in ({}, *_OTHER_FLIGHTS):
        model = _with_defaults(blueprint, {**flight, **defaults})
        try:
            if model.ports:
                return model
        except NoDefaultTrim as failure:
            failures.append(failure)
    raise failures[0 if "vt0_fps" in defaults else -1]


def build_aircraft(
    name: str,
    aero: Location,
    prop: Location,
    inertia: Location,
    out: Location = "dist",
    bind: Mapping[str, str | float] | None = None,
    defaults: Mapping[str, float] | None = None,
    platforms: Iterable[str] = ("host",),
    report: Report = silent,
) -> Path:
    """Write `out/name.fmu`. `bind` maps standard signals to varIDs, or holds varIDs at numbers."""
    targets = resolve(platforms)
    paths = {"aero": Path(aero), "prop": Path(prop), "inertia": Path(inertia)}
    decks = {role: Deck(path) for role, path in paths.items()}
    for deck in decks.values():
        deck.require_passed(deck.check())
    blueprint = replace(
        F16Plant.blueprint,
        name=name,
        description=f"{name} over the rotating Earth, in wind and Dryden turbulence. It starts in trim.",
        decks={role: str(path.absolute()) for role, path in paths.items()},
        bindings=_checked_bindings(bind or {}, decks),
    )
    model = _model_that_trims(blueprint, defaults or {})
    starts = {port.name: port.start for port in model.ports}
    report(f"{name} trims by default at vt0_fps={starts['vt0_fps']:g}, alt0_ft={starts['alt0_ft']:g}")
    compile_all([model], targets, report)
    return write_archive(Path(out, f"{name}.fmu"), archive.standalone(model, targets), report)
