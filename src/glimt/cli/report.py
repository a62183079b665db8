"""`glimt report`: receipts into sums, a workbook or a ledger."""

import calendar
import datetime
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Exit, Option

from glimt.cli.console import harmless, say, tell
from glimt.cli.options import JsonOption, RayOption, WorkersOption
from glimt.cli.receipt import (
    CountryOption,
    CurrencyOption,
    DateOrderOption,
    HangulOption,
    TaggerOption,
)
from glimt.errors import GlimtError, InputError

if TYPE_CHECKING:
    from glimt.batch.reading import Reading
    from glimt.cli.running import Batch
    from glimt.expenses.expense import Expense
    from glimt.expenses.report import Report

_DAY = "as 2026-04-01, 2026-04 or 2026."


def report(
    inputs: Annotated[
        list[str],
        Argument(metavar="INPUT...", help="Pictures, PDFs, folders, or files of results."),
    ],
    by: Annotated[str, Option(help="Any of month, store and category, with commas.")] = "month",
    start: Annotated[
        str | None, Option("--from", metavar="DAY", help=f"The first day to count, {_DAY}")
    ] = None,
    until: Annotated[str | None, Option(metavar="DAY", help="The last day to count.")] = None,
    as_json: JsonOption = False,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Also write a .xlsx, .beancount or .csv."),
    ] = None,
    force: Annotated[bool, Option("--force", help="Replace that file if it exists.")] = False,
    rules: Annotated[Path | None, Option(help="Your names and categories for stores.")] = None,
    rates: Annotated[Path | None, Option(help="Your exchange rates.")] = None,
    date_order: DateOrderOption = None,
    currency: CurrencyOption = None,
    country: CountryOption = None,
    hangul_model: HangulOption = None,
    tagger_model: TaggerOption = None,
    workers: WorkersOption = None,
    ray: RayOption = None,
) -> None:
    """Add up receipts by month, store or category, and write them for the books."""
    from glimt.batch.formats import to_json
    from glimt.batch.reading import Reading
    from glimt.cli.running import Batch
    from glimt.expenses.report import make_report
    from glimt.expenses.settings import read_rates, read_rules

    groups = [name.strip().lower() for name in by.split(",") if name.strip()]
    period = _day(start, is_last=False), _day(until, is_last=True)
    if period[0] and period[1] and period[0] > period[1]:
        raise BadParameter("--from is after --until.")
    settings = read_rules(rules) if rules else (), read_rates(rates) if rates else None
    make_report([], groups)  # its faults, and the output's, show before any picture is read
    if output:
        _check_output(output, inputs, force)
    reading = Reading(date_order, currency, country, hangul_model, tagger_model)
    expenses, has_failed = _gather(inputs, reading, Batch(None, workers, ray))
    made = make_report(expenses, groups, period, *settings)
    for each in made.sums() if as_json else ():
        converted = {"converted": each.converted and f"{each.converted:f}"} if made.rates else {}
        print(to_json(each.to_dict() | converted))
    if not as_json:
        _show(made)
    for notice in made.notices:
        tell(
            f"{notice.expense.name}: {notice.text}"
            + " It is not counted." * (not notice.is_counted)
        )
    outside = f", {made.outside} outside the period" * bool(made.outside)
    left = len({notice.expense for notice in made.notices if not notice.is_counted})
    tell(f"{len(made.counted)} counted, {left} not counted{outside}.")
    if output and expenses:
        _write(made, output, inputs, force)
    if has_failed:
        raise Exit(1)


def _day(text: str | None, is_last: bool) -> datetime.date | None:
    if text is None:
        return None
    found = re.fullmatch(r"(\d{4})(?:-(\d\d?)(?:-(\d\d?))?)?", text)
    try:
        year, month = (
            int(found[1] if found else ""),
            int((found and found[2]) or (12 if is_last else 1)),
        )
        days = calendar.monthrange(year, month)[1]
        return datetime.date(year, month, int((found and found[3]) or (days if is_last else 1)))
    except ValueError:
        raise BadParameter(f"{text!r} is not a day written {_DAY}") from None


