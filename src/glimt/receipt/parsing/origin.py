"""What a receipt's rows show of its seller's country, and of the order in which it writes dates."""

from __future__ import annotations

import re
from collections.abc import Sequence

from glimt.receipt.locales import words
from glimt.receipt.locales.country import described
from glimt.receipt.locales.origin import Origin, find_origin
from glimt.receipt.parsing.dates import Order
from glimt.receipt.parsing.hints import Hints
from glimt.receipt.parsing.layout import Cell, Row

_BUYER_ROWS = 6
_DAY_FIRST = re.compile(r"(?i)\b(?:jalan|vat|iva|mwst|tva)\b|\d,\d\d\b")
_AMERICAN = re.compile(r"(?i)\$|\btax\b|\btip\b|\bserver\b")


def without_buyer(rows: Sequence[Row]) -> list[Row]:
    """Less what stands under "Bill to" and its like."""
    kept = []
    titles: list[tuple[int, Cell]] = []
    for index, row in enumerate(rows):
        titles = [(at, cell) for at, cell in titles if index - at <= _BUYER_ROWS]
        titles += [(index, cell) for cell in row.cells if words.mentions(cell.line.text, "buyer")]
        cells = [
            cell
            for cell in row.cells
            if not any(abs(cell.left - title.left) < row.height for _, title in titles)
        ]
        if cells:
            kept.append(row if cells == row.cells else Row(cells, row.page))
    return kept


def sellers_origin(sellers: Sequence[Row], hints: Hints) -> Origin:
    """Of the rows that `without_buyer` leaves."""
    return find_origin([row.text for row in sellers]).given(hints.country, hints.currency)


def find_date_order(rows: Sequence[Row], origin: Origin, currency: str | None) -> Order:
    """The order that dates are written in where the receipt comes from."""
    countries = (origin.likely([currency]) if currency else []) or origin.likely()
    countries = countries or [each for each in described().values() if each.currency() == currency]
    orders = {"dmy" if currency == "EUR" and len(countries) > 3 else c.order for c in countries}
    if len(orders) == 1:
        order = orders.pop()
        return Order("mdy", "guess") if order == "mixed" else Order(order, "country")
    text = "\n".join(row.text for row in rows)
    if _DAY_FIRST.search(text):
        return Order("dmy", "country")
    return Order("mdy" if _AMERICAN.search(text) and "gst" not in text.lower() else "dmy", "guess")
