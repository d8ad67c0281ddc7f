"""A function with lanes gives each lane the scalar result, or reports that lane."""

import ctypes
import math

import llvmlite.binding as llvm
import numpy as np
import pytest

from aetherion_core.compiler.lanes import READ, WRITE, widened

# Words 0 to 3 are the lanes' x, 4 to 7 their results, 8 a gain, and from 9 on a table.
BODY = f"""
start:
  %x = call double @{READ}(ptr %words, i64 0)
  %at = getelementptr double, ptr %words, i64 8
  %gain = load double, ptr %at
  %negative = fcmp olt double %x, 0.0
  br i1 %negative, label %below, label %above
below:
  %wave = call double @sin(double %x)
  br label %end
above:
  %cell = fptosi double %x to i64
  %slot = add i64 %cell, 9
  %place = getelementptr double, ptr %words, i64 %slot
  %entry = load double, ptr %place
  %root = call double @llvm.sqrt.f64(double %x)
  %sum = fadd double %entry, %root
  br label %end
end:
  %y = phi double [ %wave, %below ], [ %sum, %above ]
  %large = fcmp ogt double %y, 0.5
  %scaled = fmul double %y, %gain
  %result = select i1 %large, double %scaled, double %y
  call void @{WRITE}(ptr %words, i64 4, double %result)
  ret i64 0
"""


def scalar(x, gain, table):
    y = math.sin(x) if x < 0 else table[int(x)] + math.sqrt(x)
    return y * gain if y > 0.5 else y


@pytest.fixture(scope="module")
def wide():
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    module = llvm.parse_assembly(
        f"declare double @sin(double)\ndefine i64 @f(ptr %words) {{\n{widened(BODY)}\n}}"
    )
    module.verify()
    engine = llvm.create_mcjit_compiler(
        module, llvm.Target.from_default_triple().create_target_machine(jit=True)
    )
    yield ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p)(engine.get_function_address("f"))


def test_only_lanes_in_another_branch_or_cell_are_reported_and_the_rest_are_exact(wide):
    random, seen = np.random.default_rng(4), set()
    for _ in range(500):
        xs = random.uniform(-5, 3) + random.uniform(0, 1, 3)
        words = np.concatenate([xs, xs[2:], np.zeros(4), random.normal(size=6)])
        astray = wide(words.ctypes.data) & 0b111
        ways = [-1 if x < 0 else int(x) for x in xs]
        assert astray == sum((way != ways[0]) << lane for lane, way in enumerate(ways))
        for lane in (lane for lane in range(3) if ways[lane] == ways[0]):
            assert words[4 + lane] == scalar(xs[lane], words[8], words[9:])
        seen.add(astray)
    assert seen == {0b000, 0b010, 0b100, 0b110}
