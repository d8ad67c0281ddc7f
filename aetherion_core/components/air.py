"""The atmosphere, and the flow that the body meets."""

import math

from aetherion_core.environment import atmosphere
from aetherion_core.environment.atmosphere import LAYER_COUNT, LOWEST_M, Profile
from aetherion_core.environment.upper_atmosphere import BASE_M, NODE_COUNT
from aetherion_core.kernel.record import FLOW_FRESH
from aetherion_core.modelling import (
    Component,
    Input,
    Memory,
    Output,
    Parameter,
    VectorInput,
    VectorOutput,
)
from aetherion_core.units import FOOT_M
from aetherion_core.vectors import angle, norm, subtract

_ROUNDING_M = 1e-3  # so that a start at the lowest altitude is inside the atmosphere


class Atmosphere(Component):
    """The US Standard Atmosphere 1976 at the body's altitude, on a hotter or colder day."""

    freshness = FLOW_FRESH
    altitude_m = Input("m", source="body.altitude_m")
    time_s = Input("s", source="clock.time_s")
    start_altitude_ft = Input("ft", 0.0, source="alt0_ft", private=True)
    warming_K = Parameter(
        "K",
        0.0,
        "Added to the standard temperature at every height",
        name="atm.deltaT_K",
        minimum=-150.0,
        maximum=150.0,
    )
    extra_pressure_Pa = Parameter(
        "Pa",
        0.0,
        "Added to the sea-level pressure",
        name="atm.deltaP_sl_Pa",
        minimum=-9e4,
        maximum=1e5,
        nominal=1e4,
    )
    ends_at_86_km = Parameter("", False, "Have no air above 86 km", name="atm.ends_at_86_km")
    offset_K = Memory(1)
    base_pressures_Pa = Memory(LAYER_COUNT)
    log_ratios = Memory(NODE_COUNT)
    ratio_slopes = Memory(NODE_COUNT)

    density_kg_m3 = Output("kg/m3", "Air density", name="out.rho_kg_m3")
    pressure_Pa = Output("Pa", "Static pressure", name="out.P_Pa")
    temperature_K = Output("K", "Static temperature", name="out.T_K")
    sound_speed_m_s = Output("m/s", "Speed of sound", name="out.a_m_s")
    start_density_kg_m3 = Output(
        "kg/m3", private=True
    )  # for an aircraft that is given its speed in other terms
    start_sound_speed_m_s = Output("m/s", private=True)

    def prepare(self) -> None:
        self.offset_K[0] = self.warming_K
        profile = Profile(self.base_pressures_Pa, self.log_ratios, self.ratio_slopes)
        atmosphere.prepare(profile, self.warming_K, self.extra_pressure_Pa)
        air = atmosphere.air_at(profile, self.warming_K, self.start_altitude_ft * FOOT_M)
        self.start_density_kg_m3, _, _, self.start_sound_speed_m_s = air

    def evaluate(self) -> None:
        profile = Profile(self.base_pressures_Pa, self.log_ratios, self.ratio_slopes)
        air = atmosphere.air_at(profile, self.offset_K[0], self.altitude_m)
        self.density_kg_m3, self.pressure_Pa, self.temperature_K, self.sound_speed_m_s = air
        if self.altitude_m > BASE_M and self.ends_at_86_km:
            self.density_kg_m3 = self.pressure_Pa = 0.0

    def crossing(self) -> float:
        return self.altitude_m - LOWEST_M + _ROUNDING_M

    def on_crossing(self) -> None:
        raise ValueError(
            f"The vehicle sank below {LOWEST_M} m altitude, where the atmosphere ends, "
            f"at t = {self.time_s} s."
        )


class Airflow(Component):
    """The body's motion through the air, with the gusts if the system has turbulence."""

    freshness = FLOW_FRESH
    in_wind_m_s = VectorInput("m/s", 3, source="wind.relative_m_s")
    body_rates_rad_s = VectorInput("rad/s", 3, source="body.rates_rad_s")
    earth_rates_rad_s = VectorInput("rad/s", 3, source="body.earth_rates_rad_s")
    gust_m_s = VectorInput("m/s", 3, 0.0, source="turbulence.gust_m_s", private=True)
    gust_rad_s = VectorInput("rad/s", 3, 0.0, source="turbulence.gust_rad_s", private=True)

    speed_m_s = Output("m/s", "True airspeed", name="out.vt_m_s")
    alpha_deg = Output("deg", "Angle of attack", name="out.alpha_deg", period=360.0)
    beta_deg = Output("deg", "Sideslip", name="out.beta_deg")
    alpha_rad = Output("rad", private=True)
    beta_rad = Output("rad", private=True)
    velocity_m_s = VectorOutput("m/s", 3, private=True)
    rates_rad_s = VectorOutput("rad/s", 3, private=True)
    directions = VectorOutput("", 4, private=True)  # cos and sin of alpha, then of beta

    def evaluate(self) -> None:
        u, v, w = self.velocity_m_s = subtract(self.in_wind_m_s, self.gust_m_s)
        self.rates_rad_s = subtract(subtract(self.body_rates_rad_s, self.earth_rates_rad_s), self.gust_rad_s)
        self.speed_m_s = speed = norm(self.velocity_m_s)
        in_plane = math.sqrt(u * u + w * w)
        self.alpha_rad, self.beta_rad = angle(w, u), angle(v, in_plane)
        self.alpha_deg, self.beta_deg = math.degrees(self.alpha_rad), math.degrees(self.beta_rad)
        self.directions[0:2] = (u / in_plane, w / in_plane) if in_plane > 0.0 else (1.0, 0.0)
        self.directions[2:4] = (in_plane / speed, v / speed) if speed > 0.0 else (1.0, 0.0)


class AirData(Component):
    """What the airspeed amounts to in this air."""

    freshness = FLOW_FRESH
    speed_m_s = Input("m/s", source="airflow.speed_m_s")
    density_kg_m3 = Input("kg/m3", source="atmosphere.density_kg_m3")
    sound_speed_m_s = Input("m/s", source="atmosphere.sound_speed_m_s")
    mach = Output("", "Mach number", name="out.mach")
    dynamic_pressure_Pa = Output("Pa", "Dynamic pressure", name="out.qbar_Pa")
    equivalent_speed_m_s = Output("m/s", private=True)

    def evaluate(self) -> None:
        self.mach = self.speed_m_s / self.sound_speed_m_s
        self.dynamic_pressure_Pa = self.density_kg_m3 * (0.5 * self.speed_m_s * self.speed_m_s)
        self.equivalent_speed_m_s = atmosphere.equivalent_airspeed(self.speed_m_s, self.density_kg_m3)
