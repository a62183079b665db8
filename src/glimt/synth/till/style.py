"""One receipt's country, language and kind of business, and the habits of its till."""

import datetime
import tomllib
from decimal import Decimal
from functools import cache
from importlib.resources import files
from itertools import chain
from typing import Any

import faker
import wordfreq
from babel import Locale
from babel.numbers import get_currency_precision
from faker.config import AVAILABLE_LOCALES

from glimt.receipt.locales import trades, words
from glimt.receipt.locales.country import Country, described
from glimt.synth.rng import Rng
from glimt.synth.till.sheet import Sheet, width

_LABELS = tomllib.loads(files(__package__).joinpath("labels.toml").read_text("utf-8"))
#: How many times as often as another country each of these is drawn.
_WEIGHTS = {
    "KR": 22, "US": 14, "DE": 10, "JP": 8, "GB": 7, "IN": 7, "FR": 6, "MY": 5, "CN": 5, "ES": 4,
    "IT": 4, "CA": 4, "NL": 4, "CH": 4, "PL": 3, "BR": 3, "SE": 2, "NO": 2, "TW": 2, "AU": 2,
    "ID": 2, "AT": 2, "MX": 2, "CL": 2, "CZ": 2, "TR": 2,
}  # fmt: skip
_KINDS = {
    "dining": 30, "groceries": 24, "shopping": 17, "fuel": 5, "transport": 7, "parking": 3,
    "lodging": 3, "health": 3, "services": 6, "other": 1,
}  # fmt: skip
#: The size of prices in the smallest unit that is printed, where it is far from a euro cent's.
_SCALES = {"KRW": 10, "IDR": 100, "VND": 100, "CLP": 10, "COP": 100, "HUF": 5, "INR": 25, "JPY": 1}
_TELLING = ("total", "payable", "vat", "subtotal", "refund", "carried", "company")
_NO_CENTS = ("IDR", "COP", "HUF", "TWD")


