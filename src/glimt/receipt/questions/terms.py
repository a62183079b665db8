"""Cuts a question into terms: the words of the lexicon, numbers, and whatever else it holds."""

from __future__ import annotations

import re
import unicodedata
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from glimt.receipt.questions import lexicon

UNKNOWN, PAUSE = "unknown", "pause"

_ENDING = re.compile(rf"{lexicon.ENDING}(?![가-힣])")
_PARTICLE = re.compile("[의은는이가을를]?")
_WORD = re.compile(r"[가-힣]+|[^\W가-힣]+|.")
_NUMBER = r"\d{1,3}(?:,\d{3}){1,3}(?:\.\d{1,4})?|\d{0,12}\.\d{1,4}|\d{1,12}"


class Term(NamedTuple):
    """A stretch of the question, its meaning, and its value if it is a number."""

    tag: str
    start: int
    end: int
    number: Decimal | None = None


def plain(text: str) -> str:
    """The form in which questions are matched: lower case, with single spaces."""
    text = unicodedata.normalize("NFKC", text).lower().replace("’", "'")
    return " ".join(text.split())


def split_terms(text: str) -> list[Term]:
    """The terms of a `plain` question, in order, without filler and punctuation."""
    terms: list[Term] = []
    position = 0
    while position < len(text):
        found = _known(text, position) or _other(text, position)
        terms += found
        position = found[-1].end
    return [term for term in terms if term.tag != "filler"]


@cache
def _entries() -> list[tuple[str, re.Pattern[str], int | None]]:
    """Each alternative of the lexicon on its own, since `re` takes the first, not the longest."""
    entries: list[tuple[str, str, int | None]] = []
    for count, word in enumerate(lexicon.ORDINALS, 1):
        entries.append(("ordinal", rf"{word}\b", count))
    for count, word in enumerate(lexicon.CARDINALS, 1):
        entries.append(("cardinal", rf"{word}\b", count))
    for count, word in enumerate(lexicon.NUMERALS_KO, 1):
        entries.append(("ordinal", f"(?:{word}) ?번? ?째", count))
        entries.append(("cardinal", f"(?:{word})(?= ?(?:자리|글자|품목|상품|항목|숫자|개))", count))
    entries.append(("ordinal", r"(\d{1,6})(?:(?:st|nd|rd|th)\b| ?번(?: ?째)?| ?째)", None))
    entries.append(("money", rf"(?:[$€£₩]|rm ?)({_NUMBER})", None))
    entries.append(("money", rf"({_NUMBER}) ?(?:원|달러|won\b|dollars?\b)(?:짜리)?", None))
    entries.append(("cardinal", rf"({_NUMBER})(?![a-z\d])", None))
    for tag, words in lexicon.ENGLISH.items():
        entries += [(tag, rf"{word}(?:'[a-z]{{1,2}})?(?![a-z])", None) for word in _choices(words)]
    for tag, words in lexicon.KOREAN.items():
        entries += [(tag, re.sub(r" (?!\?)", " ?", word), None) for word in _choices(words)]
    return [(tag, re.compile(pattern), number) for tag, pattern, number in entries]


def _choices(pattern: str) -> list[str]:
    """The top-level alternatives of a regular expression."""
    choices = [""]
    for piece in pattern.split("|"):
        choices[-1] += piece
        if choices[-1].count("(") == choices[-1].count(")"):
            choices.append("")
        else:
            choices[-1] += "|"
    return choices[:-1]


def _known(text: str, start: int, depth: int = 0) -> list[Term]:
    """The terms from `start` to the end of a word, or nothing if the lexicon can't cover that."""
    if text[start] == " " or depth > 8:
        return []
    matches = [
        (match, tag, number)
        for tag, pattern, number in _entries()
        if (match := pattern.match(text, start))
    ]
    for match, tag, number in sorted(matches, key=lambda found: -found[0].end())[:2]:
        digits = match[1].replace(",", "") if match.groups() else number
        term = Term(tag, start, match.end(), None if digits is None else Decimal(digits))
        if ending := _ENDING.match(text, term.end):
            return [term, Term("filler", term.end, ending.end())]
        for skip in range(1 + len(_PARTICLE.findall(text[term.end])[0])):
            if rest := _known(text, term.end + skip, depth + 1):
                return [term, *rest]
    return []


def _other(text: str, start: int) -> list[Term]:
    """An unknown word, less any Korean term written onto its end; or one mark of punctuation."""
    end = start + len(_WORD.findall(text[start : start + 40] + " ")[0] or " ")
    if not text[start].isalnum():
        pause = text[start] in ",.;?!" and text[end : end + 1] == " "
        return [Term(PAUSE if pause else "filler", start, end)]
    if start and text[start - 1] != " " and _ENDING.fullmatch(text, start, end):
        return [Term("filler", start, end)]
    if "가" <= text[start] <= "힣":
        for middle in range(start + 1, end - 1):
            rest = _known(text, middle)
            if rest and rest[0].tag in ("unit", "quantity", "price", "amount", "how_much"):
                return [Term(UNKNOWN, start, middle), *rest]
    return [Term(UNKNOWN, start, end)]
