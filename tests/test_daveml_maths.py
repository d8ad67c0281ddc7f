"""Every operator and table mode against Python's maths and SciPy: on numbers, on arrays and in an FMU."""

import math
from itertools import product

import numpy as np
import pytest
from fmpy.validation import validate_fmu
from handmade import check_case, gridded, piecewise, ungridded, variable, write_deck
from scipy import interpolate

from aetherion_core import builds, units
from aetherion_core.daveml import Deck

RANDOM = np.random.default_rng(7)
RECIPROCALS = {"csc": "sin", "sec": "cos", "cot": "tan", "csch": "sinh", "sech": "cosh", "coth": "tanh"}
WHOLE_X, WHOLE_Y = ("floor", ("times", 20, "x")), ("floor", ("times", 20, "y"))
# For x and y between 0 and 1.
FORMULAS = [
    (("plus", "x", "y", 2), lambda x, y: x + y + 2),
    (("minus", ("minus", "x"), "y"), lambda x, y: -x - y),
    (("divide", ("times", "x", "y", 3), ("abs", ("minus", "y", 2))), lambda x, y: 3 * x * y / abs(y - 2)),
    (("power", "x", "y"), lambda x, y: x**y),
    (("power", ("minus", "x"), 3), lambda x, y: -(x**3)),
    (("plus", ("root", "x"), ("sqrt", "y")), lambda x, y: x**0.5 + y**0.5),
    (("root", "<degree><cn>3</cn></degree>", ("minus", "x")), lambda x, y: -(x ** (1 / 3))),
    (
        ("plus", ("exp", "x"), ("ln", "y"), ("log", "x")),
        lambda x, y: math.exp(x) + math.log(y) + math.log10(x),
    ),
    (("log", "<logbase><cn>2</cn></logbase>", "x"), lambda x, y: math.log2(x)),
    (("quotient", ("minus", "x"), "y"), lambda x, y: math.trunc(-x / y)),
    (("rem", ("minus", "x"), "y"), lambda x, y: math.fmod(-x, y)),
    (("ceiling", ("times", -9, "x")), lambda x, y: math.ceil(-9 * x)),
    (("factorial", WHOLE_X), lambda x, y: math.factorial(int(20 * x))),
    (("gcd", WHOLE_X, WHOLE_Y), lambda x, y: math.gcd(int(20 * x), int(20 * y))),
    (("lcm", WHOLE_X, WHOLE_Y), lambda x, y: math.lcm(int(20 * x), int(20 * y))),
    (("minus", ("max", "x", "y", 0.5), ("min", "x", "y")), lambda x, y: max(x, y, 0.5) - min(x, y)),
    (("atan2", ("minus", "x", 0.5), ("minus", "y", 0.5)), lambda x, y: math.atan2(x - 0.5, y - 0.5)),
    (
        ("plus", ("lt", 0.2, "x", "y"), ("geq", "x", 0.7), ("eq", WHOLE_X, WHOLE_Y)),
        lambda x, y: (0.2 < x < y) + (x >= 0.7) + (int(20 * x) == int(20 * y)),
    ),
    (
        ("and", ("gt", "x", 0.3), ("or", ("leq", "y", 0.4), ("not", ("neq", WHOLE_X, 15)))),
        lambda x, y: x > 0.3 and (y <= 0.4 or int(20 * x) == 15),
    ),
    (("xor", ("gt", "x", 0.5), ("gt", "y", 0.5), "<true/>"), lambda x, y: (x > 0.5) == (y > 0.5)),
    (("equivalent", ("implies", ("gt", "x", 0.5), ("gt", "y", 0.5)), "<false/>"), lambda x, y: x > 0.5 >= y),
    (
        (
            "times",
            "<pi/>",
            "<exponentiale/>",
            '<cn type="e-notation">2<sep/>-1</cn>',
            '<cn type="rational">1<sep/>4</cn>',
        ),
        lambda x, y: math.pi * math.e * 0.05,
    ),
    (
        piecewise(
            (("divide", 1, 0), ("gt", "x", 2)), ("x", ("gt", "x", 0.6)), ("y", ("gt", "x", 0.3)), otherwise=7
        ),
        lambda x, y: x if x > 0.6 else y if x > 0.3 else 7,
    ),
    *(((name, "x"), lambda x, y, f=name: getattr(math, f)(x)) for name in RECIPROCALS.values()),
    *(((name, "x"), lambda x, y, f=f: 1 / getattr(math, f)(x)) for name, f in RECIPROCALS.items()),
    *(
        (
            (f"arc{f}", ("plus", "x", int(f == "cosh"))),
            lambda x, y, f=f: getattr(math, f"a{f}")(x + (f == "cosh")),
        )
        for f in RECIPROCALS.values()
    ),
    *(
        (
            (f"arc{name}", ("plus", "x", int(f != "cosh"))),
            lambda x, y, f=f: getattr(math, f"a{f}")(1 / (x + (f != "cosh"))),
        )
        for name, f in RECIPROCALS.items()
    ),
]

