"""Finds the signs and ISO codes of currencies in text."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache, lru_cache

from babel.core import get_global

from glimt.receipt.locales.country import described
from glimt.receipt.locales.words import phrases, split

#: Signs and codes that are also tax codes, units or words of labels. They count only at home.
_LOCAL = frozenset(("P", "R", "SR", "RO", "TL", "S/", "ALL", "TOP", "KGS", "STD", "SVC"))
#: And those that may be part of an item's name. They also count beside a total.
_AMBIGUOUS = _LOCAL.union(
    """
    BD DT DH LE FT Ft RS RP KR đ 元 AMD BAM BOB COP CUP GEL MAD MOP PEN RON RUB SOS TRY TMT SSP SRD
    SCR MRU LSL CDF BTN BSD BBD ANG AOA DOP PAB PHP YER WST
    """.split()  # noqa: SIM905
)
_NUMBER = re.compile(r"[.: ]*-?\.?\d++(?!:\d)")  # but no time of day, as after "Fr."
_NAMES = {
    "EURO": "EUR",
    "Euro": "EUR",
    "EUROS": "EUR",
    "Euros": "EUR",
    "euros": "EUR",
    "Eur": "EUR",
}


@dataclass(frozen=True)
class Mark:
    """A sign or code at `text[start:end]`, and the currencies that it may stand for."""

    start: int
    end: int
    codes: frozenset[str]


def find_marks(text: str, local: Collection[str | None] = ()) -> list[Mark]:
    """`local` are the currencies that the receipt's country may have."""
    marks = []
    for match in _matches(text):
        codes = frozenset(_meanings().get(match[0], ()))
        before, after = text[: match.start()], text[match.end() :]
        if match[0] in _AMBIGUOUS and (match[0] in _LOCAL or not _is_total(f"{before} {after}")):
            codes = frozenset(code for code in codes if code in local)
        is_code = match[0] in codes or match[0] in _NAMES
        beside_number = re.search(r"\d[-,.:]* {0,2}$", before) or _NUMBER.match(after)
        bracketed = before.endswith("(") and after.startswith(")")
        is_company = match[0] == "BHD" and re.search(r"(?i)\bs\w?[nd]\.? ?$", before)
        if (
            codes
            and (is_code or beside_number or bracketed or not match[0][0].isalpha())
            and not is_company
        ):
            marks.append(Mark(*match.span(), codes))
    return marks


@lru_cache(maxsize=1024)
def _matches(text: str) -> tuple[re.Match[str], ...]:
    """Several stages look for the marks of each row."""
    return tuple(_pattern().finditer(text))


@cache
def common_codes() -> frozenset[str]:
    """The currencies of the countries that have a file. A rarer code is often a misreading."""
    countries = described().values()
    today = filter(None, (each.currency() for each in countries))
    return frozenset(today).union(*(each.signs.values() for each in countries))


def _is_total(label: str) -> bool:
    return "".join(split(label)) in phrases("total") | phrases("payable")


@cache
def _meanings() -> dict[str, set[str]]:
    meanings = defaultdict(set)
    for currencies in get_global("territory_currencies").values():
        for code, _, end, is_tender in currencies:
            if is_tender and end is None:
                meanings[code].add(code)
    for each in described().values():
        for sign, code in each.signs.items():
            meanings[sign].add(code)
            meanings[code].add(code)
    for name, code in _NAMES.items():
        meanings[name].add(code)
    return meanings


@cache
def _pattern() -> re.Pattern[str]:
    """Letters make a sign only where no other letter touches them."""
    letter = "[A-Za-zÀ-ɏ]"
    signs = sorted((sign for sign in _meanings() if sign not in _meanings()[sign]), key=len)
    forms = [
        f"(?<!{letter})" * bool(re.match(letter, sign))
        + re.escape(sign)
        + f"(?!{letter})" * bool(re.match(letter, sign[-1]))
        for sign in reversed(signs)
    ]
    return re.compile("|".join([*forms, f"(?<!{letter})[A-Z]{{3}}(?!{letter})"]))
