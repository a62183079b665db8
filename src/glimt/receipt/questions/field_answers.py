"""Answers from a receipt's single values."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal

import phonenumbers
from babel.dates import format_date

from glimt.receipt.operations import recompute
from glimt.receipt.questions import lines, stated, streets
from glimt.receipt.questions.areas import area_in, is_located
from glimt.receipt.questions.query import UNSURE, Finding, Query, Unanswered, yes_or_no
from glimt.receipt.record import Receipt, as_text

_BRANDS = ("visa", "mastercard", "amex")
_KINDS = ("credit", "debit")
_PARTS = {
    "year": "y",
    "quarter": "QQQ",
    "month": "MMMM",
    "month_number": "M",
    "day": "d",
    "weekday": "EEEE",
}


def field(receipt: Receipt, query: Query) -> Finding:
    name = "address" if query.field == "addr" else query.field
    value = as_text(getattr(receipt, name))
    if value is None or query.op == "identity":
        return Finding(value, value, (name,))
    return Finding(recompute(query.op, value), value, (name,))


def _area(receipt: Receipt, query: Query) -> Finding:
    pick = streets.PARTS.get(query.op)
    found = pick(receipt) if pick else area_in(receipt, query.op)
    warning = None if found else f"The {query.op} can't be told from the address."
    return Finding(found, receipt.address, ("address",), warning)


def _area_code(receipt: Receipt, _: Query) -> Finding:
    with suppress(phonenumbers.NumberParseException):
        number = phonenumbers.parse(receipt.phone or "", receipt.country)
        if phonenumbers.length_of_geographical_area_code(number):
            spelt = phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.NATIONAL)
            return Finding(re.findall(r"\d+", spelt)[0], receipt.phone, ("phone",))
    raise Unanswered("No phone number with an area code was read.")


def was_paid_by(receipt: Receipt, method: str) -> bool:
    payment = _payment(receipt).answer
    if payment is None:
        raise Unanswered("No way of paying was read.")
    if payment == method or "cash" in (payment, method):
        return payment == method
    if payment != "mobile" and method != "mobile":
        if method == "card" or {payment, method} <= set(_BRANDS):
            return method == "card"
        kinds = {kind for kind in _KINDS if stated.says(receipt.text, kind)}
        if "체크" in receipt.text:  # whose slips are headed 신용 all the same
            kinds = {"debit"}
        if method in _KINDS and len(kinds) == 1:
            return method in kinds
    raise Unanswered(f"The payment was read as {payment}, which does not settle it.")


def _is_paid_by(receipt: Receipt, query: Query) -> Finding:
    return replace(_payment(receipt), answer=yes_or_no(was_paid_by(receipt, query.words)))


def _is_in_currency(receipt: Receipt, query: Query) -> Finding:
    if receipt.currency is None:
        return Finding(None)
    is_so = receipt.currency in query.words.split()
    return Finding(yes_or_no(is_so), receipt.currency, ("currency",))


def _payment(receipt: Receipt, _: Query | None = None) -> Finding:
    """A card's number or issuer shows that one was used."""
    if receipt.payment is None:
        if receipt.card:
            return Finding("card", receipt.card, ("card",))
        with suppress(Unanswered):
            return Finding("card", lines.known(receipt, "issuer").value, ceiling=UNSURE)
        return stated.payment(receipt)
    return Finding(receipt.payment, receipt.payment, ("payment",))


def _issuer(receipt: Receipt, query: Query) -> Finding:
    if query.language == "ko" and receipt.payment in _BRANDS:
        return _payment(receipt)
    return lines.known(receipt, "issuer")


def _branch(receipt: Receipt, _: Query) -> Finding:
    """Korean chains print it after their name."""
    if found := re.search(r"[ (]([^ (]+점)\)?$", receipt.store or ""):
        return Finding(found[1], receipt.store, ("store",))
    raise Unanswered("The store's name shows no branch.")


def _is_located(receipt: Receipt, query: Query) -> Finding:
    return Finding(yes_or_no(is_located(receipt, query.words)), receipt.address, ("address",))


def _calendar(receipt: Receipt, query: Query) -> Finding:
    if query.op == "hour":
        return Finding(receipt.time and str(int(receipt.time[:2])), receipt.time, ("time",))
    if receipt.date is None:
        return Finding(None)
    answer = format_date(receipt.date, _PARTS[query.op], query.language)
    return Finding(answer, str(receipt.date), ("date",))


def _moment(receipt: Receipt, _: Query) -> Finding:
    if receipt.date is None or receipt.time is None:
        raise Unanswered(f"No {'time' if receipt.date else 'date'} was read.")
    both = f"{receipt.date} {receipt.time}"
    return Finding(both, both, ("date", "time"))


def _is_at(receipt: Receipt, query: Query) -> Finding:
    parts = {}
    if day := receipt.date:
        parts = {"year": day.year, "month": day.month, "day": day.day, "weekday": day.weekday()}
    if time := receipt.time:
        parts["minute"] = 60 * int(time[:2]) + int(time[3:5])
    if not all(limit.column in parts for limit in query.limits):
        return Finding(None)
    is_so = all(limit.admits(Decimal(parts[limit.column])) for limit in query.limits)
    return Finding(yes_or_no(is_so), as_text(getattr(receipt, query.field)), (query.field,))


def _is_of_trade(receipt: Receipt, query: Query) -> Finding:
    if receipt.category in (None, "other"):
        return Finding(None)
    return Finding(yes_or_no(receipt.category == query.words), receipt.category, ("category",))


FINDERS: dict[str, Callable[[Receipt, Query], Finding]] = {
    "field": field,
    "payment": _payment,
    "issuer": _issuer,
    "branch": _branch,
    "area": _area,
    "area_code": _area_code,
    "calendar": _calendar,
    "moment": _moment,
    "is_at": _is_at,
    "is_located": _is_located,
    "is_paid_by": _is_paid_by,
    "is_in_currency": _is_in_currency,
    "is_of_trade": _is_of_trade,
}