AXIS, EVEN, VALUES = np.array([0.2, 0.3, 0.45, 0.7, 0.8]), np.array([0.25, 0.5, 0.75]), RANDOM.normal(size=5)
CUBE, SQUARE = RANDOM.normal(size=(5, 3, 5)), RANDOM.normal(size=(5, 5))
CORNERS = [np.array(list(product((0.0, 1.0), repeat=n))) for n in (2, 3)]
CLOUDS = [np.vstack([corners, RANDOM.uniform(size=(60, corners.shape[1]))]) for corners in CORNERS]
HEIGHTS = RANDOM.normal(size=68)
LATTICE = np.array(list(product((0.2, 0.5, 0.8), repeat=3)))


def one_axis(method, extrapolate):
    below, above = extrapolate in ("min", "both"), extrapolate in ("max", "both")
    chords = np.diff(VALUES) / np.diff(AXIS)
    ends = [(1, chords[0]) if below else "natural", (1, chords[-1]) if above else "natural"]

    def oracle(x, y):
        inside = np.clip(x, AXIS[0], AXIS[-1])
        if method in ("discrete", "floor", "ceiling"):
            return interpolate.interp1d(
                AXIS, VALUES, {"discrete": "nearest-up", "floor": "previous", "ceiling": "next"}[method]
            )(inside)
        curve = (
            interpolate.CubicSpline(AXIS, VALUES, bc_type=ends)
            if method == "cubicSpline"
            else interpolate.make_interp_spline(AXIS, VALUES, 1 + (method != "linear"))
        )
        return curve(inside) + (curve(inside, 1) * (x - inside) if (below if x < inside else above) else 0)

    return lambda name: gridded(
        name, {"x": AXIS}, VALUES, interpolate=method, extrapolate=extrapolate
    ), oracle


def natural_bicubic(x, y):
    along_y = interpolate.CubicSpline(AXIS, SQUARE, bc_type="natural")(np.clip(x, 0.2, 0.8))
    return interpolate.CubicSpline(AXIS, along_y, bc_type="natural")(np.clip(y, 0.2, 0.8))


METHODS = ("linear", "discrete", "floor", "ceiling", "quadraticSpline", "cubicSpline")
TABLES = [
    *(one_axis(*modes) for modes in product(METHODS, ("neither", "min", "max", "both"))),
    (
        lambda n: gridded(n, {"x": AXIS, "y": EVEN, "z": AXIS}, CUBE, extrapolate="both"),
        lambda x, y: interpolate.interpn(
            (AXIS, EVEN, AXIS), CUBE, (x, y, x * y), bounds_error=False, fill_value=None
        )[0],
    ),
    (lambda n: gridded(n, {"x": AXIS, "y": AXIS}, SQUARE, interpolate="cubicSpline"), natural_bicubic),
    (lambda n: gridded(n, {"x": [0.5], "y": EVEN}, VALUES[:3]), lambda x, y: np.interp(y, EVEN, VALUES[:3])),
    (
        lambda n: ungridded(n, "x", AXIS[::-1, None], VALUES[::-1], min=0.1, max=0.6, extrapolate="both"),
        lambda x, y: interpolate.make_interp_spline(AXIS, VALUES, 1)(np.clip(x, 0.1, 0.6)),
    ),
    (
        lambda n: ungridded(n, "xy", CLOUDS[0], HEIGHTS[:64]),
        lambda x, y: interpolate.LinearNDInterpolator(CLOUDS[0], HEIGHTS[:64])(x, y),
    ),
    (
        lambda n: ungridded(n, "xyz", CLOUDS[1], HEIGHTS),
        lambda x, y: interpolate.LinearNDInterpolator(CLOUDS[1], HEIGHTS)(x, y, x * y),
    ),
    (
        lambda n: ungridded(n, "xyz", LATTICE, LATTICE @ [1, 2, 3]),
        lambda x, y: np.clip([x, y, x * y], 0.2, 0.8) @ [1, 2, 3],
    ),
    (
        lambda n: ungridded(n, "xy", CLOUDS[0][4:] / 2, CLOUDS[0][4:] @ [1, 2], extrapolate="both"),
        lambda x, y: 2 * x + 4 * y,
    ),
]
HOSTILE_IDS = ["del", "a b.c", 'it\'s "quoted"', "%s#{0}", "x);import os#", "=é\\", "<b>&"]
ORACLES = {f"f{i}": oracle for i, (_, oracle) in enumerate(FORMULAS + TABLES)}
ORACLES |= {name: lambda x, y, i=i: min(x + i, 3.5) for i, name in enumerate(HOSTILE_IDS)}
POINTS = RANDOM.uniform(0.01, 0.99, (40, 2)).tolist()


