"""Decks that must be refused with file, line and cause, and decks that only look odd."""

import random
import re

import pytest
from handmade import check_case, gridded, ungridded, variable, write_deck
from master import PROJECT

from aetherion_core import builds
from aetherion_core.daveml import Deck, DeckError
from aetherion_core.daveml.document import MAX_FILE_BYTES

X = variable("x")
FAULTS = {
    "cycle: (a -> b -> a|b -> a -> b)": variable("a", ("plus", "b", "x")) + variable("b", "a"),
    "unknown variable 'xx'. Did you mean 'x'": variable("a", "xx"),
    "unknown variable 'q'": gridded("a", {"q": [0, 1]}, [1, 2]),
    "3 values, but its breakpoints need 2": gridded("a", {"x": [0, 1]}, [1, 2, 3]),
    "must increase, but 1 follows 2": gridded("a", {"x": [0, 2, 1]}, [1, 2, 3]),
    "must increase, but 1 follows 1": gridded("a", {"x": [1, 1]}, [1, 2]),
    "'nan' in <dependentVarPts> is not a finite number": gridded("a", {"x": [0, 1]}, [1, float("nan")]),
    "interpolate='spline' is not supported": gridded("a", {"x": [0, 1]}, [1, 2], interpolate="spline"),
    "17 dimensions": gridded("a", {f"v{i}": [0] for i in range(17)}, [1]),
    "also defined on line 2": X,
    "minValue=2 is above maxValue=1": variable("a", minValue=2, maxValue=1),
    "write 'maxValue', not 'maxvalue'": variable("a", maxvalue=1),
    "'1,5' in <variableDef> is not a finite number": variable("a", initialValue="1,5"),
    "<array> in <variableDef> is not supported": variable("a", inner="<array/>"),
    "<script> in <calculation> is not supported": variable(
        "a", inner="<calculation><script>x</script></calculation>"
    ),
    "foreign function 'cosd'": variable("a", "<apply><csymbol>cosd</csymbol><ci>x</ci></apply>"),
    "operator <transpose> is not supported": variable("a", ("transpose", "x")),
    "<divide> cannot take 3 operands": variable("a", ("divide", "x", 1, 2)),
    "stray text '2'": variable("a", "<apply><times/>2<ci>x</ci></apply>"),
    "nesting is over the limit of 128": variable(
        "a", "<apply><abs/>" * 200 + "<ci>x</ci>" + "</apply>" * 200
    ),
    "nesting is over the limit": variable("a", "<apply>" * 100_000),
    "two values at": ungridded("a", "x", [[1], [1]], [1, 2]),
    "do not span 2 dimensions": ungridded("a", "xx", [[0, 0], [1, 1], [2, 2]], [1, 2, 3]),
    "unknown unit 'furlong'": check_case([("x", "furlong", 1)], []),
    "'ft' cannot be converted to 'nd'": check_case([("x", "ft", 1)], []),
    "not well-formed XML": "<variableDef varID=a>",
}


@pytest.mark.parametrize("cause", FAULTS)
def test_the_fault_is_located(tmp_path, cause):
    with pytest.raises(DeckError, match=rf"deck\.dml:3: .*{cause}"):
        Deck(write_deck(tmp_path, X, FAULTS[cause]))


def test_no_entity_is_expanded_and_no_dtd_is_read(tmp_path):
    (tmp_path / "value.txt").write_text("42")
    (tmp_path / "local.dtd").write_text('<!ENTITY e "42">')
    nested = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(9))
    for doctype in (
        f'[<!ENTITY e SYSTEM "{(tmp_path / "value.txt").as_uri()}">]',
        f'[<!ENTITY e0 "1">{nested}<!ENTITY e "&e9;">]',
        f'SYSTEM "{(tmp_path / "local.dtd").as_uri()}"',
    ):
        with pytest.raises(DeckError, match=r"(?i)entity"):
            Deck(
                write_deck(tmp_path, variable("a", "<cn>&e;</cn>"), prologue=f"<!DOCTYPE DAVEfunc {doctype}>")
            )


def test_the_dtd_supplies_the_xlink_prefix_though_it_is_not_read(tmp_path):
    (tmp_path / "local.dtd").write_text("not a DTD")
    header = '<fileHeader><reference refID="paper" xlink:href="paper.pdf"/></fileHeader>'
    doctype = f'<!DOCTYPE DAVEfunc SYSTEM "{(tmp_path / "local.dtd").as_uri()}">'
    assert Deck(write_deck(tmp_path, header, variable("a", 7), prologue=doctype)).evaluate() == {"a": 7}
    for part, cause in (("<variableDef>", "not well-formed"), (variable("a", "<cn>&e;</cn>"), "(?i)entity")):
        with pytest.raises(DeckError, match=cause):
            Deck(write_deck(tmp_path, header, part, prologue=doctype))


