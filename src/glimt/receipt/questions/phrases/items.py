"""The rows that are meant: "3 apples", "cost 8.50", "except the milk"."""

from __future__ import annotations

import re
from decimal import Decimal

from glimt.receipt.questions.goods import sort_called
from glimt.receipt.questions.phrases.rules import (
    PICKS,
    SUBJECT_PARTICLES,
    Rules,
    Terms,
    follows_and,
    implied_column,
    joined,
    named_column,
    pick_of,
    retagged,
    tagged,
    value_of,
)
from glimt.receipt.questions.query import Limit, Named, Nth

RULES = Rules()


@RULES.add("item pay", "amount? pay THING")
def _paid_for(terms: Terms) -> Terms | None:
    """The thing that I paid for is the thing that I bought, and not its price."""
    (verb,) = tagged(terms, "pay")
    if terms[0].tag == "item":
        is_clause = re.fullmatch("(?:that )?(?:i|we)(?: was| were)?", verb.lead) is not None
    else:
        is_clause = verb.text.endswith(("낸", "한", "쓴"))
    return [joined("buy", [verb]), *tagged(terms, "item", "thing")] if is_clause else None


@RULES.add(".*among.*")
def _among(terms: Terms) -> Terms:
    """Of the two: those that are named, or else all the rows."""
    (among, *_), rest = tagged(terms, "among"), [term for term in terms if term.tag != "among"]
    size = joined("size", [among], (Limit("=", Decimal(among.value)),))
    return rest if tagged(terms, "mention") else [size, *rest]


@RULES.add("which cardinal item .*same")
def _a_pair(terms: Terms) -> Terms | None:
    """Which two items cost the same?"""
    return [terms[0], *terms[2:]] if terms[1].value == 2 else None


@RULES.add("(cardinal|limit) kinds? item", "limit NAME")
def _so_many_rows(terms: Terms) -> Terms | None:
    """More than 3 items, or more than 3 beers: nothing here costs more than 3."""
    number = terms[0]
    limits = number.value if number.tag == "limit" else (Limit("=", number.value, ""),)
    if terms[1].lead or any(limit.column for limit in limits):
        return None
    if terms[-1].tag == "item":
        return [joined("size", [number], limits), *terms[1:]]
    counts = tuple(limit._replace(column="quantity") for limit in limits)
    return [number._replace(value=counts), terms[1]]


@RULES.add("(cardinal|count) NAME")
def _so_many(terms: Terms) -> Terms | None:
    number, name = terms
    if name.lead not in ("", "of", "of the"):
        return None
    return [joined(name.tag, terms, Named(name.value, number.value))]


@RULES.add(".*(how_much|amount|price|dearer|difference).*")
def _just_one(terms: Terms) -> Terms:
    """What a coffee costs is not what the two coffees did."""
    return [
        term._replace(value=Named(term.value, Decimal(1)))
        if term.tag == "mention" and isinstance(term.value, str) and re.search(r"\ban?$", term.lead)
        else term
        for term in terms
    ]


@RULES.add("item count $")
def _counted_item(terms: Terms) -> Terms | None:
    """The item that appears twice; 품목이 3개야?"""
    item, count = terms
    if count.text in ("once", "twice"):
        return [item, joined("limit", [count], (Limit("=", count.value, "quantity"),))]
    size = joined("size", [count], (Limit("=", count.value),))
    return [item, size] if count.lead in SUBJECT_PARTICLES else None


@RULES.add("NAME count")
def _so_many_after(terms: Terms) -> Terms | None:
    name, number = terms
    if isinstance(name.value, Named):
        return None
    return [joined(name.tag, terms, Named(name.value, number.value))]


@RULES.add("how_much NAME (buy|get)")
def _how_much_of(terms: Terms) -> Terms | None:
    """How much water is a quantity; how much was the water is not."""
    return [joined("how_many", terms[:1]), *terms[1:]] if terms[1].lead in ("", "of the") else None


@RULES.add("count place? item")
def _one_of(terms: Terms) -> Terms | None:
    return [joined("unit", terms[:1]), *terms[1:]] if terms[0].value == 1 else None


@RULES.add("COLUMN+ NUMBER", "count (buy|listed)|(buy|get) (cardinal|count)", "money")
def _exactly(terms: Terms) -> Terms | None:
    (number,) = tagged(terms, "cardinal", "money", "count")
    is_when = number.tag == "cardinal" and number.lead in ("in", "on", "at")
    if is_when and tagged(terms, "buy", "pay"):
        return None  # a year, a day or an hour
    others = [term for term in terms if term is not number]
    column = named_column(others) or ("total" if number.lead == "for" else implied_column([number]))
    limit = joined("limit", terms, (Limit("=", number.value, column),))
    return [*tagged(terms, "buy", "get"), limit]


@RULES.add("COLUMN+ limit+", "limit+ each", "(buy|get) limit+")
def _limited_column(terms: Terms) -> Terms:
    """Costs over 5, under 2 each, bought more than one."""
    column = named_column(terms)
    limits = tuple(
        limit._replace(column=column or limit.column or "quantity")
        if limit.column in ("", "total")
        else limit
        for term in tagged(terms, "limit")
        for limit in term.value
    )
    return [*tagged(terms, "buy", "get"), joined("limit", terms, limits)]


@RULES.add("(place|span) item? NAME|NAME item? (place|span)")
def _not_a_list(terms: Terms) -> Terms | None:
    """The first milk is not the first item and the milk."""
    if any(map(follows_and, terms[1:])):
        return None
    place, name = terms[0], terms[-1]
    is_goods = isinstance(name.value, str) and (name.tag == "mention" or sort_called(name.value))
    if len(terms) == 2 and place.tag == "place" and is_goods and not name.lead:
        return [joined("pick", terms, Nth(place.value, name.value))]
    words = joined("unknown", terms)
    return [words._replace(value=words.text)]


@RULES.add("than (item|price|amount)* PICK", "PICK (item|price|amount)* than_after")
def _rival(terms: Terms) -> Terms:
    return [joined("rival", terms, pick_of(tagged(terms, *PICKS)[0]))]


@RULES.add("(mention|pick) (item|price|amount)* minus (price|amount)* (mention|pick)")
def _one_less_another(terms: Terms) -> Terms | None:
    first, (minus,), second = terms[0], tagged(terms, "minus"), terms[-1]
    if minus.text != "minus":
        return None
    gap = joined("how_much", [minus]), joined("more", [minus], ">")
    return [first, *gap, joined("rival", [second], pick_of(second))]


@RULES.add("minus (item? PICK)+ item?", "(PICK item?)+ minus_after")
def _except(terms: Terms) -> Terms | None:
    picks = tagged(terms, *PICKS)
    if not all(map(follows_and, picks[1:])):
        return None
    return [joined("without", [term], pick_of(term)) for term in picks]


@RULES.add("minus item limit", "limit each? THING? minus_after")
def _outside_the_limit(terms: Terms) -> Terms | None:
    limit, *others = value_of(terms, "limit")
    opposite = {">": "<=", ">=": "<", "<": ">=", "<=": ">", "=": "!="}[limit.relation]
    return None if others else [joined("limit", terms, (limit._replace(relation=opposite),))]


@RULES.add("without .* rest|rest .* without")
def _the_rest(terms: Terms) -> Terms:
    return retagged(terms, "rest", "all")
