"""MIL-F-8785C Dryden turbulence on six axes."""

import math

from aetherion_core.environment import dryden, intensity
from aetherion_core.environment.noise import normal_pair
from aetherion_core.modelling import (
    Component,
    Input,
    Memory,
    Parameter,
    State,
    VectorInput,
    VectorParameter,
    VectorState,
)
from aetherion_core.modelling.fields import each
from aetherion_core.vectors import Vec3, norm, subtract

_USUAL_SUBSTEP_S = 0.05
# A discretisation serves until the distance per step has changed this much. Variances stay exact.
_DISTANCE_TOLERANCE = 1e-3
_ROUNDING_M = 1e-3  # a master may write a default back in single precision


class Turbulence(Component):
    """A frozen field of gusts. Each sub-step holds its gust, and draws the next as it ends.

    Args:
        span_m: The wingspan, which sets the gusts' rates.
    """

    in_wind_m_s = VectorInput("m/s", 3, source="wind.relative_m_s")
    substep_s = Input("s", source="clock.substep_s")
    cap_s = Input("s", source="solver.max_step_s")
    altitude_m = Input("m", source="body.altitude_m")
    ground_m = Input("m", 0.0, source="ground.elevation_m", private=True)
    severity = Parameter(
        "",
        0.0,
        "1 light, 2 moderate, 3 severe: MIL-F-8785C's sigmas and lengths for the height",
        name="turb.severity",
        minimum=0.0,
        maximum=3.0,
        whole=True,
    )
    sigmas_m_s = VectorParameter(
        "m/s",
        (0.0, 0.0, 0.0),
        each("RMS Dryden gust along body {}", "xyz"),
        name=each("turb.sigma_{}_mps", "uvw"),
        minimum=0.0,
        maximum=100.0,
    )
    lengths_m = VectorParameter(
        "m",
        (intensity.HIGH_LENGTH_M,) * 3,
        each("MIL-F-8785C scale length of the gust along body {}", "xyz"),
        name=each("turb.L_{}_m", "uvw"),
        minimum=0.01,
        maximum=1e6,
    )
    seed = Parameter(
        "",
        1.0,
        "Seed of the gusts and the sensors' noise, a whole number. Tunable",
        name="turb.seed",
        minimum=0.0,
        maximum=2.0**53,
        whole=True,
        tunable=True,
    )

    gust_m_s = VectorState("m/s", 3, stored_as="airflow.gust_m_s")
    gust_rad_s = VectorState("rad/s", 3, stored_as="airflow.gust_rad_s")
    may_blow = State("", 1.0, gates="after_substep")  # an older checkpoint does not say
    draws = State("", stored_as="dryden.draws")
    # The filters' states, for unit intensity.
    u = State("", stored_as="dryden.u")
    p = State("", stored_as="dryden.p")
    v = Memory(3, stored_as="dryden.v")
    w = Memory(3, stored_as="dryden.w")
    # Each filter's transition and noise factor, over this distance and for this length of w.
    distance_m = Memory(1, is_cache=True)
    length_m = Memory(1, is_cache=True)
    roll_rms_per_m = Memory(1, is_cache=True)  # for a unit of sigma w
    lags = Memory(4, is_cache=True)
    v_chain = Memory(18, is_cache=True)
    w_chain = Memory(18, is_cache=True)

    def __init__(self, span_m: float) -> None:
        self.span_m = span_m
        self.pitch_lag_m, self.yaw_lag_m = 4.0 * span_m / math.pi, 3.0 * span_m / math.pi

    def is_on(self) -> bool:
        return self.severity + self.sigmas_m_s[0] + self.sigmas_m_s[1] + self.sigmas_m_s[2] > 0.0

    def prepare(self) -> None:
        self.may_blow = self.is_on()
        usual_m = intensity.HIGH_LENGTH_M
        changed_m = norm(subtract(self.lengths_m, (usual_m, usual_m, usual_m)))
        if self.severity and (norm(self.sigmas_m_s) > 0.0 or changed_m > _ROUNDING_M):
            raise ValueError("Give turb.severity, or turb.sigma_* and turb.L_*, but not both.")

    def longest_substep_s(self) -> float:
        return _USUAL_SUBSTEP_S if self.is_on() and not self.cap_s else math.inf

    def discretise(self, distance_m: float, lengths_m: Vec3) -> None:
        length_u_m, length_v_m, length_w_m = lengths_m
        self.distance_m[0], self.length_m[0] = distance_m, length_w_m
        spread = 0.1 * (length_w_m / self.pitch_lag_m) ** (1.0 / 3.0) / (self.span_m * length_w_m)
        self.roll_rms_per_m[0] = math.pi * math.sqrt(spread)
        self.lags[0:2] = dryden.discretise_lag(distance_m / length_u_m)
        self.lags[2:4] = dryden.discretise_lag(distance_m / self.pitch_lag_m)
        dryden.discretise_chain(self.v_chain, distance_m / length_v_m, distance_m / self.yaw_lag_m)
        dryden.discretise_chain(self.w_chain, distance_m / length_w_m, distance_m / self.pitch_lag_m)

    def after_substep(self) -> None:
        if not self.is_on():
            return
        sigmas_m_s, lengths_m = self.sigmas_m_s, self.lengths_m
        if self.severity:
            sigmas_m_s, lengths_m = intensity.at_height(int(self.severity), self.altitude_m - self.ground_m)
        distance_m, length_m = self.substep_s * norm(self.in_wind_m_s), lengths_m[2]
        if (
            abs(distance_m - self.distance_m[0]) >= _DISTANCE_TOLERANCE * distance_m
            or abs(length_m - self.length_m[0]) >= _DISTANCE_TOLERANCE * length_m
        ):
            self.discretise(distance_m, lengths_m)

        noise = normal_pair(self.seed, self.draws) + normal_pair(self.seed, self.draws + 2.0)
        more_noise = normal_pair(self.seed, self.draws + 4.0) + normal_pair(self.seed, self.draws + 6.0)
        self.draws += 8.0
        self.u = self.lags[0] * self.u + self.lags[1] * noise[0]
        self.p = self.lags[2] * self.p + self.lags[3] * more_noise[0]
        v, v_lead = dryden.step_chain(self.v, self.v_chain, noise[1:])
        w, w_lead = dryden.step_chain(self.w, self.w_chain, more_noise[1:])

        sigma_u, sigma_v, sigma_w = sigmas_m_s
        self.gust_m_s = (sigma_u * self.u, sigma_v * v, sigma_w * w)
        self.gust_rad_s = (
            sigma_w * self.roll_rms_per_m[0] * self.p,
            -sigma_w * w_lead / self.pitch_lag_m,
            sigma_v * v_lead / self.yaw_lag_m,
        )
