"""Aircraft that lack an engine or a control, or that burn fuel, against closed forms and NASA's HL-20."""

import math
import shutil

import numpy as np
import pytest
from fmpy.validation import validate_fmu
from master import PROJECT, aetherion
from scipy.linalg import expm

from aetherion_core import builds, studies
from aetherion_core.assembly.assembled import Assembly, NoDefaultTrim
from aetherion_core.compiled import words_of
from aetherion_core.daveml import Deck
from aetherion_core.errors import AetherionError
from fmus import aircraft

FULMAR, PETREL = PROJECT / "examples" / "fulmar", PROJECT / "examples" / "petrel"
FOOT_M, HALVES = 0.3048, {"elevatorDeflection": "deL,deR"}
STILL = {"earth.round": 1, "earth.still": 1, "alt0_ft": 1000}
GRAVITY_M_S2, DENSITY_KG_M3 = 3.986004418e14 / (6_371_007.18 + 304.8) ** 2, 1.18956
MATH = '<calculation><math xmlns="http://www.w3.org/1998/Math/MathML">{}</math></calculation>'


class Trims:
    """The trim of a system, run as plain Python."""

    def __init__(self, system):
        self.assembly = Assembly(system)
        self.ports = self.assembly.netlist.ports

    def __call__(self, **settings):
        words, slots = words_of(self.assembly.trimmed({**STILL, **settings})), self.assembly.layout.slots
        found = {
            name[5:]: words[slots[word]] for name, word in self.ports.items() if name.startswith("trim.")
        }
        start = {word.field: words[slot] for word, slot in slots.items() if word.part == "start"}
        return {**found, "speed_m_s": FOOT_M * start["given_speed_fps"] * math.exp(start["log_speed"])}


def fulmar(bind, **options):
    return aircraft("Fulmar", Deck(FULMAR / "aero.dml"), None, Deck(FULMAR / "inertia.dml"), bind, **options)


def check_glide(trim, mass_kg=340.0, brake=0.0):
    alpha, elevator, path = np.radians([trim["alpha_deg"], trim.get("el_deg", 0.0), trim["gamma_deg"]])
    speed_m_s, wing = trim["speed_m_s"], 0.4 + 5.8 * alpha
    force_N = 0.5 * DENSITY_KG_M3 * speed_m_s**2 * 10.5
    slowing_m_s2 = 0.5 * 9.67e-5 * speed_m_s**2 * math.sin(path)  # it holds its equivalent airspeed
    assert 0.03 - 0.9 * alpha - 1.6 * elevator == pytest.approx(0, abs=1e-5)
    assert force_N * (wing + 0.4 * elevator - 0.2 * brake) == pytest.approx(
        mass_kg * GRAVITY_M_S2 * math.cos(path), rel=2e-4
    )
    assert force_N * (0.01 + 0.017 * wing**2 + 0.06 * brake) == pytest.approx(
        -mass_kg * (GRAVITY_M_S2 * math.sin(path) + slowing_m_s2), rel=2e-4
    )


def test_a_glider_finds_its_path_at_any_speed_load_and_brake():
    trims = Trims(fulmar(HALVES, inputs=["brake", "water"]))
    assert not [port for port in trims.ports if "pwr" in port or "engine" in port or "thrust" in port]
    assert "gamma0_deg" not in trims.ports
    for speed_fps, water_kg, brake in np.random.default_rng(1).uniform([95, 0, 0], [200, 150, 1], (4, 3)):
        check_glide(
            trims(vt0_fps=speed_fps, **{"ctrl.water": water_kg, "ctrl.brake": brake}), 340 + water_kg, brake
        )
    assert trims(vt0_fps=90, alt0_ft=3)["gamma_deg"] > 0.8 * trims(vt0_fps=90)["gamma_deg"]  # ground effect
    with pytest.raises(NoDefaultTrim, match="dive steeper than 80 deg"):
        trims(vt0_fps=400, **{"ctrl.brake": 1})


def test_with_no_control_the_trim_finds_the_speed_and_no_turn():
    trims = Trims(fulmar({"deL": 0, "deR": 0, "da": 0, "dr": 0}))
    assert not [port for port in trims.ports if port.startswith(("ctrl.", "actuators.el", "out.rdr"))]
    check_glide(trims())
    with pytest.raises(NoDefaultTrim, match="the trim finds the speed"):
        trims(keas0_kt=60)
    with pytest.raises(NoDefaultTrim, match="neither aileron nor rudder"):
        trims(roll0_deg=20)


@pytest.mark.parametrize(("held", "absent"), [("da", "ail_deg"), ("dr", "rdr_deg")])
def test_with_one_lateral_control_a_turn_slips(held, absent):
    trim = Trims(fulmar({**HALVES, held: 0}))(vt0_fps=110, turn0_deg_s=4)
    assert absent not in trim and abs(trim["beta_deg"]) > 0.1
    beta, aileron, rudder = np.radians([trim["beta_deg"], trim.get("ail_deg", 0), trim.get("rdr_deg", 0)])
    yaw, wing = math.radians(4) * 15 / (2 * trim["speed_m_s"]), 0.4 + 5.8 * math.radians(trim["alpha_deg"])
    assert -0.08 * beta + 0.2 * wing * yaw - 0.25 * aileron == pytest.approx(0, abs=2e-4)
    assert 0.05 * beta - 0.04 * yaw + 0.01 * aileron - 0.04 * rudder == pytest.approx(0, abs=4e-5)


