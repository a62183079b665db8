"""Ranks of rows: "most expensive", "second cheapest", "top three"."""

from __future__ import annotations

import re

from glimt.receipt.questions.phrases.rules import (
    Rules,
    Terms,
    counted,
    joined,
    named_column,
    retagged,
    tagged,
    value_of,
)
from glimt.receipt.questions.query import Rank

RULES = Rules()


@RULES.add(
    "(which|what) (item|amount|pay)* (dearer|more) NAME or",
    "(which|what) (item|mention)? among? dearer (all|among)? $",
    "among (which|what) (item|mention)? (amount|pay)? (dearer|more) $",
    "or NAME (which|what) (item|amount)* (dearer|more)",
)
def _dearer_of_two(terms: Terms) -> Terms:
    ends = {">": "max", "<": "min"}
    tags = {"dearer": "dearest", "more": "most"}
    return [
        term._replace(tag=tags[term.tag], value=ends[term.value]) if term.tag in tags else term
        for term in terms
    ]


@RULES.add("further? dearest")
def _dearest(terms: Terms) -> Terms:
    return [joined("rank", terms, Rank(terms[-1].value, "unit_price"))]


@RULES.add(
    "item COLUMN* most item? COLUMN+",
    "COLUMN+ most_after (pay|buy)? THING",
    "most (COLUMN+|buy) item",
    "(amount|pay|buy|get) most amount?",
    "most_after (pay|buy)",
)
def _row_with_most(terms: Terms) -> Terms | None:
    """The column ranks the rows, and so is not what is asked for."""
    is_apart = terms[0].tag == "most" and any(term.lead.strip("-") for term in terms[1:])
    if is_apart or re.search(r"\b(?:of|for|on)\b", terms[-1].lead):
        return None
    column = named_column(terms) or "quantity"
    rank = joined("rank", terms, Rank(value_of(terms, "most", "most_after"), column))
    return [rank, joined("item", terms)]


@RULES.add("most|most_after")
def _most(terms: Terms) -> Terms:
    return [joined("rank", terms, Rank(terms[0].value))]


@RULES.add("place rank")
def _second_most(terms: Terms) -> Terms | None:
    nth, rank = terms[0].value, terms[1].value
    return [joined("rank", terms, rank._replace(first=nth, last=nth))] if nth > 0 else None


@RULES.add("top? cardinal rank", "rank THING? top? (cardinal|count) kinds?")
def _few_most(terms: Terms) -> Terms | None:
    count = counted(value_of(terms, "cardinal", "count"))
    if not count or value_of(terms, "rank").last > 1:
        return None
    return [
        joined("rank", terms, value_of(terms, "rank")._replace(last=count)),
        joined("item", terms),
    ]


@RULES.add(
    ".*rank.*(rank|than|difference|than_after|minus_after).*", ".*(than|minus|difference).*rank.*"
)
def _ranks_as_items(terms: Terms) -> Terms:
    """The dearest less the cheapest: each stands for a row, and neither ranks the others."""
    is_of_the_rest = len(tagged(terms, "rank")) == 1 and tagged(terms, "minus", "minus_after")
    if is_of_the_rest and tagged(terms, "mention", "unknown", "place", "span", "charge"):
        return terms
    return retagged(terms, "rank", "pick")
