"""How threads share out a batch's flights, without the GIL.

Each has a range of its own, so that its flights stay in its core's cache, and then helps with the others'.
A board has a line for the whole batch, and then one for each range.
"""

from aetherion_core.compiled import (
    Record,
    add_at_once,
    called_at,
    compiled,
    inlined,
    integers_at,
    swap_at_once,
)
from aetherion_core.studies.flight.fleet import fly_flight

LINE = 16  # words, so that no two share a cache line
UNFINISHED, ENDED_COUNT, RANGE_COUNT = range(3)  # in the first line
UNCLAIMED, _FIRST = range(2)  # in a range's
PENDING = -2
# To wake a thread can take longer than a step of 100 flights. So one stays awake for a few tenths of a
# millisecond, and meanwhile offers its core to any thread that has work.
_OFFERS, _LOOKS_AN_OFFER = 250, 200


@inlined
def post(fleet: Record) -> None:
    board, count = integers_at(fleet.board_at), fleet.flight_count
    ranges = board[RANGE_COUNT]
    swap_at_once(board, UNFINISHED, count)
    for number in range(ranges):
        line, first = LINE * (number + 1), number * count // ranges
        board[line + _FIRST] = first
        swap_at_once(board, line + UNCLAIMED, (number + 1) * count // ranges - first)


@compiled
def _work(fleet: Record, most_flights: int) -> int:
    """Returns how many it flew."""
    board, flown = integers_at(fleet.board_at), 0
    for turn in range(board[RANGE_COUNT]):
        line = LINE * ((fleet.worker + turn) % board[RANGE_COUNT] + 1)
        while flown < most_flights:
            left = add_at_once(board, line + UNCLAIMED, -1)
            if left <= 0:
                break
            if fly_flight(fleet, board[line + _FIRST] + left - 1):
                add_at_once(board, ENDED_COUNT, 1)
            flown += 1
    add_at_once(board, UNFINISHED, -flown)
    return flown


@inlined
def _comes_soon(fleet: Record, word: int, is_positive: bool) -> bool:
    for _ in range(_OFFERS):
        for _ in range(_LOOKS_AN_OFFER):
            if (add_at_once(integers_at(fleet.board_at), word, 0) > 0) == is_positive:
                return True
        called_at(fleet.give_way_at)
    return False


@inlined
def lead(fleet: Record) -> int:
    """Fly up to `most_flights`. Returns how many of the batch ended, or PENDING if some are not yet flown."""
    if _work(fleet, fleet.most_flights) < fleet.most_flights:
        _comes_soon(fleet, UNFINISHED, False)
    board = integers_at(fleet.board_at)
    return PENDING if add_at_once(board, UNFINISHED, 0) else swap_at_once(board, ENDED_COUNT, 0)


@inlined
def assist(fleet: Record) -> None:
    _work(fleet, fleet.flight_count)
    while _comes_soon(fleet, LINE * (fleet.worker + 1) + UNCLAIMED, True):
        _work(fleet, fleet.flight_count)
