"""Both kinds of archive under FMPy, beside a pythonfmu slave that does nothing."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import fmpy
from pythonfmu import FmuBuilder

from benchmarks.measure import STEP_S, Row, against, in_turn, seconds, timed

_EMPTY_SLAVE = """
from pythonfmu import Fmi2Causality, Fmi2Slave, Real

class Empty(Fmi2Slave):
    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        for number, causality in enumerate({causalities}):
            setattr(self, f"v{{number}}", 1.0)
            self.register_variable(Real(f"v{{number}}", causality=Fmi2Causality[causality]))

    def do_step(self, time_s, step_s):
        return True
"""


def _started(archive: Path, scratch: Path) -> tuple[Any, Any]:
    folder = fmpy.extract(str(archive), str(scratch / f"{archive.parent.name}-{archive.stem}"))
    description = fmpy.read_model_description(folder, validate=False)
    fmu = fmpy.instantiate_fmu(folder, description, "CoSimulation")
    fmu.setupExperiment(startTime=0.0)
    fmu.enterInitializationMode()
    fmu.exitInitializationMode()
    return fmu, description


def _cycle(fmu: Any, description: Any) -> Callable[[], None]:
    inputs, outputs = (
        [v.valueReference for v in description.modelVariables if v.causality == c and v.type == "Real"]
        for c in ("input", "output")
    )
    (elevator_deg, *others), steps = fmu.getReal(inputs), count()

    def cycle() -> None:
        time_s = next(steps) * STEP_S
        fmu.setReal(inputs, [elevator_deg + math.sin(2.0 * time_s), *others])
        fmu.doStep(time_s, STEP_S)
        fmu.getReal(outputs)

    return cycle


def _round_trip_s(fmu: Any) -> float:
    def round_trip() -> None:
        state = fmu.getFMUstate()
        copy = fmu.deSerializeFMUstate(fmu.serializeFMUstate(state))
        fmu.setFMUstate(copy)
        fmu.freeFMUstate(state)
        fmu.freeFMUstate(copy)

    return seconds(round_trip, 300)


def rows(scratch: Path) -> Iterator[Row]:
    archives = {
        "standalone": scratch / "dist" / "F16Plant.fmu",
        "pythonfmu": scratch / "dist" / "pythonfmu" / "F16Plant.fmu",
    }
    started = {kind: _started(archive, scratch) for kind, archive in archives.items()}
    causalities = [v.causality.replace("parameter", "local") for v in started["standalone"][1].modelVariables]
    (scratch / "empty_slave.py").write_text(_EMPTY_SLAVE.format(causalities=causalities))
    empty = _started(FmuBuilder.build_FMU(scratch / "empty_slave.py", scratch), scratch)
    cycles = [_cycle(*pair) for pair in (empty, *started.values())]
    empty_s, *cycles_s = in_turn([partial(seconds, cycle, 200, 1) for cycle in cycles], rounds=45)
    for (kind, (fmu, _)), cycle_s in zip(started.items(), cycles_s, strict=True):
        work = f"FMPy, {kind}"
        yield against(
            f"{work}: set all, step, get all", cycle_s, empty_s, "an empty slave", kind == "pythonfmu"
        )
        yield timed(f"{work}: serialise and restore", _round_trip_s(fmu))
        yield timed(f"{work}: simulate_fmu, 180 s", seconds(partial(fmpy.simulate_fmu, str(archives[kind]))))
