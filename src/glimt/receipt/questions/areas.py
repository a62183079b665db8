"""Picks the city, state and other parts from an address whose shape leaves no doubt."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cache

from babel import Locale
from rapidfuzz.distance import Levenshtein

from glimt.receipt.locales.country import country, described
from glimt.receipt.locales.words import fold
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
ROAD = r"(?i:\b(?:street|ave|avenue|rd|road|blvd|boulevard|dr|drive|way|pkwy|lane|ln|hwy)\b\.?)"
#: Postcodes that only their country tells from other numbers.
_POSTCODES = {
    "AT AU BE CH DK HU NO NZ PH SI ZA": r"(?<=[ ,-])[1-9]\d{3}(?= [^\W\d]|\W*$)",
    "BR": r"\d\d\.?\d{3}-\d{3}|(?<=CEP[ :])\d{8}",
    "CN IN SG RO": r"(?<!\d)[1-9]\d\d ?\d{3}",
    "CZ GR SE SK": r"(?<=[ ,-])\d{3} ?\d\d(?= [^\W\d])",
    "JP": r"\d{3}-\d{4}",
    "NL": r"[1-9]\d{3} ?[A-Z]{2}",
    "PL": r"\d\d-\d{3}",
    "PT": r"\d{4}-\d{3}",
}
#: Where a town stands before its postcode, and not after.
TOWN_FIRST = ("AU", "BR", "CA", "GB", "ID", "IN", "NZ", "US", "ZA")
_TOWN = r"[^\W\d]{2,}(?:[ '-][^\W\d]+){0,3}"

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
        r"(?i)\b(?:(\d+)(?:st|nd|rd|th) fl(?:oo)?r|(?:floor|level|lvl|piso) (\w?\d\w?))\b",
        r"(?i)\b((?:lower )?ground|gr?nd|first|second|third) fl(?:oo)?r\b",
    ),
    "suite": (
        r"(\d[\d-]*호)",
        r"(?i)\b(?:suite|ste|unit|shop|loja)\.? #?(\w?\d[\w-]*)\b(?! ?[&+])",
    ),
    "postcode": (
        rf"\b({_CANADIAN}|{_BRITISH})\b",
        rf"[^\W\d][ ,.]+({_ZIP})$",
        r"(?<=[ ,-])(?<!No )(\d{5})[ ,.]+[^\W\d]",
        r"^\(?(\d{5})\)?,? ?[가-힣]",
    ),
    "city": (
        r"^(?:\d{5},? ?)?(?:[가-힣]+ )?([가-힣]{2,6}시) ",
        "^(서울|부산|대구|인천|광주|대전|울산|세종) ",
        rf"(?:{ROAD},?|\d,|,) ({_NAME}){_STATE}",
    ),
}


def area_in(receipt: Receipt, part: str) -> str | None:
    """`part` is a key of `_PATTERNS`."""
    address = receipt.address or ""
    if part == "city":
        return (
            _on_its_line(receipt)
            or first_of(_PATTERNS[part], address)
            or _before_its_state(receipt)
            or _after_its_postcode(receipt)
            or _well_known(receipt)
        )
    if part == "state":
        return first_of(_PATTERNS[part], address) or _listed_state(receipt)
    own = [rf"({each})\b" for key, each in _POSTCODES.items() if receipt.country in key.split()]
    return first_of([*own, *_PATTERNS[part]] if part == "postcode" else _PATTERNS[part], address)


def first_of(patterns: Iterable[str], address: str) -> str | None:
    """What the first pattern to fit captures."""
    found = next(filter(None, (re.search(pattern, address) for pattern in patterns)), None)
    return found and next(filter(None, found.groups()))


def lines_of(receipt: Receipt) -> list[str]:
    """The address's, as they are printed."""
    lines = (line.strip(" ,.-") for line in receipt.text.splitlines())
    return [line for line in lines if len(line) > 4 and line in (receipt.address or "")]


def top_of(receipt: Receipt) -> list[str]:
    """The lines where an address that was not read may be."""
    return receipt.text.splitlines()[:10]


def _on_its_line(receipt: Receipt) -> str | None:
    """A North American town, where the text shows that a line begins with it."""
    address = receipt.address or ""
    if not address:
        found = (re.match(rf"({_NAME}), [A-Z]{{2}} \w\d{{4}}$", line) for line in top_of(receipt))
        return next((each[1] for each in found if each), None)
    tails = (address[address.rindex(line) :] for line in lines_of(receipt))
    found = (re.fullmatch(f"({_NAME}){_STATE}", tail) for tail in tails)
    return next((each[1] for each in found if each), None)


