"""Drafts save runs of the decoder, and change no reading."""

import math

import numpy as np
import pytest
from formulas import QUADRATIC, picture

from glimt import FormulaReader
from glimt.decoding import BOS, greedy
from glimt.formula import drafting
from glimt.formula.graphs import Graphs
from glimt.formula.preprocessing import guess_em, scale_glyphs, to_ink, to_pixels
from glimt.formula.release import find_release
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
def test_a_reading_is_the_same_without_drafts(graphs, formula, monkeypatch):
    found = greedy(drafted := graphs.start(pixels(formula)), 200)
    monkeypatch.setattr(drafting, "_LONGEST", 1)
    expected = greedy(plain := graphs.start(pixels(formula)), 200)
    assert found.complete and found.tokens == expected.tokens
    assert found.probabilities == pytest.approx(expected.probabilities, abs=0.05)
    assert drafted.places == plain.places
    assert np.array_equal(drafted.unread(), plain.unread())


def test_a_caller_may_give_other_tokens_than_the_model_would(graphs, monkeypatch):
    tokens = [BOS, *greedy(graphs.start(pixels(QUADRATIC)), 200).tokens]
    tokens[2], tokens[9] = tokens[9], tokens[2]
    found = np.stack(list(map(graphs.start(pixels(QUADRATIC)), tokens)))
    monkeypatch.setattr(drafting, "_LONGEST", 1)
    expected = np.stack(list(map(graphs.start(pixels(QUADRATIC)), tokens)))
    assert np.abs(found - expected).mean() < 0.05 * expected.std()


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
    assert runs.count("encoder.int8.onnx") == 2
