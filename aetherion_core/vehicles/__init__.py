"""The models: each turns a blueprint and its decks into the functions that the runtime calls."""

from collections.abc import Callable, Mapping

from aetherion_core.daveml.binding import Binding
from aetherion_core.fmi.ports import Port
from aetherion_core.kernel.vehicle import Vehicle
from aetherion_core.vehicles import aircraft, autopilot, bare_deck, closed_loop, rocket

VEHICLES: dict[str, Callable[[tuple[Port, ...], Mapping[str, Binding]], Vehicle]] = {
    "aircraft": aircraft.aircraft,
    "autopilot": autopilot.autopilot,
    "bare_deck": bare_deck.bare_deck,
    "closed_loop": closed_loop.closed_loop,
    "rocket": rocket.rocket,
}
