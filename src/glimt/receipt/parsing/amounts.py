"""The amounts of a receipt, each with the tagger's opinion of what it is."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

from babel.numbers import get_currency_precision

from glimt.receipt.locales import numbers
from glimt.receipt.locales import words as labels
from glimt.receipt.locales.currencies import Mark, find_marks
from glimt.receipt.locales.origin import Origin
from glimt.receipt.parsing.layout import Found, Row, Span
from glimt.receipt.tagging.roles import MONEY_ROLES, Role
from glimt.receipt.tagging.tagger import Tagged, Word

#: A row that says nothing but such a label keeps some chance of its role, whatever the tagger says.
_LABELS = {"total": Role.TOTAL, "payable": Role.TOTAL, "subtotal": Role.SUBTOTAL}
_LEAST_LABELLED, _LABEL_ODDS = 0.02, 8


@dataclass(frozen=True)
class Notation:
    """How a receipt prints money: its decimal places, and whether spaces group the thousands."""

    decimals: int
    spaced: bool = False

    def figures(self, row: Row) -> str:
        """The row's text, with an apostrophe for each space within a number."""
        text = numbers.plain(row.text)
        for start, end in numbers.group_spaces(text) if self.spaced else ():
            digit = (row.x(end + 2) - row.x(end)) / 2
            if end - start == 1 or row.x(end) - row.x(start - 1) < 2.6 * digit:  # else a column
                text = text[:start] + "'" * (end - start) + text[end:]
        return text


@dataclass(frozen=True, eq=False)
class Amount:
    """A sum of money and its place. A `blurred` one needs arithmetic to confirm it."""

    value: Decimal  # without its sign
    is_negative: bool
    span: Span
    line: int  # its row's place in the receipt
    roles: Sequence[float]
    blurred: bool
    mark: Mark | None  # of its currency

    def chance(self, *roles: Role) -> float:
        return sum(self.roles[role] for role in roles)

    @property
    def is_price(self) -> bool:
        return self.roles[Role.PRICE] > 0.5

    @property
    def clarity(self) -> float:
        return self.span.clarity * (0.5 if self.blurred else 1)

    def found(self, role: Role) -> Found[Decimal]:
        return Found(self.value, (self.span,), self.chance(role) * self.clarity)


def find_decimals(tagged: Tagged, origin: Origin) -> int:
    """The decimal places of the receipt's amounts."""
    rows = list(tagged.rows)
    sums = [row for row in rows if tagged.chance(row.span(), Role.TOTAL) > 0.2]
    named = [m.codes for row in (*sums, *rows) for m in find_marks(row.text, origin.currencies)]
    home = origin.currency()
    codes = named[0] if named and home not in named[0] else [home] if home else []
    places = {get_currency_precision(code) for code in codes}
    lines, totals = [row.text for row in rows], [row.text for row in sums]
    return numbers.find_decimals(lines, totals, places.pop() if len(places) == 1 else None)


def find_amounts(tagged: Tagged, notation: Notation, origin: Origin) -> list[Amount]:
    """From the top, and from the left."""
    amounts = []
    for line, (row, words) in enumerate(tagged.rows.items()):
        figures = [word for word in words if word.span.text[0].isdigit()]
        found = numbers.find_numbers(notation.figures(row), notation.decimals) if figures else []
        found = sorted([*found, *_unusual(figures, found, notation)], key=lambda each: each.start)
        marks = _marks(row, found, origin)
        for number, mark in zip(found, marks, strict=True):
            span = row.span(number.start, number.end)
            if own := [word.roles for word in figures if word.span.overlaps(span)]:
                roles = max(own, key=lambda roles: sum(roles[role] for role in MONEY_ROLES))
                roles = _with_label(roles, row) if number is found[-1] else roles
                signed = abs(number.value), number.value < 0
                amounts.append(Amount(*signed, span, line, roles, number.blurred, mark))
    return amounts


def _with_label(roles: Sequence[float], row: Row) -> Sequence[float]:
    label = "".join(labels.split(row.text))
    for meaning, role in _LABELS.items():
        if label in labels.phrases(meaning):
            odds = [
                *roles[:role],
                (roles[role] + _LEAST_LABELLED) * _LABEL_ODDS,
                *roles[role + 1 :],
            ]
            return [each / sum(odds) for each in odds]
    return roles


def _unusual(
    figures: Sequence[Word], found: Sequence[numbers.Number], notation: Notation
) -> Iterator[numbers.Number]:
    """What the tagger takes for money, though it is not written as the rest: 12 or 12.5."""
    for word in figures:
        span, text = word.span, word.span.text.replace(",", ".")
        is_new = not any(each.start < span.end and span.start < each.end for each in found)
        is_money = sum(word.roles[role] for role in MONEY_ROLES) > 0.5
        if is_new and is_money and re.fullmatch(r"\d{1,7}(?:\.\d\d?)?", text):
            value = Decimal(text).quantize(Decimal(1).scaleb(-notation.decimals))
            yield numbers.Number(value, span.start, span.end, blurred="." not in text)


def _marks(row: Row, found: Sequence[numbers.Number], origin: Origin) -> Iterator[Mark | None]:
    """A row puts all its marks before their amounts, or all after them."""
    marks = find_marks(row.text, origin.currencies) if found else []
    ends = [0, *(each.end for each in found), len(row.text)]
    lead = bool(marks) and marks[0].start < found[0].end
    if marks and not lead:  # a count may stand before the first amount
        before, after = row.text[: marks[0].start].rstrip(), row.text[marks[0].end :].lstrip()
        lead = not before[-1].isdigit() and after[:1].isdigit()
    for index in range(len(found)):
        start, end = ends[index : index + 2] if lead else ends[index + 1 : index + 3]
        near = [mark for mark in marks if start <= mark.start < end]
        yield near[-1 if lead else 0] if near else None
