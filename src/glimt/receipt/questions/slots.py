"""The slots of one reading of a question."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from glimt.receipt.questions.phrases import pick_of
from glimt.receipt.questions.query import Limit, Pick, Selection
from glimt.receipt.questions.terms import Term


class Slots:
    def __init__(self, terms: Sequence[Term]) -> None:
        self.terms = terms
        self.tags = frozenset(term.tag for term in terms)

    def has(self, *tags: str) -> bool:
        """Whether any of these is there."""
        return not self.tags.isdisjoint(tags)

    def values(self, *tags: str) -> list[Any]:
        """Their values in the question's order, each once."""
        return list(dict.fromkeys(term.value for term in self.terms if term.tag in tags))

    def value(self, *tags: str) -> Any:
        return next(iter(self.values(*tags)), None)

    def text(self, *tags: str) -> str:
        """The words of the first of these."""
        return next((term.text for term in self.terms if term.tag in tags), "")

    def picks(self) -> tuple[Pick, ...]:
        tags = ("mention", "unknown", "place", "span")
        return tuple(dict.fromkeys(pick_of(term) for term in self.terms if term.tag in tags))

    def limits(self) -> tuple[Limit, ...]:
        limits = (limit for group in self.values("limit") for limit in group)
        return tuple(limit._replace(column=limit.column or "total") for limit in limits)

    def selection(self, column: str = "total") -> Selection:
        """The rows that are meant. A rank that names no column is of this one."""
        rank = self.value("rank")
        rank = rank and rank._replace(column=rank.column or column)
        return Selection(self.picks(), tuple(self.values("without")), self.limits(), rank)
