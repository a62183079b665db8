"""A report as an Excel workbook."""

import datetime
import io
import os
from collections.abc import Iterable, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any
from urllib.parse import quote

import xlsxwriter

from glimt.expenses.expense import Expense
from glimt.expenses.report import Report, Sum
from glimt.receipt.record import Tax

_RECEIPT = (
    *("date", "time", "store", "category", "currency", "total", "tax", "subtotal", "discount"),
    *("service", "tip", "payment", "card", "number", "tax_id", "country", "address"),
)
_MOST_CHARTS, _MOST_LINKS = 6, 65_530  # the second is Excel's limit for a sheet

Cell = str | int | Decimal | datetime.date | Expense | None


def to_workbook(report: Report, folder: Path | None = None) -> bytes:
    """Links to pictures are relative to `folder`, where the workbook will be."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheets = _Sheets(book, folder)
        converted = [f"total in {report.rates.currency}"] if report.rates else []
        receipts = (
            [
                *(getattr(e.receipt, name) for name in _RECEIPT),
                *(report.converted(e) for _ in converted),
                " ".join(e.receipt.review),
                e,
            ]
            for e in report.counted
        )
        sheets.add("Receipts", [*_RECEIPT, *converted, "review", "picture"], receipts)
        context = ["date", "store", "currency"]
        items = (
            [
                e.receipt.date,
                e.receipt.store,
                e.receipt.currency,
                i.name,
                i.quantity,
                i.unit_price,
                i.total,
                e,
            ]
            for e in report.counted
            for i in e.receipt.items
        )
        sheets.add("Items", [*context, "name", "quantity", "unit_price", "total", "picture"], items)
        taxes = (
            [e.receipt.date, e.receipt.store, e.receipt.currency, t.rate, t.amount, e]
            for e in report.counted
            for t in _taxes(e)
        )
        sheet = sheets.add("Tax by rate", [*context, "rate", "tax", "picture"], taxes)
        sheets.fill(sheet, ["currency", "rate", "sum of tax"], _by_rate(report.counted), 7)
        sums = sorted(report.sums(), key=lambda each: each.currency or "~")
        rows = (
            [
                *s.group.values(),
                s.currency,
                s.count,
                s.total,
                s.tax,
                *(s.converted for _ in converted),
            ]
            for s in sums
        )
        sheet = sheets.add(
            "Sums", [*report.by, "currency", "count", "total", "tax", *converted], rows
        )
        _chart(book, sheet, sums, len(report.by))
        notices = (
            [
                n.expense,
                n.text,
                "yes" if n.is_counted else "no",
                n.expense.receipt.date,
                n.expense.receipt.store,
                n.expense.receipt.total,
            ]
            for n in report.notices
        )
        sheets.add("To check", ["picture", "what", "counted", "date", "store", "total"], notices)
    return file.getvalue()


class _Sheets:
    def __init__(self, book: Any, folder: Path | None) -> None:
        self._book, self._folder = book, folder
        self._bold, self._date = (
            book.add_format({"bold": True}),
            book.add_format({"num_format": "yyyy-mm-dd"}),
        )
        self._places = [
            book.add_format({"num_format": f"#,##0.{'0' * n}".rstrip(".")}) for n in range(10)
        ]

    def add(self, name: str, titles: Sequence[str], rows: Iterable[Sequence[Cell]]) -> Any:
        sheet = self._book.add_worksheet(name)
        sheet.autofilter(0, 0, self.fill(sheet, titles, rows), len(titles) - 1)
        sheet.freeze_panes(1, 0)
        return sheet

    def fill(
        self, sheet: Any, titles: Sequence[str], rows: Iterable[Sequence[Cell]], first: int = 0
    ) -> int:
        """From that column on. Returns how many rows there were."""
        row = 0
        for column, title in enumerate(titles, first):
            sheet.write_string(0, column, title, self._bold)
        for row, cells in enumerate(rows, 1):
            for column, cell in enumerate(cells, first):
                self._write(sheet, row, column, cell)
        sheet.autofit(400)
        return row

    def _write(self, sheet: Any, row: int, column: int, cell: Cell) -> None:
        """Text is written as text, whatever it looks like."""
        if isinstance(cell, Expense):
            link = self._link(cell) if row <= _MOST_LINKS else None
            if link is None or sheet.write_url(row, column, link, string=_storable(cell.name)):
                sheet.write_string(row, column, _storable(cell.name))
        elif isinstance(cell, datetime.date):
            sheet.write_datetime(row, column, cell, self._date)
        elif isinstance(cell, Decimal):
            sheet.write_number(
                row, column, float(cell), self._places[max(0, -int(cell.as_tuple().exponent))]
            )
        elif isinstance(cell, int):
            sheet.write_number(row, column, cell)
        elif cell:
            sheet.write_string(row, column, _storable(cell))

    def _link(self, expense: Expense) -> str | None:
        if expense.picture is None or self._folder is None:
            return None
        is_near = expense.picture.anchor == self._folder.absolute().anchor
        path = os.path.relpath(expense.picture, self._folder) if is_near else str(expense.picture)
        return "external:" + quote(
            _storable(path).replace(os.sep, "/"), safe="/:" * (not is_near) or "/"
        )


def _storable(text: str) -> str:
    """XlsxWriter takes a string in <r> tags for XML of its own."""
    text = text.encode("utf-8", "backslashreplace").decode()
    return f"{text} " if text.startswith("<r>") and text.endswith("</r>") else text


def _taxes(expense: Expense) -> Sequence[Tax]:
    """One line without a rate, unless the lines make the tax."""
    lines, tax = expense.receipt.taxes, expense.receipt.tax
    return lines if sum(line.amount for line in lines) == tax else [Tax(None, tax)] if tax else []


def _by_rate(expenses: Iterable[Expense]) -> list[list[Cell]]:
    sums: dict[tuple[str | None, Decimal | None], Decimal] = {}
    for expense in expenses:
        for line in _taxes(expense):
            key = expense.receipt.currency, line.rate
            sums[key] = sums.get(key, 0) + line.amount
    return [[*key, sums[key]] for key in sorted(sums, key=lambda key: (key[0] or "~", key[1] or 0))]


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
