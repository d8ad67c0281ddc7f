"""Completes a port table with what only the decks can tell."""

from collections.abc import Mapping
from dataclasses import replace

from aetherion_core.fmi.ports import Port


def completed(
    ports: tuple[Port, ...], starts: Mapping[str, float], feedthrough: Mapping[str, set[str]] | None = None
) -> tuple[Port, ...]:
    """Fill in the start values that are left open, and add to each port the inputs that it follows."""
    inputs = [port.name for port in ports if port.causality == "input"]

    def complete(port: Port) -> Port:
        followed = (feedthrough or {}).get(port.name, set())
        depends_on = (*(port.depends_on or ()), *(name for name in inputs if name in followed))
        return replace(
            port, start=starts.get(port.name) if port.start is None else port.start, depends_on=depends_on
        )

    return tuple(map(complete, ports))
