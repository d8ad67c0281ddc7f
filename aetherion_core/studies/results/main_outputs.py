"""The few outputs that best show each kind of vehicle."""

from collections.abc import Collection

_AIRCRAFT = (
    "out.alt_m", "out.vt_m_s", "out.alpha_deg", "out.beta_deg", "out.roll_rad", "out.pitch_rad",
    "out.yaw_rad", "out.specificForce_z_m_s2", "ctrl.el_deg", "ctrl.ail_deg", "ctrl.rdr_deg", "ctrl.pwr_pct",
)  # fmt: skip
_ROCKET = (
    "out.alt_m", "out.vt_m_s", "out.altRate_m_s", "out.pitch_rad", "out.qbar_Pa", "out.mass_kg",
    "out.thrust_N", "out.specificForce_x_m_s2",
)  # fmt: skip
_OURS = ("out.", "trim.", "ctrl.", "cmd.", "wind.", "imu.", "gnss.", "airdata.")
_MOST = 12


def main_outputs(available: Collection[str]) -> list[str]:
    """A vehicle's usual ones, and then those of the user's own components."""
    for wanted in (_ROCKET, _AIRCRAFT):
        if all(name in available for name in wanted if name.startswith("out.")):
            own = [name for name in available if not name.startswith(_OURS)]
            return [name for name in wanted if name in available] + own[: _MOST // 2]
    return list(available)[:_MOST]
