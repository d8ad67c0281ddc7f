"""Lets a slave class run outside an archive too, in a test or a notebook."""

from aetherion_core.slave.base import Slave
from aetherion_core.slave.binding import Library


class CachedSlave(Slave):
    def load_library(self) -> Library:
        # An archive overrides this method, and does not carry the build code.
        from aetherion_core.export.model import Model

        return Model(self.blueprint).load()
