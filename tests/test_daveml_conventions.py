"""Units, signs, axes and states that a deck declares: each is honoured or refused, against hand calculation."""

import math
import re

import pytest
from handmade import ungridded, variable, write_deck

from aetherion_core import builds, units
from aetherion_core.daveml import Deck, DeckError, signals
from aetherion_core.daveml.binding import Binding
from aetherion_core.daveml.graph import Graph
from aetherion_core.daveml.program import Program
from aetherion_core.daveml.signals import Signal

LBF_N = 4.4482216152605


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("mrad", "rad", 1e-3),
        ("mrad_s", "deg/s", 0.0572957795),
        ("msec", "s", 1e-3),
        ("ms", "s", 1e-3),
        ("mN", "N", 1e-3),
        ("mNm", "N.m", 1e-3),
        ("m.N", "Nm", 1),
        ("fract", "pct", 100),
        ("kgf", "N", 9.80665),
        ("lbs", "N", LBF_N),
        ("lbft", "Nm", 1.3558179483),
        ("lbs2_ft", "slug", 1),
        ("lbfs", "Ns", LBF_N),
        ("mins", "secs", 60),
        ("rads-1", "rad/s", 1),
        ("°/s", "deg_s", 1),
        ("m/s²", "ft_s2", 1 / 0.3048),
    ],
)
def test_a_prefix_or_a_plural_is_not_a_product(source, target, expected):
    assert units.convert(1.0, source, target) == pytest.approx(expected, rel=1e-9)


def test_a_unit_in_doubt_is_unknown():
    doubtful = ("mW", "mPa", "mK", "mdeg", "mr", "dm", "dN", "hN", "kgs", "fts", "kmh", "kg_ms", "N/m*s")
    assert [text for text in doubtful if units.parse(text)] == []


def points(x="", y=""):
    return f'<function name="f"><independentVarPts varID="x" {x}>0, 90</independentVarPts><dependentVarPts varID="y" {y}>0, 100</dependentVarPts></function>'


def function(body, x="x", y="y"):
    return f'<function name="f"><independentVarRef varID="{x}"/><dependentVarRef varID="{y}"/><functionDefn>{body}</functionDefn></function>'


BREAKPOINTS = '<breakpointDef bpID="b" units="deg"><bpVals>0, 90</bpVals></breakpointDef>'
TABLE = '<griddedTableDef gtID="t" units="lbf"><breakpointRefs><bpRef bpID="b"/></breakpointRefs><dataTable>0, 100</dataTable></griddedTableDef>'
REFERENCE = '<griddedTableRef gtID="t"/>'
ENDS = variable("x", units="rad") + variable("y", units="N")


@pytest.mark.parametrize(
    "table",
    [
        points('units="deg"', 'units="lbf"'),
        points('units="deg" max="30"', 'units="lbf"'),
        BREAKPOINTS + function(TABLE),
        BREAKPOINTS + TABLE + function(REFERENCE),
        function(
            f'<ungriddedTableDef utID="u" units="lbf"><dataPoint>0 0</dataPoint><dataPoint>{math.pi / 2} 100</dataPoint></ungriddedTableDef>'
        ),
    ],
    ids=["points", "limited", "inline", "referred", "ungridded"],
)
def test_a_table_is_converted_to_its_variables_units(tmp_path, table):
    deck, limit_deg = Deck(write_deck(tmp_path, ENDS, table)), 30 if "max" in table else 90
    assert deck.evaluate({"x": math.radians(9)})["y"] == pytest.approx(10 * LBF_N)
    assert deck.evaluate({"x": 2.0})["y"] == pytest.approx(limit_deg / 0.9 * LBF_N)
    assert deck.derivatives({"x": 0.1})["y"]["x"] == pytest.approx(100 * LBF_N / (math.pi / 2))


def test_a_shared_table_is_converted_for_each_function(tmp_path):
    others = variable("u", units="deg") + variable("v", units="lbf") + function(REFERENCE, "u", "v")
    deck = Deck(write_deck(tmp_path, ENDS, BREAKPOINTS, TABLE, function(REFERENCE), others))
    assert deck.evaluate({"x": math.pi / 4, "u": 45}) == pytest.approx({"y": 50 * LBF_N, "v": 50})


def test_a_cloud_of_points_is_converted(tmp_path):
    cloud = ungridded("f", "ab", [[0, 0], [1, 0], [0, 1]], [0, 10, 30])
    parts = variable("a"), variable("b"), cloud.replace("<ungriddedTable>", '<ungriddedTable units="pct">')
    assert Deck(write_deck(tmp_path, *parts)).evaluate({"a": 0.5, "b": 0.5})["f"] == pytest.approx(0.2)


@pytest.mark.parametrize(("stated", "own"), [("stone", "stone"), ("Deg", "deg"), ("", "deg"), ("deg", "")])
def test_units_that_need_no_conversion_need_not_be_known(tmp_path, stated, own):
    deck = Deck(write_deck(tmp_path, variable("x", units=own), variable("y"), points(f'units="{stated}"')))
    assert deck.evaluate({"x": 45})["y"] == 50


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (points('units="ft"'), "<independentVarPts> is in 'ft', but 'x' is in 'rad'"),
        (points(y='units="stone"'), "'y' is in 'N': unknown unit 'stone'"),
        (BREAKPOINTS.replace("deg", "s") + function(TABLE), "<breakpointDef> is in 's'"),
        (points('unit="deg"'), "write 'units', not 'unit'"),
        (points('sign="TEU"'), "has sign='TEU', but 'x' has sign='TED'"),
    ],
)
def test_a_table_that_contradicts_its_variable_is_refused(tmp_path, table, cause):
    with pytest.raises(DeckError, match=rf"deck\.dml:3: .*{cause}"):
        Deck(write_deck(tmp_path, variable("x", units="rad", sign="TED") + variable("y", units="N"), table))


