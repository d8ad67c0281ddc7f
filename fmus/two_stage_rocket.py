"""TwoStageRocket: NASA's two-stage launcher, with a gimbal and a cut-off."""

from typing import TYPE_CHECKING

from fmus.cached_slave import CachedSlave
from fmus.rockets import rocket_system

if TYPE_CHECKING:
    from aetherion_core.daveml import Deck
    from aetherion_core.modelling import System

# NASA's stages end 35 and 10 m behind the nose, and its reference centres are at 16.91879 and 4.79798 m.
_NOZZLES_AFT_M = [18.08121, 5.20202]


class TwoStageRocket(CachedSlave):
    deck_files = ("twostage_aero.dml", "twostage_prop.dml", "twostage_inertia.dml")

    @staticmethod
    def compose(aero: "Deck", motors: "Deck", tanks: "Deck") -> "System":
        from aetherion_core import components as parts
        from aetherion_core.daveml.binding import Binding

        loads = parts.AeroDeck(Binding(aero), parts.STAGE_SIGNALS)
        every = [
            *parts.body_in_air(),
            parts.Launch(pitch_deg=55.22),
            loads,
            parts.EngineDeck(Binding(motors), parts.STAGE_SIGNALS),
            parts.BurningInertiaDeck(Binding(tanks), parts.STAGE_SIGNALS, parts.STAGE_RATES),
            parts.BurnTimes(motors, tanks),
            parts.Staging(("burn_times.burns_s[0]", "burn_times.burns_s[1]")),
            parts.DeckStages(motors, tanks),
            parts.ReportedThrust(motors),
            *parts.weather_and_sensors(loads.span_m()),
        ]
        description = "NASA's two-stage rocket, with exact event times. Left alone, it flies a gravity turn."
        return rocket_system("TwoStageRocket", every, 2, _NOZZLES_AFT_M, description)
