"""The sensors and the truth that they measure, through the built archives."""

import numpy as np
import pytest
from master import TURBULENCE
from scipy.integrate import cumulative_trapezoid
from scipy.linalg import toeplitz
from scipy.spatial.transform import Rotation

from aetherion_core import builds
from aetherion_core.environment import atmosphere
from aetherion_core.modelling import ArrayParameter, Component, Output, State, System
from aetherion_core.studies import Command, Scenario, run

RATES, FORCES = [f"{axis}_rad_s" for axis in "pqr"], [f"specificForce_{axis}_m_s2" for axis in "xyz"]
VELOCITY = [f"v_{way}_m_s" for way in ("north", "east", "down")]
IMU, TRUE_IMU = ([f"{prefix}.{name}" for name in RATES + FORCES] for prefix in ("imu", "out"))
ECEF = [f"out.ecef_{axis}_m" for axis in "xyz"]
ALL_ON = {"imu.on": True, "gnss.on": True, "airdata.on": True}
SPIN = np.array([0, 0, 7.292115e-5])


def readings_of(master):
    return [name for name in master.outputs if name.startswith(("imu.", "gnss.", "airdata."))]


def local_axes(rows):
    """From north-east-down to ECEF."""
    return Rotation.from_euler("ZY", np.c_[rows["out.lon_deg"], -rows["out.lat_deg"] - 90], degrees=True)


def attitudes(rows):
    return Rotation.from_quat(rows[[f"out.quat_{part}" for part in "xyzw"]].to_numpy(copy=True))


@pytest.fixture(scope="module")
def manoeuvre():
    stick = (
        Command(1, {"ctrl.el_deg": -6, "ctrl.ail_deg": -4}),
        Command(6, {"ctrl.ail_deg": 1, "ctrl.rdr_deg": 3}),
    )
    settings = {"actuators.on": True, "imu.on": True, "imu.grade": 0, "imu.period_s": 0.002}
    return lambda **more: run(Scenario("F16Plant", "", 10.0, 0.002, None, settings | more, stick))


def test_integrating_the_ideal_imu_reproduces_the_flight_of_its_own_place(manoeuvre):
    arm_m = np.array([4.0, -0.5, 1.0])
    rows = manoeuvre(**{f"imu.arm_{axis}_m": value for axis, value in zip("xyz", arm_m, strict=True)})
    times_s, (rates, forces) = rows["time"].to_numpy(), np.hsplit(rows[IMU].to_numpy(), 2)
    to_inertial = Rotation.from_rotvec(np.outer(times_s, SPIN))
    true_attitude = to_inertial * local_axes(rows) * attitudes(rows)
    cg_m = to_inertial.apply(rows[ECEF].to_numpy(copy=True))
    attitude = [true_attitude[0].as_matrix()]
    for turn in Rotation.from_rotvec(0.001 * (rates[1:] + rates[:-1])).as_matrix():
        attitude.append(attitude[-1] @ turn)
    radius_m = np.linalg.norm(cg_m, axis=1, keepdims=True)
    oblate = 1.5 * 1.08262982e-3 * (6378137 / radius_m) ** 2 * ([1, 1, 3] - 5 * (cg_m[:, 2:] / radius_m) ** 2)
    acceleration = (
        np.einsum("nij,nj->ni", attitude, forces) - 3.986004418e14 / radius_m**3 * (1 + oblate) * cg_m
    )
    first_m_s = local_axes(rows)[0].apply(rows[[f"out.{name}" for name in VELOCITY]].to_numpy(copy=True)[0])
    first_m_s += np.cross(SPIN, cg_m[0]) + attitude[0] @ np.cross(rates[0], arm_m)
    velocity = first_m_s + cumulative_trapezoid(acceleration, times_s, axis=0, initial=0)
    true_m = cg_m + true_attitude.apply(arm_m)
    assert true_m[0] + np.trapezoid(velocity, times_s, axis=0) == pytest.approx(true_m[-1], abs=0.01, rel=0)
    assert (Rotation.from_matrix(attitude[-1]).inv() * true_attitude[-1]).magnitude() < 1e-5
    assert rows["out.roll_rad"].abs().max() > 3


