"""What a receipt's words say of its seller: a chain's name, a legal form, a trade or its goods."""

import tomllib
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path

from glimt.receipt.locales import brands
from glimt.receipt.locales.words import UNSPACED

_LONGEST = 5  # words in a name
_LONGEST_UNSPACED, _SHORTEST_ENDING = 12, 5  # letters


@cache
def wordings() -> dict[str, dict[str, list[str]]]:
    """Those of `trades.toml`, by language and key."""
    listed = tomllib.loads(Path(__file__).with_name("trades.toml").read_text("utf-8"))
    return {
        language: {key: text.replace("\n", "").split("|") for key, text in own.items()}
        for language, own in listed.items()
    }


@lru_cache(maxsize=4096)
def meanings(words: tuple[str, ...]) -> list[set[str]]:
    """For each of a row's folded words, the keys of what it is a part of."""
    found: list[set[str]] = [set() for _ in words]
    for start, word in enumerate(words):
        for end in range(start + 1, min(start + _LONGEST, len(words)) + 1):
            if own := _meanings("".join(words[start:end])):
                for each in found[start:end]:
                    each.update(own)
        found[start].update(_within(word))
    return found


@lru_cache(maxsize=2**15)
def _within(word: str) -> set[str]:
    return {
        each
        for part in _parts(word)
        for each in _meanings(part, len(part) > 2 and word.startswith(part))
    }


def _parts(word: str) -> Iterator[str]:
    """The end of a compound, as in Stadtapotheke, or any part of text that has no spaces."""
    if word < UNSPACED:
        yield from (word[at:] for at in range(3, len(word) - _SHORTEST_ENDING + 1))
        return
    for size in range(2, min(len(word), _LONGEST_UNSPACED)):
        yield from (word[at : at + size] for at in range(len(word) - size + 1))


def _meanings(phrase: str, may_be_brand: bool = True) -> set[str]:
    own = known().get(phrase, set())
    brand = brands.find(phrase) if may_be_brand else None
    return {*own, "brand", f"{brand.category}_brand"} if brand else own


@cache
def known() -> dict[str, set[str]]:
    """The keys of each folded wording. Any trade is also a `trade`."""
    keys: dict[str, set[str]] = defaultdict(set)
    for own in wordings().values():
        for key, phrases in own.items():
            for phrase in phrases:
                keys[brands.key(phrase)] |= {key, "trade"} if key.endswith("_trade") else {key}
    return dict(keys)
