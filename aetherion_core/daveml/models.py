"""Typed access to aerodynamic, propulsion, control and inertia decks. Inputs may be NumPy arrays."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from aetherion_core import units
from aetherion_core.daveml import signals
from aetherion_core.daveml.aerodynamics import body_coefficients
from aetherion_core.daveml.binding import Binding
from aetherion_core.daveml.deck import Deck
from aetherion_core.daveml.graph import Graph
from aetherion_core.daveml.program import Program
from aetherion_core.daveml.signals import Signal
from aetherion_core.files import Location

type Value = Any  # a float, or an array of them


def _program(binding: Binding, inputs: list[Signal], outputs: tuple[Signal, ...]) -> Program:
    graph = Graph()
    offered = {signal: graph.input() for signal in inputs}
    return Program(graph, binding.connect(graph, offered, outputs, usual=inputs))


class Coefficients(NamedTuple):
    """In body axes, about the deck's moment reference centre."""

    cx: Value
    cy: Value
    cz: Value
    cl: Value
    cm: Value
    cn: Value


class AeroModel:
    """The aerodynamic deck at `path`, through its standard signals. Arguments may be NumPy arrays."""

    def __init__(self, path: Location) -> None:
        self.deck = Deck(path)
        binding = Binding(self.deck)
        self.area_m2, self.chord_m, self.span_m = _program(
            binding, [], (signals.AREA, signals.CHORD, signals.SPAN)
        )()
        flow = [signals.AIRSPEED._replace(units="ft_s")]
        flow += [angle._replace(units="deg") for angle in (signals.ALPHA, signals.BETA)]
        graph = Graph()
        offered = {
            s: graph.input() for s in (*flow, *signals.BODY_RATES, *signals.CONTROLS[:3], signals.MACH)
        }
        alpha, beta = (offered[angle] * units.DEGREE_RAD for angle in flow[1:])
        directions = [angle.apply(name) for angle in (alpha, beta) for name in ("cos", "sin")]
        self._program = Program(graph, body_coefficients(binding, graph, offered, directions))

    def evaluate(
        self,
        vt_fps: Value,
        alpha_deg: Value = 0.0,
        beta_deg: Value = 0.0,
        p_rad_s: Value = 0.0,
        q_rad_s: Value = 0.0,
        r_rad_s: Value = 0.0,
        el_deg: Value = 0.0,
        ail_deg: Value = 0.0,
        rdr_deg: Value = 0.0,
        mach: Value = 0.0,
    ) -> Coefficients:
        rates, surfaces = (p_rad_s, q_rad_s, r_rad_s), (el_deg, ail_deg, rdr_deg)
        return Coefficients(*self._program(vt_fps, alpha_deg, beta_deg, *rates, *surfaces, mach))


class Thrust(NamedTuple):
    fx_N: Value
    fy_N: Value
    fz_N: Value
    mx_Nm: Value
    my_Nm: Value
    mz_Nm: Value


class PropulsionModel:
    """The propulsion deck at `path`: its loads for a throttle, an altitude and a Mach number."""

    def __init__(self, path: Location) -> None:
        self.deck = Deck(path)
        inputs = [signals.THROTTLE, signals.ALTITUDE._replace(units="ft"), signals.MACH]
        self._program = _program(Binding(self.deck), inputs, signals.THRUST)

    def evaluate(self, pwr_pct: Value, alt_ft: Value = 0.0, mach: Value = 0.0) -> Thrust:
        return Thrust(*self._program(pwr_pct, alt_ft, mach))

    def thrust_x_lbf(self, pwr_pct: Value, alt_ft: Value = 0.0, mach: Value = 0.0) -> Value:
        return self.evaluate(pwr_pct, alt_ft, mach).fx_N / units.POUND_FORCE_N


class ControlInputs(NamedTuple):
    """The inputs of both F-16 control laws. Each is named for its varID, with its unit added."""

    throttle_frac: Value = 0.0
    longStk_frac: Value = 0.0
    latStk_frac: Value = 0.0
    pedal_frac: Value = 0.0
    sasOn: Value = 0.0
    apOn: Value = 0.0
    altCmd_ft: Value = 0.0
    keasCmd_kt: Value = 0.0
    baseChiCmd_deg: Value = 0.0
    latOffset_ft: Value = 0.0
    altMsl_ft: Value = 0.0
    Vequiv_kt: Value = 0.0
    alpha_deg: Value = 0.0
    beta_deg: Value = 0.0
    phi_deg: Value = 0.0
    theta_deg: Value = 0.0
    psi_deg: Value = 0.0
    pb_rad_s: Value = 0.0
    qb_rad_s: Value = 0.0
    rb_rad_s: Value = 0.0
    throttleTrim: Value = None  # None: the deck's own
    longStkTrim: Value = None
    ownshipN_deg: Value = 0.0
    ownshipE_deg: Value = 0.0
    circlePoleSW: Value = 0.0


class Controls(NamedTuple):
    el_deg: Value
    ail_deg: Value
    rdr_deg: Value
    pwr_pct: Value


class ControlModel:
    """Either of the F-16's control decks, at `path`."""

    def __init__(self, path: Location) -> None:
        self.deck = Deck(path)
        self._var_ids = [
            name if name in self.deck else name.partition("_")[0] for name in ControlInputs._fields
        ]

    def evaluate(self, inputs: ControlInputs) -> Controls:
        pairs = zip(self._var_ids, inputs, strict=True)
        given = {var_id: value for var_id, value in pairs if value is not None and var_id in self.deck.inputs}
        return Controls(*self.deck.evaluate(given, ("el", "ail", "rdr", "PWR")).values())


class Inertia(NamedTuple):
    """Products are the integrals, so the tensor has their negatives. The CG is from the reference centre."""

    mass_kg: float
    ixx_kg_m2: float
    iyy_kg_m2: float
    izz_kg_m2: float
    ixy_kg_m2: float
    iyz_kg_m2: float
    ixz_kg_m2: float
    cg_forward_m: float
    cg_right_m: float
    cg_down_m: float


def load_inertia(path: Location, overrides: Mapping[str, float] | None = None) -> Inertia:
    """A deck's mass properties, in SI.

    Args:
        path: The deck.
        overrides: Values for its inputs, by varID: {"CG_PCT_MAC": 30} moves the F-16's CG.
    """
    deck = Deck(path)
    for var_id, value in (overrides or {}).items():
        deck.set_input(var_id, value)  # refuses unknown and computed variables
    return inertia_of(Binding(deck, {var_id: float(value) for var_id, value in (overrides or {}).items()}))


def inertia_of(binding: Binding) -> Inertia:
    return Inertia(*_program(binding, [], signals.MASS_PROPERTIES)())
