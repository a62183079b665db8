"""Reads the tables in `words/`, which give the words of questions by the meaning of each.

A key there is a tag, or `tag:value`. Its entry is a regular expression without capturing groups,
whose line breaks don't count. The longest match wins, and of equals the first listed.

    a space   may be left out, or be a hyphen. A space that must be there is `\\s`
    ~         any regular inflection of the word before it, or of each word of that group. In
              Korean it follows a verb's stem and ends the alternative. Particles need no listing
    {NAME}    the entry of that name under `parts`
"""

from __future__ import annotations

import re
import tomllib
import unicodedata
from functools import cache
from pathlib import Path
from typing import Any

LANGUAGES = ("en", "ko")

#: What the vowel of a Korean stem becomes before 아 or 어, and the finals ㄴ, ㄹ, ㅁ and ㅂ.
_CONTRACTED = dict(zip("ᅩᅮᅵᅬᅳ", "ᅪᅯᅧᅫᅥ", strict=True))
_FINALS, _PAST = "ᆫᆯᆷᆸ", "ᆻ"


@cache
def table(name: str) -> dict[str, Any]:
    """A file of `words/`."""
    return tomllib.loads((Path(__file__).with_name("words") / f"{name}.toml").read_text("utf-8"))


def language_of(text: str) -> str:
    return "ko" if re.search("[가-힣ㄱ-ㅣᄀ-ᇿ]", text) else "en"


@cache
def grammar(name: str) -> re.Pattern[str]:
    """An entry under `grammar`, of every language that has one."""
    entries = (table(language)["grammar"].get(name) for language in LANGUAGES)
    return re.compile("|".join(filter(None, entries)).replace("\n", ""))


def choices(entry: str) -> list[str]:
    """The top-level alternatives of an entry."""
    found = [""]
    for piece in entry.replace("\n", "").split("|"):
        found[-1] += piece
        bare = re.sub(r"\[.*?\]", "", found[-1]) if "[" in found[-1] else found[-1]
        if bare.count("(") == bare.count(")"):
            found.append("")
        else:
            found[-1] += "|"
    return list(filter(None, found))


def pairs(entry: str) -> dict[str, str]:
    """An entry whose alternatives are `key=value`."""
    return dict(pair.split("=") for pair in choices(entry))


def expanded(choice: str, language: str) -> str:
    """An alternative as a plain regular expression. A Korean verb's ending is left to be added."""
    choice = re.sub(r"\{([A-Z]+)\}", lambda name: table(language)["parts"][name[1]], choice)
    choice = re.sub(r"([a-z|]+)\)~", lambda group: f"{group[1].replace('|', '~|')}~)", choice)
    choice = re.sub("([a-z]+)~", lambda word: f"(?:{'|'.join(inflections(word[1]))})", choice)
    choice = re.sub("([가-힣])~", lambda last: _stem(last[1]), choice)
    return re.sub(r" (?!\?)", "[- ]?", choice.replace("\n", ""))


def _stem(syllable: str) -> str:
    """The shape that ends in ㅂ is only that of -ㅂ니다, and so 합은 is no verb."""
    shapes = conjugations(syllable)
    return f"(?:[{shapes[:-1]}]|{shapes[-1]}(?=[니시]))" if len(shapes) > 1 else shapes


def inflections(word: str) -> list[str]:
    """An English word with each regular ending, the longest first. Some of these are no words."""
    if re.search("[^aeiou]y$", word):
        return [f"{word}ing", f"{word[:-1]}ies", f"{word[:-1]}ied", word]
    if word.endswith("e"):
        return [f"{word[:-1]}ing", f"{word}s", f"{word}d", word]
    stems = [word + word[-1], word] if re.search("[^aeiou][aeiou][bglmnprt]$", word) else [word]
    plural = f"{word}es" if word.endswith(("s", "x", "ch", "sh")) else f"{word}s"
    return [*(stem + ending for ending in ("ing", "ed") for stem in stems), plural, word]


def conjugations(syllable: str) -> str:
    """The shapes that the last syllable of a Korean verb's stem takes, that with ㅂ last."""
    initial, vowel, *final = list(unicodedata.normalize("NFD", syllable))
    if final:
        return syllable
    merged = "해" if syllable == "하" else initial + _CONTRACTED.get(vowel, vowel)
    shapes = (syllable, merged, merged + _PAST, *(syllable + each for each in _FINALS))
    return "".join(unicodedata.normalize("NFC", shape) for shape in shapes)
