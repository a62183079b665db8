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
from glimt.receipt.locales import words
from glimt.receipt.locales.numbers import decimal_mark, typed_amount
from glimt.receipt.parsing.dates import typed_date, typed_time
from glimt.spreadsheets import uninert

Cells = dict[str, str]

_EPOCH = datetime.date(1899, 12, 30)  # of a spreadsheet's day numbers
#: How spreadsheets in other languages spell the parts of a time.
_CLOCKS = {
    r"(?<=\d)(?:[.h]|[時时分분] ?)(?=\d)": ":",
    "[分분秒초]$": "",
    "vorm": "am",
    "nachm": "pm",
    "午前|上午": "오전",
    "午後|下午": "오후",
    r"(?<=[:시 ])(?=\d(?::|$))": "0",
}
_ONE_COLUMN = (
    "was opened as one column and saved again, as Excel does where decimals have commas. Write "
    "it anew, or correct the workbook that --output writes and save its first sheet as CSV"
)
_A_SUM = "It has no picture, store or date, and is taken for a sum of other rows."


def read_table(
    path: Path, text: str, date_order: str | None, currency: str | None
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each row's place, and its values as JSON results spell them."""
    start, separator = _find_header(path, text)
    rows = list(_cells(path, text, start, separator))
    amounts = [row.get(name, "") for _, row in rows for name in AMOUNTS]
    mark = decimal_mark(amounts) or {",": ".", ";": ","}.get(separator)
    dates = {text: _readings(text) for text in {row.get("date", "") for _, row in rows}}
    orders = [date_order] if date_order else _orders(list(dates.values()))
    for number, row in rows:
        if _is_sum(row):
            yield f"Row {number}", {"total": None, "error": _A_SUM}
            continue
        try:
            day = row.get("date") and _date(row["date"], dates[row["date"]], orders)
            yield f"Row {number}", _values(row, mark, currency) | {"date": day}
        except InputError as cause:
            raise InputError(f"Row {number} of {path}: {cause}") from None


def _find_header(path: Path, text: str) -> tuple[int, str]:
    """Its line, from 0, and what is between its cells. A title may be above it."""
    for at, line in enumerate(io.StringIO(text)):
        for separator in ",;\t":
            names = {_name(cell) for cell in line.split(separator)}
            if "total" in names and names & {"image", "date", "store", "currency"}:
                if separator == "," and re.search(r'^"[^"]*"$|;$', line.strip()):
                    raise InputError(f"{path} {_ONE_COLUMN}.")
                return at, separator
    raise InputError(f"{path} has no header with the columns total, and date or store.")


def _name(title: str) -> str:
    name = title.strip().strip('"').strip().lower().replace(" ", "_")
    return "image" if name == "picture" else name  # as a workbook has it


def _cells(path: Path, text: str, start: int, separator: str) -> Iterator[tuple[int, Cells]]:
    """Without empty rows, and the headers of tables that were pasted below."""
    lines = io.StringIO(text).readlines()[start:]
    reader = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=True)
    rows: list[list[str]] = []
    try:
        for line in reader:
            rows.append([uninert(cell.strip().lstrip("\ufeff")).strip() for cell in line])
    except csv.Error:
        place = f"Row {start + len(rows) + 1} of {path}"
        raise InputError(f'{place} has a stray quotation mark (").') from None
    names = _names(path, rows[0])
    width = min((len(cells) for cells in rows[1:] if any(cells[1:])), default=0)
    for number, cells in enumerate(rows[1:], start + 2):
        if {"total", "currency"} <= set(map(str.lower, cells)) or cells == rows[0]:
            names = _names(path, cells)
        elif not any(cells):
            continue
        elif any(cells[len(names) :]) or len(cells) > max(len(names), width):
            raise InputError(
                f"Row {number} of {path} has more cells than the header: "
                f"a value with {separator!r} in it needs quotation marks."
            )
        elif len(cells) == 1 and cells[0].count(",") >= len(names) - 1:
            raise InputError(f"{path} {_ONE_COLUMN}.")
        else:
            yield number, dict(zip(names, cells, strict=False))


def _names(path: Path, titles: Sequence[str]) -> list[str]:
    names = list(map(_name, titles))
    if "unit_price" in names:
        raise InputError(f"{path} lists items, and a report needs the table of receipts.")
    if twice := [name for name in ("total", "tax", "date", "currency") if names.count(name) > 1]:
        raise InputError(f"{path} has two columns named {twice[0]}.")
    return names