def test_a_powered_aircraft_without_a_rudder_has_no_port_for_one_but_keeps_its_stored_fields():
    decks = [Deck(PETREL / f"{name}.dml") for name in ("aero", "prop", "inertia")]
    assembly = Assembly(aircraft("Petrel", *decks, {"dr": 0}))
    assert not [port for port in assembly.netlist.ports if "rdr" in port]
    stored = {"ctrl.rdr_deg", "actuators.rdr.lag_s", "rdr_surface.angle_rad", "rdr_surface.condition"}
    assert stored <= assembly.layout.checkpoint_fields().keys()


def test_nasas_own_sphere_and_brick_are_falling_bodies(nasa_file):
    for name in ("cannonball", "brick"):
        body = aircraft(
            name, Deck(nasa_file(f"{name}_aero.dml")), None, Deck(nasa_file(f"{name}_inertia.dml"))
        )
        assert {"alt0_m", "p0_deg_s"} <= Assembly(
            body
        ).netlist.ports.keys() and "vt0_fps" not in body.port_order


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bind": {}}, r"input 'deL' \(leftElevator\) is bound to no signal.* --input deL makes it a port"),
        ({"bind": {"elevatorDeflection": "deL"}}, "input 'deR'"),
        ({"bind": HALVES, "mixed": ["flap"]}, "some of elevator, aileron"),
    ],
)
def test_a_binding_that_leaves_something_loose_is_refused(options, message):
    with pytest.raises(AetherionError, match=message):
        fulmar(**options)


def test_a_path_in_place_of_a_deck_is_refused():
    with pytest.raises(AetherionError, match="needs decks"):
        aircraft("Fulmar", "aero.dml", None, "inertia.dml")


@pytest.mark.release
def test_the_glider_flies_from_its_flags(load, tmp_path):
    decks = ["--aero", FULMAR / "aero.dml", "--inertia", FULMAR / "inertia.dml"]
    flags = ["--bind", "elevatorDeflection=deL,deR", "--input", "brake", "--input", "water"]
    said = aetherion("build", "--name", "Fulmar", *decks, *flags, "--out", tmp_path)
    archive = tmp_path / "Fulmar.fmu"
    assert "vt0_fps=97" in said and validate_fmu(str(archive)) == []
    glider = load(archive).start({"alt0_ft": 3000.0})
    keas_kt, start_m = glider["out.keas_kt"], glider["out.alt_m"]
    sink_m_s = -glider["out.vt_m_s"] * math.sin(math.radians(glider["trim.gamma_deg"]))
    assert glider.step(60.0)["out.keas_kt"] == pytest.approx(keas_kt, abs=0.01)
    assert start_m - glider["out.alt_m"] == pytest.approx(60 * sink_m_s, rel=3e-3)
    assert not glider["out.beyond_tables"]  # though it is far above those of ground effect

    lagging = load(archive).start(
        {"actuators.on": True, "actuators.brake.lag_s": 0.5, "actuators.water.rate": 10.0}
    )
    lagging.set({"ctrl.brake": 3.0, "ctrl.water": 100.0}).step(1.0)  # the brake stops at 1
    assert lagging.read(["out.brake", "out.mass_kg"]) == pytest.approx([1 - math.exp(-2), 350], rel=1e-7)
    saved = lagging.set({"actuators.brake.failure": 1.0}).step(1.0).checkpoint()
    assert lagging["out.brake"] == pytest.approx(1 - math.exp(-2), rel=1e-7)
    assert np.array_equal(lagging.fly(20), load(archive).restore(saved, 2.0).fly(20))

    assert studies.trim({"ctrl.brake": 1}, archive)["out.gamma_deg"] < -5
    aetherion(
        "trim",
        "--model",
        archive,
        "--speeds",
        "60:200:20",
        "--altitudes",
        "500,9000",
        "--plot",
        tmp_path / "t.png",
    )
    result = studies.sweep(FULMAR / "approach.toml", 10, tmp_path / "sweep")
    assert result.judgement.passed and result.landing.count == 10


