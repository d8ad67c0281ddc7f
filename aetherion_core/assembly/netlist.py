"""A system's parts, with every wire followed to where its value is kept."""

import math
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from aetherion_core import units
from aetherion_core.components.clock import Clock
from aetherion_core.components.solver import Solver
from aetherion_core.errors import suggestion
from aetherion_core.modelling import Component, System
from aetherion_core.modelling.component import sheet_of
from aetherion_core.modelling.fields import INPUT, MEMORY, PARAMETER, STATE, Field, element
from aetherion_core.modelling.places import ModelError, Place, is_ours
from aetherion_core.modelling.sheet import Wire

_SHORTEST_PERIOD_S = 1e-6


class Word(NamedTuple):
    """One number: an element of a field, or of what a method returns."""

    part: str
    field: str
    at: int = 0


class Part:
    def __init__(self, name: str, component: Component) -> None:
        self.name, self.component, self.sheet = name, component, sheet_of(component)
        self.fields, self.class_name = self.sheet.fields, type(component).__name__
        self.is_users = not is_ours(type(component).__module__)
        # Laws are compiled apart from the plant, which can then be shared.
        self.is_law = self.is_users or self.has("sample")

    def __str__(self) -> str:
        return f"{self.name} ({self.class_name})"

    def has(self, method: str) -> bool:
        return method not in self.fields and callable(getattr(self.component, method, None))

    def words(self, name: str) -> list[Word]:
        return [Word(self.name, name, index) for index in range(self.fields[name].size)]

    def of_kind(self, *kinds: str) -> list[str]:
        return [name for name, field in self.fields.items() if field.kind in kinds]

    @cached_property
    def integrated(self) -> list[str]:
        states = self.of_kind(STATE) if self.has("derivative") else []
        return [name for name in states if not self.fields[name].options.get("discrete")]


def _is_same_unit(first: str, second: str) -> bool:
    a, b = units.parse(first or "nd"), units.parse(second or "nd")
    if a is None or b is None:
        return first == second
    return (a.exponents, a.offset) == (b.exponents, b.offset) and math.isclose(a.factor, b.factor)


