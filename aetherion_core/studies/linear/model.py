"""The linear model about a trim, from the FMU's directional derivatives, and its modes."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from aetherion_core.errors import AetherionError
from aetherion_core.files import Location, replacing, require_suffix
from aetherion_core.studies.linear.trimming import open_aircraft, trim_of

MODEL_SUFFIXES = (".json", ".mat", ".npz")
# Each textbook state: the output that measures it, that output's scale, and the mode that it belongs to.
_STATES = {
    "vt_m_s": ("out.vt_m_s", 1.0, "phugoid"),
    "alpha_rad": ("out.alpha_deg", math.radians(1.0), "short period"),
    "q_rad_s": ("out.q_rad_s", 1.0, "short period"),
    "theta_rad": ("out.pitch_rad", 1.0, "phugoid"),
    "alt_m": ("out.alt_m", 1.0, "height"),
    "beta_rad": ("out.beta_deg", math.radians(1.0), "Dutch roll"),
    "phi_rad": ("out.roll_rad", 1.0, "spiral"),
    "p_rad_s": ("out.p_rad_s", 1.0, "roll"),
    "r_rad_s": ("out.r_rad_s", 1.0, "Dutch roll"),
    "psi_rad": ("out.yaw_rad", 1.0, "heading"),
}
_MODE_ORDER = ("short period", "phugoid", "Dutch roll", "roll", "spiral", "height", "heading")
_POSITION = ("state.lat_rad", "state.lon_rad")  # left out: the flight barely depends on them
_HIGHEST_LATITUDE_DEG = 89.0


@dataclass(frozen=True)
class LinearModel:
    """dx/dt = A x + B u and y = C x + D u, for departures from the trim, in the names' units."""

    A: np.ndarray
    B: np.ndarray
    C: np.ndarray
    D: np.ndarray
    states: list[str]
    inputs: list[str]
    outputs: list[str]
    trim: pd.Series

    @property
    def modes(self) -> pd.DataFrame:
        """A row for each real root or complex pair, named for the states that take most part in it."""
        from scipy.optimize import linear_sum_assignment  # slow to import

        roots, vectors = np.linalg.eig(self.A)
        participation = np.abs(vectors.T * np.linalg.inv(vectors))
        _, owners = linear_sum_assignment(
            participation / participation.sum(axis=1, keepdims=True), maximize=True
        )
        rows = []
        for root in roots[roots.imag >= 0.0]:
            names = {
                _STATES[self.states[s]][2]
                for r, s in zip(roots, owners, strict=True)
                if r in (root, root.conjugate())
            }
            # Nothing restores a heading. Its root is only the meridians' convergence.
            is_neutral = not root or names == {"heading"}
            rows.append({
                "mode": "-".join(sorted(names, key=_MODE_ORDER.index)),
                "real_1_s": root.real,
                "imag_rad_s": root.imag,
                "frequency_rad_s": abs(root),
                "damping": math.nan if is_neutral else -root.real / abs(root),
                "period_s": math.tau / root.imag if root.imag else math.nan,
                "time_constant_s": math.nan if is_neutral or not root.real else -1.0 / root.real,
            })  # fmt: skip
        return pd.DataFrame(sorted(rows, key=lambda row: _MODE_ORDER.index(row["mode"].partition("-")[0])))

    def _contents(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("A", "B", "C", "D", "states", "inputs", "outputs")}

    def to_json(self) -> str:
        modes = self.modes.astype(object).where(pd.notna, None).to_dict("records")
        contents = {name: np.asarray(value).tolist() for name, value in self._contents().items()}
        return json.dumps({**contents, "trim": self.trim.to_dict(), "modes": modes})

    def save(self, path: Location) -> None:
        """As .json, .mat or .npz."""
        require_suffix(Path(path), MODEL_SUFFIXES)
        suffix, contents = Path(path).suffix.lower(), self._contents()
        with replacing(Path(path)) as draft, draft.open("wb") as file:
            if suffix == ".json":
                file.write(self.to_json().encode())
            elif suffix == ".npz":
                np.savez(file, **contents)
            else:
                from scipy.io import savemat  # slow to import

                savemat(
                    file,
                    {name: np.array(v, object) if isinstance(v, list) else v for name, v in contents.items()},
                )


def linearize(overrides: Mapping[str, float] | None = None, model: str | Path = "F16Plant") -> LinearModel:
    """The linear model about the level-flight trim.

    Args:
        overrides: Values for parameters, such as vt0_fps and alt0_ft.
        model: "F16Plant", or the path of your own aircraft's FMU.
    """
    fmu = open_aircraft(model)
    states = [name for name in fmu.variables if name.startswith("state.") and name not in _POSITION]
    if not states:
        raise AetherionError(f"{fmu.name} has no derivatives. Linearise the plant itself, F16Plant.")
    instance = fmu.start(overrides or {})
    if abs(fmu.get(instance, ["lat0_deg"])["lat0_deg"]) > _HIGHEST_LATITUDE_DEG:
        raise AetherionError(
            f"Heading is no usable state near a pole. Keep lat0_deg within {_HIGHEST_LATITUDE_DEG:g}."
        )
    inputs, outputs = fmu.names("input"), [name for name in fmu.names("output") if name.startswith("out.")]
    unknowns = fmu.references([*(f"der({name})" for name in states), *outputs])
    jacobian = np.array(
        [instance.partial_derivatives(unknowns, known) for known in fmu.references(states + inputs)]
    ).T
    (a, b), (c, d) = (np.hsplit(rows, [len(states)]) for rows in np.vsplit(jacobian, [len(states)]))

    to_textbook = np.array([scale * c[outputs.index(output)] for output, scale, _ in _STATES.values()])
    from_textbook = np.linalg.inv(to_textbook)
    matrices = (to_textbook @ a @ from_textbook, to_textbook @ b, c @ from_textbook, d)
    return LinearModel(*matrices, list(_STATES), inputs, outputs, trim_of(fmu, instance))
