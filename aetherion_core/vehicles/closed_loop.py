"""The aircraft under its autopilot, sampled at a fixed period.

The state moves only from tick to tick of that period, so the communication step cannot change the flight.
Between ticks, the outputs come from flying ahead and then putting the state back.
"""

from collections.abc import Mapping
from dataclasses import replace

from aetherion_core.compiled import Record, compiled, doubles
from aetherion_core.daveml.binding import Binding
from aetherion_core.environment.atmosphere import equivalent_airspeed
from aetherion_core.fmi.ports import Port
from aetherion_core.kernel.faults import OK
from aetherion_core.kernel.layout import Layout
from aetherion_core.kernel.vehicle import Vehicle
from aetherion_core.units import KNOT_M_S
from aetherion_core.vehicles import aircraft, flight
from aetherion_core.vehicles.airframe import Airframe
from aetherion_core.vehicles.autopilot import ControlLaws
from aetherion_core.vehicles.ports import completed

_STATE = [
    ("hold", doubles("keasCmd_kt")),
    ("sampler", doubles("since_tick_s", "stick_trim", "throttle_trim")),
]
# This close to the law's design point, its own trim holds the altitude within 2 ft, as in NASA's cases.
_NEAR_DESIGN_DEG = 0.1


def closed_loop(ports: tuple[Port, ...], decks: Mapping[str, Binding]) -> Vehicle:
    airframe, laws = Airframe(decks), ControlLaws(decks)
    plant = aircraft.plant(completed(ports, {"cmd.keasCmd_kt": laws.design_keas_kt}), airframe)
    storage = replace(plant.storage, state=[*plant.storage.state, *_STATE])
    saved = Layout(plant.ports, storage).saved
    storage = replace(storage, scratch=[*storage.scratch, *doubles(at_tick=len(saved))])

    first_saved, saved_count = saved.start, len(saved)
    start_plant, fly, observe_plant = plant.initialise, plant.advance, plant.observe
    loads, span_m, command = airframe.loads, airframe.span_m, laws.command
    design_trim, design_alpha_deg = laws.design_trim, laws.design_alpha_deg
    full_elevator, full_throttle = laws.gearing
    untouched_altitude_ft = next(port.start for port in plant.ports if port.name == "cmd.altCmd_ft")

    @compiled
    def initialise(model: Record) -> int:
        fault = start_plant(model)
        if fault:
            return fault
        aircraft.observe_motion(model)
        cmd, hold, sampler, trim = model.cmd, model.hold, model.sampler, model.trim
        hold.keasCmd_kt = equivalent_airspeed(model.out.vt_m_s, model.out.rho_kg_m3) / KNOT_M_S
        sampler.stick_trim, sampler.throttle_trim = design_trim
        if (
            cmd.altCmd_ft == untouched_altitude_ft
            and abs(trim.alpha_deg - design_alpha_deg) > _NEAR_DESIGN_DEG
        ):
            # The law has no integrator. To hold this flight, its trim must cancel its regulator's share.
            asked_kt, cmd.altCmd_ft, cmd.keasCmd_kt = cmd.keasCmd_kt, model.alt0_ft, hold.keasCmd_kt
            stick_share, throttle_share = command(model, model.out, design_trim)
            cmd.altCmd_ft, cmd.keasCmd_kt = untouched_altitude_ft, asked_kt
            sampler.stick_trim = trim.el_deg / full_elevator - stick_share
            sampler.throttle_trim = trim.pwr_pct / full_throttle - throttle_share
        ctrl = model.ctrl
        ctrl.el_deg, ctrl.ail_deg, ctrl.rdr_deg, ctrl.pwr_pct = trim.el_deg, 0.0, 0.0, trim.pwr_pct
        return OK

    @compiled
    def advance(model: Record, step_s: float) -> int:
        sampler, period_s = model.sampler, model.control.period_s
        fault = flight.count_substeps(model, step_s, period_s)[0]
        if fault:
            return fault
        is_at_tick, slack_s = sampler.since_tick_s == 0.0, 1e-9 + 1e-6 * period_s
        total_s, ticks = sampler.since_tick_s + step_s, 0
        while True:
            if is_at_tick:
                aircraft.observe_motion(model)
                command(model, model.out, (sampler.stick_trim, sampler.throttle_trim))
            if total_s - ticks * period_s < period_s - slack_s:
                sampler.since_tick_s = total_s - ticks * period_s
                return OK
            sampler.since_tick_s, is_at_tick, ticks = 0.0, True, ticks + 1
            fault = fly(model, period_s)
            if fault or total_s - ticks * period_s <= slack_s:
                return fault

    @compiled
    def observe(model: Record, with_loads: bool) -> int:
        if model.sampler.since_tick_s == 0.0:
            return observe_plant(model, with_loads)
        for i in range(saved_count):
            model.scratch.at_tick[i] = model.words[first_saved + i]
        fault = aircraft.fly(loads, model, span_m, model.control.period_s, model.sampler.since_tick_s)
        observe_plant(model, with_loads)
        for i in range(saved_count):
            model.words[first_saved + i] = model.scratch.at_tick[i]
        return fault

    return Vehicle(plant.ports, storage, observe, initialise, advance)
