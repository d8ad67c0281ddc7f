"""A user's aircraft as a plant with F16Plant's ports."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from aetherion_core.builds.release import Report, compile_all, silent, write_archive
from aetherion_core.compiler.platforms import resolve
from aetherion_core.daveml import Deck, signals
from aetherion_core.errors import AetherionError, suggestion
from aetherion_core.files import Location
from aetherion_core.fmi import archive
from aetherion_core.fmi.model import Model
from aetherion_core.fmi.ports import Blueprint
from aetherion_core.vehicles.aircraft import NoDefaultTrim
from fmus import F16Plant

# If the F-16's default flight is beyond the aircraft: any speed at that height, then lower down.
_OTHER_FLIGHTS: tuple[dict[str, float | None], ...] = (
    {"vt0_fps": None},
    {"vt0_fps": None, "alt0_ft": 1000.0},
)


def _checked_bindings(given: Mapping[str, str | float], decks: list[Deck]) -> dict[str, str | float]:
    variables = {var_id for deck in decks for var_id in deck.variables}
    free = {var_id for deck in decks for var_id, v in deck.variables.items() if not v.is_computed}
    checked: dict[str, str | float] = {}
    for name, choice in given.items():
        if not isinstance(choice, str):
            if name not in free:
                raise AetherionError(
                    f"--bind {name}: no deck has that input or constant.{suggestion(name, free)}"
                )
            checked[name] = float(choice)
            continue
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
        checked[signals.BY_NAME[signal].name] = var_id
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
    decks = [Deck(path) for path in paths.values()]
    for deck in decks:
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
