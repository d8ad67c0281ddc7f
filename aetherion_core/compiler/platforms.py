"""The platforms that a build can target."""

import platform
from collections.abc import Iterable
from typing import NamedTuple

from aetherion_core.errors import AetherionError, suggestion
from aetherion_core.fmi.library import HOST_FOLDER, SUFFIXES


class Target(NamedTuple):
    llvm: str
    zig: str


class Platform(NamedTuple):
    name: str
    folder: str  # under binaries/ in an archive
    targets: tuple[Target, ...]

    @property
    def suffix(self) -> str:
        return SUFFIXES[self.folder]


PLATFORMS = {
    p.name: p
    for p in (
        Platform("linux64", "linux64", (Target("x86_64-unknown-linux-gnu", "x86_64-linux-gnu.2.17"),)),
        Platform("win64", "win64", (Target("x86_64-w64-windows-gnu", "x86_64-windows-gnu"),)),
        Platform(
            "darwin64",
            "darwin64",
            (
                Target("x86_64-apple-macosx11.0.0", "x86_64-macos.11.0"),
                Target("arm64-apple-macosx11.0.0", "aarch64-macos.11.0"),
            ),
        ),
        # FMI 2.0 has no folder of its own for this one.
        Platform("linux-arm64", "linux64", (Target("aarch64-unknown-linux-gnu", "aarch64-linux-gnu.2.17"),)),
    )
}


def host() -> Platform:
    return PLATFORMS[
        "linux-arm64" if (HOST_FOLDER, platform.machine()) == ("linux64", "aarch64") else HOST_FOLDER
    ]


def resolve(names: Iterable[str]) -> tuple[Platform, ...]:
    groups = {"host": [host().name], "all": list(SUFFIXES), **{name: [name] for name in PLATFORMS}}
    chosen: set[str] = set()
    for name in names:
        if name not in groups:
            raise AetherionError(f"Unknown platform {name!r}.{suggestion(name, groups)}")
        chosen.update(groups[name])
    if {"linux64", "linux-arm64"} <= chosen:
        raise AetherionError("linux64 and linux-arm64 share one folder in an FMU. Build them separately.")
    return tuple(p for p in PLATFORMS.values() if p.name in chosen)
