"""model.h: what fmi2.c and the kernel need to know about one system."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from aetherion_core.fmi import calls
from aetherion_core.kernel.faults import ENDED
from aetherion_core.kernel.record import HEAD_SLOTS

LAWS_POINTER = "aetherion_laws_in_python"
_NO_LAWS = "int64_t aetherion_run_law(int64_t number, double *words) { return 0; }"
_PYTHON_LAWS = f"""\
FMI2_Export int64_t (*{LAWS_POINTER})(int64_t, double *) = NULL;
int64_t aetherion_run_law(int64_t number, double *words) {{ return {LAWS_POINTER}(number, words); }}"""


def _strings(name: str, texts: Iterable[str]) -> str:
    """Every byte is escaped, so that no user's text can become code."""
    literals = ('"' + "".join(f"\\{byte:03o}" for byte in text.encode()) + '", ' for text in texts)
    return f"static const char *const {name}[] = {{{''.join(literals)}NULL}};"


def _table(symbol: str, rows: np.ndarray) -> str:
    words = (len(rows), *np.frombuffer(rows.tobytes(), "<u8").tolist())
    return f"const uint64_t {symbol}[] = {{{', '.join(map(hex, words))}}};"


def laws_stand_in(is_python: bool) -> str:
    """For a library with no unit of laws: either there are none, or Python runs them."""
    return _PYTHON_LAWS if is_python else _NO_LAWS


def header(
    record_words: int,
    tables: Mapping[str, np.ndarray],
    decks: Mapping[str, bytes],
    messages: Sequence[str],
    ports: Sequence[str],
    declarations: Iterable[str],
) -> str:
    """All but the guid, which is made from this."""
    lines = [
        f"#define FAULT_VALUES_SLOT {HEAD_SLOTS['session.fault_values']}",
        f"#define TIME_SLOT {HEAD_SLOTS['clock.time_s']}",
        f"#define WARNING_SLOT {HEAD_SLOTS['session.warning']}",
        f"#define HAS_ENDED_SLOT {HEAD_SLOTS['clock.has_ended']}",
        f"#define ENDED {ENDED}",
        f"#define CHECKPOINT_BYTES {tables['aetherion_blank_checkpoint'].nbytes}",
        f"typedef struct {{ double words[{record_words}]; }} Record;",
        f"enum {{ {', '.join(f'CALL_{name}' for name in calls.NUMBERS)} }};",
        f"static const size_t DECK_BYTES[] = {{{''.join(f'{len(deck)}, ' for deck in decks.values())}0}};",
        _strings("DECKS", decks),
        _strings("MESSAGES", messages),
        _strings("CALLS", calls.NUMBERS),
        _strings("MODES", calls.MODE_PHRASES),
        _strings("PORTS", ports),
        *(_table(*pair) for pair in tables.items()),
        *declarations,
    ]
    return "\n".join(lines) + "\n"
