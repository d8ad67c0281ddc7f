"""Rigid-body motion and its integration."""
