"""Figures for runs, sweeps, trims and deck tables. Matplotlib makes this package slow to import."""

from aetherion_core.studies.plots.decks import deck_table
from aetherion_core.studies.plots.figures import save
from aetherion_core.studies.plots.ground_track import draw_landing
from aetherion_core.studies.plots.histories import flight, rocket_events, sweep_envelope
from aetherion_core.studies.plots.trims import trim_envelope

__all__ = ["deck_table", "draw_landing", "flight", "rocket_events", "save", "sweep_envelope", "trim_envelope"]
