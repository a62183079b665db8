"""The words of a row that share a role."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from glimt.receipt.parsing.layout import GAP, Span
from glimt.receipt.tagging.roles import Role
from glimt.receipt.tagging.tagger import Tagged, Word

_LEAST = 0.03  # a word that is less likely than this to have a role starts no run


@dataclass(frozen=True)
class Run:
    line: int
    span: Span
    words: Sequence[Word]
    chance: float  # that they have the role
    bounds: float  # that it starts and ends just there


def find_runs(tagged: Tagged, *roles: Role, loose: float = 0.5) -> list[Run]:
    """At most one a row. A neighbour joins at `loose` times its likeliest word's chance."""
    runs = []
    for line, words in enumerate(tagged.rows.values()):
        chances = [sum(word.roles[role] for role in roles) for word in words]
        if (peak := max(chances, default=0)) < _LEAST:
            continue
        start, end = (_reach(words, chances, step, loose) for step in (-1, 1))
        inside, beside = chances[start : end + 1], [*chances[:start][-1:], *chances[end + 1 :][:1]]
        bounds = max(min(inside[0], inside[-1]) / peak, 0.5) * (1 - max(beside, default=0) / peak)
        own = words[start : end + 1]
        runs.append(Run(line, stretch(own), own, (fmean(inside) + peak) / 2, bounds))
    return runs


def _reach(words: Sequence[Word], chances: Sequence[float], step: int, loose: float) -> int:
    """The run's last word that way. It bridges one unlikely word."""
    at = chances.index(peak := max(chances))
    while 0 <= at + step < len(words):
        first, second = sorted((words[at].span, words[at + step].span), key=lambda span: span.start)
        between = first.row.text[first.end : second.start]
        touches = GAP not in between and ":" not in between
        ahead = [chances[each] for each in (at + step, at + 2 * step) if 0 <= each < len(words)]
        if step < 0 and ":" in between and ahead[0] < 0.9 * peak:  # its label
            break
        if max(ahead) <= peak / 2 and not (touches and ahead[0] > loose * peak):
            break
        at += step
    return at


def stretch(words: Sequence[Word]) -> Span:
    """From the first word to the last, with the punctuation that belongs to them."""
    row, start, end = words[0].span.row, words[0].span.start, words[-1].span.end
    inner = row.text[start:end]
    if row.text[start - 1 : start] == "(" and ")" in row.text[start : end + 1]:
        start, inner = start - 1, f"({inner}"
    closing = r"\.?\)\.?|" * (inner.count("(") > inner.count(")"))
    tail = re.compile(rf"{closing}\.(?!\.)|[,%!'\"+]| ?&(?= *$)|").match(row.text, end)
    return Span(row, start, tail.end() if tail else end)
