"""The Python API, with the checks that the C++ Aetherion's manual lists for its five interfaces."""

import numpy as np
import pytest
from master import aetherion, in_new_process

from aetherion_core.daveml import AeroModel, ControlInputs, ControlModel, Deck, PropulsionModel, load_inertia

INERTIA = {
    "XMASS": 637.1595,
    "XIXX": 9496,
    "XIYY": 55814,
    "XIZZ": 63100,
    "XIZX": 982,
    "XIXY": 0,
    "XIYZ": 0,
    "DXCG": 0,
    "DYCG": 0,
    "DZCG": 0,
}
NOMINAL = {"vt": 300.0, "alpha": 5.0, **dict.fromkeys(("beta", "p", "q", "r", "el", "ail", "rdr"), 0.0)}


def test_inertia_values_units_and_override(resources):
    deck = Deck(resources / "F16_inertia.dml")
    assert all(name in deck for name in INERTIA) and "XIWW" not in deck
    assert {name: deck.value(name) for name in INERTIA} == INERTIA
    assert deck.value_si("XMASS") == pytest.approx(637.1595 * 14.593902937, rel=1e-10)
    assert deck.value_si("XIXX") == pytest.approx(9496 * 1.355817948, rel=1e-9)
    assert deck.value_si("CG_PCT_MAC") == pytest.approx(0.35)
    deck.set_input("CG_PCT_MAC", 30.0)
    assert deck.value("DXCG") == pytest.approx(0.566, rel=1e-15)
    assert deck.value_si("DXCG") == pytest.approx(0.566 * 0.3048)
    assert all(result.passed for result in deck.check())  # an override does not reach the check cases


def test_typed_inertia(resources):
    slug_ft2 = 1.355817948
    inertia = load_inertia(resources / "F16_inertia.dml")
    assert inertia == pytest.approx(
        (9298.644, 9496 * slug_ft2, 55814 * slug_ft2, 63100 * slug_ft2, 0, 0, 982 * slug_ft2, 0, 0, 0)
    )
    assert load_inertia(resources / "F16_inertia.dml", {"CG_PCT_MAC": 30}).cg_forward_m == pytest.approx(
        0.566 * 0.3048
    )


def test_typed_aerodynamics(resources):
    aero = AeroModel(resources / "F16_aero.dml")
    assert (aero.area_m2, aero.chord_m, aero.span_m) == pytest.approx(
        (300 * 0.3048**2, 11.32 * 0.3048, 30 * 0.3048)
    )
    assert aero.evaluate(300, 5) == pytest.approx((-0.004, 0, -0.416, 0, -0.005, 0), abs=1e-4)
    assert (aero.evaluate(300, np.linspace(0.1, 45, 100)).cz < 0).all()


def test_lift_and_drag_become_body_coefficients(resources):
    alpha, beta = np.radians([4.0, 3.0])
    aero = AeroModel(resources / "twostage_aero.dml")
    lift, drag, side = aero.deck.evaluate(
        {"alpha": 4, "beta": 3},
        ["totalCoefficientOfLift", "totalCoefficientOfDrag", "aeroBodyForceCoefficient_Y"],
    ).values()
    force = np.array(aero.evaluate(1000, 4, 3)[:3]) - [0, side, 0]
    along = [np.cos(alpha) * np.cos(beta), np.sin(beta), np.sin(alpha) * np.cos(beta)]
    assert (force @ along, force @ [np.sin(alpha), 0, -np.cos(alpha)]) == pytest.approx((-drag, lift))


@pytest.mark.parametrize(
    ("point", "thrust_lbf"),
    [
        ((0, 0, 0), 1060),
        ((50, 0, 0), 12680),
        ((100, 0, 0), 20000),
        ((100, 0, 1), 28885),
        ((100, 50_000, 1), 5057),
    ],
)
def test_typed_propulsion(resources, point, thrust_lbf):
    engine = PropulsionModel(resources / "F16_prop.dml")
    assert engine.thrust_x_lbf(*point) == pytest.approx(thrust_lbf, abs=0.5)
    assert engine.evaluate(*point) == pytest.approx((thrust_lbf * 4.448221615260751, 0, 0, 0, 0, 0))


def test_thrust_rises_with_throttle_except_where_nasa_tabulates_idle_above_military(resources):
    engine = PropulsionModel(resources / "F16_prop.dml")
    throttle, altitude, mach = np.meshgrid(
        np.linspace(0, 100, 21), np.linspace(0, 50_000, 11), np.linspace(0, 1, 11), indexing="ij"
    )
    falls = np.diff(engine.thrust_x_lbf(throttle, altitude, mach), axis=0) < 0
    assert falls.any() and (altitude[1:][falls] == 50_000).all() and (mach[1:][falls] < 0.4).all()


