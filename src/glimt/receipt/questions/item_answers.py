"""Answers from a receipt's items."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from decimal import ROUND_HALF_UP, Decimal

from glimt.receipt.operations import recompute
from glimt.receipt.questions import lines
from glimt.receipt.questions.query import (
    UNSURE,
    Finding,
    Named,
    Query,
    Selection,
    Unanswered,
)
from glimt.receipt.questions.rows import Table, everywhere, listed, sources_of
from glimt.receipt.record import Receipt, as_text


def _some(table: Table, query: Query) -> list[int]:
    rows = table.select(query.rows, is_presumed=True)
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
        value = f"{listed(numbers)};{rows[0] + 1}={names[0]}"
    if query.op != "names" or rank or query.rows.limits or query.rows.picks:
        names = list(dict.fromkeys(names))
    if rank and len(names) > rank.last - rank.first + 1:
        warning = "Several items tie."
    return Finding(", ".join(names), value, sources_of(rows), warning)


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
    return Finding(recompute("item_1_first_char", name), name, sources_of([row]))


def _count(receipt: Receipt, query: Query) -> Finding:
    table = Table(receipt)
    rows = table.select(query.rows)
    units = sum(table.cells(rows, "quantity")) if table.has_quantities else len(rows)
    warning = None if units == len(rows) else f"These are rows, which hold {units:f} units."
    return Finding(str(len(rows)), None, sources_of(rows) or everywhere(receipt), warning)


def _kinds(receipt: Receipt, query: Query) -> Finding:
    rows = Table(receipt).select(query.rows)
    count = len({receipt.items[row].name.casefold() for row in rows})
    return Finding(str(count), None, sources_of(rows) or everywhere(receipt))


def _position(receipt: Receipt, query: Query) -> Finding:
    rows = _some(Table(receipt), query)
    places = ", ".join(str(row + 1) for row in rows)
    return Finding(places, receipt.items[rows[0]].name, sources_of(rows))


def _units(receipt: Receipt, table: Table, rows: list[int]) -> Finding:
    """A till's own count of the whole sale is surer than a sum of cells."""
    summed = sum(table.cells(rows, "quantity")) if table.has_quantities else None
    labels = ("units",) if table.has_quantities else ("units", "items sold")
    for label in labels if len(rows) == len(table.items) else ():
        with suppress(Unanswered):
            count = Decimal((printed := lines.known(receipt, label)).answer or 0)
            if summed is None or count not in (summed, len(rows)):  # some tills count rows
                return printed
    numbers = table.cells(rows, "quantity")
    is_mixed = len({receipt.items[row].name for row in rows}) > 1
    if is_mixed and any(number % 1 for number in numbers):
        raise Unanswered("A quantity is not whole, so the units can't be counted.")
    return Finding(f"{sum(numbers):f}", listed(numbers), sources_of(rows))


def _cells(receipt: Receipt, query: Query) -> Finding:
    table, picks = Table(receipt), query.rows.picks
    if query.family == "item_lookup" and isinstance(picks[0], Named):
        return _lookup(receipt, query, picks[0])
    if any(isinstance(pick, Named) and pick.quantity is not None for pick in picks):
        return _supposed(table, query)
    rows, rank = _some(table, query), query.rows.rank
    if query.op == "sum_quantity" and not rank:
        return _units(receipt, table, rows)
    numbers = table.cells(rows, query.column)
    is_one_name = len({receipt.items[row].name for row in rows}) == 1
    is_tally = is_one_name and rank and rank.column == "quantity" and query.column != "unit_price"
    if rank and not is_tally and len(rows) > (wanted := rank.last - rank.first + 1):
        if query.column != rank.column and len(set(numbers)) > 1:
            raise Unanswered("Several items tie.")
        numbers = numbers[:wanted]
    value = listed(numbers)
    if query.family == "item_row":
        value = receipt.items[rows[0]].name
    elif query.op.startswith(("min", "max")):
        value = listed(table.cells(range(len(receipt.items)), query.column))
    return Finding(f"{sum(numbers):f}", value, sources_of(rows))


def _lookup(receipt: Receipt, query: Query, pick: Named) -> Finding:
    table, name = Table(receipt), pick.name
    is_missing = not table.names.rows(name)
    if is_missing and len(rows := table.names.clipped(name)) == 1:
        printed, cell = receipt.items[rows[0]].name, as_text(table.cell(rows[0], query.column))
        return Finding(cell, printed, sources_of(rows), f'{printed} is taken for "{name}".', UNSURE)
    if is_missing and query.column != "unit_price":
        with suppress(Unanswered):
            shape = "amount" if query.column == "total" else "count"
            return lines.labelled(receipt, query.but(words=name, shape=shape))
    rows = table.pick(pick)
    printed = ", ".join(dict.fromkeys(receipt.items[row].name for row in rows))
    if len(rows) == 1 or query.column == "unit_price":
        return Finding(as_text(table.same(rows, query.column)), printed, sources_of(rows))
    is_tally = query.column == "quantity" and not table.has_quantities
    total = Decimal(len(rows)) if is_tally else sum(table.cells(rows, query.column))
    warning = f"These {len(rows)} rows were added up: {printed}."
    return Finding(f"{total:f}", printed, sources_of(rows), warning)


def _supposed(table: Table, query: Query) -> Finding:
    amounts, values = zip(*(table.cost(pick) for pick in query.rows.picks), strict=True)
    return Finding(f"{sum(amounts):f}", ",".join(values), sources_of(table.select(query.rows)))


def _average(receipt: Receipt, query: Query) -> Finding:
    table = Table(receipt)
    rows = _some(table, query)
    numbers = table.cells(rows, query.column)
    total = sum(numbers, Decimal())
    mean = (total / len(numbers)).quantize(total, ROUND_HALF_UP)
    return Finding(f"{mean:f}", listed(numbers), sources_of(rows))


def _product(receipt: Receipt, query: Query) -> Finding:
    table = Table(receipt)
    rows = _some(table, query)
    count = sum(table.cells(rows, "quantity"))
    value = f"{table.same(rows, 'unit_price'):f}*{count:f}"
    return Finding(recompute("product", value), value, sources_of(rows))


FINDERS: dict[str, Callable[[Receipt, Query], Finding]] = {
    "names": _names,
    "priced": _priced,
    "first_char": _first_char,
    "count": _count,
    "kinds": _kinds,
    "position": _position,
    "cells": _cells,
    "average": _average,
    "product": _product,
}
