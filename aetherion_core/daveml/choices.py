"""A user's choices of variables: signals that are mapped, and inputs that are held or become ports."""

import math
from collections.abc import Iterable, Mapping, Sequence

from aetherion_core import units
from aetherion_core.daveml import signals
from aetherion_core.daveml.binding import Binding
from aetherion_core.daveml.deck import Deck
from aetherion_core.daveml.definitions import Variable
from aetherion_core.errors import AetherionError, suggestion


class Choices:
    """Checked against the decks. `table` is what a Binding takes."""

    def __init__(
        self, decks: Sequence[Deck], bind: Mapping[str, str | float], inputs: Iterable[str] = ()
    ) -> None:
        self._decks, self._typed = decks, dict[str, str]()
        self.table: dict[str, str | float] = {}
        self.inputs: list[Variable] = []
        for left, choice in bind.items():
            typed = f"--bind {left}={choice}"
            self._add(
                typed, *(self._mapped(left, choice) if isinstance(choice, str) else self._held(left, choice))
            )
        for var_id in inputs:
            self.inputs.append(self._free(f"--input {var_id}", var_id)[0])
            self._add(f"--input {var_id}", signals.own_input(var_id).name, var_id)

    def _add(self, typed: str, key: str, value: str | float) -> None:
        if key in self.table:
            raise AetherionError(f"{self._typed[key]} and {typed} both bind {key}. Drop one.")
        self.table[key], self._typed[key] = value, typed

    def _free(self, typed: str, var_id: str) -> list[Variable]:
        free = [v for deck in self._decks for v in deck.variables.values() if not v.is_computed]
        found = [v for v in free if v.var_id == var_id]
        if not found:
            hint = suggestion(var_id, (v.var_id for v in free))
            raise AetherionError(f"{typed}: no deck has that input or constant.{hint}")
        for v in (v for v in found if units.parse(v.units) != units.parse(found[0].units)):
            cause = f"one deck has it in {found[0].units!r} and another in {v.units!r}"
            raise AetherionError(f"{typed}: {cause}. Give them different varIDs.")
        return found

    def _held(self, var_id: str, value: float) -> tuple[str, float]:
        for v in self._free(f"--bind {var_id}", var_id):
            if not (math.isfinite(value) and v.minimum <= value <= v.maximum):
                raise AetherionError(
                    f"--bind {var_id}={value:g}: it must be finite, and from {v.minimum:g} to {v.maximum:g}."
                )
        return var_id, value

    def _mapped(self, name: str, choice: str) -> tuple[str, str]:
        """The signal's standard name and the varIDs, from either order."""
        known = signals.BY_NAME
        name, choice = (choice, name) if name not in known and choice in known else (name, choice)
        if name not in known:
            raise AetherionError(f"--bind: {name!r} is not a standard signal.{suggestion(name, known)}")
        var_ids = [var_id.strip() for var_id in choice.split(",")]
        variables = {var_id for deck in self._decks for var_id in deck.variables}
        for var_id in (var_id for var_id in var_ids if var_id not in variables):
            raise AetherionError(
                f"--bind {name}: no deck has the varID {var_id!r}.{suggestion(var_id, variables)}"
            )
        if len(set(var_ids)) < len(var_ids):
            raise AetherionError(f"--bind {name}={choice} names a variable twice.")
        if var_ids[1:] and known[name] in signals.RESULTS:
            raise AetherionError(f"--bind {name}={choice}: a deck gives {name}, so it is one variable.")
        return known[name].name, ",".join(var_ids)

    def require_effect(self, bindings: Iterable[Binding]) -> None:
        used = {pair for binding in bindings for pair in binding.used_choices}
        for key, value in self.table.items():
            for var_id in value.split(",") if isinstance(value, str) else [key]:
                if (key, var_id) not in used:
                    raise AetherionError(
                        f"{self._typed[key]} would have no effect: the loads and the mass do not depend "
                        f"on it through {var_id}, or the deck or another option already sets that variable."
                    )
