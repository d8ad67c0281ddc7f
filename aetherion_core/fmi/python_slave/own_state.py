"""A subclass's attributes in a checkpoint: JSON with its types kept, and never pickle."""

import json
import random
import struct
import zlib
from collections import deque
from collections.abc import Collection
from typing import Any

from aetherion_core.errors import AetherionError

_FOOTER = struct.Struct("<II8s")  # the JSON's length and CRC-32, then the mark
_MARK = b"SUBCLASS"
_SEQUENCES: dict[str, Any] = {"list": list, "tuple": tuple, "set": set}


def _attributes(owner: Any, skipped: Collection[str]) -> dict[str, Any]:
    return {name: value for name, value in vars(owner).items() if name not in skipped and not callable(value)}


def _pack(value: Any, path: str, is_attribute: bool = False) -> Any:
    kind = type(value).__name__
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if type(value) in _SEQUENCES.values():
        return [kind, [_pack(item, path) for item in value]]
    if type(value) is dict:
        return [kind, [_pack(item, path) for item in value.items()]]
    if type(value) is deque:
        return [kind, _pack((list(value), value.maxlen), path)]
    if type(value).__module__ == "numpy" and hasattr(value, "dtype") and value.dtype.kind in "biuf":
        return ["numpy", _pack((value.ravel().tolist(), value.dtype.str, value.shape), path)]
    # These are restored into the object that is already there, so they must be attributes themselves.
    if is_attribute and isinstance(value, random.Random):
        return ["Random", _pack(value.getstate(), path)]
    if is_attribute and hasattr(value, "bit_generator"):
        return ["Generator", _pack(value.bit_generator.state, path)]
    is_plain = all(base.__module__ not in ("builtins", "_io") for base in type(value).__mro__[:-1])
    if is_attribute and is_plain and hasattr(value, "__dict__") and path.count(".") < 8:
        return [
            "object",
            {name: _pack(item, f"{path}.{name}", True) for name, item in _attributes(value, ()).items()},
        ]
    raise AetherionError(
        f"Attribute {path!r} holds a {kind}, which cannot go in a checkpoint. Keep state in numbers, text, "
        f"containers or NumPy arrays, or list {path.partition('.')[0]!r} in the class's `transient`."
    )


def _unpack(packed: Any, present: Any = None) -> Any:
    if not isinstance(packed, list):
        return packed
    kind, content = packed
    if kind in _SEQUENCES or kind == "dict":
        return _SEQUENCES.get(kind, dict)(_unpack(item) for item in content)
    if kind == "deque":
        return deque(*_unpack(content))
    if kind == "numpy":
        import numpy  # only a subclass that uses NumPy gets here

        items, dtype, shape = _unpack(content)
        return numpy.array(items, dtype).reshape(shape)[()]
    if kind == "Random":
        present.setstate(_unpack(content))
    elif kind == "Generator":
        present.bit_generator.state = _unpack(content)
    else:
        restore(present, content, ())
    return present


def restore(owner: Any, state: dict[str, Any], skipped: Collection[str]) -> None:
    for name in _attributes(owner, skipped).keys() - state.keys():
        delattr(owner, name)
    vars(owner).update({name: _unpack(packed, getattr(owner, name, None)) for name, packed in state.items()})


def append(checkpoint: bytes, model: str, owner: Any, skipped: Collection[str]) -> bytes:
    """The checkpoint followed by the owner's attributes."""
    state = {name: _pack(value, name, True) for name, value in _attributes(owner, skipped).items()}
    text = json.dumps({"model": model, "state": state}).encode()
    return checkpoint + text + _FOOTER.pack(len(text), zlib.crc32(text), _MARK)


def split(
    checkpoint: bytes, model: str, owner: Any, skipped: Collection[str]
) -> tuple[bytes, dict[str, Any]]:
    """The compiled model's part of a checkpoint, and the state for `restore`."""
    if len(checkpoint) < _FOOTER.size or not checkpoint.endswith(_MARK):
        if _attributes(owner, skipped):
            raise AetherionError(
                f"The checkpoint is truncated or from another model: it has no state of {model}."
            )
        return checkpoint, {}
    length, crc, _ = _FOOTER.unpack(checkpoint[-_FOOTER.size :])
    text = checkpoint[-_FOOTER.size - length : -_FOOTER.size]
    if not text or zlib.crc32(text) != crc:
        raise AetherionError("The checkpoint is damaged: the checksum of the subclass's state is wrong.")
    saved = json.loads(text)
    if saved["model"] != model:
        raise AetherionError(f"The checkpoint belongs to another model, {saved['model']}.")
    return checkpoint[: -_FOOTER.size - length], saved["state"]
