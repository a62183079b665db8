"""Confidences as chances, the choice of the store by them, and what they put in `review`."""

import math
import runpy
from pathlib import Path

import numpy as np
import pytest
import till
from till import CAFE, lines, record

from glimt.receipt.parsing.calibration import Calibration
from glimt.receipt.parsing.layout import Found, arrange
from glimt.receipt.parsing.parser import Parser
from glimt.receipt.parsing.review import to_review

RECIPE = runpy.run_path(str(Path(__file__).parents[2] / "recipes" / "calibration.py"))
SURE = dict.fromkeys(("store", "date", "total", "tax", "currency"), 1.0)


def test_cues_are_added_to_the_finders_odds():
    found = Found("HERON", (), 0.2, {"chain": 1, "unlisted": 5})
    calibration = Calibration({"store": {"chain": math.log(4)}})
    assert calibration.weigh("store", found).confidence == pytest.approx(0.5)
    assert calibration.weigh("date", found).confidence == pytest.approx(0.2)


def test_every_cue_has_a_fitted_weight():
    recorder, weights = RECIPE["Recorder"](), Calibration().weights
    for text in (CAFE, CAFE.replace("Tax               0.94", "")):
        Parser(till.tagger(), calibration=recorder).parse(arrange(lines(text)))
    cues = {(name, cue) for name, found in recorder.seen for cue in ("bias", "odds", *found.cues)}
    assert cues == {(name, cue) for name, own in weights.items() for cue in own}


def test_fitting_finds_the_weights_that_made_the_verdicts():
    rng = np.random.default_rng(0)
    odds, chain = rng.normal(0, 2, 5000), rng.integers(0, 2, 5000)
    right = rng.random(5000) < 1 / (1 + np.exp(1 - 0.5 * odds - 2 * chain))
    cues = ({"bias": 1, "odds": a, "chain": b} for a, b in zip(odds, chain, strict=True))
    fitted = RECIPE["fit"]([("store", *each) for each in zip(cues, right, strict=True)])
    assert fitted["store"] == pytest.approx({"bias": -1, "odds": -0.5, "chain": 2}, abs=0.15)


@pytest.mark.parametrize(
    ("chances", "listed"),
    [
        ({"store": 0.85}, ()),
        ({"store": 0.85, "tax": 0.8}, ("tax",)),
        ({"store": 0.5, "date": 0.6}, ("store", "date")),
    ],
)
def test_the_most_doubtful_are_listed_until_the_rest_can_be_trusted(chances, listed):
    assert to_review(SURE | chances) == listed


def test_a_name_that_is_printed_again_is_surer():
    once, twice = (record(CAFE + foot) for foot in ("", "    Thanks for visiting Heron Cafe"))
    assert once.store == twice.store == "HERON CAFE"
    assert twice.evidence["store"].confidence > once.evidence["store"].confidence
