"""What to fly: the scenario, its files, and its steps and inputs."""

from aetherion_core.studies.scenario.definition import Command, Dispersion, Scenario

__all__ = ["Command", "Dispersion", "Scenario"]
