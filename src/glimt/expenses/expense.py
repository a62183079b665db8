"""One receipt among many, from a row of results."""

import datetime
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any

from glimt.errors import InputError
from glimt.receipt.fields import AMOUNTS, FIELDS
from glimt.receipt.record import Item, Receipt, Tax

_LARGEST = Decimal(10) ** 18


@dataclass(frozen=True, eq=False)
class Expense:
    image: str  # as its row names it
    receipt: Receipt
    error: str | None = None
    content: str | None = None  # the file's digest and the part, which a copy shares
    has_items: bool = False  # a table says only how many
    trust: int = 0  # 0 if it was just read, 1 if it was stored, 2 if a person may have corrected it
    picture: Path | None = None
    account: str | None = None  # in a ledger, by the user's rules

    @property
    def name(self) -> str:
        return self.image + f", part {self.receipt.part}" * (self.receipt.part > 1)


def from_row(row: Mapping[str, Any], trust: int = 0, folder: Path | None = None) -> Expense:
    """`row` is spelt as JSON results are. A picture is sought in `folder`, and then from here."""
    try:
        receipt = _receipt(row)
    except (ValueError, TypeError, KeyError, AttributeError):
        raise InputError("has a value that is not written as in a receipt's record") from None
    image, items = str(row.get("image") or ""), row.get("items")
    mark = re.match(r"sha256:\w+(?: part \d+)?", str(row.get("fingerprint")))
    places = [folder / image, Path(image)] if folder and image else []
    return Expense(
        image,
        receipt,
        error=None if receipt.total is not None else row.get("error") or None,
        content=mark[0] if mark else None,
        has_items=bool(receipt.items) or (isinstance(items, int) and items > 0),
        trust=2 if row.get("corrected") else trust,
        picture=next((path.absolute() for path in places if _is_file(path)), None),
    )


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # such as a name that is too long
        return False


def _receipt(row: Mapping[str, Any]) -> Receipt:
    values: dict[str, Any] = {name: _text(row.get(name)) for name in FIELDS}
    values |= {name: _amount(values[name]) for name in AMOUNTS}
    values["date"] = values["date"] and datetime.date.fromisoformat(values["date"])
    values["currency"] = values["currency"] and values["currency"].upper()
    values["category"] = values["category"] and values["category"].lower()
    items = (
        Item(
            str(each["name"]),
            _amount(each.get("quantity")),
            _amount(each.get("unit_price")),
            _sure(each["total"]),
        )
        for each in _listed(row.get("items"))
    )
    return Receipt(
        **values,
        items=tuple(items),
        taxes=tuple(
            Tax(_amount(each.get("rate")), _sure(each["amount"]))
            for each in _listed(row.get("taxes"))
        ),
        review=tuple(map(str, _listed(row.get("review")))),
        warnings=tuple(map(str, _listed(row.get("warnings")))),
        part=int(row.get("part") or 1),
    )


def _text(value: object) -> str | None:
    return None if value is None else " ".join(str(value).split()) or None


def _listed(value: object) -> list[Any]:
    """Parquet holds lists as JSON text."""
    value = json.loads(value) if isinstance(value, str) else value
    return value if isinstance(value, list) else []


def _amount(value: object) -> Decimal | None:
    return None if value is None else _sure(value)


def _sure(value: object) -> Decimal:
    try:
        amount = Decimal(str(value))
    except InvalidOperation:
        raise ValueError(value) from None
    if not amount.is_finite() or abs(amount) >= _LARGEST or int(amount.as_tuple().exponent) < -9:
        raise ValueError(value)
    return amount
