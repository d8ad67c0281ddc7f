"""The serialised form of a state: 64-bit little-endian words, as docs/checkpoints.md describes."""

import hashlib
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from aetherion_core.compiled import Buffer, Record, bits_of, compiled, inlined, linked_table, words_of
from aetherion_core.environment.noise import scramble
from aetherion_core.kernel import faults, tables
from aetherion_core.kernel.faults import OK, fail
from aetherion_core.kernel.record import INSTANTIATED, STEPPING, TERMINATED
from aetherion_core.kernel.tables import row

FORMAT_VERSION = 1
MAGIC = np.frombuffer(b"AETHRION", "<u8")[0]
_MAGIC, _VERSION, _LENGTH, _MODEL, _DECKS, _BUILD, _HEADER_WORDS = range(7)
_WORK_NAME = np.frombuffer(b"work\0\0\0\0", "<u8")[0]

# Where a field's two counts and its values stand in this build's checkpoints, and its place in the record.
_FIELD_ROW = row("position", "values_position", "slot", "count")
blank_checkpoint = linked_table("aetherion_blank_checkpoint", np.dtype("u8"))
checkpoint_fields = linked_table("aetherion_checkpoint_fields", _FIELD_ROW)


def as_words(content: bytes) -> np.ndarray:
    return np.frombuffer(content + bytes(-len(content) % 8), "<u8")


def tag(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8], "little")


def describe(
    fields: Mapping[str, range], model: str, decks: str, build: str
) -> tuple[np.ndarray, np.ndarray]:
    """A checkpoint with blank values and checksum, and the table of its fields. The last is `work`."""
    template, rows = [int(MAGIC), FORMAT_VERSION, 0, tag(model), tag(decks), tag(build)], []
    for name, words in fields.items():
        name_words = as_words(name.encode()).tolist()
        rows.append((len(template), len(template) + 2 + len(name_words), words.start, len(words)))
        template += [len(name_words), len(words), *name_words, *[0] * len(words)]
    template.append(0)
    template[_LENGTH] = len(template)
    return np.array(template, np.uint64), np.array(rows, _FIELD_ROW).view(np.recarray)


@inlined
def _term(word: Any, position: Any) -> Any:
    return scramble(word, position + np.uint64(1))


@compiled
def checksum(words: Buffer, count: int) -> Any:
    """Any change within one word changes it."""
    total = np.uint64(0)
    for position in range(count):
        total = np.add(total, _term(words[position], np.uint64(position)))
    return total


@compiled
def write(saved: Record, words: Buffer) -> None:
    template, fields = blank_checkpoint(), checkpoint_fields()
    for position in range(len(template)):
        words[position] = template[position]
    for field in fields:
        for i in range(field.count):
            words[field.values_position + i] = bits_of(saved)[field.slot + i]
    words[len(template) - 1] = checksum(words, len(template) - 1)


@inlined
def _check_envelope(template: np.ndarray, model: Record, words: Buffer, size_bytes: int) -> int:
    if size_bytes >= 8 and words[_MAGIC] != MAGIC:
        return fail(model, faults.CHECKPOINT_FOREIGN)
    if size_bytes < 8 * (_HEADER_WORDS + 1) or words[_LENGTH] > np.uint64(size_bytes >> 3):
        return fail(model, faults.CHECKPOINT_SHORT, size_bytes)
    if words[_VERSION] != template[_VERSION]:
        return fail(model, faults.CHECKPOINT_FORMAT, words[_VERSION], FORMAT_VERSION)
    length: Any = np.int64(words[_LENGTH])
    if length <= _HEADER_WORDS or words[length - 1] != checksum(words, length - 1):
        return fail(model, faults.CHECKPOINT_DAMAGED)
    if words[_MODEL] != template[_MODEL]:
        return fail(model, faults.CHECKPOINT_MODEL)
    if words[_DECKS] != template[_DECKS]:
        return fail(model, faults.CHECKPOINT_DECKS)
    return fail(model, faults.CHECKPOINT_LONG, size_bytes - 8 * length) if size_bytes > 8 * length else OK


@inlined
def _find(template: np.ndarray, fields: np.ndarray, words: Buffer, position: int, first_guess: int) -> int:
    """The row whose counts and name stand at `position`, or -1."""
    for attempt in range(len(fields)):
        candidate = (first_guess + attempt) % len(fields)
        here, end = fields[candidate].position, fields[candidate].values_position
        while here < end and template[here] == words[position + here - fields[candidate].position]:
            here += 1
        if here == end:
            return candidate
    return -1


@inlined
def _is_plausible(fields: np.ndarray, saved: Record) -> bool:
    mode = saved.clock.mode
    plausible = INSTANTIATED <= mode <= TERMINATED and mode == np.floor(mode)
    if mode >= STEPPING:  # before that, initialisation will overwrite the state
        for i in range(len(fields) - 1):
            for slot in range(fields[i].slot, fields[i].slot + fields[i].count):
                plausible = plausible and not math.isnan(words_of(saved)[slot])
        # Out of these ranges, a step might never end.
        clock, longest_wait_s = saved.clock, 0.0
        for sampler in tables.samplers():
            period_s = words_of(saved)[sampler.period]
            plausible = plausible and 0.0 <= words_of(saved)[sampler.since] <= period_s
            longest_wait_s = max(longest_wait_s, period_s)
        plausible = plausible and 0.0 <= clock.ahead_s <= longest_wait_s and abs(clock.carry_s) < 1e-3
    return plausible


@compiled
def read(model: Record, words: Buffer, size_bytes: int, saved: Record) -> int:
    """Fill `saved`, which holds the defaults, from a checkpoint. Faults are noted in `model`."""
    template, fields = blank_checkpoint(), checkpoint_fields()
    fault = _check_envelope(template, model, words, size_bytes)
    if fault:
        return fault
    position: Any
    position, end, found = _HEADER_WORDS, np.int64(words[_LENGTH]) - 1, -1
    while position < end:
        name_length, count = np.int64(words[position]), np.int64(words[position + 1])
        if not (0 < name_length < end and 0 <= count <= end - position - 2 - name_length):
            return fail(model, faults.CHECKPOINT_DAMAGED)
        is_work = name_length == 1 and words[position + 2] == _WORK_NAME
        if not is_work or words[_BUILD] == template[_BUILD]:
            found = _find(template, fields, words, position, found + 1)
            if found < 0:
                return fail(model, faults.CHECKPOINT_FIELD)
            for i in range(count):
                bits_of(saved)[fields[found].slot + i] = words[position + 2 + name_length + i]
        position += 2 + name_length + count
    return OK if _is_plausible(fields, saved) else fail(model, faults.CHECKPOINT_DAMAGED)
