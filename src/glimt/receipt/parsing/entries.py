"""Reads the rows as a ledger: each amount, with the label that stands before it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from glimt.receipt.locales.currencies import find_marks
from glimt.receipt.parsing.amounts import (
    Amount,
    Notation,
    find_amounts,
    foreign_words,
    role_of,
    words_of,
)
from glimt.receipt.parsing.layout import Row

#: The roles whose amount may be the total.
TOTALS = ("total", "due", "gross", "amount")

_TAX_TABLE = re.compile(
    r"\b(?:gst|tax|vat|sst) (?:summary|analysis|breakdown)|^summary$|\bsummary\b.*\btax\b"
    r"|^(?!.*\b(?:qty|item|price|total|incl\w*)\b)(?=.*\b(?:amount|amt|net|goods)\b)"
    r"(?=.*\b(?:code|rate)\b).*\b(?:tax|vat|gst)\b|\b(?:gst|vat)\b.*\b(?:amount|amt)\b.*\btax\b"
    r"|^(?:vat )?(?:rate )?net vat\b|\bvat net\b|^gst (?:rate )?amt\b"
)
_ADVICE = re.compile(r"suggest|(?:tip|gratuity) (?:guide|calc|example)|for your convenience", re.I)
_COUNTED = re.compile(r"(?i) ?(?:items?|pcs|개|건)")


@dataclass(frozen=True)
class Entry:
    """A label and the amounts after it. `index` is the row's."""

    index: int
    words: tuple[str, ...]
    role: str | None
    amounts: tuple[Amount, ...]
    in_tax_table: bool = False

    @property
    def amount(self) -> Amount:
        """The last amount, which is the one in the receipt's right-hand column."""
        return self.amounts[-1]

    @property
    def value(self) -> Decimal:
        """The last amount, without its sign."""
        return abs(self.amount.value)

    @property
    def foreign_words(self) -> int:
        """How many of the words are no part of any label."""
        return foreign_words(self.words)


def read_entries(rows: Sequence[Row], notation: Notation) -> list[Entry]:
    """Every labelled amount, from the top."""
    entries: list[Entry] = []
    table_until = advice_until = -1
    above: list[str] = []
    for index, row in enumerate(rows):
        found = _row_entries(index, row, notation)
        words = words_of(row.text)
        priced = any(not entry.amount.blurred for entry in found)
        if not priced and _TAX_TABLE.search(" ".join(words)):
            table_until = index + 6
        if _ADVICE.search(row.text):
            advice_until = index + 4
        for entry in found:
            if not words and len(above) < 5 and role_of(above) and len(entry.amounts) == 1:
                entry = replace(entry, words=tuple(above), role=role_of(above))
            if (
                entry.role == "rounding" and notation.decimals and entry.value > 1
            ):  # the sum, once rounded
                entry = replace(entry, role="due")
            if entry.role == "count" and "total" in entry.words and find_marks(row.text):
                entry = replace(entry, role="total")  # Total 2 items  EUR 21.95
            if not entry.words and re.search(r"\d ?[×@]", row.text[: entry.amount.span.start]):
                entry = replace(entry, role="note" if len(entry.amounts) == 1 else None)
            offered = "tip" in words and any(other.role == "total" for other in found)
            if "%" in row.text and (index <= advice_until or offered):
                entry = replace(entry, role="note")
            if entry.role in ("tender", "change", "due") and len(entry.amounts) == 1:
                table_until = min(table_until, index - ("tax" not in entry.words))
            entries.append(replace(entry, in_tax_table=index <= table_until))
        above = [] if found else words
    return entries


def _row_entries(index: int, row: Row, notation: Notation) -> list[Entry]:
    entries: list[Entry] = []
    start = 0
    for amount in find_amounts(row, notation):
        if _COUNTED.match(row.text, amount.span.end) and not notation.decimals:
            continue
        words = tuple(words_of(row.text[start : amount.span.start]))
        start = amount.span.end
        if entries and role_of(words) is None and len("".join(words)) < 4:
            entries[-1] = replace(entries[-1], amounts=(*entries[-1].amounts, amount))
        else:
            entries.append(Entry(index, words, role_of(words), (amount,)))
    return entries
