"""The parts that a set of decks makes: with or without an engine, each control, and fuel."""

import math
from collections.abc import Collection, Mapping, Sequence

from aetherion_core import units
from aetherion_core.components.actuator import F16_RATES_DEG_S
from aetherion_core.components.controls import SHORT, WIDEST_DEG, Controls, surface
from aetherion_core.components.decks import AeroDeck, EngineDeck, InFlow
from aetherion_core.components.drive import UNLIMITED, ActuatorSwitch, driven
from aetherion_core.components.engine import EngineLag
from aetherion_core.components.fuel import FuelTank
from aetherion_core.components.ground import Ground
from aetherion_core.components.inertia_decks import BalancedInertiaDeck
from aetherion_core.components.rotor import Rotor
from aetherion_core.components.starts import Release
from aetherion_core.components.steady_flight import Balance, Fitted, SteadyFlight
from aetherion_core.components.vehicles import weather_and_sensors
from aetherion_core.daveml import Deck, DeckError, signals
from aetherion_core.daveml.binding import Binding
from aetherion_core.daveml.definitions import Variable
from aetherion_core.daveml.signals import Signal
from aetherion_core.modelling import Component, Input, VectorOutput
from aetherion_core.vectors import Vec3, clamp

_CONTROLS = {
    **{signal: f"{short}_surface.effective" for short, signal in zip(SHORT, signals.CONTROLS, strict=False)},
    signals.THROTTLE: "engine_lag.power_pct",
}
_DROP_M = 9144.0  # as in NASA's cases


def _unit_of(variable: Variable) -> str:
    """So that a component's wire to it may be in deg, or have no unit."""
    known = units.parse(variable.units)
    return next(
        (unit for unit in ("deg", "rad") if known == units.parse(unit)),
        "" if known == units.parse("nd") else variable.units,
    )


