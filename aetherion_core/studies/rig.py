"""What a scenario flies: a model, and perhaps a controller that is wired to it."""

import copy
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import NamedTuple

from aetherion_core import units
from aetherion_core.errors import AetherionError, suggestion
from aetherion_core.studies.fmu import Fmu, Ports, given_once

MODEL, CONTROLLER = range(2)
PREFIXES = ("model.", "controller.")  # the second is part of a port's name; the first only settles a doubt


class Wire(NamedTuple):
    source: str
    target: str
    factor: float
    offset: float


class Rig(Ports):
    """The controller's ports are named `controller.NAME`. Where the model has no NAME, that will do."""

    def __init__(self, model: Fmu, controller: Fmu | None, wiring: tuple[tuple[str, str], ...]) -> None:
        self.members, self._wiring = [model, *filter(None, [controller])], wiring
        self.name, self.variables, self._own_names = model.name, dict(model.variables), dict[str, str]()
        for name, variable in controller.variables.items() if controller else ():
            renamed = self.variables[PREFIXES[CONTROLLER] + name] = copy.copy(variable)
            renamed.name, self._own_names[PREFIXES[CONTROLLER] + name] = PREFIXES[CONTROLLER] + name, name
        if wiring and not controller:
            raise AetherionError("[wiring] cannot take effect: the scenario names no controller.")
        wires = sorted(self._find_wires(), key=lambda wire: (self.kind(wire.source), self.kind(wire.target)))
        self.wires = tuple(
            [w for w in wires if self.kind(w.source)[0] == member] for member in (MODEL, CONTROLLER)
        )
        self.wired = {wire.target: wire.source for wire in wires}
        if controller and not self.wires[CONTROLLER]:
            outputs = ", ".join(controller.names("output")[:8]) or "none"
            raise AetherionError(
                f"{controller.name} drives no input of {model.name}. Its outputs are: {outputs}. Name the "
                "wires under [wiring], each as input = output."
            )

    def __reduce__(self) -> tuple[object, ...]:
        return rigged, (self.members[MODEL], self.controller, self._wiring)

    @property
    def controller(self) -> Fmu | None:
        return self.members[CONTROLLER] if self.members[1:] else None

    @cached_property
    def is_foreign(self) -> bool:
        return any(member.is_foreign for member in self.members)

    @cached_property
    def shown(self) -> list[str]:
        """What a result has by default: the outputs and inputs, less the controller's ends of the wires."""
        copies = {
            *(wire.target for wire in self.wires[MODEL]),
            *(wire.source for wire in self.wires[CONTROLLER]),
        }
        return [name for name in self.names("output", "input") if name not in copies]

    def port(self, name: str) -> str:
        try:
            return super().port(name)
        except AetherionError:
            with suppress(AetherionError):
                return super().port(PREFIXES[CONTROLLER] + name.strip())
            raise

    def kind(self, name: str) -> tuple[int, str]:
        return int(name in self._own_names), self.call_type(name)

    def share(self, member: int, values: Mapping[str, float]) -> dict[str, float]:
        """One member's part of the values, by its own names."""
        own = self._own_names
        return {own.get(name, name): value for name, value in values.items() if (name in own) == member}

    def _end(self, name: str, members: Iterable[int], causality: str | None) -> list[str]:
        """The ports that a name in [wiring] may mean."""
        found = []
        for member in members:
            fmu, own = self.members[member], name.strip().removeprefix(PREFIXES[member])
            with suppress(AetherionError):
                if causality in (None, fmu.variables[fmu.port(own)].causality):
                    found.append(PREFIXES[CONTROLLER] * member + fmu.port(own))
        return found

    def _named_wire(self, target: str, source: str) -> tuple[str, str]:
        targets = self._end(target, (MODEL, CONTROLLER), "input")
        if not targets:
            known = (name for member in self.members for name in member.names("input"))
            raise AetherionError(
                f"[wiring] has {target!r}, which is no input. Write input = output."
                + suggestion(target, known)
            )
        pairs = [(t, s) for t in targets for s in self._end(source, [1 - self.kind(t)[0]], None)]
        if len(pairs) > 1:
            raise AetherionError(
                f"[wiring] has {target!r}, which both FMUs have. Put model. or controller. before it."
            )
        if not pairs:
            other = self.members[1 - self.kind(targets[0])[0]]
            hint = suggestion(source, other.names("output"))
            raise AetherionError(
                f"[wiring] drives {target} from {source!r}, which {other.name} does not have.{hint}"
            )
        return pairs[0]

    def _find_wires(self) -> Iterable[Wire]:
        sources = {}
        for member, fmu in enumerate(self.members if self.controller else ()):
            other = self.members[1 - member]
            outputs = set(other.names("output"))
            for name in fmu.names("input"):
                alike = (name, f"out.{name[3:]}" if name.startswith("fb.") else name)
                for source in [candidate for candidate in alike if candidate in outputs][:1]:
                    sources[PREFIXES[CONTROLLER] * member + name] = (
                        PREFIXES[CONTROLLER] * (1 - member) + source
                    )
        sources.update(given_once(self._named_wire(*pair) for pair in self._wiring))
        return [Wire(source, target, *self._conversion(source, target)) for target, source in sources.items()]

    def _conversion(self, source: str, target: str) -> tuple[float, float]:
        """A unit that is missing or unknown is taken on trust."""
        given, wanted = (self.variables[name].unit or "" for name in (source, target))
        if given == wanted or not (given and wanted and units.parse(given) and units.parse(wanted)):
            return 1.0, 0.0
        if not units.comparable(given, wanted):
            raise AetherionError(
                f"{target} is in {wanted}, so {source}, which is in {given}, cannot drive it."
            )
        offset = units.convert(0.0, given, wanted)
        return units.convert(1.0, given, wanted) - offset, offset


@lru_cache(maxsize=16)
def rigged(model: Fmu, controller: Fmu | None = None, wiring: tuple[tuple[str, str], ...] = ()) -> Rig:
    return Rig(model, controller, wiring)
