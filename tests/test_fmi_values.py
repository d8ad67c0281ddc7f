"""What masters write and read."""

import math
from itertools import product

import numpy as np
import pytest
from fmpy.fmi1 import FMICallException
from master import CONTROLS, TURBULENCE, in_new_process

FLIGHT = {
    "vt0_fps": 700.0,
    "alt0_ft": 20_000.0,
    "heading0_deg": 200.0,
    "wind.east_mps": 9.0,
    "atm.deltaT_K": 12.0,
}


def test_parameters_in_any_order_and_mode_give_the_same_start(load, kind):
    expected = load(kind + "F16Plant").start(FLIGHT).read()
    plant, seen = load(kind + "F16Plant").enter(), set()
    for name, value in reversed(FLIGHT.items()):
        seen.add(plant.set({name: value})["trim.alpha_deg"])
    assert len(seen) == len(FLIGHT)
    assert np.array_equal(plant.read(), expected)
    plant.fmu.exitInitializationMode()
    assert np.array_equal(plant.read(), expected)


def test_inputs_at_their_start_are_seeded_and_others_honoured(load, kind):
    plant = load(kind + "F16Plant")
    declared = {name: float(v.start) for name, v in plant.variables.items() if v.start and v.type == "Real"}
    plant.start({**declared, **FLIGHT, "ctrl.pwr_pct": 55.0})
    assert plant["ctrl.el_deg"] == plant["trim.el_deg"] != declared["ctrl.el_deg"]
    assert plant["ctrl.pwr_pct"] == 55.0 != plant["trim.pwr_pct"]


@pytest.mark.parametrize("model", ["F16Plant", "F16Autopilot", "F16ClosedLoop"])
def test_declared_dependencies_are_what_perturbation_shows(load, model):
    masters = [load(model)]
    inputs = [name for name, v in masters[0].variables.items() if v.causality == "input"]
    declared = {
        u.variable.name: {d.name for d in u.dependencies} & set(inputs)
        for u in masters[0].description.outputs
        if u.variable.type == "Real"
    }
    masters[0].start().step(0.02, 5)
    if model == "F16Autopilot":  # both laws, and both circles, each on its track so that nothing saturates
        near_date_line = {"fb.lat_deg": 0.0, "fb.lon_deg": -179.95, "fb.yaw_rad": 0.0}
        masters.append(load(model).start({"circumnavigate": True, **near_date_line, "cmd.circlePoleSW": 0.5}))
    shown = {name: set() for name in declared}
    for master, name in product(masters, inputs):
        before, value = master.read(), master[name]
        changed = master.set({name: value + 1e-5}).read() != before
        master.set({name: value})
        for output in np.array(master.outputs)[changed]:
            shown[output].add(name)
    assert all(shown[name] <= declared[name] for name in declared)
    # The wind, the IMU's arm and the products of inertia give more feedthrough where they are not zero.
    exact, weather = (
        [name for name in declared if not name.startswith("imu.") and "dot" not in name],
        {n for n in inputs if "wind." in n},
    )
    assert {name: shown[name] - weather for name in exact} == {n: declared[n] - weather for n in exact}


def test_plant_and_autopilot_form_no_algebraic_loop(load):
    plant, autopilot = load("F16Plant"), load("F16Autopilot")
    fed_back = {name.replace("fb.", "out.") for name in autopilot.variables if name.startswith("fb.")}
    for unknown in (*plant.description.outputs, *plant.description.initialUnknowns):
        assert unknown.variable.name not in fed_back or not {d.name for d in unknown.dependencies} & set(
            CONTROLS
        )


@pytest.mark.parametrize(
    "flight",
    [
        *({"heading0_deg": h, "lat0_deg": lat} for h in (0, 90, 180, 270, -90, 360) for lat in (50, -50)),
        {"lat0_deg": 90},
        {"lat0_deg": -90},
        {"lat0_deg": 89.99, "heading0_deg": 0},
        {"lat0_deg": 0, "lon0_deg": 179.99, "heading0_deg": 90},
        *(
            {"heading0_deg": 0, "wind.north_mps": n, "wind.east_mps": e}
            for n, e in ((30, 0), (-30, 0), (0, 30))
        ),
        {"atm.deltaT_K": 30, "atm.deltaP_sl_Pa": -3000},
    ],
    ids=str,
)
def test_trim_holds(load, flight):
    plant = load("F16Plant").start(flight)
    names = ["out.alt_m", "out.vt_m_s", "out.alpha_deg", "out.beta_deg"]
    start = plant.read(names)
    assert start[[0, 1, 3]] == pytest.approx([10013 * 0.3048, 565.685 * 0.3048, 0], abs=1e-6)
    assert (np.abs(plant.fly(200, 0.1, names) - start).max(axis=0) < [0.1, 0.01, 0.001, 0.01]).all()


