"""Answers from a receipt's items."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import ROUND_HALF_UP, Decimal

from glimt.receipt.operations import recompute
from glimt.receipt.questions import goods, lines
from glimt.receipt.questions.names import Names
from glimt.receipt.questions.query import (
    UNSURE,
    Finding,
    Limit,
    Named,
    Pick,
    Query,
    Selection,
    Unanswered,
    yes_or_no,
)
from glimt.receipt.questions.rows import Table
from glimt.receipt.record import Receipt, as_text


def _sources(rows: Sequence[int]) -> tuple[str, ...]:
    return tuple(f"items.{row}" for row in rows)


def _everywhere(receipt: Receipt) -> tuple[str, ...]:
    return _sources(range(len(receipt.items)))


def _listed(numbers: Sequence[Decimal]) -> str:
    return ",".join(f"{number:f}" for number in numbers)


def _some(table: Table, query: Query) -> list[int]:
    rows = table.select(query.rows)
    if not rows:
        raise Unanswered("No item fits.")
    return rows


def _names(receipt: Receipt, query: Query) -> Finding:
    table = Table(receipt)
    rows, rank = _some(table, query), query.rows.rank
    names = [receipt.items[row].name for row in rows]
    value = warning = None
    if query.op.startswith("reverse_"):
        value = as_text(query.rows.limits[0].number)
    elif rank and query.op.endswith("_name"):
        numbers = table.cells(range(len(receipt.items)), rank.column or "total")
        value = f"{_listed(numbers)};{rows[0] + 1}={names[0]}"
    if query.op != "names" or rank or query.rows.limits or query.rows.picks:
        names = list(dict.fromkeys(names))
    if rank and len(names) > rank.last - rank.first + 1:
        warning = "Several items tie."
    return Finding(", ".join(names), value, _sources(rows), warning)


def _priced(receipt: Receipt, query: Query) -> Finding:
    """What cost 4.80? That is a row's total or a unit's price, whichever some item has."""
    with suppress(Unanswered):
        return _names(receipt, query)
    (limit,) = query.rows.limits
    other = limit._replace(column="total" if limit.column == "unit_price" else "unit_price")
    return _names(receipt, query.but(rows=Selection(limits=(other,))))


def _first_char(receipt: Receipt, query: Query) -> Finding:
    (row,) = _some(Table(receipt), query)
    name = receipt.items[row].name
    return Finding(recompute("item_1_first_char", name), name, _sources([row]))


def _count(receipt: Receipt, query: Query) -> Finding:
    table = Table(receipt)
    rows = table.select(query.rows)
    units = sum(table.cells(rows, "quantity")) if table.has_quantities else len(rows)
    warning = None if units == len(rows) else f"These are rows, which hold {units:f} units."
    return Finding(str(len(rows)), None, _sources(rows) or _everywhere(receipt), warning)


def _kinds(receipt: Receipt, query: Query) -> Finding:
    rows = Table(receipt).select(query.rows)
    count = len({receipt.items[row].name.casefold() for row in rows})
    return Finding(str(count), None, _sources(rows) or _everywhere(receipt))


def _position(receipt: Receipt, query: Query) -> Finding:
    rows = _some(Table(receipt), query)
    places = ", ".join(str(row + 1) for row in rows)
    return Finding(places, receipt.items[rows[0]].name, _sources(rows))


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
        return Finding(yes_or_no(bool(rows)), None, _everywhere(receipt))
    if not rows:
        raise Unanswered("No item fits.")
    return Finding(", ".join(dict.fromkeys(items[row].name for row in rows)), None, _sources(rows))


def _units(receipt: Receipt, table: Table, rows: list[int]) -> Finding:
    """A till's own count of the whole sale is surer than a sum of cells."""
    if len(rows) == len(table.items):
        for label in ("units",) if table.has_quantities else ("units", "items sold"):
            with suppress(Unanswered):
                printed = lines.known(receipt, label)
                if not table.has_quantities or Decimal(printed.answer or 0) != sum(
                    table.cells(rows, "quantity")
                ):
                    return printed
    numbers = table.cells(rows, "quantity")
    is_mixed = len({receipt.items[row].name for row in rows}) > 1
    if is_mixed and any(number % 1 for number in numbers):
        raise Unanswered("A quantity is not whole, so the units can't be counted.")
    return Finding(f"{sum(numbers):f}", _listed(numbers), _sources(rows))


