"""Corrects the start of a Korean address against the real provinces and districts."""

import tomllib
import unicodedata
from collections.abc import Collection
from functools import cache
from pathlib import Path

from rapidfuzz.distance import Levenshtein


def correct_districts(address: str) -> str:
    """A name is replaced only if one real name, and no other, is a letter or two from it."""
    words = address.split(" ")
    everywhere = {name for names in _provinces().values() for name in names}
    words[0] = _nearest(words[0], {*_provinces(), *everywhere})
    inside = _provinces().get(words[0], everywhere)
    for at, word in enumerate(words[1:3], 1):
        if word in everywhere or word.endswith(tuple("로길동읍면리가")):  # a road or a village
            continue
        words[at] = _nearest(word, inside)
    return " ".join(words)


def _nearest(word: str, names: Collection[str]) -> str:
    letters = unicodedata.normalize("NFD", word)
    alike = (name for name in names if len(name) == len(word))
    apart = {
        name: Levenshtein.distance(letters, unicodedata.normalize("NFD", name)) for name in alike
    }
    least = min(apart.values(), default=0)
    nearest = [name for name, distance in apart.items() if distance == least]
    return nearest[0] if len(nearest) == 1 and least <= 1 + (len(word) > 2) else word


@cache
def _provinces() -> dict[str, set[str]]:
    listed = tomllib.loads(Path(__file__).with_name("districts.toml").read_text("utf-8"))
    return {name: set(inside.split()) for names, inside in listed.items() for name in names.split()}
