"""MIL-F-8785C Dryden turbulence on six axes."""

import math

from aetherion_core.environment import dryden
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
from aetherion_core.vectors import norm

_USUAL_SUBSTEP_S = 0.05
# A discretisation serves until the distance per step has changed this much. Variances stay exact.
_DISTANCE_TOLERANCE = 1e-3


class Turbulence(Component):
    """A frozen field of gusts. Each sub-step holds its gust, and draws the next as it ends.

    Args:
        span_m: The wingspan, which sets the gusts' rates.
    """

    in_wind_m_s = VectorInput("m/s", 3, source="wind.relative_m_s")
    substep_s = Input("s", source="clock.substep_s")
    cap_s = Input("s", source="solver.max_step_s")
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
        (533.4, 533.4, 533.4),
        each("MIL-F-8785C scale length of the gust along body {}", "xyz"),
        name=each("turb.L_{}_m", "uvw"),
        minimum=0.01,
        maximum=1e6,
    )
    seed = Parameter(
        "",
        1.0,
        "Seed of the gusts, a whole number",
        name="turb.seed",
        minimum=0.0,
        maximum=2.0**53,
        whole=True,
    )

    gust_m_s = VectorState("m/s", 3, stored_as="airflow.gust_m_s")
    gust_rad_s = VectorState("rad/s", 3, stored_as="airflow.gust_rad_s")
    draws = State("", stored_as="dryden.draws")
    # The filters' states, for unit intensity.
    u = State("", stored_as="dryden.u")
    p = State("", stored_as="dryden.p")
    v = Memory(3, stored_as="dryden.v")
    w = Memory(3, stored_as="dryden.w")
    # Each filter's transition and noise factor, over this distance.
    distance_m = Memory(1, is_cache=True)
    lags = Memory(4, is_cache=True)
    v_chain = Memory(18, is_cache=True)
    w_chain = Memory(18, is_cache=True)

    def __init__(self, span_m: float) -> None:
        self.span_m = span_m
        self.pitch_lag_m, self.yaw_lag_m = 4.0 * span_m / math.pi, 3.0 * span_m / math.pi

    def is_on(self) -> bool:
        return self.sigmas_m_s[0] + self.sigmas_m_s[1] + self.sigmas_m_s[2] > 0.0

    def longest_substep_s(self) -> float:
        return _USUAL_SUBSTEP_S if self.is_on() and not self.cap_s else math.inf

    def discretise(self, distance_m: float) -> None:
        length_u_m, length_v_m, length_w_m = self.lengths_m
        self.distance_m[0] = distance_m
        self.lags[0:2] = dryden.discretise_lag(distance_m / length_u_m)
        self.lags[2:4] = dryden.discretise_lag(distance_m / self.pitch_lag_m)
        dryden.discretise_chain(self.v_chain, distance_m / length_v_m, distance_m / self.yaw_lag_m)
        dryden.discretise_chain(self.w_chain, distance_m / length_w_m, distance_m / self.pitch_lag_m)

    def after_substep(self) -> None:
        if not self.is_on():
            return
        distance_m = self.substep_s * norm(self.in_wind_m_s)
        if abs(distance_m - self.distance_m[0]) >= _DISTANCE_TOLERANCE * distance_m:
            self.discretise(distance_m)

        noise = normal_pair(self.seed, self.draws) + normal_pair(self.seed, self.draws + 2.0)
        more_noise = normal_pair(self.seed, self.draws + 4.0) + normal_pair(self.seed, self.draws + 6.0)
        self.draws += 8.0
        self.u = self.lags[0] * self.u + self.lags[1] * noise[0]
        self.p = self.lags[2] * self.p + self.lags[3] * more_noise[0]
        v, v_lead = dryden.step_chain(self.v, self.v_chain, noise[1:])
        w, w_lead = dryden.step_chain(self.w, self.w_chain, more_noise[1:])

        (sigma_u, sigma_v, sigma_w), length_m = self.sigmas_m_s, self.lengths_m[2]
        spread = 0.1 * (length_m / self.pitch_lag_m) ** (1.0 / 3.0) / (self.span_m * length_m)
        self.gust_m_s = (sigma_u * self.u, sigma_v * v, sigma_w * w)
        self.gust_rad_s = (
            sigma_w * math.pi * math.sqrt(spread) * self.p,
            -sigma_w * w_lead / self.pitch_lag_m,
            sigma_v * v_lead / self.yaw_lag_m,
        )
