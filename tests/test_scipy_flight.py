"""A flight with actuators, engine lag and wind against a model that shares only the decks with the product.

It is in inertial axes, with a rotation matrix, and SciPy integrates it.
"""

from itertools import pairwise

import numpy as np
import pytest
from master import CONTROLS
from scipy.integrate import solve_ivp
from scipy.spatial.transform import Rotation

from aetherion_core.daveml import AeroModel, PropulsionModel, load_inertia

RADIUS_M, FLATTENING, GM, J2 = 6378137.0, 1 / 298.257223563, 3.986004418e14, 1.08262982e-3
SPIN, E2, FOOT_M = np.array([0, 0, 7.292115e-5]), FLATTENING * (2 - FLATTENING), 0.3048
RATES_DEG_S, TRAVEL_DEG = np.array([60, 80, 120]), np.array([25, 21.5, 30])
LEVELS_M, NORTH_M_S, EAST_M_S = [2000.0, 3100.0, 4000.0], [5.0, -4.0, 12.0], [-8.0, 6.0, 0.0]
STEADY_M_S, INPUT_M_S, GUST_M_S, GUST_S, GUST_M = (
    (6.0, -9.0, 0.5),
    (2.0, 0.0, -1.0),
    (0, 4.0, -6.0),
    2.37,
    200,
)
SETTINGS = {
    "actuators.on": True,
    "engine.lag_on": True,
    "engine.momentum_kg_m2_s": 216.9,
    "scale.mass": 1.04,
    "scale.Ixx": 1.2,
    "scale.inertia": 0.95,
    "scale.thrust": 0.9,
    "scale.CZ": 0.97,
    "scale.Cl": 1.1,
    "wind.gust.time_s": GUST_S,
    "wind.gust.length_m": GUST_M,
    "wind.profile.levels": 3,
    **{f"wind.gust.{axis}_mps": value for axis, value in zip("uvw", GUST_M_S, strict=True)},
    **{f"wind.{way}_mps": v for way, v in zip(("north", "east", "down"), STEADY_M_S, strict=True)},
    **{f"wind.input_{way}_mps": v for way, v in zip(("north", "east", "down"), INPUT_M_S, strict=True)},
    **{
        f"wind.profile.{name}[{level}]": value
        for name, column in {"alt_m": LEVELS_M, "north_mps": NORTH_M_S, "east_mps": EAST_M_S}.items()
        for level, value in enumerate(column)
    },
}
# From each time on. The rate limits, a stop, and the afterburner both ways are all met.
COMMANDS = {0: (-7, 4, 0, 100), 1.5: (-2, -30, 8, 100), 2: (-5, 2, -3, 100), 5: (-3, 0, 0, 20), 8: None}


def place(position):
    """Altitude, and the rows north, east and down."""
    across, latitude = np.hypot(*position[:2]), 0.6
    for _ in range(8):
        normal = RADIUS_M / np.sqrt(1 - E2 * np.sin(latitude) ** 2)
        latitude = np.arctan2(position[2] + E2 * normal * np.sin(latitude), across)
    turn = Rotation.from_euler("ZY", [np.arctan2(position[1], position[0]), -latitude - np.pi / 2])
    return across / np.cos(latitude) - normal, turn.as_matrix().T


def power_rate(command, power, is_lit):
    if is_lit:
        return 5 * ((command if command >= 50 else 40) - power)
    short = (60 if command >= 50 else command) - power
    return np.clip(1.9 - 0.036 * short, 0.1, 1) * short


