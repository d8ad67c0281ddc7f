"""The header of a CSV table: its separator, its columns' names and their units."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from aetherion_core import units
from aetherion_core.errors import AetherionError

TIME = "time"
_DASH = "-"  # as a unit: none is given, or the number is a plain ratio
SECONDS_IN = {
    **dict.fromkeys(("", _DASH, "s", "sec", "secs", "second", "seconds"), 1.0),
    **dict.fromkeys(("ms", "msec", "milliseconds"), 1e-3),
    **dict.fromkeys(("us", "\N{MICRO SIGN}s", "usec", "microseconds"), 1e-6),
    **dict.fromkeys(("min", "minutes"), 60.0),
    **dict.fromkeys(("h", "hr", "hours"), 3600.0),
}
_MOST_TITLE_LINES = 50
_TIME_NAME = re.compile(r"(?:t|time)(?:[ _/,]+(\w+))?", re.IGNORECASE)
_NOTES_NAME = re.compile(r"(note|remark|comment|description)s?", re.IGNORECASE)
_INDEX_NAME = re.compile(r"|#|index|Unnamed: \d+", re.IGNORECASE)
_ELEMENT = re.compile(r"\S+\[\d+(,\d+)?\]")  # of a vector: the brackets hold no unit
_WITH_UNIT = re.compile(r"((?!der\().*?)[ _]*[(\[]([^()\[\]]*)[)\]]")


@dataclass(frozen=True)
class Header:
    line: int
    separator: str
    names: list[str]  # empty for a column without one
    units: list[str]  # empty where none is given
    key: int  # the column that the others are a function of
    passed_over: frozenset[int]


def name_and_unit(heading: str) -> tuple[str, str]:
    """Of `ctrl.el_deg [rad]`, or `ctrl.el_deg (rad)`. The unit is empty if there is none."""
    match = None if _ELEMENT.fullmatch(heading.strip()) else _WITH_UNIT.fullmatch(heading.strip())
    return (match[1], match[2].strip()) if match else (heading.strip(), "")


def in_port_unit(values: Any, unit: str, variable: Any) -> Any:
    """A column in the unit of its port, one of FMPy's variables."""
    if unit == _DASH and variable.unit == "%":
        raise AetherionError(f"The table of inputs gives {variable.name} in '-'. Write % or frac.")
    if unit in ("", _DASH):
        return values
    spelt = "nd" if unit == "1" else unit
    try:
        return units.convert(values, spelt if units.parse(spelt) else spelt.lower(), variable.unit or "nd")
    except AetherionError as error:
        raise AetherionError(f"The table of inputs gives {variable.name} in {unit}: {error}.") from None


def cells_of(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _column(heading: str) -> tuple[str, str]:
    name, unit = name_and_unit(heading)
    time = _TIME_NAME.fullmatch(name)
    if time and not (time[1] and unit) and (time[1] or "").lower() in SECONDS_IN:
        return TIME, time[1] or unit
    return name, unit


def _is_passed_over(position: int, name: str) -> bool:
    """Notes, and the row numbers that pandas and R put first."""
    return bool(_NOTES_NAME.fullmatch(name) or ((name or position == 0) and _INDEX_NAME.fullmatch(name)))


def possible_headers(lines: list[str]) -> Iterator[tuple[int, str, list[str]]]:
    """A line's number, a separator, and the cells that it gives."""
    for number, line in enumerate(lines[:_MOST_TITLE_LINES], start=1):
        for separator in ",;\t| ":
            yield number, separator, cells_of(line.lstrip("#"), separator)


def find_header(lines: list[str]) -> Header | None:
    """The first line that names the time and another column."""
    for number, separator, cells in possible_headers(lines):
        columns = list(map(_column, cells))
        names = [name for name, _ in columns]
        others = [name for name in names if name not in (TIME, "") and not _NOTES_NAME.fullmatch(name)]
        is_prose = separator == " " and not (others and all("." in name for name in others))
        if TIME in names and sum(map(bool, names)) > 1 and not is_prose:
            passed_over = frozenset(p for p, name in enumerate(names) if _is_passed_over(p, name))
            units_given = [unit for _, unit in columns]
            return Header(number, separator, names, units_given, names.index(TIME), passed_over)
    return None
