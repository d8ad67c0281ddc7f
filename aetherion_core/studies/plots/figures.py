"""What all figures share: titles, panels and saving."""

import math
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from aetherion_core.files import Location, replacing, require_suffix
from aetherion_core.studies.results.tables import FIGURE_SUFFIXES


def save(figure: Figure, path: Location) -> None:
    require_suffix(Path(path), FIGURE_SUFFIXES)
    with replacing(Path(path)) as draft:
        figure.savefig(draft, format=Path(path).suffix[1:].lower(), dpi=100)


def literal(words: str) -> str:
    """Names come from users, and Matplotlib would read $...$ as a formula."""
    return words.replace("$", r"\$")


def titled(title: str, width_in: float, height_in: float) -> Figure:
    figure = Figure((width_in, height_in), layout="constrained")
    figure.suptitle(literal(title))
    return figure


def time_panels(area: Any, count: int, one_row: bool = False) -> list[Any]:
    columns = count if one_row else 3 if count > 8 else 2 if count > 3 else 1
    panels = [area.add_subplot(math.ceil(count / columns), columns, place + 1) for place in range(count)]
    for panel in panels:
        panel.grid(alpha=0.3)
        panel.ticklabel_format(useOffset=False, scilimits=(-4, 6))
    for panel in panels[-columns:]:
        panel.set_xlabel("time, s")
    return panels
