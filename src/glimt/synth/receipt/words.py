"""Word lists, and made-up words that can't be guessed from them, so that a model has to read."""

import string
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

import faker
import wordfreq

from glimt.synth.rng import Rng

_DATA = Path(__file__).with_name("data")


def load(name: str) -> dict[str, Any]:
    """The contents of one of the generator's TOML files."""
    return tomllib.loads((_DATA / f"{name}.toml").read_text(encoding="utf-8"))


WORDS: dict[str, list[str]] = load("words")
#: Every character that a receipt can print.
HANGUL = "".join((_DATA / "syllables.txt").read_text(encoding="utf-8").split())
LATIN = string.ascii_letters + string.digits + " !\"#$%&'()*+,-./:;<=>?@[]_~£€₩"

_PRINTABLE = frozenset(LATIN + HANGUL)


def is_korean(locale: str) -> bool:
    """`en` and `ko` are plain styles; us, uk, eu, my, id and kr imitate those places' tills."""
    return locale in ("ko", "kr")


def listed(rng: Rng, name: str) -> str:
    """An entry of the list `name`. One such as `faker:en_US.city` is drawn by Faker."""
    while (entry := rng.pick(WORDS[name])).startswith("faker:"):
        locale, method = entry.removeprefix("faker:").split(".")
        source = _faker(locale)
        source.random = rng
        if _PRINTABLE.issuperset(text := str(getattr(source, method)())):
            return text
    return entry


@cache
def _faker(locale: str) -> faker.Generator:
    providers = ["faker.providers.address", "faker.providers.person"]
    source: faker.Generator = faker.Factory.create(locale, providers, use_weighting=False)
    return source


def english(rng: Rng) -> str:
    """A common English word, in lower case."""
    return rng.pick(_english_words())


@cache
def _english_words() -> list[str]:
    words = wordfreq.top_n_list("en", 15000, "small", ascii_only=True)
    return [word for word in words if word.isalpha() and 2 < len(word) < 9]


def made_up(rng: Rng) -> str:
    """A capitalised word that is mostly pronounceable."""
    if rng.chance(0.2):
        return rng.capitals(rng.between(3, 7)).capitalize()
    word = _sounds(rng, "", rng.pick((1, 2, 2, 2, 3)))
    return (word if len(word) > 2 else word + "ra")[:9].capitalize()


def romanised(rng: Rng) -> str:
    """A made-up Korean name in Latin letters."""
    return _sounds(rng, "roman_", rng.pick((2, 2, 3))).capitalize()


def _sounds(rng: Rng, prefix: str, count: int) -> str:
    return "".join([listed(rng, prefix + part) for part in ("onsets", "vowels", "codas") * count])


def latin_word(rng: Rng, name: str, share: float) -> str:
    """A word of the list `name` with probability `share`, else an English or made-up one."""
    if rng.chance(share):
        return listed(rng, name)
    return english(rng).capitalize() if rng.chance(0.4) else made_up(rng)


def syllables(rng: Rng, fewest: int, most: int) -> str:
    """Random Hangul."""
    return "".join(rng.choices(HANGUL, k=rng.between(fewest, most)))


def hangul_word(rng: Rng, name: str, share: float) -> str:
    """A word of the list `name` with probability `share`, else random syllables."""
    return listed(rng, name) if rng.chance(share) else syllables(rng, 2, 4)
