"""Amounts with or without others: "before tax and tip"."""

from __future__ import annotations

import re
from itertools import pairwise

from glimt.receipt.questions.phrases.rules import (
    Rules,
    Terms,
    follows_and,
    joined,
    tagged,
)

RULES = Rules()


@RULES.add("charge charge")
def _tip_given(terms: Terms) -> Terms | None:
    """The tip that I gave is not the money that I gave."""
    kept = [term for term in terms if term.text not in ("give", "gave")]
    return kept if [term.value for term in kept] == ["tip"] else None


@RULES.add("(minus|with) (sum|pay) charge")
def _before_adding(terms: Terms) -> Terms | None:
    return [terms[0], terms[2]] if terms[0].text in ("before", "after", "without") else None


@RULES.add("how_much? charge with_after")
def _included_charge(terms: Terms) -> Terms | None:
    """How much tax is included asks for the tax, and the total, tax included, does not."""
    is_subject = terms[0].tag == "how_much" and terms[1].lead in ("", "of", "of the", "in")
    return terms[:-1] if is_subject or re.search("[a-z]", terms[-1].lead) else None


@RULES.add(
    "(minus|with) (charge|total)+", "charge+ all? (minus_after|with_after)", "total minus_after"
)
def _signed(terms: Terms) -> Terms | None:
    """Without tax and tip. In "subtract tax from the total", the total stays as it is."""
    tag = "less" if tagged(terms, "minus", "minus_after") else "including"
    fields = tagged(terms, "charge", "total")
    is_before = terms[0].tag in ("minus", "with")
    joins = [follows_and(term) for term in fields[1:]][:: 1 if is_before else -1]
    count = 1 + [*joins, False].index(False)
    signed, kept = (
        (fields[:count], fields[count:]) if is_before else (fields[-count:], fields[:-count])
    )
    return [*kept, *(term._replace(tag=tag) for term in signed)]


@RULES.add("all charge", "charge all")
def _and_all(terms: Terms) -> Terms | None:
    """With both taxes; tax and all."""
    is_with = terms[0].lead.endswith("with") if terms[0].tag == "all" else terms[1].lead == "and"
    return [tagged(terms, "charge")[0]._replace(tag="including")] if is_with else None


@RULES.add("charge")
def _with_charge(terms: Terms) -> Terms | None:
    is_with = re.search(r"\bwith(?: the| a)?$", terms[0].lead)
    return [terms[0]._replace(tag="including")] if is_with else None


@RULES.add("(charge|total|including){2,}")
def _listed_amounts(terms: Terms) -> Terms:
    """The total and the tax are two things, where the total tax is one."""
    listed = terms[:1]
    for before, term in pairwise(terms):
        if follows_and(term) and listed[-1].tag == "including":
            term = term._replace(tag="including")
        elif follows_and(term) and term.tag != "including" and term.value != before.value:
            listed.append(joined("and", [term]))
        listed.append(term)
    return listed
