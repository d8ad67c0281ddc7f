"""A sweep's finished runs on disk. Each is committed as it ends, so a killed sweep loses none."""

import json
import sqlite3
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from aetherion_core.errors import AetherionError
from aetherion_core.studies.scenario.definition import Command, Dispersion, Scenario

FILE_NAME, FORMAT_VERSION = "journal.sqlite", 1


class Outcome(NamedTuple):
    run: int
    values: dict[str, float]  # what was drawn for it
    reason: str  # empty if it flew to the end
    end_time_s: float
    statistics: np.ndarray  # each output's final, least and greatest value, as three rows
    history: np.ndarray  # a row for each sample time; NaN after a failure


def scenario_to_json(scenario: Scenario) -> dict[str, Any]:
    return json.loads(json.dumps(asdict(scenario), default=np.ndarray.tolist))


def scenario_from_json(stored: dict[str, Any]) -> Scenario:
    parts = {
        "commands": tuple(Command(**command) for command in stored["commands"]),
        "inputs": {name: np.array(column) for name, column in stored["inputs"].items()},
        "outputs": tuple(stored["outputs"]),
        "dispersions": {
            name: Dispersion(d["kind"], tuple(d["numbers"])) for name, d in stored["dispersions"].items()
        },
    }
    return Scenario(**{**stored, **parts})


class Journal:
    def __init__(self, folder: Path, definition: dict[str, Any] | None = None) -> None:
        """Open the folder's journal. Given a definition, start one if there is none."""
        path = folder / FILE_NAME
        if definition is None and not path.is_file():
            raise AetherionError(f"{folder} holds no sweep: it has no {FILE_NAME}.")
        self._database = sqlite3.connect(path, timeout=60.0, isolation_level=None)
        try:
            if definition is not None:
                self._start(definition)
            version, stored = self._database.execute("SELECT version, definition FROM sweep").fetchone()
        except (sqlite3.DatabaseError, TypeError) as error:
            self.close()
            raise AetherionError(f"Cannot read {path}: {error}") from None
        if version != FORMAT_VERSION:
            self.close()
            raise AetherionError(
                f"{path} has format version {version}, and this release reads {FORMAT_VERSION}."
            )
        self.definition: dict[str, Any] = json.loads(stored)

    def _start(self, definition: dict[str, Any]) -> None:
        self._database.executescript("""
            PRAGMA journal_mode = WAL;
            PRAGMA synchronous = NORMAL;
            CREATE TABLE IF NOT EXISTS sweep (id INTEGER PRIMARY KEY, version INTEGER, definition TEXT);
            CREATE TABLE IF NOT EXISTS runs (
                run INTEGER PRIMARY KEY, drawn TEXT, reason TEXT, end_time_s REAL,
                statistics BLOB, history BLOB);
        """)
        self._database.execute(
            "INSERT OR IGNORE INTO sweep VALUES (1, ?, ?)", (FORMAT_VERSION, json.dumps(definition))
        )

    def close(self) -> None:
        self._database.close()

    def finished(self) -> set[int]:
        return {run for (run,) in self._database.execute("SELECT run FROM runs")}

    def add(self, outcome: Outcome) -> None:
        arrays = (array.astype("<f8").tobytes() for array in (outcome.statistics, outcome.history))
        row = (outcome.run, json.dumps(outcome.values), outcome.reason, outcome.end_time_s, *arrays)
        self._database.execute("INSERT OR IGNORE INTO runs VALUES (?, ?, ?, ?, ?, ?)", row)

    def outcomes(self, first: int, last: int) -> Iterator[Outcome]:
        """The finished runs from `first` up to `last`, in order."""
        rows = self._database.execute(
            "SELECT * FROM runs WHERE run >= ? AND run < ? ORDER BY run", (first, last)
        )
        for run, drawn, reason, end_time_s, statistics, history in rows:
            table = np.frombuffer(statistics, "<f8").reshape(3, -1)
            samples = np.frombuffer(history, "<f8").reshape(-1, table.shape[1])
            yield Outcome(run, json.loads(drawn), reason, end_time_s, table, samples)
