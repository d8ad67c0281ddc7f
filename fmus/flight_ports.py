"""The ports that every flying vehicle has."""

import math

from aetherion_core.fmi.ports import Port, output, parameter

_STATES = {
    **{
        f"{name}_m_s": ("m/s", f"Velocity over the Earth along body {axis}", 100.0)
        for name, axis in zip("uvw", "xyz", strict=True)
    },
    **{
        f"{name}_rad_s": ("rad/s", f"Inertial rate about body {axis}", 1.0)
        for name, axis in zip("pqr", "xyz", strict=True)
    },
    **{f"{name}_rad": ("rad", f"{name.capitalize()} angle", 1.0) for name in ("roll", "pitch", "yaw")},
    "lat_rad": ("rad", "Geodetic latitude", 1.0),
    "lon_rad": ("rad", "Longitude", 1.0),
    "alt_m": ("m", "Geodetic altitude", 1e4),
}
EVERY_STATE = tuple(f"state.{name}" for name in _STATES)
VELOCITY, ATTITUDE, PLACE, HEIGHT = EVERY_STATE[:3], EVERY_STATE[6:9], EVERY_STATE[9:11], EVERY_STATE[11:]
AIRFLOW = VELOCITY + ATTITUDE + PLACE + HEIGHT  # attitude and place count in a wind
_RATE_UNITS = {"m/s": "m/s2", "rad/s": "rad/s2", "rad": "rad/s", "m": "m/s"}
_NED = ("north", "east", "down")


def latitude(start_deg: float) -> Port:
    return parameter("lat0_deg", "deg", start_deg, "Initial geodetic latitude", minimum=-90.0, maximum=90.0)


def angle(name: str, start_deg: float, description: str, limit_deg: float = 360.0) -> Port:
    return parameter(name, "deg", start_deg, description, minimum=-limit_deg, maximum=limit_deg)


MAX_STEP = parameter(
    "solver.max_step_s",
    "s",
    0.0,
    "Longest sub-step; 0 sets no cap. Error control splits steps in any case",
    minimum=0.0,
)
WIND = tuple(
    parameter(
        f"wind.{way}_mps",
        "m/s",
        0.0,
        f"Steady wind blowing {way} at the start point",
        minimum=-500.0,
        maximum=500.0,
    )
    for way in _NED
)
ATMOSPHERE = (
    parameter(
        "atm.deltaT_K",
        "K",
        0.0,
        "Added to the standard temperature at every height",
        minimum=-150.0,
        maximum=150.0,
    ),
    parameter(
        "atm.deltaP_sl_Pa",
        "Pa",
        0.0,
        "Added to the sea-level pressure",
        minimum=-9e4,
        maximum=1e5,
        nominal=1e4,
    ),
)

OUTPUTS = (
    output("out.alt_m", "m", "Altitude above the WGS-84 ellipsoid", depends_on=HEIGHT),
    output("out.lat_deg", "deg", "Geodetic latitude", depends_on=("state.lat_rad",)),
    output("out.lon_deg", "deg", "Longitude, from -180 to 180", depends_on=("state.lon_rad",), period=360.0),
    *(
        output(
            f"out.{name}_rad",
            "rad",
            f"ZYX Euler {name}, body to north-east-down",
            depends_on=(f"state.{name}_rad",),
            period=math.tau,
        )
        for name in ("yaw", "pitch", "roll")
    ),
    *(
        output(f"out.{name}_rad_s", "rad/s", f"Inertial {turn} rate", depends_on=(f"state.{name}_rad_s",))
        for name, turn in zip("pqr", ("roll", "pitch", "yaw"), strict=True)
    ),
    *(
        output(f"out.v_{way}_m_s", "m/s", f"Velocity over the Earth, {way}", depends_on=VELOCITY + ATTITUDE)
        for way in _NED
    ),
    output("out.mach", "", "Mach number", depends_on=AIRFLOW),
    output("out.qbar_Pa", "Pa", "Dynamic pressure", depends_on=AIRFLOW),
    output("out.vt_m_s", "m/s", "True airspeed", depends_on=AIRFLOW),
    *(
        output(f"out.aero_F{axis}_N", "N", f"Aerodynamic force along body {axis}", depends_on=EVERY_STATE)
        for axis in "xyz"
    ),
    *(
        output(
            f"out.aero_M{axis}_Nm",
            "N.m",
            f"Aerodynamic moment about body {axis}, at the deck's reference centre",
            depends_on=EVERY_STATE,
        )
        for axis in "xyz"
    ),
    output("out.rho_kg_m3", "kg/m3", "Air density", depends_on=HEIGHT),
    output("out.T_K", "K", "Static temperature", depends_on=HEIGHT),
    output("out.P_Pa", "Pa", "Static pressure", depends_on=HEIGHT),
    output("out.a_m_s", "m/s", "Speed of sound", depends_on=HEIGHT),
    output(
        "out.g_m_s2",
        "m/s2",
        "Gravitation with J2, without the centrifugal part",
        depends_on=("state.lat_rad", *HEIGHT),
    ),
    *(
        output(
            f"out.specificForce_{axis}_m_s2",
            "m/s2",
            f"What an accelerometer at the CG reads along body {axis}",
            depends_on=EVERY_STATE,
        )
        for axis in "xyz"
    ),
)

# For fmi2GetDirectionalDerivative.
STATES = (
    *(
        Port(
            f"state.{name}",
            "local",
            "continuous",
            unit,
            meaning,
            nominal=nominal,
            period=math.tau if unit == "rad" else 0.0,
        )
        for name, (unit, meaning, nominal) in _STATES.items()
    ),
    *(
        Port(
            f"der(state.{name})",
            "local",
            "continuous",
            _RATE_UNITS[unit],
            f"Rate of change of state.{name}",
            depends_on=EVERY_STATE,
            derivative_of=f"state.{name}",
            stored_as=f"der.{name}",
        )
        for name, (unit, _, _) in _STATES.items()
    ),
)
