"""What the linker gives the kernel. Compiled once, it serves every system through these."""

import numpy as np

from aetherion_core.compiled import doubles, linked, linked_table


def row(*whole_numbers: str, reals: tuple[str, ...] = ()) -> np.dtype:
    return np.dtype([*((name, "i8") for name in whole_numbers), *doubles(*reals)])


# A checkpoint holds the clock and the saved words. `spare` has room for a copy of both.
outline = linked_table(
    "aetherion_outline", row("first_saved", "saved_count", "spare", "waits_for_ticks", "has_crossings")
)
defaults = linked_table("aetherion_defaults", np.dtype("f8"))  # the whole record
restarts = linked_table("aetherion_restarts", row("slot", "count"))  # what each start sets to its default
seeds = linked_table("aetherion_seeds", row("slot", "source", "switch", "is_late", "is_input"))
preparers = linked_table("aetherion_preparers", row("method"))
starters = linked_table("aetherion_starters", row("method", reals=("freshness",)))
samplers = linked_table(
    "aetherion_samplers",
    row("method", "period", "since", "first_held", "end_held", "is_previewed", reals=("freshness", "leaves")),
)
absent = linked_table("aetherion_absent", row("slot", reals=("value",)))  # if a checkpoint lacks the word
held = linked_table("aetherion_held", row("slot", "next", "count", "is_output"))  # what the samplers write

# The laws' unit has the users' code and all sampled code. The plant's has the rest, and the solvers.
run_method = linked("aetherion_run_method", "int64_t, double*")
trim = linked("aetherion_trim", "double*")
settle = linked("aetherion_settle", "double*")
advance = linked("aetherion_advance", "double*, double, int64_t")
observe = linked("aetherion_observe", "double*, double")
adopt_states = linked("aetherion_adopt_states", "double*")
