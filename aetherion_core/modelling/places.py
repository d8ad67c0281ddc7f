"""Where in a user's file something was written, for the errors that point there."""

import sys
import sysconfig
from pathlib import Path
from types import FrameType
from typing import NamedTuple

from aetherion_core.errors import AetherionError

_OUR_PACKAGES = ("aetherion_core", "fmus")


class Place(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"

    @property
    def brief(self) -> str:
        """For an FMU's log, which must not give away the folders of the machine that built it."""
        return f"{Path(self.file).name}:{self.line}"


class ModelError(AetherionError):
    """A mistake in a component or its wiring."""

    def __init__(self, place: Place, cause: str) -> None:
        super().__init__(f"{place}: {cause}")
        self.place, self.cause = place, cause

    def __reduce__(self) -> tuple[type, tuple[Place, str]]:
        return type(self), (self.place, self.cause)


def is_ours(module: str | None) -> bool:
    return (module or "").partition(".")[0] in _OUR_PACKAGES


def is_users_file(path: str) -> bool:
    """Neither Python's own nor an installed package's."""
    return not (path.startswith(("<", sysconfig.get_path("stdlib"))) or "-packages" in path)


def caller() -> Place:
    """The innermost line that is running outside this product."""
    frame: FrameType = sys._getframe(1)
    while frame.f_back and is_ours(frame.f_globals.get("__name__")):
        frame = frame.f_back
    return Place(frame.f_code.co_filename, frame.f_lineno)
