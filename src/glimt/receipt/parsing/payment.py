"""How a sale was paid."""

import re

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
_SLIP = 14  # rows under the total


def find_payment(tagged: Tagged, total: Row) -> Found[str] | None:
    """By the rows that tender an amount, or by a short row under the total."""
    rows = list(tagged.rows)
    after = rows[rows.index(total) :]
    tenders = [row for row in after if tagged.chance(row.span(), Role.PAID) > 0.5]
    tenders = [row for row in tenders if re.search("[1-9]", row.text)]
    short = [row for row in after[:_SLIP] if len(row.text.split()) <= 5]
    for chosen, confidence in ((tenders, 0.9), (short, 0.6)):
        for name, pattern in _METHODS.items():
            for row in chosen:
                if match := re.search(pattern, row.text, re.IGNORECASE):
                    return Found(name, (row.span(*match.span()),), confidence)
    return None
