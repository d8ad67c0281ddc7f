"""An archive, ready to instantiate: one of our standalone ones, or any FMI 2.0 co-simulation FMU."""

import io
import zipfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any

import fmpy

from aetherion_core.cache import cached, digest
from aetherion_core.errors import AetherionError, suggestion
from aetherion_core.fmi.library import Instance, Library
from aetherion_core.host import HOST_FOLDER, SUFFIXES
from aetherion_core.studies import angles

MAX_UNPACKED_BYTES = 2**30
_LARGEST_INTEGER = 2**31 - 1


def match_name(name: str, known: Iterable[str], kind: str) -> str:
    """The known name that `name` is, apart from case and padding."""
    names = list(known)
    matches = [name] if name in names else [n for n in names if n.lower() == name.strip().lower()]
    if len(matches) != 1:
        raise AetherionError(f"Unknown {kind} {name!r}.{suggestion(name, names)}")
    return matches[0]


def given_once[Value](pairs: Iterable[tuple[str, Value]]) -> dict[str, Value]:
    """As a table. Of two values for one name, the first could not take effect."""
    table: dict[str, Value] = {}
    for name, value in pairs:
        if name in table:
            raise AetherionError(f"{name} is given twice.")
        table[name] = value
    return table


class Ports:
    """FMPy's variables by name. Strings are left out, since a study has only numbers."""

    name: str
    variables: dict[str, Any]

    @cached_property
    def periods(self) -> dict[str, float]:
        """A whole turn, for each port that is an angle that wraps."""
        return {name: period for name, v in self.variables.items() if (period := angles.period_of(v))}

    @cached_property
    def changeable(self) -> list[str]:
        """What can be set in flight."""
        tunable = (n for n in self.names("parameter") if self.variables[n].variability == "tunable")
        return [*self.names("input"), *tunable]

    def names(self, *causalities: str) -> list[str]:
        return [name for name, variable in self.variables.items() if variable.causality in causalities]

    def port(self, name: str) -> str:
        return name if name in self.variables else match_name(name, self.variables, f"port of {self.name}:")

    def by_port[Value](self, values: Mapping[str, Value]) -> dict[str, Value]:
        """With the names as the FMU spells them. Two spellings of one port are refused."""
        if values.keys() <= self.variables.keys():
            return dict(values)
        return given_once((self.port(name), value) for name, value in values.items())

    def references(self, names: Iterable[str]) -> list[int]:
        return [self.variables[name].valueReference for name in names]

    def call_type(self, name: str) -> str:
        """As in the names of FMI's functions."""
        return "Integer" if self.variables[name].type == "Enumeration" else self.variables[name].type

    def require_fit(self, name: str, value: float) -> None:
        if self.call_type(name) == "Boolean" and value not in (0, 1):
            raise AetherionError(f"{name} must be true or false, not {value:g}.")
        if self.call_type(name) == "Integer" and (value % 1 or abs(value) > _LARGEST_INTEGER):
            raise AetherionError(f"{name} must be a whole number of 32 bits, not {value:g}.")

    def kind(self, name: str) -> tuple[int, str]:
        """Whose port it is among a rig's members, and its type in FMI's functions."""
        return 0, self.call_type(name)

    def grouped(self, names: Iterable[str]) -> list[str]:
        """So that one call moves many. Reals come first."""
        return sorted(names, key=lambda name: (self.variables[name].type != "Real", self.kind(name)))

    @cached_property
    def _calls(self) -> Callable[[tuple[str, ...]], list[tuple[int, str, list[str], list[int]]]]:
        """To move some ports: for each call, the member, the type, the names and the references."""

        def calls(names: tuple[str, ...]) -> list[tuple[int, str, list[str], list[int]]]:
            groups = ((kind, list(alike)) for kind, alike in groupby(self.grouped(names), self.kind))
            return [(*kind, alike, self.references(alike)) for kind, alike in groups]

        return lru_cache(64)(calls)

    def read(self, members: Sequence[Instance], names: Sequence[str]) -> dict[str, float]:
        found = dict.fromkeys(names, 0.0)
        for member, kind, alike, references in self._calls(tuple(names)):
            found.update(zip(alike, map(float, members[member].get(kind, references)), strict=True))
        return found


