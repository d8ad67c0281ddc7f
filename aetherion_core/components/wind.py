"""The mean wind: steady, by altitude, in the ground's shear, from the master, and in a discrete gust."""

import math
from typing import Any

from aetherion_core.components.earth import OverEarth
from aetherion_core.components.navigation import NED
from aetherion_core.dynamics import rotations
from aetherion_core.environment import earth
from aetherion_core.environment.intensity import MOST_WIND_LEVELS, between_levels, blend, shear_factor
from aetherion_core.kernel.record import FLOW_FRESH
from aetherion_core.modelling import (
    ArrayParameter,
    Component,
    Input,
    Parameter,
    State,
    VectorInput,
    VectorOutput,
    VectorParameter,
    VectorState,
)
from aetherion_core.modelling.fields import each
from aetherion_core.units import FOOT_M
from aetherion_core.vectors import ZERO, Vec3, add, norm, scale, subtract, times, transpose_times

PROFILE_PORTS = (
    "wind.profile.levels",
    *(
        f"wind.profile.{name}[{n}]"
        for name in ("alt_m", "north_mps", "east_mps")
        for n in range(MOST_WIND_LEVELS)
    ),
)
_SPEED: Any = {"minimum": -500.0, "maximum": 500.0}
_HALF_SPAN_M = 0.01  # over which the shear at the start is taken


def _column(unit: str, name: str, description: str, limit: float) -> ArrayParameter:
    port = f"wind.profile.{name}"
    return ArrayParameter(
        unit, MOST_WIND_LEVELS, 0.0, description, name=port, stored_as=port, minimum=-limit, maximum=limit
    )


class Wind(OverEarth):
    """The steady wind stays level: it turns with the vertical, by the shortest way from the start's.

    All the rest is in the local north, east and down, and adds to it.
    """

    freshness = FLOW_FRESH
    latitude_deg = Input("deg", source="start.latitude_deg")
    longitude_deg = Input("deg", source="start.longitude_deg")
    start_altitude_ft = Input("ft", 0.0, source="alt0_ft", private=True)
    ground_m = Input("m", 0.0, source="ground.elevation_m", private=True)
    position_m = VectorInput("m", 3, source="body.position_m")
    altitude_m = Input("m", source="body.altitude_m")
    to_earth = VectorInput("", (3, 3), source="body.to_earth")
    body_velocity_m_s = VectorInput("m/s", 3, source="body.velocity_m_s")
    gust_m_s = VectorInput("m/s", 3, source="wind_gust.ned_m_s")
    input_m_s = VectorInput(
        "m/s",
        3,
        0.0,
        each("More wind blowing {}, where the vehicle is", NED),
        name=each("wind.input_{}_mps", NED),
        is_disturbance=True,
        **_SPEED,
    )
    ned_m_s = VectorParameter(
        "m/s",
        ZERO,
        each("Steady wind blowing {} at the start point", NED),
        name=each("wind.{}_mps", NED),
        **_SPEED,
    )
    shear_m_s = VectorParameter(
        "m/s",
        (0.0, 0.0),
        each("Wind blowing {} at 20 ft above the ground, in MIL-F-8785C's logarithmic shear", NED[:2]),
        name=each("wind.shear.{}_mps", NED[:2]),
        minimum=-100.0,
        maximum=100.0,
    )
    roughness_m = Parameter(
        "m",
        2.0 * FOOT_M,
        "Roughness length of that shear. For take-off and landing, the standard has 0.04572",
        name="wind.shear.roughness_m",
        minimum=1e-6,
        maximum=0.9,
    )
    levels = Parameter(
        "",
        0.0,
        "How many levels of the wind profile count",
        name="wind.profile.levels",
        minimum=0.0,
        maximum=MOST_WIND_LEVELS,
        whole=True,
    )
    altitudes_m = _column("m", "alt_m", "Altitude of each level, rising", 1e6)
    northward_m_s = _column("m/s", "north_mps", "Wind blowing north at each level", 500.0)
    eastward_m_s = _column("m/s", "east_mps", "Wind blowing east at each level", 500.0)

    first_m_s = VectorState("m/s", 3, stored_as="airflow.wind_ecef_m_s")  # at the start, in ECEF
    first_up = VectorState("", 3)  # zero in a checkpoint of release 1.0.0, whose wind does not turn
    is_calm = State("")  # of the steady wind
    follows_height = State("")
    at_start_m_s = VectorState("m/s", 3)  # for the trim, without the input
    shear_at_start_per_s = VectorState("1/s", 3)
    ecef_m_s = VectorOutput("m/s", 3, private=True)
    relative_m_s = VectorOutput("m/s", 3, private=True)  # the body's velocity against it, in body axes

    def at_altitude(self, altitude_m: float) -> Vec3:
        north, east = self.shear_m_s
        if north or east:
            factor = shear_factor(altitude_m - self.ground_m, self.roughness_m)
            north, east = factor * north, factor * east
        if self.levels:
            below, above, share = between_levels(self.altitudes_m, int(self.levels), altitude_m)
            north += blend(self.northward_m_s[below], self.northward_m_s[above], share)
            east += blend(self.eastward_m_s[below], self.eastward_m_s[above], share)
        return north, east, 0.0

    def check_profile(self) -> None:
        for level in range(1, int(self.levels)):
            if self.altitudes_m[level] <= self.altitudes_m[level - 1]:
                raise ValueError(
                    f"wind.profile.alt_m[{level}] is {self.altitudes_m[level]} m, which is not above the "
                    "level before it. Give rising altitudes for all wind.profile.levels."
                )
        for level in range(0 if self.levels else MOST_WIND_LEVELS):
            if self.northward_m_s[level] or self.eastward_m_s[level]:
                raise ValueError("The wind profile cannot take effect while wind.profile.levels is 0.")

    def prepare(self) -> None:
        self.check_profile()
        axes = earth.axes_at(math.radians(self.latitude_deg), math.radians(self.longitude_deg))
        self.first_m_s, self.first_up = transpose_times(axes, self.ned_m_s), scale(-1.0, axes[2])
        self.is_calm = norm(self.ned_m_s) == 0.0
        self.follows_height = self.levels + abs(self.shear_m_s[0]) + abs(self.shear_m_s[1]) > 0.0
        start_m = self.start_altitude_ft * FOOT_M
        self.at_start_m_s = add(self.ned_m_s, self.at_altitude(start_m))
        change = subtract(self.at_altitude(start_m + _HALF_SPAN_M), self.at_altitude(start_m - _HALF_SPAN_M))
        self.shear_at_start_per_s = scale(0.5 / _HALF_SPAN_M, change)

    def evaluate(self) -> None:
        self.ecef_m_s, self.relative_m_s = self.first_m_s, self.body_velocity_m_s
        local_m_s = add(self.input_m_s, self.gust_m_s)
        has_local = self.follows_height + abs(local_m_s[0]) + abs(local_m_s[1]) + abs(local_m_s[2]) > 0.0
        if has_local or not self.is_calm:
            upward = earth.up(self.figure, self.position_m)
            if self.first_up != ZERO:
                self.ecef_m_s = rotations.carried(self.first_m_s, self.first_up, upward)
            if has_local:
                local_m_s = add(local_m_s, self.at_altitude(self.altitude_m))
                self.ecef_m_s = add(self.ecef_m_s, transpose_times(earth.axes_about(upward), local_m_s))
            self.relative_m_s = subtract(
                self.body_velocity_m_s, transpose_times(self.to_earth, self.ecef_m_s)
            )