class Airframe:
    """The decks' parts. `own_parts` are the actuators of `inputs`, and any fuel tank.

    Args:
        aero: The aerodynamic deck.
        engine: The propulsion deck, if there is one.
        inertia: The deck of mass properties.
        choices: As a Binding takes them.
        inputs: The decks' variables that become ports.
    """

    def __init__(
        self,
        aero: Deck,
        engine: Deck | None,
        inertia: Deck,
        choices: Mapping[str, str | float],
        inputs: Sequence[Variable] = (),
    ) -> None:
        wing, tanks, motor = (
            Binding(aero, choices),
            Binding(inertia, choices),
            Binding(engine, choices) if engine else None,
        )
        self.bindings, self.own_parts = [wing, tanks, *filter(None, [motor])], list[Component]()
        self._offers: dict[Signal, str] = {}
        self._usual: dict[Signal, float] = {}
        for variable in inputs:
            self._add_input(variable)
        is_burnt = self._add_fuel(tanks, motor)
        self.loads = AeroDeck(wing, {**_CONTROLS, **self._offers})
        self.decks: list[InFlow] = [self.loads]
        if motor:
            usual = (signals.ALTITUDE, signals.MACH, signals.THROTTLE)
            thrust = EngineDeck(motor, {**_CONTROLS, **self._offers}, usual, "fuel_tank.is_fed" * is_burnt)
            thrust.declare(force_N=VectorOutput("N", 3, "Thrust along body x", name=("out.thrust_N", "", "")))
            self.decks.append(thrust)
        self.has_engine, self.has_inputs = bool(motor), bool(inputs)
        self.decks.append(BalancedInertiaDeck(tanks, self._offers, self._usual))
        self.taken = Fitted(*(any(deck.takes(signal) for deck in self.decks) for signal in signals.CONTROLS))

    def _add_input(self, variable: Variable) -> None:
        name, unit = variable.var_id, _unit_of(variable)
        signal = signals.own_input(name, unit or "nd")
        reaches = [
            binding.table_range(signal) for binding in self.bindings if binding.find_inputs(signal)
        ] or [(0, 0)]
        ends = (
            max(min(low for low, _ in reaches), -UNLIMITED),
            min(max(high for _, high in reaches), UNLIMITED),
        )
        self._usual[signal] = clamp(variable.initial_value or 0.0, *ends)
        wanted = Input(unit, self._usual[signal], variable.description or variable.name, name=f"ctrl.{name}")
        rate = units.convert(F16_RATES_DEG_S[0], "deg", unit) if unit in ("deg", "rad") else UNLIMITED
        self.own_parts += driven(name, variable.name, "", wanted, ends, rate)
        self._offers[signal] = f"{name}_surface.effective"

    def _add_fuel(self, tanks: Binding, motor: Binding | None) -> bool:
        """Returns whether the engine burns it."""
        fuel = next((v for v in tanks.find_inputs(signals.FUEL) if v.var_id not in tanks.choices), None)
        if fuel is None:
            return False
        usual = fuel.maximum if fuel.initial_value is None else fuel.initial_value
        if not (units.comparable(fuel.units, "kg") and 0.0 <= usual <= fuel.maximum and math.isfinite(usual)):
            cause = (
                f"{fuel.var_id!r} is the fuel, so it needs a unit of mass, and an initialValue or a maxValue"
            )
            raise DeckError(tanks.deck.path, fuel.line, f"{cause} that is not negative")
        usual_kg, most_kg = (units.convert(value, fuel.units, "kg") for value in (usual, fuel.maximum))
        is_burnt = bool(motor and motor.find(signals.FUEL_FLOW))
        self.own_parts.append(FuelTank(usual_kg, most_kg, is_burnt))
        self._offers[signals.FUEL], self._usual[signals.FUEL] = "fuel_tank.fuel_kg", usual_kg
        return is_burnt

    @property
    def can_trim(self) -> bool:
        """If not, it is a falling body."""
        return self.loads.takes(signals.ALPHA) or any(self.taken) or self.has_engine

    def falling(self) -> list[Component]:
        """What makes a `body_in_air` of it a body that is dropped or thrown."""
        return [
            *[ActuatorSwitch()] * self.has_inputs,
            *self.decks,
            *weather_and_sensors(self.loads.span_m()),
            Release(altitude_m=_DROP_M, azimuth_deg=0.0, pitch_deg=0.0),
            Ground(can_lift_off=True),
        ]

    def flying(self, mixed: Collection[str] = (), travel_deg: Vec3 | None = None) -> list[Component]:
        """What makes a `body_in_air` of it an aircraft that starts in trim.

        Args:
            mixed: The names of the controls that no deck takes, and a component does.
            travel_deg: The stops of elevator, aileron and rudder. By default, as far as the deck reaches.
        """
        loads, taken = self.loads, self.taken
        if not loads.takes(signals.ALPHA):
            raise loads.binding.missing(signals.ALPHA, loads.binding.deck.inputs)
        fitted = Fitted(*(has or name in mixed for name, has in taken._asdict().items()))
        reach_deg = [
            min(max(map(abs, loads.range_deg(signal))), WIDEST_DEG) for signal in signals.CONTROLS[:3]
        ]
        surfaces = [surface(axis) for axis in range(len(SHORT)) if taken[axis]]
        # Stored states of a powered aircraft hold all three, whether or not its decks take them.
        for axis in (axis for axis in (1, 2) if taken.elevator and taken.throttle and not taken[axis]):
            surfaces.append(surface(axis))
            surfaces[-1].lags = 0.0
        return [
            Controls(travel_deg=travel_deg or reach_deg),
            *surfaces,
            *[EngineLag()] * taken.throttle,
            *self.decks,
            *[Rotor()] * self.has_engine,
            *weather_and_sensors(loads.span_m()),
            SteadyFlight(fitted, loads.range_deg(signals.ALPHA), loads.range_deg(signals.ELEVATOR)),
            Balance(),
            Ground(can_lift_off=False),
        ]
