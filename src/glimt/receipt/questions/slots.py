"""The slots of one reading of a question."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from glimt.receipt.questions.phrases.rules import PICKS, column_of, pick_of
from glimt.receipt.questions.query import Limit, Named, Pick, Rank, Selection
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

    def is_a_place(self, tag: str) -> bool:
        """Whether the first such term is where something is: in Ohio, 서울에서."""
        at = next(at for at, term in enumerate(self.terms) if term.tag == tag)
        term, after = self.terms[at], "".join(each.lead for each in self.terms[at + 1 : at + 2])
        is_in = re.search(r"\b(?:in|from|at|on)(?: the)?$", term.lead) or " in " in term.text
        return bool(is_in) or after.startswith("에")

    def picks(self) -> tuple[Pick, ...]:
        picks = tuple(dict.fromkeys(pick_of(term) for term in self.terms if term.tag in PICKS))
        is_every = self.has("all", "sum") or self.text("item").endswith("s")
        if len(picks) == 1 and isinstance(picks[0], Named) and is_every:
            return (picks[0]._replace(is_every=True),)
        column = self.column() or "total"
        return tuple(
            pick._replace(column=pick.column or column) if isinstance(pick, Rank) else pick
            for pick in picks
        )

    def column(self) -> str | None:
        return column_of(self.tags)

    def limits(self) -> tuple[Limit, ...]:
        limits = (limit for group in self.values("limit") for limit in group)
        return tuple(limit._replace(column=limit.column or "total") for limit in limits)

    def selection(self, column: str = "total") -> Selection:
        """The rows that are meant. A rank that names no column is of this one."""
        rank = self.value("rank")
        rank = rank and rank._replace(column=rank.column or column)
        return Selection(self.picks(), tuple(self.values("without")), self.limits(), rank)
