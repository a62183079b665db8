"""What a question asks for, once its wording is gone."""

from __future__ import annotations

import operator
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any, Literal, NamedTuple

from glimt.receipt.fields import AMOUNTS

NOT_UNDERSTOOD = "The question was not understood"

_RELATIONS = {
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    "!=": operator.ne,
}


class Limit(NamedTuple):
    """A test of one of an item's numbers, or of an amount: more than 5, exactly 8.50."""

    relation: str
    number: Decimal
    column: str = "total"  # empty while nothing has said which

    def admits(self, number: Decimal) -> bool:
        return bool(_RELATIONS[self.relation](number, self.number))


class Rank(NamedTuple):
    """The `first` to the `last` of the rows, in order from the `end`, max or min, of a column."""

    end: str
    column: str | None = None
    first: int = 1
    last: int = 1


class Span(NamedTuple):
    """Rows or characters that follow each other. They count from 1, or from -1 at the end."""

    first: int
    last: int


class Named(NamedTuple):
    """An item by its name, and how many of it, if the question supposes a number."""

    name: str
    quantity: Decimal | None = None
    #: Whether all that have these words in their names are meant.
    is_every: bool = False


class Beside(NamedTuple):
    """The row so many steps after an item's. With no name, the middle row."""

    name: str
    step: int


class Nth(NamedTuple):
    """One of the rows of a name or a sort, from 1, or from -1 at the end: the last drink."""

    place: int
    name: str


MIDDLE = Beside("", 0)
Pick = Named | Span | Rank | Beside | Nth


@dataclass(frozen=True)
class Selection:
    """The rows `picks` (all, if none) less `without`, that are within `limits`, at a `rank`."""

    picks: tuple[Pick, ...] = ()
    without: tuple[Pick, ...] = ()
    limits: tuple[Limit, ...] = ()
    rank: Rank | None = None


@dataclass(frozen=True)
class Query:
    """An operation on one field of a record, under the names that the model also uses.

    `kind` says which code answers it, and that code reads only the attributes that it needs.
    """

    kind: str
    family: str
    field: str
    op: str = "identity"
    rows: Selection = Selection()
    column: str = "total"
    #: Amount fields, each with its sign. A sign of 0 says that the first one includes it.
    operands: tuple[tuple[str, int], ...] = ()
    limits: tuple[Limit, ...] = ()
    #: The words that the answer depends on: a label, a way to pay, a tax's name.
    words: str = ""
    #: The question's own words for a listed line: "salesperson", where `words` is "cashier".
    asked: str = ""
    shape: Literal["any", "amount", "count", "date", "name", "number"] = "any"
    #: One that the question gives: how many share the bill, a tip, a percentage.
    number: Decimal = Decimal(0)
    #: The queries that this one is about, each with the words that stand for it.
    options: tuple[tuple[str, Query], ...] = ()
    #: What the question takes for granted: that the receipt's currency is in each of these, that
    #: it has or `rows` selects so many rows, that their amounts do or don't include the tax, and
    #: that the answer to each `given` query is yes.
    currencies: tuple[frozenset[str | None], ...] = ()
    size: tuple[Limit, ...] = ()
    is_taxed: bool | None = None
    given: tuple[Query, ...] = ()
    language: str = "en"
    #: Remarks around the question that were not used.
    aside: str = ""

    def but(self, **changes: Any) -> Query:
        return replace(self, **changes)

    @property
    def is_of_amounts(self) -> bool:
        """Whether an item that it does not name could bear on it."""
        return self.field in (*AMOUNTS, "totals", "items")

    @property
    def row(self) -> int | None:
        """The one row that is asked for by its place, from 1, or from -1 at the end."""
        match self.rows:
            case Selection((Span(first, last),), (), (), None) if first == last:
                return first
        return None


class Unanswered(Exception):
    """A question has no answer. The message, if there is one, is the reason."""


#: The confidence of an answer that rests on more than the values of the record.
UNSURE = 0.5


@dataclass(frozen=True)
class Finding:
    """An answer, the value it was derived from, and the keys of the evidence for that."""

    answer: str | None
    value: str | None = None
    sources: tuple[str, ...] = ()
    warning: str | None = None
    ceiling: float = 1.0


def yes_or_no(is_so: bool) -> str:
    """In either language, so that a program can test it."""
    return "yes" if is_so else "no"
