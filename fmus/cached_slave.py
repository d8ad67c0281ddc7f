"""Makes a slave class from a list of parts, and lets it run outside an archive too.

An archive carries these classes but not the build's code, so they import that only where they use it.
"""

from collections.abc import Callable
from os import PathLike
from typing import TYPE_CHECKING, ClassVar

from aetherion_core.fmi.library import Library
from aetherion_core.fmi.ports import Blueprint
from aetherion_core.fmi.python_slave.base import Slave

if TYPE_CHECKING:
    from aetherion_core.modelling import System


class CachedSlave(Slave):
    deck_files: ClassVar[tuple[str, ...]]
    compose: ClassVar[Callable[..., "System"]]  # from those decks
    has_checkpoints: ClassVar[bool] = True

    @classmethod
    def system(cls, decks: str | PathLike[str] | None = None) -> "System":
        """A new copy of this FMU's parts, to wire your own components to.

        Args:
            decks: A folder to take the decks from, in place of ours.
        """
        from aetherion_core.assembly.built_in import system_of

        return system_of(cls, decks)

    def load_model(self) -> tuple[Library, Blueprint]:
        from aetherion_core.assembly.built_in import model_of_slave

        model = model_of_slave(type(self))
        return model.load(), model.blueprint
