"""TwoStageRocket from a vertical launch, due east, to an orbit of 200 by 400 km.

Stage 1 tilts over, so as to coast up to the perigee's height. Stage 2 lights near the top, arrives
there level, and is cut off at the orbit's energy.
"""

import math

import numpy as np

from aetherion_core.modelling import (
    Component,
    Input,
    Output,
    Parameter,
    State,
    System,
    VectorInput,
    VectorState,
    clamp,
)
from fmus import TwoStageRocket

GM_M3_S2, RADIUS_M, SPIN_RAD_S = 3.986004418e14, 6_378_137.0, 7.292115e-5
EXHAUSTS_M_S, FIRST_BURN_S = (360.0 * 9.8066, 390.0 * 9.8066), 37.38
COAST_GRAVITY_M_S2 = 8.3  # less the centrifugal relief
RISE_S, TILT_DEG_S = 0.5, 12.0
MOST_PA_DEG = 6e5  # dynamic pressure times angle of attack
SETTLING_S = 3.0  # the last of a burn is flown at a fixed attitude, since the gains grow without bound
# A gimbal angle gives these angular accelerations, per radian, with full and with empty tanks.
AUTHORITY_PER_S2 = ((9.2, 40.0), (27.6, 139.0))
FREQUENCY_RAD_S, DAMPING, INTEGRAL_PER_S = 2.5, 0.8, 0.3


class Target(Component):
    """The orbit, and the cut-off. At 20 g, a sample too late would be kilometres, so it is a crossing."""

    perigee_m = Parameter("m", 200e3, "Where stage 2 should end")
    apogee_m = Parameter("m", 400e3, "The other end of the orbit")
    reached_m = Input("m", source="out.apogee_m")
    has_arrived = Output("", boolean=True)

    def crossing(self) -> float:
        return self.apogee_m - self.reached_m

    def on_crossing(self) -> None:
        self.has_arrived = True


class Guidance(Component):
    """Chooses the pitch and the heading of the thrust, and when to light stage 2."""

    period_s = 0.02
    apex_m = Parameter("m", 235e3, "The top of the coast that stage 1 aims for")
    time_s = Input("s", source="clock.elapsed_s")
    altitude_m = Input("m", source="out.alt_m")
    velocity_m_s = VectorInput("m/s", 3, source="navigation.velocity_m_s")
    push_m_s2 = Input("m/s2", source="out.specificForce_x_m_s2")
    pressure_Pa = Input("Pa", source="out.qbar_Pa")
    path_deg = Input("deg", source="out.gamma_deg")
    dropped = Input("", source="out.stages_dropped")
    perigee_m = Input("m", source="target.perigee_m")
    apogee_m = Input("m", source="target.apogee_m")
    is_lit = State("")
    burnout_climb_m_s = State("m/s", 1700.0)
    pitch_deg = Output("deg", "Of the thrust, above the eastern horizon")
    northward = Output("", private=True)
    is_waiting = Output("", private=True)

    def sample(self) -> None:
        if self.dropped:
            self.insert()
        elif self.time_s < FIRST_BURN_S - SETTLING_S:
            self.boost()

    def boost(self) -> None:
        """The pitch that would give the climb at burnout, within the tilt's rate and the air's load."""
        left_s, climb_m_s = FIRST_BURN_S - self.time_s, -self.velocity_m_s[2]
        gain_m_s = -EXHAUSTS_M_S[0] * math.log(1.0 - max(self.push_m_s2, 1.0) * left_s / EXHAUSTS_M_S[0])
        burnout_m = self.altitude_m + 0.5 * (climb_m_s + self.burnout_climb_m_s) * left_s
        self.burnout_climb_m_s = math.sqrt(2.0 * COAST_GRAVITY_M_S2 * max(self.apex_m - burnout_m, 0.0))
        share = (self.burnout_climb_m_s - climb_m_s + 9.8 * left_s) / gain_m_s
        pitch_deg, most_deg = (
            math.degrees(math.asin(clamp(share, 0.0, 1.0))),
            MOST_PA_DEG / max(self.pressure_Pa, 1.0),
        )
        pitch_deg = max(pitch_deg, 90.0 - TILT_DEG_S * max(self.time_s - RISE_S, 0.0))
        self.pitch_deg = clamp(pitch_deg, self.path_deg - most_deg, self.path_deg + most_deg)

    def insert(self) -> None:
        """A vertical acceleration that is linear in time, over what the rocket equation says is left."""
        north_m_s, east_m_s, down_m_s = self.velocity_m_s
        radius_m, low_m, high_m = (
            RADIUS_M + self.altitude_m,
            RADIUS_M + self.perigee_m,
            RADIUS_M + self.apogee_m,
        )
        level_m_s, climb_m_s = east_m_s + SPIN_RAD_S * radius_m, -down_m_s
        wanted_m_s = math.sqrt(2.0 * GM_M3_S2 * high_m / (low_m * (low_m + high_m)))
        push_m_s2 = max(self.push_m_s2, 50.0)
        left_s = EXHAUSTS_M_S[1] / push_m_s2 * (1.0 - math.exp((level_m_s - wanted_m_s) / EXHAUSTS_M_S[1]))
        gravity_m_s2 = (GM_M3_S2 / radius_m - level_m_s**2) / radius_m
        if not self.is_lit:  # until an even loss of the climb would end at the perigee
            self.is_lit = self.altitude_m + 0.5 * climb_m_s * left_s >= self.perigee_m or climb_m_s < 0.0
        self.is_waiting = not self.is_lit
        if left_s > SETTLING_S:
            needed_m_s2 = 6.0 * (self.perigee_m - self.altitude_m) / left_s**2 - 4.0 * climb_m_s / left_s
            self.pitch_deg = math.degrees(
                math.asin(clamp((needed_m_s2 + gravity_m_s2) / push_m_s2, -0.7, 0.7))
            )
            self.northward = clamp(-north_m_s / left_s / push_m_s2, -0.2, 0.2)


