"""Trim and the linear model against the FMU's own response."""

import json

import numpy as np
import pytest
from master import aetherion
from scipy import io, signal

from aetherion_core import studies
from aetherion_core.errors import AetherionError


@pytest.mark.parametrize(
    "flight",
    [{}, {"vt0_fps": 450, "alt0_ft": 22_000, "heading0_deg": 180, "wind.east_mps": 15}],
    ids=["default", "wind"],
)
@pytest.mark.parametrize(
    ("control", "outputs"),
    [
        ("ctrl.el_deg", "q_rad_s alpha_deg vt_m_s alt_m specificForce_z_m_s2"),
        ("ctrl.ail_deg", "p_rad_s roll_rad beta_deg"),
        ("ctrl.rdr_deg", "r_rad_s beta_deg specificForce_y_m_s2"),
        ("ctrl.pwr_pct", "vt_m_s alt_m"),
    ],
)
def test_a_small_doublet_matches_the_fmu(load, flight, control, outputs):
    linear, names = studies.linearize(flight), [f"out.{name}" for name in outputs.split()]
    inputs = np.zeros((500, 4))
    inputs[25:75, linear.inputs.index(control)], inputs[75:125, linear.inputs.index(control)] = 0.02, -0.02
    predicted = signal.lsim(
        (linear.A, linear.B, linear.C, linear.D), inputs, 0.02 * np.arange(500), interp=False
    )[1]
    plant, calm = load("F16Plant").start(flight), load("F16Plant").start(flight)
    trim, flown = plant[control], []
    for row in inputs:
        flown.append(plant.set({control: trim + row.sum()}).read(names) - calm.read(names))
        plant.step(), calm.step()
    error = np.abs(predicted[:, [linear.outputs.index(name) for name in names]] - flown).max(axis=0)
    assert (error < 0.01 * np.abs(flown).max(axis=0)).all()


def test_the_modes_are_near_the_textbook_approximations():
    linear = studies.linearize()
    modes, a = (
        linear.modes.set_index("mode"),
        lambda row, column: linear.A[linear.states.index(row), linear.states.index(column)],
    )
    assert list(modes.index) == [
        "short period",
        "phugoid",
        "Dutch roll",
        "roll",
        "spiral",
        "height",
        "heading",
    ]
    assert modes.loc["heading", ["damping", "time_constant_s"]].isna().all()
    assert modes.drop("heading")["damping"].notna().all()
    short_period = (
        a("alpha_rad", "alpha_rad") * a("q_rad_s", "q_rad_s")
        - a("q_rad_s", "alpha_rad") * a("alpha_rad", "q_rad_s")
    ) ** 0.5
    assert modes.loc["short period", "frequency_rad_s"] == pytest.approx(short_period, rel=0.01)
    assert modes.loc["phugoid", "frequency_rad_s"] == pytest.approx(2**0.5 * 9.8 / 172.42, rel=0.05)
    assert modes.loc["Dutch roll", "frequency_rad_s"] == pytest.approx(
        a("r_rad_s", "beta_rad") ** 0.5, rel=0.1
    )
    assert modes.loc["roll", "real_1_s"] == pytest.approx(a("p_rad_s", "p_rad_s"), rel=0.05)


def test_every_file_format_holds_the_same_model(tmp_path):
    printed, linear = (
        json.loads(aetherion("linearize", "--json", "--set", "vt0_fps=700")),
        studies.linearize({"vt0_fps": 700}),
    )
    for suffix in ("mat", "npz"):
        linear.save(tmp_path / f"m.{suffix}")
    for loaded in (printed, io.loadmat(tmp_path / "m.mat", simplify_cells=True), np.load(tmp_path / "m.npz")):
        assert all(
            np.array_equal(loaded[name], getattr(linear, name))
            for name in ("A", "B", "C", "D", "states", "inputs", "outputs")
        )
    assert "Dutch roll" in aetherion("linearize")


def test_trim_and_its_envelope(tmp_path):
    assert json.loads(aetherion("trim", "--json"))["trim.alpha_deg"] == pytest.approx(2.63894, abs=1e-5)
    grid = studies.trim_envelope([100, 600], [0, 20_000])
    assert (
        (grid["reason"] != "").tolist() == grid["trim.el_deg"].isna().tolist() == [True, True, False, False]
    )
    assert grid.iloc[3]["trim.el_deg"] == studies.trim({"vt0_fps": 600, "alt0_ft": 20_000})["trim.el_deg"]
    said = aetherion(
        "trim", "--speeds", "100:900:100", "--altitudes", "0,20000", "--plot", tmp_path / "envelope.png"
    )
    assert "of 18 conditions trim" in said and (tmp_path / "envelope.png").exists()
    with pytest.raises(AetherionError, match="has no trim"):
        studies.trim(model="TwoStageRocket")
