"""What a variable's `sign` and `axisSystem` say, against the simulation's own conventions.

Both are free text. S-119's abbreviations and the usual phrases are understood, and the rest is refused.
"""

import re

from aetherion_core.daveml import signals
from aetherion_core.daveml.signals import Signal
from aetherion_core.errors import AetherionError

_FILLERS = {"positive", "pos", "is", "to", "the", "aircraft", "axis", "axes", "frame", "system", "fixed"}
_SHORT_FOR = {
    "ANU": "nose up, pitch up",
    "AND": "nose down, pitch down",
    "ANR": "nose right, yaw right",
    "ANL": "nose left, yaw left",
    "RWD": "right wing down, left wing up, roll right, right roll, LWU",
    "LWD": "left wing down, right wing up, roll left, left roll, RWU",
    "TED": "trailing edge down, TE down",
    "TEU": "trailing edge up, TE up",
    "TEL": "trailing edge left, TE left",
    "TER": "trailing edge right, TE right",
    "RTED": "right trailing edge down, left trailing edge up, right TED, left TEU, LTEU",
    "LTED": "left trailing edge down, right trailing edge up, left TED, right TEU, RTEU",
    "WFR": "wind in right ear, wind from right",
    "WFL": "wind in left ear, wind from left",
    "FWD": "forward, forwards",
    "AFT": "back, backward, backwards, rearward",
    "RT": "right, starboard, out right wing",
    "LT": "left, port, LFT, out left wing",
    "UP": "upward, upwards",
    "DWN": "down, downward, downwards, DN",
    "CW": "clockwise, clockwise from north, CWFN",
    "CCW": "counterclockwise, anticlockwise, counterclockwise from north, CCWFN",
    "N": "north",
    "S": "south",
    "E": "east",
    "W": "west",
    "INCR": "increase, increasing",
    "DECR": "decrease, decreasing, negative",
}

# Our positive sense, then the opposite one.
_FORWARD, _RIGHT, _DOWN, _UP = ("FWD", "AFT"), ("RT", "LT"), ("DWN", "UP"), ("UP", "DWN")
_ROLL, _PITCH, _YAW = ("RWD RT", "LWD LT"), ("ANU UP", "AND DWN"), ("ANR RT CW", "ANL LT CCW")
_STICK = ("AFT ANU", "FWD AND")
_BODY_VECTORS = {
    signal.name: sense
    for group, senses in (
        (signals.FORCE_COEFFICIENTS, (_FORWARD, _RIGHT, _DOWN)),
        (signals.MOMENT_COEFFICIENTS, (_ROLL, _PITCH, _YAW)),
        (signals.BODY_RATES, (_ROLL, _PITCH, _YAW)),
        (signals.THRUST, (_FORWARD, _RIGHT, _DOWN, _ROLL, _PITCH, _YAW)),
        (signals.MASS_PROPERTIES[7:], (_FORWARD, _RIGHT, _DOWN)),
    )
    for signal, sense in zip(group, senses, strict=True)
}
_SENSES = {
    **_BODY_VECTORS,
    **{s.name: sense for s, sense in zip(signals.EULER_ANGLES, (_ROLL, _PITCH, _YAW), strict=True)},
    **{product.name: ("INCR", "DECR") for product in signals.MASS_PROPERTIES[4:7]},
    signals.ALPHA.name: _PITCH,
    signals.BETA.name: ("WFR ANL RT", "WFL ANR LT"),
    signals.ALTITUDE.name: _UP,
    signals.HEIGHT.name: _UP,
    signals.ELEVATOR.name: ("TED AND DWN", "TEU ANU UP"),
    signals.AILERON.name: ("LWD RTED", "RWD LTED"),
    signals.RUDDER.name: ("TEL ANL LT", "TER ANR RT"),
    signals.LIFT.name: _UP,
    signals.DRAG.name: ("AFT", "FWD"),
    "altitudeMslCommand": _UP,
    "trueBaseCourseCommand": ("CW CCFN", "CCW"),  # NASA's law writes CCFN for a clockwise course
    "lateralDeviationError": _RIGHT,
    "geLatitude": ("N", "S"),
    "geLongitude": ("E", "W"),
    "pilotControl_long": _STICK,
    "trimmedPilotControl_long": _STICK,
    "deltaLongLQR": _STICK,
    "pilotControl_lat": _ROLL,
    "pilotControl_yaw": _YAW,
}

_BODY = ("body", "FRD")
_AXES = {
    # Stability axes share the body's y axis.
    **{
        name: (*_BODY, "stability") if name.endswith(("_Y", "_Pitch")) else _BODY
        for name in (*_BODY_VECTORS, *(inertia.name for inertia in signals.MASS_PROPERTIES[1:7]))
    },
    signals.LIFT.name: ("wind", "stability"),
    signals.DRAG.name: ("wind",),
}


def _plain(text: str) -> str:
    """Without case, spacing and words that add nothing. A leading minus reverses a sign, so it stays."""
    words = re.findall(r"^[-\N{MINUS SIGN}]|[^\W_]+", text.strip().lower())
    return "".join(word for word in words if word not in _FILLERS).upper()


_ABBREVIATIONS = {_plain(text): short for short, texts in _SHORT_FOR.items() for text in texts.split(",")}


def _direction(sign: str) -> str:
    return _ABBREVIATIONS.get(_plain(sign), _plain(sign))


def same_sense(first: str, second: str) -> bool:
    """Whether two signs of one quantity surely agree."""
    return _direction(first) == _direction(second)


def is_reversed(signal: Signal, sign: str) -> bool:
    """Whether a variable with this `sign` is the negative of the signal."""
    direction = _direction(sign)
    if direction in ("", "INCR") or signal.is_own:
        return False
    if signal.name not in _SENSES:  # a size, a switch or a lever, which no minus would turn round
        if direction == "DECR":
            raise AetherionError(f"sign={sign!r}, but that signal increases")
        return False
    ours, opposite = (side.split() for side in _SENSES[signal.name])
    if direction not in ours + opposite:
        choices = " or ".join(
            f"{side[0]!r} ({_SHORT_FOR[side[0]].split(',')[0]})" for side in (ours, opposite)
        )
        raise AetherionError(f"sign={sign!r} is not understood. Write {choices}")
    return direction in opposite


def require_axes(signal: Signal, axis_system: str) -> None:
    allowed = _AXES.get(signal.name)
    if allowed and _plain(axis_system) not in ("", *map(_plain, allowed)):
        raise AetherionError(
            f"axisSystem={axis_system!r}, but that signal is in {allowed[0]!r} axes. Resolve it in the deck"
        )
