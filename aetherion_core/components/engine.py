"""The lag of an engine's power behind the throttle."""

from aetherion_core.kernel.record import LOADS_FRESH
from aetherion_core.modelling import Component, Input, Output, Parameter, State, clamp

# The F-16's, from Stevens and Lewis, Aircraft Control and Simulation.
_MILITARY_PCT, _LIGHTING_PCT, _QUENCHING_PCT = 50.0, 60.0, 40.0
_AFTERBURNER_PER_S = 5.0


class EngineLag(Component):
    """The core spools slowly and the afterburner quickly. The change between them is an event."""

    freshness = LOADS_FRESH
    lags = Input("", source="controls.engine_lags")
    command_pct = Input("%", source="controls.throttle_pct")
    lag_s = Parameter(
        "s",
        0.0,
        "Time constant of a plain lag, in place of the F-16's law unless 0",
        name="engine.lag_s",
        minimum=0.0,
        maximum=1000.0,
    )
    lagged_pct = State("%", description="The engine's power, while it lags", rests_at=command_pct)
    is_lit = State("", discrete=True)  # the afterburner
    power_pct = Output("%", "The engine's power setting", name="out.pwr_pct")

    def start(self) -> None:
        self.is_lit = self.lagged_pct >= _MILITARY_PCT

    def evaluate(self) -> None:
        self.power_pct = self.lagged_pct if self.lags else self.command_pct

    def derivative(self) -> float:
        if not self.lags:
            return 0.0
        if self.lag_s:
            return (self.command_pct - self.lagged_pct) / self.lag_s
        wants_afterburner = self.command_pct >= _MILITARY_PCT
        if self.is_lit:
            target_pct = self.command_pct if wants_afterburner else _QUENCHING_PCT
            return _AFTERBURNER_PER_S * (target_pct - self.lagged_pct)
        short_pct = (_LIGHTING_PCT if wants_afterburner else self.command_pct) - self.lagged_pct
        return clamp(1.9 - 0.036 * short_pct, 0.1, 1.0) * short_pct

    def crossing(self) -> float:
        if not self.lags or self.lag_s or (self.command_pct >= _MILITARY_PCT) == bool(self.is_lit):
            return 1.0
        return self.lagged_pct - _MILITARY_PCT if self.is_lit else _MILITARY_PCT - self.lagged_pct

    def on_crossing(self) -> None:
        self.is_lit = not self.is_lit