@pytest.fixture(scope="module")
def deck(tmp_path_factory):
    parts = [variable("x", units="ft"), variable("y"), variable("z", ("times", "x", "y"))]
    parts += [variable(f"f{i}", expression) for i, (expression, _) in enumerate(FORMULAS)]
    parts += [table(f"f{i}") for i, (table, _) in enumerate(TABLES, start=len(FORMULAS))]
    parts += [
        variable(name, ("plus", "x", i), maxValue=3.5, units="ft") for i, name in enumerate(HOSTILE_IDS)
    ]
    parts += [
        variable("%d #r1#", piecewise((1, ("lt", "x", 5)))),
        check_case([("x", "m", 0.1524), ("y", "pct", 50)], [("del", "in", 6, 1e-9)]),
    ]
    return Deck(write_deck(tmp_path_factory.mktemp("deck"), *parts))


@pytest.fixture(scope="module")
def expected():
    return {
        name: pytest.approx([float(oracle(*p)) for p in POINTS], rel=1e-11, abs=1e-11)
        for name, oracle in ORACLES.items()
    }


def test_numbers_and_arrays(deck, expected):
    rows, columns = (
        [deck.evaluate({"x": x, "y": y}) for x, y in POINTS],
        deck.evaluate(dict(zip("xy", np.transpose(POINTS), strict=True))),
    )
    assert [name for name in ORACLES if [row[name] for row in rows] != expected[name]] == []
    assert [name for name in ORACLES if columns[name].tolist() != expected[name]] == []
    assert [result.passed for result in deck.check()] == [True]


def test_exact_derivatives(deck):
    x, y = np.transpose(POINTS)
    slopes = deck.derivatives({"x": x, "y": y})
    for (name, oracle), (wrt, dx, dy) in product(ORACLES.items(), (("x", 1e-7, 0), ("y", 0, 1e-7))):
        differences = [
            (float(oracle(x + dx, y + dy)) - float(oracle(x - dx, y - dy))) / 2e-7 for x, y in POINTS[:12]
        ]
        assert slopes[name][wrt][:12] == pytest.approx(differences, rel=1e-5, abs=1e-5), (name, wrt)


@pytest.mark.release
def test_the_compiled_fmu_gives_the_same(deck, expected, load, tmp_path):
    archive = builds.export_deck(deck.path, tmp_path / "3 odd-name.fmu")
    fmu = load(archive).start()
    assert validate_fmu(str(archive)) == [] and fmu.variables["del"].unit == "ft"
    rows = np.array([fmu.set({"x": x, "y": y}).step().read(list(ORACLES)) for x, y in POINTS])
    assert [
        name for name, column in zip(ORACLES, rows.T, strict=True) if column.tolist() != expected[name]
    ] == []
    with fmu.refused("%d ##r1## has no finite value"):
        fmu.set({"x": 6.0})["%d #r1#"]


@pytest.mark.parametrize(
    ("method", "expected"),
    [("discrete", [10, 20, 20, 30]), ("floor", [10, 10, 20, 30]), ("ceiling", [10, 20, 20, 30])],
)
def test_steps_at_breakpoints_and_midpoints(tmp_path, method, expected):
    deck = Deck(
        write_deck(tmp_path, variable("x"), gridded("f", {"x": [0, 1, 3]}, [10, 20, 30], interpolate=method))
    )
    assert (
        deck.evaluate({"x": [0, 0.5, 1, 3]})["f"].tolist()
        == [deck.evaluate({"x": x})["f"] for x in (0, 0.5, 1, 3)]
        == expected
    )


def test_a_nan_never_becomes_a_table_value(deck):
    tables = list(deck.tables)
    assert np.isnan(list(deck.evaluate({"x": math.nan, "y": 0.5}, tables).values())).all()
    assert np.isnan(list(deck.evaluate({"x": [math.nan], "y": 0.5}, tables).values())).all()


def test_outside_the_hull_the_value_is_continuous(tmp_path):
    triangle = [[0, 0], [1, 0], [0, 1], [0.2, 0.3]]
    deck = Deck(
        write_deck(tmp_path, variable("x"), variable("y"), ungridded("f", "xy", triangle, [0, 1, 2, 5]))
    )
    coarse, fine = (deck.evaluate({"x": np.linspace(-1, 2, count), "y": 0.6})["f"] for count in (3001, 30001))
    assert np.abs(np.diff(fine)).max() == pytest.approx(np.abs(np.diff(coarse)).max() / 10, rel=0.01)
    assert fine.min() >= 0 and fine.max() <= 5


def test_uncertainty_evaluates_to_the_nominal(tmp_path):
    spread = '<isOutput/><uncertainty effect="percentage"><normalPDF numSigmas="3"><bounds>10</bounds></normalPDF></uncertainty>'
    assert Deck(write_deck(tmp_path, variable("c", inner=spread, initialValue=0.5))).evaluate() == {"c": 0.5}


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("slugft2", "kg.m2", 1.3558179483),
        ("lbf_ft2", "Pa", 47.880258980),
        ("nmi_h", "kt", 1),
        ("_deg", "1/rad", 57.295779513),
        ("dgF", "dgC", -155 / 9),
        ("kg m-3", "slug_ft3", 1.9403203e-3),
        ("ftlbf", "Nm", 1.3558179483),
        ("ft_s2", "m/s^2", 0.3048),
    ],
)
def test_units(source, target, expected):
    assert units.convert(1.0, source, target) == pytest.approx(expected, rel=1e-7)
