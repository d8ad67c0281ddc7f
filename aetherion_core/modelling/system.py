"""Components that are built into one FMU."""

import inspect
import math
from collections.abc import Iterator, Sequence
from typing import Any

from aetherion_core.errors import suggestion
from aetherion_core.modelling.component import Component, default_name, sheet_of
from aetherion_core.modelling.fields import INPUT, PARAMETER, Field, element
from aetherion_core.modelling.places import ModelError, caller
from aetherion_core.modelling.sheet import Sheet, Wire


class System:
    """Parts, and the wires between them. `system["port"]` is a wire from a port, and `= wire` drives one.

    Args:
        name: The FMU's name.
        parts: Components, and other systems, whose parts and ports this one takes over.
        description: One line for the FMU's description.
        ports: The order of the ports. Fields of this call's components that it leaves out are no ports.
        step_s: The default experiment's step. By default an inner system's, or the shortest sample period.
        stop_time_s: The default experiment's length.
        named: More components, under names of your choice. A field's port is `name.field`.
    """

    def __init__(
        self,
        name: str,
        /,
        *parts: Component | System,
        description: str = "",
        ports: Sequence[str] | None = None,
        step_s: float | None = None,
        stop_time_s: float | None = None,
        **named: Component,
    ) -> None:
        self.name, self.description, self.place = name, description or name, caller()
        if not isinstance(name, str):
            raise ModelError(self.place, "a System's name comes first, as in System('Name', part, ...).")
        if not all(0.0 < value < math.inf for value in (step_s, stop_time_s) if value is not None):
            raise ModelError(self.place, "step_s and stop_time_s must be positive.")
        self.inner = [part for part in parts if isinstance(part, System)]
        self.step_s: float | None = step_s or next((s.step_s for s in self.inner), None)
        self.stop_time_s: float | None = stop_time_s or next((s.stop_time_s for s in self.inner), None)
        self.port_order: list[str] = [*(ports or ()), *(port for s in self.inner for port in s.port_order)]
        self.listed: dict[str, set[str]] = {}  # for each part that was given with `ports`
        self.parts: dict[str, Component] = {}
        self.is_alone = False
        for system in self.inner:
            self.listed.update(system.listed)
            for part_name, component in system.parts.items():
                self._add(part_name, component)
        loose = [("", part) for part in parts if not isinstance(part, System)]
        for part_name, component in (*loose, *named.items()):
            part_name = self._add(part_name, component)
            if ports is not None:
                self.listed[part_name] = set(ports)

    @classmethod
    def of(cls, component: Component, name: str = "") -> System:
        """One component as an FMU, whose ports have the names of its fields. Unwired inputs start at 0.

        Args:
            component: The only part.
            name: The FMU's name. By default the class's.
        """
        summary = inspect.cleandoc(type(component).__doc__ or "").partition("\n")[0]
        system = cls(name or type(component).__name__, component, description=summary)
        system.is_alone = True
        return system

    def _add(self, name: str, component: Any) -> str:
        if not isinstance(component, Component):
            hint = f" Write {component.__name__}()." if isinstance(component, type) else ""
            raise ModelError(self.place, f"a part must be a Component, and not {component!r}.{hint}")
        name = name or default_name(component)
        if name in self.parts or any(other is component for other in self.parts.values()):
            cause = "Give each instance once, under a name of its own: System(..., left=a, right=b)."
            raise ModelError(self.place, f"the part {name!r} is there twice. {cause}")
        self.parts[name] = component
        return name

    def port_name(self, part: str, field: Field[Any], index: int) -> str:
        """The name that an element has if it is a port, or nothing if it never is."""
        given = field.options.get("name")
        if isinstance(given, tuple):
            return element(given, index)
        if not given and field.options.get("private"):
            return ""
        return (given or (field.attribute if self.is_alone else f"{part}.{field.attribute}")) + field.suffix(
            index
        )

    def _ends(self) -> Iterator[tuple[str, Sheet, str, int]]:
        for part, component in self.parts.items():
            sheet = sheet_of(component)
            for name, field in sheet.fields.items():
                for index in range(field.size):
                    if port := self.port_name(part, field, index):
                        yield port, sheet, name, index

    def port_names(self) -> set[str]:
        """Of every field that can be a port."""
        return {end[0] for end in self._ends()}

    def _find(self, port: str, to_drive: bool) -> tuple[Sheet, str, int]:
        ends = list(self._ends())
        found = [end[1:] for end in ends if end[0] == port]
        if not found:
            cause = f"{self.name} has no port {port!r}.{suggestion(port, (end[0] for end in ends))}"
            raise ModelError(caller(), cause)
        return max(found, key=lambda end: (end[0].fields[end[1]].kind in (INPUT, PARAMETER)) == to_drive)

    def __getitem__(self, port: str) -> Wire:
        sheet, name, index = self._find(port, to_drive=False)
        return sheet.wire(name, index)

    def __setitem__(self, port: str, value: float) -> None:
        sheet, name, index = self._find(port, to_drive=True)
        sheet.give_element(name, index, value)
