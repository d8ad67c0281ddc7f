"""Derives the gains of F16ClosedLoop's law, and checks its margins."""
