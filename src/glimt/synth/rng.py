"""The random source of the receipt and text-line generators."""

import random
import string
from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")


class Rng(random.Random):
    """Draws twice as fast as the exact ones of `random`, and numbers and codes as text."""

    def pick(self, options: Sequence[T]) -> T:
        """One of `options`; list an option twice to get it twice as often."""
        return options[int(self.random() * len(options))]

    def one(self, alternatives: str) -> str:
        """One of the alternatives written as `a|b|c`."""
        return self.pick(alternatives.split("|"))

    def chance(self, probability: float) -> bool:
        """True with that probability."""
        return self.random() < probability

    def between(self, low: int, high: int) -> int:
        """An integer from `low` to `high` inclusive."""
        return low + int(self.random() * (high - low + 1))

    def digits(self, count: int) -> str:
        """That many digits."""
        return "".join(self.choices(string.digits, k=count))

    def capitals(self, count: int) -> str:
        """That many capital letters."""
        return "".join(self.choices(string.ascii_uppercase, k=count))

    def number(self, most_digits: int) -> str:
        """A positive number with a uniformly drawn count of digits."""
        low = 10 ** self.between(0, most_digits - 1)
        return str(self.between(low, 10 * low - 1))

    def fill(self, pattern: str) -> str:
        """Replace each `9` of `pattern` by a digit and each `^` by a capital."""
        pools = {"9": string.digits, "^": string.ascii_uppercase}
        return "".join([self.pick(pools[mark]) if mark in pools else mark for mark in pattern])
