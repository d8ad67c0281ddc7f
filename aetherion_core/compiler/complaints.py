"""Puts Numba's complaint about a user's code into the user's terms."""

import linecache
import re
from collections.abc import Mapping

from aetherion_core.errors import AetherionError

_TYPE_WORDS = (
    (r"SmallArray\(SmallArray\(float64 x (\d+)\) x (\d+)\)", r"a \2 x \1 matrix"),
    (r"SmallArray\(float64 x (\d+)\)", r"a vector of \1"),
    (r"float64\*, (Literal\[int\]\(\d+\)|int64), ", ""),
    (r"(readonly )?array\([^)]*\)", "a large array"),
    (r"Literal\[int\]\(-?\d+\)|u?int\d+", "a whole number"),
    (r"Literal\[bool\]\(\w+\)|bool", "a truth value"),
    (r"float\d+", "a number"),
    (r"(Uni)?Tuple\((?:[^()]|\([^()]*\))*\)", "a tuple"),
    (r"\bnone\b", "None"),
)
# What Numba says, most telling first, and what we say.
_CAUSES = (
    (r"Shapes do not fit: (.*?)\s*$", r"the shapes do not fit: {0}. Check the sizes."),
    (
        r"Cannot unify (.*) and (.*) for '([^.']*)",
        "{2} is {0} on one path and {1} on another. Give each its own name.",
    ),
    (
        r"Can't unify return type",
        "the function returns different kinds of thing. Return one kind on every path.",
    ),
    (
        r"Unknown attribute '(\w+)' of type (.*)",
        "{1} has no .{0} in compiled code. Use arithmetic, indexing and loops; keep a history in a Memory.",
    ),
    (
        r"wrong tuple length for .*expected (\d+), got (\d+)",
        "{0} values are needed here, and there are {1}.",
    ),
    (r"failed to unpack (.*)", "several values are needed here, and this is {0}."),
    (r">>> (?:static_)?setitem\(float64\*, [^,]*, (.*)\)", "a number is needed here, and this is {0}."),
    (r"Cannot cast (.*) to float64", "a number is needed here, and this is {0}."),
    (
        r">>> (?:finite|defined|within|countable)\(([^*]*), float64\*",
        "a number is needed here, and this is {0}.",
    ),
    (
        r">>> (?:static_)?setitem\(",
        "only a VectorState or Memory can be set by index. Build a new vector instead.",
    ),
    (r">>> (?:static_)?getitem\((.*, float64)\)", "an index must be a whole number. Convert it with int()."),
    (r"tuple index out of range", "the index is out of range."),
    (r">>> (?!part_code)(\S+?)\((.*)\)", "{0} cannot be applied to {1}. Work on one number at a time."),
)


def _plain(types: str) -> str:
    for pattern, words in _TYPE_WORDS:
        types = re.sub(pattern, words, types)
    return types


def explained(log: str, files: Mapping[str, str]) -> AetherionError | None:
    """The error for a failed compilation, if users' code is in it. `files` maps the code's names to paths."""
    if not files:
        return None
    # Numba nests its messages: the innermost cause is the last before the first place that it names.
    place = re.search(r'(<user\d+>)(?:", line | \()(\d+)', log)
    if place is None:
        return AetherionError(
            f"{', '.join(files.values())}: this cannot be compiled. {log.strip().splitlines()[-1]} "
            "Keep to arithmetic and the functions of math."
        )
    path, line = files[place[1]], int(place[2])
    cause = "keep to numbers, tuples, small arrays, if, for, while and the functions of math."
    for pattern, words in _CAUSES:
        if found := list(re.finditer(pattern, log[: place.end()], re.MULTILINE)):
            cause = words.format(*map(_plain, found[-1].groups()))
            break
    return AetherionError(f"{path}:{line}: cannot compile `{linecache.getline(path, line).strip()}`: {cause}")
