"""F16ClosedLoop's ports and sampling, and NASA's law in it against the two FMUs that it is made of."""

import numpy as np
import pytest
from master import CONTROLS, TURBULENCE, WiredPair

NASA = {"control.nasa_law": True}
COMMANDS = {"cmd.altCmd_ft": 15_200.0, "cmd.keasCmd_kt": 300.0, "cmd.baseChiCmd_deg": 70.0}


def test_it_has_the_ports_of_both(load):
    loop, plant, autopilot = (load(name).variables for name in ("F16ClosedLoop", "F16Plant", "F16Autopilot"))
    expected = {name for name, v in plant.items() if v.causality != "local"} | {
        n for n in autopilot if n[:3] != "fb."
    }
    assert {
        name for name, v in loop.items() if v.causality != "local" and not name.startswith("control.")
    } == expected
    assert {loop[name].causality for name in CONTROLS} == {"output"}


@pytest.mark.parametrize("circumnavigate", [False, True])
def test_it_equals_the_wired_pair_bit_for_bit(load, kind, circumnavigate):
    flight, law = {**TURBULENCE, "alt0_ft": 15_000.0}, {**COMMANDS, "circumnavigate": circumnavigate}
    pair, loop = (
        WiredPair(load("F16Plant").start(flight), load("F16Autopilot").start(law)),
        load(kind + "F16ClosedLoop"),
    )
    loop.start({**flight, **law, **({} if circumnavigate else NASA)})
    for _ in range(500):
        pair.step(0.01)
    assert np.array_equal(
        loop.step(0.01, 500).read([*pair.plant.outputs, *CONTROLS]),
        pair.plant.read([*pair.plant.outputs, *CONTROLS]),
    )


@pytest.mark.parametrize("step_s", [0.001, 0.004, 0.025, 0.3, 3.0])
@pytest.mark.parametrize(
    "extra",
    [
        {},
        {"control.period_s": 0.02, "solver.max_step_s": 0.007, **NASA},
        {
            "control.on_sensors": True,
            "imu.period_s": 0.007,
            "actuators.rdr.failure": 1,
            "actuators.rdr.failure_time_s": 1.234,
            "wind.gust.w_mps": 5,
        },
    ],
    ids=["default", "sub-steps", "sensors"],
)
def test_the_communication_step_changes_nothing(load, step_s, extra):
    ends = []
    for h in (0.01, step_s):
        loop = load("F16ClosedLoop").start({**TURBULENCE, **extra})
        loop.fly(round(3 / h), h)
        ends.append(loop.set({"cmd.baseChiCmd_deg": 60.0}).fly(round(3 / h), h)[-1])
    assert np.array_equal(*ends)


def test_outputs_between_ticks_lie_on_the_flight(load):
    pair = WiredPair(load("F16Plant").start(), load("F16Autopilot").start(COMMANDS))
    for step_s in [0.01] * 20 + [0.004]:
        pair.step(step_s)
    assert load("F16ClosedLoop").start(COMMANDS | NASA).step(0.204).read(pair.plant.outputs) == pytest.approx(
        pair.plant.read(), rel=1e-9, abs=1e-9
    )


@pytest.mark.parametrize(
    "flight",
    [
        {},
        {"alt0_ft": 25_000, "vt0_fps": 650, "heading0_deg": 270},
        {"alt0_ft": 30_013, "vt0_fps": 2000, "heading0_deg": 90, "lat0_deg": 0},
        {"alt0_ft": 3000, "vt0_fps": 300, "heading0_deg": 180},
        {"vt0_fps": 800, "heading0_deg": -360, "wind.east_mps": 20, "atm.deltaT_K": 20},
    ],
    ids=str,
)
def test_untouched_commands_hold_the_initial_flight(load, flight):
    loop = load("F16ClosedLoop")
    loop.start(
        {**{name: float(v.start) for name, v in loop.variables.items() if v.causality == "input"}, **flight}
    )
    names = ["out.alt_m", "out.vt_m_s", "out.v_north_m_s", "out.v_east_m_s"]
    start = loop.read(names)
    assert (np.abs(loop.fly(120, 1.0, names) - start).max(axis=0) < [0.5, 0.05, 0.3, 0.3]).all()


