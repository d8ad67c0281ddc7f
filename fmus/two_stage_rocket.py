"""TwoStageRocket: NASA's unguided two-stage launcher."""

from aetherion_core.fmi.ports import Blueprint, output, parameter
from fmus import flight_ports
from fmus.cached_slave import CachedSlave
from fmus.flight_ports import ATTITUDE, VELOCITY, angle

_PARAMETERS = (
    flight_ports.latitude(0.0),
    angle("lon0_deg", 0.0, "Initial longitude"),
    parameter("alt0_m", "m", 0.0, "Initial altitude", minimum=-5000.0, maximum=1e6, nominal=1e4),
    angle("azimuth0_deg", 90.0, "Initial heading, clockwise from north"),
    angle("pitch0_deg", 55.22, "Initial pitch above the horizon", 90.0),
    angle("roll0_deg", 0.0, "Initial roll angle"),
    *(
        parameter(
            f"v{way}0_mps",
            "m/s",
            0.0,
            f"Initial velocity over the Earth, {way.lower()}",
            minimum=-2e4,
            maximum=2e4,
        )
        for way in ("North", "East", "Down")
    ),
    flight_ports.MAX_STEP,
    parameter(
        "stg1.separation_time_s",
        "s",
        0.0,
        "Time before which stage 1 stays attached; 0 drops it at burnout",
        minimum=0.0,
    ),
    parameter(
        "stg2.ignition_time_s",
        "s",
        0.0,
        "Time before which stage 2 stays unlit; 0 lights it at separation. Tunable",
        minimum=0.0,
        variability="tunable",
    ),
    *flight_ports.WIND,
    *flight_ports.ATMOSPHERE,
)
_OUTPUTS = (
    *flight_ports.OUTPUTS,
    output("out.altRate_m_s", "m/s", "Rate of climb", depends_on=VELOCITY + ATTITUDE),
    output(
        "out.thrust_N",
        "N",
        "Thrust along body x at the step's end; on the step that holds the separation, at its start",
    ),
    output("out.mdot_kgs", "kg/s", "Propellant flow"),
    output("out.mass_kg", "kg", "Mass"),
    output("out.stg1_fuel_used_kg", "kg", "Propellant that stage 1 has burnt"),
    output("out.stg2_fuel_used_kg", "kg", "Propellant that stage 2 has burnt"),
    output("out.staged", "", "Whether stage 1 has been dropped", type="Boolean", variability="discrete"),
)


class TwoStageRocket(CachedSlave):
    blueprint = Blueprint(
        name="TwoStageRocket",
        description="NASA's two-stage rocket in an unguided gravity turn, with exact event times.",
        vehicle="rocket",
        ports=_PARAMETERS + _OUTPUTS + flight_ports.STATES,
        decks={"aero": "twostage_aero.dml", "prop": "twostage_prop.dml", "inertia": "twostage_inertia.dml"},
        stop_time_s=200.0,
    )
