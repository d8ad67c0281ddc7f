"""A flight with another tool's FMU, in a process of its own, so that a crash or a hang costs one run."""

import atexit
import os
import pickle
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from aetherion_core.errors import AetherionError
from aetherion_core.studies.flight.flying import Flight, Progress, RunFailed, Status, report_progress
from aetherion_core.studies.flight.loop_library import compiled_loop
from aetherion_core.studies.flight.recording import Recording
from aetherion_core.studies.flight.saved_run import SavedRun
from aetherion_core.studies.scenario.schedule import Schedule

_POLL_S = 0.1
RECORDING_FILE = "recording"


def relay(stream: Any, messages: queue.SimpleQueue[Any]) -> None:
    """Until the other side has gone, which None stands for."""
    with suppress(EOFError, OSError, pickle.UnpicklingError), stream:
        while True:
            messages.put(pickle.load(stream))
    messages.put(None)


class _Process:
    """It serves one pair of FMUs, since two Python ones may have modules of one name."""

    def __init__(self, key: tuple[str, ...]) -> None:
        compiled_loop()  # so that no child compiles it on the clock
        self.key = key
        self.schedule: Schedule | None = None  # the one that it has been sent
        self.folder = tempfile.TemporaryDirectory(prefix="aetherion-", ignore_cleanup_errors=True)
        self.file = Path(self.folder.name, RECORDING_FILE)
        self.file.touch()
        line = [sys.executable, "-P", "-m", f"{__package__}.flight_process", self.folder.name]
        search_path = {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
        self.child = subprocess.Popen(
            line,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | search_path,
            start_new_session=True,
        )
        self.replies: queue.SimpleQueue[Any] = queue.SimpleQueue()
        threading.Thread(target=relay, args=(self.child.stdout, self.replies), daemon=True).start()

    def send(self, *message: Any) -> None:
        with suppress(OSError):  # it has died, which its reply will show
            pickle.dump(message, self.child.stdin)  # type: ignore[arg-type]
            self.child.stdin.flush()  # type: ignore[union-attr]

    def stop(self) -> None:
        self.child.kill()
        self.child.wait()
        with suppress(OSError):
            self.child.stdin.close()  # type: ignore[union-attr]
        self.folder.cleanup()


_idle: list[_Process] = []  # starting one takes a second
_idle_lock = threading.Lock()


def _process_for(key: tuple[str, ...]) -> _Process | None:
    with _idle_lock:
        while _idle:
            process = _idle.pop()
            if process.key == key and process.child.poll() is None:
                return process
            process.stop()
    return None


atexit.register(_process_for, ())


def _cause_of_death(code: int) -> str:
    with suppress(ValueError):
        return signal.Signals(-code).name
    return f"exit status {code}"


class FlightApart:
    """Has a Flight's methods. The recording is a file that both processes map."""

    def __init__(self, schedule: Schedule, extremes: list[str]) -> None:
        key = (str(Path.cwd()), *(member.digest for member in schedule.rig.members))
        self._process, self._is_sound = _process_for(key) or _Process(key), True
        self.schedule, self.status, self._extremes = schedule, Status(), extremes
        self.recording = Recording(schedule, extremes, self._process.file)
        self.recording.clear()

    def _culprit(self) -> str:
        rig, job = self.schedule.rig, self.recording.job
        suspects = [rig.members[job.member]] if job.row_count else [m for m in rig.members if m.is_foreign]
        return " or ".join(member.name for member in suspects)

    def _call(self, *message: Any, timeout_s: float, tick: Callable[[], None] = lambda: None) -> Any:
        self._is_sound, time_s, since_s = False, self.recording.time_s, time.monotonic()
        self._process.send(*message)
        while True:
            try:
                reply = self._process.replies.get(timeout=_POLL_S)
                break
            except queue.Empty:
                tick()
            if self.recording.time_s != time_s:
                time_s, since_s = self.recording.time_s, time.monotonic()
            if time.monotonic() - since_s > timeout_s:
                self._process.child.kill()
                raise RunFailed(
                    f"{self._culprit()} hung at t = {time_s:.10g} s: a call took over {timeout_s:g} s. "
                    "If it needs longer, raise timeout_s."
                )
        if reply is None:
            cause = _cause_of_death(self._process.child.wait())
            raise RunFailed(f"{self._culprit()} crashed at t = {self.recording.time_s:.10g} s, with {cause}.")
        self._is_sound = True
        result, self.status = reply
        if isinstance(result, Exception):
            raise result
        return result

    def start(self, drawn: Mapping[str, float], saved: SavedRun | None = None) -> None:
        is_known = self._process.schedule is self.schedule
        self._call("prepare", None if is_known else self.schedule, self._extremes, timeout_s=float("inf"))
        self._process.schedule = self.schedule
        try:
            self._call("start", drawn, saved, timeout_s=self.schedule.scenario.timeout_s)
        except RunFailed as failure:  # there are no rows to keep
            raise AetherionError(str(failure)) from None

    def fly_to(self, last_step: int, progress: Progress | None = None) -> None:
        timeout_s = self.schedule.scenario.timeout_s
        self._call(
            "fly_to", last_step, timeout_s=timeout_s, tick=lambda: report_progress(self.recording, progress)
        )
        report_progress(self.recording, progress)

    def saved(self) -> SavedRun:
        return self._call("saved", timeout_s=self.schedule.scenario.timeout_s)

    def close(self) -> None:
        """The recording may be another flight's after this."""
        try:
            with suppress(AetherionError):  # the flight is whole, whatever the FMU does as it leaves
                if self._is_sound:
                    self._call("close", timeout_s=self.schedule.scenario.timeout_s)
        finally:
            if self._is_sound:
                _idle.append(self._process)
            else:
                self._process.stop()


@contextmanager
def flight_of(schedule: Schedule, extremes: Iterable[str] = ()) -> Iterator[Flight | FlightApart]:
    """A flight that has not started. Read its recording before the block ends."""
    is_apart = schedule.rig.is_foreign
    flight = FlightApart(schedule, list(extremes)) if is_apart else Flight(Recording(schedule, extremes))
    try:
        yield flight
    finally:
        flight.close()
