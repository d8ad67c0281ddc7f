"""Bare rigid bodies on the core, run as plain Python."""

import numpy as np

from aetherion_core.compiled import blank
from aetherion_core.dynamics import radau, rigid_body, rotations
from aetherion_core.environment import atmosphere, earth
from aetherion_core.vectors import ZERO, product, times, transpose_times


def body(altitude_m, rates, velocity_ned=ZERO, euler=ZERO, wind_ned=ZERO, latitude_rad=0.0):
    model = blank(
        [*rigid_body.FIELDS, *radau.FIELDS, ("work", radau.WORK_FIELDS), ("scratch", radau.SCRATCH_FIELDS)]
    )
    atmosphere.prepare(model.atmosphere, 0.0, 0.0)
    radau.set_tolerance(model, radau.DEFAULT_RELATIVE_TOLERANCE, radau.DEFAULT_ABSOLUTE_TOLERANCE)
    (position, axes), to_ned = earth.place(latitude_rad, 0.0, altitude_m), rotations.from_euler(*euler)
    rigid_body.place(model.body, position, axes, to_ned, transpose_times(to_ned, velocity_ned), tuple(rates))
    model.airflow.wind_ecef_m_s = transpose_times(axes, wind_ned)
    return model


def constant_loads(mass_kg, inertia, force=ZERO, moment=ZERO):
    return lambda model, flow, time_s: rigid_body.Loads(
        force, moment, ZERO, ZERO, mass_kg, tuple(map(tuple, inertia)), ZERO
    )


def observed(model):
    """Altitude, latitude and longitude, velocity in north-east-down, and Euler angles."""
    motion = rigid_body.motion_of(model.body)
    altitude_m = earth.altitude(motion.position_m)
    axes = earth.local_axes(motion.position_m, altitude_m)
    to_ned = product(axes, motion.to_earth)
    parts = (earth.latitude_longitude(axes), times(to_ned, motion.velocity_m_s), rotations.to_euler(to_ned))
    return altitude_m, *map(np.array, parts)