def _is_sum(row: Cells) -> bool:
    """Whether a row has a total, and at most a word such as Total to name it."""
    labels = filter(None, (row.get(name) for name in ("image", "store", "date")))
    return (
        bool(row.get("total"))
        and not (row.get("fingerprint") or re.search(r"\d\d", row.get("date", "")))
        and all(words.mentions(label, "total") or label.lower() == "sum" for label in labels)
    )


def _values(row: Cells, mark: str | None, currency: str | None) -> dict[str, Any]:
    values: dict[str, Any] = dict.fromkeys(("total",)) | row
    currency = row.get("currency", "").upper() or currency
    if currency and not re.fullmatch("[A-Z]{3}", currency):
        raise InputError(f'The currency "{row["currency"]}" must be a code such as EUR.')
    for name in AMOUNTS:
        is_blank = re.fullmatch(r"\W*", row.get(name, ""))  # the accounting format writes $ -
        values[name] = None if is_blank else typed_amount(row[name], currency, mark)
    try:
        taxes = typed_taxes(row.get("taxes", ""), currency, ".")
    except InputError:
        taxes = ()
    is_current = sum(line.amount for line in taxes) == values["tax"]  # else the tax was corrected
    # A spreadsheet takes digits for a number: it rounds long ones, and drops the first zeros.
    for name in ("number", "tax_id"):
        values[name] = re.sub(r"^\d[.,]?\d*E\+\d+$", "", row.get(name, ""))
    return values | {
        "time": _time(row.get("time", "")),
        "phone": re.sub(r"\D", "", row.get("phone", "")),
        "card": row.get("card") and row["card"].zfill(4),
        "taxes": [line.to_dict() for line in taxes if is_current],
        "items": _count(row.get("items", "")),
        "review": row["review"].split() if "review" in row else None,
        "warnings": [row.get("warnings")],
        "part": _count(row.get("part", "")),
    }


def _count(text: str) -> int | None:
    return int(found[1]) if (found := re.fullmatch(r"(\d{1,9})(?:[.,]0+)?", text)) else None


def _time(text: str) -> str:
    """Without the seconds that a spreadsheet adds. Other text still tells two purchases apart."""
    if re.fullmatch(r"0[.,]\d{3,}", text):  # as a part of the day
        minutes, seconds = divmod(round(float(text.replace(",", ".")) * 86_400), 60)
        text = f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    plain = " ".join(text.split())
    for spelling, usual in _CLOCKS.items():
        plain = re.sub(spelling, usual, plain)
    clock = typed_time(plain)
    return clock[:5] + clock[5:].removesuffix(":00") if clock else text


def _readings(text: str) -> dict[str, datetime.date]:
    """What a cell may mean, by order."""
    if found := re.fullmatch(r"([3-6][0-9]{4})(?:[.,]\d+)?", text):
        return {"": _EPOCH + datetime.timedelta(int(found[1]))}
    readings = typed_date(" ".join(text.split()))
    if "dmy" in readings and re.match(r"\d\d?\.", text):  # no country puts a point after the month
        readings.pop("mdy", None)
    return readings


def _orders(dates: Sequence[dict[str, datetime.date]]) -> list[str]:
    """Those in which all of a file's dates are dates, and likely ones."""
    dates = [readings for readings in dates if readings and "" not in readings]
    years = {
        order: [readings[order].year for readings in dates]
        for order in ("dmy", "mdy", "ymd")
        if dates and all(order in readings for readings in dates)
    }
    latest = datetime.date.today().year + 1
    years = {order: own for order, own in years.items() if max(own) <= latest} or years
    # Days taken for years are mostly long past: 14/03/25 is not of 2014.
    if "ymd" in years and min(years["ymd"]) + 3 < max(map(min, years.values())):
        del years["ymd"]
    return list(years)


def _date(text: str, readings: dict[str, datetime.date], orders: Sequence[str]) -> datetime.date:
    days = {readings[order] for order in orders if order in readings} or set(readings.values())
    if len(days) > 1:
        spelt = " or ".join(map(str, sorted(days)))
        raise InputError(f'The date "{text}" may be {spelt}; --date-order settles it.')
    if not days:
        raise InputError(f'"{text}" is not a date with its day, month and year.')
    return days.pop()