class Steering(Component):
    """Turns the nose to the guidance's direction. It works in body axes, so roll does not matter."""

    period_s = Parameter("s", 0.02, "Sample period")
    pitch_deg = Input("deg", source="guidance.pitch_deg")
    northward = Input("", source="guidance.northward")
    to_ned = VectorInput("", (3, 3), source="navigation.to_ned")
    rates_rad_s = VectorInput("rad/s", 3, source="body.rates_rad_s")
    burning = VectorInput("", 2, source="staging.burning")
    burnt = VectorInput("", 2, source="staging.burnt")
    dropped = Input("", source="out.stages_dropped")
    trim_deg = VectorState("deg", 2)  # the integral part, which learns the misalignment
    gimbal_pitch_deg = Output("deg", private=True)
    gimbal_yaw_deg = Output("deg", private=True)

    def sample(self) -> None:
        pitch_rad, stage = math.radians(self.pitch_deg), int(self.dropped)
        ahead, right, down = (
            np.array([self.northward, math.cos(pitch_rad), -math.sin(pitch_rad)]) @ self.to_ned
        )
        full, empty = AUTHORITY_PER_S2[stage]
        gain_deg = math.degrees(FREQUENCY_RAD_S) * (
            1.0 / full + self.burnt[stage] * (1.0 / empty - 1.0 / full)
        )
        gain_deg *= self.burning[stage]  # a coast has nothing to steer with
        _, q, r = self.rates_rad_s
        errors_rad = np.clip(np.array([math.atan2(-down, ahead), math.atan2(right, ahead)]), -0.3, 0.3)
        if np.linalg.norm(errors_rad) < 0.1:
            self.trim_deg += gain_deg * FREQUENCY_RAD_S * INTEGRAL_PER_S * self.period_s * errors_rad
        angles_deg = self.trim_deg + gain_deg * (
            FREQUENCY_RAD_S * errors_rad - 2.0 * DAMPING * np.array([q, r])
        )
        self.gimbal_pitch_deg, self.gimbal_yaw_deg = angles_deg


class CutOff(Component):
    is_waiting = Input("", source="guidance.is_waiting")
    has_arrived = Input("", source="target.has_arrived")
    is_wanted = Output("", private=True)

    def evaluate(self) -> None:
        self.is_wanted = max(self.is_waiting, self.has_arrived)


rocket, steering, cut_off = TwoStageRocket.system(), Steering(), CutOff()
rocket["pitch0_deg"], rocket["actuators.on"] = 90.0, True
rocket["stg2.ignition_time_s"] = 40.0  # so that the guidance sees the separation first
rocket["ctrl.gimbal_pitch_deg"] = steering.gimbal_pitch_deg
rocket["ctrl.gimbal_yaw_deg"] = steering.gimbal_yaw_deg
rocket["ctrl.cutoff"] = cut_off.is_wanted
ascent = System("GuidedAscent", rocket, Target(), Guidance(), steering, cut_off, stop_time_s=300.0)
