"""What a control law flies by: the truth, or a strapdown solution that the GNSS corrects."""

import math

from aetherion_core.components.earth import OverEarth
from aetherion_core.dynamics import rotations
from aetherion_core.environment import atmosphere, earth
from aetherion_core.modelling import (
    Input,
    Output,
    Parameter,
    VectorInput,
    VectorOutput,
    VectorState,
)
from aetherion_core.units import KNOT_M_S, STANDARD_GRAVITY_M_S2
from aetherion_core.vectors import ZERO, add, cross, dot, product, scale, subtract, times, transpose_times

# Fixed gains, in 1/s. Velocity, tilt and the gyros' bias make a loop with three poles near 0.3 rad/s.
_POSITION_GAIN, _VELOCITY_GAIN, _TILT_GAIN_PER_S2, _BIAS_GAIN = 0.05, 1.0, 0.3, 0.1
_LONGEST_FIX_S = 1.0  # slower fixes weigh no more than this, which keeps the loop stable


class Estimator(OverEarth):
    """It starts aligned with the truth, and works in the Earth's axes, so the poles are like anywhere."""

    period_s = Parameter("s", 0.01, source="control.period_s")
    is_on = Parameter(
        "",
        False,
        "Switch all the sensors on, and fly on them in place of the truth",
        name="control.on_sensors",
    )
    true_attitude = VectorInput("", 4, source="body.attitude")
    true_position_m = VectorInput("m", 3, source="body.position_m")
    true_altitude_m = Input("m", source="out.alt_m")
    true_axes = VectorInput("", (3, 3), source="navigation.axes")
    true_velocity_m_s = VectorInput("m/s", 3, source="navigation.velocity_m_s")
    true_euler_rad = VectorInput("rad", 3, source="navigation.euler_rad")
    true_rates_rad_s = VectorInput("rad/s", 3, source="body.rates_rad_s")
    true_force_m_s2 = Input("m/s2", source="newton_euler.specific_force_m_s2[2]")
    true_speed_m_s = Input("m/s", source="airflow.speed_m_s")
    density_kg_m3 = Input("kg/m3", source="atmosphere.density_kg_m3")
    true_alpha_deg = Input("deg", source="airflow.alpha_deg")
    true_beta_deg = Input("deg", source="airflow.beta_deg")
    gyros_rad_s = VectorInput("", 3, source="imu_gyros.held")
    forces_m_s2 = VectorInput("", 3, source="imu_accelerometers.held")
    fix = VectorInput(("deg", "deg", "m"), 3, source="gnss_receiver.held_place")
    fix_velocity_m_s = VectorInput("m/s", 3, source="gnss_receiver.held_velocity_m_s")
    fix_period_s = Input("s", source="gnss.period_s")
    air_data = VectorInput("", 6, source="air_data_probe.held")

    attitude = VectorState("", 4, private=True)  # from body axes to ECEF
    position_m = VectorState("m", 3)
    ecef_m_s = VectorState("m/s", 3)
    bias_rad_s = VectorState("rad/s", 3)
    last_fix = VectorState(("deg", "deg", "m"), 3)

    altitude_m = Output("m", private=True)
    velocity_m_s = VectorOutput("m/s", 3, private=True)
    roll_rad = Output("rad", private=True)
    pitch_rad = Output("rad", private=True)
    rates_rad_s = VectorOutput("rad/s", 3, private=True)
    load_g = Output("", private=True)
    speed_m_s = Output("m/s", private=True)
    speed_kt = Output("kt", private=True)
    alpha_deg = Output("deg", private=True)
    beta_deg = Output("deg", private=True)

    def show_truth(self) -> None:
        self.altitude_m, self.velocity_m_s = self.true_altitude_m, self.true_velocity_m_s
        self.roll_rad, self.pitch_rad, _ = self.true_euler_rad
        self.rates_rad_s, self.load_g = self.true_rates_rad_s, -self.true_force_m_s2 / STANDARD_GRAVITY_M_S2
        self.speed_m_s, self.alpha_deg, self.beta_deg = (
            self.true_speed_m_s,
            self.true_alpha_deg,
            self.true_beta_deg,
        )
        self.speed_kt = atmosphere.equivalent_airspeed(self.true_speed_m_s, self.density_kg_m3) / KNOT_M_S

    def start(self) -> None:
        self.show_truth()
        self.attitude, self.position_m, self.last_fix = self.true_attitude, self.true_position_m, self.fix
        self.ecef_m_s = transpose_times(self.true_axes, self.true_velocity_m_s)

    def correct(self) -> None:
        """A velocity that strays across the specific force shows that the attitude is off."""
        position_m, axes = earth.place(
            self.figure, math.radians(self.fix[0]), math.radians(self.fix[1]), self.fix[2]
        )
        weight_s, to_earth = min(self.fix_period_s, _LONGEST_FIX_S), rotations.matrix(self.attitude)
        miss_m_s = scale(weight_s, subtract(transpose_times(axes, self.fix_velocity_m_s), self.ecef_m_s))
        squared = max(dot(self.forces_m_s2, self.forces_m_s2), STANDARD_GRAVITY_M_S2**2)
        tilt = scale(
            _TILT_GAIN_PER_S2 / squared, cross(self.forces_m_s2, transpose_times(to_earth, miss_m_s))
        )
        self.attitude = rotations.turned(self.attitude, tilt)
        self.bias_rad_s = subtract(self.bias_rad_s, scale(_BIAS_GAIN, tilt))
        self.ecef_m_s = add(self.ecef_m_s, scale(_VELOCITY_GAIN, miss_m_s))
        miss_m = subtract(position_m, self.position_m)
        self.position_m, self.last_fix = (
            add(self.position_m, scale(_POSITION_GAIN * weight_s, miss_m)),
            self.fix,
        )

    def propagate(self) -> None:
        """To the next sample."""
        to_earth, spin = rotations.matrix(self.attitude), (0.0, 0.0, self.rotation_rad_s)
        of_spin = cross(spin, add(scale(2.0, self.ecef_m_s), cross(spin, self.position_m)))
        acceleration = subtract(
            add(times(to_earth, self.forces_m_s2), earth.gravitation(self.figure, self.position_m)), of_spin
        )
        self.position_m = add(self.position_m, scale(self.period_s, self.ecef_m_s))
        self.ecef_m_s = add(self.ecef_m_s, scale(self.period_s, acceleration))
        turn = scale(self.period_s, subtract(self.rates_rad_s, transpose_times(to_earth, spin)))
        self.attitude = rotations.normalised(rotations.turned(self.attitude, turn))

    def sample(self) -> None:
        if not self.is_on:
            self.show_truth()
            return
        if subtract(self.fix, self.last_fix) != ZERO:
            self.correct()
        self.altitude_m = earth.altitude(self.figure, self.position_m)
        axes = earth.local_axes(self.figure, self.position_m, self.altitude_m)
        self.velocity_m_s = times(axes, self.ecef_m_s)
        self.roll_rad, self.pitch_rad, _ = rotations.to_euler(product(axes, rotations.matrix(self.attitude)))
        self.rates_rad_s = subtract(self.gyros_rad_s, self.bias_rad_s)
        self.load_g = -self.forces_m_s2[2] / STANDARD_GRAVITY_M_S2
        self.speed_m_s, self.speed_kt, _, self.alpha_deg, self.beta_deg, _ = self.air_data
        self.propagate()
