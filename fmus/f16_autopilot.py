"""F16Autopilot: NASA's regulator with altitude, speed and course hold, and its navigator."""

import math

from aetherion_core.fmi.ports import Blueprint, input_port, output, parameter
from fmus.cached_slave import CachedSlave
from fmus.f16_plant import ALTITUDE_FT, CONTROLS, HEADING_DEG, LATITUDE_DEG, LONGITUDE_DEG, SPEED_FPS

_FOOT_M = 0.3048

LAW_CHOICE = parameter(
    "circumnavigate", "", 0.0, "Let the navigator steer round a circle of 3 nautical miles", type="Boolean"
)
COMMANDS = (
    input_port("cmd.altCmd_ft", "ft", ALTITUDE_FT, "Altitude to hold"),
    input_port("cmd.keasCmd_kt", "kt", None, "Equivalent airspeed to hold", minimum=0.0),
    # The law wraps its course error only once.
    input_port(
        "cmd.baseChiCmd_deg",
        "deg",
        HEADING_DEG,
        "Course to hold, unless circumnavigating",
        minimum=-360.0,
        maximum=360.0,
    ),
    input_port(
        "cmd.latOffset_ft",
        "ft",
        0.0,
        "How far the aircraft is to the right of its track, unless circumnavigating",
    ),
    input_port(
        "cmd.circlePoleSW",
        "",
        0.0,
        "Above 0.5, circle the North Pole; otherwise the equator at the date line",
    ),
)
CONTROL_OUTPUTS = tuple(output(port.name, port.unit, port.description) for port in CONTROLS)
_FEEDBACK = tuple(
    input_port(f"fb.{name}", unit, start, f"From the plant's out.{name}", minimum=lowest)
    for name, unit, start, lowest in (
        ("alt_m", "m", ALTITUDE_FT * _FOOT_M, -math.inf),
        ("vt_m_s", "m/s", SPEED_FPS * _FOOT_M, 0.0),
        ("rho_kg_m3", "kg/m3", None, 0.0),
        ("alpha_deg", "deg", None, -math.inf),
        ("beta_deg", "deg", 0.0, -math.inf),
        ("roll_rad", "rad", 0.0, -math.inf),
        ("pitch_rad", "rad", None, -math.inf),
        ("yaw_rad", "rad", math.radians(HEADING_DEG), -math.inf),
        ("p_rad_s", "rad/s", 0.0, -math.inf),
        ("q_rad_s", "rad/s", 0.0, -math.inf),
        ("r_rad_s", "rad/s", 0.0, -math.inf),
        ("lat_deg", "deg", LATITUDE_DEG, -math.inf),
        ("lon_deg", "deg", LONGITUDE_DEG, -math.inf),
    )
)


class F16Autopilot(CachedSlave):
    blueprint = Blueprint(
        name="F16Autopilot",
        description="NASA's F-16 control law and navigator. In a closed loop, step it at 0.008 s or less.",
        vehicle="autopilot",
        ports=(LAW_CHOICE, *COMMANDS, *_FEEDBACK, *CONTROL_OUTPUTS),
        decks={"control": "F16_control.dml", "gnc": "F16_gnc.dml"},
        step_s=0.005,
        has_checkpoints=False,
    )
