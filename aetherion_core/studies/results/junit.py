"""Results as JUnit XML, which CI systems show."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from lxml.builder import E

from aetherion_core.files import Location, require_suffix, write_whole
from aetherion_core.fmi.description import serialised
from aetherion_core.studies.results.tables import JUNIT_SUFFIXES
from aetherion_core.studies.results.verdicts import MISS, NOT_REACHED, PASS, Judgement


class Case(NamedTuple):
    group: str
    name: str
    has_passed: bool
    detail: str


def _printable(text: str) -> str:
    """XML has no way to write most control characters, which an FMU's log may hold."""
    return "".join(character if character.isprintable() else " " for character in text)


def write_cases(title: str, cases: Iterable[Case], path: Location) -> None:
    require_suffix(path, JUNIT_SUFFIXES)
    elements = []
    for group, name, has_passed, detail in cases:
        result = E("system-out", _printable(detail)) if has_passed else E.failure(message=_printable(detail))
        elements.append(E.testcase(result, classname=_printable(group), name=_printable(name)))
    failures = str(sum(element[0].tag == "failure" for element in elements))
    suite = E.testsuite(
        *elements, name=_printable(title), tests=str(len(elements)), failures=failures, errors="0"
    )
    write_whole(Path(path), serialised(E.testsuites(suite)))


def write_run(rows: pd.DataFrame, failure: str, path: Location) -> None:
    """`failure` is why the run did not fly to its end, or nothing."""
    name = rows.attrs["scenario"]
    cases = [Case(name, "The run flies to its end", not failure, failure)]
    for found in rows.attrs.get("verdicts", ()):
        detail = "margin {margin:.6g} {unit}: the value was {value:.6g} at t = {time_s:g} s".format(**found)
        detail = "The run did not reach the end of its window." if found["verdict"] == NOT_REACHED else detail
        cases.append(Case(name, found["requirement"], found["verdict"] == PASS, detail))
    write_cases(name, cases, path)


def write_sweep(name: str, judgement: Judgement, path: Location) -> None:
    cases = [
        Case(
            name, "Enough runs pass", judgement.passed, f"{judgement} {judgement.failures} failed in flight."
        )
    ]
    for row in judgement.verdicts.itertuples():
        detail = (
            f"{row.missed} of {judgement.runs} runs miss it, and {row.not_reached} do not reach it. "
            f"The least margin is {row.least_margin:.6g} {row.unit}, in run {row.worst_run}."
        )
        cases.append(Case(name, row.requirement, row.verdict not in (MISS, NOT_REACHED), detail))
    write_cases(name, cases, path)
