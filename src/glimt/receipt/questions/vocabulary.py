"""Every word that is known, gathered from the lexicon, the registry of fields and Babel."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cache, cached_property
from typing import Any

from babel import Locale

from glimt.receipt.fields import FIELDS
from glimt.receipt.locales.country import described
from glimt.receipt.locales.currencies import common_codes
from glimt.receipt.questions import lexicon

#: These fields have intents of their own. Any other is a `charge` or a `field`, by its kind.
_OWN_TAG = ("store", "address", "phone", "date", "time", "total", "payment", "card")
#: Codes and names of currencies that a question more likely means as ordinary words.
_ALSO_WORDS = frozenset(("try", "pen", "cop", "mad", "rub", "ron", "real", "sol", "솔", "동"))
_WORD_END = "(?:'(?:s|d|m|ll|re|ve))?(?!(?<=[a-z])[a-z]|'t)"
#: The letters with which every match of an alternative begins.
_BEGINNING = re.compile(r"(?:\(\?<[=!][^()]*\))?((?:\w(?![?*~]))*)")

Meaning = tuple[str, Any, str]  # a tag, its value, and the words for it


@dataclass(frozen=True)
class Entry:
    """One alternative on its own, since `re` takes the first that fits, and not the longest."""

    order: int
    tag: str
    value: Any
    words: str
    language: str

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        end = _WORD_END if self.language == "en" else ""
        return re.compile(lexicon.expanded(self.words, self.language) + end)

    @property
    def is_stem(self) -> bool:
        """Whether a verb's ending may follow."""
        return self.language == "ko" and self.words.endswith("~")


def entries(text: str) -> list[Entry]:
    """The entries that may match the start of a text, in the order in which they are listed."""
    languages = sorted({lexicon.language_of(text[0]), lexicon.language_of(text[:3])})  # 1인당
    found = (
        entry
        for listed in map(_by_beginning, languages)
        for size in range(len(text) + 1)
        for entry in listed.get(text[:size], ())
    )
    return sorted(found, key=lambda entry: entry.order)


@cache
def _by_beginning(language: str) -> dict[str, list[Entry]]:
    """So that a question compiles only the few entries that it comes near."""
    listed = defaultdict(list)
    for order, (tag, value, words) in enumerate(meanings(language)):
        for choice in lexicon.choices(words):
            entry = Entry(order, tag, value, choice, language)
            for beginning in _beginnings(choice, language):
                listed[beginning].append(entry)
    return listed


def _beginnings(choice: str, language: str) -> set[str]:
    if choice[1:] == "~":
        return set(lexicon.conjugations(choice[0]))
    if group := re.match(r"\(\?:([^()]*)\)(\?)?+(?!\*)", choice):
        ways = [*lexicon.choices(group[1]), *([choice[group.end() :]] if group[2] else [])]
        return {each for way in ways for each in _beginnings(way, language)}
    match = _BEGINNING.match(choice)
    return {match[1] if match else ""}


def meanings(language: str) -> Iterator[Meaning]:
    """All that is known in a language."""
    words, labels = lexicon.table(language), lexicon.table("labels")
    yield from _numerals(language, words["numbers"])
    for key, entry in words["terms"].items():
        tag, _, value = key.partition(":")
        yield tag, Decimal(value) if tag in ("count", "cardinal") else _whole(value), entry
    for name, field in FIELDS.items():
        tag = name if name in _OWN_TAG else "charge" if field.kind == "amount" else "field"
        own = name.replace("_", " ") if language == "en" else ""
        yield tag, name, f"{own}|{words['fields'].get(name, '')}"
    for tag, listed in (("label", labels["lines"]), ("fact", labels["facts"])):
        yield from ((tag, name, each.get(language, "")) for name, each in listed.items())
    yield from ((key.partition(":")[0], None, entry) for key, entry in words["idle"].items())
    yield from _currencies(language)
    yield from _days(language)


def _whole(value: str) -> int | str | None:
    return int(value) if value.lstrip("-").isdigit() else value or None


def _numerals(language: str, listed: dict[str, str]) -> Iterator[Meaning]:
    cardinals = list(enumerate(lexicon.choices(listed["cardinals"]), 1))
    if language == "ko":
        for count, word in cardinals:
            yield "place", count, f"{word} 번? 째"
            yield "heads", Decimal(count), f"{word}이서?|{word}으?로(?= 나[누눠])"
            yield "cardinal", Decimal(count), f"{word}(?= (?:{listed['counted']}))"
        return
    yield from (("place", *each) for each in enumerate(lexicon.choices(listed["ordinals"]), 1))
    for count, word in cardinals:
        yield "cardinal", Decimal(count), word
        yield "cardinal", Decimal(100 * count), f"{word} hundred"
    yield "cardinal", Decimal(100), "a hundred"
    for tens, word in enumerate(lexicon.choices(listed["tens"]), 2):
        for count, unit in [(0, ""), *cardinals[:9]]:
            yield "cardinal", Decimal(10 * tens + count), f"{word} {unit}".strip()


def _days(language: str) -> Iterator[Meaning]:
    locale = Locale(language)
    for tag, names in (("month", locale.months), ("day", locale.days)):
        for number, name in names["format"]["wide"].items():
            words = name.lower()
            if name == "May":
                words = r"(?<=in\s)may|(?<=of\s)may|may(?= \d)"
            elif tag == "month" and language == "en":
                words += rf"|{words[:3]}t?\.?(?= \d)|(?<=in\s){words[:3]}"
            yield tag, number, words


def _currencies(language: str) -> Iterator[Meaning]:
    """Codes, signs and names. "Dollar" stands for every currency whose name ends so."""
    words: dict[str, set[str]] = defaultdict(set)
    for code in common_codes():
        for name in (code.lower(), Locale(language).currencies.get(code, code).lower()):
            words[name].add(code)
            words[name.split()[-1]].add(code)
    for country in described().values():
        for sign, code in country.signs.items():
            if not sign[-1].isalpha() or sign == "RM":
                words[sign.lower()].add(code)
    for word, name in lexicon.table(language)["currencies"].items():
        words[word] = words[name] or {name}
    for word, codes in words.items():
        if word not in _ALSO_WORDS and lexicon.language_of(word) == language:
            plural = "s?" if word[-1].isalpha() and language == "en" else ""
            yield "denomination", frozenset(codes), re.escape(word).replace("\\ ", " ") + plural
