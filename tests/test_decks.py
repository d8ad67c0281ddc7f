"""The project's own decks against the DTD and NASA's originals, and the reader on the standard's examples."""

import numpy as np
import pytest
from lxml import etree
from master import PROJECT, TURBULENCE

from aetherion_core import builds
from aetherion_core.daveml import Deck, DeckError

NAMES = [f"F16_{part}.dml" for part in ("aero", "prop", "inertia", "control", "gnc")]
NAMES += [f"twostage_{part}.dml" for part in ("aero", "prop", "inertia")]
OWN_DECKS = [*sorted(PROJECT.glob("resources/*.dml")), *sorted(PROJECT.glob("examples/*/*.dml"))]


@pytest.mark.parametrize("path", OWN_DECKS, ids=lambda path: path.name)
def test_each_deck_passes_its_check_cases(path):
    deck = Deck(path)
    results, has_equations = deck.check(), any(variable.is_computed for variable in deck.variables.values())
    assert (results or not has_equations) and all(result.passed for result in results)


@pytest.mark.parametrize("path", OWN_DECKS, ids=lambda path: path.name)
def test_each_deck_is_valid(path, nasa_file):
    parser = etree.XMLParser(
        load_dtd=True, no_network=True, resolve_entities=True
    )  # MathML's DTD comes from the system's XML catalog
    doctype = f'<!DOCTYPE DAVEfunc SYSTEM "{nasa_file("DAVEfunc.dtd").as_uri()}"><DAVEfunc/>'
    dtd = etree.fromstring(doctype, parser).getroottree().docinfo.externalDTD
    if "apply" not in {element.name for element in dtd.iterelements()}:
        pytest.skip("set XML_CATALOG_FILES to a catalog with MathML 2.0's DTD (Debian: w3c-sgml-lib)")
    assert dtd.validate(etree.parse(path)), dtd.error_log


@pytest.mark.parametrize("name", NAMES)
def test_each_deck_evaluates_as_nasas_original(resources, nasa_file, name):
    ours, original, rng = Deck(resources / name), Deck(nasa_file(name)), np.random.default_rng(9)
    assert set(ours.inputs) == set(original.inputs) and all(result.passed for result in original.check())
    inputs = {var_id: rng.normal(size=5000) * 10 ** rng.uniform(-3, 5, 5000) for var_id in ours.inputs}
    expected = original.evaluate(inputs, original.variables)
    for var_id, values in ours.evaluate(inputs, original.variables).items():
        np.testing.assert_allclose(values, expected[var_id], rtol=1e-11, atol=1e-11, err_msg=var_id)


@pytest.mark.release
def test_a_build_from_the_originals_flies_the_same_beside_ours(nasa_file, load, tmp_path):
    builds.build(tmp_path, decks=nasa_file("F16_aero.dml").parent)
    for model, values in (
        ("F16Plant", TURBULENCE),
        ("F16ClosedLoop", {"cmd.altCmd_ft": 10_100.0}),
        ("TwoStageRocket", {}),
    ):
        ours, theirs = load(model).start(values), load(tmp_path / f"{model}.fmu").start(values)
        for _ in range(45):
            assert theirs.step(1.0).read() == pytest.approx(ours.step(1.0).read(), rel=1e-5, abs=1e-3)


def test_the_standards_examples(nasa_file):
    refused, missed = {}, []
    paths = [path for path in nasa_file("atmos_76.dml").parent.iterdir() if path.suffix in (".dml", ".xml")]
    for path in paths:
        try:
            deck = Deck(path)
            missed += [(path.name, result.expected.var_id) for result in deck.check() if not result.passed]
            assert np.isfinite(list(deck.evaluate(dict.fromkeys(deck.inputs, 1.0)).values())).all()
        except DeckError as error:
            refused[path.name] = error.cause
    assert len(paths) == 21
    # One expects quotient(6, 5) = 1.2, and the other a triangulation that is not Delaunay's.
    assert sorted(missed) == [("basic_functions.dml", "out_quot"), ("twoD_ungridded.dml", "CLBASIC")]
    assert refused == {
        "CombinedExample.xml": "<script> in <calculation> is not supported",
        "MathMLExample.xml": "the foreign function 'fmod' is not supported",
        "uncertain_correl_variables.dml": "table 'nominalCL_table' has 9 values, but its breakpoints need 8",
    }
