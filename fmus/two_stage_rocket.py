"""TwoStageRocket: NASA's unguided two-stage launcher."""

from typing import TYPE_CHECKING

from fmus import flight_ports
from fmus.cached_slave import CachedSlave

if TYPE_CHECKING:
    from aetherion_core.daveml import Deck
    from aetherion_core.modelling import System

_PORTS = (
    "lat0_deg", "lon0_deg", "alt0_m", "azimuth0_deg", "pitch0_deg", "roll0_deg",
    "vNorth0_mps", "vEast0_mps", "vDown0_mps", "solver.max_step_s",
    "stg1.separation_time_s", "stg2.ignition_time_s", *flight_ports.WIND, *flight_ports.ATMOSPHERE,
    *flight_ports.OUTPUTS, "out.altRate_m_s", "out.thrust_N", "out.mdot_kgs", "out.mass_kg",
    "out.stg1_fuel_used_kg", "out.stg2_fuel_used_kg", "out.staged",
)  # fmt: skip
_MORE_PORTS = (
    "ground.elevation_m", *flight_ports.PATH, "out.alpha_deg", "out.beta_deg",
    *flight_ports.TURBULENCE, *flight_ports.WIND_MET,
)  # fmt: skip


class TwoStageRocket(CachedSlave):
    deck_files = ("twostage_aero.dml", "twostage_prop.dml", "twostage_inertia.dml")

    @staticmethod
    def compose(aero: "Deck", motors: "Deck", tanks: "Deck") -> "System":
        from aetherion_core import components as parts
        from aetherion_core.daveml.binding import Binding
        from aetherion_core.modelling import System

        loads = parts.AeroDeck(Binding(aero), parts.STAGE_SIGNALS)
        every = [
            *parts.body_in_air(),
            parts.Launch(pitch_deg=55.22),
            loads,
            parts.EngineDeck(Binding(motors), parts.STAGE_SIGNALS),
            parts.InertiaDeck(Binding(tanks), parts.STAGE_SIGNALS),
            parts.Staging(motors, tanks),
            parts.ReportedThrust(motors),
            parts.Ground(can_lift_off=True),
            *parts.weather_and_sensors(loads.span_m()),
        ]
        return System(
            "TwoStageRocket",
            *every,
            description="NASA's two-stage rocket in an unguided gravity turn, with exact event times.",
            ports=(*_PORTS, *parts.TEXTBOOK_PORTS, *_MORE_PORTS, *flight_ports.shared(every)),
            step_s=0.02,
            stop_time_s=200.0,
        )
