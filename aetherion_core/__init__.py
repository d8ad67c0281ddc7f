"""The shared core of the Aetherion flight-dynamics FMUs."""

__version__ = "1.1.0"
