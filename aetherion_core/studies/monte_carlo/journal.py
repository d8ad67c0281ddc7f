"""A sweep's finished runs on disk. They are committed as they land, so a killed sweep loses moments."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from aetherion_core.errors import AetherionError
from aetherion_core.studies.monte_carlo import packing
from aetherion_core.studies.monte_carlo.outcome import Outcome
from aetherion_core.studies.scenario.definition import Command, Dispersion, Scenario
from aetherion_core.studies.scenario.requirements import Requirement, Stop

FILE_NAME, FORMAT_VERSION = "journal.sqlite", 4
_WAL_BYTE, _WAL_MARK = 18, b"\2"  # in SQLite's file header
_LATER_COLUMNS = {"extremes": "BLOB", "block": "INTEGER", "place": "INTEGER"}  # since formats 2, 4 and 4
_BLOCKS = "CREATE TABLE IF NOT EXISTS blocks (block INTEGER PRIMARY KEY, runs, samples, outputs, packed BLOB)"
_VALUES_A_BLOCK, _RUNS_A_BLOCK = 50_000, 140  # an older SQLite takes 999 numbers in a statement


def scenario_to_json(scenario: Scenario) -> dict[str, Any]:
    return json.loads(json.dumps(asdict(scenario), default=lambda value: np.asarray(value).tolist()))


def _scenario_from_json(stored: dict[str, Any]) -> Scenario:
    parts = {
        "commands": tuple(Command(**command) for command in stored["commands"]),
        "inputs": {name: np.array(column) for name, column in stored["inputs"].items()},
        "outputs": tuple(stored["outputs"]),
        "requirements": tuple(Requirement(**terms) for terms in stored.get("requirements", ())),
        "stops": tuple(Stop(**terms) for terms in stored.get("stops", ())),
        "dispersions": {
            name: Dispersion(d["kind"], tuple(d["numbers"])) for name, d in stored["dispersions"].items()
        },
    }
    return Scenario(**{**stored, **parts})


class Journal:
    def __init__(self, folder: Path, database: sqlite3.Connection) -> None:
        self.folder, self._database = folder, database
        self.definition: dict[str, Any] = {}  # empty until the sweep has begun
        self.version = FORMAT_VERSION
        if self._has_table("sweep"):
            self._read_definition()

    def _read_definition(self) -> None:
        path = self.folder / FILE_NAME
        for version, text in self._database.execute("SELECT version, definition FROM sweep").fetchall():
            if version not in range(1, FORMAT_VERSION + 1):
                raise AetherionError(
                    f"{path} has format version {version}, and this release reads 1 to {FORMAT_VERSION}."
                )
            self.version = version
            implied = {
                "fmu": None,
                "controller": None,
                "shares_stream": version == 1,
                "had_only_nasas_law": version < 3,
            }
            try:
                self.definition = {**implied, **json.loads(text)}
                self.scenario = _scenario_from_json(self.definition["scenario"])
            except ValueError, KeyError, TypeError:
                raise AetherionError(f"{path} is damaged: its scenario cannot be read.") from None

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._database:
            self._database.execute("BEGIN IMMEDIATE")
            yield

    def begin(self, scenario: Scenario, seed: int, fmu_digest: str, controller_digest: str | None) -> None:
        """If another process has begun a sweep here meanwhile, its definition stands."""
        definition = {
            "scenario": scenario_to_json(scenario),
            "seed": seed,
            "fmu": fmu_digest,
            "controller": controller_digest,
        }
        with self._transaction():
            self._database.execute(
                "CREATE TABLE IF NOT EXISTS sweep (id INTEGER PRIMARY KEY, version INTEGER, definition TEXT)"
            )
            self._database.execute(
                "CREATE TABLE IF NOT EXISTS runs (run INTEGER PRIMARY KEY, drawn TEXT, reason TEXT, "
                "end_time_s REAL, statistics BLOB, history BLOB, extremes BLOB, block INTEGER, place INTEGER)"
            )
            self._database.execute(
                "INSERT OR IGNORE INTO sweep VALUES (1, ?, ?)", (FORMAT_VERSION, json.dumps(definition))
            )
        self._read_definition()

    def go_on_with(self, fmu_digest: str) -> None:
        """Name the FMU of the runs to come, and bring an older journal to the present format."""
        # Format 1 used a write-ahead log, which needs memory that a network disk cannot share.
        self._database.execute("PRAGMA journal_mode = DELETE")
        if (self.version, self.definition["fmu"]) == (FORMAT_VERSION, fmu_digest):
            return
        with self._transaction():
            present = [column[1] for column in self._database.execute("PRAGMA table_info(runs)")]
            for name in (name for name in _LATER_COLUMNS if name not in present):
                self._database.execute(f"ALTER TABLE runs ADD COLUMN {name} {_LATER_COLUMNS[name]}")
            definition = json.dumps({**self.definition, "fmu": fmu_digest})
            self._database.execute(
                "UPDATE sweep SET version = ?, definition = ?", (FORMAT_VERSION, definition)
            )
        self._read_definition()

    def finished(self) -> set[int]:
        return {run for (run,) in self._database.execute("SELECT run FROM runs")}

    def _add_block(self, outcomes: Sequence[Outcome]) -> None:
        packed = packing.pack(np.array([[o.history, *np.asarray(o.extremes)] for o in outcomes]))
        sizes = (len(outcomes), *outcomes[0].history.shape)
        block = self._database.execute(
            "INSERT INTO blocks VALUES (NULL, ?, ?, ?, ?)", (*sizes, packed)
        ).lastrowid
        rows = (
            (
                o.run,
                json.dumps(o.values),
                o.reason,
                o.end_time_s,
                o.statistics.astype("<f8").tobytes(),
                block,
                place,
            )
            for place, o in enumerate(outcomes)
        )
        # In one statement, since each lets go of the GIL, and must then wait for it.
        marks = ", ".join(["(?, ?, ?, ?, ?, NULL, NULL, ?, ?)"] * len(outcomes))
        self._database.execute(f"INSERT OR IGNORE INTO runs VALUES {marks}", [*chain.from_iterable(rows)])

    def add(self, outcomes: Sequence[Outcome]) -> None:
        size = min(max(1, _VALUES_A_BLOCK // outcomes[0].history.size), _RUNS_A_BLOCK)
        with self._transaction():
            self._database.execute(_BLOCKS)
            for first in range(0, len(outcomes), size):
                self._add_block(outcomes[first : first + size])
            impacts = {o.run: o.impact for o in outcomes if o.impact}
            findings = {o.run: [o.margins, o.stopped_by] for o in outcomes if o.margins or o.stopped_by}
            for table, column, entries in (("impacts", "impact", impacts), ("findings", "found", findings)):
                if entries:
                    self._database.execute(
                        f"CREATE TABLE IF NOT EXISTS {table} (run INTEGER PRIMARY KEY, {column} TEXT)"
                    )
                    texts = ((run, json.dumps(entry)) for run, entry in entries.items())
                    self._database.executemany(f"INSERT OR IGNORE INTO {table} VALUES (?, ?)", texts)

    def _has_table(self, name: str) -> bool:
        return bool(self._database.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [name]).fetchone())

    def _block(self, number: int) -> np.ndarray:
        found = self._database.execute(
            "SELECT packed, runs, samples, outputs FROM blocks WHERE block = ?", [number]
        )
        try:
            return packing.unpack(*found.fetchone())
        except OSError, ValueError, TypeError:
            raise AetherionError(
                f"{self.folder / FILE_NAME} is damaged: a run's history cannot be read."
            ) from None

    def _outcomes(self, choice: str, *numbers: int) -> list[Outcome]:
        outcomes = []
        impacts, findings = (
            dict(
                self._database.execute(f"SELECT * FROM {table} {choice}", numbers)
                if self._has_table(table)
                else ()
            )
            for table in ("impacts", "findings")
        )
        rows, unpacked = self._database.execute(f"SELECT * FROM runs {choice}", numbers), cache(self._block)
        for run, drawn, reason, end_time_s, statistics, history, *later in rows:
            extremes, block, place = (*later, None, None, None)[:3]  # an older table has fewer columns
            table = np.frombuffer(statistics, "<f8").reshape(3, -1)
            bounds: np.ndarray | None
            if history is None:
                histories = unpacked(block)[place]
                samples, bounds = histories[0], histories[1:]
            else:  # it was flown before format 4
                samples = np.frombuffer(history, "<f8").reshape(-1, table.shape[1])
                bounds = np.frombuffer(extremes, "<f8").reshape(2, *samples.shape) if extremes else None
            ending = (json.loads(impacts.get(run, "{}")), *json.loads(findings.get(run, "[]")))
            outcomes.append(
                Outcome(run, json.loads(drawn), reason, end_time_s, table, samples, bounds, *ending)
            )
        return outcomes

    def outcomes(self, first: int, last: int) -> list[Outcome]:
        """The finished runs from `first` up to `last`, in order."""
        return self._outcomes("WHERE run >= ? AND run < ? ORDER BY run", first, last)

    def first_and_last_flown(self) -> list[Outcome]:
        """Of the runs that took a step."""
        ends = (f"(SELECT {end}(run) FROM runs WHERE end_time_s > 0)" for end in ("min", "max"))
        return self._outcomes(f"WHERE run IN ({', '.join(ends)})")


def _is_closed_log(path: Path) -> bool:
    """SQLite reads a database in WAL mode only where it can write, unless it is told that nobody does."""
    with path.open("rb") as file:
        is_logged = file.read(_WAL_BYTE + 1)[_WAL_BYTE:] == _WAL_MARK
    return is_logged and not path.with_name(f"{path.name}-wal").exists()


@contextmanager
def opened(folder: Path, to_write: bool = False) -> Iterator[Journal]:
    """The folder's journal. To write, it may be one that has not begun."""
    path, refusal = folder / FILE_NAME, f"{folder} holds no sweep"
    if not (to_write or path.is_file()):
        raise AetherionError(f"{refusal}: it has no {FILE_NAME}.")
    # Even a reader asks to write, so that it can roll back what a killed sweep left half done.
    options = "mode=rwc" if to_write else "immutable=1" if _is_closed_log(path) else "mode=rw"
    # With no host between the slashes, so that a Windows share is a path.
    uri = "file:///" + path.absolute().as_uri().removeprefix("file:").removeprefix("///")
    try:
        with closing(
            sqlite3.connect(f"{uri}?{options}", timeout=60.0, isolation_level=None, uri=True)
        ) as database:
            journal = Journal(folder, database)
            if not (to_write or journal.definition):
                raise AetherionError(f"{refusal}: its {FILE_NAME} is empty.")
            yield journal
    except sqlite3.Error as error:
        if not to_write or not isinstance(error, sqlite3.OperationalError):
            raise AetherionError(f"Cannot read {path}: {error}.") from None
        raise AetherionError(
            f"Cannot write {path}: {error}. The runs that it holds are kept, and the same command goes on "
            "from them once the disk has room and can be written."
        ) from None
