"""A system's table of faults: the kernel's, then those of its parts."""

import re
from collections.abc import Sequence

from aetherion_core.kernel import faults
from aetherion_core.kernel.record import HEAD_SLOTS

NOW = f"{{word {HEAD_SLOTS['now.time_s']}}}"
_VALUES = HEAD_SLOTS["session.fault_values"]


def as_text(text: str) -> str:
    """So that a brace in a user's text is no placeholder."""
    return text.replace("{", "{{")


class Messages:
    def __init__(self) -> None:
        self._numbers = {message: number for number, message in enumerate(faults.MESSAGES)}

    @property
    def texts(self) -> list[str]:
        return list(self._numbers)

    def add(self, message: str) -> int:
        return self._numbers.setdefault(message, len(self._numbers))

    def filled_in(self, fault: int, words: Sequence[float]) -> str:
        """For a fault that the build meets, in Python."""
        values = iter(words[_VALUES:])

        def value(found: re.Match[str]) -> str:
            return "{" if found[0] == "{{" else f"{words[int(found[1])] if found[1] else next(values):.13g}"

        return re.sub(r"\{\{|\{number\}|\{word (\d+)\}", value, self.texts[fault])
