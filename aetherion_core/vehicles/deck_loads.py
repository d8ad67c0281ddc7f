"""Aerodynamic and engine loads, and mass properties, generated from a vehicle's decks."""

import math

from aetherion_core.compiled import inlined
from aetherion_core.daveml import signals
from aetherion_core.daveml.aerodynamics import body_coefficients
from aetherion_core.daveml.binding import Binding
from aetherion_core.daveml.graph import Graph, Node
from aetherion_core.daveml.signals import Signal
from aetherion_core.dynamics.rigid_body import AirData, Loads
from aetherion_core.environment.atmosphere import equivalent_airspeed
from aetherion_core.vectors import Vec3


class LoadGraph:
    """The graph of a vehicle's loads. Its inputs are `flow_inputs`, then the vehicle's own."""

    def __init__(self, own_signals: tuple[Signal, ...]) -> None:
        self.graph = Graph()
        self.directions = [self.graph.input() for _ in range(4)]
        self.offered = {signal: self.graph.input() for signal in (*signals.FLOW, *own_signals)}

    def connect(
        self, binding: Binding, wanted: tuple[Signal, ...], usual: tuple[Signal, ...] = ()
    ) -> list[Node]:
        return binding.connect(self.graph, self.offered, wanted, usual)

    def aerodynamics(self, binding: Binding) -> list[Node]:
        """Forces, then moments about the deck's reference centre."""
        area, chord, span = self.connect(binding, (signals.AREA, signals.CHORD, signals.SPAN))
        coefficients = body_coefficients(binding, self.graph, self.offered, self.directions)
        force = self.offered[signals.DYNAMIC_PRESSURE] * area
        scales = (force, force, force, force * span, force * chord, force * span)
        return [coefficient * scale for coefficient, scale in zip(coefficients, scales, strict=True)]


@inlined
def flow_inputs(flow: AirData) -> tuple[float, ...]:
    """The flow's direction cosines, then signals.FLOW."""
    u, v, w = flow.velocity_m_s
    in_plane, speed, density = math.sqrt(u * u + w * w), flow.speed_m_s, flow.air.density_kg_m3
    cos_alpha, sin_alpha = (u / in_plane, w / in_plane) if in_plane > 0.0 else (1.0, 0.0)
    cos_beta, sin_beta = (in_plane / speed, v / speed) if speed > 0.0 else (1.0, 0.0)
    p, q, r = flow.rates_rad_s
    return (
        cos_alpha, sin_alpha, cos_beta, sin_beta, speed, flow.alpha_rad, flow.beta_rad, p, q, r,
        flow.mach, flow.altitude_m, flow.dynamic_pressure_Pa, density, equivalent_airspeed(speed, density),
    )  # fmt: skip


@inlined
def as_loads(values: tuple[float, ...], cg_m: Vec3) -> Loads:
    """From six aerodynamic loads, six of the engine, and signals.MASS_PROPERTIES."""
    fx, fy, fz, mx, my, mz, tx, ty, tz, tl, tm, tn, mass_kg, xx, yy, zz, xy, yz, zx = values[:19]
    inertia = ((xx, -xy, -zx), (-xy, yy, -yz), (-zx, -yz, zz))
    return Loads((fx, fy, fz), (mx, my, mz), (tx, ty, tz), (tl, tm, tn), mass_kg, inertia, cg_m)
