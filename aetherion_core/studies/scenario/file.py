"""Reads scenarios from TOML files. NASA's cases are such files too."""

import tomllib
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any

from aetherion_core.errors import AetherionError, suggestion
from aetherion_core.files import Location
from aetherion_core.studies.fmu import given_once, match_name
from aetherion_core.studies.models import BUILT_IN, is_file
from aetherion_core.studies.scenario.definition import (
    DISTRIBUTIONS,
    INTERPOLATIONS,
    TIMING_KEYS,
    Command,
    Dispersion,
    Scenario,
)
from aetherion_core.studies.scenario.input_table import read_inputs
from aetherion_core.studies.scenario.requirements import Requirement, Stop
from aetherion_core.studies.scenario.sounding import read_sounding

type ScenarioSource = Scenario | Location

FORMAT_VERSION = 1
MAX_FILE_BYTES = 4 * 2**20
NASA_FOLDER = Path(__file__).with_name("nasa")
NASA_CASES = {
    path.stem: path
    for path in sorted(
        NASA_FOLDER.glob("*.toml"), key=lambda path: (float(path.stem.split("-")[1]), path.stem)
    )
}

_NUMBER_KEYS = (*TIMING_KEYS, "track_course_deg", "allowed_share", "timeout_s")
_KEYS = (
    "format",
    "model",
    *_NUMBER_KEYS,
    "parameters",
    "commands",
    "inputs",
    "interpolation",
    "outputs",
    "dispersions",
    "expect_ground",
    "sounding",
    "controller",
    "wiring",
    "requirements",
    "stops",
)
_TYPE_NAMES = {str: "text in quotes", list: "a list", dict: "a table", bool: "true or false"}


