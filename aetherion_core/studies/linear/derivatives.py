"""An FMU's directional derivatives, gathered into matrices."""

import math

import numpy as np

from aetherion_core.fmi.library import Instance
from aetherion_core.studies.fmu import Fmu
from aetherion_core.studies.linear.sampled import Matrices, Sampler

# Each textbook state: the output that measures it, that output's scale, and the mode that it belongs to.
STATES = {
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
POSITION = ("state.lat_rad", "state.lon_rad")  # left out: the flight barely depends on them
# As shares of a state's size. Coriolis acceleration and a climb's gain in true airspeed stay below the first.
_AT_REST_PER_S, _SMALL_JUMP = 0.01, 0.25


class Derivatives:
    """An instance's Jacobians. The states are the textbook's, then the components' own."""

    def __init__(self, fmu: Fmu, instance: Instance, with_wind: bool = False) -> None:
        self.fmu, self.instance = fmu, instance
        real = [name for name, variable in fmu.variables.items() if variable.type == "Real"]
        self.locals = [name for name in real if fmu.variables[name].causality == "local"]
        self.moving = [
            name for name in self.locals if f"der({name})" in fmu.variables and name not in POSITION
        ]
        self.states = self.moving + self._prefixed("held.")
        self.inputs = [name for name in real if fmu.variables[name].causality == "input"]
        self.inputs = [name for name in self.inputs if with_wind or not name.startswith("wind.input_")]
        self.outputs = [
            n for n in real if fmu.variables[n].causality == "output" and not n.startswith("trim.")
        ]
        self.names = [name.partition(".")[2] for name in self.states]
        self._rows = [*(f"der({name})" for name in self.moving), *self.outputs, *self._prefixed("next.")]
        unknowns, knowns = fmu.references(self._rows), fmu.references(self.states + self.inputs)
        columns = [instance.partial_derivatives(unknowns, known) for known in knowns]
        self._jacobian = np.reshape(columns, (len(knowns), len(unknowns))).T

        self._to_textbook = np.eye(len(knowns))
        if POSITION[0] in fmu.variables:
            measured = self._jacobian[[self._rows.index(output) for output, _, _ in STATES.values()]]
            scales = np.array([scale for _, scale, _ in STATES.values()])
            self._to_textbook[: len(STATES), : len(STATES)] = scales[:, None] * measured[:, : len(STATES)]
            self.names[: len(STATES)] = STATES
        self._jacobian = self._jacobian @ np.linalg.inv(self._to_textbook)

    def _prefixed(self, prefix: str) -> list[str]:
        return [name for name in self.locals if name.startswith(prefix)]

    def drift(self) -> dict[str, float]:
        """The rates of the states that are not at rest, and of those that the next samples will move."""
        count, fmu = len(self.moving), self.fmu
        rates = self._to_textbook[:count, :count] @ list(fmu.get(self.instance, self._rows[:count]).values())
        sizes = np.maximum(np.abs(list(fmu.get(self.instance, self.states).values())), 1.0)
        if self.names[:1] == ["vt_m_s"]:
            sizes[: len(STATES)] = [
                fmu.get(self.instance, ["out.vt_m_s"])["out.vt_m_s"],
                *[1.0] * (len(STATES) - 1),
            ]
        found = {
            name: rate
            for name, rate, size in zip(self.names, rates, sizes, strict=False)
            if abs(rate) > _AT_REST_PER_S * size
        }
        for name, size in zip(self.names[count:], sizes[count:], strict=True):
            ports = [f"held.{name}", f"next.{name}", f"period.{name.partition('.')[0]}"]
            held, following, period_s = fmu.get(self.instance, ports).values()
            if abs(following - held) > _SMALL_JUMP * size:
                found[name] = (following - held) / period_s
        return {name: rate for name, rate in found.items() if name not in ("alt_m", "psi_rad")}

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
