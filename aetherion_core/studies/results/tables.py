"""Writes results as CSV or Parquet, or for other tools."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from aetherion_core.errors import AetherionError
from aetherion_core.files import Location, replacing, require_suffix
from aetherion_core.studies.results import exports

TABLE_SUFFIXES = (".csv", ".parquet", ".mat")
FLIGHT_SUFFIXES = (*TABLE_SUFFIXES, ".acmi")
FIGURE_SUFFIXES = (".png", ".svg", ".pdf")
JUNIT_SUFFIXES = (".xml",)
PAGE_SUFFIXES = (".html", ".htm")


def _as_text(text: str) -> str:
    """A spreadsheet would run such a cell as a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text


def _for_csv(column: pd.Series) -> pa.Array:
    if column.dtype == bool:
        return pa.array(column.astype("int8"))
    return pa.array(column if column.dtype.kind in "iuf" else column.map(_as_text))


def _first_time_s(path: Path) -> float:
    if path.suffix.lower() == ".csv":
        return float(pd.read_csv(path, usecols=["time"], nrows=1)["time"].iloc[0])
    if path.suffix.lower() == ".parquet":
        return float(pd.read_parquet(path, columns=["time"])["time"].iloc[0])
    return exports.first_time_s(path)


def require_no_rows_before(path: Path, time_s: float) -> None:
    """A resumed run has no rows before its checkpoint, so it must not replace a result that has."""
    try:
        first_s = _first_time_s(path)
    except OSError, ValueError, LookupError:  # it is no result
        return
    if first_s < round(time_s, 10):
        raise AetherionError(
            f"Cannot write {path}: it has the rows from {first_s:g} s to the checkpoint at {time_s:g} s, "
            "which this run does not fly again. Name another file."
        )


def _write_csv(table: pd.DataFrame, path: Path) -> None:
    columns = [_for_csv(column) for _, column in table.items()]
    pyarrow.csv.write_csv(pa.table(columns, names=list(map(_as_text, table.columns))), path)


def _write_parquet(table: pd.DataFrame, path: Path) -> None:
    table.to_parquet(path, index=False)


def write_table(table: pd.DataFrame, path: Location) -> None:
    """Write a result in the format that its suffix names.

    Args:
        table: What `run` gave, or any other table.
        path: A .csv, .parquet or .mat file; or for a flight, .acmi.
    """
    require_suffix(path, FLIGHT_SUFFIXES)
    writers = (_write_csv, _write_parquet, exports.write_mat, exports.write_acmi)
    with replacing(Path(path)) as draft:
        writers[FLIGHT_SUFFIXES.index(Path(path).suffix.lower())](table, draft)
