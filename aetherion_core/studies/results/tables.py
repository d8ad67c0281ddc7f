"""Writes results as CSV or Parquet."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from aetherion_core.errors import AetherionError
from aetherion_core.files import replacing, require_suffix

TABLE_SUFFIXES = (".csv", ".parquet")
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


def require_no_rows_before(path: Path, time_s: float) -> None:
    """A resumed run has no rows before its checkpoint, so it must not replace a result that has."""
    try:
        is_csv = path.suffix.lower() == ".csv"
        times = (
            pd.read_csv(path, usecols=["time"], nrows=1)
            if is_csv
            else pd.read_parquet(path, columns=["time"])
        )
        first_s = float(times["time"].iloc[0])
    except (OSError, ValueError, LookupError):  # it is no result
        return
    if first_s < round(time_s, 10):
        raise AetherionError(
            f"Cannot write {path}: it has the rows from {first_s:g} s to the checkpoint at {time_s:g} s, "
            "which this run does not fly again. Name another file."
        )


def write_table(table: pd.DataFrame, path: Path) -> None:
    require_suffix(path, TABLE_SUFFIXES)
    with replacing(path) as draft:
        if path.suffix.lower() == ".parquet":
            table.to_parquet(draft, index=False)
            return
        columns = [_for_csv(column) for _, column in table.items()]
        pyarrow.csv.write_csv(pa.table(columns, names=list(map(_as_text, table.columns))), draft)
