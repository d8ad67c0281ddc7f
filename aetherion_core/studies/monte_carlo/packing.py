"""Stores runs' histories in about half the space, and loses no bit. docs/checkpoints.md has the format."""

import numpy as np
import pyarrow as pa

_ZSTD = pa.Codec("zstd", 1)


def pack(histories: np.ndarray) -> bytes:
    """From an array by run; then sample, least and greatest; then time; then output."""
    words = histories.astype("<f8").view("<u8")
    # An extreme is often the sample itself, and a sample has the leading bits of the one before.
    words[:, 1:] ^= words[:, :1]
    words[:, 0, 1:] ^= words[:, 0, :-1].copy()
    return _ZSTD.compress(words.view(np.uint8).reshape(*words.shape, 8).T.tobytes(), asbytes=True)


def unpack(packed: bytes, runs: int, samples: int, outputs: int) -> np.ndarray:
    by_byte = np.frombuffer(_ZSTD.decompress(packed, 24 * runs * samples * outputs), np.uint8)
    words = by_byte.reshape(8, outputs, samples, 3, runs).T.copy().view("<u8")[..., 0]
    words[:, 0] = np.bitwise_xor.accumulate(words[:, 0], axis=1)
    words[:, 1:] ^= words[:, :1]
    return words.view("<f8")
