"""The law inside F16ClosedLoop: ours, or on request NASA's."""

from aetherion_core.components.estimator import Estimator
from aetherion_core.components.flight_control import FlightControl
from aetherion_core.components.nasa_law import NasaLaw
from aetherion_core.daveml import Deck
from aetherion_core.modelling import Input, Parameter, State, VectorInput


class ClosedLoopLaw(FlightControl, NasaLaw):
    """The two share their commands and their outputs.

    Args:
        control: The deck of NASA's regulator.
        navigator: The deck of that regulator with the navigator.
        estimator: What the laws fly by.
    """

    # Checkpoints from before there was a choice were flown by NASA's law.
    is_nasas = Parameter(
        "",
        False,
        "Fly NASA's law in place of ours, with no actuators or engine lag. circumnavigate implies it",
        name="control.nasa_law",
        if_absent=1.0,
    )
    nasa_switches = VectorInput("", 2, source=("control.nasa_law", "circumnavigate"))
    on_sensors = Input("", source="control.on_sensors")
    start_altitude_ft = Input("ft", source="alt0_ft")
    start_heading_deg = Input("deg", source="heading0_deg")
    stick_trim = State("", stored_as="sampler.stick_trim")  # release 1.0.0 re-trimmed these, and stored them
    throttle_trim = State("", stored_as="sampler.throttle_trim")

    def __init__(self, control: Deck, navigator: Deck, estimator: Estimator) -> None:
        NasaLaw.__init__(self, control, navigator)
        self.north_m_s, self.east_m_s, self.down_m_s = estimator.velocity_m_s
        self.p_rad_s, self.q_rad_s, self.r_rad_s = estimator.rates_rad_s
        for name in (
            "altitude_m",
            "speed_m_s",
            "speed_kt",
            "alpha_deg",
            "beta_deg",
            "roll_rad",
            "pitch_rad",
            "load_g",
        ):
            setattr(self, name, getattr(estimator, name))

    def flies_nasas(self) -> bool:
        return self.is_nasas + self.circumnavigate > 0.0

    def start(self) -> None:
        super().start()
        self.held_altitude_ft = self.start_altitude_ft
        self.stick_trim, self.throttle_trim = self.design_trim
        if self.flies_nasas():
            self.held_course_deg = self.start_heading_deg  # it knows nothing of the wind
            if self.on_sensors:
                raise ValueError("NASA's law flies only on the truth. Switch control.on_sensors off.")

    def sample(self) -> None:
        if self.flies_nasas():
            self.watch_region(self.period_s)
            self.steer((self.stick_trim, self.throttle_trim))
        else:
            super().sample()
