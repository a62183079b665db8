"""`glimt report`: receipts into sums, a workbook or a ledger."""

import calendar
import datetime
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from glimt.cli.console import harmless, say, tell
from glimt.cli.options import json_option, output_to, ray_option, reading_options, workers_option
from glimt.errors import GlimtError

if TYPE_CHECKING:
    from glimt.batch.jobs import Row
    from glimt.batch.reading import Reading
    from glimt.cli.running import Batch
    from glimt.expenses.expense import Expense
    from glimt.expenses.report import Report, Sum

_DAY = "as 2026-04-01, 2026-04 or 2026."


@click.command()
@click.argument("inputs", nargs=-1, required=True, metavar="INPUT...")
@click.option("--by", default="month", help="Any of month, store and category, with commas.")
@click.option("--from", "start", metavar="DAY", help=f"The first day to count, {_DAY}")
@click.option("--until", metavar="DAY", help="The last day to count.")
@json_option
@output_to(help="Also write a .xlsx, .beancount or .csv.")
@click.option("--force", is_flag=True, help="Replace that file if it exists.")
@click.option(
    "--rules", type=click.Path(path_type=Path), help="Your names and categories for stores."
)
@click.option("--rates", type=click.Path(path_type=Path), help="Your exchange rates.")
@reading_options
@workers_option
@ray_option
def report(
    inputs: Sequence[str],
    by: str,
    start: str | None,
    until: str | None,
    as_json: bool,
    output: Path | None,
    force: bool,
    rules: Path | None,
    rates: Path | None,
    reading: "Reading",
    workers: int | None,
    ray: str | None,
) -> None:
    """Add up receipts, and write them for the books.

    INPUT: Pictures, PDFs, folders, or files of results.
    """
    from glimt.batch.formats import to_json
    from glimt.cli.running import Batch
    from glimt.expenses.report import check_groups, make_report
    from glimt.expenses.saving import check_output, save
    from glimt.expenses.settings import read_rates, read_rules
    from glimt.receipt.record import as_text

    groups = [name.strip().lower() for name in by.split(",") if name.strip()]
    period = _day(start, is_last=False), _day(until, is_last=True)
    if period[0] and period[1] and period[0] > period[1]:
        raise click.UsageError("--from is after --until.")
    own_rules, own_rates = read_rules(rules) if rules else (), read_rates(rates) if rates else None
    sources = list(map(Path, inputs))
    check_groups(groups)  # these faults show before any picture is read
    if output:
        check_output(output, sources, force)
    expenses, has_failed = _gather(inputs, reading, Batch(None, workers, ray))
    made = make_report(expenses, groups, period, own_rules, own_rates)
    if as_json:
        for each in made.sums():
            converted = {"converted": as_text(each.converted)} if own_rates else {}
            print(to_json(each.to_dict() | converted))
    else:
        _show(made)
    sys.stdout.flush()
    _tell_notices(made)
    if output and has_failed and all(each.error for each in expenses):
        tell(f"Nothing was read, so {output} was not written.")
    elif output:
        tell(save(made, output, sources, force))
    if has_failed:
        sys.exit(1)


def _day(text: str | None, is_last: bool) -> datetime.date | None:
    if text is None:
        return None
    if found := re.fullmatch(r"(\d{4})(?:-(\d\d?)(?:-(\d\d?))?)?", text):
        year, month = int(found[1]), int(found[2] or (12 if is_last else 1))
        with suppress(ValueError):
            day = found[3] or (calendar.monthrange(year, month)[1] if is_last else 1)
            return datetime.date(year, month, int(day))
    raise click.UsageError(f"{text!r} is not a day written {_DAY}")


def _gather(
    inputs: Sequence[str], reading: "Reading", batch: "Batch"
) -> "tuple[list[Expense], bool]":
    """The expenses, and whether any input failed."""
    from glimt.expenses.expense import Expense, from_row, with_picture
    from glimt.expenses.files import is_results, read_results
    from glimt.receipt.record import Receipt

    expenses: list[Expense] = []
    pictures, has_failed, currency = [], False, reading.checked().currency
    for name in inputs:
        try:
            if is_results(Path(name)):
                expenses += read_results(Path(name), reading.date_order, currency)
            else:
                pictures.append(name)
        except GlimtError as error:
            expenses.append(Expense(name, Receipt(), str(error)))
            has_failed = True
    for row in _read(pictures, reading, batch) if pictures else ():
        try:
            expense = from_row(row, currency=currency)
        except GlimtError as cause:
            expense = Expense(row["image"], Receipt(), f"Its reading {cause}.")
        expenses.append(with_picture(expense))
        has_failed |= bool(expense.error)
    return expenses, has_failed


def _read(pictures: Sequence[str], reading: "Reading", batch: "Batch") -> "Iterator[Row]":
    from glimt.batch.receipts import ReceiptTask, receipt_jobs
    from glimt.cli.running import stream

    return stream(ReceiptTask(reading), receipt_jobs(pictures), batch, with_bar=True)


def _show(report: "Report") -> None:
    """The groups, and then each currency's sum. No cell is cut, however narrow the terminal."""
    from rich.cells import cell_len

    sums, whole = report.sums(), report.sums(())
    converted = [f"in {report.rates.currency}"] if report.rates else []

    def cells(each: "Sum") -> list[str]:
        names = [*each.group.values()] or ["" if at else "all" for at in range(len(report.by))]
        amounts = each.total, each.tax, *(each.converted for _ in converted)
        texts = [harmless("?" if name is None else name) for name in (*names, each.currency)]
        return [*texts, str(each.count), *("?" if a is None else f"{a:,f}" for a in amounts)]

    rows = [[*report.by, "currency", "count", "total", "tax", *converted], *map(cells, sums)]
    if len(sums) > len(whole):
        rows += [[""] * len(rows[0]), *map(cells, whole)]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows if sums else ():
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        padded = (
            cell + gaps[at] if at <= len(report.by) else gaps[at] + cell
            for at, cell in enumerate(row)
        )
        say("  ".join(padded).rstrip())
    if report.rates and len(whole) > 1 and all(each.converted is not None for each in whole):
        say(f"\nIn all: {sum(each.converted or 0 for each in whole):,f} {report.rates.currency}")


def _tell_notices(report: "Report") -> None:
    for notice in report.notices:
        tell(f"{notice.expense.name}{'' if notice.is_counted else ' (not counted)'}: {notice.text}")
    left = sum(not notice.is_counted for notice in report.notices)
    outside = f", {report.outside} outside the period" if report.outside else ""
    tell(f"{len(report.counted)} counted, {left} not counted{outside}.")
