"""An invented one-stage sounding rocket with fins, off a rail."""

import math

from aetherion_core.components import Stage
from aetherion_core.modelling import Input, Load, Parameter, System, Table, VectorInput
from fmus import rocket

LENGTH_M, DIAMETER_M = 4.2, 0.2
AREA_M2 = math.pi * DIAMETER_M**2 / 4
MACH = [0.0, 0.8, 1.1, 2.0, 3.5]
DRAG = Table(MACH, [0.42, 0.44, 0.68, 0.50, 0.36])
NORMAL_SLOPE = Table(MACH, [13.0, 14.5, 16.0, 11.0, 7.5])  # per radian


class Fins(Load):
    """Drag, and a normal force at the centre of pressure. The flow there also gives the damping."""

    air_m_s = VectorInput("m/s", 3, source="airflow.velocity_m_s")
    rates_rad_s = VectorInput("rad/s", 3, source="airflow.rates_rad_s")
    cg_m = VectorInput("m", 3, source="totals.cg_m")
    density_kg_m3 = Input("kg/m3", source="out.rho_kg_m3")
    speed_m_s = Input("m/s", source="out.vt_m_s")
    mach = Input("", source="out.mach")
    drag_scale = Parameter("", 1.0, "Factor on the drag")
    centre_m = Parameter("m", 3.2, "The centre of pressure, behind the nose")

    def evaluate(self) -> None:
        (u, v, w), (_, q, r) = self.air_m_s, self.rates_rad_s
        arm_m, flux_kg_s = self.centre_m + self.cg_m[0], 0.5 * self.density_kg_m3 * self.speed_m_s * AREA_M2
        normal_kg_s = flux_kg_s * NORMAL_SLOPE(self.mach)
        side_N, down_N = -normal_kg_s * (v - r * arm_m), -normal_kg_s * (w + q * arm_m)
        self.force_N = (-flux_kg_s * self.drag_scale * DRAG(self.mach) * u, side_N, down_N)
        self.moment_Nm = (0.0, self.centre_m * down_N, -self.centre_m * side_N)


motor = Stage(
    dry_kg=48.0,
    propellant_kg=42.0,
    thrust_N=[(0.0, 0.0), (0.1, 15e3), (1.0, 16e3), (5.0, 13e3), (6.0, 9e3), (6.6, 0.0)],
    length_m=LENGTH_M,
    diameter_m=DIAMETER_M,
    dry_cg_m=2.1,
    propellant_cg_m=3.0,
    propellant_inertia_kg_m2=(0.2, 15.0),
)
vehicle = rocket("Vehicle", motor)
vehicle["rail.length_m"], vehicle["pitch0_deg"], vehicle["azimuth0_deg"] = 8.0, 82.0, 340.0
vehicle["lat0_deg"], vehicle["lon0_deg"] = 69.29, 16.02
sounding = System("SoundingRocket", vehicle, Fins(), description="A one-stage sounding rocket, off a rail.")
