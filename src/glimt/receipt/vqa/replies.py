"""What the model says of a question, and the one reply that a receipt's windows agree on."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

INCOMPLETE = "The model wrote no complete answer."
WITHHELD = "The model is too unsure of its reading to give it as the answer."
MISSHAPEN = "What the model read is not of the kind that was asked for."
SPANS_WINDOWS = "The model can't see all the rows at once: crop the picture to the items."

#: Families that count rows, and those whose answer is printed at the top.
_OF_ALL_ROWS, _OF_THE_HEAD = ("item_row", "item_math"), ("store", "address", "phone")
_FADING = 0.6  # of a window's say on the head, against the one above it
_LEAST_VOTE, _LEAST_AGREED = 0.2, 0.35  # confidences
_MAJORITY = 0.55
_FIRM = 0.6  # two replies with this confidence, and no rival, settle a question


@dataclass(frozen=True)
class Reply:
    """What the model made of one question."""

    question: str
    #: Recomputed from `value` where `op` allows. None if the receipt or the model doesn't say.
    answer: str | None
    family: str
    field: str | None
    op: str | None
    value: str | None
    #: The probability that the model gives to its output, less an answer that is recomputed.
    confidence: float
    warnings: tuple[str, ...]
    generated: str
    generated_answer: str
    #: Whether `generated` has a complete <answer> block.
    well_formed: bool
    #: With <bos>, and with <eos> if it came.
    token_ids: tuple[int, ...]
    tokens: tuple[str, ...]
    router_logits: tuple[float, ...]


def is_settled(replies: Sequence[Reply]) -> bool:
    """Whether these replies, from windows that show every line twice, leave no need for more."""
    votes = list(filter(_is_vote, replies))
    is_firm = sum(each.confidence > _FIRM for each in votes) > 1
    return is_firm and len(set(map(_reading, votes))) == 1


def agreed(replies: Sequence[Reply]) -> Reply:
    """Of one question's replies, from the top window down. Rival readings lower its confidence."""
    if len(replies) == 1:
        return replies[0]
    if replies[0].family in _OF_ALL_ROWS:
        return replace(replies[0], answer=None, confidence=0.0, warnings=(SPANS_WINDOWS,))
    votes = [(at, each) for at, each in enumerate(replies) if _is_vote(each)]
    if not votes:
        doubted = [each for each in replies if each.warnings or each.answer]
        surest = max(doubted or replies, key=lambda each: each.confidence)
        return replace(surest, answer=None, warnings=(WITHHELD,)) if surest.answer else surest
    weights: defaultdict[str, float] = defaultdict(float)
    for at, each in votes:
        fading = _FADING if each.family in _OF_THE_HEAD else 1
        weights[_reading(each)] += each.confidence * fading ** (at - votes[0][0])
    _, best = max(votes, key=lambda vote: (weights[_reading(vote[1])], vote[1].confidence))
    share = weights[_reading(best)] / sum(weights.values())
    best = replace(best, confidence=best.confidence * share)
    if share < _MAJORITY or best.confidence < _LEAST_AGREED:
        return replace(best, answer=None, warnings=(WITHHELD,))
    return best


def _is_vote(reply: Reply) -> bool:
    return bool(reply.answer) and reply.confidence > _LEAST_VOTE


def _reading(reply: Reply) -> str:
    return re.sub(r"[\W_]", "", f"{reply.value or ''}{reply.answer}".lower())
