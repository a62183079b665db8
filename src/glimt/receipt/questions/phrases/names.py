"""Words that name goods or a printed line: "chocolate milk", "state tax"."""

from __future__ import annotations

import re

from glimt.receipt.questions.phrases.rules import (
    Rules,
    Terms,
    follows_and,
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

    def is_where(at: int) -> bool:
        after = terms[at + 1].lead if terms[at + 1 :] else "."
        is_asked_for = tagged(terms, "which", "where", "called")
        is_after_at = re.search(r"\b(?:at|from|in) th(?:e|is|at)$", terms[at].lead)
        is_a_modifier = not after and terms[at + 1].tag in ("called", "numeral", "address", "phone")
        return bool(
            (is_after_at and not is_a_modifier) or (after.startswith("에서") and not is_asked_for)
        )

    return [
        term._replace(tag="this_store") if term.tag == "store" and is_where(at) else term
        for at, term in enumerate(terms)
    ]


@RULES.add("(store|where|when|date|seller) .*? unknown")
def _these_things(terms: Terms) -> Terms | None:
    """Whatever "these clothes" are, they are what was bought."""
    is_pointed_at = terms[-1].lead.endswith("these")
    return [*terms[:-1], joined("item", terms[-1:])] if is_pointed_at else None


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
    return (
        terms[:1]
        if terms[1].text == "line" and not terms[1].lead and terms[0].tag != "total"
        else None
    )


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


@RULES.add("(unknown|mention|this_store){2,}")
def _one_name(terms: Terms) -> Terms:
    """Chocolate milk is neither the chocolate nor the milk, nor both."""
    names = terms[:1]
    for term in terms[1:]:
        is_other = term.lead in ("이", "가", "은", "는") or (
            term.tag == names[-1].tag == "mention" and re.match(r"(?:to|from|에다?)\b", term.lead)
        )
        if (
            follows_and(term)
            or is_other
            or (term.lead and "this_store" in (term.tag, names[-1].tag))
        ):
            names.append(term)
        else:
            words = " ".join(filter(None, (names[-1].value, term.lead, term.value)))
            names[-1] = joined("unknown", [names[-1], term], words)
    return names


@RULES.add("(unknown|area) (charge|date|time|rate)")
def _narrowed(terms: Terms) -> Terms | None:
    """The state tax and the expiry date are not the record's, but may be printed so."""
    label = joined("unknown", terms)
    return None if terms[1].lead else [label._replace(value=label.text)]


@RULES.add("vessel unknown")
def _not_a_vessel(terms: Terms) -> Terms | None:
    """A bottle deposit is no number of bottles."""
    return None if terms[0].text.endswith("s") or not terms[0].text.isascii() else _narrowed(terms)


@RULES.add("denomination or denomination")
def _either_currency(terms: Terms) -> Terms:
    return [joined("field", terms, "currency"), joined("what", terms)]


@RULES.add("method or? method")
def _cash_or_card(terms: Terms) -> Terms | None:
    is_choice = len(terms) == 3 or re.search("[가-힣]", terms[1].lead)
    return [joined("payment", terms, "payment"), joined("what", terms)] if is_choice else None
