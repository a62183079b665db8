"""Rows of text become a `Receipt`."""

from __future__ import annotations

import re
from decimal import Decimal
from typing import Any

from glimt.receipt.parsing import keywords
from glimt.receipt.parsing.address import find_address
from glimt.receipt.parsing.body import Body, read_body
from glimt.receipt.parsing.currency import find_currency
from glimt.receipt.parsing.dates import Order, find_date, find_time
from glimt.receipt.parsing.layout import Found, Row
from glimt.receipt.parsing.origin import find_date_order, is_korean, sellers_origin
from glimt.receipt.parsing.phone import find_phone
from glimt.receipt.parsing.signs import signed
from glimt.receipt.parsing.store import find_store
from glimt.receipt.parsing.totals import ZERO
from glimt.receipt.record import FIELDS, Receipt

#: Below this confidence a value is left out. A name with a letter wrong is still of use.
SURE_ENOUGH = dict.fromkeys(FIELDS, 0.5) | {"store": 0.3, "address": 0.3}


def parse(rows: list[Row], date_order: str | None = None) -> Receipt:
    """The record of one receipt, from the rows of all its pages."""
    origin = sellers_origin(rows)
    body = read_body(rows, origin)
    text = "\n".join(row.text for row in rows)
    found: dict[str, Found[Any] | None] = {**signed(body.totals.values, body.entries, body.rows)}
    found["address"], found["phone"] = find_address(rows, is_korean(rows)), find_phone(rows)
    total = found.get("total")
    currency = find_currency(rows, body.entries, total, origin)
    order = find_date_order(rows, origin, currency.value if currency else None)
    languages = [language for each in origin.likely() for language in each.languages]
    date, other_date = find_date(
        rows, Order(date_order, "given") if date_order else order, languages
    )
    # The date's order follows from the currency, and a country's currency from the date.
    found["currency"] = (
        find_currency(rows, body.entries, total, origin, date.value) if date else currency
    )
    if not (date or body.table.items or any(found.values())):
        problem = "The text is not that of a receipt." if rows else "No text was found."
        return Receipt(text=text, warnings=(problem,))
    first_item = body.table.items[0].spans[0].row if body.table.items and body.balanced else None
    found["store"] = find_store(rows, found["address"], first_item)
    found["date"], found["time"] = date, find_time(rows, date.spans[0] if date else None)
    found["discount"], found["payment"] = (
        _discount(body, is_refund=bool(total and total.value < 0)),
        _payment(body),
    )
    warnings = _arithmetic(body)
    if date and other_date:
        warnings.append(f"The date may be {date.value} or {other_date}; a date order settles it.")
    kept = {}
    for name in FIELDS:
        value = found.get(name)
        if value and value.confidence >= SURE_ENOUGH[name]:
            kept[name] = value
        elif value:
            warnings.append(f'The {name} was left out as unsure; it may be "{value.value}".')
    items = {f"items.{row}": item for row, item in enumerate(body.table.items)}
    return Receipt(
        **{name: value.value for name, value in kept.items()},
        items=tuple(item.value for item in items.values()),
        text=text,
        evidence={name: value.evidence() for name, value in (kept | items).items()},
        warnings=tuple(warnings),
    )


def _discount(body: Body, is_refund: bool) -> Found[Decimal] | None:
    """The discount under the items or, failing that, the sum of those among them."""
    among = body.table.discounts
    printed = (entry.amount for entry in body.entries if entry.role == "discount" and entry.value)
    under = [amount.found() for amount in printed if amount not in among and not amount.blurred]
    if under:
        return max(under, key=lambda found: found.value)
    if not among or is_refund:  # there, a row with a minus is a thing returned
        return None
    total = sum((abs(amount.value) for amount in among), ZERO)
    confidence = min(amount.found().confidence for amount in among)
    return Found(total, tuple(amount.span for amount in among), confidence)


def _payment(body: Body) -> Found[str] | None:
    """How it was paid, by the rows that tender an amount, or by a short row under the total."""
    total = body.totals.values.get("total")
    after = body.rows[body.rows.index(total.spans[0].row) :] if total else []
    tenders = [e.amount.span.row for e in body.entries if e.role == "tender" and e.value]
    short = [row for row in after[:14] if len(row.text.split()) <= 5]
    for rows, confidence in (([row for row in tenders if row in after], 0.9), (short, 0.6)):
        for name, pattern in keywords.PAYMENTS.items():
            for row in rows:
                if match := re.search(pattern, row.text.lower()):
                    return Found(name, (row.span(*match.span()),), confidence)
    return None


def _arithmetic(body: Body) -> list[str]:
    warnings = []
    if "total" not in body.totals.values:
        warnings.append("No total was found.")
    elif body.table.items and not body.balanced:
        reached = max(body.table.sums)
        warnings.append(f"The items add up to {reached}, which matches no sum on the receipt.")
    if not body.totals.adds_up:
        warnings.append("The subtotal, tax and other charges do not add up to the total.")
    return warnings
