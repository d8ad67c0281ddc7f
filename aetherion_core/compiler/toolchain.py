"""Runs the compiler and the linker, each only for what the cache lacks."""

import os
import shutil
import struct
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from functools import cache, partial
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import aetherion_core
from aetherion_core import cache as stored
from aetherion_core.compiler.complaints import explained
from aetherion_core.compiler.platforms import Platform, Target
from aetherion_core.compiler.unit import Unit

type Report = Callable[[str], None]

CORE_FOLDER = Path(aetherion_core.__file__).parent

_WORKER_ENVIRONMENT = {
    "NUMBA_OPT": "0",  # one optimisation of the whole unit follows, for the target and not for this machine
    "NUMBA_CPU_NAME": "generic",
    "NUMBA_CPU_FEATURES": "",
    "PYTHONHASHSEED": "0",
    "OPENBLAS_NUM_THREADS": "1",
}
_running: set[subprocess.Popen[bytes]] = set()


class Recipe(NamedTuple):
    """What a library is linked from. With no C files, a unit's own entry points are exported."""

    units: tuple[Unit, ...]
    c_files: Mapping[str, bytes]

    def key(self, platform: Platform) -> str:
        keys = (unit.key for unit in self.units)
        return stored.digest([tools_digest(), *keys, *self.c_files.values(), repr(platform.targets)])


def silent(message: str) -> None:
    pass


def package_folder(name: str) -> Path:
    """Where a package is, without the time that importing it takes."""
    spec: Any = find_spec(name)
    return Path(spec.origin).parent


@cache
def sources_digest() -> str:
    """Of all of this product that a model or an archive can be made from."""
    paths = (
        path for top in (CORE_FOLDER, CORE_FOLDER.with_name("fmus")) for path in sorted(top.rglob("*.*"))
    )
    sources = (
        path
        for path in paths
        if path.suffix in (".py", ".c", ".html")
        and not {"studies", "cli"} & set(path.relative_to(CORE_FOLDER.parent).parts)
    )
    return stored.digest(path.read_bytes().replace(b"\r\n", b"\n") for path in sources)


@cache
def tools_digest() -> str:
    return stored.digest([*map(version, ("numba", "llvmlite", "ziglang")), str(sys.version_info[:2])])


@contextmanager
def _scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="aetherion-", ignore_cleanup_errors=True) as name:
        yield Path(name)


def _run(command: Sequence[str], folder: Path, environment: Mapping[str, str] | None = None) -> str:
    """Returns nothing, or if the command fails what it logged."""
    scratch = str(folder) if folder.name.startswith("aetherion-") else ""
    watchdog = [sys.executable, "-I", "-S", str(Path(__file__).with_name("watchdog.py")), scratch]
    pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen([*watchdog, *command], cwd=folder, env=environment, **pipes) as process:
        _running.add(process)
        log = process.stdout.read().decode(errors="replace") if process.stdout else ""
        _running.discard(process)
        return (log or "It was stopped.") if process.wait() else ""


def compile_c(target: Target, arguments: Sequence[str], folder: Path) -> None:
    """Run the C compiler in a folder. Relative names keep that folder's path out of the result."""
    for header in (package_folder("fmpy") / "c-code").glob("fmi2*.h"):
        shutil.copy(header, folder)
    zig = str(package_folder("ziglang") / "zig")
    if log := _run([zig, "cc", "-target", target.zig, "-O2", "-s", *arguments, "-lm"], folder):
        raise RuntimeError(f"zig cc failed:\n{log}")


def _object_key(unit: Unit, triple: str) -> str:
    return f"{unit.key}-{triple}"


def _compile(unit: Unit, triples: Sequence[str]) -> None:
    inherited = {key: value for key, value in os.environ.items() if not key.startswith("NUMBA_")}
    search_path = os.pathsep.join([str(CORE_FOLDER.parent), *map(os.path.abspath, filter(None, sys.path))])
    with _scratch() as scratch:
        (scratch / "job").write_bytes(unit.job)
        if bitcode := stored.find("bitcode", unit.key):
            shutil.copy(bitcode, scratch / "bitcode")
        worker = [sys.executable, "-P", "-m", "aetherion_core.compiler.worker"]
        environment = {**inherited, **_WORKER_ENVIRONMENT, "PYTHONPATH": search_path}
        if log := _run(
            [*worker, "exported" if unit.is_exported else "hidden", *triples], scratch, environment
        ):
            raise explained(log, unit.files) or RuntimeError(f"Compiling {unit.name} failed:\n{log}")
        if not bitcode:
            stored.keep("bitcode", unit.key, (scratch / "bitcode").read_bytes())
        for triple in triples:
            stored.keep("objects", _object_key(unit, triple), (scratch / triple).read_bytes())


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


def _link(recipe: Recipe, platform: Platform) -> None:
    with _scratch() as scratch:
        for name, content in recipe.c_files.items():
            (scratch / name).write_bytes(content)
        output, slices = f"model{platform.suffix}", []
        for target in platform.targets:
            inputs = [name for name in recipe.c_files if name.endswith(".c")]
            for number, unit in enumerate(recipe.units):
                inputs.append(f"unit{number}.o")
                found: Any = stored.find("objects", _object_key(unit, target.llvm))
                shutil.copy(found, scratch / inputs[-1])
            compile_c(target, ["-shared", "-fvisibility=hidden", *inputs, "-o", output], scratch)
            slices.append((scratch / output).read_bytes())
    content = slices[0] if len(slices) == 1 else _universal(slices)
    stored.keep("libraries", recipe.key(platform), content, platform.suffix)


def _on_all_cores(jobs: Mapping[Callable[[], None], str], report: Report) -> None:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        futures = {pool.submit(job): name for job, name in jobs.items()}
        try:
            for done, future in enumerate(as_completed(futures), start=1):
                future.result()
                report(f"Compiled {futures[future]} ({done} of {len(jobs)})")
        except BaseException:  # a mistake or an interrupt should not wait for the other jobs
            pool.shutdown(wait=False, cancel_futures=True)
            for process in list(_running):
                if process.stdin:
                    process.stdin.close()
            raise


def make_libraries(recipes: Iterable[Recipe], platforms: Sequence[Platform], report: Report = silent) -> None:
    """Put the libraries in the cache. A unit that several share is compiled once."""
    missing = [(r, p) for r in recipes for p in platforms if not stored.find("libraries", r.key(p))]
    units = {unit.key: unit for recipe, _ in missing for unit in recipe.units}
    triples = sorted({target.llvm for _, platform in missing for target in platform.targets})
    jobs: dict[Callable[[], None], str] = {}
    for unit in sorted(units.values(), key=lambda unit: -len(unit.job)):
        if needed := [triple for triple in triples if not stored.find("objects", _object_key(unit, triple))]:
            jobs[partial(_compile, unit, needed)] = unit.name
    if jobs:
        report(f"Compiling {', '.join(jobs.values())}; later builds use the cache")
    _on_all_cores(jobs, report)
    _on_all_cores({partial(_link, *pair): "" for pair in missing}, silent)


def library(recipe: Recipe, platform: Platform) -> Path:
    """The library's file in the cache, made first if need be."""
    while not (path := stored.find("libraries", recipe.key(platform))):
        make_libraries([recipe], [platform])
    return path