@pytest.mark.parametrize(
    ("flight", "limit"),
    [
        ({"vt0_fps": 30 / 0.3048, "alt0_ft": 15_000 / 0.3048}, "more than 45 deg angle of attack"),
        ({"vt0_fps": 2500, "alt0_ft": 0}, "throttle above 100"),
        ({"xcg_from_ac_ft": 12, "vt0_fps": 400}, "elevator past -24"),
    ],
)
def test_an_impossible_trim_names_the_limit_and_can_be_mended(load, kind, flight, limit):
    plant = load(kind + "F16Plant")
    with plant.refused("Cannot trim at vt0_fps=", limit):
        plant.start(flight)
    plant.set({"vt0_fps": 565.685, "alt0_ft": 10013, "xcg_from_ac_ft": 1.132}).fmu.exitInitializationMode()
    assert np.array_equal(plant.read(), load("F16Plant").start().read())


@pytest.mark.parametrize("controls", list(product((-25, 25), (-21.5, 0, 21.5), (-30, 30), (0, 100))), ids=str)
def test_full_deflections_give_finite_outputs_down_to_the_ground(load, controls):
    plant = load("F16Plant").start(
        {"alt0_ft": 30_000, "vt0_fps": 900, "xcg_from_ac_ft": 1.132 if controls[3] else -0.5}
    )
    plant.set(dict(zip(CONTROLS, controls, strict=True)))
    try:
        assert np.isfinite(plant.fly(600, 0.1)).all()
    except FMICallException:
        assert plant["out.on_ground"]


@pytest.mark.parametrize(
    ("name", "value", "reason"),
    [
        ("ctrl.el_deg", math.nan, "must be finite"),
        ("ctrl.ail_deg", -math.inf, "must be finite"),
        ("ctrl.pwr_pct", 100.5, "from 0 to 100"),
        ("turb.seed", 1.5, "whole number"),
        ("out.alt_m", 1.0, "computed by the model"),
        ("state.alt_m", 1.0, "computed by the model"),
        ("vt0_fps", 600.0, "fixed parameter"),
    ],
)
def test_a_bad_write_names_the_port_and_changes_nothing(load, kind, name, value, reason):
    plant = load(kind + "F16Plant").start().step()
    before = plant.checkpoint()
    with plant.refused(name, reason):
        plant.fmu.setReal(plant.references(["ctrl.rdr_deg", name]), [5.0, value])
    assert plant.set({"vt0_fps": 565.685}).checkpoint() == before


def test_unknown_references_and_wrong_types(load, kind):
    rocket = load(kind + "TwoStageRocket").start()
    with rocket.refused("value reference 9999"):
        rocket.fmu.getReal([9999])
    with rocket.refused("value reference 4294967295"):
        rocket.fmu.setReal([2**32 - 1], [0.0])
    with rocket.refused("out.staged is of another type"):
        rocket.read(["out.staged"])
    with rocket.refused("lat0_deg is of another type"):
        rocket.fmu.getString([0])
    assert rocket.fmu.getReal([]) == rocket.fmu.getInteger([]) == []


def test_errors_are_told_with_logging_off(load, kind, capfd):
    plant = load(kind + "F16Plant")
    plant.fmu.setDebugLogging(False, [])
    with plant.refused():
        plant.set({"lat0_deg": 91.0})
    assert "lat0_deg cannot be set to 91" in (capfd.readouterr().err if kind else plant.log[0])


def test_the_seed_alone_decides_the_gusts(load, unpacked):
    code = "print(Master(Path(sys.argv[1])).start({**TURBULENCE, 'turb.seed': 7}).fly(50).tobytes().hex())"
    seven, eight = (load("F16Plant").start({**TURBULENCE, "turb.seed": seed}).fly(50) for seed in (7, 8))
    assert (
        in_new_process(code, unpacked("F16Plant")).strip() == seven.tobytes().hex() != eight.tobytes().hex()
    )


def test_an_input_a_rounding_error_past_its_limit_is_at_the_limit(load):
    plant = load("F16Plant").start()
    assert [plant.set({"ctrl.pwr_pct": value})["ctrl.pwr_pct"] for value in (100.0000015, -1e-9)] == [100, 0]
