"""How a sale was paid."""

import re
from collections.abc import Iterable
from itertools import product

from glimt.receipt.parsing.layout import Found, Row
from glimt.receipt.tagging.roles import Role
from glimt.receipt.tagging.tagger import Tagged

#: Over lower-case text. The first that matches counts.
_METHODS = {
    "visa": r"\bvisa\b",
    "mastercard": r"\bmaster ?(?:card)?\b",
    "amex": r"\bamex\b|american express",
    "cash": (
        r"\b(?:cash|tunai|efectivo|esp.ces|contanti|[ck]ontant|dinheiro|got.wka|bargeld|barzahlung"
        r"|bar(?=\W*(?:eur|chf)?\W*\d))\b(?! ?(?:&|and|back|refund|sale|bill))"
        r"|현 *금(?! ?(?:영수|ic|/))|[現现] *金"
    ),
    "mobile": (
        r"(?:apple|google|samsung|ali|grab) ?pay|paypal|e-?wallet|(?:카카오|네이버|삼성) ?페이"
    ),
    "card": (
        r"\b(?:\w*card|credit|debit|discover|eft\w*|maestro|tarjeta|cart[ae]|cb|\w*karte\w*|kort)\b"
        r"|카 *드|현금 ?ic|クレジット"
    ),
}
_KINDS = ("visa", "mastercard", "amex")
_SLIP, _BESIDE = 14, 2  # rows under the total, and round a card's number


def find_payment(tagged: Tagged, total: Row) -> Found[str] | None:
    """A card's kind may be printed only beside its number."""
    rows = list(tagged.rows)
    method = _tendered(tagged, rows, total)
    cards = [at for at, row in enumerate(rows) if tagged.chance(row.span(), Role.CARD) > 0.5]
    if cards and (method is None or method.value == "card"):
        beside = rows[max(0, cards[0] - _BESIDE) : cards[0] + _BESIDE + 1]
        return _named(beside, _KINDS, 0.8) or method or _named(beside, ["card"], 0.6)
    return method


def _tendered(tagged: Tagged, rows: list[Row], total: Row) -> Found[str] | None:
    """By the rows that tender an amount, or by a short row under the total."""
    after = rows[rows.index(total) :]
    tenders = [row for row in after if tagged.chance(row.span(), Role.PAID) > 0.5]
    tenders = [row for row in tenders if re.search("[1-9]", row.text)]
    short = [row for row in after[:_SLIP] if len(row.text.split()) <= 5]
    return _named(tenders, _METHODS, 0.9) or _named(short, _METHODS, 0.6)


def _named(rows: list[Row], methods: Iterable[str], confidence: float) -> Found[str] | None:
    for name, row in product(methods, rows):
        if match := re.search(_METHODS[name], row.text, re.IGNORECASE):
            return Found(name, (row.span(*match.span()),), confidence)
    return None
