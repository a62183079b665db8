"""A country's conventions: Babel's, and what its file in `countries/` adds."""

import datetime
import re
import tomllib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

from babel import Locale, UnknownLocaleError
from babel.numbers import get_decimal_symbol, get_territory_currencies

_FOLDER = Path(__file__).with_name("countries")


@dataclass(frozen=True)
class Country:
    """The fields after `code` are the keys of a country's file. Without one, Babel serves."""

    code: str  # ISO 3166
    languages: Sequence[str] = ()
    signs: Mapping[str, str] = field(default_factory=dict)  # each with its currency's ISO code
    date_order: str | None = None  # where tills depart from Babel's; "mixed" if they have no one
    addresses: Sequence[str] = ()  # patterns that only its addresses fit
    hints: Sequence[str] = ()  # patterns that its addresses fit, and some of other countries' too
    marks: Sequence[str] = ()  # patterns over folded text: tax numbers, legal forms and the like
    places: Sequence[str] = ()
    tax_rates: Sequence[float] = ()  # in percent, the commonest first
    tax_added: bool = False  # whether prices are usually printed without it
    #: How a seller's tax number is printed. In braces, 9 stands for a digit and ^ for a capital.
    tax_ids: Sequence[str] = ()

    def currency(self, day: datetime.date | None = None) -> str | None:
        """The ISO code of its money on that day, or today; the newer one during a changeover."""
        codes = get_territory_currencies(self.code, day, include_details=True)
        own = [each for each in codes if each["currency"].startswith(self.code)]
        lasting = [each for each in codes if each["to"] is None]
        chosen = [each for each in own if each in lasting] or lasting or codes
        return chosen[0]["currency"] if chosen else None

    @cached_property
    def order(self) -> str:
        """How it writes a date in figures: dmy, mdy, ymd or mixed."""
        if self.date_order or not self._locales:
            return self.date_order or "dmy"
        pattern = self._locales[0].date_formats["short"].pattern.lower()
        return "".join(dict.fromkeys(re.findall("[dmy]", pattern)))

    @cached_property
    def has_decimal_comma(self) -> bool:
        """Whether any of its languages writes 1,50."""
        return any(get_decimal_symbol(locale) == "," for locale in self._locales)

    @cached_property
    def _locales(self) -> list[Locale]:
        locales = []
        for language in self.languages or ["und"]:
            with suppress(UnknownLocaleError):
                locales.append(Locale.parse(f"{language}_{self.code}"))
        return [locale for locale in locales if locale.territory == self.code]


@cache
def described() -> dict[str, Country]:
    """The countries that have a file, by code."""
    files = sorted(_FOLDER.glob("*.toml"))
    return {f.stem: Country(f.stem, **tomllib.loads(f.read_text("utf-8"))) for f in files}


@cache
def country(code: str) -> Country:
    return described().get(code) or Country(code)
