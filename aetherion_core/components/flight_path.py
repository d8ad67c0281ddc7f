"""The figures that a pilot flies by, and those that a navigation filter is held against."""

import math

from aetherion_core.components.earth import OverEarth
from aetherion_core.components.navigation import NED
from aetherion_core.dynamics import rotations
from aetherion_core.environment import earth
from aetherion_core.kernel.record import PATH_FRESH
from aetherion_core.modelling import Component, Input, Output, VectorInput, VectorOutput
from aetherion_core.modelling.fields import each
from aetherion_core.units import KNOT_M_S, STANDARD_GRAVITY_M_S2
from aetherion_core.vectors import angle, subtract, times


class FlightPath(Component):
    freshness = PATH_FRESH
    to_ned = VectorInput("", (3, 3), source="navigation.to_ned")
    over_earth_m_s = VectorInput("m/s", 3, source="navigation.velocity_m_s")
    in_air_m_s = VectorInput("m/s", 3, source="airflow.velocity_m_s")
    equivalent_speed_m_s = Input("m/s", source="air_data.equivalent_speed_m_s")
    specific_force_z_m_s2 = Input("m/s2", source="newton_euler.specific_force_m_s2[2]")

    equivalent_speed_kt = Output("kt", "Equivalent airspeed", name="out.keas_kt")
    load_factor = Output("", "Specific force along body -z, in standard gravities", name="out.nz_g")
    path_deg = Output("deg", "Flight-path angle against the air, positive in a climb", name="out.gamma_deg")
    course_deg = Output("deg", "Course over the Earth, from -180 to 180", name="out.course_deg", period=360.0)

    def evaluate(self) -> None:
        north, east, down = times(self.to_ned, self.in_air_m_s)
        self.equivalent_speed_kt = self.equivalent_speed_m_s / KNOT_M_S
        self.load_factor = -self.specific_force_z_m_s2 / STANDARD_GRAVITY_M_S2
        self.path_deg = math.degrees(angle(-down, math.sqrt(north * north + east * east)))
        self.course_deg = math.degrees(angle(self.over_earth_m_s[1], self.over_earth_m_s[0]))


class Pose(OverEarth):
    part_name, freshness = "true_pose", PATH_FRESH
    to_ned = VectorInput("", (3, 3), source="navigation.to_ned")
    position_m = VectorInput("m", 3, source="body.position_m")
    start_latitude_deg = Input("deg", source="start.latitude_deg")
    start_longitude_deg = Input("deg", source="start.longitude_deg")

    quaternion = VectorOutput(
        "",
        4,
        each("Quaternion from body axes to north-east-down, {}", ("scalar part, never negative", *"xyz")),
        name=each("out.quat_{}", "wxyz"),
    )
    ecef_m = VectorOutput(
        "m", 3, each("Position along the Earth's {} axis", "xyz"), name=each("out.ecef_{}_m", "xyz")
    )
    local_m = VectorOutput(
        "m",
        3,
        each("Position in the plane that touches the ellipsoid below the start, {}", NED),
        name=each("out.{}_m", NED),
    )

    def evaluate(self) -> None:
        w, x, y, z = rotations.quaternion(self.to_ned)
        self.quaternion = (w, x, y, z) if w >= 0.0 else (-w, -x, -y, -z)
        origin_m, axes = earth.place(
            self.figure, math.radians(self.start_latitude_deg), math.radians(self.start_longitude_deg), 0.0
        )
        self.ecef_m, self.local_m = self.position_m, times(axes, subtract(self.position_m, origin_m))
