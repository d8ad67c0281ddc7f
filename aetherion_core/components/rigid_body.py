"""A rigid body over the rotating Earth, and the accelerations that its loads give it."""

import math

from aetherion_core.components.earth import OverEarth
from aetherion_core.dynamics import rotations
from aetherion_core.environment import earth
from aetherion_core.kernel.record import FLOW_FRESH
from aetherion_core.modelling import (
    Input,
    Output,
    Parameter,
    VectorInput,
    VectorOutput,
    VectorParameter,
    VectorState,
)
from aetherion_core.modelling.fields import Attitude, each
from aetherion_core.vectors import (
    Vec3,
    add,
    cross,
    elementwise,
    scale,
    solve,
    subtract,
    times,
    transpose_times,
)


class RigidBody(OverEarth):
    """The states. They rest where the part named `start` puts them."""

    part_name, freshness = "body", FLOW_FRESH
    start_velocity_m_s = VectorInput("m/s", 3, source="start.velocity_m_s")
    start_rates_rad_s = VectorInput("rad/s", 3, source="start.rates_rad_s")
    start_position_m = VectorInput("m", 3, source="start.position_m")
    start_attitude = VectorInput("", 4, source="start.attitude")

    velocity_m_s = VectorState("m/s", 3, rests_at=start_velocity_m_s)  # against the Earth, in body axes
    rates_rad_s = VectorState("rad/s", 3, rests_at=start_rates_rad_s)  # against the stars
    position_m = VectorState("m", 3, rests_at=start_position_m)  # of the CG, in ECEF
    attitude = Attitude("", 4, rests_at=start_attitude)  # from body axes to ECEF

    to_earth = VectorOutput("", (3, 3), private=True)
    earth_rates_rad_s = VectorOutput("rad/s", 3, private=True)  # in body axes
    altitude_m = Output("m", "Altitude above the WGS-84 ellipsoid", name="out.alt_m")
    shown_rates_rad_s = VectorOutput(
        "rad/s", 3, each("Inertial {} rate", ("roll", "pitch", "yaw")), name=each("out.{}_rad_s", "pqr")
    )

    acceleration_m_s2 = VectorInput("m/s2", 3, source="newton_euler.acceleration_m_s2")
    angular_acceleration_rad_s2 = VectorInput("rad/s2", 3, source="newton_euler.angular_acceleration_rad_s2")

    textbook_velocity_m_s = VectorInput("m/s", 3, source="textbook.velocity_m_s")
    textbook_rates_rad_s = VectorInput("rad/s", 3, source="textbook.rates_rad_s")
    textbook_euler_rad = VectorInput("rad", 3, source="textbook.euler_rad")
    textbook_place_rad = VectorInput("rad", 2, source="textbook.place_rad")
    textbook_altitude_m = Input("m", source="textbook.altitude_m")

    def evaluate(self) -> None:
        self.to_earth = rotations.matrix(self.attitude)
        self.earth_rates_rad_s = scale(self.rotation_rad_s, self.to_earth[2])
        self.altitude_m = earth.altitude(self.figure, self.position_m)
        self.shown_rates_rad_s = self.rates_rad_s

    def derivative(self) -> tuple[Vec3, Vec3, Vec3, Vec3]:
        return (
            self.acceleration_m_s2,
            self.angular_acceleration_rad_s2,
            times(self.to_earth, self.velocity_m_s),
            subtract(self.rates_rad_s, self.earth_rates_rad_s),
        )

    def adopt(self) -> None:
        """Move to the textbook's states, one of which a directional derivative has nudged."""
        latitude_rad, longitude_rad = self.textbook_place_rad
        roll_rad, pitch_rad, yaw_rad = self.textbook_euler_rad
        self.velocity_m_s, self.rates_rad_s = self.textbook_velocity_m_s, self.textbook_rates_rad_s
        self.position_m = earth.place(self.figure, latitude_rad, longitude_rad, self.textbook_altitude_m)[0]
        axes = earth.axes_at(latitude_rad, longitude_rad)
        self.attitude = rotations.attitude_at(axes, rotations.from_euler(roll_rad, pitch_rad, yaw_rad))


