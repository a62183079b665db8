"""Words whose meaning depends on their neighbours: "at the store", "cash or card"."""

from __future__ import annotations

import re
from itertools import zip_longest

from glimt.receipt.questions.phrases.rules import (
    Rules,
    Terms,
    joined,
    retagged,
    tagged,
)
from glimt.receipt.questions.terms import PRICED, Term

RULES = Rules()


@RULES.add(".*premises.*")
def _premises(terms: Terms) -> Terms:
    """The bar is the store, but what the bar cost may be a part of the bill."""
    is_priced = tagged(terms, *PRICED)
    tag = "unknown" if is_priced else "store"
    return [
        term._replace(tag=tag, value=term.text if is_priced else tag)
        if term.tag == "premises"
        else term
        for term in terms
    ]


@RULES.add(".*store.*")
def _at_the_store(terms: Terms) -> Terms:
    """In "What did I buy at this store?" the store only says where."""

    def is_where(store: Term, after: Term | None) -> bool:
        if after and after.lead.startswith("에서"):
            return not tagged(terms, "which", "where", "called")
        if after and not after.lead and after.tag in ("called", "numeral", "address", "phone"):
            return False  # in the store name
        return re.search(r"\b(?:at|from|in) th(?:e|is|at)$", store.lead) is not None

    return [
        term._replace(tag="this_store") if term.tag == "store" and is_where(term, after) else term
        for term, after in zip_longest(terms, terms[1:])
    ]


@RULES.add(".*drank.*")
def _drank(terms: Terms) -> Terms:
    """What we drank is the drinks, unless it is named."""
    sort = [] if tagged(terms, "mention", "unknown") else [Term("unknown", 0, 0, "drinks")]
    return [*sort, *retagged(terms, "drank", "buy")]


@RULES.add("(area|store|road_name) fact")
def _ate_in(terms: Terms) -> Terms | None:
    """What city did we eat in?"""
    return retagged(terms, "fact", "buy") if terms[1].text.endswith(" in") else None


@RULES.add("VALUE item")
def _its_line(terms: Terms) -> Terms | None:
    """The tax line is no row of the items."""
    value, line = terms
    return (
        [value]
        if line.text in ("line", "내역") and not line.lead and value.tag != "total"
        else None
    )


@RULES.add("(label|unknown) field")
def _its_number(terms: Terms) -> Terms | None:
    """The table number on the bill is not the bill's number."""
    is_own = terms[1].text.startswith("number ") and not terms[1].lead
    return [terms[0], terms[1]._replace(tag="numeral", value=None)] if is_own else None


@RULES.add("who label")
def _who_is_at(terms: Terms) -> Terms | None:
    """Who was on the till?"""
    return [terms[0], terms[1]._replace(value="cashier")] if terms[1].value == "register" else None


@RULES.add("label buy? label")
def _at_the_table(terms: Terms) -> Terms | None:
    """In "How many people were at the table?" the table only says where."""
    return [term for term in terms if term.value != "table"] or None


@RULES.add("contrast VALUE+ $", "^ (field|label|phone|date|time|address) minus_after")
def _not_that_one(terms: Terms) -> Terms | None:
    """The order number, not the receipt number."""
    return [] if terms[0].tag == "contrast" or terms[1].text == "말고" else None


@RULES.add("denomination or denomination")
def _either_currency(terms: Terms) -> Terms:
    return [joined("field", terms, "currency"), joined("what", terms)]


@RULES.add("method or? method")
def _cash_or_card(terms: Terms) -> Terms | None:
    is_choice = len(terms) == 3 or re.search("[가-힣]", terms[1].lead)
    return [joined("payment", terms, "payment"), joined("what", terms)] if is_choice else None
