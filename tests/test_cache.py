"""Nothing damaged comes out of the cache, and no compiler outlives its build."""

import os
import shutil
import subprocess
import sys
import time

import psutil
import pytest
from master import COMMAND, aetherion

from aetherion_core import cache
from aetherion_core.files import cache_folder


@pytest.mark.parametrize("damage", [b"", b"who", b"whale"])
def test_a_damaged_entry_is_made_again(tmp_path, monkeypatch, damage):
    monkeypatch.setenv("AETHERION_CACHE", str(tmp_path))
    cache.cached("things", "key", lambda: b"whole").write_bytes(damage)
    assert cache.cached("things", "key", lambda: b"whole").read_bytes() == b"whole"
    assert cache.cached("things", "key", None).read_bytes() == b"whole"


@pytest.mark.release
def test_a_run_survives_truncated_libraries_and_ports(tmp_path, monkeypatch):
    expected = aetherion("run", "nasa-11", "--set", "duration_s=1").splitlines()[-8:]
    shutil.copytree(cache_folder("objects"), tmp_path / "objects", ignore=shutil.ignore_patterns(".*"))
    monkeypatch.setenv("AETHERION_CACHE", str(tmp_path))
    aetherion("run", "nasa-11", "--set", "duration_s=1")
    damaged = [
        path
        for kind in ("models", "libraries", "archives", "unpacked")
        for path in (tmp_path / kind).glob("*/*")
    ]
    for path in damaged:
        os.truncate(path, path.stat().st_size // 2)
    assert (
        len(damaged) >= 5
        and aetherion("run", "nasa-11", "--set", "duration_s=1").splitlines()[-8:] == expected
    )


@pytest.mark.skipif(sys.platform == "win32", reason="kill is POSIX's")
@pytest.mark.release
def test_a_killed_build_leaves_no_compiler_running(tmp_path):
    environment = {**os.environ, "AETHERION_CACHE": str(tmp_path / "cache")}
    build = subprocess.Popen([*COMMAND, "build", "-o", tmp_path], env=environment, stderr=subprocess.DEVNULL)
    children = []
    while len(children) < 2 and build.poll() is None:
        time.sleep(0.05)
        children = psutil.Process(build.pid).children(recursive=True)
    build.kill()
    build.wait()
    alive = psutil.wait_procs(children, timeout=10)[1]
    assert children and not [child for child in alive if child.status() != psutil.STATUS_ZOMBIE]
