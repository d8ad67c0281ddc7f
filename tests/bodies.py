"""Bare rigid bodies, assembled from the product's parts and run as plain Python."""

import numpy as np

from aetherion_core import components
from aetherion_core.assembly.assembled import Assembly
from aetherion_core.assembly.plant import never_crosses, never_reads
from aetherion_core.components.starts import Start
from aetherion_core.dynamics import error_control, rotations
from aetherion_core.environment import earth
from aetherion_core.modelling import Load, Mass, System
from aetherion_core.vectors import ZERO, product, times, transpose_times


class Given(Start):
    def __init__(self, altitude_m, rates, velocity_ned, euler, latitude_rad):
        super().__init__(latitude_deg=np.degrees(latitude_rad))
        (position, axes), to_ned = (
            earth.place(earth.WGS_84, latitude_rad, 0.0, altitude_m),
            rotations.from_euler(*euler),
        )
        self.states = (
            position,
            rotations.attitude_at(axes, to_ned),
            transpose_times(to_ned, velocity_ned),
            tuple(rates),
        )

    def evaluate(self):
        self.position_m, self.attitude, self.velocity_m_s, self.rates_rad_s = self.states


class Solid(Load, Mass):
    def __init__(self, mass_kg, inertia, force=ZERO, moment=ZERO):
        self.own_kg = mass_kg
        self.inertia, self.force, self.moment = map(np.array, (inertia, force, moment))

    def evaluate(self):
        self.force_N, self.moment_Nm = self.force, self.moment
        self.mass_kg, self.inertia_kg_m2, self.cg_m = self.own_kg, self.inertia, ZERO


class Body:
    def __init__(
        self,
        solid,
        altitude_m,
        rates,
        velocity_ned=ZERO,
        euler=ZERO,
        latitude_rad=0.0,
        more=(),
    ):
        start = Given(altitude_m, rates, velocity_ned, euler, latitude_rad)
        assembly = Assembly(System("Body", *components.body_in_air(), start, solid, *more))
        self.record, self.slopes = assembly.trimmed({}), assembly.plant.rates()
        assert assembly.plant.settle()(self.record) == 0

    def advance(self, elapsed_s, duration_s):
        """Returns a fault number."""
        hooks = (self.slopes, never_crosses, never_reads)
        return error_control.advance(*hooks, self.record, elapsed_s, duration_s, False, False)[0]

    @property
    def motion(self):
        """Position, the matrix to ECEF, velocity and rates."""
        states = np.array(self.record.states)
        return states[6:9], np.array(rotations.matrix(states[9:13])), states[:3], states[3:6]

    def observed(self):
        """Altitude, latitude and longitude, velocity in north-east-down, and Euler angles."""
        position, to_earth, velocity, _ = self.motion
        altitude_m = earth.altitude(earth.WGS_84, position)
        axes = earth.local_axes(earth.WGS_84, position, altitude_m)
        to_ned = product(axes, to_earth)
        parts = (earth.latitude_longitude(axes), times(to_ned, velocity), rotations.to_euler(to_ned))
        return altitude_m, *map(np.array, parts)
