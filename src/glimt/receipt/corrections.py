"""A record with what a person has typed into it, checked anew."""

import datetime
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from babel.numbers import get_currency_precision, is_currency

from glimt.errors import InputError
from glimt.receipt import sums
from glimt.receipt.fields import FIELDS
from glimt.receipt.locales.numbers import decimal_mark, typed_amount
from glimt.receipt.parsing.dates import typed_date, typed_time
from glimt.receipt.record import Item, Receipt, Tax, as_text

_OF_ONE_FIELD = re.compile(r"The (\w+) (?:was left out|may be)|No (total) was")
_SUGGESTION = re.compile(
    r'The (\w+) (?:was left out as unsure; it may be "(.+)"\.$|may be \S+ or ([\d-]+);)'
)
_TAX_LINE = re.compile(r"\s*(?:([0-9]{1,3}(?:[.,][0-9]{1,4})?) ?%)?(.+)")
_COLUMNS = ("name", "quantity", "unit_price", "total")


@dataclass(frozen=True)
class TypedItem:
    texts: Mapping[str, str]  # by the fields of an Item; only those that were typed
    read: int | None = None  # its place among the items that were read


@dataclass(frozen=True)
class Corrected:
    receipt: Receipt  # a value that can't be used stays as it was read
    changed: tuple[str, ...]
    faults: dict[str, str]  # by field, or as in items.3.total


def correct(
    read: Receipt,
    typed: Mapping[str, str],
    items: Sequence[TypedItem] | None = None,
    settled: Collection[str] = (),
) -> Corrected:
    """`typed` has texts by field, `taxes` too. `settled` names fields that a person has seen to."""
    values: dict[str, Any] = {}
    faults, currency = {}, typed.get("currency", read.currency or "").strip().upper()
    for name in (name for name in (*FIELDS, "taxes") if name in typed):
        try:
            values[name] = _value(name, typed[name].strip(), currency)
        except InputError as error:
            faults[name] = f"{name.replace('_', ' ').capitalize()}: {error}"
    values = {name: value for name, value in values.items() if value != getattr(read, name)}
    if "taxes" in values and "tax" not in values:
        values["tax"] = (
            sums.add(line.amount for line in values["taxes"]) if values["taxes"] else read.tax
        )
    elif "tax" in values and "taxes" not in values:
        values["taxes"] = tuple(
            replace(t, amount=values["tax"])
            for t in read.taxes
            if len(read.taxes) == 1 and values["tax"]
        )
    evidence = {
        key: found for key, found in read.evidence.items() if values.get(key, found) is not None
    }
    for name in evidence.keys() & {*values, *settled}:
        evidence[name] = replace(evidence[name], confidence=1.0)
    if items is not None:
        rows = [
            (item, each.read)
            for at, each in enumerate(items)
            if (item := _item(read, each, at, currency, faults))
        ]
        evidence = {key: found for key, found in evidence.items() if not key.startswith("items.")}
        for at, (item, place) in enumerate(rows):
            if place is not None and (found := read.evidence.get(f"items.{place}")):
                evidence[f"items.{at}"] = (
                    found if item == read.items[place] else replace(found, confidence=1.0)
                )
        if (typed_items := tuple(item for item, _ in rows)) != read.items:
            values["items"] = typed_items
    receipt = recheck(replace(read, **values, evidence=evidence), {*values, *settled})
    return Corrected(
        receipt, tuple(name for name in values if values[name] != getattr(read, name)), faults
    )


def recheck(receipt: Receipt, settled: Collection[str]) -> Receipt:
    """With the sums' verdict as it now is, and without the doubts about what is `settled`."""

    def stands(warning: str) -> bool:
        about = _OF_ONE_FIELD.match(warning)
        return not sums.is_verdict(warning) and not (about and (about[1] or about[2]) in settled)

    doubted = set(receipt.review)
    if not sums.charges_add_up(receipt):
        doubted.update(sums.SUMMED)
    elif sums.CHARGES_FAIL in receipt.warnings:
        doubted -= set(sums.SUMMED)
    doubted -= set(settled)
    doubted |= {name for name in ("date", "total", "currency") if getattr(receipt, name) is None}
    return replace(
        receipt,
        warnings=(*filter(stands, receipt.warnings), *sums.check(receipt)),
        review=tuple(name for name in FIELDS if name in doubted),
    )


