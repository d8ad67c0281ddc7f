"""Lets a slave class run outside an archive too, in a test or a notebook."""

from aetherion_core.fmi.library import Library
from aetherion_core.fmi.python_slave.base import Slave


class CachedSlave(Slave):
    def load_library(self) -> Library:
        # An archive overrides this method, and does not carry the build code.
        from aetherion_core.fmi.model import Model

        return Model(self.blueprint).load()