class Reference:
    def __init__(self, resources, plant):
        self.aero, self.engine = (
            AeroModel(resources / "F16_aero.dml"),
            PropulsionModel(resources / "F16_prop.dml"),
        )
        mass = load_inertia(resources / "F16_inertia.dml", {"CG_PCT_MAC": 25})
        xx, yy, zz, xz = 1.2 * mass.ixx_kg_m2, mass.iyy_kg_m2, mass.izz_kg_m2, 1.2**0.5 * mass.ixz_kg_m2
        self.inertia = 0.95 * np.array([[xx, 0, -xz], [0, yy, 0], [-xz, 0, zz]])
        self.mass_kg, self.cg_m, self.gust = 1.04 * mass.mass_kg, (mass.cg_forward_m, 0, 0), None
        position = plant.read([f"out.ecef_{axis}_m" for axis in "xyz"])
        self.first_axes = axes = place(position)[1]
        velocity = axes.T @ plant.read([f"out.v_{way}_m_s" for way in ("north", "east", "down")])
        attitude = (
            axes.T @ Rotation.from_quat(plant.read([f"out.quat_{part}" for part in "xyzw"])).as_matrix()
        )
        rest = plant.read([*(f"out.{axis}_rad_s" for axis in "pqr"), *CONTROLS])
        self.state = np.concatenate(
            [position, velocity + np.cross(SPIN, position), attitude.ravel(), rest, [0]]
        )

    def earth_fixed(self, time_s, state):
        to_earth = Rotation.from_rotvec(-SPIN * time_s).as_matrix()
        velocity = to_earth @ (state[3:6] - np.cross(SPIN, state[:3]))
        return to_earth @ state[:3], velocity, to_earth @ state[6:15].reshape(3, 3)

    def wind(self, altitude_m, axes, flown_m):
        pivot = np.cross(self.first_axes[2], axes[2])  # its length is the angle, to 1e-11
        local = np.add(INPUT_M_S, [*(np.interp(altitude_m, LEVELS_M, v) for v in (NORTH_M_S, EAST_M_S)), 0])
        if self.gust is not None:
            local += self.gust * (1 - np.cos(np.pi * min(flown_m / GUST_M, 1))) / 2
        return Rotation.from_rotvec(pivot).apply(self.first_axes.T @ STEADY_M_S) + axes.T @ local

    def slope(self, time_s, state, command, is_lit):
        rates, surfaces, power, flown_m = state[15:18], state[18:21], state[21], state[22]
        position, velocity, attitude = self.earth_fixed(time_s, state)
        altitude_m, axes = place(position)
        u, v, w = flow = attitude.T @ (velocity - self.wind(altitude_m, axes, flown_m))
        speed, gas = np.linalg.norm(flow), 8314.32 / 28.9644
        temperature = 288.15 - 0.0065 * altitude_m * 6356766 / (6356766 + altitude_m)
        density = 101325 * (temperature / 288.15) ** (9.80665 / gas / 0.0065) / (gas * temperature)
        angles = np.degrees([np.arctan2(w, u), np.arcsin(v / speed)])
        coefficients = self.aero.evaluate(speed / FOOT_M, *angles, *(rates - attitude.T @ SPIN), *surfaces)
        lengths = [1, 1, 0.97, 1.1 * self.aero.span_m, self.aero.chord_m, self.aero.span_m]
        loads = 0.5 * density * speed**2 * self.aero.area_m2 * np.multiply(coefficients, lengths)
        loads += 0.9 * np.array(
            self.engine.evaluate(power, altitude_m / FOOT_M, speed / np.sqrt(1.4 * gas * temperature))
        )
        moment = (
            loads[3:] - np.cross(self.cg_m, loads[:3]) - np.cross(rates, self.inertia @ rates + [216.9, 0, 0])
        )
        radius, turn = np.linalg.norm(state[:3]), state[6:15].reshape(3, 3)
        oblate = 1.5 * J2 * (RADIUS_M / radius) ** 2 * (np.array([1, 1, 3]) - 5 * (state[2] / radius) ** 2)
        error = np.clip(command[:3], -TRAVEL_DEG, TRAVEL_DEG) - surfaces
        return np.concatenate([
            state[3:6],
            turn @ loads[:3] / self.mass_kg - GM / radius**3 * (1 + oblate) * state[:3],
            np.cross(turn, rates).ravel(),
            np.linalg.solve(self.inertia, moment),
            np.clip(error / 0.0495, -RATES_DEG_S, RATES_DEG_S),
            [power_rate(command[3], power, is_lit), 0 if self.gust is None else speed],
        ])  # fmt: skip

    def fly(self, time_s, end_s, command):
        def military(time_s, state, *_):
            return state[21] - 50

        is_lit, military.terminal = self.state[21] >= 50, True
        while time_s < end_s:
            events = military if is_lit != (command[3] >= 50) else None
            flown = solve_ivp(
                self.slope,
                (time_s, end_s),
                self.state,
                args=(command, is_lit),
                events=events,
                rtol=1e-12,
                atol=1e-8,
            )
            time_s, self.state, is_lit = flown.t[-1], flown.y[:, -1], is_lit != (flown.status == 1)


def test_eight_seconds_agree_to_a_centimetre(load, resources):
    plants = {step_s: load("F16Plant").start(SETTINGS) for step_s in (0.02, 0.5)}
    reference, powers = Reference(resources, plants[0.5]), []
    for time_s, end_s in pairwise(sorted([*COMMANDS, GUST_S])):
        if time_s == GUST_S:
            position, _, attitude = reference.earth_fixed(time_s, reference.state)
            reference.gust = place(position)[1] @ attitude @ GUST_M_S
        reference.fly(time_s, end_s, COMMANDS[max(t for t in COMMANDS if t <= time_s)])
        powers.append(reference.state[21])
    assert powers[-2] > 60 and powers[-1] < 45
    position, _, attitude = reference.earth_fixed(8, reference.state)
    for step_s, plant in plants.items():
        for time_s, end_s in pairwise(COMMANDS):
            plant.set(dict(zip(CONTROLS, COMMANDS[time_s], strict=True)))
            plant.step(step_s, round((end_s - time_s) / step_s))
        print(np.linalg.norm(plant.read([f"out.ecef_{axis}_m" for axis in "xyz"]) - position))
        assert np.linalg.norm(plant.read([f"out.ecef_{axis}_m" for axis in "xyz"]) - position) < 0.01
        euler = Rotation.from_matrix(place(position)[1] @ attitude).as_euler("ZYX")
        assert plant.read(["out.yaw_rad", "out.pitch_rad", "out.roll_rad"]) == pytest.approx(euler, abs=1e-4)
        assert plant["out.pwr_pct"] == pytest.approx(powers[-1], abs=1e-4)
