"""The compiler's process: reads a pickled job on standard input, and writes object files."""

import pickle
import sys

from aetherion_core.compiler import machine_code
from aetherion_core.files import write_whole


def main() -> None:
    describe, bitcode_path, objects, exported = pickle.load(sys.stdin.buffer)
    if not bitcode_path.exists():
        write_whole(bitcode_path, machine_code.translate(*describe()))
    for triple, path in objects.items():
        path.write_bytes(machine_code.emit(bitcode_path.read_bytes(), triple, exported))


if __name__ == "__main__":
    main()