class Netlist:
    def __init__(self, system: System) -> None:
        self.system = system
        given = {name: component.among(system.parts) for name, component in system.parts.items()}
        implied: dict[str, Component] = {"clock": Clock()}
        if any(hasattr(component, "derivative") for component in given.values()):
            implied["solver"] = Solver()
        for name, component in implied.items():
            if not isinstance(given.setdefault(name, component), type(component)):
                raise ModelError(system.place, f"a part cannot be named {name!r}. Give it another name.")
        parts = sorted((Part(*pair) for pair in given.items()), key=lambda part: part.is_law)
        self.parts = {part.name: part for part in parts}
        self._listed = {**{name: set() for name in implied if name not in system.parts}, **system.listed}
        self._owners = {id(sheet_of(c)): n for group in (system.parts, given) for n, c in group.items()}

        self.names = {w: system.port_name(w.part, self.field(w), w.at) for w in self.words()}
        self.drivers: dict[Word, Word] = {}
        for word in self.words(INPUT, PARAMETER):
            if driver := self._driver(word):
                self._check_wire(word, driver)
                self.drivers[word] = driver
        self.roots = {word: self._root(word) for word in self.drivers}
        self.ports = self._ports()

    def words(self, *kinds: str) -> Iterator[Word]:
        for part in self.parts.values():
            for name in part.of_kind(*kinds) if kinds else part.fields:
                yield from part.words(name)

    def field(self, word: Word) -> Field[Any]:
        return self.parts[word.part].fields[word.field]

    def root(self, word: Word) -> Word:
        return self.roots.get(word, word)

    def unit(self, word: Word) -> str:
        return element(self.field(word).unit, word.at)

    def path(self, word: Word) -> str:
        return f"{word.part}.{word.field}{self.field(word).suffix(word.at)}"

    def state_name(self, word: Word) -> str:
        """Among the FMU's locals."""
        stored = self.field(word).options.get("stored_as")
        return (
            stored + self.field(word).suffix(word.at)
            if stored and word.field in self.parts[word.part].integrated
            else self.path(word)
        )

    def label(self, word: Word) -> str:
        """What a user would call it."""
        return self.names[word] if self.field(word).options.get("name") else self.path(word)

    def default(self, word: Word) -> Any:
        return self.parts[word.part].sheet.values[word.field][word.at]

    def limits(self, word: Word) -> tuple[float, float]:
        """Those of the word, and of every input that it drives."""
        lowest, highest = zip(
            *(self.field(w).limits for w in (word, *self.driven.get(word, ()))), strict=True
        )
        shortest = [_SHORTEST_PERIOD_S] * any(
            w.field == "period_s" and self.field(w).kind == PARAMETER
            for w in (word, *self.driven.get(word, ()))
        )
        return max(*lowest, *shortest, -math.inf), min(highest)

    def place(self, word: Word) -> Place:
        """Where it was wired, or else declared."""
        part = self.parts[word.part]
        declared = part.fields[word.field].place if part.is_users else part.sheet.place
        return part.sheet.given_at.get((word.field, word.at), declared)

    @cached_property
    def driven(self) -> dict[Word, list[Word]]:
        found: dict[Word, list[Word]] = {}
        for word, root in self.roots.items():
            found.setdefault(root, []).append(word)
        return found

    @cached_property
    def _by_name(self) -> dict[str, list[Word]]:
        found: dict[str, list[Word]] = {}
        for word in sorted(self.words(), key=lambda word: self.field(word).kind != INPUT):  # the last wins
            found.update({name: [word] for name in (self.names[word], self.path(word)) if name})
        for part in self.parts.values():
            found.update({f"{part.name}.{name}": part.words(name) for name in part.fields})
        return found

    def find(self, name: str, wanted_by: Word, is_element: bool = False) -> Word:
        """By a port's name or by part.field: of a vector, the element that matches."""
        found = self._by_name.get(name, [])
        if len(found) != (1 if is_element else self.field(wanted_by).size):
            cause = f"{self.path(wanted_by)} needs {name!r}, which this system does not have in that size."
            raise ModelError(self.place(wanted_by), cause + suggestion(name, self._by_name))
        return found[0 if is_element else wanted_by.at]

    def rest_of(self, state: Word) -> Word | None:
        """What a state rests at."""
        rest = self.field(state).options.get("rests_at")
        if rest is None:
            return None
        if not isinstance(rest, Field) or rest.size != self.field(state).size:
            cause = f"rests_at of {state.field} must be a field of that size, declared above it."
            raise ModelError(self.field(state).place, cause)
        return self.root(Word(state.part, rest.attribute, state.at))

    def switch_of(self, word: Word) -> Word | None:
        """What says whether an Unknown or a Condition counts."""
        switch = self.field(word).options.get("when")
        return self.root(Word(word.part, switch.attribute)) if switch else None

    def _driver(self, word: Word) -> Word | None:
        given, options = self.default(word), self.field(word).options
        if isinstance(given, Wire):
            sheet, name, index = given.end
            if id(sheet) not in self._owners:
                cause = f"{self.label(word)} is wired to a {type(sheet.component).__name__} that is not"
                raise ModelError(self.place(word), f"{cause} in {self.system.name}. Add it to the System.")
            return Word(self._owners[id(sheet)], name, index)
        source, was_given = (
            options.get("source"),
            (word.field, word.at) in self.parts[word.part].sheet.given_at,
        )
        is_optional = self.system.is_alone or (options.get("private") and given is not None)
        if not source or was_given:
            return None
        if not isinstance(source, str):
            return self.find(source[word.at], word, is_element=True)
        if is_optional and self._by_name.get(source, [word])[0][:2] == word[:2]:
            return None
        return self.find(source, word)

    def _check_wire(self, word: Word, driver: Word) -> None:
        ours, theirs = self.unit(word), self.unit(driver)
        if not _is_same_unit(ours, theirs):
            remedy = "Wire it to another port."
            if units.comparable(ours or "nd", theirs or "nd"):
                remedy = "Declare both in one unit, and convert inside the component."
            cause = f"{self.label(word)} is in {ours or 'no unit'}, but {self.label(driver)} is in"
            raise ModelError(self.place(word), f"{cause} {theirs or 'no unit'}. {remedy}")
        if self.field(word).kind == PARAMETER and self.field(driver).kind != PARAMETER:
            cause = f"the parameter {self.label(word)} can share only another parameter. Declare it an Input."
            raise ModelError(self.place(word), cause)

    def _root(self, word: Word) -> Word:
        passed = [word]
        while passed[-1] in self.drivers:
            passed.append(self.drivers[passed[-1]])
            if passed[-1] in passed[:-1]:
                raise ModelError(
                    self.place(word), f"{self.label(word)} is wired to itself. Wire it to an output."
                )
        return passed[-1]

    def _is_port(self, word: Word) -> bool:
        if word in self.drivers or self.field(word).kind == MEMORY:
            return False
        if word.part in self._listed:
            return self.names[word] in self._listed[word.part]
        options = self.field(word).options
        return not options.get("private") and (self.field(word).kind != STATE or "name" in options)

    def _ports(self) -> dict[str, Word]:
        found: dict[str, Word] = {}
        for word in filter(self._is_port, self.words()):
            name = self.names[word]
            if name in found:
                cause = (
                    f"{self.path(found[name])} and {self.path(word)} are both the port {name!r}. Rename one."
                )
                raise ModelError(self.place(word), cause)
            is_taken = name == "time" and self.parts[word.part].is_users  # by every table of results
            if is_taken or not (name.isprintable() and name.strip()):
                raise ModelError(self.place(word), f"{name!r} cannot name a port. Choose another name.")
            if name:
                found[name] = word
        if unknown := set(self.system.port_order) - set(self.names.values()):
            cause = f"no part has the port {min(unknown)!r}.{suggestion(min(unknown), found)}"
            raise ModelError(self.system.place, cause)
        return {name: found[name] for name in (*self.system.port_order, *found) if name in found}


def is_structured(name: str) -> bool:
    """Whether a port's name keeps to FMI's structured convention."""
    plain = name[4:-1] if name.startswith("der(") and name.endswith(")") else name
    return all(re.fullmatch(r"[A-Za-z_]\w*(\[\d+(,\d+)*\])?", piece, re.ASCII) for piece in plain.split("."))
