"""Sweeps: their draws, their journal and their statistics."""
