"""A standalone archive, ready to instantiate."""

import io
import zipfile
from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache
from typing import Any, TypeVar

import fmpy

from aetherion_core.cache import cached, digest
from aetherion_core.errors import AetherionError, suggestion
from aetherion_core.fmi.library import Instance, Library
from aetherion_core.host import HOST_FOLDER, SUFFIXES
from aetherion_core.studies import angles

MAX_UNPACKED_BYTES = 2**30

_Value = TypeVar("_Value")


def match_name(name: str, known: Iterable[str], kind: str) -> str:
    """The known name that `name` is, apart from case and padding."""
    names = list(known)
    matches = [name] if name in names else [n for n in names if n.lower() == name.strip().lower()]
    if len(matches) != 1:
        raise AetherionError(f"Unknown {kind} {name!r}.{suggestion(name, names)}")
    return matches[0]


def given_once(pairs: Iterable[tuple[str, _Value]]) -> dict[str, _Value]:
    """As a table. Of two values for one name, the first could not take effect."""
    table: dict[str, _Value] = {}
    for name, value in pairs:
        if name in table:
            raise AetherionError(f"{name} is given twice.")
        table[name] = value
    return table


class Fmu:
    def __init__(self, content: bytes, library: Library | None = None) -> None:
        self.content = content
        archive = zipfile.ZipFile(io.BytesIO(content))
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise AetherionError(f"The FMU unpacks to over the limit of {MAX_UNPACKED_BYTES // 2**20} MiB.")
        description = fmpy.read_model_description(io.BytesIO(content), validate=False)
        self.name, self.experiment = description.modelName, description.defaultExperiment
        is_ours = (description.generationTool or "").startswith("aetherion-fmu")
        if not is_ours or "resources/slavemodule.txt" in archive.namelist():
            raise AetherionError(
                f"{self.name} is not a standalone FMU from `aetherion build`. Run it with FMPy."
            )
        binary = f"binaries/{HOST_FOLDER}/{self.name}{SUFFIXES[HOST_FOLDER]}"
        if binary not in archive.namelist():
            raise AetherionError(
                f"{self.name} has no binary for {HOST_FOLDER}. Build it with --platform all."
            )
        path = cached("unpacked", self.digest, lambda: archive.read(binary), SUFFIXES[HOST_FOLDER])
        self._library = library or Library(path, description.guid)
        self.variables: dict[str, Any] = {variable.name: variable for variable in description.modelVariables}

    def __reduce__(self) -> tuple[Any, ...]:
        return opened, (self.content,)  # a cluster's workers get the archive itself

    @cached_property
    def digest(self) -> str:
        return digest([self.content])

    @cached_property
    def periods(self) -> dict[str, float]:
        """A whole turn, for each port that is an angle that wraps."""
        return {name: period for name, v in self.variables.items() if (period := angles.period_of(v))}

    @cached_property
    def changeable(self) -> list[str]:
        """What can be set in flight."""
        return [n for n, v in self.variables.items() if v.causality == "input" or v.variability == "tunable"]

    def deck_digest(self) -> str:
        """All that a sweep of format 1 knows of its FMU."""
        archive = zipfile.ZipFile(io.BytesIO(self.content))
        return digest(
            archive.read(name) for name in sorted(archive.namelist()) if name.startswith("resources/")
        )

    def names(self, *causalities: str) -> list[str]:
        return [name for name, variable in self.variables.items() if variable.causality in causalities]

    def port(self, name: str) -> str:
        return name if name in self.variables else match_name(name, self.variables, f"port of {self.name}:")

    def by_port(self, values: Mapping[str, _Value]) -> dict[str, _Value]:
        """With the names as the FMU spells them. Two spellings of one port are refused."""
        return given_once((self.port(name), value) for name, value in values.items())

    def references(self, names: Iterable[str]) -> list[int]:
        return [self.variables[name].valueReference for name in names]

    def instantiate(self) -> Instance:
        return Instance(self._library)  # no deck is unpacked, so none can have been edited

    def set(self, instance: Instance, values: Mapping[str, float]) -> None:
        given = self.by_port(values)
        for kind in dict.fromkeys(self.variables[name].type for name in given):
            names = [name for name in given if self.variables[name].type == kind]
            for name in names if kind == "Boolean" else ():
                if given[name] not in (0, 1):
                    raise AetherionError(f"{name} must be true or false, not {given[name]:g}.")
            instance.set(kind, self.references(names), [given[name] for name in names])

    def get(self, instance: Instance, names: list[str]) -> dict[str, float]:
        return dict(zip(names, instance.get_reals(self.references(names)), strict=True))

    def start(self, values: Mapping[str, float]) -> Instance:
        """An instance that has been given the values, and initialised at t = 0."""
        instance = self.instantiate()
        self.set(instance, values)
        instance.call("EnterInitializationMode")
        instance.call("ExitInitializationMode")
        # The FMU takes an input at its default for untouched, and has replaced it by the trim's.
        self.set(
            instance, {n: v for n, v in values.items() if self.variables[self.port(n)].causality == "input"}
        )
        return instance


@lru_cache(maxsize=16)
def opened(content: bytes) -> Fmu:
    return Fmu(content)
