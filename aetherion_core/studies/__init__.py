"""An engineer's daily work on the built standalone FMUs: run, validate, trim, linearise and sweep."""

from aetherion_core.studies.flight.flying import RunFailed, RunInterrupted, run
from aetherion_core.studies.linear.model import LinearModel, linearize
from aetherion_core.studies.linear.trimming import trim, trim_envelope
from aetherion_core.studies.monte_carlo.sweeping import SweepResult, replay, sweep
from aetherion_core.studies.scenario.definition import Scenario
from aetherion_core.studies.scenario.file import load_scenario
from aetherion_core.studies.validation.comparison import Validation, validate

__all__ = [
    "LinearModel",
    "RunFailed",
    "RunInterrupted",
    "Scenario",
    "SweepResult",
    "Validation",
    "linearize",
    "load_scenario",
    "replay",
    "run",
    "sweep",
    "trim",
    "trim_envelope",
    "validate",
]
