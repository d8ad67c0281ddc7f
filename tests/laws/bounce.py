"""Continuous states with no rigid body: a ball that bounces, under a gravity that changes at a set time."""

import math

from aetherion_core.components import Actuator
from aetherion_core.modelling import Component, Input, Output, Parameter, State, System


class Ball(Component):
    restitution = Parameter("", 0.8)
    change_s = Parameter("s", 1e9)
    time_s = Input("s", source="clock.time_s")
    wind_m_s = Input("m/s", 0.0)
    height_m = State("m", 5.0, name="height")
    climb_m_s = State("m/s")
    gravity_m_s2 = State("m/s2", 10.0, discrete=True)
    bounced_s = Output("s")
    drift_m_s = Output("m/s")

    def evaluate(self):
        self.drift_m_s = self.wind_m_s * math.sqrt(1.0 + self.wind_m_s)

    def derivative(self):
        return self.climb_m_s, -self.gravity_m_s2

    def crossing(self):
        return self.height_m

    def on_crossing(self):
        self.climb_m_s, self.bounced_s = -self.restitution * self.climb_m_s, self.time_s

    def time_to_event_s(self):
        return self.change_s - self.time_s if self.gravity_m_s2 == 10.0 else math.inf

    def on_event(self):
        self.gravity_m_s2 = 2.0


toys = System(
    "Toys",
    Ball(),
    flap=Actuator(command_deg=3.0, angle_deg=State("deg", name="flap", rests_at=Actuator.command_deg)),
)
