"""A standalone archive, unpacked in the cache and ready to instantiate."""

import hashlib
import io
import logging
import tempfile
import zipfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any, TypeVar

import fmpy

import fmus
from aetherion_core.builds.release import compile_all
from aetherion_core.compiler import platforms
from aetherion_core.errors import AetherionError, suggestion
from aetherion_core.files import cache_folder, write_whole
from aetherion_core.fmi import archive
from aetherion_core.fmi.library import HOST_FOLDER, SUFFIXES, Instance, Library
from aetherion_core.fmi.model import Model
from aetherion_core.studies import angles

BUILT_IN = {slave.blueprint.name: slave.blueprint for slave in fmus.SLAVES}
MAX_UNPACKED_BYTES = 2**30

_Value = TypeVar("_Value")
_log = logging.getLogger("aetherion")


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


def is_archive(model: str | Path) -> bool:
    """Whether a model is given by its path, and not by the name of one of ours."""
    return Path(model).suffix.lower() == ".fmu"


def digest(parts: Iterable[bytes]) -> str:
    """Sweeps' journals store these, so the recipe must never change."""
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()[:32]


def _unpack(content: bytes) -> Path:
    folder = cache_folder("unpacked") / digest([content])
    if not folder.exists():
        with (
            tempfile.TemporaryDirectory(dir=folder.parent) as scratch,
            zipfile.ZipFile(io.BytesIO(content)) as file,
        ):
            if sum(member.file_size for member in file.infolist()) > MAX_UNPACKED_BYTES:
                raise AetherionError(
                    f"The FMU unpacks to over the limit of {MAX_UNPACKED_BYTES // 2**20} MiB."
                )
            file.extractall(Path(scratch, "fmu"))
            with suppress(OSError):  # another process was quicker
                Path(scratch, "fmu").rename(folder)
    return folder


class Fmu:
    def __init__(self, content: bytes) -> None:
        self.content = content
        folder = _unpack(content)
        description = fmpy.read_model_description(str(folder), validate=False)
        self.name, self.experiment = description.modelName, description.defaultExperiment
        self._resources = folder / "resources"
        if (
            not (description.generationTool or "").startswith("aetherion-fmu")
            or (self._resources / "slavemodule.txt").exists()
        ):
            raise AetherionError(
                f"{self.name} is not a standalone FMU from `aetherion build`. Run it with FMPy."
            )
        binary = folder / "binaries" / HOST_FOLDER / (self.name + SUFFIXES[HOST_FOLDER])
        if not binary.exists():
            raise AetherionError(
                f"{self.name} has no binary for {HOST_FOLDER}. Build it with --platform all."
            )
        self._library = Library(binary, description.guid)
        self.variables: dict[str, Any] = {variable.name: variable for variable in description.modelVariables}

    def __reduce__(self) -> tuple[Any, ...]:
        return _opened, (self.content,)  # a cluster's workers get the archive itself

    @cached_property
    def digest(self) -> str:
        return digest([self.content])

    @cached_property
    def periods(self) -> dict[str, float]:
        """A whole turn, for each port that is an angle that wraps."""
        return {name: period for name, v in self.variables.items() if (period := angles.period_of(v))}

    def deck_digest(self) -> str:
        """All that a sweep of format 1 knows of its FMU."""
        return digest(path.read_bytes() for path in sorted(self._resources.iterdir()))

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
        return Instance(self._library)  # the decks in the cache are the archive's, so they need no check

    def set(self, instance: Instance, values: Mapping[str, float]) -> None:
        for name, value in self.by_port(values).items():
            variable = self.variables[name]
            if variable.type == "Boolean" and value not in (0, 1):
                raise AetherionError(f"{variable.name} must be true or false, not {value:g}.")
            instance.set(variable.type, [variable.valueReference], [value])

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
def _opened(content: bytes) -> Fmu:
    return Fmu(content)


@cache
def _built_in_model(name: str) -> Model:
    return Model(BUILT_IN[name])


def built_in_archives(names: Iterable[str]) -> list[Path]:
    """The archives' places in the cache, where they are built on first use."""
    models, host = [_built_in_model(name) for name in names], [platforms.host()]
    compile_all(models, host, _log.info)
    paths = [model.folder / f"{model.name}.fmu" for model in models]
    for model, path in zip(models, paths, strict=True):
        if not path.exists():
            write_whole(path, archive.standalone(model, host))
    return paths


def open_fmu(model: str | Path) -> Fmu:
    """`model` is the name of one of ours, or the path of an archive."""
    path = Path(model)
    if not is_archive(model):
        path = built_in_archives([match_name(str(model), BUILT_IN, "model")])[0]
    try:
        return _opened(path.read_bytes())
    except (zipfile.BadZipFile, SyntaxError, FileNotFoundError) as error:
        raise AetherionError(f"Cannot open the FMU {path}: {getattr(error, 'strerror', error)}") from None
