"""Picks the city, district, state or postcode from an address whose shape leaves no doubt."""

from __future__ import annotations

import re

_ZIP, _CANADIAN = r"\d{5}(?:-\d{4})?", r"[A-Z]\d[A-Z] ?\d[A-Z]\d"
_BRITISH = r"[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}"
_NAME = r"[^\W\d](?:[^\W\d]|[ .'-]){1,30}?"
#: The end of an address in the United States or Canada, from the state on.
_STATE = (
    r"(?:[ ,]+([A-Z]{2})|, ?([A-Z][a-z]+(?: [A-Z][a-z]+)??))(?:,? (?:Canada|USA?))?[ ,.]+"
    rf"(?:{_ZIP}|{_CANADIAN})(?:,? (?:Canada|USA?))?$"
)
_ROAD = r"(?i:\b(?:street|ave|avenue|rd|road|blvd|boulevard|dr|drive|way|pkwy|lane|ln|hwy)\b\.?)"

_PATTERNS = {
    "state": (_STATE, r"^(?:\d{5},? ?)?([가-힣]{2,6}도) "),
    "district": (r" ([가-힣]{1,4}구) ",),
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
        r"[ ,]\d{5} ([^\W\d]+(?:[ -][^\W\d]+){0,2})\.?$",
    ),
}


def area_of(part: str, address: str, text: str) -> str | None:
    """`part` is a key of `_PATTERNS`. The `text` shows where the address's lines break."""
    if part == "city":
        tails = (address[-size:] for size in range(8, min(len(address), 60)))
        joined = f"\n{text}\n"
        for tail in tails:
            is_line = any(f"\n{line}\n" in joined for line in (tail, tail.rsplit(" ", 1)[0]))
            if is_line and (found := re.fullmatch(f"({_NAME}){_STATE}", tail)):
                return found[1]
    for pattern in _PATTERNS[part]:
        if found := re.search(pattern, address):
            return next(filter(None, found.groups()))
    return None
