"""Reads a CSV file of inputs over time, as people and spreadsheets save it."""

import csv
import math
import re
from array import array
from pathlib import Path

import numpy as np

from aetherion_core.errors import AetherionError

MAX_FILE_BYTES = 256 * 2**20
_MOST_TITLE_LINES = 50
_TIME_HEADER = re.compile(r"t|time(_s| ?[(\[]s[)\]])?", re.IGNORECASE)
_NOTES_HEADER = re.compile(r"(note|remark|comment|description)s?", re.IGNORECASE)
_COMMENT = re.compile(r"\s*#(?!N/A|[A-Z/0_]+[!?]|###)")  # but not a spreadsheet's #REF! or ####
_THOUSANDS_OR_DECIMAL = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


def read_inputs(path: Path) -> dict[str, np.ndarray]:
    """The columns by name. The time column is called "time"."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise AetherionError(f"{path} is over the limit of {MAX_FILE_BYTES // 2**20} MiB.")
        return _Reader(path, path.read_text(encoding="utf-8-sig").split("\n")).columns()
    except UnicodeDecodeError:
        raise AetherionError(f"{path} is not UTF-8 text. Save it as CSV UTF-8.") from None
    except (FileNotFoundError, csv.Error) as error:
        raise AetherionError(f"Cannot read {path}: {getattr(error, 'strerror', error)}") from None


class _Reader:
    def __init__(self, path: Path, lines: list[str]) -> None:
        self._path, self._lines = path, lines
        self._header_line, self._separator, self._names = self._find_header()
        self._first_cell_with: dict[str, tuple[int, str]] = {}

    def _fault(self, line: int, cause: str) -> AetherionError:
        return AetherionError(f"{self._path}:{line}: {cause}")

    def _find_header(self) -> tuple[int, str, list[str]]:
        for number, line in enumerate(self._lines[:_MOST_TITLE_LINES], start=1):
            for separator in ",;\t| ":
                cells = next(csv.reader([line.lstrip("#")], delimiter=separator, skipinitialspace=True), [])
                names = ["time" if _TIME_HEADER.fullmatch(cell.strip()) else cell.strip() for cell in cells]
                is_prose = separator == " " and not all(
                    "." in name for name in names if name not in ("time", "")
                )
                if "time" in names and sum(map(bool, names)) > 1 and not is_prose:
                    return number, separator, names
        raise self._fault(
            1, "no header row with a column named time and one for each input, such as ctrl.el_deg."
        )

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
        named = {name.lower(): position for position, name in enumerate(self._names) if name}
        if len(named) != sum(map(bool, self._names)):
            raise self._fault(self._header_line, "two columns have the same name.")
        columns = {
            position: array("d") for name, position in named.items() if not _NOTES_HEADER.fullmatch(name)
        }
        times = columns[named["time"]]
        rows = csv.reader(self._lines[self._header_line :], delimiter=self._separator, skipinitialspace=True)
        for row in rows:
            line = self._header_line + rows.line_num
            if not "".join(row).strip() or _COMMENT.match(row[0]):
                continue
            if any(cell.strip() for position, cell in enumerate(row) if position not in named.values()):
                raise self._fault(
                    line, "a value stands in a column that has no name. Is a decimal comma the cause?"
                )
            for position, column in columns.items():
                column.append(
                    self._number(line, self._names[position], row[position] if position < len(row) else "")
                )
            if len(times) > 1 and times[-1] < times[-2]:
                raise self._fault(line, f"time goes back from {times[-2]:g} to {times[-1]:g}.")
        if not times:
            raise self._fault(self._header_line, "there are no rows below the header.")
        self._refuse_unclear_commas()
        return {self._names[position]: np.array(column) for position, column in columns.items()}
