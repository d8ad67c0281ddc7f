"""Writes results as CSV or Parquet."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from aetherion_core.errors import AetherionError
from aetherion_core.files import replacing

TABLE_SUFFIXES = (".csv", ".parquet")
FIGURE_SUFFIXES = (".png", ".svg", ".pdf")


def require_suffix(path: Path | None, suffixes: tuple[str, ...]) -> None:
    """Call this before the work, so that a slip in a name costs no result."""
    if path is None:
        return
    if path.suffix.lower() not in suffixes or path.is_dir():
        raise AetherionError(f"Cannot write {path}: give a file name that ends in {' or '.join(suffixes)}.")
    path.parent.mkdir(parents=True, exist_ok=True)


def _as_text(text: str) -> str:
    """A spreadsheet would run such a cell as a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text


def _for_csv(column: pd.Series) -> pa.Array:
    if column.dtype == bool:
        return pa.array(column.astype("int8"))
    return pa.array(column if column.dtype.kind in "iuf" else column.map(_as_text))


def write_table(table: pd.DataFrame, path: Path) -> None:
    require_suffix(path, TABLE_SUFFIXES)
    with replacing(path) as draft:
        if path.suffix.lower() == ".parquet":
            table.to_parquet(draft, index=False)
            return
        columns = [_for_csv(column) for _, column in table.items()]
        pyarrow.csv.write_csv(pa.table(columns, names=list(map(_as_text, table.columns))), draft)
