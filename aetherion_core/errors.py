"""The exception for faults that the user can mend, and help with misspelt names."""

from collections.abc import Iterable
from difflib import get_close_matches


class AetherionError(ValueError):
    """Bad input or a failed run. The message names the cause."""


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence to append to "unknown name" messages."""
    names = sorted(known)
    by_spelling = {candidate.lower(): candidate for candidate in names}
    for candidate in sorted(names, key=lambda n: not n.startswith("out.")):  # "alt_m" finds "out.alt_m"
        by_spelling.setdefault(candidate.lower().rpartition(".")[2], candidate)
    begun = [spelling for spelling in by_spelling if spelling.startswith(f"{name.lower()}_")]  # less its unit
    nearest = begun or get_close_matches(name.lower()[:200], by_spelling, n=1, cutoff=0.5)
    if nearest:
        return f" Did you mean {by_spelling[nearest[0]]!r}?"
    return f" Choose from: {', '.join(names)}." if 0 < len(names) <= 20 else ""
