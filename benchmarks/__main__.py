"""Prints a Markdown table for each section, and exits 1 if a target is missed."""

import argparse
import sys
import tempfile
from pathlib import Path

from aetherion_core import builds
from benchmarks import batches, controllers, decks, error_and_cost, from_c, from_fmpy, laws, studies, vehicles

SECTIONS = {
    "c": from_c.rows,
    "vehicles": vehicles.rows,
    "batches": batches.rows,
    "fmpy": from_fmpy.rows,
    "laws": laws.rows,
    "controllers": controllers.rows,
    "studies": studies.rows,
    "decks": decks.rows,
    "build": decks.build_rows,
    "accuracy": error_and_cost.rows,
}


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument(
        "sections", nargs="*", metavar="SECTION", help=f"any of {', '.join(SECTIONS)}; by default all"
    )
    chosen = parser.parse_args().sections or list(SECTIONS)
    if unknown := set(chosen) - set(SECTIONS):
        parser.error(f"unknown section {unknown.pop()!r}")
    all_met = True
    with tempfile.TemporaryDirectory() as scratch:
        builds.build(Path(scratch, "dist"))
        for section in chosen:
            print(f"\n## {section}\n\n| Work | Measured | Compared | Target |\n|---|---|---|---|")
            for row in SECTIONS[section](Path(scratch)):
                print(f"| {' | '.join(row[:4])}{'' if row.is_met else ', MISSED'} |", flush=True)
                all_met &= row.is_met
    return 0 if all_met else 1


sys.exit(main())
