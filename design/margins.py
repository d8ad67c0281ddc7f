"""The stability margins of F16ClosedLoop's four loops, by python-control: python -m design.margins

The models are the built FMU's own directional derivatives, so they hold the law as it is compiled. Each loop
is opened at its actuator's command, with the other three closed.
"""

from collections.abc import Mapping
from itertools import product

import control
import numpy as np
import pandas as pd

from aetherion_core.fmi.library import FmuError
from aetherion_core.studies.linear.derivatives import Derivatives
from aetherion_core.studies.models import open_fmu

LOOPS = {
    "Elevator": "law.elevator_deg",
    "Aileron": "law.aileron_deg",
    "Rudder": "law.rudder_deg",
    "Throttle": "law.throttle_pct",
}
ENVELOPE = {
    "keas0_kt": (160, 175, 210, 255, 310, 380, 460, 560, 650, 730),
    "alt0_ft": (0, 7500, 22_500, 33_000, 39_000, 45_000),
    "xcg_from_ac_ft": (1.132, 0.566, 0.0),
}
_FREQUENCIES_RAD_S = np.geomspace(1e-3, 300.0, 300)


def open_loops(flight: Mapping[str, float]) -> tuple[dict[str, control.StateSpace], float]:
    """The loops by name, and the growth rate of the least stable mode when all are closed."""
    fmu = open_fmu("F16ClosedLoop")
    found = Derivatives(fmu, fmu.start(flight))
    count, samplers = len(found.names), found.samplers()
    period_s, sample = samplers[0].period_s, np.eye(count)
    for sampler in samplers:
        sample[sampler.rows] = sampler.jump[:, :count] @ sample
    between = control.ss(found.between_samples().A, np.eye(count), np.eye(count), 0).sample(period_s).A
    growth_per_s = np.log(np.abs(np.linalg.eigvals(between @ sample)).max()) / period_s
    loops = {}
    for name, state in LOOPS.items():
        at, opened = found.names.index(state), sample.copy()
        opened[at] = 0.0
        loops[name] = control.ss(between @ opened, between[:, [at]], -sample[[at]], 0, period_s)
    return loops, growth_per_s


def margins(flights: list[dict[str, float]]) -> pd.DataFrame:
    """A row for each loop of each flight that has a trim. The gain margin is the lesser of up and down."""
    rows = []
    for flight in flights:
        try:
            loops, growth_per_s = open_loops(flight)
        except FmuError:
            continue
        for name, loop in loops.items():
            response = control.frd(
                loop(np.exp(1j * loop.dt * _FREQUENCIES_RAD_S)), _FREQUENCIES_RAD_S, smooth=True
            )
            gains, phases_deg, _, _, crossovers_rad_s, _ = control.stability_margins(response, returnall=True)
            rows.append({
                **flight,
                "loop": name,
                "gain_dB": np.abs(20.0 * np.log10(gains)).min(initial=np.inf),
                "phase_deg": np.abs(phases_deg).min(initial=np.inf),
                "crossover_rad_s": np.max(crossovers_rad_s, initial=0.0),
                "growth_per_s": growth_per_s,
            })  # fmt: skip
    return pd.DataFrame(rows)


def whole_envelope() -> list[dict[str, float]]:
    return [dict(zip(ENVELOPE, point, strict=True)) for point in product(*ENVELOPE.values())]


def table(found: pd.DataFrame) -> str:
    lines = ["| Loop | Least gain margin | Least phase margin | Highest crossover |", "|---|---|---|---|"]
    for name, rows in found.groupby("loop", sort=False):
        gain_dB, phase_deg = rows["gain_dB"].min(), rows["phase_deg"].min()
        lines.append(
            f"| {name} | {gain_dB:.0f} dB | {phase_deg:.0f}° | {rows['crossover_rad_s'].max():.2g} rad/s |"
        )
    return "\n".join(lines)


if __name__ == "__main__":
    everywhere = margins(whole_envelope())
    print(f"{len(everywhere) // len(LOOPS)} flights\n\n{table(everywhere)}")
