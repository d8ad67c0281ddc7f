"""The stepping loop's library. It is compiled on first use, and runs without the GIL."""

import ctypes
import threading
from functools import cache
from typing import Any

from aetherion_core.compiled import Buffer, Record, called_at
from aetherion_core.compiler import platforms, toolchain
from aetherion_core.compiler.unit import unit_of
from aetherion_core.studies.flight import fleet, sharing, stepping

REFUSED = -1
_first_use = threading.Lock()


def take_row(job: Record) -> int:
    return stepping.observe(job, True)


def step_through(job: Record) -> int:
    job.state = stepping.follow_plan(job)
    return 0


def call_for_each(addresses: Buffer) -> int:
    """A function's address, then those of its records, and then zero."""
    place = 1
    while addresses[place]:
        called_at(addresses[0], addresses[place])
        place += 1
    return 0


def step_alone(flights: Record) -> int:
    """Returns how many ended. It is one call, since a call from Python costs half a step."""
    if fleet.has_bad_input(flights):
        return REFUSED
    ended = 0
    for flight in range(flights.flight_count):
        ended += fleet.fly_flight(flights, flight)
    return ended


def post(flights: Record) -> int:
    if fleet.has_bad_input(flights):
        return REFUSED
    sharing.post(flights)
    return sharing.PENDING


def lead(flights: Record) -> int:
    return sharing.lead(flights)


def assist(flights: Record) -> int:
    sharing.assist(flights)
    return 0


@cache
def _library(holds_gil: bool) -> Any:
    entries: dict[Any, str] = {
        take_row: "job",
        step_through: "job",
        call_for_each: "int64_t*",
        **dict.fromkeys((step_alone, post, lead, assist), "fleet"),
    }
    unit = unit_of(
        "the stepping loop", entries, {"job": stepping.JOB, "fleet": fleet.FLEET}, is_exported=True
    )
    path = toolchain.library(toolchain.Recipe((unit,), {}), platforms.host())
    library = (ctypes.PyDLL if holds_gil else ctypes.CDLL)(str(path))
    for entry in entries:
        function = getattr(library, entry.__name__)
        function.argtypes, function.restype = [ctypes.c_void_p], ctypes.c_int64
    return library


def compiled_loop(holds_gil: bool = False) -> Any:
    """It has the functions above. Each takes its record's address. Brief calls should hold the GIL."""
    with _first_use:
        return _library(holds_gil)
