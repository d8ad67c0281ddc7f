"""Ports, and the Fmi2Slave over a compiled model. This ships in archives, so it needs only pythonfmu."""
