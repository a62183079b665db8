"""A report as an Excel workbook."""

import datetime
import io
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any
from urllib.parse import quote

import xlsxwriter
from rich.cells import cell_len

from glimt.expenses.expense import Expense
from glimt.expenses.report import Report, Sum
from glimt.receipt.record import Tax

_RECEIPT = (
    *("date", "time", "store", "category", "currency", "total", "tax", "subtotal", "discount"),
    *("service", "tip", "payment", "card", "number", "tax_id", "country", "address"),
)
_CONTEXT = ("date", "store", "currency")
_MOST_CHARTS, _WIDEST = 6, 50
_MOST_LINKS, _FIRST_YEAR = 65_530, 1901  # Excel's limits
#: What a link must escape. Excel does not decode escapes of other letters.
_UNSAFE = re.compile(r"[^/\xa0-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]+")

Cell = str | int | Decimal | datetime.date | Expense | None
Row = Sequence[Cell]


def to_workbook(report: Report, folder: Path | None = None) -> bytes:
    """Links to pictures are relative to `folder`, where the workbook will be."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheets = _Sheets(book, folder and folder.resolve())
        sheets.add("Receipts", _receipts(report))
        sheets.add("Items", _items(report))
        sheets.add("Tax by rate", _tax_lines(report), beside=_by_rate(report))
        sums = sorted(report.sums(), key=lambda each: each.currency or "~")
        _chart(book, sheets.add("Sums", _sums(report, sums)), sums, len(report.by))
        sheets.add("To check", _notices(report))
    return file.getvalue()


def _receipts(report: Report) -> Iterator[Row]:
    """Each table starts with its titles."""
    converted = [f"total in {report.rates.currency}"] if report.rates else []
    yield *_RECEIPT, *converted, "review", "picture"
    for each in report.counted:
        values = [getattr(each.receipt, name) for name in _RECEIPT]
        values += [report.converted(each) for _ in converted]
        yield *values, " ".join(each.receipt.review), each


def _items(report: Report) -> Iterator[Row]:
    yield *_CONTEXT, "name", "quantity", "unit_price", "total", "picture"
    for each in report.counted:
        for item in each.receipt.items:
            yield *_context(each), item.name, item.quantity, item.unit_price, item.total, each


def _tax_lines(report: Report) -> Iterator[Row]:
    yield *_CONTEXT, "rate", "tax", "picture"
    for each in report.counted:
        for line in _taxes(each):
            yield *_context(each), line.rate, line.amount, each


def _by_rate(report: Report) -> Iterator[Row]:
    sums: defaultdict[tuple[str | None, Decimal | None], Decimal] = defaultdict(Decimal)
    for each in report.counted:
        for line in _taxes(each):
            sums[each.receipt.currency, line.rate] += line.amount
    yield "currency", "rate", "sum of tax"
    for key in sorted(sums, key=lambda key: (key[0] or "~", key[1] or 0)):
        yield *key, sums[key]


def _sums(report: Report, sums: Sequence[Sum]) -> Iterator[Row]:
    converted = [f"total in {report.rates.currency}"] if report.rates else []
    yield *report.by, "currency", "count", "total", "tax", *converted
    for each in sums:
        amounts = each.total, each.tax, *(each.converted for _ in converted)
        yield *each.group.values(), each.currency, each.count, *amounts


def _notices(report: Report) -> Iterator[Row]:
    yield "picture", "counted", *_CONTEXT, "total", "what"
    for notice in report.notices:
        each, counted = notice.expense, "yes" if notice.is_counted else "no"
        yield each, counted, *_context(each), each.receipt.total, notice.text


def _context(expense: Expense) -> list[Cell]:
    return [getattr(expense.receipt, name) for name in _CONTEXT]


class _Sheets:
    def __init__(self, book: Any, folder: Path | None) -> None:
        self._book, self._folder = book, folder
        self._bold = book.add_format({"bold": True})
        self._date = book.add_format({"num_format": "yyyy-mm-dd"})
        self._links: dict[Expense, str | None] = {}
        self._places = [
            book.add_format({"num_format": f"#,##0.{'0' * n}".rstrip(".")}) for n in range(10)
        ]

    def add(self, name: str, rows: Iterator[Row], beside: Iterator[Row] | None = None) -> Any:
        sheet = self._book.add_worksheet(name)
        last_row, last_column = self._fill(sheet, rows, 0)
        if beside:  # whose rows a filter would hide
            self._fill(sheet, beside, last_column + 2)
        else:
            sheet.autofilter(0, 0, last_row, last_column)
        sheet.freeze_panes(1, 0)
        return sheet

    def _fill(self, sheet: Any, rows: Iterator[Row], first: int) -> tuple[int, int]:
        """From that column on. Returns the last row and column."""
        row, titles = 0, next(rows)
        widths = [_width(title) + 2 for title in titles]  # with the filter's button
        for column, title in enumerate(titles, first):
            sheet.write_string(0, column, title, self._bold)
        for row, cells in enumerate(rows, 1):
            for column, cell in enumerate(cells, first):
                self._write(sheet, row, column, cell)
                widths[column - first] = max(widths[column - first], _width(cell))
        for column, width in enumerate(widths, first):
            sheet.set_column(column, column, min(width, _WIDEST) + 2)
        return row, first + len(titles) - 1

    def _write(self, sheet: Any, row: int, column: int, cell: Cell) -> None:
        """Text is written as text, whatever it looks like."""
        if isinstance(cell, Expense):
            if cell not in self._links:
                self._links[cell] = self._link(cell)
            link, name = self._links[cell] if row <= _MOST_LINKS else None, _storable(cell.name)
            if link is None or sheet.write_url(row, column, link, string=name):
                sheet.write_string(row, column, name)
        elif isinstance(cell, datetime.date) and cell.year >= _FIRST_YEAR:
            sheet.write_datetime(row, column, cell, self._date)
        elif isinstance(cell, Decimal):
            places = self._places[max(0, -int(cell.as_tuple().exponent))]
            sheet.write_number(row, column, float(cell), places)
        elif isinstance(cell, int):
            sheet.write_number(row, column, cell)
        elif cell:
            sheet.write_string(row, column, _storable(str(cell)))

    def _link(self, expense: Expense) -> str | None:
        if expense.picture is None or self._folder is None:
            return None
        if expense.picture.anchor != self._folder.anchor:
            return expense.picture.as_uri()
        path = os.path.relpath(expense.picture, self._folder).replace(os.sep, "/")
        return "external:./" + _UNSAFE.sub(lambda found: quote(os.fsencode(found[0])), path)


def _width(cell: Cell) -> int:
    """As it is shown. XlsxWriter's own measure leaves out separators, and Excel then shows ###."""
    if isinstance(cell, Decimal):
        return len(f"{cell:,f}")
    return cell_len(cell.name if isinstance(cell, Expense) else str(cell or ""))


