"""Prices, and how a receipt prints them. Babel knows each place's separators and signs."""

import re
from dataclasses import dataclass
from decimal import Decimal

from babel import Locale
from babel.numbers import format_currency, format_decimal

from glimt.synth.receipt.words import load
from glimt.synth.rng import Rng

_CURRENCIES = load("currencies")


@dataclass(frozen=True, slots=True)
class Money:
    """One receipt's currency. Amounts are counted in its smallest unit."""

    locale: Locale
    decimals: int
    grouped: bool
    prefix: str = ""
    suffix: str = ""
    step: int = 1
    highest: int = 1

    def plain(self, amount: int) -> str:
        """The amount as a target writes it: with a decimal point, and no separator or sign."""
        return str(Decimal(amount).scaleb(-self.decimals))

    def printed(self, amount: int) -> str:
        """The amount as the till prints it, without its currency sign."""
        pattern = "#,##" * self.grouped + f"{0:.{self.decimals}f}"
        return _plain_spaces(format_decimal(self.plain(amount), pattern, self.locale))

    def price(self, rng: Rng) -> int:
        """A price, more often low than high."""
        return self.step * int((self.highest / self.step) ** rng.uniform(0.3, 1.0))


def currency(rng: Rng, place: str) -> Money:
    """A currency, range of prices and number format that suit the place."""
    entry = _CURRENCIES["currencies"][rng.pick(_CURRENCIES["places"][place])]
    locale = Locale.parse(rng.pick(entry["locales"]))
    if rng.chance(0.6):
        sample = _plain_spaces(format_currency(0, entry["code"], locale=locale))
    else:
        sample = rng.pick(entry["signs"])
    prefix, suffix = re.split("0[.,0]*", sample)
    step, highest = rng.pick(entry["steps"]), rng.pick(entry["highest"])
    grouped = rng.chance(entry["grouped"])
    return Money(locale, entry["decimals"], grouped, prefix, suffix, step, highest)


def _plain_spaces(text: str) -> str:
    return re.sub(r"\s", " ", text)
