"""Gives the totals their signs. They are chosen by size alone, as few tills sign every row."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal

from glimt.receipt.locales import words
from glimt.receipt.parsing.entries import TOTALS, Entry
from glimt.receipt.parsing.layout import Found, Row

#: What a title may hold beside the word for a refund.
_TITLE = re.compile(
    r"receipt|sales?|tax|invoice|transaction|merchandise|customer|copy|slip|card|cash|no|nr|number"
    r"|approved|beleg|bon|ticket|de|영수증|전표|신용|카드"
)
#: A "return" is also a journey.
_TRAVEL = re.compile(r"(?i)\b(?:adult|outward|outbound|depart\w*|fare|class|route|journey|peak)\b")
#: A deposit or tax that comes back is no refund of the sale.
_SMALL_REFUND = re.compile(r"(?i)\b(?:tax|vat|deposit|bottle|change|policy)\b")


def signed(
    values: Mapping[str, Found[Decimal]], entries: Sequence[Entry], rows: Sequence[Row]
) -> dict[str, Found[Decimal]]:
    """The values with a minus on a refund's total, and on a subtotal or tax that goes back."""
    if "total" not in values:
        return dict(values)
    sign = -1 if _is_refund(values["total"], entries, rows) else 1
    minus = {a.span for entry in entries for a in entry.amounts if a.value < 0}
    signs = {"total": sign, "subtotal": sign, "tax": sign, "paid": sign}
    if "subtotal" in values and "tax" in values:  # in an exchange, they may go opposite ways
        subtotal, tax = (
            -found.value if minus.issuperset(found.spans) else found.value
            for found in (values["subtotal"], values["tax"])
        )
        if subtotal * tax < 0 and subtotal + tax == sign * values["total"].value:
            signs |= {"subtotal": -1 if subtotal < 0 else 1, "tax": -1 if tax < 0 else 1}
    return {
        name: replace(found, value=-found.value) if signs.get(name, 1) < 0 else found
        for name, found in values.items()
    }


def _is_refund(total: Found[Decimal], entries: Sequence[Entry], rows: Sequence[Row]) -> bool:
    same = [entry for entry in entries if entry.value == total.value]
    labelled = [entry for entry in same if entry.role in TOTALS]
    chosen = [entry for entry in same if entry.amount.span in total.spans]
    sums = labelled or [entry for entry in chosen if entry.role != "tender"]
    if sums and all(entry.amount.value < 0 for entry in sums):
        return True
    if any(entry.role == "change" and entry.value not in (0, total.value) for entry in entries):
        return False
    if any(_names_refund(entry.amount.span.row.text) for entry in same if entry.foreign_words < 2):
        return not any(e.role == "tender" and e.value == 2 * total.value for e in entries)
    above = rows[: rows.index(total.spans[0].row)]
    goods = [entry for entry in entries if entry.index < len(above) and entry.role is None]
    if sum(entry.amount.value for entry in goods) > 0 > min(e.amount.value for e in goods):
        return False  # an exchange, in which the customer pays the difference
    first = min((entry.index for entry in goods if not entry.amount.blurred), default=len(above))
    titles = [text for row in above[: first + 1] for text in row.texts if _is_title(text)]
    journey = any(_TRAVEL.search(row.text) for row in rows)
    return any(not (journey and words.split(title) == ["return"]) for title in titles)


def _names_refund(label: str) -> bool:
    is_return = "return" in words.split(label) and not re.search("(?i)total|amount", label)
    return words.mentions(label, "refund") and not is_return and not _SMALL_REFUND.search(label)


def _is_title(text: str) -> bool:
    if re.search(r"\d[./-]\d", text):  # "Return 04/13/2025" is a deadline or a journey
        return False
    rest = [word for word in words.split(text) if not _TITLE.fullmatch(word)]
    whole = "".join(words.split(text))
    return bool({"".join(rest), whole, whole.removesuffix("영수증")} & words.phrases("refund"))
