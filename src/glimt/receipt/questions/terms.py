"""Cuts a question into terms: known words, numbers, and whatever else it holds."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from glimt.receipt.questions import lexicon
from glimt.receipt.questions.names import Names
from glimt.receipt.questions.vocabulary import entries

_ENDING = re.compile(rf"{lexicon.ENDING}(?![가-힣])")
_WORD = re.compile(r"[가-힣]{1,40}|[^\W가-힣]+(?:'[a-z]{1,2}\b)?|.", re.DOTALL)
_NUMBER = re.compile(
    r"(\d{1,3}(?:,\d{3}){1,3}(?:\.\d{1,4})?|\d{0,12}\.\d{1,4}|\d{1,12})(?![.,]?\d)"
    r"(?:(?P<nth>(?:st|nd|rd|th)\b| ?번(?!호)(?: ?째)?| ?째)|(?![a-z]))",
    re.ASCII,
)
_WON = re.compile(r"(?:(\d{0,4}) ?(만))? ?(?:(\d?) ?(천))?(?= ?원)", re.ASCII)
#: Marks that say nothing. Any other, such as < or ÷, is an unknown word.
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


def respelt(text: str, names: Names) -> str:
    """A `plain` question, with slips in its commonest words mended."""
    for term in reversed(split_terms(text, names)):
        word = text[term.start : term.end]
        if term.tag == "unknown" and not names.rows(word):
            alike = [each for each in lexicon.RESPELT if each[0] == word[0]]
            near = process.extractOne(word, alike, scorer=OSA.distance, score_cutoff=1)
            meant = near[0] if near else lexicon.SHORT.get(word, word)
            text = text[: term.start] + meant + text[term.end :]
    return text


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
            self._known[start] = next(covers, [])
        return self._known[start]

    def other(self, start: int) -> list[Term]:
        """An unknown word, less any Korean written onto its end; or a mark, or a particle."""
        text = self.text
        end = start + len(_WORD.findall(text[start : start + 60])[0])
        is_attached = start > 0 and text[start - 1] != " "
        if text[start] in _PUNCTUATION or (is_attached and _ENDING.fullmatch(text, start, end)):
            return [Term("ending", start, end)]
        if not "가" <= text[start] <= "힣":
            return [Term("unknown", start, end)]
        stems = [stop for stop in range(start + 1, end + 1) if self._rest(stop, 0)]
        named = [(fit[0], -stop) for stop in stems if (fit := self.names.fit(text[start:stop]))]
        stop = -min(named)[1] if named else next((s for s in stems if s > start + 1), end)
        return [Term("unknown", start, stop), *self._rest(stop, 0)]

    def _rest(self, start: int, depth: int) -> list[Term]:
        """What finishes the Korean word that has been read up to `start`, if anything does."""
        if ending := _ENDING.match(self.text, start):
            return [Term("ending", start, ending.end())]
        rest = self.known(start, depth + 1)
        if not rest and self.text[start] in "의은는이가을를":
            rest = self.known(start + 1, depth + 1)
        return rest

    def _matches(self, start: int) -> Iterator[Term]:
        text = self.text
        if (won := _WON.match(text, start)) and (won[2] or won[4]):
            parts = ((won[1], won[2], 10_000), (won[3], won[4], 1000))
            amount = sum(int(count or 1) * size for count, unit, size in parts if unit)
            yield Term("cardinal", start, won.end(), Decimal(amount))
        if number := _NUMBER.match(text, start):
            value = Decimal(number[1].replace(",", ""))
            if not number["nth"]:
                yield Term("money" if "." in number[1] else "cardinal", *number.span(), value)
            elif number[1].isdigit() and value:
                yield Term("place", *number.span(), int(value))
        for entry in entries(text[start] if text[start].isalnum() else ""):
            if match := entry.pattern.match(text, start):
                yield Term(entry.tag, start, match.end(), entry.value)
