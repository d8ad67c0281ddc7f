"""The linear model about a trim, from the FMU's directional derivatives, and its modes."""

import json
import logging
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from aetherion_core.errors import AetherionError
from aetherion_core.files import Location, replacing, require_suffix
from aetherion_core.studies.linear import sampled
from aetherion_core.studies.linear.derivatives import POSITION, STATES, Derivatives
from aetherion_core.studies.linear.sampled import Matrices
from aetherion_core.studies.linear.trimming import trim_of
from aetherion_core.studies.models import ModelSource, open_fmu

MODEL_SUFFIXES = (".json", ".mat", ".npz")
_MODE_ORDER = ("short period", "phugoid", "Dutch roll", "roll", "spiral", "height", "heading")
_SENSOR_SWITCHES = ("imu.on", "gnss.on", "airdata.on", "control.on_sensors")
_DRIFTING_PER_S = 0.01
_HIGHEST_LATITUDE_DEG = _STEEPEST_DEG = 89.0


def _mode_of(state: str) -> str:
    """A component's state gives its part's name."""
    return STATES[state][2] if state in STATES else state.partition(".")[0]


def _rank(mode: str) -> tuple[int, str]:
    return _MODE_ORDER.index(mode) if mode in _MODE_ORDER else len(_MODE_ORDER), mode


@dataclass(frozen=True)
class LinearModel:
    """dx/dt = A x + B u and y = C x + D u, for departures from the trim, in the names' units.

    With sampled laws, `discrete` has the exact matrices of x[k+1] = A x[k] + B u[k] over `period_s`, and the
    continuous ones are those that agree with them.
    """

    A: np.ndarray
    B: np.ndarray
    C: np.ndarray
    D: np.ndarray
    states: list[str]
    inputs: list[str]
    outputs: list[str]
    trim: pd.Series
    discrete: Matrices | None = None
    period_s: float = 0.0
    drift: Mapping[str, float] = field(
        default_factory=dict
    )  # if the start is no equilibrium: what moves, per s

    @property
    def modes(self) -> pd.DataFrame:
        """A row for each real root or complex pair, named for the states that take most part in it."""
        from scipy.optimize import linear_sum_assignment  # slow to import

        roots, vectors = np.linalg.eig(self.A)
        # A chain of delays has too few eigenvectors for an inverse.
        participation = np.abs(vectors.T * np.linalg.pinv(vectors, 0.0)) + 1e-300
        _, owners = linear_sum_assignment(
            participation / participation.sum(axis=1, keepdims=True), maximize=True
        )
        rows = []
        for root, owner in zip(roots[roots.imag >= 0.0], owners[roots.imag >= 0.0], strict=True):
            partners = owners[(roots == root.conjugate()) & (roots.imag < 0.0)]
            names = {_mode_of(self.states[state]) for state in (owner, *partners)}
            # Unless a law restores the heading, its root is only the meridians' convergence.
            is_neutral = not root or (names == {"heading"} and abs(root) < _DRIFTING_PER_S)
            rows.append({
                "mode": "-".join(sorted(names, key=_rank)),
                "real_1_s": root.real,
                "imag_rad_s": root.imag,
                "frequency_rad_s": abs(root),
                "damping": math.nan if is_neutral else -root.real / abs(root),
                "period_s": math.tau / root.imag if root.imag else math.nan,
                "time_constant_s": math.nan if is_neutral or not root.real else -1.0 / root.real,
            })  # fmt: skip
        return pd.DataFrame(sorted(rows, key=lambda row: _rank(row["mode"].partition("-")[0])))

    def _contents(self) -> dict[str, Any]:
        contents = {name: getattr(self, name) for name in ("A", "B", "C", "D", "states", "inputs", "outputs")}
        if self.discrete:
            contents.update({f"{name}d": matrix for name, matrix in self.discrete._asdict().items()})
            contents["period_s"] = self.period_s
        return contents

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


def linearize(
    overrides: Mapping[str, float] | None = None, model: ModelSource = "F16Plant", wind: bool = False
) -> LinearModel:
    """The linear model about the start: for an aircraft, its trim. Any laws are closed round it.

    The sensors count as ideal.

    Args:
        overrides: Values for parameters, such as vt0_fps and alt0_ft.
        model: "F16Plant", "F16ClosedLoop", a System, or the path of your own FMU or Python file.
        wind: Have the three wind inputs among the model's, for the response to gusts.
    """
    fmu = open_fmu(model)
    is_aircraft = "trim.alpha_deg" in fmu.variables
    if POSITION[0] in fmu.variables and not is_aircraft:
        raise AetherionError(
            f"{fmu.name} has no trim. Use F16Plant, or an aircraft from `aetherion build --name`."
        )
    if is_aircraft and POSITION[0] not in fmu.variables:
        raise AetherionError(f"{fmu.name} has no derivatives. Build it again with this release.")
    ideal = {switch: False for switch in _SENSOR_SWITCHES if switch in fmu.variables}
    instance = fmu.start({**fmu.by_port(overrides or {}), **ideal})
    if is_aircraft and abs(fmu.get(instance, ["lat0_deg"])["lat0_deg"]) > _HIGHEST_LATITUDE_DEG:
        raise AetherionError(
            f"Heading is no usable state near a pole. Keep lat0_deg within {_HIGHEST_LATITUDE_DEG:g}."
        )
    if is_aircraft and abs(fmu.get(instance, ["out.pitch_rad"])["out.pitch_rad"]) > math.radians(
        _STEEPEST_DEG
    ):
        raise AetherionError(
            f"Euler angles fail near the vertical. Keep the pitch within {_STEEPEST_DEG:g} deg."
        )
    found, trim = (
        Derivatives(fmu, instance, wind),
        trim_of(fmu, instance) if is_aircraft else pd.Series(dtype=float),
    )
    matrices, samplers = found.between_samples(), found.samplers()
    if drift := found.drift():
        moving = ", ".join(f"{name} by {rate:.3g}" for name, rate in drift.items())
        logging.getLogger("aetherion").warning(
            f"The start is no equilibrium, so the model holds only briefly. Each second moves {moving}."
        )
    is_moving = np.arange(len(found.names)) < len(found.moving)
    kept = ~sampled.is_idle(matrices)
    discrete, period_s = None, 0.0
    if samplers:
        discrete, period_s = sampled.discretised(matrices, samplers), float(sampled.common_period_s(samplers))
        # An output that each sample overwrites unread is no state.
        kept = ~sampled.is_idle(discrete, 1.0) & (discrete.A.any(axis=0) | discrete.C.any(axis=0) | is_moving)
        discrete = sampled.only(discrete, kept)
    matrices = sampled.continuous(discrete, period_s) if discrete else sampled.only(matrices, kept)
    names = [name for name, is_kept in zip(found.names, kept, strict=True) if is_kept]
    return LinearModel(*matrices, names, found.inputs, found.outputs, trim, discrete, period_s, drift)
