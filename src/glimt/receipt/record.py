"""What reading a receipt, or asking about one, gives back."""

from __future__ import annotations

import datetime
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from decimal import Decimal
from typing import Any

from glimt.receipt.fields import FIELDS

Point = tuple[int, int]


def as_text(value: str | Decimal | datetime.date | None) -> str | None:
    """A value as JSON and CSV write it: a plain decimal, an ISO date, or the text itself."""
    if isinstance(value, Decimal):
        return f"{value:f}"
    return None if value is None else str(value)


@dataclass(frozen=True)
class Evidence:
    """Where a value is printed, what is printed there, and how sure the reader is (0 to 1).

    `corners` are pixels of the upright picture, clockwise from the text's own top left.
    `page` counts from 1.
    """

    corners: tuple[Point, ...]
    text: str
    confidence: float
    page: int = 1

    @property
    def box(self) -> tuple[int, int, int, int]:
        """Left, top, right and bottom of the upright rectangle around the corners."""
        xs, ys = zip(*self.corners, strict=True)
        return min(xs), min(ys), max(xs), max(ys)

    def to_dict(self) -> dict[str, Any]:
        """The JSON form."""
        return {
            "box": list(self.box),
            "corners": [list(corner) for corner in self.corners],
            "page": self.page,
            "text": self.text,
            "confidence": self.confidence,
        }


@dataclass(frozen=True)
class Item:
    """One thing bought. `total` is the row's amount before any separately printed discount."""

    name: str
    quantity: Decimal | None
    unit_price: Decimal | None
    total: Decimal

    def to_dict(self) -> dict[str, str | None]:
        """The JSON form."""
        return {column.name: as_text(getattr(self, column.name)) for column in fields(self)}


@dataclass(frozen=True)
class Tax:
    """One line of tax. `rate` is in percent, and None where none is printed."""

    rate: Decimal | None
    amount: Decimal

    def to_dict(self) -> dict[str, str | None]:
        """The JSON form."""
        return {"rate": as_text(self.rate), "amount": as_text(self.amount)}


@dataclass(frozen=True)
class Receipt:
    """A whole receipt. A value that is not printed, or was not read surely, is None.

    `evidence` has an entry for each value found, and `items.0`, `items.1`, ... for the items.
    `part` is its place among the receipts of its file, and `pages` are its own; both count from 1.
    `review` names the fields that a person should check.
    """

    store: str | None = None
    address: str | None = None
    phone: str | None = None
    date: datetime.date | None = None
    time: str | None = None
    currency: str | None = None
    subtotal: Decimal | None = None
    discount: Decimal | None = None
    tax: Decimal | None = None
    tip: Decimal | None = None
    total: Decimal | None = None
    payment: str | None = None
    paid: Decimal | None = None
    change: Decimal | None = None
    items: tuple[Item, ...] = ()
    text: str = ""
    evidence: Mapping[str, Evidence] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    part: int = 1
    pages: tuple[int, ...] = (1,)
    country: str | None = None
    service: Decimal | None = None
    rounding: Decimal | None = None
    number: str | None = None
    tax_id: str | None = None
    card: str | None = None
    category: str | None = None
    taxes: tuple[Tax, ...] = ()
    review: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """The JSON form, in which amounts are decimal strings."""
        return {name: as_text(getattr(self, name)) for name in FIELDS} | {
            "taxes": [tax.to_dict() for tax in self.taxes],
            "items": [item.to_dict() for item in self.items],
            "text": self.text,
            "evidence": {name: found.to_dict() for name, found in self.evidence.items()},
            "review": list(self.review),
            "warnings": list(self.warnings),
            "part": self.part,
            "pages": list(self.pages),
        }


@dataclass(frozen=True)
class Answer:
    """The answer to one question, with its rationale: `op` applied to `value`, read from `field`.

    `answer` is None where the receipt doesn't say, or the question is not understood.
    `evidence` comes only from the `ocr` reader, and the attributes after it only from `vqa`.
    """

    question: str
    answer: str | None
    reader: str
    family: str | None = None
    field: str | None = None
    op: str | None = None
    value: str | None = None
    confidence: float = 0.0
    warnings: tuple[str, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    generated: str | None = None
    generated_answer: str | None = None
    well_formed: bool | None = None
    token_ids: tuple[int, ...] | None = None
    tokens: tuple[str, ...] | None = None
    router_logits: tuple[float, ...] | None = None

    def to_dict(self) -> dict[str, Any]:
        """The JSON form, without the keys that only the other reader fills."""
        result = {
            name: list(value) if isinstance(value, tuple) else value
            for name, value in asdict(self).items()
            if self.reader == "vqa" or name not in _MODEL_ONLY
        }
        del result["evidence"]
        if self.reader == "ocr":
            result["evidence"] = [found.to_dict() for found in self.evidence]
        return result


_MODEL_ONLY = (
    *("generated", "generated_answer", "well_formed"),
    *("token_ids", "tokens", "router_logits"),
)
