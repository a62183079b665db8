"""Picks the city, state and other parts from an address whose shape leaves no doubt."""

from __future__ import annotations

import re
from functools import cache

from babel import Locale
from rapidfuzz.distance import Levenshtein

from glimt.receipt.locales.country import described
from glimt.receipt.questions import lexicon
from glimt.receipt.questions.query import Unanswered
from glimt.receipt.record import Receipt

_ZIP, _CANADIAN = r"\d{5}(?:-\d{4})?", r"[A-Z]\d[A-Z] ?\d[A-Z]\d"
_BRITISH = r"[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}"
_NAME = r"[^\W\d](?:[^\W\d]|[ .'-]){1,30}?"
#: The end of an address in the United States or Canada, from the state on.
_STATE = (
    r"(?:[ ,]+([A-Z]{2})|, ?([A-Z][a-z]+(?: [A-Z][a-z]+)??))(?:,? (?:Canada|USA?))?[ ,.]+"
    rf"(?:{_ZIP}|{_CANADIAN})(?:,? (?:Canada|USA?))?$"
)
_MALAYSIAN = (
    "(?i:johor(?! bahru)|kedah|kelantan|melaka|negeri sembilan|pahang|penang|pulau pinang|perak"
    "|perlis|sabah|sarawak|selangor|terengganu)"
)
_ROAD = r"(?i:\b(?:street|ave|avenue|rd|road|blvd|boulevard|dr|drive|way|pkwy|lane|ln|hwy)\b\.?)"

_PATTERNS = {
    "state": (
        _STATE,
        rf"(?i)\b({_MALAYSIAN})(?: d\.? ?e| darul \w+)?[ ,.]*(?:malaysia\.?)?$",
        r"^(?:\d{5},? ?)?([가-힣]{2,6}도) ",
    ),
    "district": (r" ([가-힣]{1,4}구) ",),
    "neighbourhood": (r"[ (](?:[가-힣]{2}구)?([가-힣]{2,4}\d?동)(?![가-힣])",),
    "floor": (
        r"((?:지하 ?|B)?\d+층)",
        r"(?i)\b(?:(\d+)(?:st|nd|rd|th) floor|(?:floor|level) (\d+))\b",
    ),
    "suite": (r"(\d[\d-]*호)", r"(?i)\b(?:suite|ste|unit)\.? #?(\w?\d[\w-]*)\b(?! ?[&+])"),
    "postcode": (
        rf"\b({_CANADIAN}|{_BRITISH})\b",
        rf"[^\W\d][ ,.]+({_ZIP})$",
        r"(?<=[ ,])(?<!No )(\d{5}) [^\W\d]",
        r"^\(?(\d{5})\)?,? ?[가-힣]",
    ),
    "city": (
        r"^(?:\d{5},? ?)?(?:[가-힣]+ )?([가-힣]{2,6}시) ",
        "^(서울|부산|대구|인천|광주|대전|울산|세종) ",
        rf"(?:{_ROAD},?|\d,|,) ({_NAME}){_STATE}",
        rf"[ ,]\d{{5}} (?!{_MALAYSIAN})([^\W\d]+(?:[ -][^\W\d]+){{0,2}}?)"
        rf"(?:\W+{_MALAYSIAN}\b.*|\.?)$",
    ),
}


def area_of(part: str, address: str, text: str) -> str | None:
    """`part` is a key of `_PATTERNS`. The `text` shows where the address's lines break."""
    if part == "city":
        tails = (address[-size:] for size in range(8, min(len(address), 60)))
        joined = f"\n{text}\n"
        for tail in tails:
            is_line = any(
                f"\n{line}\n" in joined for line in (tail.rsplit(" ", n)[0] for n in range(3))
            )
            if is_line and (found := re.fullmatch(f"({_NAME}){_STATE}", tail)):
                return found[1]
    for pattern in _PATTERNS[part]:
        if found := re.search(pattern, address):
            return next(filter(None, found.groups()))
    return None


def is_located(receipt: Receipt, place: str) -> bool:
    """An address need not name its town, so a "no" needs another town, state or country."""
    inner, _, outer = place.partition(" in ")
    if outer:
        return is_located(receipt, outer) and is_located(receipt, inner)
    address = receipt.address or ""
    regions = lexicon.pairs(lexicon.table("regions").get(receipt.country or "", ""))
    called = {name.lower(): key for key in regions for name in (key, regions[key])}
    own = area_of("state", address, "") or address.partition(" ")[0]
    own = next((key for key in regions if not key.isascii() and own.startswith(key)), own)
    if place in called and own.lower() in called:
        is_also_the_town = re.search(rf"(?i)\b{re.escape(place)},? {own}\b", address)
        return called[place] == called[own.lower()] or bool(is_also_the_town)
    if re.search(rf"\b{re.escape(place)}(?![a-z])", address.lower()):
        return True
    if place not in called and receipt.country and (country := _countries().get(place)):
        return country == receipt.country
    if place not in called and _is_another_city(receipt, place):
        return False
    raise Unanswered(f'The address does not name "{place}".')


def _is_another_city(receipt: Receipt, place: str) -> bool:
    """Whether it is a well-known one, and the address has one that is not it, even misread."""
    known = (each.lower() for country in ("US", "CA") for each in described()[country].places)
    city = area_of("city", receipt.address or "", receipt.text)
    if place not in known or place in receipt.text.lower() or not city or not city.isascii():
        return False
    return Levenshtein.distance(city.lower(), place) > 2


@cache
def _countries() -> dict[str, str]:
    named = {
        name.lower(): code
        for language in lexicon.LANGUAGES
        for code, name in Locale(language).territories.items()
        if code.isalpha() and code not in ("EU", "EZ", "UN")
    }
    return named | lexicon.pairs(lexicon.table("regions")["countries"])
