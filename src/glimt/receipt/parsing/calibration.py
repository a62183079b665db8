"""Turns a finder's own confidence into the chance that a value is right.

A logistic model for each field adds weighted cues to the log odds of that confidence.
`recipes/calibration.py` fits the weights, on receipts of merchants that the tagger has not seen.
"""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from glimt.receipt.parsing.layout import Found

T = TypeVar("T")

FILE = Path(__file__).with_name("calibration.json")

_SUREST = 0.999


@dataclass(frozen=True)
class Calibration:
    #: By field and cue. A cue that is not listed counts for nothing.
    weights: Mapping[str, Mapping[str, float]] = field(
        default_factory=lambda: json.loads(FILE.read_bytes())
    )

    def weigh(self, name: str, found: Found[T]) -> Found[T]:
        cues, weights = all_cues(found), self.weights.get(name, {})
        score = cues["odds"] + sum(weights.get(cue, 0) * value for cue, value in cues.items())
        return replace(found, confidence=(1 + math.tanh(score / 2)) / 2)


def all_cues(found: Found[T]) -> dict[str, float]:
    chance = min(max(found.confidence, 1 - _SUREST), _SUREST)
    return {"bias": 1, "odds": math.log(chance / (1 - chance)), **found.cues}
