"""The example aircraft, built from the command line, against hand calculation."""

import re
import shutil

import numpy as np
import pytest
from fmpy.validation import validate_fmu
from master import PROJECT, TURBULENCE, aetherion

from aetherion_core import builds, studies
from aetherion_core.errors import AetherionError


def edited_decks(folder, deck, old, new):
    shutil.copytree(PROJECT / "examples" / "petrel", folder, dirs_exist_ok=True)
    text = (folder / f"{deck}.dml").read_text()
    assert old in text
    (folder / f"{deck}.dml").write_text(text.replace(old, new))
    return {role: folder / f"{role}.dml" for role in ("aero", "prop", "inertia")}


@pytest.mark.release
def test_the_petrel_flies(load, tmp_path):
    decks = edited_decks(tmp_path, "aero", 'name="elevatorDeflection"', 'name="pitchFlap"')
    options = [part for role, path in decks.items() for part in (f"--{role}", path)]
    aetherion("build", "--name", "Petrel", *options, "--bind", "elevatorDeflection=de", "--out", tmp_path)
    archive = tmp_path / "Petrel.fmu"
    petrel, f16 = load(archive).start({"vt0_fps": 50 / 0.3048, "alt0_ft": 0.0}), load("F16Plant").start()
    in_wind_axes = {"scale.CX": "scale.Cdrag", "scale.CZ": "scale.Clift"}
    assert list(petrel.variables) == [in_wind_axes.get(name, name) for name in f16.variables]
    assert validate_fmu(str(archive)) == []
    assert petrel["xcg_from_ac_ft"] == pytest.approx(0.06 / 0.3048)

    alpha, elevator = np.radians(petrel.read(["trim.alpha_deg", "trim.el_deg"]))
    force_N, wing_lift = 0.5 * 1.225 * 50**2 * 12, 0.25 + 5 * alpha
    lift_N, drag_N = force_N * (wing_lift + 0.35 * elevator), force_N * (0.028 + 0.05 * wing_lift**2)
    thrust_N = petrel["trim.pwr_pct"] / 100 * np.interp(50, [30, 60], [1700, 1150])
    assert thrust_N * np.cos(alpha) == pytest.approx(drag_N, rel=1e-3)
    assert lift_N + thrust_N * np.sin(alpha) == pytest.approx(600 * 9.798, rel=1e-3)
    normal_N = lift_N * np.cos(alpha) + drag_N * np.sin(alpha)
    assert force_N * 1.2 * (0.04 - 0.6 * alpha - 1.2 * elevator) == pytest.approx(0.06 * normal_N, rel=1e-3)
    assert np.abs(petrel.fly(60, 1.0, ["out.alt_m"])).max() < 0.1

    gusty = load(archive).start(TURBULENCE).step(0.02, 50)  # at its own default flight
    saved, flight = gusty.checkpoint(), gusty.fly(50)
    assert np.array_equal(load(archive).restore(saved, gusty.time_s - 1.0).fly(50), flight)
    with f16.refused("another model"):
        f16.restore(saved, 0.0)

    (tmp_path / "hop.toml").write_text('model = "Petrel.fmu"\nduration_s = 2')
    assert len(studies.run(tmp_path / "hop.toml")) == 101
    real = {
        "actuators.on": True,
        "engine.lag_on": True,
        "engine.lag_s": 2,
        "imu.on": True,
        "scale.Cdrag": 1.1,
    }
    assert studies.run(tmp_path / "hop.toml", real)["imu.specificForce_z_m_s2"].mean() == pytest.approx(
        -9.8, abs=0.1
    )
    modes = studies.linearize({"vt0_fps": 50 / 0.3048, "alt0_ft": 0.0}, archive).modes.set_index("mode")
    assert modes.loc["roll", "real_1_s"] == pytest.approx(-0.5 * force_N * 10**2 / (2 * 50 * 900), rel=0.03)


