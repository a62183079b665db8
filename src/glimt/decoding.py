"""The one greedy loop. Each graph signature is a small adapter to it: a `Step`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from glimt.errors import DecodingError

BOS, EOS = 1, 2

Step = Callable[[int], NDArray[Any]]
"""Takes the next token of one sequence, keeps its own state, and gives the logits after it.

One that knows more gives several rows: each is the logits after the best token of the row before.
"""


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
    while len(tokens) < limit:
        rows = np.atleast_2d(step(token))[: limit - len(tokens)]
        best = rows.argmax(1)
        highest = rows[np.arange(len(rows)), best]
        if not np.isfinite(highest).all():
            raise DecodingError("The model's output is not a number.")
        sums = np.exp(rows - highest[:, None]).sum(1)
        for token, total in zip(best.tolist(), sums.tolist(), strict=True):
            probabilities.append(1 / total)
            if token == EOS:
                return Generation(tuple(tokens), tuple(probabilities), complete=True)
            tokens.append(token)
            product /= total
            if product < least(len(tokens)) or (is_stuck is not None and is_stuck(tokens)):
                return Generation(tuple(tokens), tuple(probabilities), complete=False)
    return Generation(tuple(tokens), tuple(probabilities), complete=False)
