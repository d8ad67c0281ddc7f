"""The Earth and the atmosphere against `fluids`, the standard's tables and quadrature."""

import numpy as np
import pytest
from fluids.atmosphere import ATMOSPHERE_1976
from scipy.integrate import quad

from aetherion_core.environment import atmosphere, earth, upper_atmosphere

AIR = ["out.rho_kg_m3", "out.P_Pa", "out.T_K", "out.a_m_s"]


@pytest.fixture
def air_at(load):
    rocket = load("TwoStageRocket").enter()
    return lambda altitude_m, values=None: rocket.set({"alt0_m": altitude_m, **(values or {})}).read(AIR)


def test_lower_atmosphere_matches_fluids(air_at):
    for altitude_m in np.linspace(-4999, 85_999, 120):
        standard = ATMOSPHERE_1976(altitude_m)
        assert air_at(altitude_m) == pytest.approx(
            [standard.rho, standard.P, standard.T, standard.v_sonic], rel=1e-8
        )


@pytest.mark.parametrize(
    ("altitude_km", "density", "pressure", "temperature"),  # the standard's own table, between our nodes
    [
        (90, 3.416e-6, 0.18359, 186.87),
        (110, 9.708e-8, 7.1042e-3, 240.0),
        (120, 2.222e-8, 2.5382e-3, 360.0),
        (250, 6.073e-11, 2.4767e-5, 941.33),
        (450, 1.184e-12, 6.4468e-7, 998.22),
        (1000, 3.561e-15, 7.5138e-9, 1000.0),
    ],
)
def test_upper_atmosphere_matches_the_standard(air_at, altitude_km, density, pressure, temperature):
    # Below 120 km the published nodes are 7 km apart, and cubics on their slopes are 0.7 % off midway.
    tolerance = 7e-3 if altitude_km < 120 else 5e-3
    assert air_at(1000.0 * altitude_km)[:3] == pytest.approx(
        [density, pressure, temperature], rel=tolerance, abs=0
    )


def test_upper_atmosphere_passes_through_the_published_nodes(air_at, nasa_file):
    nodes = np.loadtxt(nasa_file("us1976_86_1000km.csv"), delimiter=",", skiprows=2)
    for altitude_km, temperature, pressure, density, *_ in nodes:
        assert air_at(1000.0 * altitude_km)[:3] == pytest.approx(
            [density, pressure, temperature], rel=5e-6, abs=0
        )


def test_offsets_are_integrated_hydrostatically(air_at):
    def log_pressure_slope(z):
        return -9.80665 * (6356766 / (6356766 + z)) ** 2 * 28.9644 / 8314.32 / (ATMOSPHERE_1976(z).T + 25)

    for altitude_m in (0.0, 3000.0, 15_000.0, 60_000.0):
        expected_Pa = 99_325 * np.exp(quad(log_pressure_slope, 0, altitude_m, limit=200)[0])
        density, pressure, temperature, _ = air_at(
            altitude_m, {"atm.deltaT_K": 25, "atm.deltaP_sl_Pa": -2000}
        )
        assert (pressure, temperature) == pytest.approx(
            (expected_Pa, ATMOSPHERE_1976(altitude_m).T + 25), rel=1e-7
        )
        assert density == pytest.approx(pressure / (8314.32 / 28.9644 * temperature))
    assert air_at(85_999.999)[:2] == pytest.approx(air_at(86_000.001)[:2], rel=2e-4, abs=0)
    for z in (100e3, 300e3):  # weight balances the pressure gradient up there too
        weight = air_at(z)[0] * 9.80665 * (6356766 / (6356766 + z)) ** 2
        assert (air_at(z - 10)[1] - air_at(z + 10)[1]) / 20 == pytest.approx(weight, rel=0.01, abs=0)


def test_the_air_stays_finite_beyond_the_standard():
    state = atmosphere.Profile(np.zeros(atmosphere.LAYER_COUNT), *np.zeros((2, upper_atmosphere.NODE_COUNT)))
    atmosphere.prepare(state, -150.0, 0.0)
    airs = np.array([atmosphere.air_at(state, -150.0, z) for z in (1e6, 2e6, 1e8, 1e12)])
    assert np.isfinite(airs).all() and (np.diff(airs[:, 0]) <= 0).all()


@pytest.mark.parametrize("figure", [earth.WGS_84, earth.SPHERE])
def test_geodetic_coordinates_come_back(figure):
    random = np.random.default_rng(2)
    for latitude, longitude, altitude_m in random.uniform(
        [-np.pi / 2, -np.pi, -5e3], [np.pi / 2, np.pi, 1e6], (300, 3)
    ):
        position, _ = earth.place(figure, latitude, longitude, altitude_m)
        assert earth.altitude(figure, position) == pytest.approx(altitude_m, abs=1e-4)
        assert earth.latitude_longitude(earth.local_axes(figure, position, altitude_m)) == pytest.approx(
            (latitude, longitude), abs=1e-10
        )


def test_gravitation_is_the_gradient_of_the_j2_potential():
    def potential(r):
        radius = np.sqrt(r @ r)
        return (
            3.986004418e14
            / radius
            * (1 - 1.08262982e-3 * (6378137 / radius) ** 2 * (1.5 * (r[2] / radius) ** 2 - 0.5))
        )

    position = np.array([3e6, -4e6, 4.2e6])
    assert earth.gravitation(earth.WGS_84, position) == pytest.approx(
        [potential(position + 1e-20j * e).imag * 1e20 for e in np.eye(3)], rel=1e-13
    )
