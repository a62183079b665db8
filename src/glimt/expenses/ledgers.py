"""A report's receipts for bookkeeping: as a Beancount ledger, or as a bank statement's CSV."""

import csv
import io
import re
from collections.abc import Iterator

from glimt.expenses.expense import Expense
from glimt.expenses.report import Report
from glimt.receipt.locales.words import fold
from glimt.receipt.sums import add
from glimt.spreadsheets import inert

_CASH, _CARD, _UNKNOWN = "Assets:Cash", "Liabilities:Card", "Equity:Unknown-Payment"


def is_bookable(expense: Expense) -> bool:
    return bool(expense.receipt.date and expense.receipt.currency)


def to_beancount(report: Report) -> bytes:
    """A receipt that is to be checked is flagged with `!`. One that is left out is a comment."""
    entries = list(filter(is_bookable, report.counted))
    accounts = sorted({account for each in entries for account in _accounts(each)})
    lines = [f"{entries[0].receipt.date} open {account}" for account in accounts]
    for each in entries:
        lines += ["", *_transaction(each)]
    left = [n for n in report.notices if not (n.is_counted and is_bookable(n.expense))]
    if left:
        lines += ["", *(_plain(f"; Left out: {n.expense.name}: {n.text}") for n in left)]
    return "".join(f"{line}\n" for line in lines).encode()


def _transaction(expense: Expense) -> Iterator[str]:
    receipt, (spent, paid) = expense.receipt, _accounts(expense)
    names = ", ".join(item.name for item in receipt.items[:3]) + " …" * (len(receipt.items) > 3)
    flag = "!" if receipt.review else "*"
    yield f"{receipt.date} {flag} {_quoted(receipt.store or '')} {_quoted(names)}"
    yield f"  receipt: {_quoted(expense.name)}"
    if receipt.number:
        yield f"  number: {_quoted(receipt.number)}"
    if receipt.tax is not None:
        yield f"  tax: {receipt.tax:f} {receipt.currency}"
    total = add([receipt.total])
    yield f"  {spent}  {total:f} {receipt.currency}"
    yield f"  {paid}  {-total:f} {receipt.currency}"


def _accounts(expense: Expense) -> tuple[str, str]:
    receipt = expense.receipt
    name = "-".join(re.findall("[a-z0-9]+", fold(receipt.category or ""))).title() or "Other"
    is_card = receipt.card or receipt.payment not in (None, "cash")
    return (
        expense.account or f"Expenses:{name}",
        _CARD if is_card else _CASH if receipt.payment else _UNKNOWN,
    )


def _plain(text: str) -> str:
    return "".join(char if char.isprintable() else " " for char in text)


def _quoted(text: str) -> str:
    return '"' + _plain(text).replace("\\", "\\\\").replace('"', '\\"') + '"'


def to_statements(report: Report) -> dict[str, bytes]:
    """A CSV for each currency, the commonest first, as an account has only one.

    With the user's rates, what has a rate is converted. QuickBooks takes no further columns.
    """
    tables: dict[str, list[list[str]]] = {}
    for each in filter(is_bookable, report.counted):
        receipt, converted = each.receipt, report.converted(each)
        amount, currency = add([receipt.total]), str(receipt.currency)
        about = [receipt.store or each.name, receipt.category, receipt.number]
        if report.rates and converted is not None and currency != report.rates.currency:
            about.append(f"{amount:f} {currency}")
            amount, currency = converted, report.rates.currency
        description = inert(_plain(" - ".join(filter(None, about))))
        tables.setdefault(currency, []).append([str(receipt.date), description, f"{-amount:f}"])
    commonest = sorted(tables.items(), key=lambda table: -len(table[1]))
    return {currency: _csv(rows) for currency, rows in commonest or [("", [])]}


def _csv(rows: list[list[str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows([["Date", "Description", "Amount"], *rows])
    return text.getvalue().encode()
