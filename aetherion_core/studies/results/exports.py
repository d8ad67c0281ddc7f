"""Results for other tools: MATLAB's .mat, and Tacview's .acmi."""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from aetherion_core.errors import AetherionError

_PLACE = ("out.lon_deg", "out.lat_deg", "out.alt_m")
_ATTITUDE = ("out.roll_rad", "out.pitch_rad", "out.yaw_rad")
_PROPERTIES = {"TAS": "out.vt_m_s", "Mach": "out.mach", "AOA": "out.alpha_deg", "AOS": "out.beta_deg"}
_LONGEST_MATLAB_NAME = 63
_SHORTEST_FRAME_S = 0.01


def _identifier(text: str) -> str:
    name = re.sub(r"\W+", "_", text, flags=re.ASCII).strip("_")
    return (name if name[:1].isalpha() else f"x{name}")[: _LONGEST_MATLAB_NAME - 4]


def _path_of(name: str) -> list[str]:
    return [name] if " " in name else name.split(".")  # a requirement's label is no port


def write_mat(table: pd.DataFrame, path: Path) -> None:
    """A column vector for each column. Dots make structs, so that `out.alt_m` is MATLAB's name for it too."""
    from scipy.io import savemat  # slow to import

    variables: dict[str, Any] = {}
    for name, column in sorted(table.items(), key=lambda item: -len(_path_of(item[0]))):
        *groups, last = map(_identifier, _path_of(name))
        place = variables
        for group in groups:
            place = place.setdefault(group, {})
        free = next(n for n in (last, *(f"{last}_{k}" for k in range(2, len(place) + 2))) if n not in place)
        place[free] = column.to_numpy(None if column.dtype.kind in "biuf" else object)
    with path.open("wb") as file:
        savemat(file, variables, long_field_names=True, oned_as="column")


def require_track(columns: Collection[str]) -> None:
    if missing := [name for name in ("time", *_PLACE) if name not in columns]:
        raise AetherionError(f"An .acmi file is of a flight, and needs the outputs {', '.join(missing)}.")


def _escaped(text: str) -> str:
    """A comma would start another property, and a line's end another object."""
    return "".join(c if c.isprintable() and c != "\\" else " " for c in text).replace(",", "\\,")


def write_acmi(rows: pd.DataFrame, path: Path) -> None:
    """Tacview's format 2.2, at up to 100 frames a second."""
    require_track(rows.columns)
    frames = np.floor(rows["time"].to_numpy() / _SHORTEST_FRAME_S + 1e-6)
    shown = rows[(np.diff(frames, prepend=-1.0) > 0.0) | (np.arange(len(rows)) == len(rows) - 1)]
    columns, line = [shown[name] for name in ("time", *_PLACE)], "#%.10g\n1,T=%.8f|%.8f|%.3f"
    if all(name in rows for name in _ATTITUDE):
        columns, line = columns + [np.degrees(shown[name]) for name in _ATTITUDE], line + "|%.3f" * 3
    for label, name in _PROPERTIES.items():
        if name in rows:
            columns, line = [*columns, shown[name]], f"{line},{label}=%.5g"
    model, title = (_escaped(rows.attrs.get(key, "")) for key in ("model", "scenario"))
    kind = "Weapon+Missile" if "out.mdot_kgs" in rows or "Rocket" in model else "Air+FixedWing"
    values = np.column_stack(columns)
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write("FileType=text/acmi/tacview\nFileVersion=2.2\n")
        file.write(f"0,ReferenceTime=2000-06-21T16:00:00Z,DataSource=Aetherion FMUs,Title={title}\n")
        file.write(
            line % tuple(values[0])
            + f",Name={'F-16C' if 'F16' in model else model},Type={kind},Pilot={model}\n"
        )
        np.savetxt(file, values[1:], line)


def first_time_s(path: Path) -> float:
    if path.suffix.lower() == ".acmi":
        with path.open(encoding="utf-8") as file:
            return float(next((line[1:] for line in file if line.startswith("#")), "no time"))
    from scipy.io import matlab  # slow to import

    try:
        return float(matlab.loadmat(path, variable_names=["time"])["time"][0, 0])
    except matlab.MatReadError as error:
        raise ValueError(error) from None
