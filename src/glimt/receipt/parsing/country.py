"""What a receipt shows of its country: the currency, and the order in which dates are written."""

from __future__ import annotations

import re
from collections.abc import Sequence
from decimal import Decimal

from glimt.receipt.parsing import keywords
from glimt.receipt.parsing.dates import Order
from glimt.receipt.parsing.layout import Found, Row

_US_ADDRESS = re.compile(
    rf"\b(?:{keywords.US_STATES})[ ,.]*\d{{5}}\b|[a-z], ?(?:{keywords.US_STATES})\b"
)
_US_PHONE = re.compile(r"(?<![\d-])\(?[2-9]\d\d(?:\) ?-?|[-.])\d{3}[-.]\d{4}\b")
_DAY_FIRST = re.compile(
    rf"(?i){keywords.REGION}|\b(?:jalan|vat|iva|mwst|tva)\b|\d,\d\d\b"
    r"|\b[a-z]{1,2}\d\d? \d[a-z]{2}\b"  # a British postcode
)


def is_korean(rows: Sequence[Row]) -> bool:
    """Whether the receipt has Korean words."""
    return any(re.search("[가-힣] *[가-힣]", row.text) for row in rows)


def find_currency(rows: Sequence[Row], total: Found[Decimal] | None) -> Found[str] | None:
    """The ISO code: printed, or implied by a Korean receipt or an American address."""
    if total and is_korean(rows) and total.value.same_quantum(1):
        return Found("KRW", total.spans, 0.95)
    if total and any(_US_ADDRESS.search(row.text) for row in rows[:20]):
        return Found("USD", total.spans, 0.9)
    for code, pattern in keywords.CURRENCIES.items():
        for row in rows:
            if match := re.search(pattern, row.text.lower()):
                return Found(code, (row.span(*match.span()),), 0.9)
    if total and any(_US_PHONE.search(row.text) for row in rows):
        return Found("USD", total.spans, 0.7)
    return None


def date_order(rows: Sequence[Row], currency: Found[str] | None) -> Order:
    """The order that dates are written in where the receipt comes from."""
    text, code = "\n".join(row.text for row in rows), currency.value if currency else None
    if is_korean(rows) or code in ("KRW", "JPY"):
        return Order("ymd", "country")
    if code == "CAD":  # all three are in use there
        return Order("mdy", "guess")
    if code in ("USD", "PHP") or (
        not code and (_US_ADDRESS.search(text) or _US_PHONE.search(text))
    ):
        return Order("mdy", "country")
    if code or _DAY_FIRST.search(text):
        return Order("dmy", "country")
    american = "gst" not in text.lower() and re.search(r"(?i)\$|\btax\b|\btip\b|\bserver\b", text)
    return Order("mdy" if american else "dmy", "guess")
