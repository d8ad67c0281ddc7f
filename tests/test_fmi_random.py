"""Seeded random call sequences and damaged checkpoints: always a status, and never a crash or a NaN."""

import math
import random
import re
import struct
from contextlib import suppress

import numpy as np
import pytest
from fmpy.fmi1 import FMICallException
from master import MODELS, TURBULENCE
from test_fmi_state import resealed

VALUES = [0.0, 1.0, -1.0, 0.02, 5.0, 45.0, 90.0, 600.0, 1e4, -1e4, 1e300, 5e-324, math.nan, math.inf]
# The standard's order, written again from its figure 11, for the calls that change the mode.
TRANSITIONS = {
    "enterInitializationMode": {"instantiated": "initialising"},
    "exitInitializationMode": {"initialising": "stepping"},
    "terminate": {"stepping": "terminated", "failed": "terminated"},
    "reset": dict.fromkeys(
        ("instantiated", "initialising", "stepping", "failed", "terminated"), "instantiated"
    ),
}


def other_calls(master, rng):
    fmu, vrs = master.fmu, [rng.randrange(len(master.variables) + 2) for _ in range(rng.randrange(3))]
    values = rng.choices(VALUES, k=len(vrs))
    calls = [
        *[lambda: fmu.setReal([vr % 28 for vr in vrs], values)] * 4,
        lambda: fmu.setReal(vrs, values),
        lambda: fmu.getReal(vrs),
        lambda: master.read().tolist(),
        lambda: fmu.getBoolean(vrs),
        lambda: fmu.getInteger(vrs),
        lambda: fmu.setBoolean(vrs, [True] * len(vrs)),
        lambda: fmu.setInteger(vrs, [1] * len(vrs)),
        lambda: fmu.setString(vrs, ["%s"] * len(vrs)),
        lambda: fmu.doStep(rng.choice(VALUES), rng.choice([-1.0, math.nan, 1e300])),
    ]
    if not master.is_python:
        calls += [
            lambda: fmu.getDirectionalDerivative(master.references(master.outputs[:3]), vrs, values),
            lambda: fmu.setRealInputDerivatives(vrs, [1] * len(vrs), values),
            lambda: fmu.getRealOutputDerivatives(vrs, [1] * len(vrs)),
            lambda: [fmu.getRealStatus(rng.randrange(5))],
            fmu.cancelStep,
        ]
    return calls


@pytest.mark.parametrize("model", MODELS)
def test_random_calls(load, kind, model, release_unless):
    release_unless(not kind or model == "F16Autopilot")
    master, rng, mode, states, steps = load(kind + model), random.Random(model), "instantiated", [], 0
    for _ in range(6000):
        choice = rng.choices(
            [*TRANSITIONS, "step", "save", "restore", "other"], [4, 4, 0.3, 1, 6, 1, 0.5, 20]
        )[0]
        master.log.clear()
        try:
            if choice in TRANSITIONS:
                getattr(master.fmu, choice)()
                mode, master.time_s = TRANSITIONS[choice][mode], 0.0 if choice == "reset" else master.time_s
            elif choice == "step":
                master.step(rng.choice([0.0, 1e-9, 0.01, 0.3]))
                assert mode == "stepping"
                steps += 1
            elif choice == "save":
                states.append((master.checkpoint(), master.time_s, mode))
            elif choice == "restore" and states:
                content, time_s, mode = rng.choice(states)
                master.restore(content, time_s)
            elif choice == "other":
                assert np.isfinite(rng.choice(other_calls(master, rng))() or []).all()
        except FMICallException as error:
            assert master.log or error.status == 2  # fmi2Discard, for a status that does not exist
            assert choice != "restore", master.log
            if choice in TRANSITIONS:
                assert mode not in TRANSITIONS[choice] or re.search(
                    "Cannot trim|take effect|Give ", master.log[0]
                )
            mode = "failed" if (choice, mode) == ("step", "stepping") else mode
    assert steps > 100


@pytest.mark.parametrize("model", ["F16Plant", "F16ClosedLoop", "TwoStageRocket"])
def test_damaged_checkpoints(load, model):
    master, rng = load(model), random.Random(5)
    good = master.start(TURBULENCE if "F16" in model else {}).step(0.013, 3).checkpoint()
    for _ in range(1500):
        at = rng.randrange(len(good))
        flipped = good[:at] + bytes([good[at] ^ (1 << rng.randrange(8))]) + good[at + 1 :]
        with master.refused("checkpoint"):
            master.restore(rng.choice([flipped, good[:at], rng.randbytes(at)]), 0.0)
    assert master.checkpoint() == good

    for _ in range(400):  # damage that the checksum does not show
        at = 8 * rng.randrange(6, len(good) // 8 - 1)
        word = rng.choice(
            [
                struct.pack("<d", rng.choice(VALUES)),
                rng.randbytes(8),
                struct.pack("<q", rng.randrange(-2, 900)),
            ]
        )
        with suppress(FMICallException):
            assert np.isfinite(
                master.restore(resealed(good[:at] + word + good[at + 8 :]), 0.039).step(0.013).read()
            ).all()