@pytest.mark.parametrize("name", ["F16_control.dml", "F16_gnc.dml"])
def test_typed_control(resources, name):
    law, design_deg = ControlModel(resources / name), 2.653813535191715
    trimmed = ControlInputs(
        apOn=1,
        altCmd_ft=1e4,
        altMsl_ft=1e4,
        keasCmd_kt=280,
        Vequiv_kt=280,
        alpha_deg=design_deg,
        theta_deg=design_deg,
        psi_deg=90,
        baseChiCmd_deg=90,
        circlePoleSW=1,
        ownshipN_deg=89.95,
    )
    assert law.evaluate(trimmed) == pytest.approx((-3.240956, 0, 0, 13.90191), abs=1e-5)
    assert law.evaluate(trimmed._replace(altCmd_ft=10_100)).el_deg == -25
    assert law.evaluate(ControlInputs(latStk_frac=0.5, throttleTrim=0.3))[1:] == pytest.approx(
        (-10.75, -0.086, 30)
    )


@pytest.mark.parametrize(
    ("name", "point"),
    [
        (
            "F16_aero.dml",
            {"vt": 400, "alpha": 7, "beta": -3, "p": 0.3, "q": 0.1, "r": -0.2, "el": -4, "ail": 3, "rdr": 5},
        ),
        ("F16_prop.dml", {"PWR": 70, "ALT": 12_000, "RMACH": 0.5}),
    ],
)
def test_derivatives_are_consistent_with_values(resources, name, point):
    deck = Deck(resources / name)
    slopes = deck.derivatives(point)
    for varied, value in point.items():
        ends = deck.evaluate({**point, varied: value + np.array([-1e-4, 1e-4])})
        assert {out: slopes[out][varied] for out in ends} == pytest.approx(
            {out: (y[1] - y[0]) / 2e-4 for out, y in ends.items()}, rel=1e-6, abs=1e-10
        )


def test_arrays_broadcast_and_equal_scalars(resources):
    deck, alphas, betas = (
        Deck(resources / "F16_aero.dml"),
        np.linspace(-20, 60, 170)[:, None],
        np.linspace(-40, 40, 60),
    )
    table = deck.evaluate({**NOMINAL, "alpha": alphas, "beta": betas})
    assert {values.shape for values in table.values()} == {(170, 60)}
    for i, j in np.random.default_rng(6).integers([170, 60], size=(50, 2)):
        assert deck.evaluate({**NOMINAL, "alpha": alphas[i, 0], "beta": betas[j]}) == {
            n: v[i, j] for n, v in table.items()
        }


def test_mistakes_are_named(resources):
    deck = Deck(resources / "F16_aero.dml")
    with pytest.raises(ValueError, match="Did you mean 'alpha'"):
        deck.evaluate({**NOMINAL, "alfa": 1})
    with pytest.raises(ValueError, match=r"input '\w+' needs a value"):
        deck.evaluate({"vt": 300})
    with pytest.raises(ValueError, match="'cx' is computed by the deck"):
        deck.set_input("cx", 1)


def test_evaluating_compiles_nothing(resources):
    code = "from aetherion_core.daveml import Deck; Deck(sys.argv[1]).check(); print({'numba', 'llvmlite'} & set(sys.modules))"
    assert in_new_process(code, resources / "F16_aero.dml").strip() == "set()"


@pytest.mark.release
def test_the_commands(resources, tmp_path):
    aero, wrong = resources / "F16_aero.dml", tmp_path / "wrong.dml"
    wrong.write_text(aero.read_text().replace("<signalValue>-0.416<", "<signalValue>-0.5<"))
    assert "24 of 24 values pass" in aetherion("dml", "check", aero)
    report = aetherion("dml", "check", wrong, tmp_path / "absent.dml", aero, expect=1)
    assert "cz is -0.416, expected -0.5" in report and "absent.dml" in report and "24 of 24" in report
    assert "alpha (-10 to 45, linear)" in aetherion("dml", "info", aero)
    assert "FEX = 12680 lbf" in aetherion("dml", "eval", resources / "F16_prop.dml", "powerLeverAngle=50")
    aetherion("dml", "plot", aero, "cmt", "-o", tmp_path / "cm.png")
    assert (tmp_path / "cm.png").read_bytes().startswith(b"\x89PNG")
    assert "1 of 24 checked values miss" in aetherion(
        "dml", "export", wrong, "-o", tmp_path / "x.fmu", expect=1
    )
    assert not (tmp_path / "x.fmu").exists()
