"""The models of the slave classes. The cache keeps them, since assembling takes longer than a flight."""

import pickle
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aetherion_core import cache
from aetherion_core.compiler import toolchain
from aetherion_core.daveml.document import read_limited
from aetherion_core.errors import AetherionError
from aetherion_core.files import Location
from aetherion_core.fmi.model import Model

if TYPE_CHECKING:
    from aetherion_core.modelling import System

# A wheel carries the decks inside the package; a checkout has them beside it.
_CORE = toolchain.CORE_FOLDER
BUILT_IN_DECKS = _CORE / "resources" if (_CORE / "resources").is_dir() else _CORE.parent / "resources"


def _deck_files(slave: Any, folder: Location | None) -> dict[Path, bytes]:
    """Each is read once, so that an edit during the build cannot get into it."""
    paths = [Path(folder or BUILT_IN_DECKS, name) for name in slave.deck_files]
    for path in (path for path in paths if not path.is_file()):
        raise AetherionError(f"{slave.__name__} needs the deck {path}, which is not there.")
    return {path: read_limited(path) for path in paths}


def _composed(slave: Any, files: dict[Path, bytes]) -> System:
    from aetherion_core.daveml import Deck

    return slave.compose(*(Deck(path, content) for path, content in files.items()))


def system_of(slave: Any, decks: Location | None = None) -> System:
    return _composed(slave, _deck_files(slave, decks))


def model_of_slave(slave: Any, decks: Location | None = None) -> Model:
    files = _deck_files(slave, decks)

    def assembled() -> Model:
        from aetherion_core.assembly.assembled import Assembly
        from aetherion_core.assembly.packing import model_of

        return model_of(Assembly(_composed(slave, files)), slave.has_checkpoints)

    if not slave.compose.__module__.startswith("fmus."):  # a subclass's own parts are not among our sources
        return assembled()
    made_from = (slave.compose.__qualname__, str(slave.has_checkpoints), *slave.deck_files, *files.values())
    key = cache.digest([toolchain.sources_digest(), toolchain.tools_digest(), *made_from])
    return pickle.loads(cache.cached("models", key, lambda: pickle.dumps(assembled())).read_bytes())
