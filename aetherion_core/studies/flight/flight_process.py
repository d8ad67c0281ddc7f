"""The process in which a FlightApart flies. Calls come on its input, and answers go on its output."""

import os
import pickle
import queue
import shutil
import sys
import threading
from pathlib import Path
from typing import Any

from aetherion_core.errors import AetherionError
from aetherion_core.studies.flight.apart import RECORDING_FILE, relay
from aetherion_core.studies.flight.flying import Flight
from aetherion_core.studies.flight.recording import Recording


def serve(folder: Path) -> None:
    # An FMU may print, or read its input. Neither must reach the pipes.
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    calls: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def listen() -> None:
        """However the parent dies, and whatever the FMU is doing, this process then goes too."""
        relay(incoming, calls)
        shutil.rmtree(folder, ignore_errors=True)
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    schedule: Any = None
    flight: Any = None
    for name, *arguments in iter(calls.get, None):
        result = None
        try:
            if name == "prepare":
                schedule = arguments[0] or schedule
                flight = Flight(Recording(schedule, arguments[1], folder / RECORDING_FILE))
                for member in schedule.rig.members:
                    member.unpack(folder)
            else:
                result = getattr(flight, name)(*arguments)
        except (AetherionError, OSError, MemoryError) as error:
            result = error
        sys.stdout.flush()
        pickle.dump((result, flight and flight.status), outgoing)
        outgoing.flush()
    threading.Event().wait()


if __name__ == "__main__":
    serve(Path(sys.argv[1]))