def _storable(text: str) -> str:
    """XlsxWriter takes a string in <r> tags for XML of its own."""
    text = text.encode("utf-8", "backslashreplace").decode()
    return f"{text} " if text.startswith("<r>") and text.endswith("</r>") else text


def _taxes(expense: Expense) -> Sequence[Tax]:
    """One line without a rate, unless the lines make the tax."""
    lines, tax = expense.receipt.taxes, expense.receipt.tax
    return lines if sum(line.amount for line in lines) == tax else [Tax(None, tax)] if tax else []


def _chart(book: Any, sheet: Any, sums: Sequence[Sum], groups: int) -> None:
    """One for each currency, as their sums can't share an axis."""
    currencies = [each.currency for each in sums]
    commonest = sorted(dict.fromkeys(currencies), key=currencies.count, reverse=True)
    for at, currency in enumerate(commonest[:_MOST_CHARTS]):
        first = currencies.index(currency) + 1
        last, chart = first + currencies.count(currency) - 1, book.add_chart({"type": "column"})
        chart.add_series(
            {
                "categories": [sheet.name, first, 0, last, max(groups - 1, 0)],
                "values": [sheet.name, first, groups + 2, last, groups + 2],
            }
        )
        chart.set_title({"name": f"Total in {currency}" if currency else "Total with no currency"})
        chart.set_legend({"none": True})
        sheet.insert_chart(1 + 16 * at, groups + 6, chart, {"x_scale": 1.5})
