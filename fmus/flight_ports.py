"""The ports that every flying vehicle has, in the order of their value references."""

WIND = ("wind.north_mps", "wind.east_mps", "wind.down_mps")
ATMOSPHERE = ("atm.deltaT_K", "atm.deltaP_sl_Pa")
PATH = ("out.keas_kt", "out.nz_g", "out.gamma_deg", "out.course_deg", "out.height_m", "out.on_ground")
OUTPUTS = (
    "out.alt_m", "out.lat_deg", "out.lon_deg", "out.yaw_rad", "out.pitch_rad", "out.roll_rad",
    "out.p_rad_s", "out.q_rad_s", "out.r_rad_s", "out.v_north_m_s", "out.v_east_m_s", "out.v_down_m_s",
    "out.mach", "out.qbar_Pa", "out.vt_m_s",
    "out.aero_Fx_N", "out.aero_Fy_N", "out.aero_Fz_N", "out.aero_Mx_Nm", "out.aero_My_Nm", "out.aero_Mz_Nm",
    "out.rho_kg_m3", "out.T_K", "out.P_Pa", "out.a_m_s", "out.g_m_s2",
    "out.specificForce_x_m_s2", "out.specificForce_y_m_s2", "out.specificForce_z_m_s2",
)  # fmt: skip
