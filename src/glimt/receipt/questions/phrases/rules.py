"""Rules that rewrite terms, and what they are written with.

A rule is a pattern of tags and a function, which gives the terms that replace the match, or None
to leave it.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from decimal import Decimal
from functools import cache
from typing import Any

from glimt.receipt.questions.lexicon import grammar
from glimt.receipt.questions.query import Named, Pick, Span
from glimt.receipt.questions.terms import Term

Terms = list[Term]
Rule = Callable[[Terms], Terms | None]

PICKS = ("mention", "unknown", "place", "span", "pick")
SUBJECT_PARTICLES = ("이", "가", "은", "는")
_CLASSES = {
    "NUMBER": "(cardinal|money|count)",
    "COLUMN": "(unit|each|quantity|price|amount|total|pay)",
    "NAME": "(mention|unknown)",
    "PICK": f"({'|'.join(PICKS)})",
    "THING": "(item|thing)",
    "VALUE": "(field|label|charge|total|date|time|phone|address|card|payment)",
}


class Rules:
    """They apply in the order in which they were added."""

    def __init__(self) -> None:
        self._rules: list[tuple[str, Rule]] = []

    def add(self, *patterns: str) -> Callable[[Rule], Rule]:
        def register(rule: Rule) -> Rule:
            for pattern in patterns:
                pattern = re.sub("[A-Z]+", lambda name: _CLASSES[name[0]], pattern)
                self._rules.append(
                    (re.sub("[a-z_]+", r"(?:<\g<0>>)", pattern).replace(" ", ""), rule)
                )
            return rule

        return register

    def apply(self, terms: Terms) -> Terms:
        tags = _tags(terms)
        for pattern, rule in self._rules:
            if _compiled(pattern).search(tags):
                terms = _rewritten(terms, _compiled(pattern), rule)
                tags = _tags(terms)
        return terms


_compiled = cache(re.compile)


def _tags(terms: Terms) -> str:
    return "".join(f"<{term.tag}>" for term in terms)


def _rewritten(terms: Terms, pattern: re.Pattern[str], rule: Rule) -> Terms:
    """After one pass from the left."""
    tags = _tags(terms)
    result: Terms = []
    done = position = 0
    while match := pattern.search(tags, position):
        start = done + tags.count("<", position, match.start())
        stop = start + match[0].count("<")
        if (made := rule(terms[start:stop])) is None:
            made, stop, position = [terms[start]], start + 1, tags.index(">", match.start()) + 1
        else:
            position = match.end()
        result += terms[done:start] + made
        done = stop
    return result + terms[done:]


def joined(tag: str, terms: Terms, value: Any = None) -> Term:
    """One term in place of these."""
    text = " ".join(filter(None, (part for term in terms for part in (term.lead, term.text))))
    lead = terms[0].lead
    return Term(tag, terms[0].start, terms[-1].end, value, lead, text.removeprefix(lead).strip())


def tagged(terms: Terms, *tags: str) -> Terms:
    return [term for term in terms if term.tag in tags]


def retagged(terms: Terms, old: str, new: str) -> Terms:
    return [term._replace(tag=new) if term.tag == old else term for term in terms]


def value_of(terms: Terms, *tags: str) -> Any:
    return next((term.value for term in tagged(terms, *tags)), None)


def column_of(tags: Collection[str]) -> str | None:
    """The column of the item table that these words name."""
    if "unit" in tags or "each" in tags:
        return "unit_price"
    if "quantity" in tags or "count" in tags:
        return "quantity"
    if any(tag in tags for tag in ("amount", "total", "pay", "sum", "all")):
        return "total"
    return "unit_price" if "price" in tags else None


def named_column(terms: Terms) -> str | None:
    return column_of([term.tag for term in terms])


def implied_column(terms: Terms) -> str:
    return named_column(terms) or ("total" if tagged(terms, "money") else "")


def follows_and(term: Term) -> bool:
    return grammar("and").search(term.lead) is not None


def follows_through(term: Term) -> bool:
    return grammar("through").search(term.lead) is not None


def counted(number: Decimal) -> int | None:
    """The number, if it can be a count of rows or characters."""
    return int(number) if 0 < number < 10**6 else None


def pick_of(term: Term) -> Pick:
    """The rows that a name, a place or a span stands for."""
    if isinstance(term.value, Pick):
        return term.value
    return Span(term.value, term.value) if term.tag == "place" else Named(term.value)
