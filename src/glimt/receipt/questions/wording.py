"""Works out what a question asks for.

A question is understood only if some intent accounts for every word and number in it: "the price
of dog food" is about an item that may not be there, and never about the total.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress

from glimt.receipt.fields import AMOUNTS
from glimt.receipt.questions import lexicon
from glimt.receipt.questions.intents import INTENTS
from glimt.receipt.questions.mentions import readings
from glimt.receipt.questions.names import Names
from glimt.receipt.questions.phrases import join_phrases
from glimt.receipt.questions.query import Query, Unanswered
from glimt.receipt.questions.slots import Slots
from glimt.receipt.questions.terms import Term, plain, respelt, split_terms

__all__ = ["NOT_UNDERSTOOD", "Query", "parse", "understand"]

NOT_UNDERSTOOD = "The question was not understood"
_ADVICE = (
    "Ask one thing, in English or Korean, about a field such as the total, a labelled line, or "
    "the items."
)
_ASKING = ("what", "which", "where", "when", "who", "how_much", "how_many", "calendar", "payment")
_ASIDE = re.compile(r"((?:i|we)(?:'[a-z]+)?(?: [a-z']+){2,12})[,.!] (.+)")


def understand(question: str, names: Sequence[str] = ()) -> Query | None:
    """The query that a question means, given the receipt's item names; None if it is unclear."""
    try:
        return parse(question, Names(names), Names(()))
    except Unanswered:
        return None


def parse(question: str, items: Names, store: Names) -> Query:
    """The query that a question means. `Unanswered` says why there is none."""
    text = respelt(plain(question), items)
    if (parts := _ASIDE.fullmatch(text)) and _is_aside(parts[1], items):
        with suppress(Unanswered):
            query = _parse(parts[2], items, store)
            # "I think in doubloons" would bear on an amount, but not on the phone number.
            if query.kind == "field" and query.field not in AMOUNTS:
                return query.but(aside=parts[1])
    return _parse(text, items, store)


def _is_aside(text: str, items: Names) -> bool:
    return {term.tag for term in split_terms(text, items)} == {"filler", "unknown"}


def _parse(text: str, items: Names, store: Names) -> Query:
    failed = []
    for terms in readings(text, split_terms(text, items), items, store):
        slots = Slots(_with_mood(text, join_phrases(terms)))
        if query := _best(slots):
            currencies = tuple(slots.values("coin", "denomination"))
            return query.but(
                currencies=() if query.field == "currency" else currencies,
                language="ko" if re.search("[가-힣]", text) else "en",
            )
        failed.append(slots)
    raise Unanswered(f"{NOT_UNDERSTOOD}{_fault(failed[0])}. {_ADVICE}")


def _with_mood(text: str, terms: list[Term]) -> list[Term]:
    """With a `polar` term, if the question wants a yes or a no."""
    tags = {term.tag for term in terms}
    is_open = not tags.isdisjoint(_ASKING) or re.search("몇|며칠|어디|어딨|무슨|어느", text)
    if "whether" in tags or (not is_open and re.search(lexicon.POLAR, text)):
        return [Term("polar", 0, 0), *(term for term in terms if term.tag != "whether")]
    return terms


def _best(slots: Slots) -> Query | None:
    """The query of the intent that needs most, unless another as exacting disagrees."""
    fitting = [each for each in INTENTS if each.is_met(slots) and not each.left_over(slots)]
    most = max((len(each.groups) for each in fitting), default=0)
    queries = {each.build(slots) for each in fitting if len(each.groups) == most} - {None}
    return queries.pop() if len(queries) == 1 else None


def _fault(slots: Slots) -> str:
    """The words that are unknown, or else those that the nearest intent has no place for."""
    left = [each.left_over(slots) for each in INTENTS if each.is_met(slots)]
    tags = {"unknown"} if slots.has("unknown") else min(left, key=len, default=slots.tags)
    words = [f'"{term.text}"' for term in slots.terms if term.tag in tags - {"what", "polar"}]
    return f": nothing accounts for {', '.join(dict.fromkeys(words))}" if words else ""
