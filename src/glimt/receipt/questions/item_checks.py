"""Answers that compare a receipt's items, or say yes or no about them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal

from glimt.receipt.locales.country import country
from glimt.receipt.questions import goods
from glimt.receipt.questions.lexicon import language_of
from glimt.receipt.questions.names import Names
from glimt.receipt.questions.query import (
    UNSURE,
    Finding,
    Limit,
    Named,
    Query,
    Selection,
    Unanswered,
    yes_or_no,
)
from glimt.receipt.questions.rows import Table, everywhere, listed, sources_of
from glimt.receipt.record import Receipt


def _alike(receipt: Receipt, query: Query) -> Finding:
    """The items that share a price with one of another name."""
    table, items = Table(receipt), receipt.items
    numbers = table.cells(range(len(items)), query.column)
    others = table.select(query.rows)
    rows = [
        row
        for row, number in enumerate(numbers)
        if any(
            numbers[other] == number and items[other].name != items[row].name for other in others
        )
    ]
    if query.op == "any":
        return Finding(yes_or_no(bool(rows)), None, everywhere(receipt))
    if not rows:
        raise Unanswered("No item fits.")
    return Finding(
        ", ".join(dict.fromkeys(items[row].name for row in rows)), None, sources_of(rows)
    )


def _pair(receipt: Receipt, query: Query) -> tuple[list[Decimal], tuple[str, ...]]:
    """The two numbers that are compared, in the question's order."""
    table = Table(receipt)
    groups = [table.pick(pick) for pick in query.rows.picks]
    if len(groups) == 1:
        groups = [[row] for row in groups[0]]
    if len(groups) != 2:
        raise Unanswered("A comparison needs two items.")
    if len(query.rows.picks) == 2 and query.column == "total":
        numbers = [table.cost(pick)[0] for pick in query.rows.picks]
    elif query.column == "unit_price":
        numbers = [table.same(rows, query.column) for rows in groups]
    else:
        numbers = [sum(table.cells(rows, query.column), Decimal()) for rows in groups]
    return numbers, sources_of(groups[0] + groups[1])


def _difference(receipt: Receipt, query: Query) -> Finding:
    """How much more is negative where it is less."""
    (first, second), sources = _pair(receipt, query)
    gap = {">": first - second, "<": second - first}.get(query.words, abs(first - second))
    return Finding(f"{gap:f}", listed([first, second]), sources)


def _is_dearer(receipt: Receipt, query: Query) -> Finding:
    if query.words == "=" and len(query.rows.picks) == 1:
        table = Table(receipt)
        if len(rows := table.select(query.rows)) > 1:
            numbers = table.cells(rows, query.column)
            return Finding(yes_or_no(len(set(numbers)) == 1), listed(numbers), sources_of(rows))
    (first, second), sources = _pair(receipt, query)
    is_so = Limit(query.words, second).admits(first)
    return Finding(yes_or_no(is_so), listed([first, second]), sources)


def _any(receipt: Receipt, query: Query) -> Finding:
    rows = Table(receipt).select(query.rows)
    return Finding(yes_or_no(bool(rows)), None, sources_of(rows) or everywhere(receipt))


def _every(receipt: Receipt, query: Query) -> Finding:
    table = Table(receipt)
    rows = table.select(replace(query.rows, limits=()))
    return Finding(yes_or_no(rows == table.select(query.rows)), None, sources_of(rows))


def _is_so_many(receipt: Receipt, query: Query) -> Finding:
    """Items may mean rows or units, so the two must agree."""
    rows = Table(receipt).select(Selection())
    counts = Decimal(len(rows)), sum(item.quantity or Decimal(1) for item in receipt.items)
    verdicts = {all(limit.admits(Decimal(count)) for limit in query.limits) for count in counts}
    if len(verdicts) > 1:
        raise Unanswered(f"The receipt has {counts[0]} rows, which hold {counts[1]} units.")
    return Finding(yes_or_no(verdicts.pop()), str(len(rows)), sources_of(rows))


def _is_ranked(receipt: Receipt, query: Query) -> Finding:
    table = Table(receipt)
    named = table.select(Selection(query.rows.picks))
    ranked = table.select(Selection(rank=query.rows.rank))
    return Finding(yes_or_no(not set(named).isdisjoint(ranked)), None, everywhere(receipt))


def _is_bought(receipt: Receipt, query: Query) -> Finding:
    table, found, is_so = Table(receipt), [], True
    for pick in query.rows.picks:
        assert isinstance(pick, Named)
        rows, doubtful = table.called(pick.name, is_every=True)
        if not rows:
            return _not_bought(receipt, pick.name, doubtful)
        if pick.quantity is not None:
            units = table.cells(table.pick(pick), "quantity") if table.has_quantities else None
            if units is None and len(rows) != pick.quantity:
                raise Unanswered("No quantities were read.")
            is_so &= units is None or sum(units) == pick.quantity
        found += rows
    names = dict.fromkeys(receipt.items[row].name for row in found)
    return Finding(yes_or_no(is_so), ", ".join(names), sources_of(found))


def _not_bought(receipt: Receipt, name: str, doubtful: list[int]) -> Finding:
    """Names are not translated, and a brand may hide its sort, so "no" is never sure."""
    missing = f'No item matches "{name}".'
    if doubtful:
        raise Unanswered(f"{missing} The sort of {receipt.items[doubtful[0]].name} is not known.")
    sort, words = goods.sort_called(name), name.split()
    printed = Names(receipt.text.splitlines() + [item.name for item in receipt.items])
    is_comparable = any(item.name.isascii() == name.isascii() for item in receipt.items)
    if (
        not receipt.items
        or not (sort or is_comparable)
        or len(words) > 2
        or "unknown" in (sort, *map(goods.sort_called, words))
        or any(map(printed.rows, words))
        or any(" item" in warning for warning in receipt.warnings)
    ):
        raise Unanswered(missing)
    is_foreign = receipt.country and language_of(name) not in country(receipt.country).languages
    for item in receipt.items if not sort else ():
        if goods.hides_goods(item.name, bool(is_foreign)):
            raise Unanswered(f"{missing} The name {item.name} does not show what it is.")
    return Finding("no", name, everywhere(receipt), missing, UNSURE)


FINDERS: dict[str, Callable[[Receipt, Query], Finding]] = {
    "alike": _alike,
    "difference": _difference,
    "is_dearer": _is_dearer,
    "any": _any,
    "every": _every,
    "is_so_many": _is_so_many,
    "is_ranked": _is_ranked,
    "is_bought": _is_bought,
}