class Style:
    def __init__(self, rng: Rng) -> None:
        self.rng, countries = rng, list(described().values())
        weights = [_WEIGHTS.get(each.code, 0.5) for each in countries]
        self.country: Country = rng.choices(countries, weights)[0]
        spoken = [each for each in self.country.languages if each in words.LANGUAGES]
        self.language = rng.pick([*spoken[:1], *spoken]) if spoken and rng.chance(0.95) else "en"
        self.is_asian = self.language[:2] in ("ko", "ja", "zh")
        (self.kind,) = rng.choices(list(_KINDS), list(_KINDS.values()))
        self.is_invoice = rng.chance(
            {"services": 0.7, "lodging": 0.6, "shopping": 0.2}.get(self.kind, 0.02)
        )
        self.is_form = rng.chance(0.1 if self.is_asian else 0.02)  # values are under their labels
        self.is_refund = rng.chance(0.03)
        self.sheet = Sheet(rng, rng.between(60, 100) if self.is_invoice else rng.between(26, 48))
        self._capitals = rng.pick((0, 0, 0.3, 1))
        self._colon = rng.one("{}: |{}: |{} : |{}:|{} |{}  |{}\t|{}:\t" + "|[{}] " * self.is_asian)
        self._colon = "{}\t" if self.is_form else self._colon
        self._is_stretched = self.is_asian and rng.chance(0.5)
        self.currency = self.country.currency() or "EUR"
        self.decimals = 0 if self.currency in _NO_CENTS else get_currency_precision(self.currency)
        self.scale = _SCALES.get(self.currency, rng.pick((1, 1, 1, 10)))
        self.point = "," if self.country.has_decimal_comma and rng.chance(0.75) else "."
        self._group = rng.pick(("." if self.point == "," else ",",) * 4 + ("", " "))
        signs = [sign for sign, code in self.country.signs.items() if code == self.currency]
        self.sign = rng.pick([*signs, *signs, self.currency])
        is_after = self.point == "," or self.sign in "원円元"
        self._signed = rng.one(
            "{0} {1}|{0}{1}" if is_after and rng.chance(0.8) else "{1}{0}|{1}{0}|{1} {0}"
        )
        self._minus = rng.one("-{}|-{}|-{}|{}-|({})")
        self.day = datetime.date(2010, 1, 1) + datetime.timedelta(rng.randrange(6200))
        self.faker = _faker(self.language[:2], self.country.code)
        self.faker.random = rng

    def case(self, text: str) -> str:
        return text.upper() if self.rng.chance(self._capitals) else text

    def knows(self, key: str) -> bool:
        return bool(_wordings(self.language, key))

    def word(self, key: str) -> str:
        """A wording in the receipt's language, or else in English, with its 9s as random digits."""
        language = self.language if self.knows(key) and self.rng.chance(0.96) else "en"
        text = self.rng.fill(self.rng.pick(_wordings(language, key)))
        if key not in _TELLING and self.rng.chance(0.025):  # a wording that we don't know
            text = self.filler(2)
        if self._is_stretched and 1 < len(text) < 5 and width(text) == 2 * len(text):
            return (" " * self.rng.pick((1, 1, 2, 4))).join(text)
        return self.case(text[:1].upper() + text[1:])

    def label(self, key: str) -> str:
        return self._colon.format(self.word(key))

    def filler(self, most: int) -> str:
        """Random words of the language."""
        known = _vocabulary(self.language[:2])
        chosen = [
            known[int(len(known) * self.rng.random() ** 2)]
            for _ in range(self.rng.between(1, most))
        ]
        return ("" if self.language[:2] in ("ja", "zh") else " ").join(chosen)

    def person(self) -> str:
        return str(self.faker.name() if self.is_asian else self.faker.first_name())

    def sentence(self, most: int) -> str:
        return self.case(self.filler(most).capitalize()) + self.rng.one("||.|!")

    def figures(self, units: int) -> str:
        """An amount in its currency's smallest unit, without its sign."""
        text = f"{Decimal(abs(units)).scaleb(-self.decimals):,.{self.decimals}f}"
        return text.translate({ord(","): self._group, ord("."): self.point})

    def signed(self, figures: str, is_negative: bool = False, with_currency: bool = False) -> str:
        text = self._signed.format(figures, self.sign) if with_currency else figures
        return self._minus.format(text) if is_negative else text

    def date(self, days_later: int = 0) -> str:
        rng, day = self.rng, self.day + datetime.timedelta(days_later)
        if self.is_asian and rng.chance(0.25):
            return day.strftime("%Y년 %m월 %d일" if self.language == "ko" else "%Y年%m月%d日")
        if not self.is_asian and rng.chance(0.4 if self.is_invoice else 0.12):
            month = _months(self.language, rng.one("wide|abbreviated"))[day.month]
            form = (
                "{1} {0}, {2}"
                if self.country.order == "mdy"
                else rng.one("{0} {1} {2}|{0}-{1}-{2}|{0}. {1} {2}")
            )
            return form.format(day.day, month, day.year)
        order = self.country.order if self.country.order != "mixed" and rng.chance(0.9) else "ymd"
        year = "%Y" if order == "ymd" or rng.chance(0.7) else "%y"
        if self.country.code in ("TW", "TH") and rng.chance(0.4):
            year = str(day.year + (543 if self.country.code == "TH" else -1911))
        joint = rng.pick("//.-") if rng.chance(0.96) else " "
        return day.strftime(joint.join(year if p == "y" else f"%{p}" for p in order))

    def time(self) -> str:
        rng = self.rng
        clock = f"{rng.between(0, 23):02}:{rng.between(0, 59):02}" + rng.one(
            f"|:{rng.between(0, 59):02}"
        )
        if self.language == "en" and rng.chance(0.4):
            return f"{rng.between(1, 12)}{clock[2:]}{rng.one(' AM| PM|PM|am')}"
        return clock


@cache
def _wordings(language: str, key: str) -> list[str]:
    own = _LABELS.get(language, {}).get(key, "").replace("\n", "")
    shared = (
        known.get(language, {}).get(key, ()) for known in (words.LANGUAGES, trades.wordings())
    )
    return [*filter(None, own.split("|")), *chain.from_iterable(shared)]


@cache
def _vocabulary(language: str) -> list[str]:
    known = wordfreq.available_languages("small")
    listed = wordfreq.top_n_list(language if language in known else "en", 12000, "small")
    labels = {phrase for key in words.LANGUAGES["en"] for phrase in words.phrases(key)}
    labels |= trades.known().keys()
    return [word for word in listed if word.isalpha() and words.fold(word) not in labels]


@cache
def _months(language: str, form: str) -> dict[int, str]:
    return dict(Locale.parse(language).months["format"][form])


@cache
def _faker(language: str, country: str) -> Any:
    """Of that locale, or of one that shares its country or its language."""
    locale = max(AVAILABLE_LOCALES, key=lambda each: (each[:2] == language, each[-2:] == country))
    return faker.Factory.create(locale, use_weighting=False)
