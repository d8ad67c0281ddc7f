"""Reads a CSV sounding as the values of a vehicle's wind.profile.* parameters."""

import heapq
import logging
import re
from array import array
from pathlib import Path

import numpy as np

from aetherion_core import units
from aetherion_core.environment.intensity import MOST_WIND_LEVELS
from aetherion_core.errors import AetherionError
from aetherion_core.studies.scenario.csv_table import CsvTable
from aetherion_core.studies.scenario.table_header import Header, name_and_unit, possible_headers

# Each quantity: its unit, its range in that unit, and its names. u and v are the meteorologists'.
_QUANTITIES = {
    "altitude": ("m", -5e3, 1e6, r"(geo(potential|metric) )?(alt(itude)?|height|hght|h|z)( a?msl)?"),
    "north": ("m/s", -500.0, 500.0, r"(v ?)?north(ward)?|v"),
    "east": ("m/s", -500.0, 500.0, r"(v ?)?east(ward)?|u"),
    "speed": ("m/s", 0.0, 500.0, r"speed|spee?d|wspd|sknt"),
    "direction": ("deg", -360.0, 360.0, r"dir(ection)?( from)?|from|drct|wdir"),
}
_OWN_UNITS = {"sknt": "kt"}
_SUFFIX = re.compile(
    r"(.+?)[ _/,]+(k?m|ft|feet|m[_/]s|mps|km[_/]h|ft[_/]s|fps|kts?|knots?|rad|deg(?:rees?)?)", re.I
)
_WANTED = "altitude, and either north and east or speed and direction, each with its unit, as in alt_m"


def _column(heading: str) -> tuple[str, str]:
    """The quantity, if it is one of ours, and its unit."""
    name, unit = name_and_unit(heading)
    if suffixed := _SUFFIX.fullmatch(name):
        name, unit = suffixed[1], unit or suffixed[2]
    plain = " ".join(word for word in re.split(r"[ _.]+", name.lower()) if word not in ("wind", "profile"))
    found = (quantity for quantity, (*_, names) in _QUANTITIES.items() if re.fullmatch(names, plain))
    return next(found, ""), unit or _OWN_UNITS.get(plain, "")


def _find_header(lines: list[str]) -> Header | None:
    for number, separator, cells in possible_headers(lines):
        columns = list(map(_column, cells))
        names = [name for name, _ in columns]
        for wanted in ({"altitude", "north", "east"}, {"altitude", "speed", "direction"}):
            if wanted <= set(names) and (separator != " " or all(names) or "".join(cells).isupper()):
                is_named = (position == 0 or cell.strip() for position, cell in enumerate(cells))
                others = frozenset(p for p, has in enumerate(is_named) if has and names[p] not in wanted)
                return Header(
                    number, separator, names, [u for _, u in columns], names.index("altitude"), others
                )
    return None


def _columns(table: CsvTable) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The rows' lines, and each quantity in its own unit."""
    values = array("d")
    for line, row in table.numbers(has_gaps=True):
        values.extend([line, *row])
    lines, *given = np.frombuffer(values).reshape(-1, 1 + len(table.names)).T
    columns = {}
    for name, unit, column in zip(table.names, table.units, given, strict=True):
        own_unit, lowest, highest, _ = _QUANTITIES[name]
        if not unit and name != "direction":
            raise table.fault(table.header_line, f"{name} has no unit. Write it as {name} [{own_unit}].")
        try:
            columns[name] = units.convert(column, unit.lower() or own_unit, own_unit)
        except AetherionError as error:
            raise table.fault(table.header_line, f"{name} is in {unit}: {error}.") from None
        for bad in np.flatnonzero((columns[name] < lowest) | (columns[name] > highest) | (column == -999.0)):
            cause = (
                f"{name} cannot be {column[bad]:g} {unit}. If that marks a gap, leave the wind's cells empty."
            )
            raise table.fault(int(lines[bad]), cause)
    return lines, columns


def _thinned(altitudes_m: np.ndarray, winds_m_s: np.ndarray) -> tuple[list[int], float]:
    """The levels that matter most, by Douglas and Peucker's method, and the greatest error that is left."""

    def worst(first: int, last: int) -> tuple[float, int, int, int]:
        ends, between = [first, last], slice(first, last + 1)
        errors = np.abs(
            winds_m_s[between] - np.interp(altitudes_m[between], altitudes_m[ends], winds_m_s[ends])
        )
        return -errors.max(), first, first + int(errors.argmax()), last

    kept, pieces = {0, len(altitudes_m) - 1}, [worst(0, len(altitudes_m) - 1)]
    while len(kept) < MOST_WIND_LEVELS and pieces[0][0] < -1e-9:
        _, first, middle, last = heapq.heappop(pieces)
        kept.add(middle)
        heapq.heappush(pieces, worst(first, middle))
        heapq.heappush(pieces, worst(middle, last))
    return sorted(kept), -pieces[0][0]


def read_sounding(path: Path) -> dict[str, float]:
    table = CsvTable(path, _find_header, _WANTED)
    lines, columns = _columns(table)
    if "speed" in columns:  # as complex numbers, north + i east
        winds_m_s = -columns["speed"] * np.exp(1j * np.radians(columns["direction"]))
    else:
        winds_m_s = columns["north"] + 1j * columns["east"]
    altitudes_m, first, level = np.unique(columns["altitude"], return_index=True, return_inverse=True)
    for row in np.flatnonzero(winds_m_s != winds_m_s[first][level]):
        raise table.fault(
            int(lines[row]), f"line {lines[first[level[row]]]:.0f} has another wind at this altitude."
        )
    winds_m_s = winds_m_s[first]
    if len(altitudes_m) > MOST_WIND_LEVELS:
        kept, error_m_s = _thinned(altitudes_m, winds_m_s)
        logging.getLogger("aetherion").warning(
            f"{path} has {len(altitudes_m):,} levels. The {len(kept)} that are kept follow it to within "
            f"{error_m_s:.2g} m/s."
        )
        altitudes_m, winds_m_s = altitudes_m[kept], winds_m_s[kept]
    profile = {"alt_m": altitudes_m, "north_mps": winds_m_s.real, "east_mps": winds_m_s.imag}
    values = {
        f"wind.profile.{name}[{n}]": float(v)
        for name, column in profile.items()
        for n, v in enumerate(column)
    }
    return {"wind.profile.levels": float(len(altitudes_m)), **values}
