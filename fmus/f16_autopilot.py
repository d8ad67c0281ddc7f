"""F16Autopilot: NASA's regulator with altitude, speed and course hold, and its navigator."""

from typing import TYPE_CHECKING

from fmus.cached_slave import CachedSlave

if TYPE_CHECKING:
    from aetherion_core.daveml import Deck
    from aetherion_core.modelling import System

COMMANDS = ("cmd.altCmd_ft", "cmd.keasCmd_kt", "cmd.baseChiCmd_deg", "cmd.latOffset_ft", "cmd.circlePoleSW")


class F16Autopilot(CachedSlave):
    """Its ports are its one part's fields: circumnavigate, the commands, fb.* and ctrl.*."""

    deck_files = ("F16_control.dml", "F16_gnc.dml")
    has_checkpoints = False

    @staticmethod
    def compose(control: "Deck", navigator: "Deck") -> "System":
        from aetherion_core import components as parts
        from aetherion_core.modelling import System

        system = System.of(parts.NasaAutopilot(control, navigator), "F16Autopilot")
        system.step_s = 0.005
        return system
