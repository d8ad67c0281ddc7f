"""An IMU, a GNSS receiver and air data. One that is off shows the truth, at every instant.

A reading's noise follows from the seeds, the sensor and the number of the tick, and from nothing else.
"""

import math

import numpy as np

from aetherion_core.compiled import compiled, inlined
from aetherion_core.components.earth import OverEarth
from aetherion_core.components.navigation import NED
from aetherion_core.environment import atmosphere, dryden, earth
from aetherion_core.environment.noise import normal_pair
from aetherion_core.kernel.record import LOADS_FRESH, PATH_FRESH
from aetherion_core.modelling import (
    Component,
    Input,
    Output,
    Parameter,
    State,
    VectorInput,
    VectorOutput,
    VectorParameter,
    VectorState,
)
from aetherion_core.modelling.fields import each
from aetherion_core.units import KNOT_M_S
from aetherion_core.vectors import ZERO, Vec3, add, cross, elementwise, scale, transpose_times

# Ideal, low, middle and high, from Aceinna's gnss-ins-sim: the random walk per root hour, and the drift.
_GYRO_GRADES = np.array([[0.0, 0.0], [0.75, 10.0], [0.25, 3.5], [0.002, 0.1]])  # deg, and deg/h
_ACCELEROMETER_GRADES = np.array([[0.0, 0.0], [0.05, 2e-4], [0.03, 5e-5], [2.5e-5, 3.6e-6]])  # m/s, and m/s2
_HOUR_S = 3600.0
_MOST_TICKS_AT_ONCE = 1e6  # of the drift, in one step of the integrator. This bounds a step's work
_SEED_STRIDE = 2.0**33
_DRAWS_A_STREAM = 2.0**48  # the gusts have the first


@compiled
def _six_normals(seed: float, stream: int, tick: float) -> tuple[Vec3, Vec3]:
    first = stream * _DRAWS_A_STREAM + 6.0 * tick
    (a, b), (c, d) = normal_pair(seed, first), normal_pair(seed, first + 2.0)
    e, f = normal_pair(seed, first + 4.0)
    return (a, b, c), (d, e, f)


@inlined
def _given_or(given: float, usual: float) -> float:
    return given if given else usual


def _switch(sensor: str, what: str) -> Parameter:
    return Parameter(
        "", False, f"Sample {what}, with its errors. Off, it shows the truth", name=f"{sensor}.on"
    )


def _period(sensor: str, default_s: float) -> Parameter:
    return Parameter("s", default_s, "Time between its readings", name=f"{sensor}.period_s", maximum=1e4)


def _size(unit: str, default: float, description: str, name: str) -> Parameter:
    return Parameter(unit, default, description, name=name, minimum=0.0, maximum=1e6)


class _Sensor(Component):
    elapsed_s = Input("s", source="clock.elapsed_s")
    flight_seed = Input("", source="turb.seed")
    own_seed = Input("", source="sensors.seed")
    is_chosen = Input("", source="imu.on")
    is_needed = Input("", source="imu_gyros.is_needed")
    is_on = State("")
    period_s = Input("s", source="imu.period_s")

    def prepare(self) -> None:
        self.is_on = max(self.is_chosen, self.is_needed)

    def measure_period_s(self) -> float:
        return self.period_s if self.is_on else 0.0

    def seed(self) -> float:
        return self.flight_seed + self.own_seed * _SEED_STRIDE

    def tick(self) -> float:
        return np.rint(self.elapsed_s / self.period_s)

    def start(self) -> None:
        if self.is_on:
            self.measure()

    def measure(self) -> None:
        raise NotImplementedError


class _Triad(_Sensor):
    """Three of the IMU's channels, each with a fixed bias, a Gauss-Markov drift and white noise."""

    stream: int
    grade = Input("", source="imu.grade")
    correlation_s = Input("s", source="imu.correlation_s")
    bias: Vec3
    reading: Vec3
    noise_rms = State("")
    drift_rms = State("")
    drift_step = VectorState("", 2)  # what is left of it after a period, and the factor of the new part
    drift = VectorState("", 3)  # for an RMS of 1
    next_tick = State("")
    held = VectorState("", 3)

    def truth(self) -> Vec3:
        raise NotImplementedError

    def set_errors(self, walk_per_root_h: float, drift_rms: float) -> None:
        self.noise_rms, self.drift_rms = walk_per_root_h / math.sqrt(_HOUR_S * self.period_s), drift_rms
        self.drift_step = dryden.discretise_lag(self.period_s / self.correlation_s)

    def measure(self) -> None:
        tick, noise = self.tick(), ZERO
        count = (
            min(tick + 1.0 - self.next_tick, _MOST_TICKS_AT_ONCE) if self.noise_rms + self.drift_rms else 0.0
        )
        while count >= 1.0:
            count -= 1.0
            noise, fresh = _six_normals(self.seed(), self.stream, tick - count)
            kept, added = self.drift_step if tick - count else (0.0, 1.0)
            self.drift = add(scale(kept, self.drift), scale(added, fresh))
        self.next_tick = tick + 1.0
        errors = add(scale(self.noise_rms, noise), scale(self.drift_rms, self.drift))
        self.held = add(add(self.truth(), self.bias), errors)

    def evaluate(self) -> None:
        self.reading = self.held if self.is_on else self.truth()


