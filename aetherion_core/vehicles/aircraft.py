"""A trimmed aircraft in wind and turbulence. The F-16 and users' own aircraft differ only in their decks."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from aetherion_core.compiled import Record, compiled, inlined
from aetherion_core.daveml.binding import Binding
from aetherion_core.dynamics import radau, rigid_body
from aetherion_core.dynamics.rigid_body import AirData, LoadModel
from aetherion_core.environment import dryden
from aetherion_core.errors import AetherionError
from aetherion_core.fmi.ports import Port
from aetherion_core.kernel import faults
from aetherion_core.kernel.faults import OK
from aetherion_core.kernel.layout import Layout
from aetherion_core.kernel.vehicle import Vehicle
from aetherion_core.units import FOOT_M
from aetherion_core.vectors import add, load, norm, store, times
from aetherion_core.vehicles import flight
from aetherion_core.vehicles.airframe import Airframe
from aetherion_core.vehicles.ports import completed
from aetherion_core.vehicles.trim import trim

STORAGE = replace(
    flight.STORAGE,
    state=[*flight.STORAGE.state, ("dryden", dryden.FIELDS)],
    work=[*flight.STORAGE.work, ("dryden", dryden.WORK_FIELDS)],
)
TURBULENT_SUBSTEP_S = 0.05


class NoDefaultTrim(AetherionError):
    """The start values are no flight that the aircraft can hold."""


@compiled
def fly(load_model: LoadModel, model: Record, span_m: float, duration_s: float, until_s: float) -> int:
    """Fly the first `until_s` of an interval. Each sub-step holds its gust, and draws the next as it ends."""
    turbulent, cap_s = dryden.is_on(model.turb), model.solver.max_step_s
    fault, count = flight.count_substeps(
        model, duration_s, TURBULENT_SUBSTEP_S if turbulent and not cap_s else cap_s
    )
    for done in range(count):
        substep_s = duration_s / count
        left_s = until_s - done * substep_s
        is_cut_short = left_s < (1.0 - 1e-6) * substep_s
        if left_s > 0.0:
            fault = flight.integrate(load_model, model, 0.0, left_s if is_cut_short else substep_s)
        if fault or is_cut_short:
            break
        if turbulent:
            distance_m = substep_s * norm(
                rigid_body.velocity_in_wind(model, rigid_body.motion_of(model.body))
            )
            velocity, rates = dryden.advance(model.dryden, model.work.dryden, model.turb, span_m, distance_m)
            store(model.airflow.gust_m_s, 0, velocity)
            store(model.airflow.gust_rad_s, 0, rates)
    return fault


@compiled
def observe_motion(model: Record) -> AirData:
    out, airflow = model.out, model.airflow
    flow, axes, to_ned = flight.observe_motion(model)
    out.alpha_deg, out.beta_deg = math.degrees(flow.alpha_rad), math.degrees(flow.beta_rad)
    out.gust_u_m_s, out.gust_v_m_s, out.gust_w_m_s = gust = load(airflow.gust_m_s, 0)
    out.gust_p_rad_s, out.gust_q_rad_s, out.gust_r_rad_s = load(airflow.gust_rad_s, 0)
    wind = add(times(axes, load(airflow.wind_ecef_m_s, 0)), times(to_ned, gust))
    out.wind_north_m_s, out.wind_east_m_s, out.wind_down_m_s = wind
    return flow


def plant(ports: tuple[Port, ...], airframe: Airframe) -> Vehicle:
    loads = airframe.loads
    span_m = airframe.span_m
    lowest = airframe.lowest_trim
    highest = airframe.highest_trim

    @compiled
    def initialise(model: Record) -> int:
        radau.set_tolerance(model, model.solver.rel_tol, model.solver.abs_tol)
        return trim(loads, model, lowest, highest)

    @inlined
    def advance(model: Record, step_s: float) -> int:
        return fly(loads, model, span_m, step_s, step_s)

    @compiled
    def observe(model: Record, with_loads: bool) -> int:
        flow = observe_motion(model)
        if with_loads:
            flight.observe_loads(model.out, loads(model, flow, 0.0))
        return OK

    @inlined
    def observe_states(model: Record) -> int:
        return flight.observe_states(loads, model)

    # Rounded, like the trim, so that the declared values do not depend on the machine that builds.
    ports = completed(ports, {"xcg_from_ac_ft": round(airframe.mass.cg_forward_m / FOOT_M, 9)})
    return Vehicle(ports, STORAGE, observe, initialise, advance, observe_states, flight.adopt_states)


def aircraft(ports: tuple[Port, ...], decks: Mapping[str, Binding]) -> Vehicle:
    airframe = Airframe(decks)
    vehicle = plant(ports, airframe)
    return replace(vehicle, ports=completed(vehicle.ports, _default_flight(vehicle), airframe.feedthrough()))


def _default_flight(vehicle: Vehicle) -> dict[str, float]:
    """The trim at the start values. A speed left open becomes the middle of those that trim."""
    model = Layout(vehicle.ports, STORAGE).default_record()

    def trims_at(speed_fps: float) -> bool:
        model.vt0_fps = speed_fps
        return not vehicle.initialise(model)

    with np.errstate(all="ignore"):
        if not model.vt0_fps:
            speeds = [speed for speed in (round(20.0 * 1.3**n) for n in range(18)) if trims_at(speed)]
            model.vt0_fps = speeds[len(speeds) // 2] if speeds else 300.0
        fault = vehicle.initialise(model)
        if fault:
            cause = faults.MESSAGES[fault].replace("{number}", "{:g}").format(*model.session.fault_values)
            raise NoDefaultTrim(f"{cause} Give the default flight with --set vt0_fps=... --set alt0_ft=...")
    controls = {"ctrl.el_deg": model.trim.el_deg, "ctrl.pwr_pct": model.trim.pwr_pct}
    return {
        "vt0_fps": float(model.vt0_fps),
        **{name: round(float(value), 9) for name, value in controls.items()},
    }