def _before_its_state(receipt: Receipt) -> str | None:
    """Or before its postcode, where no state is given."""
    end = area_in(receipt, "state") or area_in(receipt, "postcode")
    if not end or receipt.country not in TOWN_FIRST:
        return None
    end = re.escape(end)
    in_the_address = rf"(?:[,-]|{ROAD}) ({_TOWN})[ ,/-]+{end}\b(?!.*\b{end}\b)"
    on_its_line = (first_of([rf"^({_TOWN})[ ,-]+{end}"], line) for line in lines_of(receipt)[1:])
    town = first_of([in_the_address], receipt.address or "") or next(filter(None, on_its_line), "")
    return re.sub(r"(?i)\W*\bcep$", "", town) or None


def _after_its_postcode(receipt: Receipt) -> str | None:
    """Without the state or the country that may follow it."""
    postcode = area_in(receipt, "postcode")
    if not postcode or receipt.country in TOWN_FIRST:
        return None
    after = (receipt.address or "").rpartition(postcode)[2]
    town = first_of([rf"^[ ,.]+({_TOWN})\b(?!\.?:)"], after) or ""
    outer = "|".join(map(re.escape, _outer_names(receipt)))
    return re.sub(rf"(?i)^(?:{outer})$| (?:{outer})\b.*", "", town) or None


def _well_known(receipt: Receipt) -> str | None:
    """The one place of its country's file that is a part of the address by itself."""
    places = country(receipt.country).places if receipt.country else ()
    towns = set(map(fold, places)) - set(map(fold, _outer_names(receipt)))
    parts = re.split(r" ?[,/] ?| - ", (receipt.address or "").rstrip("."))
    named = {part for part in (*parts[1:], *lines_of(receipt)[1:]) if fold(part) in towns}
    return named.pop() if len(named) == 1 else None


def _outer_names(receipt: Receipt) -> list[str]:
    return list(filter(None, (area_in(receipt, "state"), *_own_names(receipt))))


def _own_names(receipt: Receipt) -> list[str]:
    """Of its country, in English and in that country's languages."""
    own = country(receipt.country or "US")
    return [Locale.parse(each).territories.get(own.code, "") for each in ("en", *own.languages)]


def _listed_state(receipt: Receipt) -> str | None:
    """One of `words/regions.toml`, with nothing after it but a postcode and the country."""
    regions = lexicon.pairs(lexicon.table("regions").get(receipt.country or "", ""))
    names = "|".join(map(re.escape, {*regions, *regions.values()}))
    own = "|".join(_own_names(receipt))
    after = rf"\W*(?:cep\W*)?(?:[\d .-]{{4,10}}|{_CANADIAN})?\W*(?:{own})?\W*$"
    found = re.search(rf"(?i)(?<=[ ,/-])({names})\b{after}", receipt.address or "")
    return found[1] if found and regions else None


def is_located(receipt: Receipt, place: str) -> bool:
    """An address need not name its town, so a "no" needs another town, state or country."""
    inner, _, outer = place.partition(" in ")
    if outer:
        return is_located(receipt, outer) and is_located(receipt, inner)
    address = receipt.address or ""
    regions = lexicon.pairs(lexicon.table("regions").get(receipt.country or "", ""))
    called = {name.lower(): key for key in regions for name in (key, regions[key])}
    own = area_in(receipt, "state") or address.partition(" ")[0]
    own = next((key for key in regions if not key.isascii() and own.startswith(key)), own)
    if place in called and own.lower() in called:
        is_also_the_town = re.search(rf"(?i)\b{re.escape(place)},? {own}\b", address)
        return called[place] == called[own.lower()] or bool(is_also_the_town)
    if re.search(rf"\b{re.escape(place)}(?![a-z])", address.lower()):
        return True
    if place not in called and receipt.country and (code := _countries().get(place)):
        return code == receipt.country
    if place not in called and _is_another_city(receipt, place):
        return False
    raise Unanswered(f'The address does not name "{place}".')


def _is_another_city(receipt: Receipt, place: str) -> bool:
    """Whether it is a well-known one, and the address has one that is not it, even misread."""
    known = (each.lower() for country in ("US", "CA") for each in described()[country].places)
    city = area_in(receipt, "city")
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