class Gyros(_Triad):
    part_name, stream = "imu_gyros", 1
    rates_rad_s = VectorInput("rad/s", 3, source="body.rates_rad_s")
    own_seed = Parameter(
        "",
        0.0,
        "The sensors' noise follows turb.seed. This gives other noise with the same gusts. Tunable",
        name="sensors.seed",
        minimum=0.0,
        maximum=1e6,
        whole=True,
        tunable=True,
    )
    is_chosen, period_s = _switch("imu", "the IMU"), _period("imu", 0.01)
    is_needed = Input("", 0.0, source="control.on_sensors", private=True)
    grade = Parameter(
        "", 2.0, "0 ideal, 1 low, 2 middle, 3 high", name="imu.grade", minimum=0.0, maximum=3.0, whole=True
    )
    correlation_s = Parameter(
        "s", 100.0, "Correlation time of its drifts", name="imu.correlation_s", minimum=1e-3, maximum=1e9
    )
    walk_deg = _size(
        "deg", 0.0, "Angle random walk after an hour, in place of the grade's unless 0", "imu.angle_walk_deg"
    )
    drift_deg_h = _size("deg/h", 0.0, "RMS drift of the gyros' bias, likewise", "imu.gyro_drift_deg_h")
    bias = VectorParameter(
        "rad/s", ZERO, each("Fixed bias about body {}", "xyz"), name=each("imu.bias_{}_rad_s", "pqr")
    )
    reading = VectorOutput(
        "rad/s", 3, each("Measured inertial rate about body {}", "xyz"), name=each("imu.{}_rad_s", "pqr")
    )

    def prepare(self) -> None:
        super().prepare()
        walk_deg = _given_or(self.walk_deg, _GYRO_GRADES[int(self.grade), 0])
        drift_deg_h = _given_or(self.drift_deg_h, _GYRO_GRADES[int(self.grade), 1])
        self.set_errors(math.radians(walk_deg), math.radians(drift_deg_h) / _HOUR_S)

    def truth(self) -> Vec3:
        return self.rates_rad_s


class Accelerometers(_Triad):
    part_name, stream, freshness = "imu_accelerometers", 2, LOADS_FRESH
    at_cg_m_s2 = VectorInput("m/s2", 3, source="newton_euler.specific_force_m_s2")
    rates_rad_s = VectorInput("rad/s", 3, source="body.rates_rad_s")
    angular_acceleration_rad_s2 = VectorInput("rad/s2", 3, source="newton_euler.angular_acceleration_rad_s2")
    arm_m = VectorParameter(
        "m",
        ZERO,
        each("Where the IMU is, from the CG along body {}", "xyz"),
        name=each("imu.arm_{}_m", "xyz"),
        minimum=-1000.0,
        maximum=1000.0,
    )
    walk_m_s = _size(
        "m/s",
        0.0,
        "Velocity random walk after an hour, in place of the grade's unless 0",
        "imu.velocity_walk_m_s",
    )
    drift_m_s2 = _size("m/s2", 0.0, "RMS drift of the accelerometers' bias, likewise", "imu.accel_drift_m_s2")
    bias = VectorParameter(
        "m/s2", ZERO, each("Fixed bias along body {}", "xyz"), name=each("imu.bias_{}_m_s2", "xyz")
    )
    reading = VectorOutput(
        "m/s2",
        3,
        each("Measured specific force along body {}", "xyz"),
        name=each("imu.specificForce_{}_m_s2", "xyz"),
    )

    def prepare(self) -> None:
        super().prepare()
        usual = _ACCELEROMETER_GRADES[int(self.grade)]
        self.set_errors(_given_or(self.walk_m_s, usual[0]), _given_or(self.drift_m_s2, usual[1]))

    def truth(self) -> Vec3:
        whirl = cross(self.rates_rad_s, cross(self.rates_rad_s, self.arm_m))
        return add(self.at_cg_m_s2, add(cross(self.angular_acceleration_rad_s2, self.arm_m), whirl))


