"""A checkpoint on disk: the FMU's serialised state, and what the run around it must remember."""

import base64
import json
import zlib
from dataclasses import asdict, dataclass, field
from pathlib import Path

from aetherion_core.errors import AetherionError
from aetherion_core.files import write_whole

FORMAT, FORMAT_VERSION = "aetherion-run-checkpoint", 2
_STATES = ("state", "controller_state")
MAX_FILE_BYTES = 16 * 2**20


def _checksum(content: object) -> int:
    return zlib.crc32(json.dumps(content, sort_keys=True).encode())


def may_replace(path: Path) -> bool:
    """A checkpoint may have any name, so its content must show that a file is an earlier one."""
    if not path.exists():
        return True
    with path.open("rb") as file:
        start = file.read(200)
    return not start or FORMAT.encode() in start


@dataclass(frozen=True)
class SavedRun:
    model: str
    time_s: float
    parameters: dict[str, float]  # as the scenario gave them
    initial_inputs: dict[str, float]  # what relative commands are added to
    track_ft: float
    state: bytes
    # Version 1 has none of these.
    controller: str = ""
    controller_state: bytes = b""
    findings: dict[str, list[float]] = field(default_factory=dict)  # of the requirements and stops so far

    def write(self, path: Path) -> None:
        content = {**asdict(self), **{key: base64.b64encode(getattr(self, key)).decode() for key in _STATES}}
        document = {"format": FORMAT, "version": FORMAT_VERSION, "crc32": _checksum(content), "run": content}
        text = json.dumps(document, indent=1).encode()
        if len(text) > MAX_FILE_BYTES:
            raise AetherionError(f"it would be over the limit of {MAX_FILE_BYTES // 2**20} MiB")
        write_whole(path, text)

    @classmethod
    def read(cls, path: Path) -> SavedRun:
        refusal = AetherionError(
            f"{path} is not a checkpoint of `aetherion run`, or is truncated or damaged."
        )
        if path.stat().st_size > MAX_FILE_BYTES:
            raise refusal
        try:
            document = json.loads(path.read_bytes())
            kind, version, content = document["format"], document["version"], document["run"]
            is_known = version in range(1, FORMAT_VERSION + 1)
            if is_known and (kind, document["crc32"]) == (FORMAT, _checksum(content)):
                return cls(**{**content, **{key: base64.b64decode(content.get(key, "")) for key in _STATES}})
        except ValueError, KeyError, TypeError, AttributeError, RecursionError:
            raise refusal from None
        if kind == FORMAT and not is_known:
            raise AetherionError(
                f"{path} has format version {version}, and this release reads 1 to {FORMAT_VERSION}."
            )
        raise refusal
