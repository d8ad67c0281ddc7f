"""The platforms that a build can target."""

from collections.abc import Iterable
from typing import NamedTuple

from aetherion_core.errors import AetherionError, suggestion
from aetherion_core.host import HOST_FOLDER, SUFFIXES


class Target(NamedTuple):
    llvm: str
    zig: str


class Platform(NamedTuple):
    name: str
    folder: str  # under binaries/ in an archive
    targets: tuple[Target, ...]
    more_folders: tuple[str, ...] = ()  # that hold the same library

    @property
    def suffix(self) -> str:
        return SUFFIXES[self.folder]


# FMI 2.0.5, 2.3: linux64, win64 and darwin64 mean x86-64, and other processors take FMI 3.0's names.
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
            (
                "aarch64-darwin",
            ),  # many masters on Apple silicon still look in darwin64, so both are universal
        ),
        Platform(
            "linux-arm64", "aarch64-linux", (Target("aarch64-unknown-linux-gnu", "aarch64-linux-gnu.2.17"),)
        ),
    )
}


def host() -> Platform:
    return next(p for p in PLATFORMS.values() if p.folder == HOST_FOLDER)


def resolve(names: Iterable[str]) -> tuple[Platform, ...]:
    groups = {"host": [host().name], "all": list(PLATFORMS), **{name: [name] for name in PLATFORMS}}
    chosen: set[str] = set()
    for name in names:
        if name not in groups:
            raise AetherionError(f"Unknown platform {name!r}.{suggestion(name, groups)}")
        chosen.update(groups[name])
    return tuple(p for p in PLATFORMS.values() if p.name in chosen)