class Gnss(_Sensor, OverEarth):
    """Position and velocity of the CG, with white noise. The defaults are gnss-ins-sim's."""

    part_name, stream, freshness = "gnss_receiver", 3, PATH_FRESH
    position_m = VectorInput("m", 3, source="body.position_m")
    axes = VectorInput("", (3, 3), source="navigation.axes")
    true_place = VectorInput(
        ("deg", "deg", "m"), 3, source=("navigation.latitude_deg", "navigation.longitude_deg", "out.alt_m")
    )
    true_velocity_m_s = VectorInput("m/s", 3, source="navigation.velocity_m_s")
    is_chosen, period_s = _switch("gnss", "the GNSS receiver"), _period("gnss", 0.1)
    level_rms_m = _size("m", 5.0, "RMS error to the north, and to the east", "gnss.sigma_level_m")
    height_rms_m = _size("m", 7.0, "RMS error in altitude", "gnss.sigma_alt_m")
    velocity_rms_m_s = _size("m/s", 0.05, "RMS error in each velocity", "gnss.sigma_v_m_s")
    held_place = VectorState(("deg", "deg", "m"), 3)
    held_velocity_m_s = VectorState("m/s", 3)
    latitude_deg = Output("deg", "Measured geodetic latitude", name="gnss.lat_deg")
    longitude_deg = Output("deg", "Measured longitude", name="gnss.lon_deg", period=360.0)
    altitude_m = Output("m", "Measured altitude above the ellipsoid", name="gnss.alt_m")
    velocity_m_s = VectorOutput(
        "m/s", 3, each("Measured velocity over the Earth, {}", NED), name=each("gnss.v_{}_m_s", NED)
    )

    def measure(self) -> None:
        of_place, of_velocity = _six_normals(self.seed(), self.stream, self.tick())
        error_m = elementwise((self.level_rms_m, self.level_rms_m, self.height_rms_m), of_place)
        position_m = add(self.position_m, transpose_times(self.axes, error_m))
        altitude_m = earth.altitude(self.figure, position_m)
        latitude_rad, longitude_rad = earth.latitude_longitude(
            earth.local_axes(self.figure, position_m, altitude_m)
        )
        self.held_place = (math.degrees(latitude_rad), math.degrees(longitude_rad), altitude_m)
        self.held_velocity_m_s = add(self.true_velocity_m_s, scale(self.velocity_rms_m_s, of_velocity))

    def evaluate(self) -> None:
        place = self.held_place if self.is_on else self.true_place
        self.latitude_deg, self.longitude_deg, self.altitude_m = place
        self.velocity_m_s = self.held_velocity_m_s if self.is_on else self.true_velocity_m_s


class AirDataProbe(_Sensor):
    """The flow at the CG, with white noise. The three speeds share one error."""

    part_name, stream, freshness = "air_data_probe", 4, PATH_FRESH
    true_speed_m_s = Input("m/s", source="airflow.speed_m_s")
    true_alpha_deg = Input("deg", source="airflow.alpha_deg")
    true_beta_deg = Input("deg", source="airflow.beta_deg")
    density_kg_m3 = Input("kg/m3", source="atmosphere.density_kg_m3")
    pressure_Pa = Input("Pa", source="atmosphere.pressure_Pa")
    sound_speed_m_s = Input("m/s", source="atmosphere.sound_speed_m_s")
    is_chosen, period_s = _switch("airdata", "the air data"), _period("airdata", 0.02)
    speed_rms_m_s = _size("m/s", 0.3, "RMS error in true airspeed", "airdata.sigma_vt_m_s")
    angle_rms_deg = _size(
        "deg", 0.1, "RMS error in angle of attack, and in sideslip", "airdata.sigma_angle_deg"
    )
    altitude_rms_m = _size("m", 1.0, "RMS error in pressure altitude", "airdata.sigma_alt_m")
    held = VectorState("", 6)
    reading = VectorOutput(
        ("m/s", "kt", "", "deg", "deg", "m"),
        6,
        each(
            "Measured {}",
            (
                "true airspeed",
                "equivalent airspeed",
                "Mach number",
                "angle of attack",
                "sideslip",
                "pressure altitude",
            ),
        ),
        name=each("airdata.{}", ("vt_m_s", "keas_kt", "mach", "alpha_deg", "beta_deg", "alt_m")),
    )

    def with_errors(
        self, of_speed: float, of_alpha: float, of_beta: float, of_altitude: float
    ) -> tuple[float, ...]:
        speed_m_s = abs(self.true_speed_m_s + of_speed * self.speed_rms_m_s)
        return (
            speed_m_s,
            atmosphere.equivalent_airspeed(speed_m_s, self.density_kg_m3) / KNOT_M_S,
            speed_m_s / self.sound_speed_m_s,
            self.true_alpha_deg + of_alpha * self.angle_rms_deg,
            self.true_beta_deg + of_beta * self.angle_rms_deg,
            atmosphere.pressure_altitude_m(self.pressure_Pa) + of_altitude * self.altitude_rms_m,
        )

    def measure(self) -> None:
        (a, b, c), (d, _, _) = _six_normals(self.seed(), self.stream, self.tick())
        self.held = self.with_errors(a, b, c, d)

    def evaluate(self) -> None:
        self.reading = self.held if self.is_on else self.with_errors(0.0, 0.0, 0.0, 0.0)


def sensors() -> list[Component]:
    return [Gyros(), Accelerometers(), Gnss(), AirDataProbe()]
