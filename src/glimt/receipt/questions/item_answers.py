"""Answers from a receipt's items."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from decimal import ROUND_HALF_UP, Decimal

from glimt.receipt.operations import recompute
from glimt.receipt.questions import lexicon, lines
from glimt.receipt.questions.names import Names
from glimt.receipt.questions.query import (
    UNSURE,
    Finding,
    Named,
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
    if query.op != "names" or rank:
        names = list(dict.fromkeys(names))
    if rank and len(names) > rank.last - rank.first + 1:
        warning = "Several items tie."
    return Finding(", ".join(names), value, _sources(rows), warning)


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


def _cells(receipt: Receipt, query: Query) -> Finding:
    table, picks = Table(receipt), query.rows.picks
    if query.family == "item_lookup" and isinstance(picks[0], Named):
        return _lookup(receipt, query, picks[0].name)
    if any(isinstance(pick, Named) and pick.quantity is not None for pick in picks):
        return _supposed(table, query)
    rows, rank = _some(table, query), query.rows.rank
    numbers = table.cells(rows, query.column)
    if rank and len(rows) > (wanted := rank.last - rank.first + 1):
        if query.column != rank.column and len(set(numbers)) > 1:
            raise Unanswered("Several items tie.")
        numbers = numbers[:wanted]
    value = _listed(numbers)
    if query.family == "item_row":
        value = receipt.items[rows[0]].name
    elif query.op.startswith(("min", "max")):
        value = _listed(table.cells(range(len(receipt.items)), query.column))
    return Finding(f"{sum(numbers):f}", value, _sources(rows))


def _lookup(receipt: Receipt, query: Query, name: str) -> Finding:
    table = Table(receipt)
    is_missing = not table.names.rows(name)
    if is_missing and len(rows := table.names.clipped(name)) == 1:
        printed, cell = receipt.items[rows[0]].name, as_text(table.cell(rows[0], query.column))
        return Finding(cell, printed, _sources(rows), f'{printed} is taken for "{name}".', UNSURE)
    if is_missing and query.column != "unit_price":
        with suppress(Unanswered):
            shape = "amount" if query.column == "total" else "count"
            return lines.labelled(receipt, query.but(words=name, shape=shape))
    rows = table.pick(Named(name))
    printed, sources = receipt.items[rows[0]].name, _sources(rows)
    if len(rows) == 1 or query.column == "unit_price":
        return Finding(as_text(_same(table, rows, query.column)), printed, sources)
    is_tally = query.column == "quantity" and not table.has_quantities
    total = Decimal(len(rows)) if is_tally else sum(table.cells(rows, query.column))
    return Finding(
        f"{total:f}", printed, sources, f"{printed} is on {len(rows)} rows, added up here."
    )


def _same(table: Table, rows: Sequence[int], column: str) -> Decimal:
    numbers = set(table.cells(rows, column))
    if len(numbers) > 1:
        name = table.items[rows[0]].name
        raise Unanswered(f"{name} is on {len(rows)} rows, at different prices.")
    return numbers.pop()


def _supposed(table: Table, query: Query) -> Finding:
    """What so many of each would cost. As many as were bought cost what was charged."""
    amounts, values, used = [], [], []
    for pick in query.rows.picks:
        rows = table.pick(pick)
        count = pick.quantity if isinstance(pick, Named) else None
        charged = sum(table.cells(rows, "total"), Decimal())
        bought = sum(table.items[row].quantity or 1 for row in rows)
        if count is None or count == bought:
            amounts.append(charged)
            values.append(f"{charged:f}")
        else:
            price = _same(table, rows, "unit_price")
            amounts.append(price * count)
            values.append(f"{price:f}*{count:f}")
        used += rows
    return Finding(f"{sum(amounts):f}", ",".join(values), _sources(used))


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
    if len(groups) == 1 and not isinstance(query.rows.picks[0], Named):
        groups = [[row] for row in groups[0]]
    if len(groups) != 2:
        raise Unanswered("A comparison needs two items.")
    numbers = [
        _same(table, rows, query.column)
        if query.column == "unit_price"
        else sum(table.cells(rows, query.column), Decimal())
        for rows in groups
    ]
    return numbers, _sources(groups[0] + groups[1])


def _difference(receipt: Receipt, query: Query) -> Finding:
    """How much more is negative where it is less."""
    (first, second), sources = _pair(receipt, query)
    gap = {">": first - second, "<": second - first}.get(query.words, abs(first - second))
    return Finding(f"{gap:f}", _listed([first, second]), sources)


def _is_dearer(receipt: Receipt, query: Query) -> Finding:
    (first, second), sources = _pair(receipt, query)
    is_so = first > second if query.words == ">" else first < second
    return Finding(yes_or_no(is_so), _listed([first, second]), sources)


def _any(receipt: Receipt, query: Query) -> Finding:
    rows = Table(receipt).select(query.rows)
    return Finding(yes_or_no(bool(rows)), None, _sources(rows) or _everywhere(receipt))


def _is_ranked(receipt: Receipt, query: Query) -> Finding:
    table = Table(receipt)
    named = table.select(Selection(query.rows.picks))
    ranked = table.select(Selection(rank=query.rows.rank))
    return Finding(yes_or_no(not set(named).isdisjoint(ranked)), None, _everywhere(receipt))


def _is_bought(receipt: Receipt, query: Query) -> Finding:
    table, found, is_so = Table(receipt), [], True
    for pick in query.rows.picks:
        assert isinstance(pick, Named)
        rows = table.names.rows(pick.name)
        if not rows:
            return _not_bought(receipt, pick.name)
        if pick.quantity is not None:
            is_so &= sum(table.cells(table.pick(pick), "quantity")) == pick.quantity
        found += rows
    names = dict.fromkeys(receipt.items[row].name for row in found)
    return Finding(yes_or_no(is_so), ", ".join(names), _sources(found))


def _not_bought(receipt: Receipt, name: str) -> Finding:
    """Names are neither translated nor known by their sort, so "no" is never sure."""
    missing = f'No item matches "{name}".'
    printed = Names(receipt.text.splitlines() + [item.name for item in receipt.items])
    words = name.split()
    if (
        not any(item.name.isascii() == name.isascii() for item in receipt.items)
        or len(words) > 2
        or re.search(lexicon.SORTS, name)
        or any(map(printed.rows, words))
        or any(" item" in warning for warning in receipt.warnings)
    ):
        raise Unanswered(missing)
    return Finding("no", name, _everywhere(receipt), missing, UNSURE)


FINDERS: dict[str, Callable[[Receipt, Query], Finding]] = {
    "names": _names,
    "first_char": _first_char,
    "count": _count,
    "cells": _cells,
    "average": _average,
    "product": _product,
    "difference": _difference,
    "is_dearer": _is_dearer,
    "any": _any,
    "is_ranked": _is_ranked,
    "is_bought": _is_bought,
}
