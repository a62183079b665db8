"""Divides a receipt into its items and its totals, in the way that adds up best."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from babel.numbers import get_currency_precision

from glimt.receipt.locales import numbers
from glimt.receipt.locales.origin import Origin
from glimt.receipt.parsing import keywords
from glimt.receipt.parsing.amounts import Notation, role_of, words_of
from glimt.receipt.parsing.currency import in_own_currency, marks_of
from glimt.receipt.parsing.entries import TOTALS, Entry, read_entries
from glimt.receipt.parsing.items import Table, read_table
from glimt.receipt.parsing.layout import GAP, Row
from glimt.receipt.parsing.origin import is_korean
from glimt.receipt.parsing.totals import ZERO, Totals, find_totals

_AMONG_ITEMS = (None, "note", "carried", "discount", "rounding", "change", "inclusive")


@dataclass(frozen=True)
class Body:
    """One way of reading the items and the totals."""

    rows: list[Row]
    entries: list[Entry]
    table: Table
    totals: Totals

    @property
    def balanced(self) -> bool:
        """Whether the items come to one of the sums under them."""
        return bool(self.table.sums & self.totals.targets)


def read_body(rows: list[Row], origin: Origin) -> Body:
    """The best reading. Only the sums tell "1 299.00" from one thing at 299.00."""
    close = Notation(_decimals(rows, origin))
    spaced = replace(close, spaced=True)
    ways = [(close, close)]
    if any(spaced.figures(row) != close.figures(row) for row in rows):
        ways = [(spaced, spaced), (spaced, close), (close, close)]

    def read(rows: list[Row], in_sums: Notation, in_items: Notation) -> Body:
        return _divide(rows, in_own_currency(read_entries(rows, in_sums), rows, origin), in_items)

    bodies = []
    for way in ways:
        whole = read(rows, *way)
        for carried in _page_sums(whole.entries, rows):
            running = read([row for at, row in enumerate(rows) if at not in carried], *way)
            bodies += [running] if running.balanced else []
        bodies.append(whole)
    return max(bodies, key=lambda body: (body.balanced and body.totals.adds_up, body.balanced))


def _decimals(rows: Sequence[Row], origin: Origin) -> int:
    sums = [row for row in rows if role_of(words_of(row.text)) in TOTALS]
    named = [mark.codes for row in (*sums, *rows) for mark in marks_of(row, origin)]
    home = origin.currency()
    codes = named[0] if named and home not in named[0] else [home] if home else []
    places = {get_currency_precision(code) for code in codes}
    lines, totals = [row.text for row in rows], [row.text for row in sums]
    return numbers.find_decimals(lines, totals, places.pop() if len(places) == 1 else None)


def _page_sums(entries: Sequence[Entry], rows: Sequence[Row]) -> list[set[int]]:
    """The sets of rows that may only carry a sum from page to page, whatever they are called."""
    sums = [entry for entry in entries if entry.role in (*TOTALS, "subtotal")]
    last = max((rows[entry.index].page for entry in sums), default=0)
    feet = {entry.index: entry.value for entry in sums if rows[entry.index].page < last}
    openers = {rows[entry.index].page: entry for entry in reversed(entries)}.values()
    heads = {e.index for e in openers if e.value in feet.values() and e.index > min(feet)}
    return [set(feet), *([heads.union(feet)] if heads else [])] if feet else []


def _divide(rows: list[Row], entries: list[Entry], notation: Notation) -> Body:
    """Try each label that might end the items, as an item may be called "Total Care"."""
    korean = is_korean(rows)
    start, headed = _start_of_items(rows, entries, bool(notation.decimals))
    labels = [e for e in entries if e.index >= start and e.role not in _AMONG_ITEMS]
    last = next((entry.index for entry in labels if not entry.foreign_words), len(rows))
    labels += [e for e in entries if e.index > start and not e.words and len(e.amounts) == 1]
    earlier = sorted({entry.index for entry in labels if entry.index < last})
    above = [entry for entry in entries if entry.index < start and entry.role in ("due", "total")]
    bodies = []
    for end in [*earlier[-6:], last]:
        table = read_table(rows[start:end], notation, headed)
        below = [entry for entry in entries if entry.index >= end]
        bodies.append(Body(rows, entries, table, find_totals(above + below, table.sums, korean)))
    best = max(bodies[::-1], key=lambda body: (body.balanced, body.totals.support))
    return best if best.balanced else _without_tail(best)


def _without_tail(body: Body) -> Body:
    """Drop last rows that only repeat the sum of the others, under a label that is not known."""
    items = body.table.items
    for count in range(len(items) - 1, max(0, len(items) - 5), -1):
        shorter = replace(body, table=replace(body.table, items=items[:count]))
        tail = [found.value.total for found in items[count:]]
        repeats = {tail[0], sum(tail[:2], ZERO), sum(tail, ZERO)}
        if shorter.balanced and shorter.table.sums & repeats:
            return shorter
    return body


def _start_of_items(rows: Sequence[Row], entries: Sequence[Entry], cents: bool) -> tuple[int, bool]:
    """The first row of the items, and whether column titles stand above it."""
    priced = [e.index for e in entries if e.role != "note" and _looks_priced(e, cents)]
    first = priced[0] if priced else len(rows)
    for index in reversed(range(min(first + 4, len(rows)))):
        row = rows[index]
        mended = " ".join(" ".join(words_of(cell.line.text)) for cell in row.cells)
        joined = re.sub("(?<=[가-힣]) +", "", row.text.lower())
        titles = max(len(re.findall(keywords.COLUMNS, text)) for text in (mended, joined))
        if titles >= 2 + (index > first) and not re.search(r"\d", row.text):
            return index + 1, True
    return max(0, first - 2), False


def _looks_priced(entry: Entry, cents: bool) -> bool:
    span = entry.amount.span
    before, after = span.row.text[: span.start], span.row.text[span.end :]
    if entry.amount.blurred or len(re.findall(r"\w", after)) > 3:
        return False
    if cents or re.search(r"\d[,.]\d", span.text):
        return True
    is_round = entry.value >= 100 and entry.value % 10 == 0
    return is_round and before.endswith(GAP) and ":" not in before
