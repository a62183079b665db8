"""Cuts a question into terms: known words, numbers, and whatever else it holds."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from glimt.receipt.questions.goods import is_goods
from glimt.receipt.questions.lexicon import grammar
from glimt.receipt.questions.names import Names
from glimt.receipt.questions.numerals import numbers_at
from glimt.receipt.questions.vocabulary import entries

_WORD = re.compile(r"[가-힣]{1,40}|[^\W가-힣]+(?:'[a-z]{1,2}\b)?|.", re.DOTALL)
_AFTER_ARTICLE = re.compile(r"\b(?:the|an?|my|our|each|one|many) $")
_ADNOMINAL = ("buy", "pay", "dearest", "most_after", "filler")
_LONGEST_WORD, _LONGEST_ENDING = 24, 7
#: Marks that say nothing. Any other, such as = or §, is an unknown word.
_PUNCTUATION = " ,.;:?!'\"“”‘`()[]-–—~/&…_·。"

#: With one of these, a word that could mean the store may as well mean goods.
PRICED = ("how_much", "how_many", "amount", "price", "total", "charge", "pay", "quantity", "unit")


class Term(NamedTuple):
    """A stretch of the question and its meaning. `lead` is the filler that stands before it."""

    tag: str
    start: int
    end: int
    value: Any = None
    lead: str = ""
    text: str = ""


def plain(text: str) -> str:
    """The form in which questions are matched: lower case, with single spaces."""
    text = unicodedata.normalize("NFKC", text).lower().replace("’", "'")
    return " ".join(text.split())


def split_terms(text: str, names: Names) -> list[Term]:
    """The terms of a `plain` question, in order, with its filler but without its punctuation."""
    cutter, terms, position = _Cutter(text, names), [], 0
    while position < len(text):
        found = cutter.known(position) or cutter.other(position)
        terms += [term for term in found if term.tag != "ending"]
        position = found[-1].end
    return terms


class _Cutter:
    def __init__(self, text: str, names: Names) -> None:
        self.text, self.names = text, names
        self._known: dict[int, list[Term]] = {}

    def known(self, start: int, depth: int = 0) -> list[Term]:
        """The terms from `start` to the end of a word, or nothing if they can't cover it."""
        if self.text[start : start + 1] in ("", " ") or depth > 8:
            return []
        if start not in self._known:
            longest = sorted(self._matches(start), key=lambda term: -term.end)
            covers = ([term, *rest] for term in longest if (rest := self._rest(term.end, depth)))
            self._known[start] = next(filter(self._is_plausible, covers), [])
        return self._known[start]

    def other(self, start: int) -> list[Term]:
        """An unknown word, less any Korean written onto its end; or a mark, or a particle."""
        text = self.text
        end = start + len(_WORD.findall(text[start : start + 60])[0])
        is_attached = start > 0 and text[start - 1] != " "
        if text[start] in _PUNCTUATION or (
            is_attached and _particles().fullmatch(text, start, end)
        ):
            return [Term("ending", start, end)]
        if not "가" <= text[start] <= "힣":
            return [Term("unknown", start, end)]
        stems = [stop for stop in range(start + 1, end + 1) if self._rest(stop, 0)]
        named = [(fit[0], -stop) for stop in stems if (fit := self.names.fit(text[start:stop]))]
        goods = [stop for stop in stems if is_goods(text[start:stop])]
        likely = goods[-1:] or [stop for stop in stems if stop > start + 1] or [end]
        stop = -min(named)[1] if named else likely[0]
        return [Term("unknown", start, stop), *self._rest(stop, 0)]

    def _is_plausible(self, cover: list[Term]) -> bool:
        """Most Korean syllables are words by themselves, and yet 수건 is not 수 and 건."""
        first, second = cover[:2]
        word = self.text[first.start : first.end]
        is_first = not "가" <= self.text[first.start - 1 : first.start] <= "힣"
        if not word.isascii() and any(map(is_goods, (word, self.text[first.start : second.end]))):
            return False
        if len(word) > 1 or word.isascii() or not is_first or second.tag == "ending":
            return True
        return (
            (second.end - second.start > 1 and second.tag != "filler")
            or (first.tag in _ADNOMINAL and second.tag == "thing")
            or first.tag == "cardinal"
            or word in "몇첫"
            or self.text[first.start - 1 : first.start].isdigit()
        )

    def _rest(self, start: int, depth: int) -> list[Term]:
        """What finishes the Korean word that has been read up to `start`, if anything does."""
        if not self.text[start - 1].isalnum() and self.text[start - 1] != "%":
            return [Term("ending", start, start)]
        if ending := _particles().match(self.text, start):
            return [Term("ending", start, ending.end())]
        rest = self.known(start, depth + 1)
        if not rest and self.text[start] in "의은는이가을를":
            rest = self.known(start + 1, depth + 1)
        return rest

    def _matches(self, start: int) -> Iterator[Term]:
        text = self.text
        yield from (Term(tag, start, end, value) for tag, end, value in numbers_at(text, start))
        for entry in entries(text[start : start + _LONGEST_WORD]):
            if not (match := entry.pattern.match(text, start)) or match.end() == start:
                continue
            tag, end = entry.tag, match.end()
            if tag == "verb":
                if _AFTER_ARTICLE.search(text, 0, start) and not match[0].endswith("ed"):
                    continue
                tag = "filler"
            for stop in range(end, min(len(text), end + _LONGEST_ENDING * entry.is_stem) + 1):
                if stop == end or grammar("verb_ending").fullmatch(text, end, stop):
                    yield Term(tag, start, stop, entry.value)


@cache
def _particles() -> re.Pattern[str]:
    return re.compile(rf"{grammar('ending').pattern}(?![가-힣])")
