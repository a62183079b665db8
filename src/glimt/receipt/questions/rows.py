"""Finds the rows that a selection means, and their numbers."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property

from glimt.receipt.questions.names import Names
from glimt.receipt.questions.query import Named, Pick, Rank, Selection, Unanswered
from glimt.receipt.record import Receipt


class Table:
    """A receipt's items. Rows count from 0."""

    def __init__(self, receipt: Receipt) -> None:
        self.items, self._text = receipt.items, receipt.text
        self.has_quantities = any(item.quantity for item in self.items)

    @cached_property
    def names(self) -> Names:
        return Names([item.name for item in self.items], self._text)

    def cell(self, row: int, column: str) -> Decimal:
        """A number of an item, printed or implied by the others."""
        item = self.items[row]
        if column == "quantity" and item.quantity is None:
            if not self.has_quantities:
                raise Unanswered("No quantities were read.")
            return Decimal(1)  # tills that print quantities leave out the ones
        if column == "unit_price" and item.unit_price is None:
            return (item.total / (item.quantity or 1)).quantize(item.total)
        number: Decimal = getattr(item, column)
        return number

    def cells(self, rows: Sequence[int], column: str) -> list[Decimal]:
        return [self.cell(row, column) for row in rows]

    def select(self, selection: Selection) -> list[int]:
        """In the receipt's order, or in that of the rank."""
        if not self.items:
            raise Unanswered("No items were read.")
        picked = {row for pick in selection.picks for row in self.pick(pick)}
        barred = {row for pick in selection.without for row in self.pick(pick)}
        rows = [
            row
            for row in (sorted(picked) if selection.picks else range(len(self.items)))
            if row not in barred
            and all(limit.admits(self.cell(row, limit.column)) for limit in selection.limits)
        ]
        return self._ranked(rows, selection.rank) if selection.rank and rows else rows

    def pick(self, pick: Pick) -> list[int]:
        """The rows of one name, or at some places."""
        if isinstance(pick, Named):
            return self._named(pick.name)
        count = len(self.items)
        first, last = (place - 1 if place > 0 else count + place for place in pick)
        if not 0 <= first <= last < count:
            raise Unanswered(f"The receipt has {count} {'row' if count == 1 else 'rows'} of items.")
        return list(range(first, last + 1))

    def _named(self, name: str) -> list[int]:
        rows = self.names.rows(name)
        if not rows:
            raise Unanswered(f'No item matches "{name}".')
        found = list(dict.fromkeys(self.items[row].name for row in rows))
        if len({each.casefold() for each in found}) > 1:
            raise Unanswered(f"Several items fit: {', '.join(found)}.")
        return rows

    def _ranked(self, rows: list[int], rank: Rank) -> list[int]:
        """Those that tie with a row at the rank come too."""
        column = rank.column or "total"
        rows = sorted(rows, key=lambda row: self.cell(row, column), reverse=rank.end == "max")
        if rank.last > len(rows):
            raise Unanswered(f"There are not {rank.last} items to rank.")
        numbers = set(self.cells(rows[rank.first - 1 : rank.last], column))
        return [row for row in rows if self.cell(row, column) in numbers]
