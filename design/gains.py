"""Derives the flight control law's gains from F16Plant's linear models: python -m design.gains

Each inner loop is given a bandwidth, and the aircraft's own effectiveness is divided out.
"""

import logging
import math
from pathlib import Path

import numpy as np

from aetherion_core import components, studies

FILE = Path(components.__file__).with_name("flight_control_gains.py")
SPEEDS_KT = (120, 140, 160, 190, 230, 280, 340, 420, 510, 620, 750, 900)
ALTITUDES_FT = (0, 15_000, 30_000, 45_000)
AFT_CG = {"xcg_from_ac_ft": 0.0}  # 35 %, where the aircraft is unstable. Further forward it is only stiffer.

# What each rate's feedback adds to the aircraft's own damping, in 1/s. The actuators' 20 rad/s bounds these.
PITCH_SPEEDS_KT, PITCH_DAMPING_PER_S = (160, 730), (4.5, 8.5)
ROLL_DAMPING_PER_S, YAW_DAMPING_PER_S = 4.0, 3.0
SHORT_PERIOD_DAMPING = 1.05
LOAD_BANDWIDTH, LOAD_FEEDFORWARD = 0.18, 0.7  # the first as a share of the short period's frequency


def linear_model(keas_kt: float, altitude_ft: float, throttle_pct: float) -> studies.LinearModel:
    """In the attitude of level flight, even where the engine cannot sustain that."""
    trim = studies.trim({**AFT_CG, "keas0_kt": keas_kt, "alt0_ft": 0})
    angles = dict.fromkeys(("alpha0_deg", "pitch0_deg"), trim["trim.alpha_deg"])
    controls = {"ctrl.el_deg": trim["trim.el_deg"], "ctrl.pwr_pct": throttle_pct}
    flight = {"keas0_kt": keas_kt, "alt0_ft": altitude_ft, "start.trimmed": False}
    return studies.linearize({**AFT_CG, **flight, **angles, **controls})


def gains_at(keas_kt: float, altitude_ft: float) -> dict[str, dict[str, float]]:
    model, afterburning = (linear_model(keas_kt, altitude_ft, pct) for pct in (25.0, 75.0))
    speed, alpha, q, p, r = map(model.states.index, ("vt_m_s", "alpha_rad", "q_rad_s", "p_rad_s", "r_rad_s"))
    a, b = model.A, np.degrees(model.B)  # so that angles and surfaces are both in degrees

    # The short period is s^2 + damping s + stiffness.
    heave, power = -a[alpha, alpha], -b[q, 0]
    added = float(np.interp(keas_kt, PITCH_SPEEDS_KT, PITCH_DAMPING_PER_S))
    frequency = (heave + added - a[q, q]) / (2.0 * SHORT_PERIOD_DAMPING)
    own_stiffness = heave * (added - a[q, q]) - a[alpha, q] * a[q, alpha]
    g_per_deg = math.radians(model.C[model.outputs.index("out.nz_g"), alpha])
    elevator_per_g = frequency**2 / (power * a[alpha, q] * g_per_deg)

    # About the flight path, and not the body's axis, so that a roll makes no sideslip.
    angle_rad = math.radians(studies.trim({**AFT_CG, "keas0_kt": keas_kt, "alt0_ft": 0})["trim.alpha_deg"])
    to_path = np.array(
        [[math.cos(angle_rad), math.sin(angle_rad)], [-math.sin(angle_rad), math.cos(angle_rad)]]
    )
    mix = np.linalg.solve(to_path @ b[[p, r], 1:3], np.diag([ROLL_DAMPING_PER_S, YAW_DAMPING_PER_S]))

    kt_per_m_s = model.C[model.outputs.index("out.keas_kt"), speed]
    own_roll_damping = -to_path[0] @ a[np.ix_([p, r], [p, r])] @ to_path[0]
    return {
        "PITCH": {
            "elevator per pitch rate, s": added / power,
            "elevator per angle of attack": (frequency**2 - own_stiffness) / (power * a[alpha, q]),
            "elevator per g of command, deg": LOAD_FEEDFORWARD * elevator_per_g,
            "elevator rate per g of error, deg/s": LOAD_BANDWIDTH * frequency * elevator_per_g,
            "g per degree of angle of attack": g_per_deg,
        },
        "LATERAL": {
            "aileron per roll rate, s": mix[0, 0],
            "aileron per yaw rate, s": mix[0, 1],
            "rudder per roll rate, s": mix[1, 0],
            "rudder per yaw rate, s": mix[1, 1],
            "the wing's roll damping, over that which is added": own_roll_damping / ROLL_DAMPING_PER_S,
        },
        "ENGINE": {
            "kt/s per percent of dry throttle": kt_per_m_s * model.B[speed, 3],
            "kt/s per percent in afterburner": kt_per_m_s * afterburning.B[speed, 3],
        },
    }


def module_text() -> str:
    log = logging.getLogger("aetherion")
    log.disabled = True  # these starts are no equilibria, and need not be
    try:
        grid = [[gains_at(keas_kt, altitude_ft) for altitude_ft in ALTITUDES_FT] for keas_kt in SPEEDS_KT]
    finally:
        log.disabled = False
    lines = ['"""The flight control law\'s gains. `python -m design.gains` writes this file."""', ""]
    lines += [f"SPEEDS_KT = {SPEEDS_KT}", f"ALTITUDES_FT = {ALTITUDES_FT}"]
    for table, names in grid[0][0].items():
        lines += ["", *(f"# - {name}" for name in names), f"{table} = ("]
        for row in grid:
            numbers = (", ".join(f"{gain:.3g}" for gain in point[table].values()) for point in row)
            lines += ["    (", *(f"        ({text})," for text in numbers), "    ),"]
        lines.append(")")
    return "\n".join([*lines, ""])


if __name__ == "__main__":
    FILE.write_text(module_text(), encoding="utf-8")
