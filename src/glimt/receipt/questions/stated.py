"""Reads what a receipt's text says plainly, for where its record has nothing."""

from __future__ import annotations

import re
from decimal import Decimal

from glimt.receipt.locales.words import fold, mentions
from glimt.receipt.questions import lexicon
from glimt.receipt.questions.lines import amounts_in, other_lines
from glimt.receipt.questions.query import UNSURE, Finding, Unanswered
from glimt.receipt.record import Receipt

_RATE = re.compile(r"(?<![\d.,])(\d{1,2}(?:[.,]\d{1,3})?) ?%")
_INCLUDED = re.compile(r"\bin[ck][l1]|\binc\b|\bvarav\b|enthalten|포함")
_WAY = re.compile(
    r"(?:payment(?: type| mode| method)?|paid by|vrsta placanja|결제 ?수단) *[: ] \D+$"
)
_NOT = re.compile(r"\b(?:not?|nicht|non|nao)\b|[미불]포함")


def payment(receipt: Receipt) -> Finding:
    """Cash or card, if just one of them is printed as the way, or beside the sum handed over."""
    sums = {receipt.total, receipt.paid, (receipt.total or 0) + (receipt.change or 0)} - {0}
    found = {
        method: line
        for line in other_lines(receipt)
        for method in ("cash", "card")
        if says(line, method)
        if _WAY.match(fold(line)) or not sums.isdisjoint(amounts_in(receipt, line))
    }
    if len(found) != 1:
        return Finding(None)
    return Finding(*found.popitem(), ceiling=UNSURE)


def says(text: str, method: str) -> bool:
    """Whether it has a word for this way of paying."""
    words = lexicon.table("labels")["methods"][method].replace("\n", "")
    return re.search(words, fold(text)) is not None


def rate(receipt: Receipt, charge: str) -> Finding:
    """The one percentage on the lines of a charge. Any but a tax must have been charged."""
    is_tax = charge == "tax"
    found = {
        Decimal(number.replace(",", ".")).normalize(): line
        for line in receipt.text.splitlines()
        for number in _RATE.findall(line)
        if mentions(line, "vat") == is_tax and (is_tax or mentions(line, charge))
    }
    if len(found) != 1 or not (is_tax or getattr(receipt, charge)):
        raise Unanswered(f"No {charge} rate was read.")
    number, line = found.popitem()
    return Finding(f"{number:f}", line, ceiling=UNSURE)


def tax_included(receipt: Receipt) -> Finding | None:
    """A total that includes it says nothing of the prices."""
    for line in receipt.text.splitlines():
        is_said = _INCLUDED.search(fold(line)) and not _NOT.search(fold(line))
        if is_said and mentions(line, "vat") and not mentions(line, "total"):
            return Finding("yes", line, ceiling=UNSURE)
    return None
