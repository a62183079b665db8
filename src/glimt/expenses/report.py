"""Sums of receipts, and all that they leave out."""

import datetime
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from glimt.errors import InputError
from glimt.expenses.duplicates import Duplicate, completed, find_duplicates, find_lookalikes
from glimt.expenses.expense import Expense
from glimt.expenses.settings import Rates, Rule
from glimt.expenses.stores import one_spelling
from glimt.receipt.record import as_text
from glimt.receipt.sums import ZERO, add

GROUPS = ("month", "store", "category")


@dataclass(frozen=True)
class Sum:
    group: dict[str, str | None]  # by the names in `by`
    currency: str | None
    count: int
    total: Decimal
    tax: Decimal
    converted: Decimal | None  # the total by the user's rates, if each receipt has one

    def to_dict(self) -> dict[str, str | int | None]:
        sums = {"total": as_text(self.total), "tax": as_text(self.tax)}
        return {**self.group, "currency": self.currency, "count": self.count, **sums}


@dataclass(frozen=True)
class Notice:
    """Something about a receipt that a person should know."""

    expense: Expense
    text: str
    is_counted: bool


@dataclass(frozen=True)
class Report:
    by: tuple[str, ...]
    counted: list[Expense]  # by date
    duplicates: list[Duplicate]
    notices: list[Notice]
    outside: int  # receipts before or after the period
    rates: Rates | None

    def sums(self, by: Sequence[str] | None = None) -> list[Sum]:
        """In order, with what is unknown last."""
        by = self.by if by is None else by
        groups: defaultdict[tuple[str | None, ...], list[Expense]] = defaultdict(list)
        for each in self.counted:
            groups[*(_group(each, name) for name in by), each.receipt.currency].append(each)
        ordered = sorted(
            groups, key=lambda key: [(part is None, (part or "").casefold()) for part in key]
        )
        return [
            self._sum(dict(zip(by, key, strict=False)), key[-1], groups[key]) for key in ordered
        ]

    def converted(self, expense: Expense) -> Decimal | None:
        receipt = expense.receipt
        return (
            self.rates.convert(add([receipt.total]), receipt.currency, receipt.date)
            if self.rates
            else None
        )

    def _sum(
        self, group: dict[str, str | None], currency: str | None, own: Sequence[Expense]
    ) -> Sum:
        total = sum((each.receipt.total for each in own if each.receipt.total is not None), ZERO)
        tax = add(each.receipt.tax for each in own) + (total - total)  # with as many places
        converted = [self.converted(each) for each in own]
        return Sum(
            group, currency, len(own), total, tax, None if None in converted else add(converted)
        )


def check_groups(by: Sequence[str]) -> None:
    if unknown := [name for name in by if name not in GROUPS]:
        raise InputError(f"Sums are by month, store or category, not by {unknown[0]!r}.")


def make_report(
    expenses: Sequence[Expense],
    by: Sequence[str] = ("month",),
    period: tuple[datetime.date | None, datetime.date | None] = (None, None),
    rules: Sequence[Rule] = (),
    rates: Rates | None = None,
) -> Report:
    """`period` is the first and the last day to count."""
    check_groups(by)
    first, last = period[0] or datetime.date.min, period[1] or datetime.date.max

    def is_inside(expense: Expense) -> bool:
        return first <= (expense.receipt.date or first) <= last

    expenses = _without_past_failures(expenses)
    duplicates = find_duplicates(expenses)
    purchases = {each: each for each in expenses}  # as given, and as completed
    for each in duplicates:
        again = replace(each, expense=purchases.pop(each.expense))
        purchases[each.of] = completed(purchases[each.of], again)
    inside = {given: own for given, own in purchases.items() if is_inside(own)}
    lookalikes = dict(find_lookalikes(inside))
    counted, notices = [], []
    for given, own in inside.items():
        is_counted = own.receipt.total is not None and bool(own.receipt.date or not any(period))
        if text := " ".join(_faults(own, lookalikes.get(given), rates)):
            notices.append(Notice(given, text, is_counted))
        if is_counted:
            counted.append(own)
    duplicates = [each for each in duplicates if is_inside(each.of)]
    notices += [Notice(each.expense, _again(each), False) for each in duplicates]
    counted.sort(key=lambda each: (each.receipt.date or datetime.date.max, each.receipt.time or ""))
    groups, outside = tuple(dict.fromkeys(by)), len(purchases) - len(inside)
    return Report(groups, _named(counted, rules), duplicates, notices, outside, rates)


def _without_past_failures(expenses: Sequence[Expense]) -> list[Expense]:
    """A file of results keeps the row of a failure after a later run has read the picture."""

    def place(each: Expense) -> object:
        return each.picture or (each.source, each.image)

    read = {place(each) for each in expenses if not each.error}
    return [each for each in expenses if not (each.error and each.source and place(each) in read)]


def _named(expenses: Sequence[Expense], rules: Sequence[Rule]) -> list[Expense]:
    """A store takes the first rule that fits its name as printed, or else another spelling."""
    names = one_spelling(each.receipt for each in expenses)
    fitting = {name: next((rule for rule in rules if rule.fits(name)), None) for name in names}
    shared = {names[name]: rule for name, rule in reversed(fitting.items()) if rule}
    named = []
    for each in expenses:
        if store := each.receipt.store:
            rule = fitting[store] or shared.get(names[store]) or Rule(store)
            category = rule.category or each.receipt.category
            receipt = replace(each.receipt, store=rule.store or names[store], category=category)
            each = replace(each, receipt=receipt, account=rule.account)
        named.append(each)
    return named


def _faults(expense: Expense, lookalike: Expense | None, rates: Rates | None) -> Iterator[str]:
    receipt = expense.receipt
    if expense.error:
        yield expense.error
        return
    missing = [name for name in ("total", "date", "currency") if getattr(receipt, name) is None]
    if missing:
        yield f"It has no {' and no '.join(missing)}."
    if doubted := [name for name in receipt.review if name not in missing]:
        yield f"Check its {', '.join(doubted)}."
    if receipt.total is not None:
        yield from receipt.warnings
    if lookalike:
        yield f"It is much like {lookalike.name}, of the same minute; both are counted."
    if rates and receipt.currency and rates.convert(ZERO, receipt.currency, receipt.date) is None:
        yield f"There is no rate for {receipt.currency} on {receipt.date or 'an unknown day'}."


def _again(duplicate: Duplicate) -> str:
    own, kept = duplicate.expense, duplicate.of
    where = f" of {kept.source}" if kept.source and kept.source != own.source else ""
    text = f"It is a duplicate of {kept.name}{where}: {duplicate.reason}"
    totals = own.receipt.total, kept.receipt.total
    if duplicate.reason == "its card slip" and totals[0] != totals[1]:
        return f"{text}, whose tip is added there."
    return f"{text}." if totals[0] in (None, totals[1]) else f"{text}, but with {totals[0]:f}."


def _group(expense: Expense, name: str) -> str | None:
    receipt = expense.receipt
    if name == "month":
        return str(receipt.date)[:7] if receipt.date else None
    return receipt.store if name == "store" else receipt.category
