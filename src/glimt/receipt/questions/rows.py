"""Finds the rows that a selection means, and their numbers."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property

from glimt.receipt.questions import goods
from glimt.receipt.questions.names import Names, key_of
from glimt.receipt.questions.query import (
    MIDDLE,
    Named,
    Nth,
    Pick,
    Rank,
    Selection,
    Span,
    Unanswered,
)
from glimt.receipt.record import Receipt


class Table:
    """A receipt's items. Rows count from 0."""

    def __init__(self, receipt: Receipt) -> None:
        self.items, self._text = receipt.items, receipt.text
        self._seller = "\n".join([receipt.store or "", *receipt.text.splitlines()[:3]])
        self.has_quantities = any(item.quantity for item in self.items)
        self._is_food = receipt.category in (None, "dining", "groceries")

    @cached_property
    def names(self) -> Names:
        return Names([item.name for item in self.items], self._text)

    @cached_property
    def _rows_by_name(self) -> dict[str, list[int]]:
        rows = defaultdict(list)
        for row in range(len(self.items)):
            rows[self._name(row)].append(row)
        return rows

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

    def same(self, rows: Sequence[int], column: str) -> Decimal:
        """The number that all these rows have."""
        numbers = set(self.cells(rows, column))
        if len(numbers) > 1:
            name = self.items[rows[0]].name
            raise Unanswered(f"{name} is on {len(rows)} rows, at different prices.")
        return numbers.pop()

    def cost(self, pick: Pick) -> tuple[Decimal, str]:
        """What so many would cost, and how. As many as were bought cost what was charged."""
        rows = self.pick(pick)
        count = pick.quantity if isinstance(pick, Named) else None
        if count is None or count == sum(self.items[row].quantity or 1 for row in rows):
            charged = sum(self.cells(rows, "total"), Decimal())
            return charged, f"{charged:f}"
        price = self.same(rows, "unit_price")
        return price * count, f"{price:f}*{count:f}"

    def select(self, selection: Selection, is_presumed: bool = False) -> list[int]:
        """In the receipt's order, or in that of the rank.

        Where the question presumes a beer that cost 8, the one row at that price is a beer.
        """
        if not self.items:
            raise Unanswered("No items were read.")
        picked = [
            self._candidates(pick, bool(selection.rank or selection.limits))
            for pick in selection.picks
        ]
        sure = {row for rows, _ in picked for row in rows}
        doubtful = {row for _, rows in picked for row in rows} - sure
        barred = {row for pick in selection.without for row in self.pick(pick)}
        rows = [
            row
            for row in (sorted(sure | doubtful) if picked else range(len(self.items)))
            if row not in barred
            and all(limit.admits(self._tested(row, limit.column)) for limit in selection.limits)
        ]
        rank = selection.rank if rows else None
        leading = self._ranked(rows, rank._replace(first=1)) if rank else rows
        is_exact = {limit.relation for limit in selection.limits} == {"="}
        is_pointed_at = is_presumed and is_exact and len(rows) == 1
        self._refuse([row for row in leading if row in doubtful and not is_pointed_at])
        return self._ranked(rows, rank) if rank else rows

    def pick(self, pick: Pick) -> list[int]:
        """The rows of one name or sort, or at some places."""
        rows, doubtful = self._candidates(pick)
        self._refuse(doubtful)
        return rows

    def _candidates(self, pick: Pick, is_filtered: bool = False) -> tuple[list[int], list[int]]:
        """The rows that are meant, and those that may be, for their sort is not known."""
        if isinstance(pick, Named):
            is_counted = len(self.names.rows(pick.name)) == pick.quantity  # the two beef dishes
            rows, doubtful = self.called(pick.name, pick.is_every or is_counted or is_filtered)
            sort = goods.sort_called(pick.name)
            if sort and len(rows) == 1 and goods.is_one(pick.name, sort) and not is_filtered:
                return rows, []
            if not rows and not (doubtful and is_filtered):
                raise Unanswered(f'No item matches "{pick.name}".')
            return rows, doubtful
        if isinstance(pick, Rank):
            return self.select(Selection(rank=pick))[: pick.last - pick.first + 1], []
        if isinstance(pick, Nth):
            return [self._nth(pick)], []
        count = len(self.items)
        if isinstance(pick, Span):
            first, last = (place - 1 if place > 0 else count + place for place in pick)
        elif pick == MIDDLE:
            first, last = count // 2, (count - 1) // 2
        else:
            first = last = _only(self.pick(Named(pick.name))) + pick.step
        if not 0 <= first <= last < count:
            raise Unanswered(f"The receipt has {count} {'row' if count == 1 else 'rows'} of items.")
        return list(range(first, last + 1)), []

    def _nth(self, pick: Nth) -> int:
        sure, doubtful = self._candidates(Named(pick.name), is_filtered=True)
        rows = sorted(sure + doubtful, reverse=pick.place < 0)[: abs(pick.place)]
        self._refuse([row for row in rows if row in doubtful])
        if len(rows) < abs(pick.place):
            raise Unanswered(f'Fewer rows than that fit "{pick.name}".')
        return rows[-1]

    def called(self, name: str, is_every: bool = False) -> tuple[list[int], list[int]]:
        """The rows of a name or a sort, if any, and those whose sort is not known."""
        sort = goods.sort_called(name)
        rows = [row for row in self.names.rows(name) if not self._is_other(row, name, sort)]
        is_plural = name.endswith("s") and not any(name in self._name(row) for row in rows)
        rows = rows or self._with_its_sort(name)
        is_of_all = is_every or is_plural or not name.isascii() or len(self.items) == 1
        if not rows and is_of_all and (stock := goods.stock(name, self._seller, self.items)):
            return stock, []
        if sort and (not rows or (goods.is_broad(sort) and self._is_food)) and sort != "unknown":
            fits = [self._is_of(row, sort) for row in range(len(self.items))]
            doubtful = [row for row, fit in enumerate(fits) if fit is None]
            return [row for row, fit in enumerate(fits) if fit], doubtful
        for row, word in self.names.nearly_ending_with(name).items() if rows else ():
            if row not in rows and not (goods.is_goods(word) or goods.sort_called(word)):
                raise Unanswered(f"{self.items[row].name} may be a misreading of {name}.")
        if (is_every or is_plural) and rows:
            return sorted({*rows, *self.names.ending_with(name)}), []
        if len({self._name(row) for row in rows}) > 1 and not is_plural:
            found = dict.fromkeys(self.items[row].name for row in rows)
            raise Unanswered(f"Several items fit: {', '.join(found)}.")
        return rows, []

    def _with_its_sort(self, words: str) -> list[int]:
        """The rows of a name to which the question adds what it is: the Tiger beer."""
        name, _, noun = words.rpartition(" ")
        sort = goods.sort_called(noun)
        if not name or not (sort or goods.is_goods(noun)):
            return []

        def fits(row: int) -> bool:
            own = self.items[row].name
            if goods.is_course(noun) or (sort and self._is_of(row, sort)):
                return True
            is_whole = key_of(name) == key_of(re.sub(r"\b\w{1,2}\b|\d\S*", "", own))  # but a size
            return goods.sort_of(own) is None and (is_whole or sort == "drink")

        return list(filter(fits, self.names.rows(name)))

    def _is_of(self, row: int, sort: str) -> bool | None:
        """Only on a receipt for food is it known: elsewhere a wine glass is empty."""
        return goods.is_of(goods.sort_of(self.items[row].name), sort) if self._is_food else None

    def _is_other(self, row: int, name: str, sort: str | None) -> bool:
        """Whether a name only holds the word: root beer is no beer, nor an apple pie apples."""
        if sort:
            return self._is_of(row, sort) is False
        sorts = {goods.sort_of(name), goods.sort_of(self.items[row].name)} - {None}
        return name.endswith("s") and name not in self._name(row) and len(sorts) > 1

    def _name(self, row: int) -> str:
        return self.items[row].name.casefold()

    def _refuse(self, doubtful: list[int]) -> None:
        if doubtful:
            raise Unanswered(f"The sort of {self.items[doubtful[0]].name} is not known.")

    def _tested(self, row: int, column: str) -> Decimal:
        """What a limit or a rank goes by. Three rows of one name are three of it."""
        if column != "quantity":
            return self.cell(row, column)
        same = self._rows_by_name[self._name(row)]
        if not self.has_quantities and len(self._rows_by_name) < len(self.items):
            return Decimal(len(same))
        return sum(self.cells(same, column), Decimal())

    def _ranked(self, rows: list[int], rank: Rank) -> list[int]:
        """Those that tie with a row at the rank come too."""
        tested = {row: self._tested(row, rank.column or "total") for row in rows}
        rows = sorted(rows, key=tested.__getitem__, reverse=rank.end == "max")
        if rank.last > len(rows):
            raise Unanswered(f"There are not {rank.last} items to rank.")
        numbers = {tested[row] for row in rows[rank.first - 1 : rank.last]}
        return [row for row in rows if tested[row] in numbers]


def sources_of(rows: Sequence[int]) -> tuple[str, ...]:
    """The keys of their evidence."""
    return tuple(f"items.{row}" for row in rows)


def everywhere(receipt: Receipt) -> tuple[str, ...]:
    return sources_of(range(len(receipt.items)))


def listed(numbers: Sequence[Decimal]) -> str:
    """As a rationale has them."""
    return ",".join(f"{number:f}" for number in numbers)


def _only(rows: list[int]) -> int:
    if len(rows) > 1:
        raise Unanswered(f"That item is on {len(rows)} rows.")
    return rows[0]
