"""Gusts from the built FMU against MIL-F-8785C's formulas."""

import numpy as np
import pytest
from master import TURBULENCE
from scipy import signal
from scipy.integrate import quad

from aetherion_core.environment.noise import scramble
from aetherion_core.studies import Scenario, run

SIGMAS, LENGTHS_M, SPAN_M = {"u": 0.2, "v": 0.15, "w": 0.1}, {"u": 150.0, "v": 100.0, "w": 60.0}, 9.144
GUSTS = {**{a: f"out.gust_{a}_m_s" for a in "uvw"}, **{a: f"out.gust_{a}_rad_s" for a in "pqr"}}


def transfer(axis, omega, speed):
    s = 1j * omega
    if axis == "u":
        return SIGMAS["u"] * np.sqrt(2 * LENGTHS_M["u"] / (np.pi * speed)) / (1 + LENGTHS_M["u"] * s / speed)
    if axis in "vw":
        lag = LENGTHS_M[axis] / speed
        return SIGMAS[axis] * np.sqrt(lag / np.pi) * (1 + np.sqrt(3) * lag * s) / (1 + lag * s) ** 2
    if axis == "p":
        gain = (
            SIGMAS["w"] * np.sqrt(0.8 / speed) * (np.pi / (4 * SPAN_M)) ** (1 / 6) / LENGTHS_M["w"] ** (1 / 3)
        )
        return gain / (1 + 4 * SPAN_M * s / (np.pi * speed))
    sign, spans, source = (-1, 4, "w") if axis == "q" else (1, 3, "v")
    return sign * (s / speed) / (1 + spans * SPAN_M * s / (np.pi * speed)) * transfer(source, omega, speed)


@pytest.mark.parametrize("step_s", [0.01, 0.05])
def test_variances_and_spectra(step_s):
    parameters = {f"turb.sigma_{a}_mps": SIGMAS[a] for a in "uvw"} | {
        f"turb.L_{a}_m": LENGTHS_M[a] for a in "uvw"
    }
    rows = run(
        Scenario(
            "F16Plant",
            "gusts",
            8000.0,
            step_s,
            parameters=parameters,
            outputs=(*GUSTS.values(), "out.vt_m_s"),
        )
    )
    speed = rows["out.vt_m_s"].mean()
    assert rows["out.vt_m_s"].std() < 0.01 * speed
    for axis, port in GUSTS.items():
        variance = quad(lambda omega, axis=axis: abs(transfer(axis, omega, speed)) ** 2, 0, np.inf)[0]
        assert rows[port].var() == pytest.approx(variance, rel=0.05), axis
        hertz, density = signal.welch(rows[port].to_numpy(), 1 / step_s, nperseg=round(100 / step_s))
        # Sampling folds the spectrum about multiples of the sample rate.
        folded = sum(
            abs(transfer(axis, 2 * np.pi * (hertz + k / step_s), speed)) ** 2 for k in range(-200, 201)
        )
        for low, high in ((0.05, 0.3), (0.3, 1.0), (1.0, 3.0), (3.0, 9.0)):
            band = (low <= hertz) & (hertz < high)
            assert np.mean(density[band] / (2 * np.pi * folded[band])) == pytest.approx(1, abs=0.08), (
                axis,
                low,
            )
    for rate, source in ("qw", "rv"):  # the sign of q and r
        expected = quad(
            lambda w, a=rate, b=source: (transfer(a, w, speed) * np.conj(transfer(b, w, speed))).real,
            0,
            np.inf,
        )[0]
        assert (rows[GUSTS[rate]] * rows[GUSTS[source]]).mean() == pytest.approx(expected, rel=0.05)
    assert np.abs(np.corrcoef([rows[GUSTS[a]] for a in "uvwp"]) - np.eye(4)).max() < 0.04


def test_the_aerodynamics_see_velocity_less_the_gust(load):
    plant = load("F16Plant").start({**TURBULENCE, "wind.east_mps": 12.0})
    assert not plant.read(list(GUSTS.values())).any()
    plant.step(0.02, 200)
    ground, wind = (
        plant.read([f"out.{kind}_{way}_m_s" for way in ("north", "east", "down")]) for kind in ("v", "wind")
    )
    assert np.linalg.norm(ground - wind) == pytest.approx(plant["out.vt_m_s"], rel=1e-12)
    assert np.linalg.norm(wind - [0, 12, 0]) == pytest.approx(
        np.linalg.norm(plant.read(list(GUSTS.values())[:3])), abs=0.01
    )


def test_a_long_step_is_flown_in_sub_steps_of_50_ms(load):
    short, long = (
        load("F16Plant").start(TURBULENCE).step(0.05, 40),
        load("F16Plant").start(TURBULENCE).step(0.5, 4),
    )
    assert long.read() == pytest.approx(short.read(), rel=1e-9, abs=1e-9)


def test_the_noise_is_splitmix64():
    published = [6457827717110365317, 3203168211198807973, 9817491932198370423]
    assert [int(scramble(np.uint64(1234567), np.uint64(n))) for n in (1, 2, 3)] == published
