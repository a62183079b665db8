"""Finds the store's name."""

from __future__ import annotations

import math
import re
import statistics
from collections.abc import Sequence
from itertools import takewhile

from rapidfuzz import fuzz

from glimt.receipt.parsing import keywords
from glimt.receipt.parsing.address import REGISTRATION, SALE
from glimt.receipt.parsing.amounts import foreign_words, role_of, words_of
from glimt.receipt.parsing.layout import GAP, HEAD, Found, Row, Span

_EDGE = " *-=_~#:;,/|<>[]\"'·•"
_GREETING = re.compile(r"(?i)\W*(?:welcome to|thank(?:s| you) for \w+ (?:at|with)|owned by:?) ")
_AFTER_NAME = re.compile(r"(?i)\b(?:tel|phone)\b| ?# ?\d| {2}[\d(+]| /|\(?0\d{1,2}[-)]\d{3}|대표")
_EATERY = re.compile(r"\w (?:restaurant|cafe|grill|bistro|bakery|kitchen|diner|market)$")
_LEGAL_FORM = re.compile(r"(?i)\bs[dob]n\.? ?bhd\b\.?")


def find_store(
    rows: Sequence[Row], address: Found[str] | None, items: Row | None
) -> Found[str] | None:
    """The store's name: a labelled one, or else the likeliest row above the items."""
    for row in rows:
        label = re.search(keywords.STORE_LABEL, row.text.lower())
        name = _name_in(row, label.end()) if label else None
        if name and not re.search(r"\d{3}$|주소|신고|[세니]요", name.text):
            return Found(name.text, (name,), name.clarity)
    head = list(takewhile(lambda row: row is not items, rows[:HEAD]))
    ends = {span.row: span.start for span in address.spans} if address else {}
    names = [_name_in(row, 0, ends.get(row)) for row in head]
    names = [None if name is None or _is_other_matter(name.text) else name for name in names]
    address_at = next((index for index, row in enumerate(head) if row in ends), None)
    usual = statistics.median(row.height for row in rows)
    scores: dict[int, float] = {}
    for index, name in enumerate(names):
        if name:
            score = _looks(name, usual) - 0.5 * len(scores) - 0.05 * index
            score += any(REGISTRATION.search(row.text) for row in head[index : index + 2])
            score += 0.8 * any(_repeats(name, row) for row in rows[:200] if row is not name.row)
            score += 1.5 * bool(index and _GREETING.fullmatch(f"{head[index - 1].text} "))
            if address and address_at is not None:
                score -= 2 * (len(name.text) > 15 and name.text in address.value)
                score += -2.5 if index > address_at else 0.7 * (address_at - index <= 2)
            scores[index] = score
    if not scores:
        return None
    best = max(scores, key=scores.__getitem__)
    spans = _whole_name(names, best, usual)
    confidence = math.prod(span.clarity for span in spans) * (0.25 if scores[best] < -1 else 1)
    return Found(" ".join(span.text for span in spans), tuple(spans), confidence)


def _looks(name: Span, usual: float) -> float:
    """How much a row looks like a store's name: large, clear, and with a company's words."""
    text = name.text.lower()
    size = min(1.0, name.row.height / usual - 1)
    doubt = 1 - statistics.fmean(name.probabilities)
    company, trade = (bool(re.search(words, text)) for words in (keywords.COMPANY, keywords.TRADE))
    trade = trade and not _is_generic(text)
    slogan = not company and " " in text and bool(re.search(keywords.SLOGAN, text))
    odd = len(text.encode()) < 4 or bool(re.search(r"^\S*\d[a-z]+\d", text))
    hangul = bool(re.search("[가-힣]{2}", text))
    return 1.5 * size - 3 * doubt + 4 * company + 1.2 * trade + hangul - 1.5 * (slogan or odd)


def _is_generic(text: str) -> bool:
    """Whether words say only what kind of business this is, as "Bistro & Cafe" does."""
    rest = re.sub(rf"\(.*?\)|{keywords.TRADE}|{keywords.COMPANY}|\band\b", "", text)
    return text.isascii() and len(re.sub(r"\W", "", rest)) < 2


def _repeats(name: Span, row: Row) -> bool:
    letters, other = (re.sub(r"\W", "", text.lower()) for text in (name.text, row.text))
    return 4 <= len(letters) <= len(other) and fuzz.partial_ratio(letters, other) > 92


def _is_other_matter(text: str) -> bool:
    is_greeting = re.search(r"(?i)thank|welcome|manager|your|www|\.com", text)
    if _LEGAL_FORM.search(text) or (_EATERY.search(text.lower()) and not is_greeting):
        return False
    words = words_of(text)
    mended = " ".join(words)
    return bool(
        (role_of(words) not in (None, "rounding", "net") and not foreign_words(words))
        or len(re.findall(keywords.COLUMNS, mended)) > 1
        or re.search(keywords.NOT_A_NAME, f"{text.lower()} | {mended}")
        or re.match(keywords.AFTER_ADDRESS, text.lower().lstrip("( "))
        or SALE.search(text)
    )


def _name_in(row: Row, start: int, end: int | None = None) -> Span | None:
    """The part of a row that could be a name: no greeting before it, and no numbers after."""
    text = row.text[:end]
    if greeting := _GREETING.match(text):
        start = max(start, greeting.end())
    start += len(re.findall(r"^[ :]*(?:#\d+,? ?)?", text[start:])[0])
    stops = (pattern.search(text, start + 1) for pattern in (REGISTRATION, _AFTER_NAME))
    end = min((stop.start() for stop in stops if stop), default=len(text))
    if start and GAP in text[start + 2 : end]:  # another label follows
        end = text.index(GAP, start + 2)
    if form := _LEGAL_FORM.search(text, start, end):
        end = form.end()
    name = row.span(start, max(start, end)).trimmed(_EDGE)
    letters = len(re.findall("[A-Za-zÀ-ɏ가-힣]", name.text))
    return name if letters >= max(2, 0.45 * len(name.text.replace(" ", ""))) else None


def _whole_name(names: Sequence[Span | None], index: int, usual: float) -> list[Span]:
    """The row at `index`, with the neighbours onto which its name runs."""
    first = last = index
    while first and _runs_on(names[first - 1], names[first], usual):
        first -= 1
    while last + 1 < len(names) and _runs_on(names[last], names[last + 1], usual):
        last += 1
    return [name for name in names[first : last + 1] if name]


def _runs_on(upper: Span | None, lower: Span | None, usual: float) -> bool:
    if upper is None or lower is None:
        return False
    top, bottom = upper.text.lower(), lower.text.lower()
    if re.search(r"(?:&|\b(?:and|the|of|el|la|le|de)|\([^)]*)$", top) or bottom.startswith("&"):
        return True
    if re.search(r"\b(?:bhd|s/b|ltd|llc|inc)\b", top) or not bottom.isascii():
        return False
    form = re.search(keywords.COMPANY, bottom)
    if form and (_is_generic(bottom) or form.start() == 0):
        return True
    low, high = sorted((upper.row.height, lower.row.height))  # a logo, one large word to a row
    return low > 1.25 * usual and high < 1.3 * low and " " not in top + bottom
