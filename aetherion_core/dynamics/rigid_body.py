"""A rigid body in the air over the rotating Earth. A vehicle supplies only its loads and mass properties."""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from aetherion_core.compiled import Record, compiled, doubles, inlined
from aetherion_core.dynamics import rotations
from aetherion_core.dynamics.rotations import Quaternion
from aetherion_core.environment import atmosphere, earth
from aetherion_core.vectors import (
    Mat3,
    Vec3,
    add,
    angle,
    cross,
    load,
    norm,
    product,
    scale,
    solve,
    store,
    subtract,
    times,
    transpose,
    transpose_times,
)

FIELDS = [
    ("body", doubles(position_m=3, attitude=4, velocity_m_s=3, rates_rad_s=3)),  # as in Motion
    ("atmosphere", atmosphere.FIELDS),
    ("airflow", doubles(wind_ecef_m_s=3, gust_m_s=3, gust_rad_s=3)),
]


class Motion(NamedTuple):
    position_m: Vec3  # of the CG, in ECEF
    to_earth: Mat3  # from body axes to ECEF
    velocity_m_s: Vec3  # against the Earth, in body axes
    rates_rad_s: Vec3  # against the stars, in body axes


class AirData(NamedTuple):
    altitude_m: float
    air: atmosphere.Air
    velocity_m_s: Vec3  # against the air, in body axes
    rates_rad_s: Vec3  # against the air
    speed_m_s: float
    alpha_rad: float
    beta_rad: float
    mach: float
    dynamic_pressure_Pa: float


class Loads(NamedTuple):
    """In body axes. Moments are about the vehicle's reference centre, from which the CG is measured."""

    aero_N: Vec3
    aero_Nm: Vec3
    thrust_N: Vec3
    thrust_Nm: Vec3
    mass_kg: float
    inertia_kg_m2: Mat3  # about the CG
    cg_m: Vec3


LoadModel: TypeAlias = Callable[[Record, AirData, float], Loads]  # the float is seconds since the start


@inlined
def attitude(body: Record) -> Quaternion:
    return (body.attitude[0], body.attitude[1], body.attitude[2], body.attitude[3])


@inlined
def set_attitude(body: Record, q: Quaternion) -> None:
    body.attitude[0], body.attitude[1], body.attitude[2], body.attitude[3] = q


@inlined
def motion_of(body: Record) -> Motion:
    to_earth = rotations.matrix(attitude(body))
    return Motion(load(body.position_m, 0), to_earth, load(body.velocity_m_s, 0), load(body.rates_rad_s, 0))


@compiled
def place(
    body: Record, position_m: Vec3, axes: Mat3, to_ned: Mat3, velocity_m_s: Vec3, rates_rad_s: Vec3
) -> None:
    """`axes` are north, east and down at the position. Velocity and rates are as in Motion."""
    store(body.position_m, 0, position_m)
    set_attitude(body, rotations.quaternion(product(transpose(axes), to_ned)))
    store(body.velocity_m_s, 0, velocity_m_s)
    store(body.rates_rad_s, 0, rates_rad_s)


@inlined
def has_sunk(body: Record) -> bool:
    return earth.altitude(load(body.position_m, 0)) < atmosphere.LOWEST_M


@inlined
def earth_rates(motion: Motion) -> Vec3:
    """The Earth's rotation, in body axes."""
    return scale(earth.ROTATION_RAD_S, motion.to_earth[2])


@inlined
def velocity_in_wind(model: Record, motion: Motion) -> Vec3:
    """Against the steady wind, without gusts."""
    return subtract(
        motion.velocity_m_s, transpose_times(motion.to_earth, load(model.airflow.wind_ecef_m_s, 0))
    )


@inlined
def air_data(model: Record, motion: Motion) -> AirData:
    altitude_m = earth.altitude(motion.position_m)
    velocity = subtract(velocity_in_wind(model, motion), load(model.airflow.gust_m_s, 0))
    rates = subtract(subtract(motion.rates_rad_s, earth_rates(motion)), load(model.airflow.gust_rad_s, 0))
    u, v, w = velocity
    speed = norm(velocity)
    alpha_rad = angle(w, u)
    beta_rad = math.asin(v / speed) if speed > 1e-100 else 0.0
    air = atmosphere.air_at(model.atmosphere, altitude_m)
    mach, dynamic_pressure_Pa = speed / air.sound_speed_m_s, air.density_kg_m3 * (0.5 * speed * speed)
    return AirData(altitude_m, air, velocity, rates, speed, alpha_rad, beta_rad, mach, dynamic_pressure_Pa)


@inlined
def specific_force(loads: Loads) -> Vec3:
    """What an ideal accelerometer at the CG reads: zero in free fall."""
    return scale(1.0 / loads.mass_kg, add(loads.aero_N, loads.thrust_N))


@inlined
def accelerations(
    load_model: LoadModel, model: Record, motion: Motion, elapsed_s: float
) -> tuple[Vec3, Vec3]:
    """Rates of change of the motion's velocity and body rates."""
    x, y, _ = motion.position_m
    centrifugal = (earth.ROTATION_RAD_S**2 * x, earth.ROTATION_RAD_S**2 * y, 0.0)
    gravity = transpose_times(motion.to_earth, add(earth.gravitation(motion.position_m), centrifugal))
    # The body's turn against the Earth, plus twice the Earth's own for the Coriolis term.
    turning = cross(add(motion.rates_rad_s, earth_rates(motion)), motion.velocity_m_s)

    loads = load_model(model, air_data(model, motion), elapsed_s)
    force = add(loads.aero_N, loads.thrust_N)
    moment_about_cg = subtract(add(loads.aero_Nm, loads.thrust_Nm), cross(loads.cg_m, force))
    gyroscopic = cross(motion.rates_rad_s, times(loads.inertia_kg_m2, motion.rates_rad_s))
    return (
        add(specific_force(loads), subtract(gravity, turning)),
        solve(loads.inertia_kg_m2, subtract(moment_about_cg, gyroscopic)),
    )
