"""Finds the amounts in a row, and what the words before each call it."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from glimt.receipt.locales import numbers
from glimt.receipt.locales.currencies import Mark, names_currency
from glimt.receipt.locales.words import split, to_english
from glimt.receipt.parsing import keywords
from glimt.receipt.parsing.layout import Found, Row, Span

_ROLES = [(role, re.compile(pattern)) for role, pattern in keywords.ROLES.items()]
_KOREAN = {unicodedata.normalize("NFD", word): word for word in keywords.LABEL_WORDS_KO}


@dataclass(frozen=True)
class Notation:
    """How a receipt prints money: its decimal places, and whether spaces group the thousands."""

    decimals: int
    spaced: bool = False

    def figures(self, row: Row) -> str:
        """The row's text, with an apostrophe for each space within a number."""
        text = numbers.plain(row.text)
        for start, end in numbers.group_spaces(text) if self.spaced else ():
            digit = (row.x(end + 2) - row.x(end)) / 2
            if end - start == 1 or row.x(end) - row.x(start - 1) < 2.6 * digit:  # else a column
                text = text[:start] + "'" * (end - start) + text[end:]
        return text


@dataclass(frozen=True)
class Amount:
    """A sum of money and its place. A `blurred` one needs arithmetic to confirm it."""

    value: Decimal
    span: Span
    blurred: bool = False
    mark: Mark | None = field(default=None, compare=False)  # of its currency, once that is sought

    def found(self, confidence: float | None = None) -> Found[Decimal]:
        """The amount without its sign, as a value of the record."""
        clarity = self.span.clarity * (0.5 if self.blurred else 1)
        return Found(abs(self.value), (self.span,), clarity if confidence is None else confidence)


def find_amounts(row: Row, notation: Notation) -> list[Amount]:
    """The amounts of a row from the left."""
    found = numbers.find_numbers(notation.figures(row), notation.decimals)
    return [Amount(each.value, row.span(each.start, each.end), each.blurred) for each in found]


def words_of(text: str) -> list[str]:
    """The words of a label in lower-case English, with letter-spacing and misreadings undone."""
    text = text.lower()
    if syllables := re.findall("[가-힣]", text):
        return [_korean_word("".join(syllables)), *re.findall("vat", text)]
    words = [word for word in split(text) if not names_currency(word)]
    if (joined := to_english(["".join(words)])[0]) in keywords.LABEL_WORDS:
        return [joined]
    return [part for word in to_english(words) for part in _latin_words(word)]


def role_of(words: Sequence[str]) -> str | None:
    """What a label says its amount is: a key of `keywords.ROLES`."""
    label = " ".join(words[-12:])
    return next((role for role, pattern in _ROLES if pattern.search(label)), None)


def foreign_words(words: Sequence[str]) -> int:
    """How many words are no part of any label, as in the item "Colgate Total"."""
    if syllables := re.findall("[가-힣]", "".join(words)):
        return sum(syllable not in keywords.LABEL_SYLLABLES for syllable in syllables) // 2
    return sum(len(word) > 2 and word not in keywords.LABEL_WORDS for word in words)


@lru_cache(maxsize=4096)
def _latin_words(word: str) -> tuple[str, ...]:
    if len(word) < 5 or len(word) > 24 or word in keywords.LABEL_WORDS:
        return (word,)
    for cut in range(3, len(word) - 2):  # spaces are often lost
        if word[:cut] in keywords.LABEL_WORDS:
            rest = _latin_words(word[cut:])
            if rest[0] in keywords.LABEL_WORDS:
                return (word[:cut], *rest)
    long_words = [known for known in keywords.LABEL_WORDS if len(known) >= 5]
    nearest = process.extractOne(
        word, long_words, scorer=Levenshtein.distance, score_cutoff=1 + (len(word) > 6)
    )
    return (to_english([nearest[0]])[0] if nearest else word,)


@lru_cache(maxsize=4096)
def _korean_word(word: str) -> str:
    letters = unicodedata.normalize("NFD", word)
    nearest = process.extractOne(
        letters, list(_KOREAN), scorer=Levenshtein.distance, score_cutoff=(len(letters) + 1) // 5
    )
    return _KOREAN[nearest[0]] if nearest else word
