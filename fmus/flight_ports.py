"""The ports that every flying vehicle has, in the order of their value references."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from aetherion_core.modelling import Component, System

WIND = ("wind.north_mps", "wind.east_mps", "wind.down_mps")
ATMOSPHERE = ("atm.deltaT_K", "atm.deltaP_sl_Pa")
TURBULENCE = (
    "turb.sigma_u_mps", "turb.sigma_v_mps", "turb.sigma_w_mps", "turb.L_u_m", "turb.L_v_m", "turb.L_w_m",
    "turb.seed",
)  # fmt: skip
WIND_MET = (
    "out.wind_north_m_s", "out.wind_east_m_s", "out.wind_down_m_s",
    "out.gust_u_m_s", "out.gust_v_m_s", "out.gust_w_m_s",
    "out.gust_p_rad_s", "out.gust_q_rad_s", "out.gust_r_rad_s",
)  # fmt: skip
PATH = ("out.keas_kt", "out.nz_g", "out.gamma_deg", "out.course_deg", "out.height_m", "out.on_ground")
OUTPUTS = (
    "out.alt_m", "out.lat_deg", "out.lon_deg", "out.yaw_rad", "out.pitch_rad", "out.roll_rad",
    "out.p_rad_s", "out.q_rad_s", "out.r_rad_s", "out.v_north_m_s", "out.v_east_m_s", "out.v_down_m_s",
    "out.mach", "out.qbar_Pa", "out.vt_m_s",
    "out.aero_Fx_N", "out.aero_Fy_N", "out.aero_Fz_N", "out.aero_Mx_Nm", "out.aero_My_Nm", "out.aero_Mz_Nm",
    "out.rho_kg_m3", "out.T_K", "out.P_Pa", "out.a_m_s", "out.g_m_s2",
    "out.specificForce_x_m_s2", "out.specificForce_y_m_s2", "out.specificForce_z_m_s2",
)  # fmt: skip
LAUNCH = (
    "lat0_deg", "lon0_deg", "alt0_m", "azimuth0_deg", "pitch0_deg", "roll0_deg",
    "vNorth0_mps", "vEast0_mps", "vDown0_mps",
)  # fmt: skip

# Every vehicle has these after its own.
SCALES = ("scale.mass", "scale.inertia", "scale.Ixx", "scale.Iyy", "scale.Izz", "scale.thrust")
WEATHER = (
    "turb.severity", "wind.shear.north_mps", "wind.shear.east_mps", "wind.shear.roughness_m",
    "wind.gust.u_mps", "wind.gust.v_mps", "wind.gust.w_mps", "wind.gust.length_m", "wind.gust.time_s",
    "wind.input_north_mps", "wind.input_east_mps", "wind.input_down_mps",
)  # fmt: skip
SENSOR_SETTINGS = (
    "sensors.seed", "imu.on", "imu.period_s", "imu.grade", "imu.arm_x_m", "imu.arm_y_m", "imu.arm_z_m",
    "imu.angle_walk_deg", "imu.gyro_drift_deg_h", "imu.velocity_walk_m_s", "imu.accel_drift_m_s2",
    "imu.correlation_s", "imu.bias_p_rad_s", "imu.bias_q_rad_s", "imu.bias_r_rad_s",
    "imu.bias_x_m_s2", "imu.bias_y_m_s2", "imu.bias_z_m_s2",
    "gnss.on", "gnss.period_s", "gnss.sigma_level_m", "gnss.sigma_alt_m", "gnss.sigma_v_m_s",
    "airdata.on", "airdata.period_s", "airdata.sigma_vt_m_s", "airdata.sigma_angle_deg",
    "airdata.sigma_alt_m",
)  # fmt: skip
TRUTH = (
    "out.quat_w", "out.quat_x", "out.quat_y", "out.quat_z", "out.ecef_x_m", "out.ecef_y_m", "out.ecef_z_m",
    "out.north_m", "out.east_m", "out.down_m", "out.pdot_rad_s2", "out.qdot_rad_s2", "out.rdot_rad_s2",
    "out.beyond_tables",
)  # fmt: skip
READINGS = (
    "imu.p_rad_s", "imu.q_rad_s", "imu.r_rad_s",
    "imu.specificForce_x_m_s2", "imu.specificForce_y_m_s2", "imu.specificForce_z_m_s2",
    "gnss.lat_deg", "gnss.lon_deg", "gnss.alt_m", "gnss.v_north_m_s", "gnss.v_east_m_s", "gnss.v_down_m_s",
    "airdata.vt_m_s", "airdata.keas_kt", "airdata.mach", "airdata.alpha_deg", "airdata.beta_deg",
    "airdata.alt_m",
)  # fmt: skip


EARTH = ("earth.round", "earth.still")


def system(
    name: str,
    parts: "list[Component]",
    first: Iterable[str],
    last: Iterable[str] = (),
    own_parts: "Iterable[Component]" = (),
    **options: Any,
) -> "System":
    """A vehicle with those of the ports that its parts have, and then every port of `own_parts`."""
    from aetherion_core.components import PROFILE_PORTS, AeroDeck
    from aetherion_core.modelling import System

    coefficients = (port for part in parts if isinstance(part, AeroDeck) for port in part.scale_ports)
    shared = (*SCALES, *coefficients, *WEATHER, *SENSOR_SETTINGS, *TRUTH, *READINGS, *PROFILE_PORTS, *EARTH)
    present = System(name, *parts).port_names()
    listed = System(name, *parts, ports=[port for port in (*first, *shared, *last) if port in present])
    return System(name, listed, *own_parts, step_s=0.02, **options)
