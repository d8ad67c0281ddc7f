"""The cache folder, the rule for what may be overwritten, and writes that never leave half a file."""

import errno
import os
import platform
import re
import shutil
import stat
import tempfile
import time
import uuid
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from platformdirs import user_cache_path

from aetherion_core.errors import AetherionError

type Location = str | os.PathLike[str]

# A draft's name says who writes it, so that a later process can tell when its writer was killed.
_DRAFT = re.compile(r"\.[0-9a-f]{32}(?:-(?P<host>[0-9a-f]{8})-(?P<process>\d+))?\.draft")
_LONGEST_WRITE_S = 24 * 3600.0


def cache_folder(name: str) -> Path:
    root = os.environ.get("AETHERION_CACHE") or user_cache_path("aetherion-fmu", appauthor=False)
    folder = Path(root).resolve() / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def require_suffix(path: Location | None, suffixes: tuple[str, ...]) -> None:
    """A file is replaced only by one of its own kind."""
    if path is not None and Path(path).suffix.lower() not in suffixes:
        raise AetherionError(f"Cannot write {path}: give a file name that ends in {' or '.join(suffixes)}.")


def _replaceable(path: Location) -> Path:
    """The file that a write to `path` replaces: a link stays, and leads to the new content."""
    target = Path(os.path.realpath(path))
    with suppress(FileNotFoundError):
        mode = target.stat().st_mode
        if not stat.S_ISREG(mode):
            raise AetherionError(f"Cannot write {path}: it is a folder or a device. Name a file.")
        if not mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH):  # the system would let root write it
            raise AetherionError(f"Cannot write {path}: it is read-only. Name another file.")
        target.open("rb+").close()  # fails for another user's file, and on Windows for one that is open
    return target


def _is_same_file(first: Path, second: Path) -> bool:
    return first.exists() and second.exists() and first.samefile(second)


def require_writable(outputs: Iterable[Location | None], inputs: Iterable[Location | None] = ()) -> None:
    """Call this before the work. An output may replace no input, no other output and no protected file."""
    read, taken = [Path(path) for path in inputs if path], set()
    for path in filter(None, outputs):
        try:
            target = _replaceable(path)
            tempfile.TemporaryFile(dir=next(filter(Path.exists, target.parents))).close()
        except OSError as error:
            raise AetherionError(f"Cannot write {path}: {_reason(error)}.") from None
        if any(_is_same_file(target, other) for other in read):
            raise AetherionError(f"Cannot write {path}: it is an input of this work. Name another file.")
        if str(target).casefold() in taken:  # most Windows and Mac disks ignore case
            raise AetherionError(f"Cannot write two results to {path}. Give each its own file.")
        taken.add(str(target).casefold())


def _reason(error: OSError) -> str:
    reason = os.strerror(error.errno) if error.errno else str(error)
    return f"{reason}, or it is open in another program" if error.errno == errno.EACCES else reason


def _host() -> str:
    return f"{zlib.crc32(platform.node().encode()):08x}"


def _remove_abandoned_drafts(folder: Path) -> None:
    for draft in folder.glob(".*.draft"):
        if writer := _DRAFT.fullmatch(draft.name):
            import psutil  # slow to import

            with suppress(OSError):  # another process was quicker, or it is another user's
                has_died = writer["host"] == _host() and not psutil.pid_exists(int(writer["process"]))
                if has_died or time.time() - draft.stat().st_mtime > _LONGEST_WRITE_S:
                    draft.unlink()


def _put_in_place(draft: Path, target: Path) -> None:
    with draft.open("rb+") as written:
        os.fsync(written.fileno())
    with suppress(OSError):  # the file is new, or the disk has no permissions
        shutil.copymode(target, draft)
    try:
        draft.replace(target)
    except PermissionError as error:  # on Windows, a program has opened the file since it was checked
        spare = draft.rename(target.with_stem(f"{target.stem}-{draft.name[1:7]}"))
        raise AetherionError(f"Cannot replace {target}: {_reason(error)}. Wrote {spare} instead.") from None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft beside `path`, which takes its place only if the block succeeds."""
    try:
        target = _replaceable(path)
        target.parent.mkdir(parents=True, exist_ok=True)
        _remove_abandoned_drafts(target.parent)
        draft = target.with_name(f".{uuid.uuid4().hex}-{_host()}-{os.getpid()}.draft")
        try:
            yield draft
            _put_in_place(draft, target)
        finally:
            with suppress(OSError):
                draft.unlink()
    except OSError as error:  # which would name the draft, or no file at all
        raise OSError(error.errno, _reason(error), str(path)) from None


def write_whole(path: Path, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)
