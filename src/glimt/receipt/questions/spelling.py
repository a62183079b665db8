"""Mends short forms and slips of the finger in the words that the lexicon knows."""

from __future__ import annotations

import re
import unicodedata
from functools import cache

from rapidfuzz import process
from rapidfuzz.distance import OSA

from glimt.receipt.questions import lexicon
from glimt.receipt.questions.goods import sort_of
from glimt.receipt.questions.names import Names
from glimt.receipt.questions.terms import split_terms
from glimt.receipt.questions.vocabulary import meanings

#: A word so long may have any one letter wrong. A shorter one would too often be another word.
_LONG = 7


def respelt(text: str, names: Names) -> str:
    """A `plain` question, as it was meant to be typed. What may name an item stays as it is."""
    for term in reversed(split_terms(text, names)):
        word = text[term.start : term.end]
        if term.tag == "unknown" and not names.rows(word) and not sort_of(word):
            mended = _english(word) if word.isascii() else _korean(word)
            text = text[: term.start] + mended + text[term.end :]
    return text


def _english(word: str) -> str:
    if word in _short_forms():
        return _short_forms()[word]
    if len(word) < 4 or not word.isalpha() or word in _spellings() or word in _meant():
        return word
    near = [known for known in _spellings() if OSA.distance(word, known, score_cutoff=1) == 1]
    slips = [known for known in near if _is_stumble(word, known)]
    slips += [known for known in near if _spellings()[known] and _is_misspelling(word, known)]
    return next(iter(slips), word)


def _is_stumble(word: str, known: str) -> bool:
    """Whether two letters are swapped, one is doubled or not, or the g of -ing is dropped."""
    undoubled = {re.sub(r"(.)\1", r"\1", each) for each in (word, known)}
    is_clipped = known.endswith("ing") and known == f"{word}g"
    return sorted(word) == sorted(known) or len(undoubled) == 1 or is_clipped


def _is_misspelling(word: str, known: str) -> bool:
    """Whether a letter is left out, or one within the word is wrong. Endings make new words."""
    return word[0] == known[0] and (len(word) < len(known) or word[-1] == known[-1])


def _korean(word: str) -> str:
    known = lexicon.choices(lexicon.table("ko")["spelling"]["respelt"])
    near = process.extractOne(
        word, known, scorer=OSA.distance, score_cutoff=1, processor=_letters_apart
    )
    return near[0] if near else word


def _letters_apart(word: str) -> str:
    return unicodedata.normalize("NFD", word)


@cache
def _short_forms() -> dict[str, str]:
    return lexicon.pairs(lexicon.table("en")["spelling"]["short"])


@cache
def _meant() -> frozenset[str]:
    return frozenset(lexicon.choices(lexicon.table("en")["spelling"]["meant"]))


@cache
def _spellings() -> dict[str, bool]:
    """Each word of the English lexicon in its order, and whether any slip in it is mended."""
    found = dict.fromkeys(lexicon.choices(lexicon.table("en")["spelling"]["respelt"]), True)
    for tag, _, entry in meanings("en"):
        for word, ending in re.findall(r"(?<![\\\w])([a-z]{3,})([?~])?", entry.replace("\\s", " ")):
            for form in (word[:-1], word) if ending == "?" else (word,):
                found.setdefault(form, len(form) >= _LONG and tag not in ("filler", "verb"))
            for form in lexicon.inflections(word) if ending == "~" else ():
                found.setdefault(form, False)
    return found
