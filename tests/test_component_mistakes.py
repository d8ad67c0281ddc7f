"""Each mistake in a file of components is refused with its file, its line, and what to do."""

import re
import sys
import textwrap

import pytest
from master import aetherion

from aetherion_core import builds, studies
from aetherion_core.errors import AetherionError

HEAD = """\
import math
import numpy as np
from aetherion_core.modelling import *
from fmus import F16Plant
"""
LAW = """\
class Law(Component):
    period_s = 0.02
    gain = Parameter("", 2.0)
    u = Input("rad/s", 0.0)
    x = VectorState("", 2)
    y = Output("deg")
    def sample(self):
        self.x = (self.u, self.x[0])
        self.y = 0.0
"""
GAIN = """\
class Gain(Component):
    u = Input("deg")
    y = Output("deg")
    def evaluate(self):
        self.y = 2 * self.u
"""


def in_sample(lines):
    return LAW + textwrap.indent(lines, " " * 8)


def refusal(folder, body):
    """The message, which must start at the line that is marked."""
    path = folder / "law.py"
    path.write_text(HEAD + body + "\n")
    (line,) = (n for n, text in enumerate(path.read_text().splitlines(), 1) if text.endswith("# here"))
    with pytest.raises(AetherionError) as caught:
        builds.build_file(path, folder)
    assert str(caught.value).startswith(f"{path}:{line}: "), caught.value
    assert not list(folder.glob("*.fmu"))
    return str(caught.value)


WIRING = {
    "is in rad/s, but out.alpha_deg is in deg": LAW
    + "p = F16Plant.system()\nlaw = Law(u=p['out.alpha_deg'])  # here\ns = System('S', p, law)",
    "is in deg, but out.roll_rad is in rad. Declare both in one unit, and convert": GAIN
    + "p = F16Plant.system()\np['ctrl.ail_deg'] = p['out.roll_rad']  # here\ns = System('S', p, Gain(u=0))",
    "gain.u is not wired. Give it a wire, as in Gain": GAIN.replace('Input("deg")', 'Input("deg")  # here')
    + "s = System('S', Gain())",
    "a.u closes an algebraic loop: a -> b -> a.*Break it": GAIN
    + "a, b = Gain(), Gain()\na.u = b.y  # here\nb.u = a.y\ns = System('S', a=a, b=b)",
    "gain.u closes an algebraic loop: .*gain -> controls -> .*aero": GAIN.replace(
        'Input("deg")', 'Input("m/s2")'
    )
    + "p = F16Plant.system()\ng = Gain(u=p['out.specificForce_z_m_s2'])  # here\np['ctrl.el_deg'] = g.y\ns = System('S', p, g)",
    "no port 'out.r'. Did you mean 'out.r_rad_s'": "p = F16Plant.system()\nr = p['out.r']  # here",
    "no field 'gian'. Did you mean 'gain'": LAW + "law = Law()\nlaw.gian = 3  # here",
    "cannot go through arithmetic": LAW + "p = F16Plant.system()\nlaw = Law(u=-p['out.r_rad_s'])  # here",
    "not in S. Add it": LAW
    + "p = F16Plant.system()\np['ctrl.rdr_deg'] = Law().y  # here\ns = System('S', p, Law())",
    "y is not an input": GAIN + "a, b = Gain(), Gain()\na.y = b.u  # here",
    r"Write Law\(\)": LAW + "s = System('S', Law)  # here",
    "'law' is there twice": LAW + "s = System('S', Law(), Law())  # here",
    "period_s cannot be 0": LAW + "s = System('S', Law(period_s=0))  # here",
    "The unit comes first": "class A(Component):\n    k = Parameter(0.5, 's')  # here",
    "no option 'min'": "class A(Component):\n    k = Parameter('s', 0.5, min=0)  # here",
    "needs 'out.r_rads'.*Did you mean 'out.r_rad_s'": LAW.replace(
        "0.0)", "0.0, source='out.r_rads')  # here", 1
    )
    + "s = System('S', F16Plant.system(), Law())",
    "rising": "T = Table([1, 0], [2, 3])  # here",
    "NameError: name 'K' is not defined": "J = K  # here",
    "SyntaxError": "def f(:  # here",
}
METHODS = {
    "has no attribute 'gian'.*Did you mean 'gain'": in_sample("self.y = self.gian  # here"),
    "self.last is no field. Declare it": in_sample("self.last = 1.0  # here"),
    "Parameter gain cannot be set": in_sample("self.gain = 1.0  # here"),
    r"self.x\[2\] is out of the range": in_sample("self.y = self.x[2]  # here"),
    "g is not set on every path": in_sample("if self.u:\n    g = 1.0\nself.y = g  # here"),
    "cannot compile this call to np.linalg.eig": in_sample("self.y = np.linalg.eig(self.x)  # here"),
    "cannot compile this call to np.random.normal": in_sample("self.y = np.random.normal()  # here"),
    "math.gamma. Of math, these compile: acos, .*hypot": in_sample("self.y = math.gamma(self.u)  # here"),
    "cannot compile this call to open": in_sample("open('log.txt')  # here"),
    "comprehension. Write a for loop": in_sample("self.y = sum([v for v in self.x])  # here"),
    "cannot have this statement": in_sample("import os  # here"),
    "sample returns nothing": in_sample("return 1.0  # here"),
    "only a local name, a field or an element": in_sample("TOTAL[0] = 1.0  # here") + "\nTOTAL = [0.0]",
    "cannot call itself": "def f(n):  # here\n    return f(n - 1)\n" + in_sample("self.y = f(3)"),
    "needs a fixed period": LAW.replace("    period_s = 0.02\n", "").replace(
        "sample(self):", "sample(self):  # here"
    ),
    "nothing sets the output y.*Did you mean 'evaluate'": GAIN.replace("evaluate", "evalute").replace(
        'Output("deg")', 'Output("deg")  # here'
    ),
    "must set y on every path": GAIN.replace("self.y = 2 * self.u", "if self.u: self.y = 1.0  # here"),
    "y is read before it is set": GAIN.replace("self.y = 2 * self.u", "self.y += self.u  # here"),
    "evaluate cannot set the State x": GAIN + "        self.x = 1.0  # here\n    x = State('')",
    "nothing changes the state x": GAIN + "    x = State('')  # here",
    "needs on_crossing too": GAIN + "    def crossing(self):  # here\n        return 1.0",
    "takes only `self`": GAIN.replace("evaluate(self):", "evaluate(self, t):  # here"),
}
# These only the compiler can find.
TYPES = {
    "shapes do not fit: a 2 x 3 matrix and a vector of 2": "K = np.ones((2, 3))\n"
    + in_sample("self.y = (K @ self.x)[0]  # here"),
    "a number is needed here, and this is a vector of 2": in_sample("self.y = 2 * self.x  # here"),
    "index must be a whole number": in_sample("self.y = self.x[self.u]  # here"),
    "2 values are needed here, and there are 3": in_sample("self.x = (1.0, 2.0, 3.0)  # here"),
    "sin cannot be applied to a vector of 2": in_sample("self.x = np.sin(self.x)  # here"),
    "has no .size": in_sample("v = self.x\nself.y = v.size  # here"),
    "on one path": in_sample("v = 1.0\nif self.u:\n    v = self.x\nself.y = v  # here"),
    "cannot compile `return a \\+ b .*add cannot be applied to a number, None": "def f(a, b):\n    return a + b  # here\n"
    + in_sample("self.y = f(1.0, None)"),
}


