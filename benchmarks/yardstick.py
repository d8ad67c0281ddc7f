"""JSBSim's F-16, trimmed at the same flight condition and stepped at the same rate."""

from collections.abc import Callable
from functools import cache
from itertools import count
from typing import Any

import jsbsim

from benchmarks.measure import STEP_S, seconds


def _trimmed(turbulent: bool = False) -> Any:
    jsbsim.FGJSBBase().debug_lvl = 0
    model = jsbsim.FGFDMExec(None)
    model.load_model("f16")
    model.set_dt(STEP_S)
    for name, value in {
        "h-sl-ft": 10013,
        "vt-fps": 565.685,
        "psi-true-deg": 45,
        "lat-geod-deg": 36.02,
    }.items():
        model[f"ic/{name}"] = value
    model["gear/gear-cmd-norm"] = model["gear/gear-pos-norm"] = 0
    model.run_ic()
    model["propulsion/set-running"] = -1
    model["simulation/do_simple_trim"] = 1
    if turbulent:
        model["atmosphere/turb-type"] = 3
        model["atmosphere/turbulence/milspec/severity"] = 3
        model["atmosphere/turbulence/milspec/windspeed_at_20ft_AGL-fps"] = 25
    return model


@cache
def start_s() -> float:
    return seconds(_trimmed, rounds=10)


def step_timer(turbulent: bool = False) -> Callable[[], float]:
    """Times a stretch of 20 s in a flight of 180 s: the step alone, with nothing set or read."""
    models = (model for _ in count() for model in [_trimmed(turbulent)] * 9)
    return lambda: seconds(next(models).run, repeats=1000, rounds=1)
