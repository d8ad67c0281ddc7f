"""The same command as `aetherion build`. If this Python lacks the dependencies, it sets up .venv first."""

import platform
import subprocess
import sys
import tomllib
import venv
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

PROJECT = Path(__file__).resolve().parent
TOO_OLD = (
    f"The build needs Python 3.14 or later, and {sys.executable} is {platform.python_version()}. "
    "Run it with a newer one, after deleting any .venv that this one made."
)
NO_WHEEL = (
    "This Python is for Intel Macs, and the Numba that the build needs has no wheel for it. "
    "On Apple silicon, use an arm64 Python. Otherwise build on another machine with --platform darwin64: "
    "those FMUs are for Intel Macs too."
)


def has_dependencies() -> bool:
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    try:
        return all(
            version(requirement.split(">")[0].split("=")[0]) for requirement in project["dependencies"]
        )
    except PackageNotFoundError:
        return False


def run_in_own_environment() -> int:
    folder = PROJECT / ".venv"
    python = folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
    if Path(sys.prefix).resolve() == folder.resolve():
        print(f"Installing the dependencies in {folder}", file=sys.stderr)
        if failure := subprocess.call([python, "-m", "pip", "install", "--quiet", "--editable", PROJECT]):
            return failure
        return subprocess.call([python, "-m", "aetherion_core", "build", *sys.argv[1:]])
    if not python.exists():
        venv.create(folder, with_pip=True, symlinks=sys.platform != "win32")
    return subprocess.call([python, __file__, *sys.argv[1:]])


if __name__ == "__main__":
    if sys.version_info < (3, 14):
        sys.exit(TOO_OLD)
    if not has_dependencies():
        if (sys.platform, platform.machine()) == ("darwin", "x86_64"):
            sys.exit(NO_WHEEL)
        sys.exit(run_in_own_environment())
    from aetherion_core.cli import main

    main(["build", *sys.argv[1:]])
