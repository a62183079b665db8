"""Every word that is known, gathered from the lexicon, the registry of fields and Babel."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from functools import cache
from typing import Any, NamedTuple

from babel import Locale

from glimt.receipt.fields import FIELDS
from glimt.receipt.locales.country import described
from glimt.receipt.locales.currencies import common_codes
from glimt.receipt.questions import lexicon

#: These fields have intents of their own. Any other is a `charge` or a `field`, by its kind.
_OWN_TAG = ("store", "address", "phone", "date", "time", "total", "payment", "card")
#: Codes and names of currencies that a question more likely means as ordinary words.
_ALSO_WORDS = frozenset(("try", "pen", "cop", "mad", "rub", "ron", "real", "sol", "솔", "동"))


class Entry(NamedTuple):
    pattern: re.Pattern[str]
    tag: str
    value: Any


@cache
def entries(initial: str) -> list[Entry]:
    """The entries that may begin with this character, in the order in which they are listed."""
    return [
        Entry(re.compile(pattern), tag, value)
        for pattern, tag, value in _listed()
        if _may_begin(pattern, initial)
    ]


def _may_begin(pattern: str, initial: str) -> bool:
    is_literal = pattern[0].isalnum() and pattern[1:2] not in ("?", "*")
    return pattern[0] == initial or not is_literal


@cache
def _listed() -> list[tuple[str, str, Any]]:
    """Each alternative on its own, since `re` takes the first that fits, not the longest."""
    listed = []
    for tag, value, english, korean in _meanings():
        for word in _choices(english):
            end = "(?:'[a-z]{1,2})?(?![a-z])" if word[-1] not in "#%×" else ""
            listed.append((word + end, tag, value))
        listed += [(re.sub(r" (?!\?)", " ?", word), tag, value) for word in _choices(korean)]
    return listed


def _meanings() -> Iterator[tuple[str, Any, str, str]]:
    """A tag, its value, and the English and Korean for it."""
    numbers = zip(lexicon.ORDINALS, lexicon.CARDINALS, lexicon.NUMERALS_KO, strict=True)
    for count, (ordinal, cardinal, korean) in enumerate(numbers, 1):
        yield "place", count, ordinal, f"(?:{korean}) 번? 째"
        yield "heads", Decimal(count), "", f"(?:{korean})이서"
        yield "cardinal", Decimal(count), cardinal, f"(?:{korean})(?= (?:{lexicon.COUNTED_KO}))"
    for key in lexicon.ENGLISH | lexicon.KOREAN:
        tag, _, text = key.partition(":")
        if tag != "filler":
            value = int(text) if tag == "place" else text or None
            yield tag, value, lexicon.ENGLISH.get(key, ""), lexicon.KOREAN.get(key, "")
    for name, field in FIELDS.items():
        english, korean = lexicon.FIELD_WORDS.get(name, ("", ""))
        tag = name if name in _OWN_TAG else "charge" if field.kind == "amount" else "field"
        yield tag, name, f"{name.replace('_', ' ')}|{english}", korean
    for name, (english, korean, _) in lexicon.LABELS.items():
        yield "label", name, english, korean
    yield "filler", None, lexicon.ENGLISH["filler"], lexicon.KOREAN["filler"]
    for word, codes in _currency_words().items():
        if word.isascii() and word[-1].isalpha():
            yield "denomination", frozenset(codes), f"{word}s?", ""
        else:
            yield "denomination", frozenset(codes), "", word
    yield "day", ("weekend", 1), "weekend", "주말"
    for kind, names in (("month", Locale("en").months), ("weekday", Locale("en").days)):
        for number, name in names["format"]["wide"].items():
            korean = f"{'월화수목금토일'[number]}요일" if kind == "weekday" else f"{number}월"
            yield "day", (kind, number), "(?<=in )may" if name == "May" else name.lower(), korean


def _currency_words() -> dict[str, set[str]]:
    """Codes, signs and names. "Dollar" stands for every currency whose name ends so."""
    words = defaultdict(set)
    for code in common_codes():
        names = (Locale(language).currencies.get(code, code).lower() for language in ("en", "ko"))
        for name in (code.lower(), *names):
            words[name].add(code)
            words[name.split()[-1]].add(code)
    for country in described().values():
        for sign, code in country.signs.items():
            if not sign[-1].isalpha() or sign == "RM":
                words[sign.lower()].add(code)
    words |= {"buck": words["dollar"], "불": words["달러"], "원화": {"KRW"}, "엔": {"JPY"}}
    return {
        re.escape(word).replace("\\ ", " "): codes
        for word, codes in words.items()
        if word not in _ALSO_WORDS
    }


def _choices(pattern: str) -> list[str]:
    """The top-level alternatives of a regular expression."""
    choices = [""]
    for piece in pattern.split("|"):
        choices[-1] += piece
        if choices[-1].count("(") == choices[-1].count(")"):
            choices.append("")
        else:
            choices[-1] += "|"
    return list(filter(None, choices))
