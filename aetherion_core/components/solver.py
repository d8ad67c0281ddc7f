"""The integrator's settings."""

import math

from aetherion_core.dynamics.error_control import tolerances
from aetherion_core.modelling import Component, Parameter, State


class Solver(Component):
    """A system with continuous states has one. List it among the parts to make its settings ports."""

    abs_tol = Parameter("", 1e-12, "Absolute tolerance of Newton's iteration", minimum=1e-30, maximum=0.1)
    rel_tol = Parameter(
        "",
        1e-10,
        "Relative tolerance of Newton's iteration; the error control follows it",
        minimum=1e-30,
        maximum=0.1,
    )
    max_step_s = Parameter(
        "s", 0.0, "Longest sub-step; 0 sets no cap. Error control splits steps in any case", minimum=0.0
    )
    newton = State("", stored_as="tolerance.newton")
    error = State("", stored_as="tolerance.error")

    def prepare(self) -> None:
        self.newton, self.error = tolerances(self.rel_tol, self.abs_tol)

    def longest_substep_s(self) -> float:
        return self.max_step_s if self.max_step_s else math.inf
