"""An F-16 whose elevator jams. Build it with: aetherion build examples/stuck_elevator.py"""

from typing import Any

from pythonfmu import Boolean, Fmi2Causality, Fmi2Variability, Real

from fmus import F16Plant


class StuckElevator(F16Plant):
    """NASA's F-16, with an elevator that jams where it stands at a given time."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.jam_time_s = 5.0
        self.jammed = False
        self.held_deg = 0.0  # no port, but like every attribute it goes in checkpoints
        self.register_variable(
            Real("jam_time_s", causality=Fmi2Causality.parameter, variability=Fmi2Variability.tunable)
        )
        self.register_variable(
            Boolean("jammed", causality=Fmi2Causality.output, variability=Fmi2Variability.discrete)
        )

    def do_step(self, current_time: float, step_size: float) -> bool:
        if not self.jammed:
            self.held_deg = self["ctrl.el_deg"]
            self.jammed = current_time >= self.jam_time_s
        self["ctrl.el_deg"] = self.held_deg  # left there, so that the force outputs show the jam too
        return super().do_step(current_time, step_size)
