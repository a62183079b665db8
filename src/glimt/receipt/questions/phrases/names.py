"""Words that name goods or a printed line: "chocolate milk", "state tax"."""

from __future__ import annotations

import re

from glimt.receipt.questions.phrases.rules import (
    SUBJECT_PARTICLES,
    Rules,
    Terms,
    follows_and,
    joined,
)
from glimt.receipt.questions.terms import Term

RULES = Rules()


@RULES.add("(unknown|mention|this_store){2,}")
def _one_name(terms: Terms) -> Terms:
    """Chocolate milk is neither the chocolate nor the milk, nor both."""
    names = terms[:1]
    for term in terms[1:]:
        if _are_apart(names[-1], term):
            names.append(term)
        elif term.tag == "mention" and term.lead == "(":  # the pork knuckle (Schweinehaxe)
            names[-1] = joined("mention", [names[-1], term], term.value)
        else:
            words = " ".join(filter(None, (names[-1].value, term.lead, term.value)))
            names[-1] = joined("unknown", [names[-1], term], words)
    return names


def _are_apart(first: Term, second: Term) -> bool:
    if follows_and(second) or second.lead in SUBJECT_PARTICLES:
        return True
    if first.tag == second.tag == "mention":  # add the tea to the coffee
        return re.match(r"(?:to|from|is|was|were|에다?)\b", second.lead) is not None
    return bool(second.lead) and "this_store" in (first.tag, second.tag)


@RULES.add("(unknown|area) (charge|date|time|rate)")
def _narrowed(terms: Terms) -> Terms | None:
    """The state tax and the expiry date are not the record's, but may be printed so."""
    label = joined("unknown", terms)
    return None if terms[1].lead else [label._replace(value=label.text)]


@RULES.add("vessel unknown")
def _not_a_vessel(terms: Terms) -> Terms | None:
    """A bottle deposit is no number of bottles."""
    return None if terms[0].text.endswith("s") or not terms[0].text.isascii() else _narrowed(terms)