def load_scenario(source: ScenarioSource) -> Scenario:
    """Read a scenario, with its table of inputs.

    Args:
        source: The path of a TOML file, or a built-in name such as "nasa-13.3". A Scenario is returned as is.
    """
    if isinstance(source, Scenario):
        return source
    path = NASA_CASES.get(str(source).lower(), Path(source))
    if not path.is_file():
        hint = "" if path.suffix == ".toml" else suggestion(str(source), NASA_CASES)
        raise AetherionError(f"{source} is neither a file nor a built-in scenario.{hint}")
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise AetherionError(
                f"over the limit of {MAX_FILE_BYTES // 2**20} MiB. Put long inputs in a CSV file."
            )
        return _scenario(path, tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except UnicodeDecodeError:
        raise AetherionError(f"{path}: not UTF-8 text. Save it as UTF-8.") from None
    except RecursionError:
        raise AetherionError(f"{path}: the tables are nested too deeply.") from None
    except (tomllib.TOMLDecodeError, AetherionError) as error:
        raise AetherionError(f"{path}: {error}") from None


def _typed(name: str, value: Any, kind: type) -> Any:
    if not isinstance(value, kind):
        raise AetherionError(f"{name} must be {_TYPE_NAMES[kind]}, not {value!r:.60}.")
    return value


def _number(name: str, value: Any) -> float:
    if not isinstance(value, int | float) or not abs(value) < 1e300:
        raise AetherionError(f"{name} must be a finite number, without quotes, not {value!r:.60}.")
    return float(value)


def _flattened(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """TOML reads an unquoted `turb.seed` as a table within a table."""
    for key, value in table.items():
        if isinstance(value, dict) and value:
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _command(table: Any) -> Command:
    pairs = _flattened(_typed("a command", table, dict))
    values = given_once(
        (key.lower() if key.lower() in ("time_s", "relative") else key, value) for key, value in pairs
    )
    if "time_s" not in values:
        raise AetherionError(
            f"a command needs time_s, and this one has only {', '.join(values) or 'nothing'}."
        )
    time_s = _number("time_s", values.pop("time_s"))
    relative = _typed("relative", values.pop("relative", False), bool)
    if not values:
        raise AetherionError(f"the command at time_s = {time_s:g} sets no port.")
    return Command(time_s, {name: _number(name, value) for name, value in values.items()}, relative)


def _dispersion(key: str, numbers: Any) -> tuple[str, Dispersion]:
    name, _, kind = key.rpartition(".")
    if not name or not isinstance(numbers, list):
        raise AetherionError(f"write the dispersion of {key} like {{ normal = [mean, sigma] }}.")
    return name, Dispersion(
        match_name(kind, DISTRIBUTIONS, "distribution"), tuple(_number(key, n) for n in numbers)
    )


def _checks(given: dict[str, Any], key: str, kind: Any) -> tuple[Any, ...]:
    """The requirements, or the stops."""
    types: dict[str, Any] = {field.name: field.type for field in fields(kind)}
    checks = []
    for table in _typed(f"[[{key}]]", given.get(key, []), list):
        values = given_once(
            (match_name(k, types, f"key of [[{key}]]:"), v) for k, v in _typed(key, table, dict).items()
        )
        if "port" not in values:
            raise AetherionError(f'each of [[{key}]] needs a port, as in port = "out.alt_m".')
        checks.append(
            kind(
                **{
                    k: _typed(k, v, types[k]) if types[k] in (str, bool) else _number(k, v)
                    for k, v in values.items()
                }
            )
        )
    return tuple(checks)


def _located(path: Path, key: str, given: dict[str, Any]) -> str:
    name = _typed(key, given.get(key, ""), str).strip()
    return str((path.parent / name).absolute()) if is_file(name) else name


def _scenario(path: Path, document: dict[str, Any]) -> Scenario:
    given = given_once((match_name(key, _KEYS, "key"), value) for key, value in document.items())
    if given.get("format", FORMAT_VERSION) != FORMAT_VERSION:
        raise AetherionError(f"format {given['format']!r} is not one that this release reads.")
    parameters = given_once(_flattened(_typed("parameters", given.get("parameters", {}), dict)))
    wiring = given_once(_flattened(_typed("wiring", given.get("wiring", {}), dict)))
    for misplaced in (parameters.keys() | wiring.keys() - {"inputs", "outputs"}) & set(_KEYS):
        raise AetherionError(f"{misplaced} must stand above the first [table].")
    if "model" not in given:
        raise AetherionError('the key "model" is missing. Write, for example, model = "F16Plant".')
    dispersions = _flattened(_typed("dispersions", given.get("dispersions", {}), dict))
    interpolation = _typed("interpolation", given.get("interpolation", "linear"), str)
    if "interpolation" in given and "inputs" not in given:
        raise AetherionError(
            "interpolation cannot take effect: it is of a table of inputs, and commands hold."
        )
    inputs_file = path.parent / _typed("inputs", given["inputs"], str) if "inputs" in given else None
    sounding_file = path.parent / _typed("sounding", given["sounding"], str) if "sounding" in given else None
    parameters = given_once(
        [*parameters.items(), *(read_sounding(sounding_file) if sounding_file else {}).items()]
    )
    numbers: dict[str, Any] = {key: _number(key, given[key]) for key in _NUMBER_KEYS if key in given}
    return Scenario(
        model=_located(path, "model", given) or match_name("", BUILT_IN, "model"),
        controller=_located(path, "controller", given),
        wiring={target: _typed(f"the wire to {target}", source, str) for target, source in wiring.items()},
        requirements=_checks(given, "requirements", Requirement),
        stops=_checks(given, "stops", Stop),
        name=path.stem,
        source_file=str(path),
        parameters={name: _number(name, value) for name, value in parameters.items()},
        commands=tuple(map(_command, _typed("commands", given.get("commands", []), list))),
        inputs=read_inputs(inputs_file) if inputs_file else {},
        inputs_file=str(inputs_file or ""),
        sounding_file=str(sounding_file or ""),
        interpolation=match_name(interpolation, INTERPOLATIONS, "interpolation"),
        outputs=tuple(
            _typed("an output", name, str) for name in _typed("outputs", given.get("outputs", []), list)
        ),
        dispersions=given_once(_dispersion(key, numbers) for key, numbers in dispersions),
        expect_ground=_typed("expect_ground", given.get("expect_ground", False), bool),
        **numbers,
    )
