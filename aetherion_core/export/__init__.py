"""Compiles models and packages them as FMUs."""
