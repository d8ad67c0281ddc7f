"""The AIAA S-119 names that vehicles bind to, with the units on the simulation's side."""

from typing import NamedTuple


class Signal(NamedTuple):
    name: str
    units: str  # on the simulation's side
    aliases: tuple[str, ...] = ()
    default: float | None = None  # for an output that a deck may leave out
    is_own: bool = False  # one input of a deck, in the deck's own sense


_AXES, _TURNS = ("X", "Y", "Z"), ("Roll", "Pitch", "Yaw")

AIRSPEED = Signal("trueAirspeed", "m_s")
EQUIVALENT_AIRSPEED = Signal("equivalentAirspeed", "m_s")
ALPHA = Signal("angleOfAttack", "rad")
BETA = Signal("angleOfSideslip", "rad")
BODY_RATES = tuple(Signal(f"bodyAngularRate_{turn}", "rad_s") for turn in _TURNS)
EULER_ANGLES = tuple(Signal(f"eulerAngle_{turn}", "rad") for turn in _TURNS)
MACH = Signal("mach", "nd", ("machNumber",))
ALTITUDE = Signal("altitudeMSL", "m")
HEIGHT = Signal("heightAboveGround", "m", ("heightOfCgWrtRwy", "altitudeAGL"))
DYNAMIC_PRESSURE = Signal("dynamicPressure", "Pa")
DENSITY = Signal("airDensity", "kg_m3", ("ambientDensity",))

ELEVATOR = Signal("elevatorDeflection", "deg")
AILERON = Signal("aileronDeflection", "deg")
RUDDER = Signal("rudderDeflection", "deg")
THROTTLE = Signal("powerLeverAngle", "pct")
CONTROLS = (ELEVATOR, AILERON, RUDDER, THROTTLE)

FUEL = Signal("fuelMass", "kg")
FUEL_FLOW = Signal("fuelFlow", "kg_s", ("massDot",), 0.0)
STAGES_DROPPED = Signal("stagesDropped", "nd")

AREA = Signal("referenceWingArea", "m2", ("referenceArea",))
CHORD = Signal("referenceWingChord", "m", ("longitudinalReferenceLength",))
SPAN = Signal("referenceWingSpan", "m", ("lateralReferenceLength",))
FORCE_COEFFICIENTS = tuple(Signal(f"aeroBodyForceCoefficient_{axis}", "nd") for axis in _AXES)
MOMENT_COEFFICIENTS = tuple(Signal(f"aeroBodyMomentCoefficient_{turn}", "nd") for turn in _TURNS)
LIFT = Signal("totalCoefficientOfLift", "nd", ("liftCoefficient",))
DRAG = Signal("totalCoefficientOfDrag", "nd", ("dragCoefficient",))

THRUST = (
    Signal("thrustBodyForce_X", "N", ("bodyThrustForce_X",)),
    *(Signal(f"thrustBodyForce_{axis}", "N", (f"bodyThrustForce_{axis}",), 0.0) for axis in _AXES[1:]),
    *(Signal(f"thrustBodyMoment_{turn}", "Nm", (f"bodyThrustMoment_{turn}",), 0.0) for turn in _TURNS),
)

MASS_PROPERTIES = (
    Signal("totalMass", "kg"),
    *(Signal(f"bodyMomentOfInertia_{turn}", "kgm2") for turn in _TURNS),
    Signal("bodyProductOfInertia_XY", "kgm2", ("bodyProductOfInertia_YX",), 0.0),
    Signal("bodyProductOfInertia_YZ", "kgm2", ("bodyProductOfInertia_ZY",), 0.0),
    Signal("bodyProductOfInertia_ZX", "kgm2", ("bodyProductOfInertia_XZ",), 0.0),
    *(Signal(f"bodyPositionOfCmWrtMrc_{axis}", "m", default=0.0) for axis in _AXES),
)

FLOW = (
    AIRSPEED,
    ALPHA,
    BETA,
    *BODY_RATES,
    MACH,
    ALTITUDE,
    HEIGHT,
    DYNAMIC_PRESSURE,
    DENSITY,
    EQUIVALENT_AIRSPEED,
)
RESULTS = (
    FUEL_FLOW,
    AREA,
    CHORD,
    SPAN,
    *FORCE_COEFFICIENTS,
    *MOMENT_COEFFICIENTS,
    LIFT,
    DRAG,
    *THRUST,
    *MASS_PROPERTIES,
)
BY_NAME = {
    name: signal
    for signal in (*FLOW, *CONTROLS, FUEL, STAGES_DROPPED, *RESULTS)
    for name in (signal.name, *signal.aliases)
}


def own_input(var_id: str, units: str = "") -> Signal:
    """A deck's input that is no standard signal. No varID has a space, so none answers to this name."""
    return Signal(f"input {var_id}", units, is_own=True)
