"""Tells what sort of goods a name stands for: a latte is a coffee, and so a drink."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache

from glimt.receipt.questions import lexicon
from glimt.receipt.questions.names import key_of, words_of
from glimt.receipt.record import Item

#: What follows one of these only goes with the goods.
_GARNISH = re.compile(r"(?i) (?:with|w/?|in|al|alla|and|&) .*")
_LONGEST = 5  # words, or Korean syllables


def sort_called(words: str) -> str | None:
    """The sort for which these are the very word."""
    return _sorts("asked").get(key_of(words))


def is_goods(words: str) -> bool:
    """Whether these words, all of them, are known goods."""
    return key_of(words) in _sorts("goods")


def sort_of(name: str) -> str | None:
    """That of the last known word of a name, as in "orange juice" and "coffee cake"."""
    words = words_of(_GARNISH.sub("", name))
    for stop in range(len(words), 0, -1):
        for start in range(max(0, stop - _LONGEST), stop):
            run = "".join(words[start:stop])
            is_a_word = len(run) > 1 or stop == len(words)
            if is_a_word and (sort := _sorts("goods").get(key_of(run))):
                return sort
            if len(run) > 1 and (sort := sort_called(run)) not in (None, "unknown"):
                return sort
    return None


def is_of(sort: str | None, wanted: str) -> bool | None:
    """Whether goods of one sort are of another. None if that can't be told."""
    if sort is None or wanted == "unknown":
        return None
    if wanted in _lineage(sort):
        return True
    is_ingredient = lexicon.table("goods")[wanted].get("partial") and "food" in _lineage(sort)
    return None if is_ingredient or (sort in _lineage(wanted) and sort != "food") else False


def is_one(words: str, sort: str) -> bool:
    """Whether these words for a sort speak of a single member: the drink, but not the beer."""
    return words in lexicon.choices(lexicon.table("goods")[sort].get("one", ""))


def is_broad(sort: str) -> bool:
    """Whether it has other sorts within it."""
    return any(each.get("within") == sort for each in lexicon.table("goods").values())


def is_course(word: str) -> bool:
    """Whether any food may be one."""
    return _is_among(word, lexicon.table("goods")["unknown"]["courses"])


def stock(words: str, seller: str, items: Sequence[Item]) -> list[int]:
    """The rows meant by words for all that a seller deals in, such as a bakery's pastries."""
    return [
        row
        for own in lexicon.table("stock").values()
        if _is_among(words, own["asked"]) and re.search(own["seller"], seller)
        for row, item in enumerate(items)
        if not any(is_of(sort_of(item.name), sort) for sort in own["but"])
    ]


def hides_goods(name: str, is_foreign: bool) -> bool:
    """Whether a row of this name might be anything: "Set 10", "MD", "Paris", "Kids Dessert"."""
    words = words_of(name)
    sorts = filter(None, map(sort_called, words[-1:]))
    is_general = any(sort in ("unknown", "dessert") or is_broad(sort) for sort in sorts)
    if is_general or lexicon.grammar("vague").search(" ".join(words)):
        return True
    plain = [word for word in words if re.fullmatch("(?=.*[aeiouy])[a-z]{3,}", word)]
    is_told = len(plain) > 1 or len(re.findall("[가-힣]", name)) > 3
    return sort_of(name) is None and (is_foreign or not is_told)


def _is_among(words: str, entry: str) -> bool:
    return key_of(words) in map(key_of, lexicon.choices(entry))


def _lineage(sort: str) -> list[str]:
    within = lexicon.table("goods")[sort].get("within")
    return [sort, *(_lineage(within) if within else ())]


@cache
def _sorts(key: str) -> dict[str, str]:
    listed = lexicon.table("goods").items()
    return {
        key_of(word): sort for sort, own in listed for word in lexicon.choices(own.get(key, ""))
    }