def suggestions(receipt: Receipt) -> dict[str, str]:
    """By field, the other value that a warning names."""
    found = filter(None, map(_SUGGESTION.match, receipt.warnings))
    return {match[1]: match[2] or match[3] for match in found}


def typed_taxes(text: str, currency: str | None, mark: str | None = None) -> tuple[Tax, ...]:
    """Lines written as `19% 1.60; 7% 0.35`."""
    lines = [
        line for part in text.split(";") if part.strip() and (line := _TAX_LINE.fullmatch(part))
    ]
    mark = decimal_mark([line[2] for line in lines]) or mark
    return tuple(
        Tax(
            Decimal(line[1].replace(",", ".")) if line[1] else None,
            typed_amount(line[2], currency, mark),
        )
        for line in lines
    )


def _value(name: str, text: str, currency: str) -> object:
    if name == "taxes":
        return typed_taxes(text, currency)
    if not text:
        return None
    kind = FIELDS[name].kind
    if kind == "amount":
        return typed_amount(text, currency)
    if kind == "date":
        return _day(text)
    if kind == "time":
        return typed_time(text) or _refuse(text, "a time of day, such as 14:05")
    if kind == "digits":
        digits = re.sub("[^0-9]", "", text) * bool(re.fullmatch(r"[0-9\s()+./*xX•-]+", text))
        is_sound = len(digits) == 4 if name == "card" else 4 < len(digits) < 18
        return (
            digits
            if is_sound
            else _refuse(text, "its last four digits" if name == "card" else "a phone number")
        )
    if name == "currency":
        return text.upper() if is_currency(text.upper()) else _refuse(text, "a code such as EUR")
    if name == "country":
        return (
            text.upper()
            if re.fullmatch("[A-Za-z]{2}", text)
            else _refuse(text, "a code such as GB")
        )
    return text.lower() if kind == "choice" else text


def _day(text: str) -> datetime.date:
    days = set(typed_date(text).values()) if re.fullmatch(r"\d{4}-\d\d-\d\d", text) else set()
    return days.pop() if days else _refuse(text, "a day from 1990 to 2069")


def _refuse(text: str, wanted: str) -> Any:
    raise InputError(f'"{text}" is not {wanted}.')


def _item(
    read: Receipt, typed: TypedItem, at: int, currency: str, faults: dict[str, str]
) -> Item | None:
    """None for a row that is empty, or can't be used and was never read."""
    if typed.read is not None and not 0 <= typed.read < len(read.items):
        raise InputError(f"The record has no item {typed.read}.")
    before = None if typed.read is None else read.items[typed.read]
    values: dict[str, Any] = {name: getattr(before, name, None) for name in _COLUMNS}
    for name in _COLUMNS:
        text = typed.texts.get(name, as_text(values[name]) or "").strip()
        try:
            if text != (as_text(values[name]) or ""):
                values[name] = text if name == "name" else _number(name, text, currency)
        except InputError as error:
            faults[f"items.{at}.{name}"] = f"Item {at + 1}: {error}"
    if values["total"] is not None:
        values["name"] = values["name"] or ""
        return Item(**values)
    if any(values.values()):
        faults.setdefault(f"items.{at}.total", f"Item {at + 1} needs a total.")
        return before
    return None


def _number(column: str, text: str, currency: str) -> Decimal | None:
    """A weight or a price by the litre has three decimals, even in dollars."""
    is_fine = column == "quantity" or (
        column == "unit_price" and get_currency_precision(currency) > 0
    )
    if is_fine and re.fullmatch(r"[0-9]{1,3}\.[0-9]{3}", text):
        return Decimal(text)
    return typed_amount(text, currency) if text else None
