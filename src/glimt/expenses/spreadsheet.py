"""A table of receipts as a spreadsheet saves it, with its own separators, numbers and dates."""

import csv
import datetime
import io
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from glimt.errors import InputError
from glimt.receipt.corrections import typed_taxes
from glimt.receipt.fields import AMOUNTS
from glimt.receipt.locales.numbers import decimal_mark, typed_amount
from glimt.receipt.parsing.dates import typed_date, typed_time

Cells = dict[str, str]

_EPOCH = datetime.date(1899, 12, 30)  # of a spreadsheet's day numbers


def read_table(
    path: Path, text: str, date_order: str | None
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each row's place, and its values as JSON results spell them."""
    rows = list(_cells(path, text))
    mark = decimal_mark([row.get(name, "") for _, row in rows for name in AMOUNTS])
    order = date_order or _order([row.get("date", "") for _, row in rows])
    for number, row in rows:
        try:
            yield f"Row {number}", _values(row, mark, order)
        except InputError as cause:
            raise InputError(f"Row {number} of {path}: {cause}") from None


def _cells(path: Path, text: str) -> Iterator[tuple[int, Cells]]:
    header = re.search(r'(?im)(?:^|([,;\t]))[ "]*total[ "]*(?:([,;\t])|\r?$)', text)
    if header is None:
        raise InputError(f"{path} has no column named total, so it is no table of receipts.")
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=header[1] or header[2] or ",", strict=True
    )
    names: list[str] = []
    try:
        for number, line in enumerate(reader, 1):
            cells = [re.sub(r"^'(?=\s*[-=+@＝＋－＠])", "", cell).strip() for cell in line]
            if not names:
                names = [cell.lower() for cell in cells] * ("total" in map(str.lower, cells))
                _check_names(path, names)
            elif any(cells[len(names) :]):
                raise InputError(
                    f"Row {number} of {path} has more cells than the header: "
                    "a value that holds a comma needs quotation marks."
                )
            elif _is_receipt(row := dict(zip(names, cells, strict=False))):
                yield number, row
    except csv.Error:
        raise InputError(
            f'{path} has a stray quotation mark (") near line {reader.line_num}.'
        ) from None


def _check_names(path: Path, names: Sequence[str]) -> None:
    if "unit_price" in names:
        raise InputError(f"{path} lists items, and a report needs the table of receipts.")
    if twice := [name for name in ("total", "tax", "date", "currency") if names.count(name) > 1]:
        raise InputError(f"{path} has two columns named {twice[0]}.")


def _is_receipt(row: Cells) -> bool:
    """Unlike an empty row, a second header, or a sum that the user has put under the table."""
    named = [row.get(name, "").lower() for name in ("image", "store", "date")]
    is_sum = (
        not named[2] and not row.get("fingerprint") and set(named) <= {"", "total", "sum", "summe"}
    )
    return any(row.values()) and row.get("total", "").lower() != "total" and not is_sum


def _order(dates: Sequence[str]) -> str | None:
    """The one order in which all of a file's dates are dates."""
    readings = [own for text in dates if (own := typed_date(text)) and "" not in own]
    orders = {"dmy", "mdy"}.intersection(*readings)
    if len(orders) == 2 and any(re.match(r"\d\d?\.\d", text) for text in dates):
        return "dmy"  # no country puts points after the month first
    return orders.pop() if len(orders) == 1 else None


def _values(row: Cells, mark: str | None, order: str | None) -> dict[str, Any]:
    values: dict[str, Any] = {name: text or None for name, text in row.items()}
    currency = row.get("currency", "").upper()
    if currency and not re.fullmatch("[A-Z]{3}", currency):
        raise InputError(f'The currency "{row["currency"]}" must be a code such as EUR.')
    for name in AMOUNTS:
        values[name] = typed_amount(row[name], currency, mark) if row.get(name) else None
    try:
        taxes = typed_taxes(row.get("taxes", ""), currency, ".")
    except InputError:
        taxes = ()
    is_current = sum(line.amount for line in taxes) == values["tax"]  # else the tax was corrected
    return values | {
        "date": _date(row["date"], order) if row.get("date") else None,
        "time": typed_time(row.get("time", "")),
        "taxes": [line.to_dict() for line in taxes if is_current],
        "items": int(row["items"]) if row.get("items", "").isdecimal() else None,
        "review": row.get("review", "").split(),
        "warnings": [row["warnings"]] if row.get("warnings") else [],
        "part": row["part"] if row.get("part", "").isdecimal() else None,
    }


def _date(text: str, order: str | None) -> str:
    if re.fullmatch(r"[3-6][0-9]{4}", text):
        return str(_EPOCH + datetime.timedelta(int(text)))
    readings = typed_date(text)
    days = {day for name, day in readings.items() if name != "ymd" or len(readings) == 1}
    if order in readings:
        return str(readings[str(order)])
    if len(days) == 1:
        return str(days.pop())
    if days:
        raise InputError(
            f'The date "{text}" may be {" or ".join(map(str, sorted(days)))}; '
            "--date-order settles it."
        )
    raise InputError(f'"{text}" is not a date with its day, month and year.')
