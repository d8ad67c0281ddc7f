"""Runs a command, and kills it when standard input closes, as it does however the build dies.

Its first argument is a scratch folder to remove in that case, or an empty string.
"""

import os
import shutil
import subprocess
import sys
import threading


def main(scratch: str, *command: str) -> None:
    child, orphaned = subprocess.Popen(command, stdin=subprocess.DEVNULL), threading.Event()

    def watch() -> None:
        os.read(0, 1)
        orphaned.set()
        child.kill()

    threading.Thread(target=watch, daemon=True).start()
    status = child.wait()
    if orphaned.is_set() and scratch:
        shutil.rmtree(scratch, ignore_errors=True)
    sys.exit(status != 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
