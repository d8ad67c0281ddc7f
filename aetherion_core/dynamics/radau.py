"""Error control: splits an interval into as many Radau steps as its accuracy needs."""

import math

import numpy as np

from aetherion_core.compiled import Record, compiled, doubles
from aetherion_core.dynamics import collocation, rigid_body
from aetherion_core.dynamics.rigid_body import LoadModel

DONE, SUNK, STALLED = 0, 1, 2

FIELDS = [("tolerance", doubles("newton", "error"))]
# All zeros is a valid workspace, which is how a checkpoint from another release resumes.
WORK_FIELDS = [("radau", doubles("longest_s", "has_jacobian")), ("collocation", collocation.WORK_FIELDS)]
SCRATCH_FIELDS = [("collocation", collocation.SCRATCH_FIELDS)]

DEFAULT_RELATIVE_TOLERANCE, DEFAULT_ABSOLUTE_TOLERANCE = 1e-10, 1e-12
# No step can meet a tolerance across a jump in the loads. One this short is taken regardless.
SHORTEST_S = 1e-7
_MOST_SHORTEST_STEPS = 20_000
_MOST_GROWTH, _SAFETY = 8.0, 0.9


@compiled
def set_tolerance(model: Record, relative: float, absolute: float) -> None:
    """The estimate is of order 3 and the method of order 5, hence the power that RADAU5 also uses."""
    model.tolerance.newton = max(relative + absolute, 1e-14)
    model.tolerance.error = 0.1 * model.tolerance.newton ** (2.0 / 3.0)


@compiled
def advance(load_model: LoadModel, model: Record, elapsed_s: float, duration_s: float) -> int:
    work, left_s = model.work.radau, duration_s
    shortest_steps, attempts_left = 0, 1e5 * (1.0 + duration_s)
    collocation.begin(load_model, model, elapsed_s)
    while shortest_steps < _MOST_SHORTEST_STEPS and attempts_left > 0.0:
        attempts_left -= 1.0
        pieces = np.ceil(left_s / (_SAFETY * work.longest_s)) if 0.0 < work.longest_s < left_s else 1.0
        step_s, now_s = left_s / pieces, elapsed_s + (duration_s - left_s)
        jacobian_is_new = not work.has_jacobian
        if jacobian_is_new:
            collocation.update_jacobian(load_model, model, now_s)
        iterations = collocation.solve(load_model, model, now_s, step_s, model.tolerance.newton)
        work.has_jacobian = 1.0 if 0 < iterations <= 2 or (iterations == 0 and jacobian_is_new) else 0.0
        error_squared = collocation.error_squared(model, step_s) / model.tolerance.error**2
        growth = 1.0 / math.sqrt(math.sqrt(math.sqrt(error_squared + 1e-30)))

        if iterations == 0 or not error_squared <= 1.0:
            if step_s > SHORTEST_S:
                shrink = max(growth, 0.1) if iterations and growth < 1.0 else 0.5
                work.longest_s = max(shrink * step_s, SHORTEST_S)
                continue
            if not math.isfinite(error_squared):
                return STALLED
            growth = 1.0
        shortest_steps += 1 if step_s <= SHORTEST_S else 0
        if growth < _MOST_GROWTH:
            work.longest_s = max(growth * step_s, SHORTEST_S)
        else:  # a step that the caller kept short says nothing against longer ones
            work.longest_s = max(_MOST_GROWTH * step_s, work.longest_s, SHORTEST_S)

        collocation.accept(model, step_s)
        if rigid_body.has_sunk(model.body):
            return SUNK
        if pieces == 1.0:
            return DONE
        left_s -= step_s
        collocation.begin(load_model, model, now_s + step_s)
    return STALLED
