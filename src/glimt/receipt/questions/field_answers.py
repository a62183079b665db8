"""Answers from a receipt's single values."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from decimal import ROUND_HALF_UP, Decimal
from itertools import combinations

import phonenumbers
from babel import Locale
from babel.dates import format_date

from glimt.receipt.operations import recompute
from glimt.receipt.questions.areas import area_of
from glimt.receipt.questions.query import UNSURE, Finding, Query, Unanswered, yes_or_no
from glimt.receipt.record import Receipt, Tax, as_text

_BRANDS = ("visa", "mastercard", "amex")
#: What may stand between the goods and the total, with the sign that it has there.
_CHARGES = {"tax": 1, "tip": 1, "service": 1, "rounding": 1, "discount": -1}
_TAX_NAMES = re.compile(r"\b[ghpq]st\b")


def _field(receipt: Receipt, query: Query) -> Finding:
    name = "address" if query.field == "addr" else query.field
    value = as_text(getattr(receipt, name))
    if value is None or query.op == "identity":
        return Finding(value, value, (name,))
    return Finding(recompute(query.op, value), value, (name,))


def _area(receipt: Receipt, query: Query) -> Finding:
    if receipt.address is None:
        return Finding(None)
    found = area_of(query.op, receipt.address, receipt.text)
    warning = None if found else f"The {query.op} can't be told from the address."
    return Finding(found, receipt.address, ("address",), warning)


def _area_code(receipt: Receipt, _: Query) -> Finding:
    with suppress(phonenumbers.NumberParseException):
        number = phonenumbers.parse(receipt.phone or "", receipt.country)
        if phonenumbers.length_of_geographical_area_code(number):
            spelt = phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.NATIONAL)
            return Finding(re.findall(r"\d+", spelt)[0], receipt.phone, ("phone",))
    raise Unanswered("No phone number with an area code was read.")


def _is_located(receipt: Receipt, query: Query) -> Finding:
    """An address need not name its town or state, so only another country gives a "no"."""
    for code, name in Locale(query.language).territories.items():
        is_also_a_state = name in ("Georgia", "Jersey") and receipt.country == "US"
        if name.lower() == query.words and code.isalpha() and not is_also_a_state:
            is_so = receipt.country and yes_or_no(code == receipt.country)
            return Finding(is_so, receipt.country, ("country",))
    if re.search(rf"\b{re.escape(query.words)}(?![a-z])", (receipt.address or "").lower()):
        return Finding("yes", receipt.address, ("address",))
    raise Unanswered(f'The address does not name "{query.words}".')


def _split(receipt: Receipt, query: Query) -> Finding:
    if receipt.total is None:
        return Finding(None)
    share = (receipt.total / query.limits[0].number).quantize(receipt.total, ROUND_HALF_UP)
    return Finding(f"{share:f}", as_text(receipt.total), ("total",))


def _calendar(receipt: Receipt, query: Query) -> Finding:
    if receipt.date is None:
        return Finding(None)
    pattern = {"year": "y", "month": "MMMM", "day": "d", "weekday": "EEEE"}[query.op]
    return Finding(format_date(receipt.date, pattern, query.language), str(receipt.date), ("date",))


def _tax(receipt: Receipt, query: Query) -> Finding:
    taxes = _taxes_named(receipt, query.words)
    if query.op == "rate":
        rates = list(dict.fromkeys(as_text(tax.rate) for tax in taxes))
        if not rates or None in rates:
            raise Unanswered("No tax rate was read.")
        return Finding(", ".join(filter(None, rates)), None, ("tax",))
    for limit in query.limits:
        taxes = [tax for tax in taxes if tax.rate is not None and limit.admits(tax.rate)]
        if not taxes:
            raise Unanswered(f"No tax is shown at {limit.number:f}%.")
    if len(taxes) == len(receipt.taxes):
        return _field(receipt, query)
    amount = as_text(sum((tax.amount for tax in taxes), Decimal()))
    return Finding(amount, amount, ("tax",))


def _taxes_named(receipt: Receipt, name: str) -> list[Tax]:
    """All the taxes, unless GST is asked for where PST is printed, or the like."""
    lines = receipt.text.lower().splitlines()
    printed = {found for line in lines for found in _TAX_NAMES.findall(line)}
    if not _TAX_NAMES.fullmatch(name) or printed <= {name}:
        return list(receipt.taxes)
    own = " ".join(line for line in lines if name in line)
    amounts = {text.replace(",", ".") for text in re.findall(r"\d+[.,]\d+", own)}
    taxes = [tax for tax in receipt.taxes if as_text(tax.amount) in amounts]
    if not taxes:
        raise Unanswered(f"No tax is shown as {name.upper()}.")
    return taxes


def _sum(receipt: Receipt, query: Query) -> Finding:
    operands = list(query.operands)
    if operands[0][0] == "total":
        operands[1:] = filter(None, (_as_charged(receipt, *each) for each in operands[1:]))
    amounts = [getattr(receipt, name) for name, _ in operands]
    if None in amounts:
        raise Unanswered(f"No {operands[amounts.index(None)][0]} was read.")
    answer = sum(sign * amount for (_, sign), amount in zip(operands, amounts, strict=True))
    value = ",".join(f"{amount:f}" for amount in amounts)
    return Finding(f"{answer:f}", value, tuple(name for name, _ in operands))


def _as_charged(receipt: Receipt, name: str, sign: int) -> tuple[str, int] | None:
    """What to do to the total to have it with or without a charge, which it may already hold."""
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


def _was_paid_by(receipt: Receipt, method: str) -> bool:
    payment = receipt.payment
    if payment is None:
        raise Unanswered("No way of paying was read.")
    if payment == method or "cash" in (payment, method):
        return payment == method
    if payment != "mobile" and method != "mobile":
        if method == "card" or {payment, method} <= set(_BRANDS):
            return method == "card"
        korean = {"credit": "신용", "debit": "체크"}
        kinds = {k for k, word in korean.items() if re.search(f"(?i){k}|{word}", receipt.text)}
        if method in korean and len(kinds) == 1:
            return method in kinds
    raise Unanswered(f"The payment was read as {payment}, which does not settle it.")


def _paid_by(receipt: Receipt, query: Query) -> Finding:
    if not _was_paid_by(receipt, query.words):
        raise Unanswered(f"The payment was by {receipt.payment}.")
    # A card is charged what is due, where cash may be any note.
    is_exact = query.field == "paid" and receipt.paid is None and query.words != "cash"
    return _field(receipt, query.but(field="total") if is_exact else query)


def _is_paid_by(receipt: Receipt, query: Query) -> Finding:
    return Finding(yes_or_no(_was_paid_by(receipt, query.words)), receipt.payment, ("payment",))


def _is_in_currency(receipt: Receipt, query: Query) -> Finding:
    if receipt.currency is None:
        return Finding(None)
    is_so = receipt.currency in query.words.split()
    return Finding(yes_or_no(is_so), receipt.currency, ("currency",))


def _is_on_day(receipt: Receipt, query: Query) -> Finding:
    if (day := receipt.date) is None:
        return Finding(None)
    parts = {"year": day.year, "month": day.month, "weekday": day.weekday()}
    parts["weekend"] = day.weekday() >= 5
    is_so = all(limit.admits(Decimal(parts[limit.column])) for limit in query.limits)
    return Finding(yes_or_no(is_so), str(day), ("date",))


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


FINDERS: dict[str, Callable[[Receipt, Query], Finding]] = {
    "field": _field,
    "area": _area,
    "area_code": _area_code,
    "is_located": _is_located,
    "split": _split,
    "calendar": _calendar,
    "tax": _tax,
    "sum": _sum,
    "paid_by": _paid_by,
    "is_paid_by": _is_paid_by,
    "is_in_currency": _is_in_currency,
    "is_on_day": _is_on_day,
    "is_within": _is_within,
    "is_taxed_at": _is_taxed_at,
    "is_there": _is_there,
}
