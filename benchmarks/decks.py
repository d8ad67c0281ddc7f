"""DAVE-ML decks, small and large, and the build."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from aetherion_core.daveml import Deck
from aetherion_core.studies.models import open_fmu
from benchmarks.measure import PROJECT, Row, command, seconds, timed


def write_tables(path: Path, table_count: int, shape: tuple[int, ...]) -> Path:
    """Random tables, each on unevenly spaced breakpoints of its own."""
    random = np.random.default_rng(0)
    parts = [f'<variableDef varID="x{axis}" units="nd"/>' for axis in range(len(shape))]
    for table in range(table_count):
        parts.append(f'<variableDef varID="y{table}" units="nd"/><function name="f{table}">')
        for axis, size in enumerate(shape):
            points = np.cumsum(random.uniform(0.5, 1.5, size)) / size
            parts.append(
                f'<independentVarPts varID="x{axis}">{", ".join(map(str, points))}</independentVarPts>'
            )
        values = ", ".join(f"{value:.6f}" for value in random.normal(size=np.prod(shape)))
        parts.append(f'<dependentVarPts varID="y{table}">{values}</dependentVarPts></function>')
    path.write_text("\n".join(["<DAVEfunc>", *parts, "</DAVEfunc>"]))
    return path


def _lookup_s(archive: Path) -> float:
    """From Python, at random points, so ctypes adds about a microsecond."""
    fmu = open_fmu(archive)
    instance, points = fmu.start({}), iter(np.random.default_rng(1).uniform(size=(10**5, 1)).tolist())
    given, wanted = fmu.references(["x0"]), fmu.references(["y0"])

    def look_up() -> None:
        instance.set_reals(given, next(points))
        instance.get_reals(wanted)

    return seconds(look_up, 10_000, rounds=5)


def rows(scratch: Path) -> Iterator[Row]:
    path = PROJECT / "resources" / "F16_aero.dml"
    deck = Deck(path)
    point = dict.fromkeys(deck.inputs, 3.0)
    many = dict(zip(deck.inputs, np.random.default_rng(0).uniform(1, 30, (9, 10**6)), strict=True))
    yield timed("Load the F-16's aerodynamic deck", seconds(lambda: Deck(path), 10))
    yield timed("Evaluate it at a point", seconds(lambda: deck.evaluate(point), 500))
    yield timed("All its derivatives at a point", seconds(lambda: deck.derivatives(point), 100))
    yield timed("Evaluate it at a million points", seconds(lambda: deck.evaluate(many)))
    yield timed("aetherion dml check, on it", seconds(command("dml", "check", path)))

    empty_cache = {"cwd": scratch, "env": {**os.environ, "AETHERION_CACHE": str(scratch / "deck-cache")}}
    large = write_tables(scratch / "large.dml", 200, (25, 20, 10))
    yield timed("Load 200 tables with a million values", seconds(lambda: Deck(large)), 2.0)
    yield timed("Export them", seconds(command("dml", "export", large, **empty_cache), rounds=1), 120.0)
    yield timed("Evaluate all 200 in the FMU", _lookup_s(scratch / "large.fmu"))
    for size in (100, 10**6):
        command("dml", "export", write_tables(scratch / f"axis{size}.dml", 1, (size,)), **empty_cache)()
        yield timed(f"Look up on an axis of {size:,} breakpoints", _lookup_s(scratch / f"axis{size}.fmu"))


def build_rows(scratch: Path) -> Iterator[Row]:
    caches = {
        name: str(scratch / name)
        for name in ("AETHERION_CACHE", "ZIG_GLOBAL_CACHE_DIR", "ZIG_LOCAL_CACHE_DIR")
    }
    build = command("build", "--out", scratch / "cold", env={**os.environ, **caches})
    yield timed("Build for the host, every cache empty", seconds(build, rounds=1), 90.0)
    yield timed("Build again, unchanged", seconds(build), 3.0)
