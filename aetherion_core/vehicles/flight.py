"""What every flying vehicle shares: its start, its sub-steps, its outputs and its textbook states."""

import math

import numpy as np

from aetherion_core.compiled import Record, compiled, inlined
from aetherion_core.dynamics import radau, rigid_body, rotations
from aetherion_core.dynamics.rigid_body import AirData, LoadModel, Loads
from aetherion_core.environment import atmosphere, earth
from aetherion_core.kernel import faults
from aetherion_core.kernel.faults import OK, fail
from aetherion_core.kernel.vehicle import Storage
from aetherion_core.vectors import (
    Mat3,
    Vec3,
    add,
    load,
    norm,
    product,
    store,
    subtract,
    times,
    transpose_times,
)

STORAGE = Storage(
    [*rigid_body.FIELDS, *radau.FIELDS],
    radau.WORK_FIELDS,
    radau.SCRATCH_FIELDS,
    from_loads=("out.aero_", "out.specificForce_", "out.thrust_N", "out.mass_kg"),
)
MOST_SUBSTEPS = 1e8


@compiled
def prepare_site(model: Record, altitude_m: float) -> tuple[Vec3, Mat3, Vec3]:
    """Set up the air. Returns the starting position, its local axes, and the wind in those axes."""
    position_m, axes = earth.place(math.radians(model.lat0_deg), math.radians(model.lon0_deg), altitude_m)
    wind_m_s = (model.wind.north_mps, model.wind.east_mps, model.wind.down_mps)
    store(model.airflow.wind_ecef_m_s, 0, transpose_times(axes, wind_m_s))
    atmosphere.prepare(model.atmosphere, model.atm.deltaT_K, model.atm.deltaP_sl_Pa)
    return position_m, axes, wind_m_s


@inlined
def earth_rates_ned(axes: Mat3) -> Vec3:
    return times(axes, (0.0, 0.0, earth.ROTATION_RAD_S))


@inlined
def count_substeps(model: Record, duration_s: float, cap_s: float) -> tuple[int, int]:
    """A fault, and how many equal sub-steps keep to the cap (0: none). Rounding adds no sub-step."""
    if cap_s == 0.0 or duration_s <= cap_s:
        return OK, 1
    if duration_s > MOST_SUBSTEPS * cap_s:
        return fail(model, faults.TOO_MANY_SUBSTEPS, duration_s, MOST_SUBSTEPS, cap_s), 0
    return OK, int(np.ceil(duration_s / cap_s - 1e-6))


@inlined
def integrate(load_model: LoadModel, model: Record, elapsed_s: float, duration_s: float) -> int:
    outcome = radau.advance(load_model, model, elapsed_s, duration_s)
    return OK if outcome == radau.DONE else _explain(model, outcome)


@compiled
def _explain(model: Record, outcome: int) -> int:
    if outcome == radau.SUNK:
        return fail(model, faults.SUNK, atmosphere.LOWEST_M, model.clock.time_s)
    flow = rigid_body.air_data(model, rigid_body.motion_of(model.body))
    return fail(model, faults.STALLED, model.clock.time_s, math.degrees(flow.alpha_rad), flow.speed_m_s)


@inlined
def observe_motion(model: Record) -> tuple[AirData, Mat3, Mat3]:
    """Fill in the outputs that no input affects. Returns the air data, the local axes and the attitude."""
    out, motion = model.out, rigid_body.motion_of(model.body)
    flow = rigid_body.air_data(model, motion)
    axes = earth.local_axes(motion.position_m, flow.altitude_m)
    to_ned = product(axes, motion.to_earth)
    latitude_rad, longitude_rad = earth.latitude_longitude(axes)
    out.alt_m = flow.altitude_m
    out.lat_deg = math.degrees(latitude_rad)
    out.lon_deg = math.degrees(longitude_rad)
    out.roll_rad, out.pitch_rad, out.yaw_rad = rotations.to_euler(to_ned)
    out.p_rad_s, out.q_rad_s, out.r_rad_s = motion.rates_rad_s
    out.v_north_m_s, out.v_east_m_s, out.v_down_m_s = times(to_ned, motion.velocity_m_s)
    out.g_m_s2 = norm(earth.gravitation(motion.position_m))
    out.rho_kg_m3, out.P_Pa, out.T_K, out.a_m_s = flow.air
    out.vt_m_s, out.mach, out.qbar_Pa = flow.speed_m_s, flow.mach, flow.dynamic_pressure_Pa
    return flow, axes, to_ned


@inlined
def observe_loads(out: Record, loads: Loads) -> None:
    out.aero_Fx_N, out.aero_Fy_N, out.aero_Fz_N = loads.aero_N
    out.aero_Mx_Nm, out.aero_My_Nm, out.aero_Mz_Nm = loads.aero_Nm
    out.specificForce_x_m_s2, out.specificForce_y_m_s2, out.specificForce_z_m_s2 = rigid_body.specific_force(
        loads
    )
    out.thrust_N, out.mass_kg = loads.thrust_N[0], loads.mass_kg


@compiled
def accelerations(load_model: LoadModel, model: Record) -> tuple[Vec3, Vec3]:
    return rigid_body.accelerations(
        load_model, model, rigid_body.motion_of(model.body), model.clock.elapsed_s
    )


@compiled
def observe_states(load_model: LoadModel, model: Record) -> int:
    """Fill in the states and their derivatives. The outputs are already fresh."""
    out, state, der = model.out, model.state, model.der
    state.u_m_s, state.v_m_s, state.w_m_s = load(model.body.velocity_m_s, 0)
    state.p_rad_s, state.q_rad_s, state.r_rad_s = rates = load(model.body.rates_rad_s, 0)
    state.roll_rad, state.pitch_rad, state.yaw_rad = out.roll_rad, out.pitch_rad, out.yaw_rad
    state.lat_rad = math.radians(out.lat_deg)
    state.lon_rad = math.radians(out.lon_deg)
    state.alt_m = out.alt_m

    (der.u_m_s, der.v_m_s, der.w_m_s), (der.p_rad_s, der.q_rad_s, der.r_rad_s) = accelerations(
        load_model, model
    )
    axes = earth.place(state.lat_rad, state.lon_rad, state.alt_m)[1]
    velocity_ned = (out.v_north_m_s, out.v_east_m_s, out.v_down_m_s)
    northward, eastward = earth.geodetic_turn_rates(axes, state.alt_m, velocity_ned)
    der.lat_rad, der.lon_rad, der.alt_m = northward, eastward / math.cos(state.lat_rad), -out.v_down_m_s
    frame_rates = add(earth_rates_ned(axes), (eastward, -northward, -eastward * math.tan(state.lat_rad)))
    to_ned = rotations.from_euler(state.roll_rad, state.pitch_rad, state.yaw_rad)
    relative = subtract(rates, transpose_times(to_ned, frame_rates))
    der.roll_rad, der.pitch_rad, der.yaw_rad = rotations.euler_rates(
        state.roll_rad, state.pitch_rad, relative
    )
    return OK


@compiled
def adopt_states(model: Record) -> int:
    state = model.state
    position_m, axes = earth.place(state.lat_rad, state.lon_rad, state.alt_m)
    to_ned = rotations.from_euler(state.roll_rad, state.pitch_rad, state.yaw_rad)
    velocity, rates = (state.u_m_s, state.v_m_s, state.w_m_s), (state.p_rad_s, state.q_rad_s, state.r_rad_s)
    rigid_body.place(model.body, position_m, axes, to_ned, velocity, rates)
    return OK