def test_the_truth_outputs_agree_with_each_other(manoeuvre):
    rows = manoeuvre()
    euler = Rotation.from_euler(
        "ZYX", rows[["out.yaw_rad", "out.pitch_rad", "out.roll_rad"]].to_numpy(copy=True)
    )
    assert (euler.inv() * attitudes(rows)).magnitude().max() < 1e-12 and rows["out.quat_w"].min() >= 0
    moved_m = local_axes(rows)[0].inv().apply(rows[ECEF].to_numpy() - rows[ECEF].to_numpy()[0])
    local_m = rows[["out.north_m", "out.east_m", "out.down_m"]].to_numpy()
    assert local_m == pytest.approx(moved_m - [0, 0, rows["out.alt_m"][0]], abs=1e-4)
    gained = cumulative_trapezoid(rows[[f"out.{axis}dot_rad_s2" for axis in "pqr"]], rows["time"], axis=0)
    assert gained == pytest.approx(
        rows[TRUE_IMU[:3]].to_numpy()[1:] - rows[TRUE_IMU[:3]].to_numpy()[0], abs=1e-4
    )


@pytest.mark.parametrize(
    ("start", "is_beyond"),
    [
        ({}, False),
        ({"alt0_ft": 0}, False),
        ({"mach0": 1.2}, True),
        ({"alt0_ft": 51_000, "mach0": 0.9}, True),
        *(({"start.trimmed": False, "alpha0_deg": a}, a != 44) for a in (44, 46, -11, 175)),
        ({"start.trimmed": False, "beta0_deg": -31}, True),
    ],
)
def test_a_lookup_past_its_table_is_flagged(load, start, is_beyond):
    assert load("F16Plant").start(start)["out.beyond_tables"] == is_beyond


def allan_deviation(values, count):
    sums = np.cumsum(values, axis=0)
    return (
        np.sqrt(((sums[2 * count :] - 2 * sums[count:-count] + sums[: -2 * count]) ** 2).mean() / 2) / count
    )


@pytest.mark.parametrize(
    ("settings", "gyro", "accelerometer"),
    [
        ({"imu.grade": 1}, (0.75, 10), (0.05, 2e-4)),
        ({}, (0.25, 3.5), (0.03, 5e-5)),
        ({"imu.grade": 3}, (0.002, 0.1), (2.5e-5, 3.6e-6)),
        (
            {"imu.gyro_drift_deg_h": 100, "imu.accel_drift_m_s2": 0.01, "imu.correlation_s": 5},
            (0.25, 100),
            (0.03, 0.01),
        ),
    ],
)
def test_allan_deviation(settings, gyro, accelerometer):
    """White noise falls as the root of the time. The drift's share follows from its autocorrelation."""
    parameters = {"imu.on": True, "imu.period_s": 0.5, **settings}
    rows = run(Scenario("F16Plant", "", 50_000.0, 0.5, None, parameters, outputs=(*IMU, *TRUE_IMU)))
    errors, memory_s = (
        rows[IMU].to_numpy() - rows[TRUE_IMU].to_numpy(),
        settings.get("imu.correlation_s", 100),
    )
    in_si = (np.radians(gyro) / [60, 3600], np.divide(accelerometer, [60, 1]))
    for triad, (walk, drift) in zip(np.hsplit(errors, 2), in_si, strict=True):
        for tau_s, tolerance in ((0.5, 0.01), (5, 0.02), (50, 0.05), (200, 0.1)):
            weights = np.repeat([-0.5 / tau_s, 0.5 / tau_s], round(tau_s / 0.5))
            covariance = drift**2 * toeplitz(np.exp(-0.5 * np.arange(len(weights)) / memory_s))
            exact = np.sqrt(walk**2 / tau_s + weights @ covariance @ weights / 2)
            assert allan_deviation(triad, round(tau_s / 0.5)) == pytest.approx(exact, rel=tolerance)
    assert np.abs(np.corrcoef(np.diff(errors, axis=0).T) - np.eye(6)).max() < 0.02


