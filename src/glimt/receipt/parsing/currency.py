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
from glimt.receipt.parsing.entries import TOTALS, Entry
from glimt.receipt.parsing.layout import Found, Row, Span

Codes = frozenset[str]

_WHOLE = ("KRW", "JPY")  # never printed with decimals


def marks_of(row: Row, origin: Origin) -> list[Mark]:
    """The currency signs and codes of a row."""
    return find_marks(row.text, origin.local_currencies)


def in_own_currency(entries: Sequence[Entry], rows: Sequence[Row], origin: Origin) -> list[Entry]:
    """The entries without a card's or a tourist's second currency. Amounts get their `mark`."""
    entries = _marked(entries, origin)
    totals = [amount for entry in entries if entry.role in TOTALS for amount in entry.amounts]
    if not totals:
        return entries
    amounts = [amount for entry in entries for amount in entry.amounts]
    earlier = amounts[: amounts.index(totals[0])]
    converted = any(words.mentions(row.text, "rate") for row in rows)
    own = _own_codes(earlier, totals, origin.currency(), converted)
    if own is None or not any(not total.mark or total.mark.codes & own for total in totals):
        return entries
    foreign = {a.value for a in amounts if a.mark and not a.mark.codes & own}
    foreign -= {a.value for a in (totals[0], *amounts) if a.mark and a.mark.codes & own}
    foreign -= {totals[0].value} if not totals[0].mark else set()
    kept = (
        replace(entry, amounts=tuple(a for a in entry.amounts if a.value not in foreign))
        if entry.role in (*TOTALS, "tender", "tax") and entry.amounts[0] not in earlier
        else entry
        for entry in entries
    )
    return [entry for entry in kept if entry.amounts]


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


def _marked(entries: Sequence[Entry], origin: Origin) -> list[Entry]:
    """A row puts all its marks before their amounts, or all after them."""
    by_row: dict[Row, list[Amount]] = {}
    for entry in entries:
        by_row.setdefault(entry.amount.span.row, []).extend(entry.amounts)
    found: dict[Amount, Amount] = {}
    for row, amounts in by_row.items():
        marks, ends = marks_of(row, origin), [0, *(a.span.end for a in amounts), len(row.text)]
        lead = bool(marks) and marks[0].start < amounts[0].span.end
        for index, amount in enumerate(amounts):
            start, end = ends[index : index + 2] if lead else ends[index + 1 : index + 3]
            near = [mark for mark in marks if start <= mark.start < end]
            found[amount] = replace(amount, mark=near[-1 if lead else 0] if near else None)
    return [replace(e, amounts=tuple(found[amount] for amount in e.amounts)) for e in entries]


def find_currency(
    rows: Sequence[Row],
    entries: Sequence[Entry],
    total: Found[Decimal] | None,
    origin: Origin,
    day: datetime.date | None = None,
) -> Found[str] | None:
    """The ISO code: printed with the total or with most amounts, or else that of the country."""
    votes: Counter[Codes] = Counter()
    places: dict[Codes, Span] = {}
    for amount in (amount for entry in entries for amount in entry.amounts):
        if amount.mark:
            is_total = total is not None and abs(amount.value) == abs(total.value)
            votes[amount.mark.codes] += 1 + 2 * is_total
            places.setdefault(amount.mark.codes, _span(amount.span.row, amount.mark))
    home, codes = origin.currency(day), max(votes, key=votes.__getitem__, default=frozenset())
    if votes[codes] < 2 and home not in codes and (home or not codes & common_codes()):
        codes = frozenset()  # a lone mark may be a misreading
    titles = {
        mark.codes: _span(row, mark)
        for row in reversed(rows)
        for mark in marks_of(row, origin)
        if len(mark.codes) == 1 and mark.codes not in votes and mark.codes <= common_codes()
    }
    if not codes:
        if home and total and (home not in _WHOLE or total.value.same_quantum(1)):
            return Found(home, total.spans, 0.9)
        if len(titles) != 1 or home:
            return None
        (codes, span), *_ = titles.items()
        return Found(min(codes), (span,), 0.7)
    narrower = [each for each in (codes, *votes, *titles) if len(each) == 1 and each <= codes]
    code = min(narrower[0]) if narrower else origin.currency(day, among=codes)
    return Found(code, (places[codes],), 0.9) if code else None


def _span(row: Row, mark: Mark) -> Span:
    return row.span(mark.start, mark.end)
