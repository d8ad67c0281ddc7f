"""Runs the compiler and the linker, and names their results by all that went into them."""

import hashlib
import os
import pickle
import shutil
import struct
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import aetherion_core
from aetherion_core.compiler.platforms import Platform, Target
from aetherion_core.files import write_whole

CORE_FOLDER = Path(aetherion_core.__file__).parent

_WORKER_ENVIRONMENT = {
    "NUMBA_OPT": "0",  # one optimisation of the whole model follows, for the target and not for this machine
    "NUMBA_CPU_NAME": "generic",
    "NUMBA_CPU_FEATURES": "",
    "PYTHONHASHSEED": "0",
    "OPENBLAS_NUM_THREADS": "1",
}


def package_folder(name: str) -> Path:
    """Where a package is, without the time that importing it takes."""
    spec: Any = find_spec(name)
    return Path(spec.origin).parent


def digest(parts: Iterable[bytes | str]) -> str:
    whole = hashlib.sha256()
    for part in parts:
        whole.update(hashlib.sha256(part.encode() if isinstance(part, str) else part).digest())
    return whole.hexdigest()[:32]


@cache
def sources_digest() -> str:
    """Changes with any source that a library or an archive depends on."""
    paths = (path for path in CORE_FOLDER.rglob("*") if path.suffix in (".py", ".c", ".html"))
    names = sorted(path.relative_to(CORE_FOLDER).as_posix() for path in paths)
    return digest(
        (CORE_FOLDER / name).read_bytes() for name in names if not name.startswith(("cli/", "studies/"))
    )


@cache
def tools_digest() -> str:
    return digest([*map(version, ("numba", "llvmlite", "ziglang")), str(sys.version_info[:2])])


def _run(command: Sequence[str], **options: Any) -> None:
    result = subprocess.run([sys.executable, *command], capture_output=True, check=False, **options)
    if result.returncode:
        raise RuntimeError(f"{' '.join(command[:3])} failed:\n{result.stderr.decode(errors='replace')}")


def compile_c(target: Target, arguments: Sequence[str], folder: Path) -> None:
    """Run the C compiler in a folder. Relative names keep that folder's path out of the result."""
    for header in (package_folder("fmpy") / "c-code").glob("fmi2*.h"):
        shutil.copy(header, folder)
    _run(["-m", "ziglang", "cc", "-target", target.zig, "-O2", "-s", *arguments, "-lm"], cwd=folder)


def _universal(slices: list[bytes]) -> bytes:
    """A Mach-O file that holds a library for each processor."""
    alignment_bits = 14
    header, body = struct.pack(">II", 0xCAFEBABE, len(slices)), b""
    for content in slices:
        processor = struct.unpack_from("<II", content, 4)
        header += struct.pack(
            ">5I", *processor, (1 << alignment_bits) + len(body), len(content), alignment_bits
        )
        body += content + bytes(-len(content) % (1 << alignment_bits))
    return header.ljust(1 << alignment_bits, b"\0") + body


def library_path(folder: Path, platform: Platform) -> Path:
    return folder / f"{platform.name}{platform.suffix}"


def make_libraries(
    folder: Path, describe: Callable[[], Any], platforms: Sequence[Platform], c_files: dict[str, bytes]
) -> None:
    """Compile and link into `folder`. With no C files, the entry points themselves are exported.

    `describe` must pickle, and return the arguments of machine_code.translate.
    """
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        objects = {
            target.llvm: scratch / f"{target.zig}.o" for platform in platforms for target in platform.targets
        }
        inherited = {key: value for key, value in os.environ.items() if not key.startswith("NUMBA_")}
        search_path = os.pathsep.join([str(CORE_FOLDER.parent), *filter(None, sys.path)])
        _run(
            ["-P", "-m", "aetherion_core.compiler.worker"],
            input=pickle.dumps((describe, folder / "model.bc", objects, not c_files)),
            env={**inherited, **_WORKER_ENVIRONMENT, "PYTHONPATH": search_path},
        )
        for file_name, content in c_files.items():
            (scratch / file_name).write_bytes(content)
        sources = [file_name for file_name in c_files if file_name.endswith(".c")]
        for platform in platforms:
            output, slices = f"model{platform.suffix}", []
            for target in platform.targets:
                inputs = [*sources, objects[target.llvm].name]
                compile_c(target, ["-shared", "-fvisibility=hidden", *inputs, "-o", output], scratch)
                slices.append((scratch / output).read_bytes())
            write_whole(library_path(folder, platform), slices[0] if len(slices) == 1 else _universal(slices))
