"""A sweep is of one model and one controller. It keeps copies, and goes on and replays with those."""

import logging
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from aetherion_core.cache import digest
from aetherion_core.errors import AetherionError
from aetherion_core.files import write_whole
from aetherion_core.studies import angles
from aetherion_core.studies.fmu import Fmu
from aetherion_core.studies.models import file_of, is_file, open_any
from aetherion_core.studies.monte_carlo.journal import Journal
from aetherion_core.studies.monte_carlo.outcome import HISTORY_INTERVALS, Outcome, fly
from aetherion_core.studies.rig import Rig, rigged
from aetherion_core.studies.scenario.definition import Scenario
from aetherion_core.studies.scenario.schedule import NASAS_LAW, Schedule

FILE_NAME, CONTROLLER_FILE = "flown.fmu", "flown_controller.fmu"
# Another build of the same vehicle differs by the solver's tolerance: of an output's range, and of its size.
_OF_RANGE, _OF_SIZE = 1e-3, 1e-6


def kept(journal: Journal, role: str = "fmu") -> Fmu | None:
    """None if the sweep is of format 1, or its copy is gone or is for another platform."""
    path = journal.folder / (FILE_NAME if role == "fmu" else CONTROLLER_FILE)
    if not (journal.definition[role] and path.exists()):
        return None
    if digest([path.read_bytes()]) != journal.definition[role]:
        raise AetherionError(f"{path} is not the FMU that the sweep flew. Restore it, or remove it.")
    with suppress(AetherionError, OSError):
        return open_any(path)
    return None


def controller_of(journal: Journal, name: str) -> Fmu | None:
    """For a scenario that names this controller. As with the model, a path means the file that is there."""
    own, file = kept(journal, "controller"), file_of(name)[0]
    is_same_name = name.lower() == journal.scenario.controller.lower()
    controller = (
        own if is_same_name and own and not (file and file.exists()) else open_any(name) if name else None
    )
    is_same_built_in = is_same_name and not file
    if not is_same_built_in and (controller and controller.digest) != journal.definition["controller"]:
        raise AetherionError(f"{journal.folder} holds a sweep with another controller. Use another folder.")
    return controller


def as_flown(journal: Journal, fmu: Fmu, controller: Fmu | None = None) -> tuple[Scenario, Rig]:
    """A sweep from before F16ClosedLoop had a law of its own stays with NASA's."""
    scenario = journal.scenario
    if journal.definition["had_only_nasas_law"] and NASAS_LAW in fmu.variables:
        scenario = replace(scenario, parameters={**scenario.parameters, NASAS_LAW: 1.0})
    controller = controller or kept(journal, "controller") or controller_of(journal, scenario.controller)
    return scenario, rigged(fmu, controller, tuple(scenario.wiring.items()))


def keep(journal: Journal, rig: Rig) -> None:
    fmu, path = rig.members[0], journal.folder / FILE_NAME
    is_own = rig.controller and rig.controller.digest == journal.definition["controller"]
    if rig.controller and is_own and not (journal.folder / CONTROLLER_FILE).exists():
        write_whole(journal.folder / CONTROLLER_FILE, rig.controller.content)
    if path.exists() and journal.definition["fmu"]:
        journal.go_on_with(journal.definition["fmu"])
        return
    require_room(journal.folder, rig)
    journal.go_on_with(fmu.digest)
    write_whole(path, fmu.content)


def require_room(folder: Path, rig: Rig) -> None:
    for fmu, path in zip(rig.members, (folder / FILE_NAME, folder / CONTROLLER_FILE), strict=False):
        if path.exists() and path.read_bytes() != fmu.content:
            raise AetherionError(f"{path} is in the way of the sweep's copy of its FMU. Move it.")


def require_same_flights(journal: Journal, fmu: Fmu, outcomes: Iterable[Outcome]) -> None:
    """An FMU that the journal cannot vouch for must fly the stored runs as they were flown."""
    schedule = Schedule(*as_flown(journal, fmu), HISTORY_INTERVALS)
    for stored in outcomes:
        again = fly(schedule, [(stored.run, stored.values)], None).outcomes[0]
        for name, old, new in zip(schedule.columns, stored.history.T, again.history.T, strict=True):
            old, new = old[np.isfinite(old)], new[np.isfinite(old)]
            if period := fmu.periods.get(name):
                old = np.unwrap(old, period=period)
                new = angles.nearest(new, old, period)
            if old.size and not np.allclose(new, old, _OF_SIZE, _OF_SIZE + _OF_RANGE * np.ptp(old)):
                raise AetherionError(
                    f"{fmu.name} is not the FMU that flew the sweep in {journal.folder}: {name} differs in "
                    f"run {stored.run}. Restore that FMU, or sweep into another folder."
                )


def check_replay(journal: Journal, fmu: Fmu, outcomes: list[Outcome]) -> None:
    """One of our own vehicles may fly otherwise in a later release. The run can still be looked at."""
    try:
        require_same_flights(journal, fmu, outcomes)
    except AetherionError:
        if is_file(journal.scenario.model):
            raise
        logging.getLogger("aetherion").warning(
            f"This release's {fmu.name} flies run {outcomes[0].run} otherwise than it was stored. "
            "These rows are today's flight; the stored one is in histories.parquet."
        )


def _is_same_built_in(journal: Journal, model: str) -> bool:
    """A built-in name means the vehicle, and so outlasts an upgrade. A path means the file that is there."""
    return not is_file(model) and model.strip().lower() == journal.scenario.model.strip().lower()


def named(journal: Journal, model: str) -> Fmu:
    """The FMU that `model` names, unless the journal's digests show that the sweep flew another."""
    fmu, recorded = open_any(model), journal.definition["fmu"]
    is_same = fmu.digest == recorded if recorded else fmu.deck_digest() == journal.definition["decks"]
    if not (is_same or _is_same_built_in(journal, model)):
        way_on = f"name {journal.folder / FILE_NAME} as the model" if kept(journal) else "restore that FMU"
        raise AetherionError(
            f"{journal.folder} holds a sweep of another FMU than {model}. To go on with that sweep, "
            f"{way_on}. For a new one, use another folder."
        )
    return fmu


def to_go_on(journal: Journal, model: str) -> Fmu:
    """The FMU for more runs of a scenario that names `model`."""
    own, is_gone = (
        kept(journal),
        model == journal.scenario.model and not (file_of(model)[0] or Path(model)).exists(),
    )
    if own and (is_gone or _is_same_built_in(journal, model)):
        return own
    fmu = named(journal, model)
    if fmu.digest != journal.definition["fmu"]:
        require_same_flights(journal, fmu, journal.first_and_last_flown())
    return fmu
