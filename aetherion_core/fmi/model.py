"""All that an archive is made from: the ports, the decks, and the recipe for the library."""

import re
import uuid
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from aetherion_core.compiler import platforms, toolchain
from aetherion_core.compiler.platforms import Platform
from aetherion_core.compiler.toolchain import Recipe, Report, silent
from aetherion_core.errors import AetherionError
from aetherion_core.fmi.library import Library
from aetherion_core.fmi.ports import Blueprint, Port


def guid_of(digest: str) -> str:
    return f"{{{uuid.UUID(digest)}}}"


def require_identifier(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,99}", name):
        raise AetherionError(
            f"{name!r} cannot name an FMU: use letters, digits and _, and start with a letter."
        )


@dataclass(frozen=True)
class Model:
    blueprint: Blueprint
    key: str
    decks: Mapping[str, bytes]  # by their names under resources/
    recipe: Recipe

    @property
    def name(self) -> str:
        return self.blueprint.name

    @property
    def ports(self) -> tuple[Port, ...]:
        return self.blueprint.ports

    @property
    def guid(self) -> str:
        return guid_of(self.key)

    def library_path(self, platform: Platform) -> Path:
        """In the cache, where it is compiled first if need be."""
        return toolchain.library(self.recipe, platform)

    def load(self) -> Library:
        return Library(self.library_path(platforms.host()), self.guid)


def compile_all(models: Iterable[Model], targets: Sequence[Platform], report: Report = silent) -> None:
    """Compile what the cache lacks, on all cores."""
    toolchain.make_libraries([model.recipe for model in models], targets, report)
