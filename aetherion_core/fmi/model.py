"""A blueprint with its decks, and the compiled libraries that the cache keeps for them."""

import json
import re
import uuid
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path

from aetherion_core.compiler import platforms, toolchain
from aetherion_core.compiler.platforms import Platform
from aetherion_core.daveml.document import read_limited
from aetherion_core.errors import AetherionError
from aetherion_core.files import cache_folder, write_whole
from aetherion_core.fmi.assembly import Assembly, DeckFile
from aetherion_core.fmi.library import Library
from aetherion_core.fmi.ports import Blueprint, Port

# A wheel carries the decks inside the package; a checkout has them beside it.
_CORE = toolchain.CORE_FOLDER
BUILT_IN_DECKS = _CORE / "resources" if (_CORE / "resources").is_dir() else _CORE.parent / "resources"


def guid_of(digest: str) -> str:
    return f"{{{uuid.UUID(digest)}}}"


def require_identifier(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,99}", name):
        raise AetherionError(
            f"{name!r} cannot name an FMU: use letters, digits and _, and start with a letter."
        )


class Model:
    def __init__(self, blueprint: Blueprint, deck_folder: Path | None = None) -> None:
        require_identifier(blueprint.name)
        self.blueprint, self.name = blueprint, blueprint.name
        self.decks: dict[str, DeckFile] = {}  # by role
        for role, name in blueprint.decks.items():
            path = (deck_folder or BUILT_IN_DECKS) / name
            if not path.is_file():
                raise AetherionError(f"{self.name} needs the deck {path}, which is not there.")
            is_name_taken = any(
                other.name == path.name and other.path != path for other in self.decks.values()
            )
            self.decks[role] = DeckFile(
                path, f"{role}_{path.name}" if is_name_taken else path.name, read_limited(path)
            )
        portable = replace(blueprint, decks={role: deck.name for role, deck in self.decks.items()})
        contents = (deck.content for deck in self.decks.values())
        # Checkpoints name their build by this, since the compiler's version changes no result.
        self._build = toolchain.digest([toolchain.sources_digest(), repr(portable), *contents])
        self.key = toolchain.digest([self._build, toolchain.tools_digest()])
        self.guid = guid_of(self.key)
        self.folder = cache_folder("models") / f"{self.name}-{self.key}"

    def missing(self, wanted: Sequence[Platform]) -> list[Platform]:
        return [platform for platform in wanted if not self.library_path(platform).exists()]

    def library_path(self, platform: Platform) -> Path:
        return toolchain.library_path(self.folder, platform)

    @cached_property
    def _assembly(self) -> Assembly:
        return Assembly(self.blueprint, self.decks, self._build)

    @cached_property
    def ports(self) -> tuple[Port, ...]:
        """With the start values and dependencies that come from the decks. A bad deck is refused here."""
        path = self.folder / "ports.json"
        if not path.exists():
            write_whole(path, json.dumps([asdict(port) for port in self._assembly.vehicle.ports]).encode())
        return tuple(
            Port(**{**row, "depends_on": tuple(row["depends_on"])}) for row in json.loads(path.read_bytes())
        )

    def compile(self, wanted: Sequence[Platform]) -> None:
        if missing := self.missing(wanted):
            header = self._assembly.header(self.guid).encode()
            c_files = {"model.h": header, "fmi2.c": Path(__file__).with_name("fmi2.c").read_bytes()}
            toolchain.make_libraries(self.folder, self._assembly.job, missing, c_files)

    def load(self) -> Library:
        """The host's library, compiled first if the cache does not have it."""
        self.compile([platforms.host()])
        return Library(self.library_path(platforms.host()), self.guid)
