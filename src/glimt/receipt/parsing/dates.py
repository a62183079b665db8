"""Finds the date and time of the sale."""

from __future__ import annotations

import datetime
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from glimt.receipt.parsing import keywords
from glimt.receipt.parsing.layout import Found, Row, Span

ORDERS = ("dmy", "mdy", "ymd")

_DAY = r"(?P<d>\d\d?)(?:st|nd|rd|th)?"
_MONTH = f"(?P<m>{'|'.join(keywords.MONTHS)})"
_YEAR = r"(?P<y>(?:19|20)\d\d|\d\d(?![\d:]|[.,']\d|, \d{4}))"
#: Forms that leave no doubt about the order, each with how much less it says than a plain date.
_FIXED = [
    (re.compile(pattern, re.IGNORECASE), discount)
    for pattern, discount in (
        (r"(?<!\d)(?P<y>(?:19|20)\d\d) ?[-/.년] {0,2}(?P<m>\d\d?) ?[-/.월] {0,2}(?P<d>\d\d?)", 0),
        (r"(?<!\d)(?P<y>\d\d) ?년 ?(?P<m>\d\d?) ?월 ?(?P<d>\d\d?)", 0),
        (rf"(?<!\d)(?<!\d[:.,]){_DAY}[-/., ]{{0,2}}{_MONTH}[-/.,' ]{{0,3}}{_YEAR}", 0),
        (rf"(?<![a-z]){_MONTH}[-/. ]{{0,2}}{_DAY}[-/.,'’:\" ]{{1,3}}{_YEAR}", 0),
        (r"(?<![\d*])(?P<y>20[0-3]\d)(?P<m>[01]\d)(?P<d>[0-3]\d)(?=(?:\d{6})?(?!\d))", 0.9),
    )
]
_LOOSE = [
    (re.compile(pattern), discount)
    for pattern, discount in (
        (r"(?<![\d/])(?<!\d[.-])(\d\d?) ?[-/.] ?(\d\d?) ?[-/.] ?((?:19|20)\d\d)", 0),
        (
            r"(?<![\d/])(?<!\d[.-])(\d\d?)(?:/(?=\d+/)|-(?=\d+-)|\.(?=\d+\.))(\d\d?).(\d\d)"
            r"(?=\d\d:|(?![\d/]|[.-]\d))",
            0.3,
        ),
        (r"(?<![\w/.-])([0-3]\d)[/ ]?([0-3]\d)[/7]?(20[0-3]\d)(?![\w/.-])", 0.8),  # strokes lost
    )
]
_TIME = re.compile(
    r"(?i)(?:(오전|오후) ?)?(?<!\d)(?<!\d:)([012]?\d) ?[:시] ?([0-5]\d)"
    r"(?: ?: ?([0-5]\d))?(?!\d)(?: ?([ap])\.?m?\b)?"
)
_YEARS = range(1990, 2070)


class Order(NamedTuple):
    """The order of day, month and year that a receipt is taken to use."""

    name: str
    basis: str  # "given" by the user, shown by the "country", or a "guess"


class _Candidate(NamedTuple):
    span: Span
    readings: dict[str, datetime.date]  # by order; one under "" if the form leaves no doubt
    score: float


def find_date(
    rows: Sequence[Row], order: Order
) -> tuple[Found[datetime.date] | None, datetime.date | None]:
    """The date of the sale, and the other date that it may mean if nothing settles the order."""
    above = ["", *(row.text for row in rows)]
    candidates = [c for row, text in zip(rows, above, strict=False) for c in _candidates(row, text)]
    repeats = Counter(date for c in candidates for date in set(c.readings.values()))

    def merit(candidate: _Candidate) -> float:
        repeated = any(repeats[date] > 1 for date in candidate.readings.values())
        return candidate.score + 0.7 * repeated

    best = max(candidates, key=merit, default=None)
    if best is None or best.score < 0:
        return None, None
    date, other = _settle(best.readings, candidates, order)
    confidence = best.span.clarity * (0.7 if other or best.score < 0.5 else 1)
    if repeats[date] > 1 and not other:
        confidence = 1 - (1 - confidence) / 3
    return Found(date, (best.span,), confidence), other


