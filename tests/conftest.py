import os
from pathlib import Path

import fmpy
import pytest
from master import PROJECT, Master

from aetherion_core import builds
from aetherion_core.compiler import platforms
from aetherion_core.fmi.archive import python_platforms
from aetherion_core.studies.models import BUILT_IN, built_in_archives


def pytest_addoption(parser):
    parser.addoption("--release", action="store_true", help="also run the tests marked release")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--release"):
        reason = "needs --release: it is slow, or uses valgrind, Wine, QEMU, PyFMI or Chromium"
        for item in items:
            if item.get_closest_marker("release"):
                item.add_marker(pytest.mark.skip(reason=reason))


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session):
    """Compile once, before the workers start."""
    if not hasattr(session.config, "workerinput") and not session.config.option.collectonly:
        built_in_archives(BUILT_IN)


@pytest.fixture(scope="session")
def dist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    builds.build(folder)
    return folder


@pytest.fixture(scope="session")
def unpacked(dist, tmp_path_factory):
    """From an archive's name, such as F16Plant or pythonfmu/F16Plant, or its path, to its unpacked folder."""
    folders = {}

    def unpack(name):
        if str(name).startswith("pythonfmu/") and not python_platforms([platforms.host()]):
            pytest.skip("pythonfmu has no binary for this platform")
        if name not in folders:
            archive = name if isinstance(name, Path) else dist / f"{name}.fmu"
            folders[name] = Path(fmpy.extract(str(archive), str(tmp_path_factory.mktemp("fmu"))))
        return folders[name]

    return unpack


@pytest.fixture
def load(unpacked):
    """Instantiates archives under FMPy, and frees them after the test."""
    masters = []

    def instantiate(name):
        masters.append(Master(unpacked(name)))
        return masters[-1]

    yield instantiate
    for master in masters:
        master.free()


@pytest.fixture(params=["", "pythonfmu/"], ids=["standalone", "pythonfmu"])
def kind(request):
    return request.param


@pytest.fixture(scope="session")
def nasa_folder():
    if not os.environ.get("AETHERION_NASA_FILES"):
        pytest.skip(
            "set AETHERION_NASA_FILES to a folder that holds NASA's decks and runs, and the DAVE-ML DTD"
        )
    return Path(os.environ["AETHERION_NASA_FILES"]).resolve()


@pytest.fixture(scope="session")
def nasa_file(nasa_folder):
    return lambda name: next(nasa_folder.rglob(name))


@pytest.fixture(scope="session")
def resources():
    return PROJECT / "resources"


@pytest.fixture
def release_unless(request):
    """For the slow cases of a test whose parameters come from fixtures too."""

    def skip_unless(is_quick):
        if not (is_quick or request.config.getoption("--release")):
            pytest.skip("needs --release: it is slow")

    return skip_unless


@pytest.fixture
def no_sweep_plot(monkeypatch):
    """Drawing takes longer than a small sweep's flights."""
    from matplotlib.figure import Figure

    monkeypatch.setattr("aetherion_core.studies.plots.sweep_envelope", lambda *_: Figure((1, 1)))


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs a command line in this process, in `tmp_path`, and returns what it printed."""
    from aetherion_core import cli

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)

    def call(line, *more, expect=0):
        with pytest.raises(SystemExit) as ending:
            cli.main([*line.split(), *map(str, more)])
        code = ending.value.code
        said = "".join(capsys.readouterr()) + (code if isinstance(code, str) else "")
        assert (1 if isinstance(code, str) else code) == expect, said
        return said

    return call