def passed_through(folder, given, wanted, on_input=None, on_output=None):
    """What a deck that copies one signal to another makes of 2."""
    parts = (
        variable("x", name=given.name, units=given.units, **on_input or {}),
        variable("y", "x", name=wanted.name, units=wanted.units, **on_output or {}),
    )
    binding, graph = Binding(Deck(write_deck(folder, *parts))), Graph()
    return Program(graph, binding.connect(graph, {given: graph.input()}, [wanted]))(2.0)[0]


PLAIN = Signal("plain", "nd")


@pytest.mark.parametrize(
    ("name", "ours", "opposite"),
    [
        ("elevatorDeflection", "+TED", "trailing edge up"),
        ("aileronDeflection", "left roll", "+RWD"),
        ("rudderDeflection", "tel", "Positive trailing-edge right"),
        ("angleOfAttack", "ANU", "AND"),
        ("angleOfSideslip", "wind in right ear", "ANR"),
        ("altitudeMSL", "+INCR", "down"),
        ("bodyAngularRate_Roll", "right wing down", "LWD"),
        ("aeroBodyForceCoefficient_X", "FWD", "+AFT"),
        ("aeroBodyForceCoefficient_Z", "+DWN", "up"),
        ("aeroBodyMomentCoefficient_Yaw", "aircraft nose right", "nose left"),
        ("totalCoefficientOfDrag", "aft", "forward"),
        ("thrustBodyForce_Y", "+RT", "left"),
        ("thrustBodyMoment_Pitch", "nose up", "nose down"),
        ("bodyPositionOfCmWrtMrc_X", "FWD", "aft"),
    ],
)
def test_an_opposite_sign_is_honoured(tmp_path, name, ours, opposite):
    signal = signals.BY_NAME[name]
    for sign, expected in ((ours, 2), (opposite, -2)):
        assert passed_through(tmp_path, signal, PLAIN, on_input={"sign": sign}) == expected
        assert passed_through(tmp_path, PLAIN, signal, on_output={"sign": sign}) == expected


def test_a_reversed_input_turns_its_range_round_and_is_another_model(tmp_path):
    found = {}
    for sign in ("TED", "TEU"):
        parts = variable("x", name="elevatorDeflection", units="deg"), variable("y"), points(f'sign="{sign}"')
        binding, graph = Binding(Deck(write_deck(tmp_path, *parts))), Graph()
        binding.connect(graph, {signals.ELEVATOR: graph.input()}, [Signal("y", "nd")])
        is_plain = binding.fingerprint() == binding.deck.definitions.fingerprint()
        found[sign] = binding.table_range(signals.ELEVATOR), is_plain
    assert found == {"TED": ((0, 90), True), "TEU": ((-90, 0), False)}


@pytest.mark.parametrize(
    ("name", "given", "cause"),
    [
        ("aileronDeflection", {"sign": "TED"}, "sign='TED' is not understood. Write 'LWD' (left wing down)"),
        ("elevatorDeflection", {"sign": "-TED"}, "sign='-TED' is not understood"),
        ("powerLeverAngle", {"sign": "+DECR"}, "sign='+DECR', but that signal increases"),
        (
            "bodyAngularRate_Roll",
            {"axisSystem": "Stability"},
            "axisSystem='Stability', but that signal is in",
        ),
        ("totalCoefficientOfDrag", {"axisSystem": "stability axes"}, "axisSystem='stability axes'"),
        ("bodyProductOfInertia_ZX", {"axisSystem": "structural"}, "axisSystem='structural'"),
        ("elevatorDeflection", {"inner": "<isState/>"}, "it is a state"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(tmp_path, name, given, cause):
    with pytest.raises(DeckError, match=re.escape(f"deck.dml:2: 'x' cannot be bound to {name}: {cause}")):
        passed_through(tmp_path, signals.BY_NAME[name], PLAIN, given)


def test_axes_that_agree_and_a_state_that_the_simulation_integrates(tmp_path):
    roll, pitch, _ = signals.BODY_RATES
    assert passed_through(tmp_path, roll, PLAIN, {"axisSystem": "Body Axis", "inner": "<isState/>"}) == 2
    assert passed_through(tmp_path, pitch, PLAIN, {"axisSystem": "stability"}) == 2


def test_a_state_that_nothing_integrates_is_refused_unless_it_is_held(tmp_path):
    path = write_deck(tmp_path, variable("lag", inner="<isState/>", initialValue=1), variable("plain", "lag"))
    for use in (
        lambda: Binding(Deck(path)).connect(Graph(), {}, [PLAIN]),
        lambda: builds.export_deck(path, tmp_path / "lag.fmu"),
    ):
        with pytest.raises(DeckError, match=r"deck\.dml:2: 'lag' is a state"):
            use()
    assert Binding(Deck(path), {"lag": 3.0}).connect(Graph(), {}, [PLAIN])[0].constant == 3


def test_a_mapped_variable_does_not_answer_to_its_old_name(tmp_path):
    deck = Deck(write_deck(tmp_path, variable("d", name="aileronDeflection", units="deg")))
    binding = Binding(deck, {"rudderDeflection": "d"})
    assert not binding.find_inputs(signals.AILERON) and binding.find_inputs(signals.RUDDER)[0].var_id == "d"
