"""No command destroys an input, another output or a protected file, and none leaves a draft."""

import errno
import os
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from master import PROJECT

from aetherion_core import files, studies
from aetherion_core.errors import AetherionError

pytestmark = pytest.mark.usefixtures("no_sweep_plot")
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX links and modes")


@pytest.fixture(autouse=True)
def inputs(tmp_path):
    (tmp_path / "s.toml").write_text('model = "F16Plant"\nduration_s = 1\ninputs = "stick.csv"')
    (tmp_path / "stick.csv").write_text("time,ctrl.el_deg\n0,-3\n1,-4\n")
    shutil.copy(PROJECT / "examples" / "petrel" / "aero.dml", tmp_path / "deck.dml")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def refused(command, tmp_path):
    def check(line, message):
        before = contents(tmp_path)
        assert message in command(line, expect=1)
        assert contents(tmp_path) == before

    return check


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run s.toml -o stick.csv", "is an input"),
        ("run s.toml --checkpoint-at 0.5 --checkpoint s.toml", "is an input"),
        ("run nasa-11 --checkpoint-at 0.5 --checkpoint s.toml", "over s.toml, which is none"),
        ("run s.toml --checkpoint-at 0.5 --checkpoint z.csv -o Z.csv", "two results"),
        ("run s.toml -o s.toml/z.csv", "Cannot write"),
        ("validate --junit s.toml", "ends in .xml"),
        ("validate --report s.toml", "ends in .html"),
        ("linearize -o s.toml", "ends in .json"),
    ],
)
def test_an_input_or_another_output_is_not_replaced(refused, line, message):
    refused(line, message)


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("run s.toml -o", "a.csv"),
        ("run s.toml --plot", "a.png"),
        ("trim -o", "a.csv"),
        ("linearize -o", "a.json"),
        ("validate --junit", "a.xml"),
        ("dml plot deck.dml -o", "a.png"),
        ("dml export deck.dml -o", "a.fmu"),
        ("build --name A --aero deck.dml --prop deck.dml --inertia deck.dml -o .", "A.fmu"),
        ("sweep s.toml --runs 1 -o .", "summary.csv"),
    ],
)
def test_a_read_only_file_is_not_replaced(refused, tmp_path, line, name):
    (tmp_path / name).write_text("mine")
    (tmp_path / name).chmod(0o444)
    refused(line if line.endswith(".") else f"{line} {name}", f"Error: Cannot write {name}: it is read-only")


def test_a_build_spares_a_read_only_archive(command, tmp_path):
    (tmp_path / "F16Plant.fmu").touch(0o444)
    assert "Cannot write F16Plant.fmu: it is read-only" in command("build -o .", expect=1)
    assert (tmp_path / "F16Plant.fmu").read_bytes() == b""


def test_the_python_functions_keep_the_same_rule(tmp_path):
    with pytest.raises(AetherionError, match="is an input"):
        studies.run(tmp_path / "s.toml", checkpoint_at_s=0.5, checkpoint_file=tmp_path / "stick.csv")
    (tmp_path / "m.json").touch(0o444)
    with pytest.raises(AetherionError, match="read-only"):
        studies.linearize().save(tmp_path / "m.json")


def test_a_replay_spares_the_sweep_and_its_scenario(command, refused, tmp_path):
    command("sweep s.toml --runs 1 -o out")
    refused("replay out 0 -o out/summary.csv", "is an input")
    (tmp_path / "moved").mkdir()
    (tmp_path / "stick.csv").rename(tmp_path / "moved" / "stick.csv")
    refused("replay out 0 -o moved/stick.csv", "is an input")
    assert "Wrote 51 rows" in command("replay out 0 -o again.csv")


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_resumed_run_spares_the_rows_before_its_checkpoint(command, refused, suffix):
    for _ in range(2):  # a command may replace its own earlier results
        command(f"run s.toml --checkpoint-at 0.3 -o first.{suffix}")
        command(f"run s.toml --resume first.checkpoint -o second.{suffix}")
    refused(f"run s.toml --resume first.checkpoint -o first.{suffix}", "has the rows from 0 s")
    refused(
        "run s.toml --resume first.checkpoint --checkpoint-at 1 --checkpoint first.checkpoint", "an input"
    )


@posix
def test_a_link_and_a_mode_outlast_a_write(command, refused, tmp_path):
    (tmp_path / "real.csv").touch(0o600)
    (tmp_path / "link.csv").symlink_to("real.csv")
    command("run s.toml -o link.csv")
    assert (tmp_path / "link.csv").is_symlink() and len(pd.read_csv(tmp_path / "real.csv")) == 51
    assert (tmp_path / "real.csv").stat().st_mode & 0o777 == 0o600
    (tmp_path / "soft.csv").symlink_to("stick.csv")
    (tmp_path / "hard.csv").hardlink_to(tmp_path / "stick.csv")
    os.mkfifo(tmp_path / "pipe.csv")
    for name, message in (("soft", "is an input"), ("hard", "is an input"), ("pipe", "a device")):
        refused(f"run s.toml -o {name}.csv", message)


def test_the_next_write_removes_a_killed_writers_draft_but_no_live_one(tmp_path):
    dying = """
import os, pathlib
from aetherion_core.files import replacing
with replacing(pathlib.Path("a.csv")) as draft:
    draft.write_text("half")
    os._exit(9)
"""
    subprocess.run(
        [sys.executable, "-c", dying], cwd=tmp_path, env={**os.environ, "PYTHONPATH": str(PROJECT)}
    )
    assert len(list(tmp_path.glob(".*"))) == 1
    with files.replacing(tmp_path / "b.csv") as live:
        live.write_text("whole")
        files.write_whole(tmp_path / "c.csv", b"")
        assert list(tmp_path.glob(".*")) == [live]


def failing(error):
    def fail(*_, **__):
        raise error

    return fail


def test_a_result_is_kept_if_another_program_holds_its_file(command, tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "replace", failing(PermissionError(errno.EACCES, "Access is denied")))
    assert "open in another program" in command("run s.toml -o a.csv", expect=1)
    assert len(pd.read_csv(next(tmp_path.glob("a-*.csv")))) == 51


def test_a_full_disk_or_memory_gets_a_message(command, refused, monkeypatch):
    command("sweep s.toml --runs 1 -o out")
    connect = sqlite3.connect

    def on_a_full_disk(*arguments, **options):
        database = connect(*arguments, **options)
        database.execute("PRAGMA max_page_count = 1")
        return database

    monkeypatch.setattr(sqlite3, "connect", on_a_full_disk)
    refused("sweep s.toml --runs 9 -o out", "disk is full")
    monkeypatch.setattr("pyarrow.csv.write_csv", failing(OSError(errno.ENOSPC, "Error writing bytes")))
    refused("run s.toml -o a.csv", "a.csv: No space left")
    monkeypatch.setattr("aetherion_core.studies.flight.recording._block", failing(MemoryError()))
    refused("run s.toml", "Not enough memory. The result has 51 rows")
