"""The CSV tables that receipts' records are written as."""

import re
from collections.abc import Iterable

from glimt.batch.csv import Csv
from glimt.batch.jobs import Row
from glimt.receipt.fields import FIELDS
from glimt.spreadsheets import inert

_ITEM_COLUMNS = ("name", "quantity", "unit_price", "total")
_ITEM_CONTEXT = ("store", "date", "currency")
_ORIGIN = ("part", "pages", "fingerprint")
_OF_EVERY_LINE = ("warnings", "error", *_ORIGIN, "review")
#: Programs may count columns, so these fields come last.
_DETAILS = tuple(FIELDS)[tuple(FIELDS).index("country") :]


def receipt_table() -> Csv:
    """A line for each receipt."""
    first, last = (name for name in FIELDS if name not in _DETAILS), (*_DETAILS, "taxes")
    columns = ("image", *first, "items", *_OF_EVERY_LINE, *last)
    return Csv(columns, _receipt_lines, (*_ORIGIN, "review", *last))


def item_table() -> Csv:
    """A line for each item, and one with no item for a receipt that has none."""
    columns = ("image", *_ITEM_CONTEXT, *_ITEM_COLUMNS, *_OF_EVERY_LINE)
    return Csv(columns, _item_lines, (*_ORIGIN, "review"))


def spell_taxes(taxes: Iterable[Row]) -> str:
    """As in `19% 1.60; 7% 0.35`."""
    return "; ".join(f"{tax['rate']}% " * bool(tax["rate"]) + tax["amount"] for tax in taxes)


def _receipt_lines(row: Row) -> list[dict[str, str]]:
    count = None if row["error"] else len(row["items"])
    spelt = {"phone": _grouped_phone(row), "items": count, "taxes": spell_taxes(row["taxes"] or ())}
    return [_cells(row, {name: row[name] for name in FIELDS} | spelt)]


def _item_lines(row: Row) -> list[dict[str, str]]:
    context = {name: row[name] for name in _ITEM_CONTEXT}
    return [_cells(row, context | item) for item in row["items"] or [{}]]


def _cells(row: Row, values: Row) -> dict[str, str]:
    """Pages are joined by spaces, as a spreadsheet takes 1-2 for a date and 1,2 for a number."""
    values = values | {name: row.get(name) for name in _OF_EVERY_LINE}
    for name in ("warnings", "pages", "review"):
        values[name] = " ".join(map(str, values[name] or ()))
    texts = {name: "" if value is None else str(value) for name, value in values.items()}
    cells = {n: t if re.fullmatch(r"-[0-9.]+", t) else inert(t) for n, t in texts.items()}
    return {"image": inert(row["image"]), **cells}


def _grouped_phone(row: Row) -> str | None:
    """With hyphens, since a spreadsheet takes bare digits for a number and drops the first zero."""
    if not row["phone"]:
        return None
    groups = re.findall(r"\d+", row["evidence"]["phone"]["text"])
    return "-".join(groups if groups[1:] else (groups[0][:-4], groups[0][-4:]))