def test_size_limits(tmp_path):
    with pytest.raises(DeckError, match="limit of 1,000,000 XML tags"):
        Deck(write_deck(tmp_path, "<a/>" * 1_000_000))
    with (tmp_path / "deck.dml").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(DeckError, match="limit of 64 MiB"):
        Deck(tmp_path / "deck.dml")


def test_a_long_chain_needs_no_recursion(tmp_path):
    chain = [variable(f"v{i + 1}", ("plus", f"v{i}", 1)) for i in reversed(range(5000))]
    deck = Deck(write_deck(tmp_path, *chain, variable("v0")))
    assert deck.evaluate({"v0": 1}) == {"v5000": 5001} and deck.derivatives({"v0": 1}) == {"v5000": {"v0": 1}}


SAVED_OTHERWISE = {
    "CR line ends": lambda text: text.replace("\n", "\r").encode(),
    "CRLF and a byte-order mark": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": lambda text: text.replace("UTF-8", "UTF-16").encode("utf-16"),
    "no namespace": lambda text: re.sub(r' xmlns="[^"]*"', "", text).encode(),
    "padding": lambda text: re.sub(r'(ID="|<ci>|<cn>|Value=")', r"\1 ", text).encode(),
    "spaces for commas": lambda text: text.replace(",", " ").encode(),
    "apply around piecewise": lambda text: (
        text.replace("<piecewise>", "<apply><piecewise>")
        .replace("</piecewise>", "</piecewise></apply>")
        .encode()
    ),
}


@pytest.mark.parametrize("how", SAVED_OTHERWISE)
def test_the_same_deck_saved_another_way(resources, tmp_path, how):
    (tmp_path / "deck.dml").write_bytes(SAVED_OTHERWISE[how]((resources / "F16_aero.dml").read_text()))
    assert (
        Deck(tmp_path / "deck.dml").definitions.fingerprint()
        == Deck(resources / "F16_aero.dml").definitions.fingerprint()
    )


def mutated(text, rng):
    tokens = re.split(r"(<[^<>]*>|,)", text)
    for _ in range(rng.randint(1, 3)):
        at, other = rng.randrange(len(tokens)), rng.choice(tokens)
        quoted = re.sub(
            r'"[^"]*"',
            lambda m: rng.choice([m[0], m[0], '""', '"1e308"', '"both"', '"cubicSpline"']),
            tokens[at],
        )
        tokens[at] = rng.choice(
            [
                "",
                other,
                quoted,
                quoted,
                tokens[at] * 2,
                rng.choice(["0", "-1e308", "<pi/>", "<sep/>", "<minus/>"]),
            ]
        )
    return "".join(tokens)


@pytest.mark.release
def test_fuzzed_decks_are_read_or_refused(resources, tmp_path):
    cloud = ungridded(
        "f", "xy", [[0, 0], [1, 0], [0, 1], [1, 1.5]], [1, 2, 3, 4], extrapolate="neither", min=0
    )
    seeds = [
        write_deck(
            tmp_path,
            X,
            variable("y"),
            cloud,
            gridded("g", {"x": [0, 1, 3]}, [1, 2, 4], interpolate="cubicSpline"),
        ).read_text()
    ]
    seeds += [path.read_text() for path in (resources / "F16_prop.dml", PROJECT / "examples/petrel/aero.dml")]
    rng, accepted = random.Random(8), 0
    for _ in range(1500):
        (tmp_path / "deck.dml").write_text(mutated(rng.choice(seeds), rng))
        try:
            deck = Deck(tmp_path / "deck.dml")
            deck.check()
            assert set(deck.derivatives(dict.fromkeys(deck.inputs, (0.5, 2.0)))) == set(deck.outputs)
            accepted += 1
        except DeckError as error:
            assert error.line >= 1 and error.cause
    assert 150 < accepted < 1350


def test_a_deck_too_large_to_compile_is_refused_before_compiling(tmp_path):
    path = write_deck(tmp_path, X, variable("a", ("plus", "x", *range(1, 51_000))))
    with pytest.raises(ValueError, match="over the limit of 50,000 for an FMU"):
        builds.export_deck(path, tmp_path / "a.fmu")
