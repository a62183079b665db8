"""Places in a list or a text: "first two", "second from the end", "rows 1 to 3"."""

from __future__ import annotations

from decimal import Decimal

from glimt.receipt.questions.phrases.rules import (
    Rules,
    Terms,
    counted,
    follows_and,
    follows_through,
    joined,
    tagged,
    value_of,
)
from glimt.receipt.questions.query import MIDDLE, Beside, Limit, Span

RULES = Rules()

_MOST_LISTED = 99


@RULES.add("place place")
def _second_to_last(terms: Terms) -> Terms | None:
    nth, last = terms
    fits = nth.value > 1 and last.value == -1 and last.lead.strip("-") in ("", "to")
    return [joined("place", terms, -nth.value)] if fits else None


@RULES.add("last_four cardinal (pieces|digit)")
def _last_digits(terms: Terms) -> Terms | None:
    count = counted(terms[1].value)
    return [joined("span", terms, Span(-count, -1))] if count else None


@RULES.add("(place|front|back) cardinal (pieces|kinds|vessel)?")
def _first_few(terms: Terms) -> Terms | None:
    side = {"front": 1, "back": -1}.get(terms[0].tag, terms[0].value)
    count = counted(terms[1].value)
    if count and count > _MOST_LISTED:
        return None  # the card that ends in 1234
    if side not in (1, -1) or not count or terms[1].lead not in ("", "의", "에", "에서"):
        return None
    span = joined("span", terms, Span(1, count) if side == 1 else Span(-count, -1))
    return [span, joined("thing", terms)] if terms[2:] else [span]


@RULES.add("cardinal digit (phone|store)+ place")
def _digits_it_starts_with(terms: Terms) -> Terms | None:
    span = _first_few([terms[-1], terms[0]._replace(lead="")])
    return span and [*span, *terms[1:-1]]


@RULES.add("(item|digit|char|word) numeral? cardinal+")
def _numbered(terms: Terms) -> Terms | None:
    """Item 2, digit number 4, rows 1, 3 and 5."""
    first, *others = numbers = tagged(terms, "cardinal")
    listed = all(follows_and(term) or follows_through(term) for term in others)
    if first.lead or not listed or not all(counted(term.value) for term in numbers):
        return None
    return [terms[0], *(joined("place", [term], int(term.value)) for term in numbers)]


@RULES.add("place pieces")
def _not_a_place(terms: Terms) -> Terms | None:
    """In 품목 3개 the number counts the items, and is not the place of one."""
    number = joined("cardinal", terms[:1], Decimal(terms[0].value))
    return None if terms[1].lead or terms[0].value < 0 else [number, terms[1]]


@RULES.add("place item? place")
def _range(terms: Terms) -> Terms | None:
    first, last = terms[0].value, terms[-1].value
    if not any(map(follows_through, terms[1:])) or not (0 < first < last or last == -1):
        return None
    return [joined("span", terms, Span(first, last)), *tagged(terms, "item")]


@RULES.add("item listed? (top|bottom)", "top item")
def _top_item(terms: Terms) -> Terms | None:
    (item,) = tagged(terms, "item")
    place = joined("place", tagged(terms, "top", "bottom"), -1 if tagged(terms, "bottom") else 1)
    return None if item.text.endswith("s") else [item, place]


@RULES.add("(front|back) .*? place", "place .*? (front|back)")
def _counted_from(terms: Terms) -> Terms | None:
    places = tagged(terms, "place")
    if len(places) > 1 or places[0].value < 0:
        return None
    sign = -1 if tagged(terms, "back") else 1
    return [
        term._replace(value=sign * term.value) if term.tag == "place" else term
        for term in terms
        if term.tag not in ("front", "back")
    ]


@RULES.add("middle item? cardinal?")
def _middle(terms: Terms) -> Terms:
    """The middle one of the three."""
    size = [joined("size", [term], (Limit("=", term.value),)) for term in tagged(terms, "cardinal")]
    return [joined("pick", terms, MIDDLE), *size]


@RULES.add("beside mention", "mention beside")
def _beside(terms: Terms) -> Terms:
    return [joined("pick", terms, Beside(value_of(terms, "mention"), value_of(terms, "beside")))]
