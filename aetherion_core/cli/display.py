"""Tables on standard output; progress and notes on standard error."""

import logging
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn
from rich.table import Table

_LITERAL: dict[str, Any] = {
    "markup": False,
    "highlight": False,
    "emoji": False,
}  # names from users are not markup
_errors = Console(stderr=True, soft_wrap=True, **_LITERAL)


def note(message: str) -> None:
    _errors.print(message)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


logging.getLogger("aetherion").addHandler(_Notes())
logging.getLogger("aetherion").setLevel(logging.INFO)


@contextmanager
def working(activity: str) -> Iterator[Callable[[int, int], None]]:
    """Show a progress bar on a terminal. Yields the function that moves it."""
    columns = (SpinnerColumn(), *Progress.get_default_columns()[:3], TimeElapsedColumn())
    with Progress(*columns, console=_errors, transient=True, disable=not _errors.is_terminal) as bar:
        task = bar.add_task(activity, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.6g}"
    return "" if value is None else str(value)


def show_table(header: Iterable[str], rows: Iterable[Iterable[Any]], title: str | None = None) -> None:
    table, values = Table(box=box.SIMPLE_HEAD, title=title, title_justify="left"), [list(row) for row in rows]
    for position, heading in enumerate(header):
        is_numeric = any(isinstance(row[position], float) for row in values)
        table.add_column(heading, justify="right" if is_numeric else "left", overflow="fold")
    for row in values:
        table.add_row(*map(_cell, row))
    console = Console(**_LITERAL)
    if not console.is_terminal:
        console.width = 1000  # a log has no edge to wrap at
    console.print(table)


def show_frame(frame: Any, title: str | None = None) -> None:
    show_table(frame.columns, frame.itertuples(index=False), title)
