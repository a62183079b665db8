"""The one greedy loop. Each graph signature is a small adapter to it: a `Step`."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glimt.errors import DecodingError

BOS, EOS = 1, 2

Step = Callable[[int], NDArray[Any]]
"""Takes the next token of one sequence, keeps its own state, and gives the logits after it."""


@dataclass(frozen=True)
class Generation:
    tokens: tuple[int, ...]  # without BOS and EOS
    probabilities: tuple[float, ...]  # of each token, and then of EOS if it came
    complete: bool


def greedy(
    step: Step,
    limit: int,
    is_stuck: Callable[[Sequence[int]], bool] | None = None,
    least: Callable[[int], float] = lambda _: 0,
) -> Generation:
    """Take the first maximum at each step, up to `limit` tokens with EOS, never forcing EOS.

    It gives up once the probability of the text so far is below `least` for its length.
    """
    tokens: list[int] = []
    probabilities: list[float] = []
    token, product = BOS, 1.0
    for _ in range(limit):
        logits = step(token)
        token = int(logits.argmax())
        if not math.isfinite(highest := logits[token]):
            raise DecodingError("The model's output is not a number.")
        probabilities.append(1 / float(np.exp(logits - highest).sum()))
        if token == EOS:
            return Generation(tuple(tokens), tuple(probabilities), complete=True)
        tokens.append(token)
        product *= probabilities[-1]
        if product < least(len(tokens)) or (is_stuck is not None and is_stuck(tokens)):
            break
    return Generation(tuple(tokens), tuple(probabilities), complete=False)
