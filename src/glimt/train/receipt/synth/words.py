"""Word lists, and made-up words that can't be guessed from them, so that a model has to read."""

import string
import tomllib
from pathlib import Path
from typing import Any

from glimt.train.dice import Dice

_DATA = Path(__file__).with_name("data")


def load(name: str) -> dict[str, Any]:
    """The contents of one of the generator's TOML files."""
    return tomllib.loads((_DATA / f"{name}.toml").read_text(encoding="utf-8"))


WORDS: dict[str, list[str]] = load("words") | load("borrowed")
#: Every character that a receipt can print.
HANGUL = "".join((_DATA / "syllables.txt").read_text(encoding="utf-8").split())
LATIN = string.ascii_letters + string.digits + " !\"#$%&'()*+,-./:;<=>?@[]_~£€₩"


def is_korean(locale: str) -> bool:
    """`en` and `ko` are plain styles; us, uk, eu, my, id and kr imitate those places' tills."""
    return locale in ("ko", "kr")


def listed(dice: Dice, name: str) -> str:
    """An entry of the list `name`."""
    return dice.pick(WORDS[name])


def made_up(dice: Dice) -> str:
    """A capitalised word that is mostly pronounceable."""
    if dice.chance(0.2):
        return dice.capitals(dice.between(3, 7)).capitalize()
    word = _sounds(dice, "", dice.pick((1, 2, 2, 2, 3)))
    return (word if len(word) > 2 else word + "ra")[:9].capitalize()


def romanised(dice: Dice) -> str:
    """A made-up Korean name in Latin letters."""
    return _sounds(dice, "roman_", dice.pick((2, 2, 3))).capitalize()


def _sounds(dice: Dice, prefix: str, count: int) -> str:
    return "".join([listed(dice, prefix + part) for part in ("onsets", "vowels", "codas") * count])


def latin_word(dice: Dice, name: str, share: float) -> str:
    """A word of the list `name` with probability `share`, else an English or made-up one."""
    if dice.chance(share):
        return listed(dice, name)
    return listed(dice, "english").capitalize() if dice.chance(0.4) else made_up(dice)


def syllables(dice: Dice, fewest: int, most: int) -> str:
    """Random Hangul."""
    return "".join(dice.choices(HANGUL, k=dice.between(fewest, most)))


def hangul_word(dice: Dice, name: str, share: float) -> str:
    """A word of the list `name` with probability `share`, else random syllables."""
    return listed(dice, name) if dice.chance(share) else syllables(dice, 2, 4)
