"""Answers from a receipt's amounts."""

from __future__ import annotations

import re
from collections.abc import Callable
from decimal import Decimal
from itertools import combinations

from glimt.receipt.questions import stated
from glimt.receipt.questions.field_answers import field, was_paid_by
from glimt.receipt.questions.lines import amounts_in
from glimt.receipt.questions.query import UNSURE, Finding, Query, Unanswered, yes_or_no
from glimt.receipt.record import Receipt, Tax, as_text

#: What may stand between the goods and the total, with the sign that it has there.
_CHARGES = {"tax": 1, "tip": 1, "service": 1, "rounding": 1, "discount": -1}
_TAX_NAMES = re.compile(r"\b(?:[ghpq]st|[cis]gst|vat|service tax)(?![a-z])")


def _tax(receipt: Receipt, query: Query) -> Finding:
    taxes = _taxes_named(receipt, query.words)
    if query.op == "count":
        return Finding(str(len(taxes)) if taxes else None, None, ("tax",))
    if query.op == "rate":
        rates = list(dict.fromkeys(as_text(tax.rate) for tax in taxes))
        if not rates or None in rates:
            if len(rates) > 1 or len(receipt.taxes) > 1:
                raise Unanswered("No tax rate was read.")
            return stated.rate(receipt, "tax")
        return Finding(", ".join(filter(None, rates)), None, ("tax",))
    for limit in query.limits:
        taxes = [tax for tax in taxes if tax.rate is not None and limit.admits(tax.rate)]
        if not taxes:
            raise Unanswered(f"No tax is shown at {limit.number:f}%.")
    if len(taxes) == len(receipt.taxes):
        return field(receipt, query)
    amount = as_text(sum((tax.amount for tax in taxes), Decimal()))
    return Finding(amount, amount, ("tax",))


def _taxes_named(receipt: Receipt, words: str) -> list[Tax]:
    """All the taxes, unless GST is asked for where PST is printed, or the like."""
    words = words.replace("provincial sales", "pst")
    names, lines = set(_TAX_NAMES.findall(words)), receipt.text.lower().splitlines()
    printed = {found for line in lines for found in _TAX_NAMES.findall(line)}
    if "vat" not in printed:  # it is also the word for any tax
        names.discard("vat")
    if not names or (printed <= names and (printed or "service tax" not in names)):
        return list(receipt.taxes)
    own = " ".join(line for line in lines if any(name in line for name in names))
    amounts = {text.replace(",", ".") for text in re.findall(r"\d+[.,]\d+", own)}
    taxes = [tax for tax in receipt.taxes if as_text(tax.amount) in amounts]
    if not taxes:
        raise Unanswered(f"No tax is shown as {words.upper()}.")
    return taxes


def _sum(receipt: Receipt, query: Query) -> Finding:
    operands = list(query.operands)
    if operands[0][0] == "total":
        operands[1:] = filter(None, (_as_charged(receipt, *each) for each in operands[1:]))
    amounts = [_read(receipt, name) for name, _ in operands]
    answer = sum(sign * amount for (_, sign), amount in zip(operands, amounts, strict=True))
    value = ",".join(f"{amount:f}" for amount in amounts)
    return Finding(f"{answer:f}", value, tuple(name for name, _ in operands))


def _as_charged(receipt: Receipt, name: str, sign: int) -> tuple[str, int] | None:
    """What to do to the total to have it with or without a charge, which it may already hold."""
    if name in ("tip", "service") and getattr(receipt, name) is None and sign:
        return None if _ways_to_total(receipt) else (name, sign)
    if name in ("tax", "discount") or getattr(receipt, name) is None:
        return (name, sign) if sign or name not in ("tax", "discount") else None
    held = {name in charges for charges in _ways_to_total(receipt)}
    if len(held) != 1:
        raise Unanswered(f"The amounts don't show whether the total includes the {name}.")
    if held.pop():
        return (name, sign) if sign else None
    return None if sign else (name, 1)


def _ways_to_total(receipt: Receipt, from_subtotal: bool = True) -> list[tuple[str, ...]]:
    """Each set of charges that leads from the items, or from the subtotal, to the total."""
    goods = [sum(item.total for item in receipt.items)] if receipt.items else []
    if from_subtotal and receipt.subtotal is not None:
        goods.append(receipt.subtotal)
    present = [name for name in _CHARGES if getattr(receipt, name)]
    return [
        names
        for count in range(len(present) + 1)
        for names in combinations(present, count)
        for start in goods
        if start + sum(_CHARGES[name] * getattr(receipt, name) for name in names) == receipt.total
    ]


def _paid_by(receipt: Receipt, query: Query) -> Finding:
    if not was_paid_by(receipt, query.words):
        raise Unanswered(f"The payment was by {receipt.payment or 'card'}.")
    # A card is charged what is due, where cash may be any note.
    is_exact = query.field == "paid" and receipt.paid is None and query.words != "cash"
    return field(receipt, query.but(field="total")) if is_exact else _paid(receipt, query)


def _paid(receipt: Receipt, query: Query) -> Finding:
    """Where none was read, the total and the change, if that is printed."""
    if query.field == "paid" and receipt.paid is None and receipt.total and receipt.change:
        paid = receipt.total + receipt.change
        if paid in amounts_in(receipt, receipt.text):
            return Finding(f"{paid:f}", f"{paid:f}", ("total", "change"))
    return field(receipt, query)