ROUNDINGS = {
    "float32": lambda value: float(np.float32(value)),
    "15 digits": lambda value: float(f"{value:.15g}"),
    "float32 in 15 digits": lambda value: float(f"{np.float32(value):.15g}"),
}
FOR_INPUTS = {"%g": lambda value: float(f"{value:g}"), "%f": lambda value: float(f"{value:f}")}


def written_back(master, rounding, *causalities):
    variables = [v for v in master.variables.values() if v.causality in causalities and v.type == "Real"]
    return {v.name: {**ROUNDINGS, **FOR_INPUTS}[rounding](float(v.start)) for v in variables}


@pytest.mark.parametrize("rounding", [*ROUNDINGS, *FOR_INPUTS])
@pytest.mark.parametrize(("model", "law"), [("F16Plant", {}), ("F16ClosedLoop", {}), ("F16ClosedLoop", NASA)])
def test_start_values_that_are_written_back_change_nothing(load, model, law, rounding):
    flight = {"alt0_ft": 13_500, "mach0": 0.6, "heading0_deg": 200, **law}
    left_alone, master = load(model).start(flight).step(0.1, 20), load(model)
    inputs = written_back(master, rounding, "input")
    master.enter({**written_back(master, rounding, *["parameter"] * (rounding in ROUNDINGS)), **flight})
    master.set(inputs).fmu.exitInitializationMode()
    for _ in range(20):
        master.set(inputs if model == "F16ClosedLoop" else {}).step(0.1)
    assert np.array_equal(master.read(), left_alone.read())


def test_a_small_change_from_a_default_is_no_rounding(load):
    plant = load("F16Plant")
    nudged = {name: plant[name] + 1.5e-8 for name in ("vt0_fps", "ctrl.el_deg")}
    assert plant.start(nudged).read(list(nudged)).tolist() == list(nudged.values())


def test_once_commanded_the_default_is_a_command_like_any_other(load):
    loop = load("F16ClosedLoop").start({"alt0_ft": 20_000})
    default = float(loop.variables["cmd.altCmd_ft"].start)
    assert loop.set({"cmd.altCmd_ft": 15_000}).set({"cmd.altCmd_ft": default})["cmd.altCmd_ft"] == default


@pytest.mark.parametrize(
    ("flight", "warnings"),
    [
        ({}, 0),
        ({"keas0_kt": 180}, 1),
        ({"keas0_kt": 650}, 1),
        ({"keas0_kt": 650, "control.period_s": 0.004}, 0),
    ],
)
def test_nasas_law_warns_once_outside_its_region(load, flight, warnings):
    loop = load("F16ClosedLoop").start({**NASA, **flight})
    loop.log.clear()
    assert sum("NASA's law holds only" in line for line in loop.step(0.1, 5).log) == warnings


def test_so_does_the_autopilot(load):
    autopilot = load("F16Autopilot").start()
    autopilot.log.clear()
    assert not autopilot.step().log
    assert len(autopilot.set({"fb.vt_m_s": 90}).step(0.01, 3).log) == 1 and "is at 150 kt" in autopilot.log[0]


def test_a_typed_default_counts_as_a_command(load):
    loop = load("F16ClosedLoop").start(
        {"heading0_deg": 20.0, "alt0_ft": 10_300.0, "cmd.baseChiCmd_deg": 45.0, "cmd.altCmd_ft": 10_013.0}
    )
    loop.step(90.0)
    assert np.degrees(loop["out.yaw_rad"]) == pytest.approx(45.0, abs=0.1)
    assert loop["out.alt_m"] / 0.3048 == pytest.approx(10_013, abs=2)


@pytest.mark.parametrize(
    ("is_late", "step_s", "settles"), [(False, 0.02, True), (True, 0.008, True), (True, 0.01, False)]
)
def test_the_steps_at_which_the_wired_pair_is_stable(load, is_late, step_s, settles):
    plant, autopilot = load("F16Plant").start(), load("F16Autopilot").start({"cmd.baseChiCmd_deg": 50.0})
    feedback, commands = [name for name in autopilot.variables if name.startswith("fb.")], []
    for _ in range(round(25 / step_s)):
        earlier = autopilot.read(CONTROLS)
        autopilot.set({name: plant[name.replace("fb.", "out.")] for name in feedback})
        commands.append(earlier if is_late else autopilot.read(CONTROLS))
        plant.set(dict(zip(CONTROLS, commands[-1], strict=True))).step(step_s)
    assert (np.ptp(commands[-100:], axis=0).max() < 0.1) == settles
