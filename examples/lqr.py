"""Altitude and speed hold by LQR, through an actuator. The gains are designed at each build."""

import math

import numpy as np
from scipy.linalg import solve_continuous_are

from aetherion_core import studies
from aetherion_core.components import Actuator
from aetherion_core.modelling import Component, Input, Output, State, System, VectorInput, VectorState, clamp
from fmus import F16Plant

MEASURED = {
    "vt_m_s": 3.0,
    "alpha_rad": 0.05,
    "q_rad_s": 0.1,
    "theta_rad": 0.05,
    "alt_m": 15.0,
}  # tolerable errors
DRIVEN = {"ctrl.el_deg": 1.5, "ctrl.pwr_pct": 20.0}  # and tolerable commands: Bryson's rule


def design() -> np.ndarray:
    linear = studies.linearize()
    rows, columns = list(map(linear.states.index, MEASURED)), list(map(linear.inputs.index, DRIVEN))
    a, b = linear.A[np.ix_(rows, rows)], linear.B[np.ix_(rows, columns)]
    q, r = (np.diag([size**-2.0 for size in sizes.values()]) for sizes in (MEASURED, DRIVEN))
    return np.linalg.solve(r, b.T @ solve_continuous_are(a, b, q, r))


GAINS = design()


class Regulator(Component):
    """Holds the initial flight, moved by the commands."""

    period_s = 0.02
    climb_m = Input("m", 0.0, "Altitude to hold, above the initial one")
    faster_m_s = Input("m/s", 0.0, "Airspeed to hold, above the initial one")
    flight = VectorInput(("m/s", "deg", "rad/s", "rad", "m"), 5)
    trim = VectorInput(("deg", "%"), 2)
    initial = VectorState(flight.unit, 5, rests_at=flight)
    target_m = State("m")  # follows climb_m no faster than the aircraft can climb
    elevator_deg = Output("deg")
    throttle_pct = Output("%")

    def sample(self) -> None:
        most_m = 10.0 * self.period_s
        self.target_m += clamp(self.climb_m - self.target_m, -most_m, most_m)
        speed, alpha_deg, pitch_rate, pitch, altitude = self.flight - self.initial
        error = np.array(
            [speed - self.faster_m_s, math.radians(alpha_deg), pitch_rate, pitch, altitude - self.target_m]
        )
        self.elevator_deg, self.throttle_pct = np.clip(self.trim - GAINS @ error, (-25.0, 0.0), (25.0, 100.0))


plant = F16Plant.system()
regulator = Regulator(
    flight=[plant[f"out.{name}"] for name in ("vt_m_s", "alpha_deg", "q_rad_s", "pitch_rad", "alt_m")],
    trim=[plant["trim.el_deg"], plant["trim.pwr_pct"]],
)
elevator = Actuator(command_deg=regulator.elevator_deg)
plant["ctrl.el_deg"], plant["ctrl.pwr_pct"] = elevator.angle_deg, regulator.throttle_pct
regulated = System("RegulatedF16", plant, lqr=regulator, elevator=elevator)
