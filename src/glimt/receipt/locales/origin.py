"""Weighs what a receipt's text shows of the country that it comes from."""

import datetime
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import phonenumbers
from babel import Locale

from glimt.receipt.locales import brands, words
from glimt.receipt.locales.country import Country, country, described
from glimt.receipt.locales.currencies import find_marks

#: What each kind of clue counts, once for a country however often it is printed.
_WEIGHTS = {
    "address": 4.0,
    "calling code": 4.0,
    "mark": 3.0,
    "name": 3.0,
    "place": 2.0,
    "domain": 2.0,
    "language": 2.0,
    "phone": 2.0,
    "chain": 2.0,
    "hint": 1.0,
    "currency": 1.0,
}
_ENOUGH, _PLAIN = 2.0, 4.0
_LEAD = 1.0  # a country that trails the best by less is still in the running
_MOST_LINES = 120  # at each end; a seller's details are not in the middle of a long bill

_PRICED = re.compile(r"\d[.,]\d{2,3}(?![\d.,/-]).{0,5}$")
_PHONE = re.compile(r"(?<![\d#-])(?:\+ ?|\()?\d[\d ()./-]{7,16}\d(?!\d)")
_NORTH_AMERICAN = re.compile(r"(?:1[- ])?\(?[2-9]\d\d(?:\) ?-?|[-.])\d{3}[-.]\d{4}")
_DOMAIN = re.compile(r"(?:www\.|@)[\w.-]+\.(?!co\b|io|ai|me|tv|ly|fm|to)([a-z]{2})\b(?!\.\w)")
_STATE = re.compile(r"^(?:[A-Z]{1,2} |(?i:kota |mun\. ?|city of ))| [A-Z]{1,3}\.?$")


@dataclass(frozen=True)
class Origin:
    """The countries that the text speaks for, each with its score, the best first."""

    scores: Sequence[tuple[Country, float]]
    fallback: str | None = None  # the currency that the user expects

    def given(self, code: str | None, currency: str | None) -> "Origin":
        """With what the user expects. A receipt that plainly shows another country keeps it."""
        is_plain = bool(self.scores) and self.scores[0][1] >= _PLAIN
        if code is None or (is_plain and country(code) not in self.likely()):
            return Origin(self.scores, currency)
        rest = [(each, min(score, _ENOUGH)) for each, score in self.scores if each.code != code]
        return Origin([(country(code), _PLAIN), *rest], currency)

    def likely(self, currencies: Collection[str] | None = None) -> list[Country]:
        """The best country and its close rivals, of those that use one of these currencies."""
        fitting = [
            (each, score)
            for each, score in self.scores
            if currencies is None or each.currency() in currencies
        ]
        if not fitting or fitting[0][1] < _ENOUGH:
            return []
        return [each for each, score in fitting if score > fitting[0][1] - _LEAD]

    @cached_property
    def currencies(self) -> list[str | None]:
        """Those of the likely countries, and the user's."""
        return [*(each.currency() for each in self.likely()), self.fallback]

    def currency(
        self, day: datetime.date | None = None, among: Collection[str] | None = None
    ) -> str | None:
        """The currency that the likely countries share, or else the user's if it fits."""
        codes = {each.currency(day) for each in self.likely(among)}
        if len(codes) == 1:
            return codes.pop()
        return self.fallback if among is None or self.fallback in among else None


def find_origin(lines: Sequence[str]) -> Origin:
    """From the rows of a receipt, less any that give the buyer's address."""
    lines = [*lines[:_MOST_LINES], *lines[_MOST_LINES:][-_MOST_LINES:]]
    clues: defaultdict[str, set[str]] = defaultdict(set)
    for code, kind in (
        *_written_clues(lines),
        *_named_places(lines),
        *_money_clues(lines),
        *_chains(lines),
    ):
        clues[code].add(kind)
    placed = [code for code, kinds in clues.items() if kinds != {"currency"}]
    for code, kind in _phone_clues(lines, placed):
        clues[code].add(kind)
    scores = {code: sum(_WEIGHTS[kind] for kind in kinds) for code, kinds in clues.items()}
    text = "\n".join(lines)
    commas, points = (len(re.findall(rf"\d{mark}\d\d(?![\d.,])", text)) for mark in (",", r"\."))
    if commas > points + 1:
        for code, score in scores.items():
            scores[code] -= 2 * (score >= _ENOUGH and not country(code).has_decimal_comma)
    ranked = sorted(scores, key=lambda code: (-scores[code], code))
    return Origin([(country(code), scores[code]) for code in ranked])


