"""A system with all that the build derives from its wires."""

import traceback
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from aetherion_core.assembly.bound_fields import run_in_python
from aetherion_core.assembly.diagram import Diagram
from aetherion_core.assembly.layout import Layout
from aetherion_core.assembly.messages import Messages
from aetherion_core.assembly.netlist import Netlist, Word
from aetherion_core.assembly.plant import Plant
from aetherion_core.assembly.ports import Located, Ports
from aetherion_core.assembly.rewriter import Rewriter
from aetherion_core.assembly.script import FIRST_LAW, Dispatch
from aetherion_core.assembly.tables import kernel_tables
from aetherion_core.assembly.trimming import seeds
from aetherion_core.compiled import Buffer, Record, blank, words_of
from aetherion_core.compiler.unit import Unit, unit_of
from aetherion_core.errors import AetherionError
from aetherion_core.kernel.faults import OK
from aetherion_core.modelling import Finished, System
from aetherion_core.modelling.fields import INPUT, PARAMETER
from aetherion_core.modelling.places import ModelError, Place, is_ours, is_users_file


class NoDefaultTrim(AetherionError):
    """The start values are no flight that the vehicle can hold."""


def blamed_on_user(error: BaseException, fallback: Place | None = None) -> BaseException:
    """An exception from a user's Python as a message with the innermost line that is theirs."""
    place = fallback
    for frame, line in traceback.walk_tb(error.__traceback__):
        if is_users_file(frame.f_code.co_filename) and not is_ours(frame.f_globals.get("__name__")):
            place = Place(frame.f_code.co_filename, line)
    if isinstance(error, SyntaxError) and error.filename:
        return ModelError(Place(error.filename, error.lineno or 1), f"SyntaxError: {error.msg}")
    if isinstance(error, ModelError) or place is None:
        return error
    return ModelError(
        place, str(error) if isinstance(error, AetherionError) else f"{type(error).__name__}: {error}"
    )


class Assembly:
    def __init__(self, system: System) -> None:
        self.system, self.netlist, self.messages = system, Netlist(system), Messages()
        self.layout = Layout(Diagram(self.netlist))
        self._seeds = dict(seeds(self.layout.diagram))
        self._check_defaults()
        self._rewriter = Rewriter(self.layout, self.messages)
        self._dispatch = Dispatch(self._rewriter, self.run_law)
        self.plant = Plant(self._dispatch)
        self.entries = self.plant.entries()

    def _check_defaults(self) -> None:
        netlist = self.netlist
        for word in netlist.words(INPUT, PARAMETER):
            default, (lowest, highest), name = (
                netlist.default(word),
                netlist.limits(word),
                netlist.label(word),
            )
            if word in netlist.drivers:
                continue
            if default is None and not (word in self._seeds or self.system.is_alone):
                part = netlist.parts[word.part]
                raise ModelError(
                    netlist.place(word),
                    f"the input {name} is not wired. Give it a wire, "
                    f"as in {part.class_name}({word.field}=...), or a default, "
                    "which makes it an input of the FMU.",
                )
            is_whole = netlist.field(word).options.get("whole")
            if default is not None and not (lowest <= default <= highest and not (is_whole and default % 1)):
                rule = f"{'a whole number ' if is_whole else ''}from {lowest:g} to {highest:g}"
                raise ModelError(netlist.place(word), f"{name} cannot be {default:g}: it must be {rule}.")

    def run_law(self, number: int, words: Buffer) -> int:
        method = self._dispatch.laws[number - FIRST_LAW]
        try:
            run_in_python(self.layout, method, words)
        except Finished:
            raise
        except Exception as error:
            raise blamed_on_user(error, method.place) from error
        return OK

    def trimmed(self, changes: Mapping[str, float]) -> Record:
        """A record after the trim, which runs here as plain Python. `changes` are values for ports."""
        layout = self.layout
        fields: Any = layout.dtype.fields
        record = blank(np.dtype(fields | {"end": (np.dtype("f8"), 8 * layout.size)}))
        words = words_of(record)
        words[:-1] = layout.defaults({self.netlist.ports[name]: value for name, value in changes.items()})
        run_method, fault = next(iter(self.entries)), OK
        with np.errstate(all="ignore"):
            for method in layout.diagram.of_kind("prepare"):
                fault = fault or run_method(self._dispatch.numbers[method], words)
            fault = fault or self.plant.trim.function(record)
        if fault:
            raise NoDefaultTrim(self.messages.filled_in(fault, words))
        return record

    @cached_property
    def _starts(self) -> dict[Word, float]:
        """For the inputs that have no default of their own."""
        netlist = self.netlist
        unset = [w for w in netlist.words(INPUT) if w not in netlist.drivers and netlist.default(w) is None]
        starts = dict.fromkeys(unset, 0.0)
        if following := [word for word in unset if word in self._seeds]:
            words = words_of(self.trimmed({}))
            # Rounded, so that the declared values do not depend on the machine that builds.
            starts.update({w: round(float(words[self.layout.slots[self._seeds[w]]]), 9) for w in following})
        return {word: float(np.clip(start, *netlist.limits(word))) for word, start in starts.items()}

    @cached_property
    def ports(self) -> list[Located]:
        return Ports(self.layout, self._starts, self._seeds).all

    def tables(self) -> dict[str, np.ndarray]:
        return kernel_tables(self._dispatch, self.layout.defaults(self._starts), self.ports, self._seeds)

    def plant_unit(self) -> Unit:
        return unit_of(self.system.name, self.entries, {"Record*": self.layout.dtype})

    def law_unit(self) -> Unit | None:
        if not self._dispatch.laws:
            return None
        entries = {self._dispatch.law_entry(): "int64_t, double*"}
        files = {name: path for path, name in self._rewriter.files.items()}
        return unit_of(f"the laws of {self.system.name}", entries, {}, files=files)
