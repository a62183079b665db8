"""Drafts save runs of the decoder, and change no reading."""

import math

import numpy as np
import pytest
from formulas import QUADRATIC, picture

from glimt import Formula, FormulaReader
from glimt.decoding import greedy
from glimt.formula import drafting
from glimt.formula.graphs import Graphs
from glimt.formula.preprocessing import guess_em, scale_glyphs, to_ink, to_pixels
from glimt.formula.recognising import Recogniser
from glimt.formula.release import find_release
from glimt.formula.result import Doubt
from glimt.runtime import Graph

LONG = "sum_(i = 1)^n (x_i - mu)^2 = a_1 b_1 + a_2 b_2 + a_3 b_3 + integral_0^1 f(t) dif t"


@pytest.fixture(scope="module")
def graphs():
    return Graphs(find_release(), 1)


@pytest.fixture
def runs(monkeypatch):
    """The name of the graph of each run."""
    names, real = [], Graph.run
    monkeypatch.setattr(Graph, "run", lambda own, given: names.append(own.name) or real(own, given))
    return names


def pixels(formula):
    ink = to_ink(np.asarray(picture(formula)))
    return to_pixels(scale_glyphs(ink, 14, guess_em(ink)).ink)


@pytest.mark.parametrize("formula", [QUADRATIC, LONG, "mat(1, 0; 0, 1)", "x"])
def test_a_reading_is_the_same_without_drafts(graphs, formula):
    found = greedy(drafted := graphs.start(pixels(formula)), 200)
    expected = greedy(plain := graphs.start(pixels(formula), drafts=False), 200)
    assert found.complete and found.tokens == expected.tokens
    assert found.probabilities == pytest.approx(expected.probabilities, abs=0.05)
    assert drafted.places == plain.places
    assert np.array_equal(drafted.unread(), plain.unread())


def test_the_limit_holds_within_a_draft(graphs):
    tokens = greedy(graphs.start(pixels(QUADRATIC)), 200).tokens
    cut = greedy(graphs.start(pixels(QUADRATIC)), 5)
    assert (cut.tokens, len(cut.probabilities), cut.complete) == (tokens[:5], 5, False)


def test_drafts_save_most_runs_and_an_earlier_reading_nearly_all(graphs, runs):
    tokens = greedy(first := graphs.start(pixels(LONG)), 200).tokens
    assert len(runs) < len(tokens) / 8
    second = graphs.start(pixels(LONG))
    second.follow(tokens, np.array(first.places))
    runs.clear()
    assert greedy(second, 200).tokens == tokens
    assert len(runs) == math.ceil((len(tokens) + 1) / drafting._LONGEST)


def test_gibberish_is_given_up(runs):
    """On its side, this is read as some hundreds of unlikely tokens."""
    ink = np.rot90(to_ink(np.asarray(picture(LONG)))).copy()
    reading = FormulaReader()._recogniser.read(ink, guess_em(ink))
    assert not reading.complete and len(reading.typst) < 200
    assert runs.count("encoder.int8.onnx") == 1


@pytest.mark.parametrize(
    ("script", "count", "taken"),
    [
        ([("a", 0.95, 0)], 1, "a"),
        ([("a", 0.4, 1), ("a", 0.3, 1)], 2, "a"),
        ([("a", 0.4, 1), ("b", 0.95, 0)], 2, "b"),
        ([("a", 0.4, 4), ("b", 0.3, 1), ("b", 0.3, 1)], 3, "b"),
        ([("a", 0.3, 1), ("a", 0.1, 1), ("a", 0.6, 1)], 3, "a"),
        ([("a", 0.05, 5)], 1, "a"),
        ([("a", 0.002, 1), ("b", 0.001, 1)], 2, "a"),
    ],
)
def test_zooms_are_tried_until_the_outcome_is_settled(monkeypatch, script, count, taken):
    left = iter([*script, ("c", 0.2, 0), ("d", 0.2, 0)])

    def scripted(*_):
        text, confidence, doubts = next(left)
        return Formula(text, True, True, confidence, (Doubt(0, 1, 0.5),) * doubts), None

    monkeypatch.setattr(Recogniser, "_read_at", scripted)
    assert FormulaReader()._recogniser.read(None, 16).typst == taken
    assert len(script) + 2 - len(list(left)) == count
