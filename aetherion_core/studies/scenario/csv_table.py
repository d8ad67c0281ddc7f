"""Reads columns of numbers from a CSV file, as people and spreadsheets save it."""

import csv
import io
import math
import re
from collections.abc import Callable, Iterator
from pathlib import Path

import charset_normalizer

from aetherion_core import units
from aetherion_core.errors import AetherionError
from aetherion_core.studies.scenario.table_header import SECONDS_IN, Header, cells_of

MAX_FILE_BYTES = 256 * 2**20
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]
_GAPS = ("", "nan", "na", "n/a")
_COMMENT = re.compile(r"\s*#(?!N/A|[A-Z/0_]+[!?]|###)")  # but not a spreadsheet's #REF! or ####
_THOUSANDS_OR_DECIMAL = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_NUMERIC = re.compile(r"\s*[-+\N{MINUS SIGN}]?[.,]?\d[\d.,]*(e[-+]?\d+)?\s*", re.IGNORECASE)


class CsvTable:
    """`find_header` says which columns to read. If it finds none, `wanted` is said to be missing."""

    def __init__(self, path: Path, find_header: Callable[[list[str]], Header | None], wanted: str) -> None:
        self._path = path
        try:
            if path.stat().st_size > MAX_FILE_BYTES:
                raise AetherionError(f"{path} is over the limit of {MAX_FILE_BYTES // 2**20} MiB.")
            # Columns of numbers are no language, so the encodings count in their order, and not by a sample.
            text = charset_normalizer.from_path(
                path, steps=1, chunk_size=1, threshold=math.inf, cp_isolation=_ENCODINGS
            ).best()
            self._lines = list(io.StringIO(str(text), newline=None))
            header = find_header(self._lines)
        except (FileNotFoundError, csv.Error) as error:
            raise AetherionError(f"Cannot read {path}: {getattr(error, 'strerror', error)}") from None
        if header is None:
            raise self.fault(1, f"no header row with {wanted}.")
        self._header, self._names, self._units = header, header.names, list(header.units)
        self._passed_over = header.passed_over
        self._read = [p for p, name in enumerate(self._names) if name and p not in self._passed_over]
        self.names, self.header_line = [self._names[position] for position in self._read], header.line
        if len({name.lower() for name in self.names}) != len(self.names):
            raise self.fault(header.line, "two columns have the same name.")
        self._first_cell_with: dict[str, tuple[int, str]] = {}

    def fault(self, line: int, cause: str) -> AetherionError:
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
                raise self.fault(line, 'a quote (") opens here and takes in the rows below. Close it.')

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
            raise self.fault(line, f'{error}. Is a quote (") left open?') from None

    def _is_units(self, row: list[str]) -> bool:
        of_key = row[self._header.key].strip(" ([])").lower()
        is_unit = of_key in SECONDS_IN or units.parse(of_key) is not None
        return (
            is_unit
            and any(row[position].strip(" ([])") for position in self._read)
            and not self._has_number(row)
        )

    def _adopt_units(self, line: int, row: list[str]) -> None:
        for position in self._read:
            above, unit = self._units[position], row[position].strip(" ([])")
            is_same = above.lower() == unit.lower() or (units.parse(above) or above) == units.parse(unit)
            if above and unit and not is_same:
                raise self.fault(line, f"{self._names[position]} is in {unit} here, but in {above} above.")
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
            raise self.fault(
                line, f"{name} is {repr(text[:40]) if text else 'empty'}, which is not a finite number."
            )
        return value

    def _refuse_unclear_commas(self) -> None:
        seen = self._first_cell_with
        if "point" in seen and (with_comma := seen.get("comma") or seen.get("doubt")):
            raise self.fault(
                with_comma[0],
                f"{with_comma[1]} has a comma, but {seen['point'][1]} a point. Use one decimal mark.",
            )
        if "doubt" in seen and "comma" not in seen:
            raise self.fault(
                seen["doubt"][0],
                f"{seen['doubt'][1]} may hold a decimal or a thousands comma. Use a decimal point.",
            )

    @property
    def units(self) -> list[str]:
        """For each of `names`, once the rows have been read. Empty where none is given."""
        return [self._units[position] for position in self._read]

    def numbers(self, has_gaps: bool = False) -> Iterator[tuple[int, list[float]]]:
        """Each row's line, and its number for each of `names`. `has_gaps`: skip a row with only a key."""
        known, has_rows = {*self._read, *self._passed_over}, False
        others = [position for position in self._read if position != self._header.key]
        for line, row in self._rows():
            if not has_rows and self._is_units(row):
                self._adopt_units(line, row)
                continue
            if any(cell.strip() for position, cell in enumerate(row) if position not in known):
                raise self.fault(
                    line, "a value stands in a column that has no name. Is a decimal comma the cause?"
                )
            if has_gaps and self._header.separator == " " and not row[max(known)]:
                raise self.fault(
                    line, "a cell is missing, and spaces do not show which. Separate with commas."
                )
            if not has_gaps or any(row[position].strip().lower() not in _GAPS for position in others):
                has_rows = True
                yield line, [self._number(line, self._names[p], row[p]) for p in self._read]
        if not has_rows:
            raise self.fault(self._header.line, "there are no rows below the header.")
        self._refuse_unclear_commas()
