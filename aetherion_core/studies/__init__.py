"""An engineer's daily work on FMUs: run, validate, trim, linearise, sweep and fly in batches."""

from aetherion_core.studies.batch.flights import Batch
from aetherion_core.studies.flight.flying import HitGround, RunFailed
from aetherion_core.studies.flight.running import RunInterrupted, run
from aetherion_core.studies.linear.model import LinearModel, linearize
from aetherion_core.studies.linear.trimming import trim, trim_envelope
from aetherion_core.studies.monte_carlo.statistics import SweepResult
from aetherion_core.studies.monte_carlo.sweeping import replay, sweep
from aetherion_core.studies.results.tables import write_table
from aetherion_core.studies.scenario.definition import Command, Dispersion, Scenario
from aetherion_core.studies.scenario.file import load_scenario
from aetherion_core.studies.scenario.requirements import Requirement, Stop
from aetherion_core.studies.validation.comparison import Validation, validate

__all__ = [
    "Batch",
    "Command",
    "Dispersion",
    "HitGround",
    "LinearModel",
    "Requirement",
    "RunFailed",
    "RunInterrupted",
    "Scenario",
    "Stop",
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
    "write_table",
]
