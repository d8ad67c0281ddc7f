"""The compiler's process. It turns the file `job` into `bitcode`, and that into an object for each triple."""

import pickle
import sys
from pathlib import Path

from aetherion_core.compiler import machine_code


def main(visibility: str, *triples: str) -> None:
    bitcode = Path("bitcode")
    if not bitcode.exists():
        bitcode.write_bytes(machine_code.translate(*pickle.loads(Path("job").read_bytes())))
    for triple in triples:
        Path(triple).write_bytes(machine_code.emit(bitcode.read_bytes(), triple, visibility == "exported"))


if __name__ == "__main__":
    # Numba recurses deeply. Given one roomy frame, Python does not map and unmap memory at each deep call.
    main.__code__ = main.__code__.replace(co_stacksize=2**17)
    main(*sys.argv[1:])
