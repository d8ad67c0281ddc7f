"""A rocket's stage from its figures, and the thrust of a stack of them."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from aetherion_core.components.decks import FACTOR
from aetherion_core.environment.intensity import between_levels, blend
from aetherion_core.modelling import Input, Load, Mass, Output, Parameter, VectorInput
from aetherion_core.modelling.places import ModelError, caller
from aetherion_core.units import STANDARD_GRAVITY_M_S2
from aetherion_core.vectors import ZERO, clamp

_MOST_POINTS = 10_000


def _require(is_met: Any, cause: str) -> None:
    if not is_met:
        raise ModelError(caller(), f"a Stage's {cause}.")


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float | np.number) and math.isfinite(value)


def _curve(thrust_N: Any, burn_s: Any, isp_s: Any, propellant_kg: float) -> np.ndarray:
    """Rows of time and thrust."""
    if isinstance(thrust_N, int | float | str | np.generic):
        _require(
            _is_number(thrust_N) and float(thrust_N) > 0.0,
            f"thrust_N must be above zero, not {thrust_N!r}",
        )
        _require((burn_s is None) != (isp_s is None), "constant thrust needs one of burn_s and isp_s")
        given = isp_s if burn_s is None else burn_s
        _require(_is_number(given) and given > 0.0, f"burn_s or isp_s must be above zero, not {given!r}")
        end_s = burn_s or propellant_kg * isp_s * STANDARD_GRAVITY_M_S2 / thrust_N
        return np.array([[0.0, thrust_N], [end_s, thrust_N]], float)
    _require(
        burn_s is None and isp_s is None, "table of thrust has its own length, so leave out burn_s and isp_s"
    )
    try:
        curve = np.array(thrust_N, float)
    except TypeError, ValueError:
        curve = np.zeros(0)
    is_table = curve.ndim == 2 and curve.shape[1] == 2 and 0 < len(curve) <= _MOST_POINTS
    _require(is_table, f"thrust_N must be a number, or up to {_MOST_POINTS:,} pairs of time and thrust")
    _require(
        np.isfinite(curve).all() and curve.min() >= 0.0, "times and thrusts must be finite, and not negative"
    )
    _require((np.diff(curve[:, 0]) > 0.0).all(), "times of thrust must rise")
    curve = np.vstack([[0.0, 0.0], curve]) if curve[0, 0] else curve  # as motor files leave that out
    _require(len(curve) > 1 and curve[:, 1].any(), "table of thrust must give some impulse")
    return curve


class Stage(Mass):
    """A cylinder with a motor at its base. Its propellant is burnt in proportion to the impulse.

    Args:
        dry_kg: Its mass when spent. The top stage's includes the payload.
        propellant_kg: What it burns.
        thrust_N: A constant, or pairs of the time since ignition and the thrust then.
        length_m, diameter_m: Its size.
        burn_s, isp_s: For a constant thrust, one of these.
        dry_cg_m, propellant_cg_m: Where each is centred, behind its top. By default in its middle.
        dry_inertia_kg_m2, propellant_inertia_kg_m2: In roll and in pitch, each about its own centre. By
            default those of a solid cylinder of the stage's size.
    """

    dropped = Input("", source="staging.dropped")
    burning, burnt = Input(""), Input("")
    dry_kg = Parameter("kg", 1.0, "The stage's mass when spent", minimum=1e-6)
    propellant_kg = Parameter("kg", 1.0, "Its propellant. The thrust stays as it is", minimum=0.0)
    burn_s = Parameter(
        "s", 1.0, "The length of its burn. The impulse stays as it is", minimum=1e-6, maximum=1e7
    )
    thrust_scale = Parameter("", 1.0, "Factor on its thrust", **FACTOR)
    thrust_N = Output("N", private=True)
    flow_kg_s = Output("kg/s", private=True)
    left_kg = Output("kg", "The propellant that it has left")

    def __init__(
        self,
        *,
        dry_kg: float,
        propellant_kg: float,
        thrust_N: float | Sequence[Sequence[float]] | np.ndarray,
        length_m: float,
        diameter_m: float,
        burn_s: float | None = None,
        isp_s: float | None = None,
        dry_cg_m: float | None = None,
        propellant_cg_m: float | None = None,
        dry_inertia_kg_m2: tuple[float, float] | None = None,
        propellant_inertia_kg_m2: tuple[float, float] | None = None,
    ) -> None:
        sizes = {
            "dry_kg": dry_kg,
            "propellant_kg": propellant_kg,
            "length_m": length_m,
            "diameter_m": diameter_m,
        }
        for name, value in sizes.items():
            _require(_is_number(value) and value > 0.0, f"{name} must be a number above zero, not {value!r}")
        self.length_m, self.diameter_m = float(length_m), float(diameter_m)
        self.dry_aft_m, self.dry_m2 = self._lump("dry", dry_kg, dry_cg_m, dry_inertia_kg_m2)
        self.propellant_aft_m, self.propellant_m2 = self._lump(
            "propellant", propellant_kg, propellant_cg_m, propellant_inertia_kg_m2
        )
        times_s, thrusts_N = _curve(thrust_N, burn_s, isp_s, propellant_kg).T
        impulses_Ns = np.cumsum([0.0, *np.diff(times_s) * (thrusts_N[1:] + thrusts_N[:-1]) / 2.0])
        # The curve over a burn of length 1 and impulse 1.
        self.impulse_Ns, self.point_count = float(impulses_Ns[-1]), len(times_s)
        self.times, self.spent = times_s / times_s[-1], impulses_Ns / self.impulse_Ns
        self.rates = thrusts_N * (times_s[-1] / self.impulse_Ns)
        self.number, self.top_m = -1, 0.0
        super().__init__(dry_kg=dry_kg, propellant_kg=propellant_kg, burn_s=times_s[-1])

    def _lump(self, name: str, mass_kg: float, cg_m: Any, inertia: Any) -> tuple[float, tuple[float, ...]]:
        """Its centre, and its moments of inertia for each kilogram."""
        cg_m = 0.5 * self.length_m if cg_m is None else cg_m
        is_within = _is_number(cg_m) and 0.0 <= cg_m <= self.length_m
        _require(is_within, f"{name}_cg_m must be from 0 to its length, not {cg_m!r}")
        if inertia is None:
            return float(cg_m), (
                self.diameter_m**2 / 8.0,
                self.diameter_m**2 / 16.0 + self.length_m**2 / 12.0,
            )
        is_pair = np.shape(inertia) == (2,) and all(map(_is_number, inertia))
        _require(
            is_pair and 0.0 < inertia[0] <= 2.0 * inertia[1],
            f"{name}_inertia_kg_m2 must be (roll, pitch), above zero and with roll at most twice pitch",
        )
        return float(cg_m), tuple(float(moment / mass_kg) for moment in inertia)

    def stack(self, number: int, top_m: float) -> None:
        """Put it above so many stages, with its top so far ahead of the reference centre."""
        _require(self.number < 0, "instance can be in one place of one rocket only. Make another")
        self.number, self.top_m = number, top_m
        self.declare(**{name: Input("", source=f"staging.{name}[{number}]") for name in ("burning", "burnt")})

    def evaluate(self) -> None:
        burnt = clamp(self.burnt, 0.0, 1.0)
        before, after, share = between_levels(self.times, self.point_count, burnt)
        rate = blend(self.rates[before], self.rates[after], share)
        spent = self.spent[before] + 0.5 * (self.rates[before] + rate) * (burnt - self.times[before])
        per_s = self.burning * rate / self.burn_s
        self.thrust_N = per_s * (self.thrust_scale * self.impulse_Ns)
        self.flow_kg_s = per_s * self.propellant_kg
        self.left_kg = self.propellant_kg * (1.0 - spent) if burnt < 1.0 else 0.0

        is_attached, mass_kg = self.dropped <= self.number, self.dry_kg + self.left_kg
        propellant_share, apart_m = self.left_kg / mass_kg, self.propellant_aft_m - self.dry_aft_m
        roll = (self.dry_kg * self.dry_m2[0] + self.left_kg * self.propellant_m2[0]) * is_attached
        dry_m2 = self.dry_m2[1] + propellant_share * apart_m * apart_m  # by the parallel-axis theorem
        pitch = (self.dry_kg * dry_m2 + self.left_kg * self.propellant_m2[1]) * is_attached
        self.mass_kg = mass_kg * is_attached
        self.inertia_kg_m2 = ((roll, 0.0, 0.0), (0.0, pitch, 0.0), (0.0, 0.0, pitch))
        self.cg_m = (self.top_m - self.dry_aft_m - propellant_share * apart_m, 0.0, 0.0)


class Motors(Load):
    """The thrust of the parts of these names, which are Stages, along body x."""

    part_name = "prop"
    thrusts_N, flows_kg_s = VectorInput("N", 1), VectorInput("kg/s", 1)
    scale = Parameter("", 1.0, "Factor on every stage's thrust", name="scale.thrust", **FACTOR)
    thrust_N = Output("N", "Thrust along the nozzle", name="out.thrust_N")
    flow_kg_s = Output("kg/s", "Propellant flow", name="out.mdot_kgs")

    def __init__(self, stages: Sequence[str]) -> None:
        self.declare(
            thrusts_N=VectorInput("N", len(stages), source=tuple(f"{stage}.thrust_N" for stage in stages)),
            flows_kg_s=VectorInput(
                "kg/s", len(stages), source=tuple(f"{stage}.flow_kg_s" for stage in stages)
            ),
        )

    def evaluate(self) -> None:
        self.thrust_N, self.flow_kg_s = self.scale * sum(self.thrusts_N), sum(self.flows_kg_s)
        self.force_N, self.moment_Nm = (self.thrust_N, 0.0, 0.0), ZERO
