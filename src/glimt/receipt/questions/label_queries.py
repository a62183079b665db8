"""Takes the words of a question for the label of a printed line, whatever else they mean."""

from __future__ import annotations

import re
from collections.abc import Iterator

from glimt.receipt.questions.lexicon import grammar
from glimt.receipt.questions.names import Names
from glimt.receipt.questions.query import Query
from glimt.receipt.questions.remarks import Core, cores
from glimt.receipt.questions.terms import Term, split_terms

_AROUND = ("filler", "what", "which", "how_much", "how_many", "listed")
_VERBS = ("pay", "buy", "get")


def as_labels(text: str, items: Names) -> Iterator[Query]:
    """The queries for such a line as "net total" or "deposit", with and without any remarks."""
    for core in cores(text, items):
        if not core.bears_on_amounts and (query := _as_label(core, items)):
            yield query


def _as_label(core: Core, items: Names) -> Query | None:
    text, terms = core.text, split_terms(core.text, items)
    own = [term for term in terms if term.tag not in _AROUND]
    while own and _is_after(text, own[-1]):
        own.pop()
    while own and own[0].tag in _VERBS and text[: own[0].start].endswith((" i ", " we ")):
        own.pop(0)
    if not own:
        return None
    words = text[own[0].start : own[-1].end]
    # A field's own name is left to the record, and a printed tip may only be suggested.
    is_read = own[0].tag not in ("unknown", "charge", "field") or own[0].value == words
    if (len(own) == 1 and is_read) or own[-1].value == "tip":
        return None
    if items.is_whole(words):  # the rows have said what they can of it
        return None
    query = Query("line", "other", "other", "copy", words=words, aside=core.aside)
    tags = {term.tag for term in terms}
    if grammar("polar").match(text):
        is_a_charge = all(term.tag == "unknown" for term in own) and tags & {"pay", "minus", "sum"}
        return query.but(kind="is_charged", op="is_present") if is_a_charge else None
    if "how_many" in tags:
        return query.but(shape="count")
    if tags & {"how_much", "total", "charge"}:
        return query.but(shape="amount")
    return query.but(shape="number" if tags & {"numeral", "field"} else "any")


def _is_after(text: str, term: Term) -> bool:
    """Whether it follows a label, as in "What deposit did I pay?" and "the shift at this store"."""
    if term.tag == "store":
        return re.search(r"\bth(?:e|is) $", text[: term.start]) is not None
    is_done = text[term.start : term.end] in ("deducted", "subtracted", "added", "included")
    return is_done or term.tag in (*_VERBS, "numeral")
