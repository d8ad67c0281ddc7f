"""Files that are slow to make. Each is named for its content, which is checked whenever it is asked for."""

import hashlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from aetherion_core.files import cache_folder, write_whole


def digest(parts: Iterable[bytes | str]) -> str:
    """Sweeps' journals store these, so the recipe must never change."""
    whole = hashlib.sha256()
    for part in parts:
        whole.update(hashlib.sha256(part.encode() if isinstance(part, str) else part).digest())
    return whole.hexdigest()[:32]


def find(kind: str, key: str) -> Path | None:
    """The entry's file, unless it is missing or damaged."""
    for path in sorted((cache_folder(kind) / key).glob("[!.]*")):
        with suppress(OSError):
            if digest([path.read_bytes()]) == path.stem:
                return path
            path.unlink()
    return None


def keep(kind: str, key: str, content: bytes, suffix: str = "") -> Path:
    path = cache_folder(kind) / key / (digest([content]) + suffix)
    write_whole(path, content)
    return path


def cached(kind: str, key: str, make: Callable[[], bytes], suffix: str = "") -> Path:
    """The entry's file, made first if need be. `key` must cover all that `make` depends on."""
    return find(kind, key) or keep(kind, key, make(), suffix)
