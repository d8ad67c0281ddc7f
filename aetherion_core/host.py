"""FMI's names for this machine's libraries."""

import sys

SUFFIXES = {"linux64": ".so", "win64": ".dll", "darwin64": ".dylib"}
HOST_FOLDER = {"win32": "win64", "darwin": "darwin64"}.get(sys.platform, "linux64")
