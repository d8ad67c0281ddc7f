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
from aetherion_core.fmi.library import Instance
from aetherion_core.studies.fmu import Fmu
from aetherion_core.studies.linear import sampled
from aetherion_core.studies.linear.sampled import Matrices, Sampler
from aetherion_core.studies.linear.trimming import trim_of
from aetherion_core.studies.models import ModelSource, open_fmu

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


def _mode_of(state: str) -> str:
    """A component's state gives its part's name."""
    return _STATES[state][2] if state in _STATES else state.partition(".")[0]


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
        for root in roots[roots.imag >= 0.0]:
            names = {
                _mode_of(self.states[s])
                for r, s in zip(roots, owners, strict=True)
                if r in (root, root.conjugate())
            }
            # Nothing restores a heading. Its root is only the meridians' convergence.
            is_neutral = not root or names == {"heading"}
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


class _Derivatives:
    """An instance's Jacobians. The states are the textbook's, then the components' own."""

    def __init__(self, fmu: Fmu, instance: Instance) -> None:
        self.fmu, self.instance = fmu, instance
        real = [name for name, variable in fmu.variables.items() if variable.type == "Real"]
        self.locals = [name for name in real if fmu.variables[name].causality == "local"]
        self.moving = [
            name for name in self.locals if f"der({name})" in fmu.variables and name not in _POSITION
        ]
        self.states = self.moving + self._prefixed("held.")
        self.inputs = [name for name in real if fmu.variables[name].causality == "input"]
        self.outputs = [
            n for n in real if fmu.variables[n].causality == "output" and not n.startswith("trim.")
        ]
        self.names = [name.partition(".")[2] for name in self.states]
        self._rows = [*(f"der({name})" for name in self.moving), *self.outputs, *self._prefixed("next.")]
        unknowns, knowns = fmu.references(self._rows), fmu.references(self.states + self.inputs)
        columns = [instance.partial_derivatives(unknowns, known) for known in knowns]
        self._jacobian = np.reshape(columns, (len(knowns), len(unknowns))).T

        self._to_textbook = np.eye(len(knowns))
        if _POSITION[0] in fmu.variables:
            measured = self._jacobian[[self._rows.index(output) for output, _, _ in _STATES.values()]]
            scales = np.array([scale for _, scale, _ in _STATES.values()])
            self._to_textbook[: len(_STATES), : len(_STATES)] = scales[:, None] * measured[:, : len(_STATES)]
            self.names[: len(_STATES)] = _STATES
        self._jacobian = self._jacobian @ np.linalg.inv(self._to_textbook)

    def _prefixed(self, prefix: str) -> list[str]:
        return [name for name in self.locals if name.startswith(prefix)]

    def between_samples(self) -> Matrices:
        count, moving = len(self.states), len(self.moving)
        rates = np.zeros((count, self._jacobian.shape[1]))
        rates[:moving] = self._to_textbook[:moving, :moving] @ self._jacobian[:moving]
        seen = self._jacobian[moving : moving + len(self.outputs)]
        return Matrices(rates[:, :count], rates[:, count:], seen[:, :count], seen[:, count:])

    def samplers(self) -> list[Sampler]:
        found = []
        for name, period_s in self.fmu.get(self.instance, self._prefixed("period.")).items():
            results = self._prefixed(f"next.{name.partition('.')[2]}.")
            rows = [self.names.index(result.partition(".")[2]) for result in results]
            found.append(Sampler(period_s, rows, self._jacobian[[self._rows.index(r) for r in results]]))
        return found


def linearize(overrides: Mapping[str, float] | None = None, model: ModelSource = "F16Plant") -> LinearModel:
    """The linear model about the start: for an aircraft, its level-flight trim. Any laws are closed round it.

    Args:
        overrides: Values for parameters, such as vt0_fps and alt0_ft.
        model: "F16Plant", "F16ClosedLoop", a System, or the path of your own FMU or Python file.
    """
    fmu = open_fmu(model)
    is_aircraft = "trim.alpha_deg" in fmu.variables
    if _POSITION[0] in fmu.variables and not is_aircraft:
        raise AetherionError(
            f"{fmu.name} has no trim. Use F16Plant, or an aircraft from `aetherion build --name`."
        )
    if is_aircraft and _POSITION[0] not in fmu.variables:
        raise AetherionError(f"{fmu.name} has no derivatives. Build it again with this release.")
    instance = fmu.start(overrides or {})
    if is_aircraft and abs(fmu.get(instance, ["lat0_deg"])["lat0_deg"]) > _HIGHEST_LATITUDE_DEG:
        raise AetherionError(
            f"Heading is no usable state near a pole. Keep lat0_deg within {_HIGHEST_LATITUDE_DEG:g}."
        )
    found, trim = (
        _Derivatives(fmu, instance),
        trim_of(fmu, instance) if is_aircraft else pd.Series(dtype=float),
    )
    matrices, samplers = found.between_samples(), found.samplers()
    if not samplers:
        return LinearModel(*matrices, found.names, found.inputs, found.outputs, trim)
    discrete, period_s = sampled.discretised(matrices, samplers), float(sampled.common_period_s(samplers))
    # An output that each sample overwrites unread is no state.
    kept = discrete.A.any(axis=0) | discrete.C.any(axis=0) | (np.arange(len(found.names)) < len(found.moving))
    discrete, names = (
        sampled.only(discrete, kept),
        [n for n, is_kept in zip(found.names, kept, strict=True) if is_kept],
    )
    return LinearModel(
        *sampled.continuous(discrete, period_s), names, found.inputs, found.outputs, trim, discrete, period_s
    )