def _cells(receipt: Receipt, query: Query) -> Finding:
    table, picks = Table(receipt), query.rows.picks
    if query.family == "item_lookup" and isinstance(picks[0], Named):
        return _lookup(receipt, query, picks[0])
    if any(isinstance(pick, Named) and pick.quantity is not None for pick in picks):
        return _supposed(table, query)
    rows, rank = _some(table, query), query.rows.rank
    is_one_name = len({receipt.items[row].name for row in rows}) == 1
    if query.column == "quantity" and (query.op == "sum_quantity" and not rank):
        return _units(receipt, table, rows)
    numbers = table.cells(rows, query.column)
    is_tally = is_one_name and rank and rank.column == "quantity" and query.column != "unit_price"
    if rank and not is_tally and len(rows) > (wanted := rank.last - rank.first + 1):
        if query.column != rank.column and len(set(numbers)) > 1:
            raise Unanswered("Several items tie.")
        numbers = numbers[:wanted]
    value = _listed(numbers)
    if query.family == "item_row":
        value = receipt.items[rows[0]].name
    elif query.op.startswith(("min", "max")):
        value = _listed(table.cells(range(len(receipt.items)), query.column))
    return Finding(f"{sum(numbers):f}", value, _sources(rows))


def _lookup(receipt: Receipt, query: Query, pick: Named) -> Finding:
    table, name = Table(receipt), pick.name
    is_missing = not table.names.rows(name)
    if is_missing and len(rows := table.names.clipped(name)) == 1:
        printed, cell = receipt.items[rows[0]].name, as_text(table.cell(rows[0], query.column))
        return Finding(cell, printed, _sources(rows), f'{printed} is taken for "{name}".', UNSURE)
    if is_missing and query.column != "unit_price":
        with suppress(Unanswered):
            shape = "amount" if query.column == "total" else "count"
            return lines.labelled(receipt, query.but(words=name, shape=shape))
    rows = table.pick(pick)
    printed = ", ".join(dict.fromkeys(receipt.items[row].name for row in rows))
    if len(rows) == 1 or query.column == "unit_price":
        return Finding(as_text(_same(table, rows, query.column)), printed, _sources(rows))
    is_tally = query.column == "quantity" and not table.has_quantities
    total = Decimal(len(rows)) if is_tally else sum(table.cells(rows, query.column))
    warning = f"These {len(rows)} rows were added up: {printed}."
    return Finding(f"{total:f}", printed, _sources(rows), warning)


def _same(table: Table, rows: Sequence[int], column: str) -> Decimal:
    numbers = set(table.cells(rows, column))
    if len(numbers) > 1:
        name = table.items[rows[0]].name
        raise Unanswered(f"{name} is on {len(rows)} rows, at different prices.")
    return numbers.pop()


def _cost(table: Table, pick: Pick) -> tuple[Decimal, str]:
    """What so many would cost, and how. As many as were bought cost what was charged."""
    rows = table.pick(pick)
    count = pick.quantity if isinstance(pick, Named) else None
    if count is None or count == sum(table.items[row].quantity or 1 for row in rows):
        charged = sum(table.cells(rows, "total"), Decimal())
        return charged, f"{charged:f}"
    price = _same(table, rows, "unit_price")
    return price * count, f"{price:f}*{count:f}"


def _supposed(table: Table, query: Query) -> Finding:
    amounts, values = zip(*(_cost(table, pick) for pick in query.rows.picks), strict=True)
    return Finding(f"{sum(amounts):f}", ",".join(values), _sources(table.select(query.rows)))


def _average(receipt: Receipt, query: Query) -> Finding:
    table = Table(receipt)
    rows = _some(table, query)
    numbers = table.cells(rows, query.column)
    total = sum(numbers, Decimal())
    mean = (total / len(numbers)).quantize(total, ROUND_HALF_UP)
    return Finding(f"{mean:f}", _listed(numbers), _sources(rows))


