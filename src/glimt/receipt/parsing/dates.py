"""Finds the date and time of the sale."""

from __future__ import annotations

import datetime
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from glimt.receipt.locales import words
from glimt.receipt.parsing.hints import ORDERS
from glimt.receipt.parsing.layout import GAP, Found, Row, Span
from glimt.receipt.tagging.roles import Role
from glimt.receipt.tagging.tagger import Tagged

_DAY = r"(?P<d>\d\d?)(?:st|nd|rd|th|er)?"
_MONTH = r"(?P<m>[^\W\d_]{3,12}|0[ck]t|n0v|ju1)"
_YEAR = r"(?P<y>(?:19|20)\d\d|\d\d(?![\d:]|[.,']\d|, \d{4}))"
_THEN_YEAR = rf"(?: del?)?[-/.,' ]{{0,3}}{_YEAR}"
#: Forms that leave no doubt about the order, each with how much less it says than a plain date.
_FIXED = [
    (re.compile(pattern, re.IGNORECASE), discount)
    for pattern, discount in (
        (
            r"(?<!\d)(?P<y>(?:19|20)\d\d) ?[-/.년年] *(?P<m>\d\d?) ?[-/.월月] *(?P<d>\d\d?)",
            0,
        ),
        (
            r"(?<![\d./-])(?P<y>1[01]\d|12[0-5]) ?[/年] ?(?P<m>[01]?\d) ?[/月] ?(?P<d>[0-3]?\d)\b",
            0.3,
        ),
        (r"(?<![\d./-])(?P<d>\d\d?)[-/.](?P<m>\d\d?)[-/.](?P<y>25[4-9]\d)(?!\d)", 0),
        (r"(?P<y>令和 ?\d\d?) ?年 ?(?P<m>\d\d?) ?月 ?(?P<d>\d\d?)", 0),
        (r"(?<!\d)(?P<y>\d\d) ?년 ?(?P<m>\d\d?) ?월 ?(?P<d>\d\d?)", 0),
        (rf"(?<![\d#])(?<!\d[:.,]){_DAY}(?: de)?[-/., ]{{0,2}}{_MONTH}{_THEN_YEAR}", 0),
        (rf"(?<![a-z]){_MONTH}[-/. ]{{0,2}}{_DAY}[-/.,'’:\" ]{{1,3}}{_YEAR}", 0),
        (rf"(?<![a-z]){_MONTH} +{_DAY} +\d\d:\d\d(?::\d\d)? +(?P<y>20\d\d)\b", 0),
        (r"(?<![\d*])(?P<y>20[0-3]\d)(?P<m>[01]\d)(?P<d>[0-3]\d)(?=(?:\d{6})?(?!\d))", 0.9),
    )
]
_LOOSE = [
    (re.compile(pattern), discount)
    for pattern, discount in (
        (r"(?<![\d/])(?<!\d[.-])(\d\d?) ?[-/.] ?(\d\d?) ?[-/.] ?((?:19|20)\d(?:\d| \d\b))", 0),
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
#: Whose names of months are tried after English, if the country is not known.
_COMMON_LANGUAGES = ("de", "fr", "es", "it", "nl", "ms")
_TYPED_LANGUAGES = ("en", *_COMMON_LANGUAGES, "pt", "sv", "da", "nb", "pl")


class Order(NamedTuple):
    """The order of day, month and year that a receipt is taken to use."""

    name: str
    basis: str  # "given" by the user, shown by the "country", or a "guess"


class _Candidate(NamedTuple):
    span: Span
    readings: dict[str, datetime.date]  # by order; one under "" if the form leaves no doubt
    score: float


def find_date(
    tagged: Tagged, order: Order, languages: Sequence[str]
) -> tuple[Found[datetime.date] | None, datetime.date | None]:
    """The date of the sale, and the other date that it may mean if nothing settles the order."""
    rows = list(tagged.rows)
    above = ["", *(row.text for row in rows)]
    languages = ("en", *(languages or _COMMON_LANGUAGES))
    candidates = [
        c for row, text in zip(rows, above, strict=False) for c in _candidates(row, text, languages)
    ] or list(_tagged_candidates(tagged))
    repeats = Counter(date for c in candidates for date in set(c.readings.values()))

    def merit(candidate: _Candidate) -> float:
        repeated = any(repeats[date] > 1 for date in candidate.readings.values())
        return candidate.score + 0.7 * repeated + 2 * tagged.chance(candidate.span, Role.DATE)

    best = max(candidates, key=merit, default=None)
    if best is None or best.score < 0:
        return None, None
    date, other = _settle(best.readings, candidates, order)
    own = [c for c in candidates if date in c.readings.values()]
    rivals = [c for c in candidates if date not in c.readings.values() and c.score >= 0]
    clarity = 1 - math.prod(1 - c.span.clarity for c in own)
    chance, rival = (
        max((tagged.chance(c.span, Role.DATE) for c in each), default=0) for each in (own, rivals)
    )
    is_doubted = other or best.score < 0.5 or date.year > _latest_year()
    confidence = clarity * (1 + chance) / (2 + rival) * (0.6 if is_doubted else 1)
    return Found(date, (best.span,), confidence, {"untagged": 1 - chance}), other


def _latest_year() -> int:
    return datetime.date.today().year + 1


def _settle(
    readings: dict[str, datetime.date], candidates: Sequence[_Candidate], order: Order
) -> tuple[datetime.date, datetime.date | None]:
    """Choose by the user's word, the same date spelt out, the country, or the other dates."""
    if order.basis == "given" and order.name in readings:
        return readings[order.name], None
    latest = _latest_year()  # 18/08/31 is no sale of 2031
    readings = {name: date for name, date in readings.items() if date.year <= latest} or readings
    certain = [pair for c in candidates if len(c.readings) == 1 for pair in c.readings.items()]
    if spelt_out := [date for _, date in certain if date in readings.values()]:
        return spelt_out[0], None
    clues = [order.name] * (order.basis == "country") + [name for name, _ in certain]
    if settled := [readings[name] for name in clues if name in readings]:
        return settled[0], None
    dates = [readings[name] for name in (order.name, *ORDERS[:2]) if name in readings]
    first, *others = dict.fromkeys(dates or readings.values())
    return first, next(iter(others), None)


def find_time(tagged: Tagged, date: Span | None) -> Found[str] | None:
    """The likeliest time, the nearer to the date the better, on the 24-hour clock."""
    rows, times = list(tagged.rows), []
    at = rows.index(date.row) if date else 0
    for index, row in enumerate(rows):
        for match in _TIME.finditer(row.text):
            span = row.span(*match.span())
            chance = max(tagged.chance(span, Role.TIME), 0.9 * bool(date and index == at))
            if chance > 0.3 and (clock := _clock(match)):
                merit = chance - 0.2 * min(abs(index - at), 3)
                times.append((merit, Found(clock, (span,), span.clarity)))
    return max(times, key=lambda pair: pair[0])[1] if times else None


def typed_time(text: str) -> str | None:
    """A time as a person or a spreadsheet writes it, on the 24-hour clock."""
    match = _TIME.fullmatch(text.strip().removesuffix("."))
    return _clock(match) if match else None


def typed_date(text: str) -> dict[str, datetime.date]:
    """What such a date may mean, by order; under "" if its form leaves no doubt."""
    for match, forms, _ in _matches(text):
        readings = {n: day for n, ymd in forms.items() if (day := _date(ymd, _TYPED_LANGUAGES))}
        if readings and not re.search(r"\d", text[: match.start()] + text[match.end() :][:1]):
            return readings
    return {}


def _clock(match: re.Match[str]) -> str | None:
    korean, hours, minutes, seconds, english = match.groups()
    hour, half = int(hours), (korean or english or "").lower()
    if half and 1 <= hour <= 12:
        hour = hour % 12 + 12 * (half in ("p", "오후"))
    return ":".join(filter(None, (f"{hour:02}", minutes, seconds))) if hour < 24 else None


def _candidates(row: Row, above: str, languages: Sequence[str]) -> Iterator[_Candidate]:
    dated: list[tuple[re.Match[str], dict[str, datetime.date], float]] = []
    for match, forms, discount in sorted(_matches(row.text), key=lambda found: found[0].start()):
        readings = {name: date for name, ymd in forms.items() if (date := _date(ymd, languages))}
        if readings and (not dated or match.start() >= dated[-1][0].end()):
            dated.append((match, readings, discount))
    timed, end = bool(_TIME.search(row.text)), 0
    for match, readings, discount in dated:
        label, end = row.text[end : match.start()].rstrip(" :").rpartition(GAP)[2], match.end()
        after = row.text[end:].partition(GAP)[0] if match is dated[-1][0] and not timed else ""
        after = after if not label.strip() or not after.isascii() else ""  # as in 04-13까지
        if not timed and len(words.split(label)) < 3 and _runs_on(above, label):
            label = f"{above} {label}"
        score = 1 + timed + words.mentions(label, "date") - discount
        score -= 4 * (_is_deadline(label, timed) or _is_deadline(after, timed))
        yield _Candidate(row.span(*match.span()), readings, score)


def _tagged_candidates(tagged: Tagged) -> Iterator[_Candidate]:
    """What the tagger takes for a date, though its strokes were lost or a space crept in."""
    for row, found in tagged.rows.items():
        if not (own := [word.span for word in found if word.roles[Role.DATE] > 0.7]):
            continue
        span = row.span(own[0].start, own[-1].end)
        for text in (span.text.replace(" ", ""), span.text.replace(" ", "/")):
            for match, forms, _ in _matches(text):
                readings = {name: day for name, ymd in forms.items() if (day := _date(ymd, ()))}
                if readings and match[0] == text:
                    yield _Candidate(span, readings, 0.5)


def _runs_on(above: str, label: str) -> bool:
    """Whether the row above leads up to this one, and is no title or complete statement."""
    is_title = "".join(words.split(above)) in words.phrases("refund")
    complete = re.search(r"\d[./-]\d|\d,\d\d|[.!*]$", above)
    return not (is_title or complete or words.mentions(label, "date"))


def _is_deadline(text: str, timed: bool) -> bool:
    """A date with its time of day, on a return's own receipt, is that of the return."""
    if timed and "".join(w for w in words.split(text) if w != "date") in words.phrases("refund"):
        return False
    text = re.sub(r"(?i)\btill\W*(?:no\W*)?\d", "", text)  # the till's number
    return words.mentions(text, "deadline") or bool(re.search(r"(?i)\bby:? *$", text))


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


def _date(parts: Sequence[str], languages: Sequence[str]) -> datetime.date | None:
    year, month, day = parts
    full = _year(year)
    name = month.replace("0", "o").replace("1", "l")
    number = int(month) if month.isdecimal() else words.month_number(name, languages)
    try:
        date = datetime.date(full, number or 0, int(day))
    except ValueError:
        return None
    return date if full in _YEARS else None


def _year(printed: str) -> int:
    """Japan counts from its emperor's accession, Taiwan from 1912 and Thailand from the Buddha."""
    year = int(printed.removeprefix("令和").replace(" ", ""))
    if printed.startswith("令和"):
        return year + 2018
    if len(printed) == 2:
        return year + (1900 if year >= 90 else 2000)
    return year + (1911 if len(printed) == 3 else -543 if year > 2500 else 0)


def printed_dates(row: Row) -> Iterator[tuple[Span, set[datetime.date]]]:
    """Each date of a row, with the days that it may mean in any order or common language."""
    for candidate in _candidates(row, "", ("en", *_COMMON_LANGUAGES)):
        yield candidate.span, set(candidate.readings.values())
