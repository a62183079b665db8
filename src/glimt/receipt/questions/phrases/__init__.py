"""Joins neighbouring terms into the slots of a question: "first two", "over $5", "without tax".

Word order matters only here. Small phrases come first, as larger ones hold them.
"""

from glimt.receipt.questions.phrases import (
    amounts,
    comparisons,
    context,
    items,
    names,
    numbers,
    places,
    ranks,
    times,
)
from glimt.receipt.questions.phrases.rules import Terms


def join_phrases(terms: Terms) -> Terms:
    """The terms after each rule has passed over them once."""
    for module in (context, names, numbers, times, places, comparisons, ranks, items, amounts):
        terms = module.RULES.apply(terms)
    return terms