@pytest.mark.parametrize("phrase", [*WIRING, *METHODS])
def test_a_mistake_is_placed_and_explained(tmp_path, phrase):
    assert re.search(phrase, refusal(tmp_path, {**WIRING, **METHODS}[phrase]))


@pytest.mark.parametrize(
    "phrase", [pytest.param(p, marks=[pytest.mark.release] * bool(n)) for n, p in enumerate(TYPES)]
)
def test_the_compilers_complaint_is_put_in_the_users_terms(tmp_path, phrase):
    message = refusal(tmp_path, TYPES[phrase])
    assert re.search(phrase, message) and "umba" not in message and len(message.splitlines()) == 1


def test_a_mistake_in_an_imported_module_names_that_file(tmp_path):
    (tmp_path / "helpers.py").write_text("def shape(x):\n    return {'a': x}['a']\n")
    (tmp_path / "law.py").write_text(
        HEAD + "from helpers import shape\n" + in_sample("self.y = shape(self.u)")
    )
    assert "helpers.py:2" in "".join(aetherion("build", "law.py", cwd=tmp_path, expect=1).split())


@pytest.mark.skipif(sys.version_info < (3, 15), reason="needs lazy imports")
def test_lazy_imports_are_compiled_like_others(tmp_path):
    (tmp_path / "helpers.py").write_text("GAIN = 3.0\ndef twice(x):\n    return 2 * x\n")
    imports = "lazy import helpers\nlazy from helpers import twice, thrice\n"
    (tmp_path / "good.py").write_text(HEAD + imports + in_sample("self.y = twice(helpers.GAIN)"))
    assert studies.run(studies.Scenario(str(tmp_path / "good.py"), duration_s=0.1))["y"].iloc[-1] == 6.0
    assert "cannot import name 'thrice'" in refusal(
        tmp_path, imports + in_sample("self.y = thrice(1)  # here")
    )


def test_components_that_no_system_holds_are_not_left_out_in_silence(tmp_path):
    (tmp_path / "law.py").write_text(HEAD + LAW + "p = F16Plant.system()\nlaw = Law(u=p['out.r_rad_s'])")
    with pytest.raises(AetherionError, match="no System holds your components"):
        builds.build_file(tmp_path / "law.py", tmp_path)