def _rate(receipt: Receipt, query: Query) -> Finding:
    return stated.rate(receipt, query.field)


def _is_within(receipt: Receipt, query: Query) -> Finding:
    if (amount := getattr(receipt, query.field)) is None:
        return Finding(None)
    is_so = all(limit.admits(amount) for limit in query.limits)
    return Finding(yes_or_no(is_so), as_text(amount), (query.field,))


def _is_taxed_at(receipt: Receipt, query: Query) -> Finding:
    rates = _tax(receipt, query.but(op="rate"))
    (limit,) = query.limits
    is_so = any(tax.rate == limit.number for tax in _taxes_named(receipt, query.words))
    return Finding(yes_or_no(is_so), rates.answer, rates.sources)


def _is_there(receipt: Receipt, query: Query) -> Finding:
    """What was not read may still be printed, so "no" needs a total that adds up without it."""
    name = query.field
    if (value := getattr(receipt, name)) is not None:
        return Finding(yes_or_no(bool(value)), as_text(value), (name,))
    if name in _CHARGES.keys() - {"tax"} and _ways_to_total(receipt, name != "discount"):
        warning = f"No {name} was read, and the total adds up without one."
        return Finding("no", None, ("total",), warning, UNSURE)
    raise Unanswered(f"No {name} was read.")


def _gap(receipt: Receipt, query: Query) -> Finding:
    names = [name for name, _ in query.operands]
    first, second = (_read(receipt, name) for name in names)
    return Finding(f"{abs(first - second):f}", f"{first:f},{second:f}", tuple(names))


def _read(receipt: Receipt, name: str) -> Decimal:
    amount: Decimal | None = getattr(receipt, name)
    if amount is None:
        raise Unanswered(f"No {name} was read.")
    return amount


def _net(receipt: Receipt, query: Query) -> Finding:
    """The amount before tax. Where prices include the tax, so may a printed subtotal."""
    goods = sum(item.total for item in receipt.items) if prices_include_tax(receipt) else None
    is_gross = receipt.tax and receipt.subtotal in (receipt.total, goods)
    if receipt.subtotal is not None and not is_gross:
        return field(receipt, query.but(op="identity"))
    return _sum(receipt, query.but(operands=(("total", 1), ("tax", -1))))


def _subtotal(receipt: Receipt, query: Query) -> Finding:
    """Where none was read, the total less the tax, if that is printed."""
    if receipt.subtotal is None and receipt.total and receipt.tax:
        net = receipt.total - receipt.tax
        if net in amounts_in(receipt, receipt.text):
            return Finding(f"{net:f}", f"{net:f}", ("total", "tax"))
    return field(receipt, query)


def prices_include_tax(receipt: Receipt) -> bool | None:
    """None if the items don't lead to the total in one way or the other."""
    held = {"tax" not in charges for charges in _ways_to_total(receipt, from_subtotal=False)}
    return held.pop() if len(held) == 1 else None


def _is_included(receipt: Receipt, query: Query) -> Finding:
    name = query.field
    is_open = name == "tax" and (receipt.tax is None or prices_include_tax(receipt) is None)
    if is_open and (found := stated.tax_included(receipt)):
        return found
    if not getattr(receipt, name):
        return _is_there(receipt, query)
    if name == "tax":
        is_so = query.words == "total" or prices_include_tax(receipt)
        if is_so is False and not query.words:
            raise Unanswered("The total includes the tax, and the prices don't.")
    else:
        held = {name in charges for charges in _ways_to_total(receipt)}
        is_so = held.pop() if len(held) == 1 and query.words != "prices" else None
    if is_so is None:
        raise Unanswered(f"The amounts don't show whether the {name} is included.")
    return Finding(yes_or_no(is_so), as_text(getattr(receipt, name)), (name, "total"))


def _adds_up(receipt: Receipt, _: Query) -> Finding:
    """A sum that fails is likelier to be misread than misprinted, so there is no "no"."""
    if not _ways_to_total(receipt, from_subtotal=False):
        raise Unanswered("The amounts that were read don't add up to the total.")
    return Finding("yes", as_text(receipt.total), ("total",))


def _suggested_tip(receipt: Receipt, query: Query) -> Finding:
    """The amount beside a percentage, on or just under a line that speaks of tips."""
    lines = receipt.text.splitlines()
    rate = re.compile(rf"(?<![\d.]){query.number.normalize():f}(?:\.0+)? ?%([^%]*?\d[.,]\d\d)\b")
    for at, line in enumerate(lines):
        is_of_tips = re.search("(?i)tip|gratuit", " ".join(lines[max(0, at - 4) : at + 1]))
        if is_of_tips and not re.search("(?i)tax|vat|gst", line) and (found := rate.search(line)):
            for amount in amounts_in(receipt, found[1]):
                return Finding(f"{amount:f}", line, ceiling=UNSURE)
    raise Unanswered(
        f"No tip is printed for {query.number:f}%. Ask for it of the total or of the subtotal."
    )


FINDERS: dict[str, Callable[[Receipt, Query], Finding]] = {
    "tax": _tax,
    "sum": _sum,
    "gap": _gap,
    "net": _net,
    "subtotal": _subtotal,
    "suggested_tip": _suggested_tip,
    "paid": _paid,
    "paid_by": _paid_by,
    "rate": _rate,
    "adds_up": _adds_up,
    "is_included": _is_included,
    "is_within": _is_within,
    "is_taxed_at": _is_taxed_at,
    "is_there": _is_there,
}