def _written_clues(lines: Sequence[str]) -> Iterator[tuple[str, str]]:
    unpriced = "\n".join(line for line in lines if not _PRICED.search(line))
    folded = words.fold("\n".join(lines))
    counts = words.count_languages(lines)
    spoken = {name for name, count in counts.items() if count == max(2, *counts.values())}
    for each in described().values():
        for kind, patterns, text in (
            ("address", each.addresses, unpriced),
            ("hint", each.hints, unpriced),
            ("mark", each.marks, folded),
        ):
            if patterns and _compiled(*patterns).search(text):
                yield each.code, kind
        if spoken.intersection(each.languages):
            yield each.code, "language"
    for ending in _DOMAIN.findall(folded):
        if ending.upper() in described():
            yield ending.upper(), "domain"


def _named_places(lines: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Places that fill a part of an address, unlike those in "London Road" or "Cafe Berlin"."""
    for line in lines:
        if _PRICED.search(line):
            continue
        for index, part in enumerate(re.split(r"[,\d()|/·•-]+| {2}", line)):
            for name in {part.strip(), _STATE.sub("", part.strip())}:
                key = " ".join(words.split(name))
                yield from ((code, "place") for code in _places().get(key, ()))
                if key in _country_names():  # alone on its row, Turkey may be a sandwich
                    yield _country_names()[key], "name" if index or " " in name else "hint"


def _chains(lines: Sequence[str]) -> Iterator[tuple[str, str]]:
    """A chain that fills a row at the top, and trades in one country. A short name may be any."""
    for key in map(brands.key, lines[:4]):
        if len(key.encode()) > 5 and (brand := brands.find(key)) and brand.countries in described():
            yield brand.countries, "chain"


def _money_clues(lines: Sequence[str]) -> Iterator[tuple[str, str]]:
    printed = {code for line in lines for mark in find_marks(line) for code in mark.codes}
    for each in described().values():
        if printed.intersection(each.signs.values()):
            yield each.code, "currency"


def _phone_clues(lines: Sequence[str], candidates: Sequence[str]) -> Iterator[tuple[str, str]]:
    """A number without a calling code is valid in many lands, so it only backs other clues."""
    for printed in _PHONE.findall("\n".join(lines))[:12]:
        if printed.startswith("+") or _NORTH_AMERICAN.fullmatch(printed):
            if number := _valid_number(printed, "US"):
                code = phonenumbers.region_code_for_number(number) or ""
                if code.isalpha():
                    yield code, "calling code" if printed.startswith("+") else "phone"
        elif printed.lstrip("(").startswith("0") and not re.match(r"\d\d[./-]\d\d[./-]", printed):
            for code in candidates:
                number = _valid_number(printed, code)
                form = phonenumbers.PhoneNumberFormat.NATIONAL
                national = phonenumbers.format_number(number, form) if number else ""
                if re.findall(r"\d+", national) == re.findall(r"\d+", printed):
                    yield code, "phone"


def _valid_number(printed: str, region: str) -> phonenumbers.PhoneNumber | None:
    try:
        number = phonenumbers.parse(printed, region)
    except phonenumbers.NumberParseException:
        return None
    return number if phonenumbers.is_valid_number(number) else None


@cache
def _compiled(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.MULTILINE)


@cache
def _places() -> dict[str, list[str]]:
    places = defaultdict(list)
    for each in described().values():
        for name in each.places:
            places[" ".join(words.split(name))].append(each.code)
    return places


@cache
def _country_names() -> dict[str, str]:
    names = Locale("en").territories
    codes = phonenumbers.SUPPORTED_REGIONS - {"GE", "JE"}  # Georgia and Jersey are mostly American
    return {" ".join(words.split(names[code])): code for code in codes if code in names}