def thirsty_petrel(folder, fuel='units="kg" initialValue="40" maxValue="60"'):
    """It burns a kilogram for each 10 kN s, and its CG moves a millimetre for each."""
    shutil.copytree(PETREL, folder, dirs_exist_ok=True)
    flow = MATH.format("<apply><divide/><ci>T</ci><cn>10000</cn></apply>")
    mass = MATH.format("<apply><plus/><cn>560</cn><ci>fuel</ci></apply>")
    cg = MATH.format("<apply><plus/><cn>0.02</cn><apply><divide/><ci>fuel</ci><cn>1000</cn></apply></apply>")
    edits = {
        "prop": {
            "<function": f'<variableDef varID="flow" name="fuelFlow" units="kg_s">{flow}</variableDef><function'
        },
        "inertia": {
            ' initialValue="600">': f">{mass}",
            ' initialValue="0.06">': f">{cg}",
            "<checkData>": f'<variableDef varID="fuel" name="fuelMass" {fuel}><isInput/></variableDef><checkData>',
        },
    }
    for deck, pairs in edits.items():
        text = (folder / f"{deck}.dml").read_text()
        for old, new in pairs.items():
            text = text.replace(old, new)
        (folder / f"{deck}.dml").write_text(text)
    return [folder / f"{deck}.dml" for deck in ("aero", "prop", "inertia")]


def test_fuel_with_no_default_is_refused(tmp_path):
    with pytest.raises(AetherionError, match="'fuel' is the fuel, so it needs"):
        aircraft("Petrel", *map(Deck, thirsty_petrel(tmp_path, 'units="kg"')))


@pytest.mark.release
def test_fuel_is_burnt_until_the_engine_stops(load, tmp_path):
    archive = builds.build_aircraft("Petrel", *thirsty_petrel(tmp_path), tmp_path)
    full, light = load(archive).start(), load(archive).start({"fuel0_kg": 1.0})
    assert [full["out.mass_kg"], light["out.mass_kg"]] == [600, 561]
    assert light["trim.el_deg"] > full["trim.el_deg"] + 0.5  # its CG is further back
    rows = light.fly(4000, 0.01, ["out.thrust_N", "out.fuel_kg", "out.mass_kg"])
    assert rows[:, 0].sum() * 0.01 == pytest.approx(10_000, rel=1e-3)
    assert rows[-1].tolist() == [0, 0, 560] and "fuel ran out" in " ".join(light.log)
    with light.refused("Cannot trim with no fuel"):
        load(archive).start({"fuel0_kg": 0.0})
    assert not studies.linearize({}, archive).drift


@pytest.mark.release
@pytest.mark.parametrize("way", ["flags", "mixer"])
def test_the_unedited_hl20_glides_at_nasas_trim(nasa_file, tmp_path, way):
    shutil.copytree(PROJECT / "examples" / "hl20", tmp_path, dirs_exist_ok=True)
    shutil.copy(nasa_file("HL20_aero.dml"), tmp_path)
    model = tmp_path / ("hl20.py" if way == "mixer" else "HL20.fmu")
    if way == "flags":
        held = [
            "DBFLL=16.42",
            "DBFLR=16.42",
            "DBFUL=-6.42",
            "DBFUR=-6.42",
            "DLG=0",
            "elevatorDeflection=DWFL,DWFR",
        ]
        flags = [
            *(part for text in held for part in ("--bind", text)),
            "--set",
            "keas0_kt=300",
            "--set",
            "alt0_ft=10000",
        ]
        aetherion(
            "build",
            "--name",
            "HL20",
            "--aero",
            "HL20_aero.dml",
            "--inertia",
            "inertia.dml",
            *flags,
            "-o",
            ".",
            cwd=tmp_path,
        )
    trim = studies.trim({}, model)
    # NASA TM-107580, read from its plots to about 0.2 deg.
    assert trim[["trim.alpha_deg", "out.gamma_deg", "trim.el_deg"]].tolist() == pytest.approx(
        [5.60, -17.05, 5.5], abs=0.2
    )
    assert trim["out.keas_kt"] == pytest.approx(300, abs=0.1)

    (tmp_path / "glide.toml").write_text(f'model = "{model.name}"\nexpect_ground = true')
    rows = studies.run(tmp_path / "glide.toml")
    assert (
        rows["out.keas_kt"].to_numpy() == pytest.approx(300, abs=10) and rows.attrs["impact"]["time_s"] > 50
    )
    vary = {"wind.east_mps": studies.Dispersion("normal", (0, 5))}
    assert studies.sweep(tmp_path / "glide.toml", 4, tmp_path / "sweep", vary=vary).landing.count == 4

    linear = studies.linearize({}, model)
    doublet = studies.Scenario(
        str(model), duration_s=1.0, commands=(studies.Command(0.0, {"ctrl.el_deg": 0.05}, True),)
    )
    change = studies.run(doublet)["out.q_rad_s"].iloc[-1] - rows.set_index("time")["out.q_rad_s"][1.0]
    count, column = len(linear.A), linear.B[:, linear.inputs.index("ctrl.el_deg")]
    response = expm(np.block([[linear.A, column[:, None]], [np.zeros((1, count + 1))]]))[:count, count]
    assert change == pytest.approx(0.05 * response[linear.states.index("q_rad_s")], rel=0.05)
    if way == "mixer":
        assert studies.trim({"roll0_deg": 30}, model)["trim.turn_deg_s"] == pytest.approx(1.8, abs=0.1)
