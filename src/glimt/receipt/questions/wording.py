"""Works out what a question asks for.

A question is understood only if some intent accounts for every word and number in it: "the price
of dog food" is about an item that may not be there, and never about the total.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from glimt.receipt.questions.field_queries import of_trade, premises
from glimt.receipt.questions.intents import INTENTS
from glimt.receipt.questions.label_queries import as_labels
from glimt.receipt.questions.lexicon import grammar, language_of
from glimt.receipt.questions.mentions import readings
from glimt.receipt.questions.names import Names
from glimt.receipt.questions.phrases import join_phrases
from glimt.receipt.questions.query import NOT_UNDERSTOOD, Query
from glimt.receipt.questions.remarks import cores
from glimt.receipt.questions.slots import Slots
from glimt.receipt.questions.spelling import respelt
from glimt.receipt.questions.terms import Term, plain, split_terms

__all__ = ["Parsed", "Query", "parse", "understand"]

_ADVICE = (
    "Ask one thing, in English or Korean, about a field such as the total, a labelled line, or "
    "the items."
)
_ASKING = (
    *("what", "which", "where", "when", "who", "seller", "how", "how_much", "how_many"),
    *("calendar", "payment"),
)
_POLAR = Term("polar", 0, 0)


class Parsed(NamedTuple):
    """What a question may mean."""

    #: The one that it means if it is about things that the receipt has, or why there is none.
    meant: Query | str
    #: Those to try first. They take an unknown word for the name of an item or of a line.
    guesses: tuple[Query, ...] = ()
    #: Those to try last, which take all its words for a label. They are made as they are needed.
    labels: Iterable[Query] = ()


def understand(question: str, names: Sequence[str] = ()) -> Query | None:
    """The query that a question means, given the receipt's item names; None if it is unclear."""
    meant = parse(question, Names(names), Names(())).meant
    return meant if isinstance(meant, Query) else None


def parse(question: str, items: Names, store: Names) -> Parsed:
    """What it may mean, given the names of the receipt's items and of its store."""
    text = respelt(plain(question), items)
    if items.only:  # two of these
        text = grammar("these").sub(lambda _: plain(items.only), text)
    guesses: list[Query] = []
    failed = []
    for core in cores(text, items):
        for slots, query in _queries(core.text, items, store):
            if query is None or (core.bears_on_amounts and query.is_of_amounts):
                failed.append(slots)
                continue
            query = query.but(aside=core.aside, language=language_of(text))
            if not slots.has("unknown"):
                return Parsed(query, tuple(guesses), as_labels(text, items))
            guesses.append(query)
            break
    meant = guesses[0] if guesses else f"{NOT_UNDERSTOOD}{_fault(failed[0])}. {_ADVICE}"
    return Parsed(meant, tuple(guesses), as_labels(text, items))


def _queries(text: str, items: Names, store: Names) -> Iterator[tuple[Slots, Query | None]]:
    for terms in readings(text, split_terms(text, items), items, store):
        for slots in map(Slots, _moods(text, join_phrases(terms))):
            query = _best(slots) or _best_given(slots)
            if query and query.field != "currency":
                query = query.but(currencies=tuple(slots.values("coin", "denomination")))
            if query and query.kind != "is_so_many":
                query = query.but(size=slots.value("size") or ())
            if query and (trade := slots.value("whole")):  # the parking is all of its receipt
                query = query.but(given=(*query.given, of_trade(trade)))
            yield slots, query


def _best_given(slots: Slots) -> Query | None:
    """What day was June 21? What the question takes as known becomes something to check."""
    given, tags = premises(slots)
    if not given or slots.has("polar"):
        return None
    query = _best(Slots([term for term in slots.terms if term.tag not in tags]))
    return query and query.but(given=tuple(given))


def _moods(text: str, terms: list[Term]) -> Iterator[list[Term]]:
    """With a `polar` term, if the question wants a yes or a no. "Paid cash?" may want one."""
    if any(term.tag == "whether" for term in terms):
        yield [_POLAR, *(term for term in terms if term.tag != "whether")]
    elif any(term.tag in _ASKING for term in terms) or grammar("open").search(text):
        yield terms
    elif grammar("polar").search(text):
        yield [_POLAR, *terms]
    else:
        yield terms
        if any(term.tag in ("method", "moment", "fact") for term in terms):
            yield [_POLAR, *terms]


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
