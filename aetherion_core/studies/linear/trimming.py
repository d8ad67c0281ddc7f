"""An aircraft's trim, at one flight condition or over a grid."""

import math
from collections.abc import Iterable, Mapping
from itertools import product

import pandas as pd

from aetherion_core.errors import AetherionError
from aetherion_core.fmi.library import FmuError, Instance
from aetherion_core.studies.fmu import Fmu
from aetherion_core.studies.models import ModelSource, open_fmu
from aetherion_core.studies.scenario.settings import require_free
from fmus.airframes import CONTROLS

MAX_GRID_POINTS = 1_000_000
_CONDITION = ["vt0_fps", "alt0_ft"]
_RESULTS = [
    "trim.alpha_deg", "trim.el_deg", "trim.pwr_pct", "out.mach", "out.qbar_Pa", "out.thrust_N",
    "out.keas_kt", "out.gamma_deg", "out.nz_g", "trim.turn_deg_s", "trim.roll_deg", "trim.pitch_deg",
    "trim.beta_deg", "trim.ail_deg", "trim.rdr_deg",
]  # fmt: skip


def _open_aircraft(model: ModelSource) -> Fmu:
    fmu = open_fmu(model)
    if "trim.alpha_deg" not in fmu.variables:
        raise AetherionError(
            f"{fmu.name} has no trim. Use F16Plant, or an aircraft from `aetherion build --name`."
        )
    return fmu


def _results(fmu: Fmu) -> list[str]:
    """An aircraft that release 1.0.0 built has only the first few."""
    return [name for name in _RESULTS if name in fmu.variables]


def trim_of(fmu: Fmu, instance: Instance) -> pd.Series:
    values = fmu.get(instance, _CONDITION + _results(fmu))
    if "trim.vt_fps" in fmu.variables:  # the speed may have been given in other terms
        values["vt0_fps"] = fmu.get(instance, ["trim.vt_fps"])["trim.vt_fps"]
    return pd.Series(values, name=fmu.name)


def _parameters(fmu: Fmu, overrides: Mapping[str, float] | None) -> dict[str, float]:
    values = fmu.by_port(overrides or {})
    of_decks = {name for name in fmu.variables if name.startswith("ctrl.")} - set(CONTROLS)
    require_free(
        values,
        set(fmu.names("input")) - of_decks,
        "a trim follows from the parameters, and this is an input.",
    )
    if not values.get("start.trimmed", True):
        raise AetherionError("There is no trim with start.trimmed off. Use run or linearize.")
    return values


def trim(overrides: Mapping[str, float] | None = None, model: ModelSource = "F16Plant") -> pd.Series:
    """The trim, by port name: level or gliding, unless the overrides ask for a climb, a turn or a pull-up.

    Args:
        overrides: Values for parameters, such as vt0_fps and alt0_ft.
        model: "F16Plant", a System, or the path of your own FMU or Python file.
    """
    fmu = _open_aircraft(model)
    return trim_of(fmu, fmu.start(_parameters(fmu, overrides)))


def trim_envelope(
    speeds_fps: Iterable[float],
    altitudes_ft: Iterable[float],
    overrides: Mapping[str, float] | None = None,
    model: ModelSource = "F16Plant",
) -> pd.DataFrame:
    """A row for each pair. Where there is no trim, the results are NaN and `reason` says why.

    Args:
        speeds_fps: The grid's true airspeeds.
        altitudes_ft: The grid's altitudes.
        overrides: Values for the other parameters.
        model: "F16Plant", a System, or the path of your own FMU or Python file.
    """
    fmu, axes = _open_aircraft(model), (sorted(set(speeds_fps)), sorted(set(altitudes_ft)))
    if not 0 < len(axes[0]) * len(axes[1]) <= MAX_GRID_POINTS:
        raise AetherionError(f"The grid must have from 1 to {MAX_GRID_POINTS:,} points.")
    if "trim.el_deg" not in fmu.variables:
        raise AetherionError(f"{fmu.name} has no elevator, so it trims at one speed, and not over a grid.")
    values = _parameters(fmu, overrides)
    require_free(values, [*_CONDITION, "keas0_kt", "mach0"], "the grid of speeds and altitudes gives it.")
    fmu.set(instance := fmu.instantiate(), values)
    instance.call("EnterInitializationMode")  # in this mode, the outputs follow the parameters
    rows, given, wanted = [], fmu.references(_CONDITION), fmu.references(_results(fmu))
    for condition in product(*axes):
        try:
            instance.set_reals(given, condition)
            rows.append([*condition, *instance.get_reals(wanted), ""])
        except FmuError as error:
            rows.append([*condition, *[math.nan] * len(wanted), str(error)])
    table = pd.DataFrame(rows, columns=[*_CONDITION, *_results(fmu), "reason"])
    table.attrs["model"] = fmu.name
    return table
