"""Sums of receipts, and all that they leave out."""

import datetime
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from glimt.errors import InputError
from glimt.expenses.duplicates import Duplicate, find_duplicates, with_tip
from glimt.expenses.expense import Expense
from glimt.expenses.settings import Rates, Rule, ruled
from glimt.expenses.stores import one_spelling
from glimt.receipt.record import as_text
from glimt.receipt.sums import add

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
        total, converted = (
            sum(e.receipt.total or 0 for e in own) + Decimal(0),
            list(map(self.converted, own)),
        )
        tax = add(each.receipt.tax for each in own) + 0 * total  # with as many places
        return Sum(
            group,
            currency,
            len(own),
            total,
            tax or abs(tax),  # never -0
            None if None in converted else add(converted),
        )


def make_report(
    expenses: Sequence[Expense],
    by: Sequence[str] = ("month",),
    period: tuple[datetime.date | None, datetime.date | None] = (None, None),
    rules: Sequence[Rule] = (),
    rates: Rates | None = None,
) -> Report:
    """`period` is the first and the last day to count."""
    if unknown := [name for name in by if name not in GROUPS]:
        raise InputError(f"Sums are by month, store or category, not by {unknown[0]!r}.")
    read = {each.image for each in expenses if not each.error}
    expenses = [each for each in expenses if not (each.error and each.image in read)]
    duplicates = find_duplicates(expenses)
    again, tipped = (
        {d.expense for d in duplicates},
        {d.of: with_tip(d) for d in duplicates if with_tip(d) != d.of.receipt},
    )
    first, last = period[0] or datetime.date.min, period[1] or datetime.date.max
    own = [each for each in expenses if each not in again]
    inside = [each for each in own if first <= (each.receipt.date or first) <= last]
    counted, notices = [], []
    for each in inside:
        is_counted = each.receipt.total is not None and bool(each.receipt.date or not any(period))
        notices += [Notice(each, text, is_counted) for text in _faults(each, rates)]
        counted += [replace(each, receipt=tipped.get(each, each.receipt))] * is_counted
    duplicates = [d for d in duplicates if first <= (d.of.receipt.date or first) <= last]
    notices += [
        Notice(d.expense, f"It is {d.of.name} again: {d.reason}.", False) for d in duplicates
    ]
    counted.sort(key=lambda each: (each.receipt.date or datetime.date.max, each.receipt.time or ""))
    return Report(
        tuple(dict.fromkeys(by)),
        _named(counted, rules),
        duplicates,
        notices,
        len(own) - len(inside),
        rates,
    )


def _named(expenses: Sequence[Expense], rules: Sequence[Rule]) -> list[Expense]:
    """A rule sees a store's name as it is printed, and as it is most often spelt."""
    names = one_spelling(each.receipt for each in expenses)
    named = []
    for each in expenses:
        usual = replace(
            each, receipt=replace(each.receipt, store=names.get(each.receipt.store or ""))
        )
        own = ruled(each, rules)
        is_renamed = own.receipt.store != each.receipt.store
        named.append(
            ruled(usual, rules)
            if own is each
            else own
            if is_renamed
            else replace(own, receipt=replace(own.receipt, store=usual.receipt.store))
        )
    return named


def _faults(expense: Expense, rates: Rates | None) -> Iterator[str]:
    receipt = expense.receipt
    if expense.error:
        yield f"It could not be read: {expense.error}"
        return
    missing = [name for name in ("total", "date", "currency") if getattr(receipt, name) is None]
    if missing:
        yield f"It has no {' and no '.join(missing)}."
    if doubted := [name for name in receipt.review if name not in missing]:
        yield f"Check its {', '.join(doubted)}."
    if (
        rates
        and receipt.currency
        and rates.convert(Decimal(1), receipt.currency, receipt.date) is None
    ):
        yield f"There is no rate for {receipt.currency}" + (
            f" on {receipt.date}." if receipt.date else "."
        )


def _group(expense: Expense, name: str) -> str | None:
    receipt = expense.receipt
    if name == "month":
        return str(receipt.date)[:7] if receipt.date else None
    return receipt.store if name == "store" else receipt.category
