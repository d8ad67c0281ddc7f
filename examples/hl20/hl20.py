"""NASA's HL-20 lifting body. Put its deck beside this file: HL20_aero.dml, from nasa/DAVEtools."""

from pathlib import Path

from aetherion_core.daveml import Deck
from aetherion_core.modelling import Component, Input, Output, System
from fmus import aircraft


class Elevons(Component):
    """Both wing flaps go down to pitch down, and the right one to roll left."""

    elevator_deg = Input("deg", source="ctrl.el_deg")
    aileron_deg = Input("deg", source="ctrl.ail_deg")
    left_deg = Output("deg", private=True)
    right_deg = Output("deg", private=True)

    def evaluate(self) -> None:
        self.left_deg = self.elevator_deg - self.aileron_deg
        self.right_deg = self.elevator_deg + self.aileron_deg


aero, inertia = (Deck(Path(__file__).with_name(name)) for name in ("HL20_aero.dml", "inertia.dml"))
ports = ["DWFL", "DWFR", "DBFLL", "DBFLR", "DBFUL", "DBFUR", "DLG"]
plant, elevons = (
    aircraft("Plant", aero, None, inertia, inputs=ports, mixed=["elevator", "aileron"]),
    Elevons(),
)
plant["ctrl.DWFL"], plant["ctrl.DWFR"] = elevons.left_deg, elevons.right_deg

# The approach of NASA TM-107580, with the body flaps out as a speed brake.
plant["ctrl.DBFLL"] = plant["ctrl.DBFLR"] = 16.42
plant["ctrl.DBFUL"] = plant["ctrl.DBFUR"] = -6.42
plant["vt0_fps"], plant["alt0_ft"] = 589.2, 10_000.0  # 300 kt equivalent
hl20 = System("HL20", plant, elevons, description="NASA's HL-20 lifting body, in a glide.")
