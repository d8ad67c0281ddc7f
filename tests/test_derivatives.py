"""fmi2GetDirectionalDerivative against perturbation, and against the flight itself."""

import numpy as np
import pytest
from master import CONTROLS


def jacobian(master, unknowns, knowns):
    references = master.references(unknowns)
    return np.array(
        [master.fmu.getDirectionalDerivative(references, [vr], [1.0]) for vr in master.references(knowns)]
    ).T


def manoeuvring(load, model):
    if model == "F16Plant":
        controls = dict(zip(CONTROLS, (-5.0, 1.0, 2.0, 40.0), strict=True))
        return load(model).start({"wind.north_mps": 10.0}).set(controls).step(0.01, 150)
    return load(model).start({"lat0_deg": 30.0, "azimuth0_deg": 40.0, "wind.north_mps": 10.0}).step(0.01, 700)


def states_of(master):
    states = [name for name in master.variables if name.startswith("state.")]
    return states, [f"der({name})" for name in states]


@pytest.mark.parametrize("model", ["F16Plant", "F16Autopilot"])
def test_inputs_against_perturbation(load, model):
    master = manoeuvring(load, model) if model == "F16Plant" else load(model).start()
    inputs = [name for name, v in master.variables.items() if v.causality == "input"]
    point, direction = master.read(inputs), np.random.default_rng(4).normal(size=len(inputs))
    derivative = master.fmu.getDirectionalDerivative(
        master.references(master.outputs), master.references(inputs), direction
    )
    above, below = (
        master.set(dict(zip(inputs, point + h * direction, strict=True))).read() for h in (1e-5, -1e-5)
    )
    assert master.description.coSimulation.providesDirectionalDerivative
    assert np.abs(derivative).max() > 1
    assert derivative == pytest.approx((above - below) / 2e-5, rel=1e-5, abs=1e-5)


@pytest.mark.parametrize("model", ["F16Plant", "TwoStageRocket"])
def test_state_derivatives_are_the_slope_of_the_flight(load, model):
    master = manoeuvring(load, model)
    states, rates = states_of(master)
    rows = master.fly(3, 1e-4, states + rates)
    values, slopes = np.hsplit(rows, 2)
    assert slopes[1] == pytest.approx((values[2] - values[0]) / 2e-4, rel=1e-5, abs=1e-7)


def test_states_against_a_neighbouring_flight(load):
    launch = {
        "vEast0_mps": 200.0,
        "vDown0_mps": -250.0,
        "vNorth0_mps": 8.0,
        "alt0_m": 2000.0,
        "lat0_deg": 20.0,
    }
    nudge = {"vEast0_mps": 1e-3, "alt0_m": 0.1, "pitch0_deg": 1e-4, "azimuth0_deg": -2e-4, "roll0_deg": 3e-4}
    middle = load("TwoStageRocket").start(launch)
    states, rates = states_of(middle)
    unknowns = [*rates, *middle.outputs]
    above, below = (
        load("TwoStageRocket").start(
            {**launch, **{name: middle[name] + sign * d for name, d in nudge.items()}}
        )
        for sign in (1, -1)
    )
    predicted = jacobian(middle, unknowns, states) @ (above.read(states) - below.read(states))
    assert predicted == pytest.approx(above.read(unknowns) - below.read(unknowns), rel=1e-4, abs=1e-9)


@pytest.mark.parametrize("model", ["F16Plant", "TwoStageRocket"])
def test_no_undeclared_state_matters_and_nothing_is_disturbed(load, model):
    master = manoeuvring(load, model)
    states, before = states_of(master)[0], master.checkpoint()
    declared = {u.variable.name: [d.name for d in u.dependencies] for u in master.description.outputs}
    for name, row in zip(master.outputs, jacobian(master, master.outputs, states), strict=True):
        undeclared = [slope for state, slope in zip(states, row, strict=True) if state not in declared[name]]
        assert np.abs(undeclared).max(initial=0) < 1e-6 * max(1, abs(master[name])), name
    assert master.checkpoint() == before


def test_a_heading_of_180_degrees_has_no_jump(load):
    plant = load("F16Plant").start({"heading0_deg": 180.0})
    assert jacobian(plant, ["out.yaw_rad"], ["state.yaw_rad"])[0, 0] == pytest.approx(1.0)


def test_parameters_are_knowns_only_in_initialisation_mode(load):
    plant = load("F16Plant").enter()
    assert jacobian(plant, ["out.vt_m_s"], ["vt0_fps"])[0, 0] == pytest.approx(0.3048)
    plant.fmu.exitInitializationMode()
    with plant.refused("with respect to vt0_fps"):
        jacobian(plant, ["out.vt_m_s"], ["vt0_fps"])
