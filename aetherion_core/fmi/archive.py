"""The two kinds of FMU archive. The same contents always give the same bytes."""

import io
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import files
from pathlib import Path

from aetherion_core.cache import digest
from aetherion_core.compiler import toolchain
from aetherion_core.compiler.platforms import Platform
from aetherion_core.fmi.description import Description, model_description, port_page
from aetherion_core.fmi.model import Model, guid_of
from aetherion_core.fmi.ports import BLUEPRINT_FILE, Blueprint

# pythonfmu publishes its binary for these platforms alone.
PYTHONFMU_BINARIES = {"linux64": "linux64/libpythonfmu-export.so", "win64": "win64/pythonfmu-export.dll"}

_EXTERNAL_DEPENDENCIES = b"""\
This FMU runs only in a process that hosts 64-bit CPython 3.11 or later, such as FMPy or PyFMI.
It carries its own Python code and pythonfmu's, and needs only the standard library.
If it was built from a subclass that imports other packages, such as NumPy, install those in the host.
"""


@dataclass(frozen=True)
class PythonSlave:
    """A slave class, and what it brings beyond the compiled model."""

    module: str
    class_name: str
    blueprint: Blueprint  # with the archive's name, and any ports that the class adds
    sources: Mapping[str, bytes] = field(
        default_factory=dict
    )  # by their paths from the top of the import path
    resources: Mapping[str, bytes] = field(default_factory=dict)


def python_platforms(platforms: Sequence[Platform]) -> list[Platform]:
    return [platform for platform in platforms if platform.name in PYTHONFMU_BINARIES]


def zipped(members: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in sorted(members):
            entry = zipfile.ZipInfo(name)  # dated 1980
            entry.create_system, entry.external_attr = 3, 0o100644 << 16
            archive.writestr(entry, members[name], zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def licence() -> dict[str, bytes]:
    """Our licence, as a member. A wheel carries it inside the package; a checkout has it beside."""
    core = toolchain.CORE_FOLDER
    path = core / "LICENSE" if (core / "LICENSE").is_file() else core.with_name("LICENSE")
    scope = (
        "This licence covers what comes from aetherion-fmu. Other decks and code keep their owners' terms."
    )
    return {"documentation/licenses/license.txt": f"{scope}\n\n{path.read_text(encoding='utf-8')}".encode()}


def _common_members(model: Model, description: Description, is_python: bool) -> dict[str, bytes]:
    return {
        "modelDescription.xml": model_description(description, is_python),
        "documentation/index.html": port_page(description),
        **licence(),
        **{f"resources/{name}": content for name, content in model.decks.items()},
    }


def _libraries(model: Model, platforms: Sequence[Platform], top: str) -> dict[str, bytes]:
    return {
        f"{top}/{folder}/{model.name}{p.suffix}": model.library_path(p).read_bytes()
        for p in platforms
        for folder in (p.folder, *p.more_folders)
    }


def standalone(model: Model, platforms: Sequence[Platform]) -> bytes:
    members = _common_members(model, Description(model.blueprint, model.guid), is_python=False)
    return zipped({**members, **_libraries(model, platforms, "binaries")})


def _shipped_sources() -> dict[str, bytes]:
    core, pythonfmu = toolchain.CORE_FOLDER, toolchain.package_folder("pythonfmu")
    groups = {
        core: [
            core / "__init__.py",
            core / "errors.py",
            core / "host.py",
            *(core / "fmi" / f"{name}.py" for name in ("__init__", "library", "ports")),
            *(core / "fmi" / "python_slave").glob("*.py"),
        ],
        pythonfmu: list(pythonfmu.glob("*.py")),
        core.with_name("fmus"): list(core.with_name("fmus").glob("*.py")),
    }
    sources = {
        path.relative_to(top.parent).as_posix(): path.read_bytes()
        for top, paths in groups.items()
        for path in paths
    }
    return {**sources, "__init__.py": Path(__file__).with_name("loader.py").read_bytes()}


def python_archive(model: Model, slave: PythonSlave, platforms: Sequence[Platform]) -> bytes:
    """The slave class under pythonfmu's binary. It calls the standalone library, which it carries."""
    sources = {**_shipped_sources(), **slave.sources}
    contents = [part for pair in sorted({**sources, **slave.resources}.items()) for part in pair]
    key = digest([model.key, slave.module, slave.class_name, *contents])
    description = Description(slave.blueprint, guid_of(key))
    package, entry = f"aetherion_{key}", f"slave_{key}"
    identity = ascii((slave.module, slave.class_name, slave.blueprint.name, model.guid))
    entry_source = f"import {package}\n\n{package}.enter(globals(), locals(), *{identity})\n"
    binaries = toolchain.package_folder("pythonfmu") / "resources" / "binaries"
    licences = [path for path in files("pythonfmu") or () if path.name.startswith("LICENSE")]
    return zipped(
        {
            **{f"resources/{name}": content for name, content in slave.resources.items()},
            **_common_members(model, description, is_python=True),
            **_libraries(model, platforms, "resources/binaries"),
            **{f"resources/{package}/{name}": content for name, content in sources.items()},
            **{f"documentation/licenses/pythonfmu-{path.name}": path.read_binary() for path in licences},
            **{
                f"binaries/{p.folder}/{slave.blueprint.name}{p.suffix}": (
                    binaries / PYTHONFMU_BINARIES[p.name]
                ).read_bytes()
                for p in platforms
            },
            f"resources/binaries/{BLUEPRINT_FILE}": model.blueprint.to_json(),
            "documentation/externalDependencies.txt": _EXTERNAL_DEPENDENCIES,
            "resources/slavemodule.txt": entry.encode(),
            f"resources/{entry}.py": entry_source.encode(),
        }
    )