class DiscreteGust(Component):
    """MIL-F-8785C's 1 - cos gust. It is aimed in body axes as it begins, and then does not turn with them."""

    part_name, freshness = "wind_gust", FLOW_FRESH
    time_s = Input("s", source="clock.time_s")
    to_ned = VectorInput("", (3, 3), source="navigation.to_ned")
    in_wind_m_s = VectorInput("m/s", 3, source="wind.relative_m_s")
    amplitude_m_s = VectorParameter(
        "m/s",
        ZERO,
        each("Full strength of the discrete gust, along body {} as it begins", "xyz"),
        name=each("wind.gust.{}_mps", "uvw"),
        minimum=-200.0,
        maximum=200.0,
    )
    length_m = Parameter(
        "m", 120.0, "Distance flown while it builds up", name="wind.gust.length_m", minimum=0.01, maximum=1e6
    )
    begins_s = Parameter("s", 0.0, "Time at which it begins", name="wind.gust.time_s")
    flown_m = State("m", description="Through the air, since the gust began", is_tally=True)
    full_m_s = VectorState("m/s", 3, discrete=True)
    has_begun = State("", discrete=True)
    ned_m_s = VectorOutput("m/s", 3, private=True)

    def evaluate(self) -> None:
        self.ned_m_s = self.full_m_s
        if self.has_begun and self.flown_m < self.length_m:
            self.ned_m_s = scale(0.5 - 0.5 * math.cos(math.pi * self.flown_m / self.length_m), self.full_m_s)

    def derivative(self) -> float:
        return norm(self.in_wind_m_s) if self.has_begun else 0.0

    def time_to_event_s(self) -> float:
        return math.inf if self.has_begun or self.amplitude_m_s == ZERO else self.begins_s - self.time_s

    def on_event(self) -> None:
        self.full_m_s, self.has_begun = times(self.to_ned, self.amplitude_m_s), True


class WindReport(Component):
    """The wind and the gusts at the body, as outputs."""

    axes = VectorInput("", (3, 3), source="navigation.axes")
    to_ned = VectorInput("", (3, 3), source="navigation.to_ned")
    mean_m_s = VectorInput("m/s", 3, source="wind.ecef_m_s")
    held_gust_m_s = VectorInput("m/s", 3, source="airflow.gust_m_s")
    held_gust_rad_s = VectorInput("rad/s", 3, source="airflow.gust_rad_s")

    wind_m_s = VectorOutput(
        "m/s", 3, each("All wind and gusts together, {}", NED), name=each("out.wind_{}_m_s", NED)
    )
    gust_m_s = VectorOutput(
        "m/s", 3, each("Turbulent gust along body {}", "xyz"), name=each("out.gust_{}_m_s", "uvw")
    )
    gust_rad_s = VectorOutput(
        "rad/s", 3, each("The gust's turn about body {}", "xyz"), name=each("out.gust_{}_rad_s", "pqr")
    )

    def evaluate(self) -> None:
        self.gust_m_s, self.gust_rad_s = self.held_gust_m_s, self.held_gust_rad_s
        self.wind_m_s = add(times(self.axes, self.mean_m_s), times(self.to_ned, self.gust_m_s))
