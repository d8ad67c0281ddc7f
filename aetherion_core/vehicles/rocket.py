"""The two-stage rocket. Mass varies within a step, and each event splits the step at its exact time."""

import math
from collections.abc import Mapping
from dataclasses import replace

from aetherion_core.compiled import Record, compiled, doubles, inlined
from aetherion_core.daveml import signals
from aetherion_core.daveml.binding import Binding
from aetherion_core.daveml.program import Program
from aetherion_core.daveml.signals import Signal
from aetherion_core.dynamics import radau, rigid_body, rotations
from aetherion_core.dynamics.rigid_body import AirData, LoadModel, Loads
from aetherion_core.fmi.ports import Port
from aetherion_core.kernel.faults import OK
from aetherion_core.kernel.vehicle import Vehicle
from aetherion_core.vectors import transpose_times
from aetherion_core.vehicles import flight
from aetherion_core.vehicles.deck_loads import LoadGraph, as_loads, flow_inputs

FIRST_BURN, ATTACHED_COAST, FREE_COAST, SECOND_BURN, SPENT = range(5)  # checkpoints hold these numbers

_STORAGE = replace(
    flight.STORAGE,
    state=[*flight.STORAGE.state, ("staging", doubles("phase", "ignited_s", "phase_before_step"))],
)
_DECK_INPUTS = (
    Signal("stage1firing_flag", "nd"),
    Signal("stage2firing_flag", "nd"),
    Signal("rocketHasStaged", "nd"),
    Signal("stage1fuelConsumed", "kg"),
    Signal("stage2fuelConsumed", "kg"),
)
_SIMULTANEOUS_S = 1e-9  # an event this close to a step's end belongs to that step


@compiled
def _launch(model: Record) -> int:
    radau.set_tolerance(model, radau.DEFAULT_RELATIVE_TOLERANCE, radau.DEFAULT_ABSOLUTE_TOLERANCE)
    position_m, axes, _ = flight.prepare_site(model, model.alt0_m)
    roll_rad, pitch_rad = math.radians(model.roll0_deg), math.radians(model.pitch0_deg)
    to_ned = rotations.from_euler(roll_rad, pitch_rad, math.radians(model.azimuth0_deg))
    velocity = transpose_times(to_ned, (model.vNorth0_mps, model.vEast0_mps, model.vDown0_mps))
    rates = transpose_times(to_ned, flight.earth_rates_ned(axes))
    rigid_body.place(model.body, position_m, axes, to_ned, velocity, rates)
    return OK


@inlined
def _next_event_s(model: Record, burns_s: tuple[float, float]) -> float:
    """Seconds from the start. A gate that is 0, or already past, opens at once."""
    phase = model.staging.phase
    if phase == FIRST_BURN:
        return burns_s[0]
    if phase == SECOND_BURN:
        return model.staging.ignited_s + burns_s[1]
    if phase == ATTACHED_COAST or phase == FREE_COAST:  # noqa: SIM109
        gate_s = model.stg1.separation_time_s if phase == ATTACHED_COAST else model.stg2.ignition_time_s
        return gate_s - model.clock.start_s if gate_s else 0.0
    return math.inf


@compiled
def _fly(load_model: LoadModel, model: Record, burns_s: tuple[float, float], step_s: float) -> int:
    staging, start_s, done_s = model.staging, model.clock.elapsed_s, 0.0
    staging.phase_before_step = staging.phase
    while True:
        event_s = _next_event_s(model, burns_s) - start_s
        stretch_s = min(event_s, step_s) - done_s
        if stretch_s > 0.0:
            fault, count = flight.count_substeps(model, stretch_s, model.solver.max_step_s)
            for i in range(count):
                substep_s = stretch_s / count
                fault = fault or flight.integrate(
                    load_model, model, start_s + done_s + i * substep_s, substep_s
                )
            if fault:
                return fault
            done_s = min(event_s, step_s)
        if not event_s <= step_s + _SIMULTANEOUS_S:
            return OK
        staging.phase += 1.0
        if staging.phase == SECOND_BURN:
            staging.ignited_s = start_s + done_s


def rocket(ports: tuple[Port, ...], decks: Mapping[str, Binding]) -> Vehicle:
    graph = LoadGraph(_DECK_INPUTS)
    nodes = graph.aerodynamics(decks["aero"]) + graph.connect(decks["prop"], signals.THRUST)
    evaluate = Program(
        graph.graph, nodes + graph.connect(decks["inertia"], signals.MASS_PROPERTIES)
    ).on_numbers

    motors, tanks = decks["prop"].deck, decks["inertia"].deck
    burning = [motors.evaluate({"stg1firing": float(n == 1), "stg2firing": float(n == 2)}) for n in (1, 2)]
    first_thrust_N, (first_kg_s, second_kg_s) = burning[0]["thrust"], (stage["mdot"] for stage in burning)
    first_kg, second_kg = tanks.value_si("stg1maxFuel"), tanks.value_si("stg2maxFuel")
    burns_s = (first_kg / first_kg_s, second_kg / second_kg_s)

    @inlined
    def burnt_kg(model: Record, elapsed_s: float) -> tuple[float, float]:
        phase = model.staging.phase
        if phase == SECOND_BURN:
            return first_kg, second_kg_s * (elapsed_s - model.staging.ignited_s)
        return (
            first_kg_s * elapsed_s if phase == FIRST_BURN else first_kg,
            second_kg if phase == SPENT else 0.0,
        )

    @inlined
    def loads(model: Record, flow: AirData, elapsed_s: float) -> Loads:
        phase = model.staging.phase
        flags = (1.0 * (phase == FIRST_BURN), 1.0 * (phase == SECOND_BURN), 1.0 * (phase >= FREE_COAST))
        inputs = flow_inputs(flow) + flags + burnt_kg(model, elapsed_s)
        values = evaluate(*inputs)
        return as_loads(values, (values[19], values[20], values[21]))

    @inlined
    def advance(model: Record, step_s: float) -> int:
        return _fly(loads, model, burns_s, step_s)

    @compiled
    def observe(model: Record, with_loads: bool) -> int:
        out, staging, elapsed_s = model.out, model.staging, model.clock.elapsed_s
        flow = flight.observe_motion(model)[0]
        if with_loads:
            flight.observe_loads(out, loads(model, flow, elapsed_s))
        out.altRate_m_s, out.staged = -out.v_down_m_s, staging.phase >= FREE_COAST
        out.stg1_fuel_used_kg, out.stg2_fuel_used_kg = burnt_kg(model, elapsed_s)
        out.mdot_kgs = first_kg_s * (staging.phase == FIRST_BURN) + second_kg_s * (
            staging.phase == SECOND_BURN
        )
        if staging.phase_before_step < FREE_COAST <= staging.phase:  # the contract's rule for this one step
            out.thrust_N = first_thrust_N if staging.phase_before_step == FIRST_BURN else 0.0
        return OK

    @inlined
    def observe_states(model: Record) -> int:
        return flight.observe_states(loads, model)

    return Vehicle(ports, _STORAGE, observe, _launch, advance, observe_states, flight.adopt_states)
