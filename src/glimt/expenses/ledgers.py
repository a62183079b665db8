"""A report's receipts for bookkeeping: as a Beancount ledger, or as a bank statement's CSV."""

import csv
import io
import re
from collections.abc import Iterator
from decimal import Decimal

from glimt.expenses.expense import Expense
from glimt.expenses.report import Report
from glimt.receipt.locales.words import fold
from glimt.spreadsheets import inert

_CASH, _CARD, _UNKNOWN = "Assets:Cash", "Liabilities:Card", "Equity:Unknown-Payment"


def bookable(report: Report) -> list[Expense]:
    """An entry needs its date and its currency."""
    return [
        e
        for e in report.counted
        if e.receipt.date and re.fullmatch("[A-Z]{3}", e.receipt.currency or "")
    ]


def to_beancount(report: Report) -> bytes:
    """A receipt that is to be checked is flagged with `!`. One that is left out is a comment."""
    entries = bookable(report)
    accounts = sorted({account for each in entries for account in _accounts(each)})
    lines = [f"{entries[0].receipt.date} open {account}" for account in accounts]
    for each in entries:
        lines += ["", *_transaction(each)]
    booked = {each.name for each in entries}
    left = [n for n in report.notices if not n.is_counted or n.expense.name not in booked]
    lines += [""] * bool(left) + [
        f"; Left out: {_quoted(f'{n.expense.name}. {n.text}')}" for n in left
    ]
    return "".join(f"{line}\n" for line in lines).encode("utf-8", "backslashreplace")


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
    total = receipt.total or Decimal(0)
    yield f"  {spent}  {total:f} {receipt.currency}"
    yield f"  {paid}  {0 - total:f} {receipt.currency}"


def _accounts(expense: Expense) -> tuple[str, str]:
    receipt = expense.receipt
    name = "-".join(re.findall("[a-z0-9]+", fold(receipt.category or ""))).title() or "Other"
    is_card = receipt.card or receipt.payment not in (None, "cash")
    return (
        expense.account or f"Expenses:{name}",
        _CARD if is_card else _CASH if receipt.payment else _UNKNOWN,
    )


def _quoted(text: str) -> str:
    plain = "".join(char if char.isprintable() else " " for char in text)
    return '"' + plain.replace("\\", "\\\\").replace('"', '\\"') + '"'


def to_statements(report: Report) -> dict[str, bytes]:
    """A CSV for each currency, as an account has only one. The user's rates make fewer."""
    tables: dict[str, list[list[str]]] = {}
    for each in bookable(report):
        receipt, converted = each.receipt, report.converted(each)
        currency = (
            report.rates.currency
            if report.rates and converted is not None
            else str(receipt.currency)
        )
        amount = receipt.total or Decimal(0) if converted is None else converted
        original = f"{receipt.total} {receipt.currency}" * (currency != receipt.currency)
        about = " - ".join(filter(None, (receipt.store, receipt.category, original))) or each.name
        texts = about, receipt.store or "", receipt.number or each.name
        description, payee, reference = (inert(" ".join(text.split())) for text in texts)
        tables.setdefault(currency, []).append(
            [str(receipt.date), description, f"{0 - amount:f}", payee, reference]
        )
    return {currency: _csv(rows) for currency, rows in (tables or {"": []}).items()}


def _csv(rows: list[list[str]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows([["Date", "Description", "Amount", "Payee", "Reference"], *rows])
    return text.getvalue().encode("utf-8", "backslashreplace")