def _product(receipt: Receipt, query: Query) -> Finding:
    table = Table(receipt)
    rows = _some(table, query)
    count = sum(table.cells(rows, "quantity"))
    value = f"{_same(table, rows, 'unit_price'):f}*{count:f}"
    return Finding(recompute("product", value), value, _sources(rows))


def _pair(receipt: Receipt, query: Query) -> tuple[list[Decimal], tuple[str, ...]]:
    """The two numbers that are compared, in the question's order."""
    table = Table(receipt)
    groups = [table.pick(pick) for pick in query.rows.picks]
    if len(groups) == 1:
        groups = [[row] for row in groups[0]]
    if len(groups) != 2:
        raise Unanswered("A comparison needs two items.")
    if len(query.rows.picks) == 2 and query.column == "total":
        numbers = [_cost(table, pick)[0] for pick in query.rows.picks]
    elif query.column == "unit_price":
        numbers = [_same(table, rows, query.column) for rows in groups]
    else:
        numbers = [sum(table.cells(rows, query.column), Decimal()) for rows in groups]
    return numbers, _sources(groups[0] + groups[1])


def _difference(receipt: Receipt, query: Query) -> Finding:
    """How much more is negative where it is less."""
    (first, second), sources = _pair(receipt, query)
    gap = {">": first - second, "<": second - first}.get(query.words, abs(first - second))
    return Finding(f"{gap:f}", _listed([first, second]), sources)


def _is_dearer(receipt: Receipt, query: Query) -> Finding:
    if query.words == "=" and len(query.rows.picks) == 1:
        table = Table(receipt)
        if len(rows := table.select(query.rows)) > 1:
            numbers = table.cells(rows, query.column)
            return Finding(yes_or_no(len(set(numbers)) == 1), _listed(numbers), _sources(rows))
    (first, second), sources = _pair(receipt, query)
    is_so = Limit(query.words, second).admits(first)
    return Finding(yes_or_no(is_so), _listed([first, second]), sources)


def _any(receipt: Receipt, query: Query) -> Finding:
    rows = Table(receipt).select(query.rows)
    return Finding(yes_or_no(bool(rows)), None, _sources(rows) or _everywhere(receipt))


def _every(receipt: Receipt, query: Query) -> Finding:
    table = Table(receipt)
    rows = table.select(replace(query.rows, limits=()))
    return Finding(yes_or_no(rows == table.select(query.rows)), None, _sources(rows))


def _is_so_many(receipt: Receipt, query: Query) -> Finding:
    """Items may mean rows or units, so the two must agree."""
    rows = Table(receipt).select(Selection())
    counts = Decimal(len(rows)), sum(item.quantity or Decimal(1) for item in receipt.items)
    verdicts = {all(limit.admits(Decimal(count)) for limit in query.limits) for count in counts}
    if len(verdicts) > 1:
        raise Unanswered(f"The receipt has {counts[0]} rows, which hold {counts[1]} units.")
    return Finding(yes_or_no(verdicts.pop()), str(len(rows)), _sources(rows))


def _is_ranked(receipt: Receipt, query: Query) -> Finding:
    table = Table(receipt)
    named = table.select(Selection(query.rows.picks))
    ranked = table.select(Selection(rank=query.rows.rank))
    return Finding(yes_or_no(not set(named).isdisjoint(ranked)), None, _everywhere(receipt))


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
    return Finding(yes_or_no(is_so), ", ".join(names), _sources(found))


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
    return Finding("no", name, _everywhere(receipt), missing, UNSURE)


FINDERS: dict[str, Callable[[Receipt, Query], Finding]] = {
    "names": _names,
    "priced": _priced,
    "first_char": _first_char,
    "count": _count,
    "kinds": _kinds,
    "position": _position,
    "alike": _alike,
    "every": _every,
    "is_so_many": _is_so_many,
    "cells": _cells,
    "average": _average,
    "product": _product,
    "difference": _difference,
    "is_dearer": _is_dearer,
    "any": _any,
    "is_ranked": _is_ranked,
    "is_bought": _is_bought,
}
