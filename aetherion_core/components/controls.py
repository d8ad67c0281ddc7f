"""An aircraft's four controls."""

from aetherion_core.modelling import Component, Input

MEANINGS = (
    "Elevator, positive nose down",
    "Aileron, positive to roll left",
    "Rudder, positive to yaw left",
    "Throttle",
)


def _surface(name: str, default_deg: float | None, description: str, trim: str | float) -> Input:
    return Input("deg", default_deg, description, name=name, trim=trim, minimum=-90.0, maximum=90.0)


class Controls(Component):
    """Where commands enter the aircraft. The trim sets them, whatever is wired to them."""

    elevator_deg = _surface("ctrl.el_deg", None, MEANINGS[0], "trim.el_deg")
    aileron_deg = _surface("ctrl.ail_deg", 0.0, MEANINGS[1], 0.0)
    rudder_deg = _surface("ctrl.rdr_deg", 0.0, MEANINGS[2], 0.0)
    throttle_pct = Input(
        "%", None, MEANINGS[3], name="ctrl.pwr_pct", trim="trim.pwr_pct", minimum=0.0, maximum=100.0
    )
