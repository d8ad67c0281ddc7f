"""FMI's names for this machine's libraries."""

import platform
import sys

SUFFIXES = {"linux64": ".so", "win64": ".dll", "darwin64": ".dylib", "aarch64-linux": ".so"}
HOST_FOLDER = {"win32": "win64", "darwin": "darwin64"}.get(sys.platform) or (
    "aarch64-linux" if platform.machine() == "aarch64" else "linux64"
)
