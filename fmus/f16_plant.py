"""F16Plant: the F-16 in six degrees of freedom, trimmed at initialisation."""

from aetherion_core.fmi.ports import Blueprint, input_port, output, parameter
from fmus import flight_ports
from fmus.cached_slave import CachedSlave
from fmus.flight_ports import AIRFLOW, ATTITUDE, PLACE, angle

# Kitty Hawk, as in NASA's case 11.
SPEED_FPS, ALTITUDE_FT, LATITUDE_DEG, LONGITUDE_DEG, HEADING_DEG = (
    565.685,
    10013.0,
    36.0191667,
    -75.6744444,
    45.0,
)
_SURFACE = {"minimum": -90.0, "maximum": 90.0}
_BODY_AXES = tuple(zip("uvw", "pqr", "xyz", strict=True))

PARAMETERS = (
    parameter("vt0_fps", "ft/s", SPEED_FPS, "True airspeed of the trim", minimum=1.0, maximum=3e4),
    parameter(
        "alt0_ft", "ft", ALTITUDE_FT, "Altitude of the trim", minimum=-16404.0, maximum=3.28e6, nominal=1e4
    ),
    flight_ports.latitude(LATITUDE_DEG),
    angle("lon0_deg", LONGITUDE_DEG, "Initial longitude"),
    angle("heading0_deg", HEADING_DEG, "Initial heading, clockwise from north"),
    angle("roll0_deg", 0.0, "Initial roll angle", 180.0),
    parameter(
        "xcg_from_ac_ft",
        "ft",
        None,
        "How far the CG is ahead of the deck's moment reference centre",
        minimum=-300.0,
        maximum=300.0,
    ),
    parameter(
        "solver.abs_tol", "", 1e-12, "Absolute tolerance of Newton's iteration", minimum=1e-30, maximum=0.1
    ),
    parameter(
        "solver.rel_tol",
        "",
        1e-10,
        "Relative tolerance of Newton's iteration; the error control follows it",
        minimum=1e-30,
        maximum=0.1,
    ),
    flight_ports.MAX_STEP,
    *flight_ports.WIND,
    *(
        parameter(
            f"turb.sigma_{name}_mps",
            "m/s",
            0.0,
            f"RMS Dryden gust along body {axis}",
            minimum=0.0,
            maximum=100.0,
        )
        for name, _, axis in _BODY_AXES
    ),
    *(
        parameter(
            f"turb.L_{name}_m",
            "m",
            533.4,
            f"MIL-F-8785C scale length of the gust along body {axis}",
            minimum=0.01,
            maximum=1e6,
        )
        for name, _, axis in _BODY_AXES
    ),
    parameter(
        "turb.seed", "", 1.0, "Seed of the gusts, a whole number", minimum=0.0, maximum=2.0**53, whole=True
    ),
    *flight_ports.ATMOSPHERE,
)
CONTROLS = (
    input_port("ctrl.el_deg", "deg", None, "Elevator, positive nose down", seed="trim.el_deg", **_SURFACE),
    input_port("ctrl.ail_deg", "deg", 0.0, "Aileron, positive to roll left", **_SURFACE),
    input_port("ctrl.rdr_deg", "deg", 0.0, "Rudder, positive to yaw left", **_SURFACE),
    input_port("ctrl.pwr_pct", "%", None, "Throttle", seed="trim.pwr_pct", minimum=0.0, maximum=100.0),
)
OUTPUTS = (
    *flight_ports.OUTPUTS,
    output("out.alpha_deg", "deg", "Angle of attack", depends_on=AIRFLOW, period=360.0),
    output("out.beta_deg", "deg", "Sideslip", depends_on=AIRFLOW),
    output("out.thrust_N", "N", "Thrust along body x", depends_on=flight_ports.EVERY_STATE),
    output("out.mass_kg", "kg", "Mass, which is constant"),
    *(
        output(f"out.wind_{way}_m_s", "m/s", f"Steady wind plus gust, {way}", depends_on=ATTITUDE + PLACE)
        for way in ("north", "east", "down")
    ),
    *(output(f"out.gust_{name}_m_s", "m/s", f"Gust along body {axis}") for name, _, axis in _BODY_AXES),
    *(
        output(f"out.gust_{name}_rad_s", "rad/s", f"The gust's turn about body {axis}")
        for _, name, axis in _BODY_AXES
    ),
    output("trim.alpha_deg", "deg", "Angle of attack of the initial trim"),
    output("trim.el_deg", "deg", "Elevator of the initial trim"),
    output("trim.pwr_pct", "%", "Throttle of the initial trim"),
)


class F16Plant(CachedSlave):
    blueprint = Blueprint(
        name="F16Plant",
        description="NASA's F-16 over the rotating Earth, in wind and Dryden turbulence. It starts in trim.",
        vehicle="aircraft",
        ports=PARAMETERS + CONTROLS + OUTPUTS + flight_ports.STATES,
        decks={"aero": "F16_aero.dml", "prop": "F16_prop.dml", "inertia": "F16_inertia.dml"},
        bindings={"CG_PCT_MAC": 25.0},
    )
