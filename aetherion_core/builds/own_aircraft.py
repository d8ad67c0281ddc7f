"""A user's aircraft or falling body as a plant."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from aetherion_core.assembly.assembled import Assembly, NoDefaultTrim
from aetherion_core.assembly.netlist import Netlist
from aetherion_core.assembly.packing import model_of
from aetherion_core.builds.release import write_archive
from aetherion_core.compiled import words_of
from aetherion_core.compiler.platforms import resolve
from aetherion_core.compiler.toolchain import Report, silent
from aetherion_core.daveml import Deck
from aetherion_core.errors import AetherionError, suggestion
from aetherion_core.files import Location
from aetherion_core.fmi import archive
from aetherion_core.fmi.model import compile_all, require_identifier
from aetherion_core.modelling import System
from aetherion_core.modelling.fields import INPUT, PARAMETER
from aetherion_core.modelling.places import ModelError
from fmus import aircraft
from fmus.airframes import CONTROLS

_SPEEDS_FPS = [float(round(20.0 * 1.3**n)) for n in range(18)]
_LOW_FT = 1000.0
_SPEED_PORTS = {"vt0_fps", "keas0_kt", "mach0"}


def _flight_that_trims(assembly: Assembly, given: Iterable[str]) -> dict[str, float]:
    """The F-16's default flight, or else the middle of the speeds that trim at that height, or lower down.

    A glider can dive at any speed, so it takes the one with the flattest glide.
    """
    causes, glide = [], assembly.netlist.ports.get("trim.gamma_deg")

    def path_deg(flight: dict[str, float]) -> float | None:
        try:
            words = words_of(assembly.trimmed(flight))
        except NoDefaultTrim as error:
            causes.append(str(error))
            return None
        return words[assembly.layout.slots[glide]] if glide else 0.0

    has_speed = _SPEED_PORTS & set(given) or "trim.el_deg" not in assembly.netlist.ports
    if path_deg({}) is not None and (has_speed or not glide or not assembly.system["start.trimmed"]):
        return {}
    for height in [{}] if "alt0_ft" in given else [{}, {"alt0_ft": _LOW_FT}]:
        flights = [height] if has_speed else [{**height, "vt0_fps": speed} for speed in _SPEEDS_FPS]
        if found := [(path, flight) for flight in flights if (path := path_deg(flight)) is not None]:
            return (max(found, key=lambda pair: pair[0]) if glide else found[len(found) // 2])[1]
    raise NoDefaultTrim(
        f"{causes[0]} Give the default flight with --set vt0_fps=... --set alt0_ft=..., or start without a "
        "trim with --set start.trimmed=false."
    )


def _assembled(system: System, defaults: Mapping[str, float]) -> Assembly:
    netlist = Netlist(system)
    # The trim gives the defaults of the standard controls.
    fields = {port: netlist.field(word) for port, word in netlist.ports.items()}
    settable = [p for p, f in fields.items() if f.kind in (INPUT, PARAMETER) and p not in CONTROLS]
    for port, value in defaults.items():
        if port not in settable:
            raise AetherionError(f"There is no parameter {port!r}.{suggestion(port, settable)}")
        system[port] = value
    assembly = Assembly(system)
    flight = _flight_that_trims(assembly, defaults) if "trim.alpha_deg" in fields else {}
    for port, value in flight.items():
        system[port] = value
    return Assembly(system) if flight else assembly


def _default_flight(system: System) -> str:
    if "trim.alpha_deg" not in system.port_order:
        return (
            f"{system.name} has no engine, control or angle of attack, so it is a falling body, with no trim"
        )
    speed = next(port for port in ("keas0_kt", "mach0", "vt0_fps") if system[port])
    is_found = system["start.trimmed"] and "trim.el_deg" not in system.port_order
    at_speed = "the speed that it finds" if is_found else f"{speed}={system[speed]:g}"
    verb, controls = (
        "trims" if system["start.trimmed"] else "starts",
        (p for p in CONTROLS if p in system.port_order),
    )
    return (
        f"{system.name} {verb} by default at {at_speed}, alt0_ft={system['alt0_ft']:g}. "
        f"Its standard controls: {', '.join(controls) or 'none'}"
    )


def build_aircraft(
    name: str,
    aero: Location,
    prop: Location | None,
    inertia: Location,
    out: Location = "dist",
    bind: Mapping[str, str | float] | None = None,
    defaults: Mapping[str, float] | None = None,
    platforms: Iterable[str] = ("host",),
    report: Report = silent,
    inputs: Iterable[str] = (),
) -> Path:
    """Write `out/name.fmu`, a plant with F16Plant's ports less those of what it lacks, and return its path.

    Args:
        name: The FMU's name.
        aero: The aerodynamic deck.
        prop: The propulsion deck, or None.
        inertia: The deck of mass properties.
        out: The folder to write to.
        bind: Maps standard signals to varIDs, which commas part, or holds varIDs at numbers.
        defaults: Start values for parameters, such as vt0_fps.
        platforms: Names such as "host", "win64" or "all".
        report: Is given a line at each stage.
        inputs: The varIDs that become ports, each with an actuator.
    """
    require_identifier(name)
    targets, decks = resolve(platforms), (Deck(aero), Deck(prop) if prop else None, Deck(inertia))
    for deck in filter(None, decks):
        deck.require_passed(deck.check())
    choices = {
        key: choice if isinstance(choice, str) else float(choice) for key, choice in (bind or {}).items()
    }
    try:
        system = aircraft(name, *decks, choices, inputs=inputs)
        model = model_of(_assembled(system, defaults or {}))
    except ModelError as error:  # no line of Python is to blame
        raise AetherionError(error.cause) from None
    report(_default_flight(system))
    compile_all([model], targets, report)
    return write_archive(Path(out, f"{name}.fmu"), archive.standalone(model, targets), report)
