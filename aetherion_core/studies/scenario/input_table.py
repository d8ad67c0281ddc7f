"""Reads a CSV file of inputs over time, as people and spreadsheets save it."""

import csv
import io
import math
import re
from array import array
from collections.abc import Iterator
from pathlib import Path

import charset_normalizer
import numpy as np

from aetherion_core.errors import AetherionError
from aetherion_core.studies.scenario.table_header import SECONDS_IN, TIME, cells_of, find_header

MAX_FILE_BYTES = 256 * 2**20
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]
_COMMENT = re.compile(r"\s*#(?!N/A|[A-Z/0_]+[!?]|###)")  # but not a spreadsheet's #REF! or ####
_THOUSANDS_OR_DECIMAL = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_NUMERIC = re.compile(r"\s*[-+\N{MINUS SIGN}]?[.,]?\d[\d.,]*(e[-+]?\d+)?\s*", re.IGNORECASE)


def read_inputs(path: Path) -> dict[str, np.ndarray]:
    """The columns by name, with " [unit]" where the table gives one. The time is "time", in seconds."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise AetherionError(f"{path} is over the limit of {MAX_FILE_BYTES // 2**20} MiB.")
        # Columns of numbers are no language, so the encodings count in their order, and not by a sample.
        text = charset_normalizer.from_path(
            path, steps=1, chunk_size=1, threshold=math.inf, cp_isolation=_ENCODINGS
        ).best()
        return _Reader(path, list(io.StringIO(str(text), newline=None))).columns()
    except (FileNotFoundError, csv.Error) as error:
        raise AetherionError(f"Cannot read {path}: {getattr(error, 'strerror', error)}") from None


class _Reader:
    def __init__(self, path: Path, lines: list[str]) -> None:
        self._path, self._lines = path, lines
        if (header := find_header(lines)) is None:
            raise self._fault(
                1, "no header row with a column named time and one for each input, such as ctrl.el_deg."
            )
        self._header, self._names, self._units = header, header.names, list(header.units)
        self._passed_over = set(filter(header.is_passed_over, range(len(self._names))))
        self._read = [p for p, name in enumerate(self._names) if name and p not in self._passed_over]
        self._time = self._names.index(TIME)
        self._first_cell_with: dict[str, tuple[int, str]] = {}

    def _fault(self, line: int, cause: str) -> AetherionError:
        return AetherionError(f"{self._path}:{line}: {cause}")

    def _has_number(self, row: list[str]) -> bool:
        return any(_NUMERIC.fullmatch(row[position]) for position in self._read if position < len(row))

    def _is_comment(self, line: str) -> bool:
        """Where notes come first, a # may only be the start of one."""
        return bool(_COMMENT.match(line)) and not (
            0 in self._passed_over and self._has_number(cells_of(line, self._header.separator))
        )

    def _refuse_swallowed_rows(self, line: int, following: int, row: list[str]) -> None:
        """A note in quotes may have several lines, but must close, with no row's worth of numbers in it."""
        is_open = "".join(self._lines[line - 1 : following - 1]).count('"') % 2
        for cell in (cell for cell in row if "\n" in cell.rstrip()):
            pieces = cell.replace("\n", self._header.separator).split(self._header.separator)
            if is_open or sum(bool(_NUMERIC.fullmatch(p.strip('" '))) for p in pieces) >= len(self._read):
                raise self._fault(line, 'a quote (") opens here and takes in the rows below. Close it.')

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        """The rows that are not blank, as wide as the header or more, each with its first line's number."""
        lines = ("\n" if self._is_comment(line) else line for line in self._lines[self._header.line :])
        rows = csv.reader(lines, delimiter=self._header.separator, skipinitialspace=True)
        line = self._header.line + 1
        try:
            for row in rows:
                following = self._header.line + rows.line_num + 1
                if following > line + 1:
                    self._refuse_swallowed_rows(line, following, row)
                if "".join(row).strip() and (0 in self._passed_over or not _COMMENT.match(row[0])):
                    yield line, row + [""] * (len(self._names) - len(row))
                line = following
        except csv.Error as error:
            raise self._fault(line, f'{error}. Is a quote (") left open?') from None

    def _is_units(self, row: list[str]) -> bool:
        units = [row[position].strip(" ([])") for position in self._read]
        is_time_unit = row[self._time].strip(" ([])").lower() in SECONDS_IN
        return is_time_unit and any(units) and not self._has_number(row)

    def _adopt_units(self, line: int, row: list[str]) -> None:
        for position in self._read:
            above, unit = self._units[position], row[position].strip(" ([])")
            if above and unit and above.lower() != unit.lower():
                raise self._fault(line, f"{self._names[position]} is in {unit} here, but in {above} above.")
            self._units[position] = above or unit

    def _number(self, line: int, name: str, cell: str) -> float:
        text = cell.strip().replace("\N{MINUS SIGN}", "-")
        if "," in text:
            self._first_cell_with.setdefault(
                "doubt" if _THOUSANDS_OR_DECIMAL.fullmatch(text) else "comma", (line, text)
            )
        elif "." in text:
            self._first_cell_with.setdefault("point", (line, text))
        try:
            value = math.nan if "_" in text else float(text.replace(",", "."))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise self._fault(
                line, f"{name} is {repr(text[:40]) if text else 'empty'}, which is not a finite number."
            )
        return value

    def _refuse_unclear_commas(self) -> None:
        seen = self._first_cell_with
        if "point" in seen and (with_comma := seen.get("comma") or seen.get("doubt")):
            raise self._fault(
                with_comma[0],
                f"{with_comma[1]} has a comma, but {seen['point'][1]} a point. Use one decimal mark.",
            )
        if "doubt" in seen and "comma" not in seen:
            raise self._fault(
                seen["doubt"][0],
                f"{seen['doubt'][1]} may hold a decimal or a thousands comma. Use a decimal point.",
            )

    def columns(self) -> dict[str, np.ndarray]:
        if len({self._names[position].lower() for position in self._read}) != len(self._read):
            raise self._fault(self._header.line, "two columns have the same name.")
        if len(self._read) < 2:
            raise self._fault(self._header.line, "no column names an input, such as ctrl.el_deg.")
        columns = {position: array("d") for position in self._read}
        times, known = columns[self._time], {*self._read, *self._passed_over}
        for line, row in self._rows():
            if not times and self._is_units(row):
                self._adopt_units(line, row)
                continue
            if any(cell.strip() for position, cell in enumerate(row) if position not in known):
                raise self._fault(
                    line, "a value stands in a column that has no name. Is a decimal comma the cause?"
                )
            for position, column in columns.items():
                column.append(self._number(line, self._names[position], row[position]))
            if len(times) > 1 and times[-1] < times[-2]:
                raise self._fault(line, f"time goes back from {times[-2]:g} to {times[-1]:g}.")
        if not times:
            raise self._fault(self._header.line, "there are no rows below the header.")
        self._refuse_unclear_commas()
        time_unit = self._units[self._time]
        if time_unit.lower() not in SECONDS_IN:
            raise self._fault(self._header.line, f"time is in {time_unit}. Give it in s, ms, us, min or h.")
        table = {TIME: np.array(columns.pop(self._time)) * SECONDS_IN[time_unit.lower()]}
        for position, column in columns.items():
            name, unit = self._names[position], self._units[position]
            table[f"{name} [{unit}]" if unit else name] = np.array(column)
        return table
