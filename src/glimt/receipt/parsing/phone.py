"""Finds the store's phone number among fax, business, card and receipt numbers."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from glimt.receipt.parsing import keywords
from glimt.receipt.parsing.layout import HEAD, Found, Row, Span

_DIGITS = re.compile(
    r"(?<![\d*])(?<!\d[./:-])(?<!\b[A-SU-Z])(?:\+ ?)?\(?\+?\d{1,4}"
    r"(?:(?:\) ?-? ?| ?[-–] ?|(?:(?<=\b\d{3})|(?<=\b0\d{3}))/|[ .\\]| ?\(0\) ?)?\d{2,4}){1,4}"
    r"(?![:*%]\d|\d)"
)
_SHAPES = re.compile(
    r"(?:1[- ])?\(?\d{3}(?:\) ?-? ?|[-. /\\])\d{3} ?[-. ] ?\d{4}"  # North America
    r"|1[- ]?[38]00[- ]\d{2,3}[- ]\d{4}|1[568]\d\d-\d{4}"  # free and national numbers
    r"|\(?0\d{1,4}(?:\) ?| ?- ?| )\d{3,4} ?[- ]? ?\d{3,4}|0[1-9]\d{2,3} ?\d{5,6}"  # a trunk zero
    r"|\+.{9,}|60\d-\d{3,4} ?\d{4}"  # with the country
)
_ALONE = re.compile(r"[1-9]\d{2,3}[-.]\d{4}")  # a local number, if nothing else is on its row
_OTHER_NUMBER = re.compile(r"\d{3}-\d\d-\d{5}|20\d\d-\d\d-\d\d")  # a Korean business's, or a date


def find_phone(rows: Sequence[Row]) -> Found[str] | None:
    """The store's number: labelled or shaped as one, the higher up the better."""
    scored = [
        (weight + 2 * (index < HEAD) - 0.01 * min(index, 30), span)
        for index, row in enumerate(rows)
        for weight, span in phones_in(row)
    ]
    if not scored:
        return None
    _, span = max(scored, key=lambda pair: pair[0])
    return Found(re.sub(r"\D", "", span.text), (span,), span.clarity)


def phones_in(row: Row) -> Iterator[tuple[float, Span]]:
    """Each phone number of a row, with how much speaks for it."""
    start = 0
    for match in _DIGITS.finditer(row.text):
        digits = re.sub(r"\D", "", match[0])
        if not 7 <= len(digits) <= 13 or len(set(digits)) == 1 or _OTHER_NUMBER.match(match[0]):
            continue
        before = row.text[max(start, match.start() - 24) : match.start()].lower()
        start = match.end()
        *labels, nearest = re.split(keywords.PHONE_LABEL, before)
        labelled = bool(labels) and len(nearest) < 14
        numbered = re.search("# ?$", nearest) and not labelled
        if numbered or re.search(keywords.NOT_A_PHONE, re.sub("^ ?[/&]? ?fax", "", nearest)):
            continue
        shaped = bool(_SHAPES.fullmatch(match[0]) or _ALONE.fullmatch(row.text))
        if (labelled or shaped) and not re.search(keywords.HELPLINE, row.text):
            yield 1.5 * labelled + shaped, row.span(*match.span())
