"""An aircraft's four controls, and the stops of its surfaces."""

import math

from aetherion_core.components.actuator import F16_RATES_DEG_S
from aetherion_core.components.drive import Drive
from aetherion_core.kernel.record import LOADS_FRESH
from aetherion_core.modelling import (
    Component,
    Input,
    Parameter,
    State,
    VectorInput,
    VectorOutput,
    VectorParameter,
    clamp,
)
from aetherion_core.modelling.fields import each
from aetherion_core.vectors import scale

MEANINGS = (
    "Elevator, positive nose down",
    "Aileron, positive to roll left",
    "Rudder, positive to yaw left",
    "Throttle",
)
WIDEST_DEG = 90.0
SURFACES, SHORT = ("elevator", "aileron", "rudder"), ("el", "ail", "rdr")


def _surface(short: str, default_deg: float | None) -> Input:
    meaning, name, trim = MEANINGS[SHORT.index(short)], f"ctrl.{short}_deg", f"trim.{short}_deg"
    return Input("deg", default_deg, meaning, name=name, trim=trim, minimum=-WIDEST_DEG, maximum=WIDEST_DEG)


class Controls(Component):
    """Where commands enter the aircraft. The trim sets them, whatever is wired to them."""

    freshness = LOADS_FRESH
    elevator_deg = _surface("el", None)
    aileron_deg = _surface("ail", 0.0)
    rudder_deg = _surface("rdr", 0.0)
    throttle_pct = Input(
        "%", None, MEANINGS[3], name="ctrl.pwr_pct", trim="trim.pwr_pct", minimum=0.0, maximum=100.0
    )
    trim_deg = VectorInput("deg", 3, source=each("trim.{}_deg", SHORT))
    travel_deg = VectorParameter(
        "deg",
        (WIDEST_DEG,) * 3,
        each("The {}'s stops, either way", SURFACES),
        name=each("actuators.{}.travel_deg", SHORT),
        minimum=0.0,
        maximum=WIDEST_DEG,
        trim=WIDEST_DEG,  # so that a trim beyond the stops is found, and can be named
    )
    has_actuators = Parameter("", False, "Give the surfaces their lags and rate limits", name="actuators.on")
    has_engine_lag = Parameter("", False, "Give the engine's power its lag", name="engine.lag_on")
    # NASA's law is exact only without them.
    overruled_by = VectorInput("", 2, 0.0, source="law.nasa_switches", private=True)

    surfaces_deg = VectorOutput("deg", 3, private=True)  # the commands, within the stops
    surfaces_rad = VectorOutput("rad", 3, private=True)
    lower_stops_deg = VectorOutput("deg", 3, private=True)
    surfaces_lag = State("")
    engine_lags = State("")

    def prepare(self) -> None:
        is_free = not (self.overruled_by[0] or self.overruled_by[1])
        self.surfaces_lag, self.engine_lags = self.has_actuators * is_free, self.has_engine_lag * is_free

    def evaluate(self) -> None:
        elevator, aileron, rudder = self.travel_deg
        self.surfaces_deg = (
            clamp(self.elevator_deg, -elevator, elevator),
            clamp(self.aileron_deg, -aileron, aileron),
            clamp(self.rudder_deg, -rudder, rudder),
        )
        self.surfaces_rad = scale(math.radians(1.0), self.surfaces_deg)
        self.lower_stops_deg = (-elevator, -aileron, -rudder)

    def start(self) -> None:
        (elevator, aileron, rudder), travel = self.trim_deg, self.travel_deg
        if abs(elevator) > travel[0] or abs(aileron) > travel[1] or abs(rudder) > travel[2]:
            raise ValueError(
                f"Cannot trim: this flight needs {elevator} deg of elevator, {aileron} of aileron and "
                f"{rudder} of rudder, which is past a stop. Raise vt0_fps, or ask for a gentler turn or pull."
            )


def surface(axis: int) -> Drive:
    """The elevator, the aileron or the rudder."""
    fields = each(f"controls.{{}}[{axis}]", ("surfaces_deg", "surfaces_rad", "lower_stops_deg", "travel_deg"))
    return Drive(SHORT[axis], SURFACES[axis], "deg", "_deg", fields, F16_RATES_DEG_S[axis], WIDEST_DEG)
