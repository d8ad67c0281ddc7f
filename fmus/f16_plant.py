"""F16Plant: the F-16 in six degrees of freedom, trimmed at initialisation."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from fmus import flight_ports
from fmus.cached_slave import CachedSlave

if TYPE_CHECKING:
    from aetherion_core.daveml import Deck
    from aetherion_core.modelling import System

PARAMETERS = (
    "vt0_fps", "alt0_ft", "lat0_deg", "lon0_deg", "heading0_deg", "roll0_deg", "xcg_from_ac_ft",
    "solver.abs_tol", "solver.rel_tol", "solver.max_step_s", *flight_ports.WIND,
    "turb.sigma_u_mps", "turb.sigma_v_mps", "turb.sigma_w_mps", "turb.L_u_m", "turb.L_v_m", "turb.L_w_m",
    "turb.seed", *flight_ports.ATMOSPHERE,
)  # fmt: skip
CONTROLS = ("ctrl.el_deg", "ctrl.ail_deg", "ctrl.rdr_deg", "ctrl.pwr_pct")
OUTPUTS = (
    *flight_ports.OUTPUTS, "out.alpha_deg", "out.beta_deg", "out.thrust_N", "out.mass_kg",
    "out.wind_north_m_s", "out.wind_east_m_s", "out.wind_down_m_s",
    "out.gust_u_m_s", "out.gust_v_m_s", "out.gust_w_m_s",
    "out.gust_p_rad_s", "out.gust_q_rad_s", "out.gust_r_rad_s",
    "trim.alpha_deg", "trim.el_deg", "trim.pwr_pct",
)  # fmt: skip


class F16Plant(CachedSlave):
    deck_files = ("F16_aero.dml", "F16_prop.dml", "F16_inertia.dml")

    @staticmethod
    def compose(
        aero: "Deck", engine: "Deck", inertia: "Deck", bind: Mapping[str, str | float] | None = None
    ) -> "System":
        from aetherion_core import components as parts
        from aetherion_core.modelling import System

        return System(
            "F16Plant",
            *parts.body_in_air(),
            *parts.airframe(aero, engine, inertia, {"CG_PCT_MAC": 25.0} if bind is None else bind),
            description="NASA's F-16 over the rotating Earth, in wind and Dryden turbulence. "
            "It starts in trim.",
            ports=(*PARAMETERS, *CONTROLS, *OUTPUTS, *parts.TEXTBOOK_PORTS),
            step_s=0.02,
        )
