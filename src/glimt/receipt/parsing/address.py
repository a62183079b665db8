"""Finds the store's address."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence

from glimt.receipt.parsing import keywords
from glimt.receipt.parsing.layout import GAP, HEAD, Found, Row, Span
from glimt.receipt.parsing.phone import phones_in

#: A company's number, which stands beside its name.
REGISTRATION = re.compile(
    r"(?i)\(? ?(?:co\.? ?(?:reg\.? ?)?no\.?:? ?)?\b[a-z]{0,2} ?\d{5,}[ -]{0,3}[a-z]\b ?\)?"
    r"|\(\d{5,}|\d{3}-\d\d-\d{5}|\b\d{9,}"
)
#: A date, a time or a price, none of which is part of a name or an address.
SALE = re.compile(r"(?<![\w#-])\d\d?([/.-])\d\d?\1(?:20)?\d\d\b(?![,-])|\d:\d\d|\d\.\d\d$")

_POSTCODE = re.compile(
    r"(?<![\d#A-Z-])\d{5}(?:\b(?!-[A-Z])|(?=[A-Za-z]{3}))"
    r"|(?i:singapore) ?\(?\d{6}"
    r"|\b[A-Z]{1,2}\d[A-Z\d]? ?\d[A-Z]{2}\b|\b[A-Z]\d[A-Z] ?\d[A-Z]\d\b"  # Britain, Canada
    rf"|(?:, ?|[a-z] )(?:{keywords.US_STATES})\b|(?:{keywords.US_STATES})\d{{5}}\b"
    r"|\b(?:NSW|VIC|QLD|SA|WA|TAS|ACT),? \d{4}\b|\bC[Oo]\. [A-Z]"  # Australia, Ireland
    r"|^\d{4} [A-Z]{2} [A-Z]"  # the Netherlands
)
_KOREAN = re.compile(
    rf"{keywords.PROVINCES_KO} ?[가-힣]{{1,5}}[시군구](?![가-힣]*점)"
    r"|[가-힣]{1,6}[시군구] ?[가-힣\d]{1,9}[구읍면동로길] ?(?:\d|[가-힣]+[로길동리] ?\d)"
    r"|[가-힣\d]{2,9}[로길] ?\d+(?![\d,.]\d|\d|원|일|개)"
)
_KOREAN_TAIL = re.compile(
    r"[\dA-Z] ?[층호동](?!출)|^\(\w+\)$|[동리가]\)|^\d{1,4}(?:-\d+)?$|빌딩|타워|번지|^[층호]\b"
)


def find_address(rows: Sequence[Row], korean: bool) -> Found[str] | None:
    """The address, as printed, with its lines joined."""
    spans = _korean_address(rows) if korean else []
    spans = spans or _latin_address(rows[: HEAD + 4], 1.5) or _latin_address(rows[-HEAD:], 3.1)
    if not spans:
        return None
    text = spans[0].text
    for span in spans[1:]:
        # Korean tills wrap at the paper's edge, even inside a number.
        inside = korean and text[-1].isdigit() and span.text[0].isdigit()
        text += span.text if inside else f" {span.text}"
    return Found(text, tuple(spans), math.prod(span.clarity for span in spans))


def _before_other_matter(row: Row, start: int = 0) -> Span:
    """The row up to any phone number, tax number or the like."""
    stop = re.compile(keywords.AFTER_ADDRESS).search(row.text.lower(), start)
    ends = [span.start for _, span in phones_in(row) if span.start >= start]
    end = min([*ends, stop.start() if stop else len(row.text)])
    return row.span(start, end).trimmed(" *=_~:;/|-]" + "(" * (end < len(row.text)))


def _latin_address(rows: Sequence[Row], least: float) -> list[Span]:
    """The first run of rows that weighs at least so much, unless a later one weighs far more."""
    spans = list(map(_possible_line, rows))
    best: list[Span] = []
    index = 0
    while index < len(spans):
        block = _block(spans[index : index + 6], is_top=index == 0)
        weight = sum(_weight(span.text) for span in block) - 0.02 * index
        if weight > least and any(_weight(span.text) >= 1 for span in block):
            best, least = block, weight + 2
        index += max(1, len(block))
    return best


def _possible_line(row: Row) -> Span | None:
    label = re.match(keywords.ADDRESS_LABEL, row.text.lower())
    span = _before_other_matter(row, label.end() if label else 0)
    text = span.text
    if (
        REGISTRATION.fullmatch(text)
        or SALE.search(text)
        or re.search(r"(?i)\bbhd\b|s/b|\d{7}", text)
    ):
        return None
    return span if len(text) > 2 and re.search(r"[A-Za-z]{2}|\d{5},?$", text) else None


def _block(spans: Sequence[Span | None], is_top: bool) -> list[Span]:
    """The address that starts with the first of these rows, if one does."""
    block: list[Span] = []
    for span in spans:
        if span is None or not (block or _starts_address(span.text, is_top)):
            break
        ended = any(_has_postcode(part.text) for part in block) and block[-1].text[-1] != ","
        if ended and not re.search(rf"{keywords.REGION}|^\d{{5}}$", span.text.lower()):
            break
        block.append(span)
        if span.end < len(span.row.text) - 3:
            break
    while len(block) > 1 and not (_weight(block[-1].text) or block[-1].text.isdigit()):
        is_town = re.fullmatch(r"[A-Za-z ,.'-]{3,24}", block[-1].text)
        if is_town and (len(block) == 2 or block[-2].text.endswith(",")):
            break
        block.pop()
    return block


def _has_postcode(text: str) -> bool:
    """Five digits are a house number if they stand first in a row that names a street."""
    start = 5 if re.search(keywords.ROAD, text.lower()) and re.match(r"\d{5} ", text) else 0
    return bool(_POSTCODE.search(text, start) and re.search("[A-Za-z]{2}", text))


def _weight(text: str) -> float:
    """How much a row looks like part of an address."""
    street = bool(re.search(keywords.STREET, text.lower())) * (1 + any(map(str.isdigit, text)))
    region = bool(re.search(keywords.REGION, text.lower()))
    numbered = bool(re.match(r"\d{1,5}[A-Za-z]?,? +[A-Za-z]", text))
    listed = bool(re.match(r"\d[\w&/ -]{0,9}, ?\w.*[,/]", text))
    return street + 1.2 * listed + 2 * _has_postcode(text) + 0.5 * region + 0.7 * numbered


def _starts_address(text: str, is_top: bool) -> bool:
    """The top row needs more, as stores are called "Station Road Cafe" or "7 Eleven"."""
    if not any(map(str.isdigit, text)):
        is_trade = re.search(keywords.TRADE, text.lower())
        return not is_top and not is_trade and _weight(text) >= 1
    unit = re.match(r"(?i)(?:no|lot|pt|[a-z]{0,2}[- ]?\d+[a-z]?[-,&])", text)
    return _weight(text) >= (2 if is_top else 0.7) or bool(unit and "," in text)


def _korean_address(rows: Sequence[Row]) -> list[Span]:
    starts = [(*found, index) for index, row in enumerate(rows) if (found := _korean_start(row))]
    if not starts:
        return []
    weight, start, index = max(starts, key=lambda s: (s[0] + (s[2] < HEAD), -s[2]))
    first = _before_other_matter(rows[index], start).trimmed(" ,")
    if len(first.text) < 5 or weight + (index < HEAD) < 2:
        return []
    if index + 1 < len(rows) and first.end >= len(rows[index].text) - 2:
        rest = _before_other_matter(rows[index + 1]).trimmed(" ,")
        unclosed = first.text.count("(") > first.text.count(")")
        if (
            rest.text
            and (unclosed or _KOREAN_TAIL.search(rest.text))
            and not SALE.search(rest.text)
        ):
            return [first, rest]
    return [first]


def _korean_start(row: Row) -> tuple[float, int] | None:
    """How much speaks for an address in this row, and where it starts."""
    label = re.search(keywords.ADDRESS_LABEL, row.text.lower())
    match = _KOREAN.search(row.text)
    if label:
        return 2 + bool(match), label.end()
    if match is None:
        letters = "".join(row.text.split())
        is_spaced = row.text.count(" ") > 0.6 * len(letters)
        return (1, 0) if is_spaced and _KOREAN.search(letters) else None
    # A short word before the match is a misread province, or a city; a long one is the store.
    before = row.text[: match.start()].rpartition(GAP)[2]
    is_place = len(before) <= 3 or re.fullmatch(r"(?:\S{1,6}[시도군구] ?)+", before)
    return 1 + 0.5 * (len(match[0].split()) > 1), match.start() - len(before) * bool(is_place)