@pytest.mark.parametrize("latitude_deg", [36, 90])
def test_the_errors_of_gnss_and_air_data(latitude_deg):
    parameters = {**ALL_ON, "airdata.period_s": 0.1, "lat0_deg": latitude_deg}
    rows = run(Scenario("F16Plant", "", 500.0, 0.1, None, parameters))
    fixes = local_axes({f"out.{name}": rows[f"gnss.{name}"] for name in ("lat_deg", "lon_deg")})
    across_m = 6.38e6 * local_axes(rows).inv().apply(fixes.apply([0, 0, -1]))[:, :2]
    radius_m = 6356766
    errors = np.column_stack([
        across_m,
        *(rows[f"gnss.{name}"] - rows[f"out.{name}"] for name in ("alt_m", *VELOCITY)),
        *(rows[f"airdata.{name}"] - rows[f"out.{name}"] for name in ("vt_m_s", "alpha_deg", "beta_deg")),
        rows["airdata.alt_m"] - rows["out.alt_m"] * radius_m / (radius_m + rows["out.alt_m"]),
    ]) / [5, 5, 7, 0.05, 0.05, 0.05, 0.3, 0.1, 0.1, 1]  # fmt: skip
    assert np.abs(errors.mean(axis=0)).max() < 0.05 and np.abs(np.cov(errors.T) - np.eye(10)).max() < 0.07
    for name in ("keas_kt", "mach"):
        assert np.allclose(
            rows[f"airdata.{name}"] / rows[f"out.{name}"], rows["airdata.vt_m_s"] / rows["out.vt_m_s"]
        )


@pytest.mark.parametrize(
    ("pressure_Pa", "height_m"), [(113_929, -1000), (22_632.1, 11_000), (12_044.6, 15_000), (110.906, 47_000)]
)
def test_pressure_altitude_against_the_standards_table(pressure_Pa, height_m):
    assert atmosphere.pressure_altitude_m(pressure_Pa) == pytest.approx(height_m, abs=0.1)


@pytest.mark.parametrize("model", ["F16Plant", "TwoStageRocket"])
def test_off_they_show_the_truth_and_on_they_leave_the_flight_alone(load, model):
    odd = {"imu.period_s": 0.007, "gnss.period_s": 0.033, "imu.bias_q_rad_s": 0.1}
    plain, sensed = (load(model).start({**TURBULENCE, **more}).step(0.02, 300) for more in ({}, ALL_ON | odd))
    truth = [name for name in plain.outputs if name.startswith("out.")]
    assert (plain.read(truth) == sensed.read(truth)).all()
    assert sensed["imu.q_rad_s"] - sensed["out.q_rad_s"] == pytest.approx(0.1, abs=0.01)
    names = [name for name in readings_of(plain) if name != "airdata.alt_m"]
    assert plain.read(names) == pytest.approx(plain.read([f"out.{name.partition('.')[2]}" for name in names]))


def test_readings_do_not_depend_on_the_communication_step(load):
    settings = {**ALL_ON, "imu.period_s": 0.007, "gnss.period_s": 0.13, "ctrl.ail_deg": 2, "ctrl.el_deg": -5}
    flights = []
    for step_s in (0.001, 0.02, 0.25, 1.0):
        plant = load("F16Plant").start(settings)
        flights.append([plant.step(step_s, round(1 / step_s)).read(readings_of(plant)) for _ in range(3)])
    assert np.abs(np.diff(flights, axis=0)).max() < 2e-5


def test_each_has_its_own_stream_and_rolls_back(load, kind):
    def after(settings):
        plant = load(kind + "F16Plant").start(settings).step(0.013, 20)
        saved, first = plant.checkpoint(), plant.fly(20, names=IMU)
        assert (plant.restore(saved, 0.26).fly(20, names=IMU) == first).all()
        return first

    alone = after({"imu.on": True})
    assert (after({**ALL_ON, "gnss.period_s": 0.03}) == alone).all()
    assert all((after({"imu.on": True, seed: 7}) != alone).all() for seed in ("turb.seed", "sensors.seed"))


class Decay(Component):
    """It is driven by its own last reading, so each tick must split the step."""

    gains = ArrayParameter("1/s", 200, 3.0)
    value = State("", 1.0)
    reading = Output("")
    now = Output("")

    def start(self):
        self.reading = self.value

    def evaluate(self):
        self.now = self.value

    def derivative(self):
        return -self.gains[int(150 * self.reading)] * self.reading

    def measure_period_s(self):
        return 0.07

    def measure(self):
        self.reading = self.value


@pytest.mark.release
def test_a_users_sensor_that_acts_at_once(load, tmp_path):
    archive = builds.build_system(System.of(Decay()), tmp_path)
    for step_s in (0.01, 0.75):
        decay = load(archive).start({"gains[150]": 2.0}).step(step_s, round(0.75 / step_s))
        reading = (1 - 0.14) * (1 - 0.21) ** 9
        assert decay.read(["reading", "now"]) == pytest.approx([reading, reading * (1 - 0.15)], rel=1e-9)
