"""Reads a CSV file of inputs over time."""

import math
from array import array
from pathlib import Path

import numpy as np

from aetherion_core.studies.scenario.csv_table import CsvTable
from aetherion_core.studies.scenario.table_header import SECONDS_IN, TIME, find_header


def read_inputs(path: Path) -> dict[str, np.ndarray]:
    """The columns by name, with " [unit]" where the table gives one. The time is "time", in seconds."""
    table = CsvTable(path, find_header, "a column named time and one for each input, such as ctrl.el_deg")
    if len(table.names) < 2:
        raise table.fault(table.header_line, "no column names an input, such as ctrl.el_deg.")
    values, at, last = array("d"), table.names.index(TIME), -math.inf
    for line, row in table.numbers():
        if row[at] < last:
            raise table.fault(line, f"time goes back from {last:g} to {row[at]:g}.")
        values.extend(row)
        last = row[at]
    if table.units[at].lower() not in SECONDS_IN:
        raise table.fault(table.header_line, f"time is in {table.units[at]}. Give it in s, ms, us, min or h.")
    columns = np.frombuffer(values).reshape(-1, len(table.names)).T
    inputs = {TIME: columns[at] * SECONDS_IN[table.units[at].lower()]}
    for name, unit, column in zip(table.names, table.units, columns, strict=True):
        if name != TIME:
            inputs[f"{name} [{unit}]" if unit else name] = column.copy()
    return inputs