class NewtonEuler(OverEarth):
    """The rates of change of the body's velocity and rates."""

    part_name = "newton_euler"
    position_m = VectorInput("m", 3, source="body.position_m")
    to_earth = VectorInput("", (3, 3), source="body.to_earth")
    velocity_m_s = VectorInput("m/s", 3, source="body.velocity_m_s")
    rates_rad_s = VectorInput("rad/s", 3, source="body.rates_rad_s")
    earth_rates_rad_s = VectorInput("rad/s", 3, source="body.earth_rates_rad_s")
    force_N = VectorInput("N", 3, source="total_load.force_N")
    moment_Nm = VectorInput("N.m", 3, source="total_load.moment_Nm")
    mass_kg = Input("kg", source="totals.mass_kg")
    inertia_kg_m2 = VectorInput("kg.m2", (3, 3), source="totals.inertia_kg_m2")
    cg_m = VectorInput("m", 3, source="totals.cg_m")
    inertia_scale = Parameter(
        "", 1.0, "Factor on the whole inertia tensor", name="scale.inertia", minimum=0.01, maximum=100.0
    )
    moment_scales = VectorParameter(
        "",
        (1.0, 1.0, 1.0),
        each("Factor on the moment of inertia about body {}; its root scales the products", "xyz"),
        name=("scale.Ixx", "scale.Iyy", "scale.Izz"),
        minimum=0.01,
        maximum=100.0,
    )
    # The tensor becomes S I S, for this diagonal S. A constant tensor's inverse then stays a constant.
    stretch = VectorState("", 3, 1.0)
    shrink = VectorState("", 3, 1.0)

    specific_force_m_s2 = VectorOutput(
        "m/s2",
        3,
        each("What an accelerometer at the CG reads along body {}", "xyz"),
        name=each("out.specificForce_{}_m_s2", "xyz"),
    )
    acceleration_m_s2 = VectorOutput("m/s2", 3, private=True)
    angular_acceleration_rad_s2 = VectorOutput(
        "rad/s2",
        3,
        each("Angular acceleration about body {}", "xyz"),
        name=each("out.{}dot_rad_s2", "pqr"),
    )

    def prepare(self) -> None:
        x, y, z = scale(self.inertia_scale, self.moment_scales)
        self.stretch = (math.sqrt(x), math.sqrt(y), math.sqrt(z))
        self.shrink = (1.0 / self.stretch[0], 1.0 / self.stretch[1], 1.0 / self.stretch[2])

    def evaluate(self) -> None:
        x, y, _ = self.position_m
        squared = self.rotation_rad_s * self.rotation_rad_s
        centrifugal = (squared * x, squared * y, 0.0)
        gravity = transpose_times(
            self.to_earth, add(earth.gravitation(self.figure, self.position_m), centrifugal)
        )
        # The body's turn against the Earth, plus twice the Earth's own for the Coriolis term.
        turning = cross(add(self.rates_rad_s, self.earth_rates_rad_s), self.velocity_m_s)
        self.specific_force_m_s2 = scale(1.0 / self.mass_kg, self.force_N)
        self.acceleration_m_s2 = add(self.specific_force_m_s2, subtract(gravity, turning))

        moment_about_cg = subtract(self.moment_Nm, cross(self.cg_m, self.force_N))
        momentum = elementwise(
            self.stretch, times(self.inertia_kg_m2, elementwise(self.stretch, self.rates_rad_s))
        )
        turning_moment = elementwise(
            self.shrink, subtract(moment_about_cg, cross(self.rates_rad_s, momentum))
        )
        self.angular_acceleration_rad_s2 = elementwise(self.shrink, solve(self.inertia_kg_m2, turning_moment))
