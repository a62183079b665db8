"""The words of `words.toml`, and the names of the months."""

import re
import tomllib
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from pathlib import Path

from babel import Locale

LANGUAGES = tomllib.loads(Path(__file__).with_name("words.toml").read_text("utf-8"))
_NO_LABELS = ("refund", "deadline", "date", "rate", "buyer")
_LONGEST = 5  # words in a phrase
_STROKES = str.maketrans("łøđðı", "loddi")  # letters that Unicode does not take apart
UNSPACED = "\u3040"  # from here on, scripts put no spaces around words


def fold(text: str) -> str:
    """Lower case without accents, which tills and recognisers both drop."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFD", text.casefold().translate(_STROKES))
    return unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", letters))


def split(text: str) -> list[str]:
    """The folded words of a text."""
    return re.findall(r"[^\W\d_]+", fold(text))


@cache
def phrases(meaning: str) -> frozenset[str]:
    """The phrases of every language that mean this, folded and without spaces."""
    listed = (phrase for words in LANGUAGES.values() for phrase in words.get(meaning, ()))
    return frozenset("".join(split(phrase)) for phrase in listed)


def mentions(text: str, meaning: str) -> bool:
    """Whether a text holds a phrase of this meaning."""
    words, known = split(text), phrases(meaning)
    if any(run in known for run in _runs(words)):
        return True
    unspaced = "".join(word for word in words if max(word) >= UNSPACED)
    return bool(unspaced) and any(phrase in unspaced for phrase in known if phrase >= UNSPACED)


@lru_cache(maxsize=4096)
def meanings(words: tuple[str, ...]) -> list[set[str]]:
    """For each of a row's folded words, the meanings of the phrases that it is a part of."""
    found: list[set[str]] = [set() for _ in words]
    for start, word in enumerate(words):
        for end in range(start + 1, min(start + _LONGEST, len(words)) + 1):
            for each in found[start:end]:
                each.update(_meanings().get("".join(words[start:end]), ()))
        if word >= UNSPACED:
            parts = (word[at : at + size] for size in (2, 3, 4) for at in range(len(word)))
            found[start].update(each for part in parts for each in _meanings().get(part, ()))
    return found


def count_languages(lines: Iterable[str]) -> Counter[str]:
    """For each language but English, how many of its labels these lines hold."""
    found = {run for line in lines for run in _runs(split(line))} & _speakers().keys()
    return Counter(language for phrase in found for language in _speakers()[phrase])


def month_number(word: str, languages: Iterable[str]) -> int | None:
    """The month that a word names or abbreviates, in the first language that has one."""
    word = fold(word)
    for language in languages:
        numbers = {number for name, number in _months(language) if name.startswith(word)}
        if len(numbers) == 1:
            return numbers.pop()
    return None


def _runs(words: Sequence[str]) -> Iterator[str]:
    for start in range(len(words)):
        for end in range(start + 1, min(start + _LONGEST, len(words)) + 1):
            yield "".join(words[start:end])


@cache
def _meanings() -> dict[str, set[str]]:
    meanings = defaultdict(set)
    for key in {key for words in LANGUAGES.values() for key in words}:
        for phrase in phrases(key):
            meanings[phrase].add(key)
    return meanings


@cache
def _speakers() -> dict[str, set[str]]:
    speakers = defaultdict(set)
    for language, words in LANGUAGES.items():
        for key in words.keys() - {*_NO_LABELS, "carried"} if language != "en" else ():
            for phrase in words[key]:
                speakers["".join(split(phrase))].add(language)
    return speakers


@cache
def _months(language: str) -> list[tuple[str, int]]:
    forms = Locale.parse(language).months
    return [
        (fold(name).rstrip("."), number)
        for context in ("format", "stand-alone")
        for width in ("wide", "abbreviated")
        for number, name in forms[context][width].items()
    ]
