"""Picks the street, its name and number, and the mall from an address."""

from __future__ import annotations

import re
from collections.abc import Callable

from glimt.receipt.operations import recompute
from glimt.receipt.questions.areas import ROAD, TOWN_FIRST, area_in, first_of, lines_of, top_of
from glimt.receipt.record import Receipt

_MALL = re.compile(
    r"(?i)(?<!\bs)ma[l1]{2}\b|\b(?:shopping|plaza|galleria|complex|kompleks)\b"
    r"|centr[oe] comm?ercial|\w cent(?:re|er)$"
    r"|백화점|아울렛|[가-힣]{2}(?:몰|타워|빌딩|플라자|프라자)"
)
_HOUSE = r"\d+(?:-\d+)? ?[A-Za-z]?\b"
_NUMBER_FIRST = re.compile(rf"{_HOUSE},? ([^\d,]+)")
#: A street with its number after it, as most of Europe and South America write it.
_NAME_FIRST = re.compile(rf"([^\W\d]\D{{3,}}?(?:\d+\. \D+?)?)[ ,]*(?:n[°ºo]\.? ?)?({_HOUSE})?")
#: Those that a word for a road marks: Korean, English and Malay.
_MARKED = (
    r"(\S+[로길] ?\d[\d-]*)(?![\d번길가])",
    rf"^((?:\d+ )?\d+,? .+? {ROAD}(?: [NSEW]{{1,2}}\b)?)",
    r"(?i)^((?:no\b|lot\b|\w?-?\d).{0,20}?(?:jalan|jln|lorong)\b[^,]*)",
)


def _street(receipt: Receipt) -> str | None:
    """The road with its number."""
    return first_of(_MARKED, receipt.address or "") or _opening(receipt)


def _opening(receipt: Receipt) -> str | None:
    """What stands before the town, if it has the shape of a street."""
    address, postcode = receipt.address or "", area_in(receipt, "postcode")
    head = address.partition(postcode)[0] if postcode else address
    if receipt.country in TOWN_FIRST:
        head = re.split(r" - |, (?!\d)", next(iter(lines_of(receipt)), ""))[0]
    head = head.strip(" ,/-")
    is_street = _NUMBER_FIRST.fullmatch(head) or _NAME_FIRST.fullmatch(head)
    needs_no_number = postcode and "," not in head and receipt.country not in TOWN_FIRST
    return head if is_street and (needs_no_number or re.search(r"\d", head)) else None


def _name_first(receipt: Receipt) -> re.Match[str] | None:
    is_marked = first_of(_MARKED, receipt.address or "") or receipt.country in ("KR", "MY")
    return None if is_marked else _NAME_FIRST.fullmatch(_opening(receipt) or "")


def _road_name(receipt: Receipt) -> str | None:
    found = _name_first(receipt)
    return found[1] if found else recompute("road_name", receipt.address or "")


def _street_no(receipt: Receipt) -> str | None:
    found, postcode = _name_first(receipt), area_in(receipt, "postcode")
    address = receipt.address or ""
    if postcode:  # its last figures are no house's
        address = "".join(address.rsplit(postcode, 1)).strip(" ,()")
    return found[2] if found else recompute("street_no", address)


def _mall(receipt: Receipt) -> str | None:
    """The one part of the address, or of the lines at the top, that is named as a mall is."""
    for lines in (lines_of(receipt) or [receipt.address or ""], top_of(receipt)):
        parts = (part.strip(" .") for line in lines for part in re.split("[,()]|  ", line))
        names = (name for part in parts for name in re.split("(?<=[가-힣]) | (?=[가-힣])", part))
        found = {
            name
            for name in names
            if _MALL.search(name) and not re.search(r"\b\d|:", name)
            if name not in (receipt.store or "")
        }
        if len(found) == 1:
            return found.pop()
    return None


PARTS: dict[str, Callable[[Receipt], str | None]] = {
    "street": _street,
    "road_name": _road_name,
    "street_no": _street_no,
    "mall": _mall,
}
