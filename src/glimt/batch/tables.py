"""The CSV tables that receipts' records are written as."""

import re

from glimt.batch.csv import Csv, inert
from glimt.batch.jobs import Row
from glimt.receipt.record import FIELDS

_ITEM_COLUMNS = ("name", "quantity", "unit_price", "total")
_ITEM_CONTEXT = ("store", "date", "currency")
_LAST_COLUMNS = ("warnings", "error", "part", "pages", "fingerprint")


def receipt_table() -> Csv:
    """A line for each receipt."""
    return Csv(("image", *FIELDS, "items", *_LAST_COLUMNS), _receipt_lines)


def item_table() -> Csv:
    """A line for each item, and one with no item for a receipt that has none."""
    return Csv(("image", *_ITEM_CONTEXT, *_ITEM_COLUMNS, *_LAST_COLUMNS), _item_lines)


def _receipt_lines(row: Row) -> list[dict[str, str]]:
    count = None if row["error"] else len(row["items"])
    values = {name: row[name] for name in FIELDS} | {"phone": _grouped_phone(row), "items": count}
    return [_cells(row, values)]


def _item_lines(row: Row) -> list[dict[str, str]]:
    context = {name: row[name] for name in _ITEM_CONTEXT}
    return [_cells(row, context | item) for item in row["items"] or [{}]]


def _cells(row: Row, values: Row) -> dict[str, str]:
    """Pages are joined by spaces, as a spreadsheet takes 1-2 for a date and 1,2 for a number."""
    values = values | {name: row.get(name) for name in _LAST_COLUMNS}
    values |= {name: " ".join(map(str, values[name] or ())) for name in ("warnings", "pages")}
    texts = {name: "" if value is None else str(value) for name, value in values.items()}
    cells = {n: t if re.fullmatch(r"-[0-9.]+", t) else inert(t) for n, t in texts.items()}
    return {"image": inert(row["image"]), **cells}


def _grouped_phone(row: Row) -> str | None:
    """With hyphens, since a spreadsheet takes bare digits for a number and drops the first zero."""
    if not row["phone"]:
        return None
    groups = re.findall(r"\d+", row["evidence"]["phone"]["text"])
    return "-".join(groups if groups[1:] else (groups[0][:-4], groups[0][-4:]))