def _description(content: bytes) -> Any:
    try:
        description = fmpy.read_model_description(io.BytesIO(content), validate=False)
    except KeyError:
        raise
    except Exception as error:  # FMPy has no exception of its own
        raise AetherionError(f"The FMU's modelDescription.xml cannot be read: {error}") from None
    if not description.fmiVersion.startswith("2.") or description.coSimulation is None:
        kind = "co-simulation" if description.coSimulation else "model exchange"
        raise AetherionError(
            f"{description.modelName} is for FMI {description.fmiVersion} {kind}. "
            "Export it for FMI 2.0 co-simulation."
        )
    for variable in description.modelVariables:
        variable.unit = variable.unit or getattr(variable.declaredType, "unit", None)
    return description


class Fmu(Ports):
    def __init__(self, content: bytes, library: Library | None = None) -> None:
        self.content, archive = content, zipfile.ZipFile(io.BytesIO(content))
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise AetherionError(f"The FMU unpacks to over the limit of {MAX_UNPACKED_BYTES // 2**20} MiB.")
        description = _description(content)
        self.name, self.experiment, self._guid = (
            description.modelName,
            description.defaultExperiment,
            description.guid,
        )
        self.variables = {
            v.name: v for v in description.modelVariables if v.type != "String" and v.name != "time"
        }
        self.has_checkpoints = bool(description.coSimulation.canSerializeFMUstate)
        self._is_python = "resources/slavemodule.txt" in archive.namelist()
        self.is_foreign = self._is_python or not (description.generationTool or "").startswith(
            "aetherion-fmu"
        )
        self._binary = (
            f"binaries/{HOST_FOLDER}/{description.coSimulation.modelIdentifier}{SUFFIXES[HOST_FOLDER]}"
        )
        if self._binary not in archive.namelist():
            remedy = "Export it for this platform" if self.is_foreign else "Build it with --platform all"
            raise AetherionError(f"{self.name} has no binary for {HOST_FOLDER}. {remedy}.")
        if not self.is_foreign:
            path = cached("unpacked", self.digest, lambda: archive.read(self._binary), SUFFIXES[HOST_FOLDER])
            self._library = library or Library(path, description.guid)

    def __reduce__(self) -> tuple[Any, ...]:
        return opened, (self.content,)  # other processes get the archive itself

    @cached_property
    def digest(self) -> str:
        return digest([self.content])

    def deck_digest(self) -> str:
        """All that a sweep of format 1 knows of its FMU."""
        archive = zipfile.ZipFile(io.BytesIO(self.content))
        return digest(
            archive.read(name) for name in sorted(archive.namelist()) if name.startswith("resources/")
        )

    def unpack(self, parent: Path) -> None:
        """A foreign FMU needs this before it is instantiated."""
        self._folder = parent / self.digest
        if self.is_foreign and not self._folder.exists():
            zipfile.ZipFile(io.BytesIO(self.content)).extractall(self._folder)

    def instantiate(self) -> Instance:
        if not self.is_foreign:
            return Instance(self._library)  # no deck is unpacked, so none can have been edited
        from aetherion_core.fmi.foreign import ForeignInstance  # slow to import

        return ForeignInstance(
            self._folder / self._binary, self._guid, self._folder / "resources", self._is_python
        )

    def get(self, instance: Instance, names: list[str]) -> dict[str, float]:
        return self.read([instance], names)

    def set(self, instance: Instance, values: Mapping[str, float]) -> None:
        given = self.by_port(values)
        for _, kind, names, references in self._calls(tuple(given)):
            for name in names if kind != "Real" else ():
                self.require_fit(name, given[name])
            instance.set(kind, references, [given[name] for name in names])

    def initialise(self, instance: Instance, values: Mapping[str, float], time_s: float = 0.0) -> None:
        given = self.by_port(values)
        inputs = {name: given.pop(name) for name in list(given) if self.variables[name].causality == "input"}
        self.set(instance, given)
        instance.set_up(time_s)
        instance.call("EnterInitializationMode")
        self.set(instance, inputs)
        instance.call("ExitInitializationMode")
        self.set(instance, inputs)  # ours take an input at its default for untouched, and have replaced it

    def start(self, values: Mapping[str, float]) -> Instance:
        """An instance that has been given the values, and initialised at t = 0."""
        instance = self.instantiate()
        self.initialise(instance, values)
        return instance


@lru_cache(maxsize=16)
def opened(content: bytes) -> Fmu:
    return Fmu(content)
