"""The gyroscopic moment of an engine's spinning parts."""

from aetherion_core.modelling import Load, Parameter, VectorInput


class Rotor(Load):
    rates_rad_s = VectorInput("rad/s", 3, source="body.rates_rad_s")
    momentum_kg_m2_s = Parameter(
        "kg.m2/s",
        0.0,
        "The engine's angular momentum along body x",
        name="engine.momentum_kg_m2_s",
        minimum=-1e7,
        maximum=1e7,
    )

    def evaluate(self) -> None:
        _, pitch_rate, yaw_rate = self.rates_rad_s
        self.force_N = (-0.0, -0.0, -0.0)  # adding minus zero compiles to nothing
        self.moment_Nm = (-0.0, -yaw_rate * self.momentum_kg_m2_s, pitch_rate * self.momentum_kg_m2_s)