@pytest.mark.parametrize(
    ("deck", "old", "new", "message"),
    [
        (
            "aero",
            'name="elevatorDeflection"',
            'name="elevAngle"',
            "input 'de' (elevAngle) is bound to no signal. Likely candidates: elevatorDeflection",
        ),
        (
            "aero",
            'name="aileronDeflection"',
            'name="xi" initialValue="0"',
            "input 'da' (xi) is bound to no signal. Likely candidates: aileronDeflection",
        ),
        (
            "aero",
            'name="referenceWingArea"',
            'name="Sref"',
            "no variable is named referenceWingArea. Likely candidates: 'S'",
        ),
        (
            "prop",
            'units="kg_m3"',
            'units="stone_m3"',
            "'rho' cannot be bound to airDensity: unknown unit 'stone_m3'",
        ),
        (
            "inertia",
            'units="kg"',
            'units="lb"',
            "'m' cannot be bound to totalMass: unit 'lb' cannot be converted to 'kg'",
        ),
        ("inertia", 'initialValue="40"', 'initialValue="4000"', "inertia tensor positive definite"),
        ("aero", "<cn>0.028</cn>", "<cn>0.03</cn>", "1 of 6 checked values miss"),
    ],
)
def test_a_deck_that_does_not_fit_is_explained(tmp_path, deck, old, new, message):
    with pytest.raises(AetherionError, match=rf"{deck}\.dml:\d+: .*{re.escape(message)}"):
        builds.build_aircraft("Petrel", **edited_decks(tmp_path, deck, old, new), out=tmp_path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"name": "my jet"}, "cannot name an FMU"),
        ({"bind": {"elevator": "de"}}, "Did you mean 'elevatorDeflection'"),
        ({"bind": {"mach": "Mach"}}, "no deck has the varID 'Mach'"),
        ({"bind": {"elevatorDeflection": "de", "da": "elevatorDeflection"}}, "both bind elevatorDeflection"),
        ({"bind": {"referenceArea": "S", "referenceWingArea": "b"}}, "both bind referenceWingArea"),
        ({"bind": {"totalMass": "S"}}, "totalMass=S would have no effect"),
        ({"bind": {"mach": "phat"}}, "mach=phat would have no effect"),
        ({"bind": {"aileronDeflection": "da", "da": 0}}, "aileronDeflection=da would have no effect"),
        ({"bind": {"aileronDeflection": "da", "rudderDeflection": "da", "dr": 0}}, "would have no effect"),
        ({"bind": {"V": 0.5}}, "V=0.5: it must be finite, and from 1 to inf"),
        ({"bind": {"m": float("nan")}}, "m=nan: it must be finite"),
        ({"bind": {"elevatorDeflection": "de,de"}}, "names a variable twice"),
        ({"bind": {"elevatorDeflection": "de,dx"}}, "no deck has the varID 'dx'"),
        ({"bind": {"elevatorDeflection": "de,phat"}}, "do not depend on it through phat"),
        ({"bind": {"referenceArea": "S,b"}}, "so it is one variable"),
        ({"bind": {"elevatorDeflection": "de"}, "inputs": ["de"]}, "would have no effect"),
        ({"bind": {"dr": 0}, "inputs": ["dr"]}, "--input dr would have no effect"),
        ({"inputs": ["dr", "dr"]}, "both bind input dr"),
        ({"inputs": ["CL"]}, "--input CL: no deck has that input"),
        ({"inputs": "dr"}, "must be a list"),
        ({"prop": None, "defaults": {"gamma0_deg": -3}}, "no parameter 'gamma0_deg'"),
        ({"defaults": {"vt0_fps": 900}}, "Cannot trim at vt0_fps=900"),
        ({"defaults": {"alt_ft": 0}}, "Did you mean 'alt0_ft'"),
    ],
)
def test_bad_options_are_explained(tmp_path, options, message):
    with pytest.raises(AetherionError, match=message):
        builds.build_aircraft(
            **{"name": "Petrel", **edited_decks(tmp_path, "aero", "", ""), "out": tmp_path, **options}
        )


@pytest.mark.parametrize(
    ("var_id", "message"), [("spare", "spare=1.0 would have no effect"), ("b", "in 'm' and another in 'kg'")]
)
def test_holding_an_unused_or_ambiguous_variable_is_refused(tmp_path, var_id, message):
    extra = f'<variableDef varID="{var_id}" units="kg" initialValue="0"/><checkData>'
    decks = edited_decks(tmp_path, "inertia", "<checkData>", extra)
    with pytest.raises(AetherionError, match=message):
        builds.build_aircraft("Petrel", **decks, out=tmp_path, bind={var_id: 1})


def test_a_missing_deck_is_named(command):
    aero = PROJECT / "examples" / "petrel" / "aero.dml"
    assert "absent.dml" in command("build --name Petrel --inertia absent.dml --aero", aero, expect=1)
    assert "needs --name, --aero and --inertia" in command("build --name Petrel --aero", aero, expect=1)
