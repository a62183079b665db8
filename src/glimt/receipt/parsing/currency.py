"""Finds the currency of the sale, and sets aside amounts that are printed in a second one."""

from __future__ import annotations

import datetime
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from glimt.receipt.locales import words
from glimt.receipt.locales.currencies import Mark, common_codes, find_marks
from glimt.receipt.locales.origin import Origin
from glimt.receipt.parsing.amounts import Amount
from glimt.receipt.parsing.layout import Found, Row, Span
from glimt.receipt.tagging.roles import Role

Codes = frozenset[str]

_WHOLE = ("KRW", "JPY")  # never printed with decimals


def in_own_currency(amounts: list[Amount], rows: Sequence[Row], origin: Origin) -> list[Amount]:
    """Without those in a card's or a tourist's second currency."""
    totals = [each for each in amounts if _may_be_total(each)]
    if not totals:
        return amounts
    earlier, later = amounts[: amounts.index(totals[0])], amounts[amounts.index(totals[0]) :]
    converted = any(words.mentions(row.text, "rate") for row in rows)
    own = _own_codes(earlier, totals, origin.currency(), converted)
    if own is None or not any(not total.mark or total.mark.codes & own for total in totals):
        return amounts
    foreign = {a.value for a in amounts if a.mark and not a.mark.codes & own}
    foreign -= {a.value for a in amounts if a.mark and a.mark.codes & own}
    foreign -= {totals[0].value} if not totals[0].mark else set()
    kept = [each for each in later if each.value not in foreign]
    left = [each for each in totals if each in kept]
    if left and all(
        each.chance(Role.TOTAL) < 0.5 for each in left
    ):  # the tagger took the other one
        likeliest = max(totals, key=lambda each: each.chance(Role.TOTAL))
        kept[kept.index(left[0])] = replace(left[0], roles=likeliest.roles)
    return [*earlier, *kept]


def _may_be_total(amount: Amount) -> bool:
    is_labelled = bool(amount.mark) and words.mentions(amount.span.row.text, "total")
    return amount.chance(Role.TOTAL) > 0.1 or (is_labelled and not amount.is_price)


def _own_codes(
    earlier: Sequence[Amount], totals: Sequence[Amount], home: str | None, converted: bool
) -> Codes | None:
    """The goods' currency, else the country's money if a total is, else the first total's.

    An empty set is a currency that is not named. None means that there is no sign of a second one.
    """
    priced = Counter(amount.mark.codes for amount in earlier if amount.mark)
    named = [total.mark.codes for total in totals if total.mark]
    if priced and any(codes & max(priced, key=priced.__getitem__) for codes in named):
        return max(priced, key=priced.__getitem__)
    if home and any(home in codes for codes in named):
        return frozenset([home])
    if same := [t.mark.codes for t in totals if t.mark and t.value == totals[0].value]:
        return same[0]
    return frozenset([home] if home else []) if converted or (home and named) else None


def find_currency(
    rows: Sequence[Row],
    amounts: Sequence[Amount],
    total: Found[Decimal] | None,
    origin: Origin,
    day: datetime.date | None = None,
) -> Found[str] | None:
    """The ISO code: printed with the total or with most amounts, or else that of the country."""
    votes: Counter[Codes] = Counter()
    places: dict[Codes, Span] = {}
    for amount in amounts:
        if amount.mark:
            is_total = total is not None and amount.value == abs(total.value)
            votes[amount.mark.codes] += 1 + 2 * is_total
            places.setdefault(amount.mark.codes, _span(amount.span.row, amount.mark))
    home, codes = origin.currency(day), max(votes, key=votes.__getitem__, default=frozenset())
    if votes[codes] < 2 and home not in codes and (home or not codes & common_codes()):
        codes = frozenset()  # a lone mark may be a misreading
    others = (each for each in amounts if each.mark and total and each.value != abs(total.value))
    converted = {each.span.row for each in others if home in codes}  # as in "USD $9.20" in Canada
    titles = {
        mark.codes: _span(row, mark)
        for row in reversed(rows)
        if row not in converted
        for mark in find_marks(row.text, origin.currencies)
        if len(mark.codes) == 1 and mark.codes not in votes and mark.codes <= common_codes()
    }
    if not codes:
        prices = (each.found(Role.PRICE) for each in amounts if each.is_price)
        money = total or next(prices, None)
        if home and money and (home not in _WHOLE or money.value.same_quantum(1)):
            return Found(home, money.spans, 0.9)
        if len(titles) != 1 or home:
            return None
        (codes, span), *_ = titles.items()
        return Found(min(codes), (span,), 0.7)
    narrower = [each for each in (codes, *votes, *titles) if len(each) == 1 and each <= codes]
    code = min(narrower[0]) if narrower else origin.currency(day, among=codes)
    return Found(code, (places[codes],), 0.9) if code else None


def _span(row: Row, mark: Mark) -> Span:
    return row.span(mark.start, mark.end)
