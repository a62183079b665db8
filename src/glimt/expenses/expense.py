"""One receipt among many, from a row of results."""

import datetime
import json
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from enum import IntEnum
from functools import cache, partial
from pathlib import Path
from typing import Any

from babel.numbers import get_currency_precision

from glimt.errors import InputError
from glimt.receipt.fields import AMOUNTS, FIELDS
from glimt.receipt.record import Item, Receipt, Tax

_LARGEST, _MOST_PLACES = 10**15, 9  # so that sums and conversions stay within Decimal's digits


class Trust(IntEnum):
    """Of two rows for one purchase, the more trusted is counted."""

    READ = 0
    STORED = 1
    TABLE = 2  # a person may have corrected it
    CORRECTED = 3


@dataclass(frozen=True, eq=False)
class Expense:
    image: str  # as its row names it
    receipt: Receipt
    error: str | None = None
    content: str | None = None  # the file's digest and the part, which a copy shares
    has_items: bool = False  # a table says only how many
    trust: int = Trust.READ
    source: Path | None = None  # the file of results that it is from
    picture: Path | None = None
    account: str | None = None  # in a ledger, by the user's rules

    @property
    def name(self) -> str:
        return self.image + f", part {self.receipt.part}" * (self.receipt.part > 1)


def from_row(
    row: Mapping[str, Any],
    trust: int = Trust.READ,
    source: Path | None = None,
    currency: str | None = None,
) -> Expense:
    """`row` is spelt as JSON results are. `currency` is for one that has none."""
    receipt = _receipt({**row, "currency": row.get("currency") or currency})
    items, mark = row.get("items"), row.get("fingerprint")
    content = re.match(r"sha256:\w+(?: part \d+)?", mark) if isinstance(mark, str) else None
    return Expense(
        str(row.get("image") or ""),
        receipt,
        error=_text(row.get("error")) if receipt.total is None else None,
        content=content[0] if content else None,
        has_items=bool(receipt.items) or (isinstance(items, int) and items > 0),
        trust=Trust.CORRECTED if row.get("corrected") else trust,
        source=source,
    )


def with_picture(expense: Expense) -> Expense:
    """It is sought beside the file of results, and then from the working folder."""
    folders = [expense.source.parent, Path()] if expense.source else [Path()]
    names = dict.fromkeys((expense.image, expense.image.replace("\\", "/")))
    paths = (folder / name for folder in folders for name in names)
    found = next(filter(os.path.isfile, paths), None)  # which takes any name, however long
    return replace(expense, picture=found.parent.resolve() / found.name) if found else expense


def _receipt(row: Mapping[str, Any]) -> Receipt:
    def value(name: str, convert: Callable[[Any], Any]) -> Any:
        try:
            return None if row.get(name) in (None, "") else convert(row[name])
        except (ValueError, TypeError, KeyError, AttributeError, ArithmeticError, RecursionError):
            raise InputError(f"has {row[name]!r:.60} as its {name}, which can't be used") from None

    currency = value("currency", _currency)
    money = partial(_money, currency=currency)
    values = {name: value(name, money if name in AMOUNTS else _text) for name in FIELDS}
    values |= {name: values[name].lower() for name in ("category", "payment") if values[name]}
    values |= {"currency": currency, "date": value("date", _date)}
    taxes = value("taxes", lambda lines: tuple(map(_tax, _listed(lines)))) or ()
    if (values["total"] or 0) < 0 < (values["tax"] or 0):  # a refund gives its tax back
        values["tax"], taxes = -values["tax"], tuple(Tax(t.rate, -abs(t.amount)) for t in taxes)
    review = value("review", _texts)
    return Receipt(
        **values,
        items=value("items", lambda items: tuple(map(_item, _listed(items)))) or (),
        taxes=taxes,
        review=review or (),
        # An empty review says that no warning needs a person. Early rows have no review.
        warnings=() if review == () else value("warnings", _texts) or (),
        part=value("part", int) or 1,
    )


def _text(value: object) -> str | None:
    return None if value is None else " ".join(str(value).split()) or None


def _texts(value: object) -> tuple[str, ...]:
    return tuple(filter(None, map(_text, _listed(value))))


def _listed(value: object) -> list[Any]:
    """Parquet holds lists as JSON text."""
    value = json.loads(value) if isinstance(value, str) else value
    return value if isinstance(value, list) else []


def _date(value: object) -> datetime.date:
    return datetime.datetime.fromisoformat(str(value).strip()).date()


def _currency(value: str) -> str:
    if not re.fullmatch("[A-Za-z]{3}", value.strip()):
        raise ValueError(value)
    return value.strip().upper()


def _item(item: Mapping[str, Any]) -> Item:
    quantity, price = (_optional(item.get(name)) for name in ("quantity", "unit_price"))
    return Item(_text(item["name"]) or "", quantity, price, _number(item["total"]))


def _tax(line: Mapping[str, Any]) -> Tax:
    return Tax(_optional(line.get("rate")), _number(line["amount"]))


def _money(value: object, currency: str | None) -> Decimal:
    """With its currency's decimals, as a spreadsheet drops the last zeros or adds some."""
    amount = _number(value)
    is_whole = currency is None and amount.as_tuple().exponent == 0
    usual = amount if is_whole else amount.quantize(smallest_unit(currency))
    return usual if usual == amount else amount


@cache
def smallest_unit(currency: str | None) -> Decimal:
    return Decimal(1).scaleb(-get_currency_precision(currency) if currency else -2)


def _optional(value: object) -> Decimal | None:
    return None if value is None else _number(value)


def _number(value: object) -> Decimal:
    number = Decimal(str(value))
    if abs(number) >= _LARGEST or int(number.as_tuple().exponent) < -_MOST_PLACES:
        raise ValueError(value)
    return number + 0  # never -0, nor 1E+3
