"""What the API does with records that were read earlier. It needs no model, and keeps nothing."""

import io
import re
import zipfile

from glimt.batch.jobs import Row
from glimt.batch.tables import item_table, receipt_table
from glimt.errors import InputError
from glimt.expenses import ledgers
from glimt.expenses.expense import Expense, from_row
from glimt.expenses.report import Report, make_report
from glimt.expenses.workbook import to_workbook
from glimt.receipt.corrections import TypedItem, correct, recheck, suggestions
from glimt.receipt.fields import FIELDS
from glimt.receipt.sums import check
from glimt.web import schemas

_WORKBOOK = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


def corrected(asked: schemas.Corrections) -> Row:
    record = asked.record
    items = (
        None if asked.items is None else [TypedItem(each.texts, each.read) for each in asked.items]
    )
    made = correct(
        record.restored(),
        asked.texts,
        items,
        [*record.corrected, *record.confirmed, *asked.confirmed],
    )
    receipt, changed = made.receipt, {*record.corrected, *made.changed}
    names = {
        "corrected": [name for name in (*FIELDS, "taxes", "items") if name in changed],
        "confirmed": [name for name in FIELDS if name in (*record.confirmed, *asked.confirmed)],
    }
    typed = {name: text for name, text in asked.texts.items() if name not in made.faults}
    has_sums = receipt.total is not None and (bool(receipt.items) or receipt.subtotal is not None)
    return {
        "record": record.model_dump(mode="json")
        | receipt.to_dict()
        | names
        | {"typed": record.typed | typed},
        "faults": made.faults,
        "suggestions": suggestions(receipt),
        "adds_up": not check(receipt) if has_sums else None,
    }


def as_csv(table: schemas.Table) -> bytes:
    """What `glimt receipt --csv` or `--items` would write for these records."""
    layout = item_table() if table.rows == "items" else receipt_table()
    return layout.header + b"".join(layout.encode(_row(record)) for record in table.records)


def summary(asked: schemas.Books) -> Row:
    expenses, report = _report(asked)
    places = {expense: at for at, expense in enumerate(expenses)}
    return {
        "sums": [each.to_dict() for each in report.sums()],
        "duplicates": [
            {"record": places[each.expense], "of": places[each.of], "reason": each.reason}
            for each in report.duplicates
        ],
        "notices": [
            {"record": places[each.expense], "text": each.text, "counted": each.is_counted}
            for each in report.notices
        ],
    }


def as_file(asked: schemas.BooksFile) -> tuple[bytes, str]:
    """Its content and its media type. Statements in several currencies come in one archive."""
    _, report = _report(asked)
    if asked.format == "xlsx":
        return to_workbook(report), _WORKBOOK
    if asked.format == "beancount":
        return ledgers.to_beancount(report), "text/plain"
    tables, archive = ledgers.to_statements(report), io.BytesIO()
    if len(tables) == 1:
        return tables.popitem()[1], "text/csv"
    with zipfile.ZipFile(archive, "w") as files:
        for currency, table in tables.items():
            files.writestr(f"statement-{currency}.csv", table)
    return archive.getvalue(), "application/zip"


def _report(asked: schemas.Books) -> tuple[list[Expense], Report]:
    try:
        expenses = [from_row(_row(record), trust=1) for record in asked.records]
    except InputError as cause:
        raise InputError(f"A record {cause}.") from None
    return expenses, make_report(expenses, asked.by)


def _row(record: schemas.Receipt) -> Row:
    """With the verdict on it as it stands. A phone is grouped as it was typed, or printed."""
    printed = record.evidence["phone"].text if "phone" in record.evidence else ""
    row = record.model_dump(mode="json")
    spellings = (record.typed.get("phone", ""), printed)
    fitting = (text for text in spellings if re.sub(r"\D", "", text) == row["phone"])
    row["evidence"] = {"phone": {"text": next(fitting, row["phone"])}}
    if record.error:
        return row
    checked = recheck(record.restored(), [*record.corrected, *record.confirmed])
    return row | {"warnings": checked.warnings, "review": list(checked.review)}