def _gather(
    inputs: Sequence[str], reading: "Reading", batch: "Batch"
) -> "tuple[list[Expense], bool]":
    """The expenses, and whether any input failed."""
    from dataclasses import replace

    from glimt.batch.receipts import ReceiptTask, receipt_jobs
    from glimt.cli.running import stream
    from glimt.expenses.expense import Expense, from_row
    from glimt.expenses.files import SUFFIXES, read_results
    from glimt.receipt.record import Receipt

    files = [
        name for name in inputs if Path(name).suffix.lower() in SUFFIXES and not Path(name).is_dir()
    ]
    jobs = receipt_jobs([name for name in inputs if name not in files])
    expenses = [
        from_row(row, folder=Path()) for row in stream(ReceiptTask(reading), jobs, batch, True)
    ]
    has_failed = any(each.error for each in expenses)
    for name in files:
        try:
            expenses += read_results(Path(name), reading.date_order)
        except GlimtError as error:
            expenses.append(Expense(name, Receipt(), str(error)))
            has_failed = True
    currency = reading.checked().currency
    given = (
        replace(e, receipt=replace(e.receipt, currency=e.receipt.currency or currency))
        for e in expenses
    )
    return list(given), has_failed


def _show(report: "Report") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    converted = [f"in {report.rates.currency}"] if report.rates else []
    numbers = (
        Column(title, justify="right", no_wrap=True)
        for title in ("count", "total", "tax", *converted)
    )
    texts = (Column(title, overflow="fold") for title in (*report.by, "currency"))
    table, whole = Table(*texts, *numbers, box=box.SIMPLE_HEAD), report.sums(())
    for sums in (report.sums(), whole) if len(report.sums()) > len(whole) else (report.sums(),):
        for each in sums:
            names = [*each.group.values()] or ["all", *[""] * len(report.by)][: len(report.by)]
            amounts = each.total, each.tax, *(each.converted for _ in converted)
            cells = (harmless("?" if name is None else name) for name in (*names, each.currency))
            table.add_row(
                *cells, str(each.count), *("?" if a is None else f"{a:,f}" for a in amounts)
            )
        table.add_section()
    if whole:
        Console(markup=False, emoji=False, highlight=False).print(table)
    if report.rates and len(whole) > 1 and all(each.converted is not None for each in whole):
        say(f"In all: {sum(each.converted or 0 for each in whole):,f} {report.rates.currency}")


def _check_output(path: Path, inputs: Sequence[str], force: bool) -> None:
    if path.suffix.lower() not in (".xlsx", ".beancount", ".bean", ".csv"):
        raise BadParameter("--output must end in .xlsx, .beancount or .csv.")
    if path.exists() and any(Path(name).exists() and path.samefile(name) for name in inputs):
        raise InputError(f"{path} is one of the inputs: name another file.")
    if path.exists() and not force:
        raise InputError(f"{path} exists already: name another file, or add --force to replace it.")
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent}.")


def _write(report: "Report", path: Path, inputs: Sequence[str], force: bool) -> None:
    from glimt.expenses import ledgers

    suffix = path.suffix.lower()
    if suffix == ".xlsx":
        from glimt.expenses.workbook import to_workbook

        files = {path: to_workbook(report, path.parent)}
    elif suffix == ".csv":
        tables = ledgers.to_statements(report)
        files = {
            path if len(tables) == 1 else path.with_stem(f"{path.stem}-{code}"): table
            for code, table in tables.items()
        }
    else:
        files = {path: ledgers.to_beancount(report)}
    for file in files:
        _check_output(file, inputs, force)
    for file, content in files.items():
        partial = file.with_name(f".{file.name}.glimt-part")
        partial.write_bytes(content)
        partial.replace(file)
    tell(f"Wrote {', '.join(map(str, files))}.")
    if suffix != ".xlsx" and (left := len(report.counted) - len(ledgers.bookable(report))):
        tell(f"{left} with no date or no currency could not be entered.")
