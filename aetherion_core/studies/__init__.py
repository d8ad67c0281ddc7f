"""An engineer's daily work on the built standalone FMUs: run, validate, trim, linearise and sweep."""

from aetherion_core.studies.flying import RunFailed, RunInterrupted, run
from aetherion_core.studies.linear import LinearModel, linearize
from aetherion_core.studies.monte_carlo import SweepResult, replay, sweep
from aetherion_core.studies.scenario import Scenario
from aetherion_core.studies.scenario_file import load_scenario
from aetherion_core.studies.trimming import trim, trim_envelope
from aetherion_core.studies.validation import Validation, validate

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
