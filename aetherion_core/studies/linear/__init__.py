"""Trims, and linear models about them."""
