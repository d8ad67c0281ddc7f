"""A user's aircraft as a plant with F16Plant's ports."""

import math
from collections.abc import Iterable, Mapping
from pathlib import Path

from aetherion_core import units
from aetherion_core.assembly.assembled import Assembly, NoDefaultTrim
from aetherion_core.assembly.packing import bindings_of, model_of
from aetherion_core.builds.release import write_archive
from aetherion_core.compiler.platforms import resolve
from aetherion_core.compiler.toolchain import Report, silent
from aetherion_core.daveml import Deck, signals
from aetherion_core.errors import AetherionError, suggestion
from aetherion_core.files import Location
from aetherion_core.fmi import archive
from aetherion_core.fmi.model import compile_all, require_identifier
from aetherion_core.modelling import System
from aetherion_core.modelling.places import ModelError
from fmus import f16_plant

_SPEEDS_FPS = [float(round(20.0 * 1.3**n)) for n in range(18)]
_LOW_FT = 1000.0
_PARAMETERS = (*f16_plant.PARAMETERS, *f16_plant.MORE_PARAMETERS)
_SPEED_PORTS = {"vt0_fps", "keas0_kt", "mach0"}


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


def _aircraft(name: str, decks: list[Deck], given: Mapping[str, str | float]) -> System:
    checked: dict[str, str | float] = {}
    typed: dict[str, str] = {}
    for left, choice in given.items():
        key, value = (
            _mapped(left, choice, decks) if isinstance(choice, str) else (left, _held(left, choice, decks))
        )
        if key in checked:
            raise AetherionError(f"{typed[key]} and --bind {left}={choice} both bind {key}. Drop one.")
        checked[key], typed[key] = value, f"--bind {left}={choice}"
    aero, engine, inertia = decks
    system = f16_plant.aircraft(name, aero, engine, inertia, checked)
    used = {key for _, binding in bindings_of(system) for key in binding.used_choices}
    for key in (key for key in checked if key not in used):
        raise AetherionError(
            f"{typed[key]} would have no effect: the aircraft's loads and mass do not depend on it, "
            "or the deck or another --bind already sets that variable."
        )
    return system


def _flight_that_trims(assembly: Assembly, given: Iterable[str]) -> dict[str, float]:
    """The F-16's default flight, or else the middle of the speeds that trim at that height, or lower down."""

    def refusal(flight: dict[str, float]) -> str:
        try:
            assembly.trimmed(flight)
        except NoDefaultTrim as error:
            return str(error)
        return ""

    if not (cause := refusal({})):
        return {}
    for height in [{}] if "alt0_ft" in given else [{}, {"alt0_ft": _LOW_FT}]:
        flights = (
            [height] if _SPEED_PORTS & set(given) else [{**height, "vt0_fps": speed} for speed in _SPEEDS_FPS]
        )
        if trimming := [flight for flight in flights if not refusal(flight)]:
            return trimming[len(trimming) // 2]
    raise NoDefaultTrim(f"{cause} Give the default flight with --set vt0_fps=... --set alt0_ft=...")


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
    """Write `out/name.fmu`, a plant with F16Plant's ports, and return its path.

    Args:
        name: The FMU's name.
        aero: The aerodynamic deck.
        prop: The propulsion deck.
        inertia: The deck of mass properties.
        out: The folder to write to.
        bind: Maps standard signals to varIDs, or holds varIDs at numbers.
        defaults: Start values for parameters, such as vt0_fps.
        platforms: Names such as "host", "win64" or "all".
        report: Is given a line at each stage.
    """
    require_identifier(name)
    targets, decks = resolve(platforms), [Deck(path) for path in (aero, prop, inertia)]
    for deck in decks:
        deck.require_passed(deck.check())
    system = _aircraft(name, decks, bind or {})
    try:
        for port, value in (defaults or {}).items():
            if port not in _PARAMETERS:
                raise AetherionError(f"There is no parameter {port!r}.{suggestion(port, _PARAMETERS)}")
            system[port] = value
        assembly = Assembly(system)
    except ModelError as error:  # no line of Python is to blame
        raise AetherionError(error.cause) from None
    for port, value in _flight_that_trims(assembly, defaults or {}).items():
        system[port] = value
    model = model_of(Assembly(system))
    speed = next(port for port in ("keas0_kt", "mach0", "vt0_fps") if system[port])
    report(f"{name} trims by default at {speed}={system[speed]:g}, alt0_ft={system['alt0_ft']:g}")
    compile_all([model], targets, report)
    return write_archive(Path(out, f"{name}.fmu"), archive.standalone(model, targets), report)