def _settle(
    readings: dict[str, datetime.date], candidates: Sequence[_Candidate], order: Order
) -> tuple[datetime.date, datetime.date | None]:
    """Choose by the user's word, the same date spelt out, the country, or the other dates."""
    if order.basis == "given" and order.name in readings:
        return readings[order.name], None
    certain = [pair for c in candidates if len(c.readings) == 1 for pair in c.readings.items()]
    if spelt_out := [date for _, date in certain if date in readings.values()]:
        return spelt_out[0], None
    clues = [order.name] * (order.basis == "country") + [name for name, _ in certain]
    if settled := [readings[name] for name in clues if name in readings]:
        return settled[0], None
    dates = [readings[name] for name in (order.name, *ORDERS[:2]) if name in readings]
    first, *others = dict.fromkeys(dates or readings.values())
    return first, next(iter(others), None)


def find_time(rows: Sequence[Row], date: Span | None) -> Found[str] | None:
    """The time nearest to the date, on the 24-hour clock."""
    at = rows.index(date.row) if date else 0
    for index in sorted(range(len(rows)), key=lambda index: abs(index - at)):
        row = rows[index]
        matches = list(_TIME.finditer(row.text))
        opening = len(matches) > 1 or re.search(keywords.OPENING_HOURS, row.text.lower())
        if not matches or (opening and not (date and index == at)):
            continue
        korean, hours, minutes, seconds, english = matches[0].groups()
        hour, half = int(hours), (korean or english or "").lower()
        near = date is not None and abs(index - at) <= 2
        if hour > 23 or not (near or seconds or half or re.search("(?i)time|시간", row.text)):
            continue
        if half and 1 <= hour <= 12:
            hour = hour % 12 + 12 * (half in ("p", "오후"))
        span = row.span(*matches[0].span())
        clock = ":".join(filter(None, (f"{hour:02}", minutes, seconds)))
        return Found(clock, (span,), span.clarity)
    return None


def _candidates(row: Row, above: str) -> Iterator[_Candidate]:
    end = 0
    for match, forms, discount in sorted(_matches(row.text), key=lambda found: found[0].start()):
        readings = {order: date for order, parts in forms.items() if (date := _date(*parts))}
        if not readings or match.start() < end:
            continue
        timed = bool(_TIME.search(row.text))
        label = row.text[end : match.start()] or ("" if timed or re.search(r"\d", above) else above)
        end = match.end()
        context = f"{label} {re.sub('[^가-힣]', '', row.text[end : end + 8])}".lower()
        score = 1 + timed + bool(re.search(keywords.DATE_LABEL, context)) - discount
        score -= 4 * bool(re.search(keywords.DEADLINE, context))
        yield _Candidate(row.span(*match.span()), readings, score)


def _matches(text: str) -> Iterator[tuple[re.Match[str], dict[str, Sequence[str]], float]]:
    """Each thing shaped as a date, with its year, month and day under every order it may have."""
    for pattern, discount in _FIXED:
        for match in pattern.finditer(text):
            yield match, {"": match.group("y", "m", "d")}, discount
    for pattern, discount in _LOOSE:
        for match in pattern.finditer(text):
            first, second, third = match.groups()
            forms: dict[str, Sequence[str]] = {
                "dmy": (third, second, first),
                "mdy": (third, first, second),
            }
            if len(first) == len(third) == 2:
                forms["ymd"] = (first, second, third)
            yield match, forms, discount


def _date(year: str, month: str, day: str) -> datetime.date | None:
    full = int(year) if len(year) > 2 else int(year) + (1900 if int(year) >= 90 else 2000)
    named = (n for n, names in enumerate(keywords.MONTHS, 1) if re.fullmatch(names, month, re.I))
    try:
        date = datetime.date(full, next(named, None) or int(month), int(day))
    except ValueError:
        return None
    return date if full in _YEARS else None
