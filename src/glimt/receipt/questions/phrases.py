"""Joins neighbouring terms into the slots of a question: "first two", "over $5", "without tax".

Word order matters only here. A rule is a pattern of tags and a function, which gives the terms
that replace the match, or None to leave it. Small phrases come first, as larger ones hold them.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from itertools import pairwise
from typing import Any

from glimt.receipt.questions import lexicon
from glimt.receipt.questions.query import Limit, Named, Rank, Span
from glimt.receipt.questions.terms import PRICED, Term

Terms = list[Term]
Rule = Callable[[Terms], Terms | None]

_RULES: list[tuple[re.Pattern[str], Rule]] = []
_CLASSES = {
    "NUMBER": "(cardinal|money|count)",
    "COLUMN": "(unit|each|quantity|price|amount|total|pay)",
    "NAME": "(mention|unknown)",
    "PICK": "(mention|unknown|place|span)",
    "THING": "(item|thing)",
}


def join_phrases(terms: Terms) -> Terms:
    """The terms after each rule has passed over them once, from the left."""
    for pattern, rule in _RULES:
        tags = "".join(f"<{term.tag}>" for term in terms)
        joined: Terms = []
        done = position = 0
        while match := pattern.search(tags, position):
            start = done + tags.count("<", position, match.start())
            stop = start + match[0].count("<")
            if (made := rule(terms[start:stop])) is None:
                made, stop, position = [terms[start]], start + 1, tags.index(">", match.start()) + 1
            else:
                position = match.end()
            joined += terms[done:start] + made
            done = stop
        terms = joined + terms[done:]
    return terms


def column_of(tags: Sequence[str]) -> str | None:
    """The column of the item table that these words name."""
    if "unit" in tags or "each" in tags:
        return "unit_price"
    if "quantity" in tags or "count" in tags:
        return "quantity"
    if any(tag in tags for tag in ("amount", "total", "pay", "sum", "all")):
        return "total"
    return "unit_price" if "price" in tags else None


def _rule(*patterns: str) -> Callable[[Rule], Rule]:
    def register(rule: Rule) -> Rule:
        for pattern in patterns:
            pattern = re.sub("[A-Z]+", lambda name: _CLASSES[name[0]], pattern)
            tags = re.sub("[a-z_]+", r"(?:<\g<0>>)", pattern).replace(" ", "")
            _RULES.append((re.compile(tags), rule))
        return rule

    return register


def _as(tag: str, terms: Terms, value: Any = None) -> Term:
    text = " ".join(filter(None, (part for term in terms for part in (term.lead, term.text))))
    lead = terms[0].lead
    return Term(tag, terms[0].start, terms[-1].end, value, lead, text.removeprefix(lead).strip())


def _of(terms: Terms, *tags: str) -> Terms:
    return [term for term in terms if term.tag in tags]


def _value(terms: Terms, *tags: str) -> Any:
    return next((term.value for term in _of(terms, *tags)), None)


def _column(terms: Terms) -> str | None:
    return column_of([term.tag for term in terms])


def _implied_column(terms: Terms) -> str:
    return _column(terms) or ("total" if _of(terms, "money") else "")


def _and(term: Term) -> bool:
    return re.search(lexicon.AND, term.lead) is not None


def _through(term: Term) -> bool:
    return re.search(lexicon.THROUGH, term.lead) is not None


def _counted(number: Decimal) -> int | None:
    return int(number) if 0 < number < 10**6 else None


# Names


@_rule(".*premises.*")
def _premises(terms: Terms) -> Terms:
    """The bar is the store, but what the bar cost may be a part of the bill."""
    is_priced = _of(terms, *PRICED)
    tag = "unknown" if is_priced else "store"
    return [
        term._replace(tag=tag, value=term.text if is_priced else tag)
        if term.tag == "premises"
        else term
        for term in terms
    ]


@_rule("(unknown|mention|this_store){2,}")
def _one_name(terms: Terms) -> Terms:
    """Chocolate milk is neither the chocolate nor the milk, nor both."""
    names = terms[:1]
    for term in terms[1:]:
        is_subject = term.lead in ("이", "가", "은", "는")
        if _and(term) or is_subject or (term.lead and "this_store" in (term.tag, names[-1].tag)):
            names.append(term)
        else:
            words = " ".join(filter(None, (names[-1].value, term.lead, term.value)))
            names[-1] = _as("unknown", [names[-1], term], words)
    return names


@_rule("(unknown|area) (charge|date|time|rate)")
def _narrowed(terms: Terms) -> Terms | None:
    """The state tax and the expiry date are not the record's, but may be printed so."""
    label = _as("unknown", terms)
    return None if terms[1].lead else [label._replace(value=label.text)]


@_rule("vessel unknown")
def _not_a_vessel(terms: Terms) -> Terms | None:
    """A bottle deposit is no number of bottles."""
    return None if terms[0].text.endswith("s") or not terms[0].text.isascii() else _narrowed(terms)


@_rule("method or? method")
def _cash_or_card(terms: Terms) -> Terms | None:
    is_choice = len(terms) == 3 or re.search("[가-힣]", terms[1].lead)
    return [_as("payment", terms, "payment"), _as("what", terms)] if is_choice else None


# Numbers


@_rule(".*split.*")
def _so_many_ways(terms: Terms) -> Terms:
    return [term._replace(tag="heads") if term.tag == "cardinal" else term for term in terms]


@_rule("(cardinal|money) denomination", "denomination (cardinal|money)")
def _money(terms: Terms) -> Terms | None:
    if terms[1].lead:
        return None
    codes = _value(terms, "denomination") | {None}
    return [_as("money", terms, _value(terms, "cardinal", "money")), _as("coin", terms, codes)]


@_rule("coin .*")
def _coins_last(terms: Terms) -> Terms:
    """They hold for the whole question, and would part a number from its neighbours."""
    return sorted(terms, key=lambda term: term.tag == "coin")


@_rule("(cardinal|money) rate")
def _percent(terms: Terms) -> Terms | None:
    return None if terms[1].lead else [_as("percent", terms, terms[0].value)]


@_rule("tax_rate")
def _tax_rate(terms: Terms) -> Terms:
    return [_as("charge", terms, "tax"), _as("rate", terms)]


# Places


@_rule("place place")
def _second_to_last(terms: Terms) -> Terms | None:
    nth, last = terms
    fits = nth.value > 1 and last.value == -1 and last.lead.strip("-") in ("", "to")
    return [_as("place", terms, -nth.value)] if fits else None


@_rule("last_four cardinal (pieces|digit)")
def _last_digits(terms: Terms) -> Terms | None:
    count = _counted(terms[1].value)
    return [_as("span", terms, Span(-count, -1))] if count else None


@_rule("(place|front|back) cardinal (pieces|kinds|vessel)?")
def _first_few(terms: Terms) -> Terms | None:
    side = {"front": 1, "back": -1}.get(terms[0].tag, terms[0].value)
    count = _counted(terms[1].value)
    if side not in (1, -1) or not count or terms[1].lead not in ("", "의", "에", "에서"):
        return None
    span = _as("span", terms, Span(1, count) if side == 1 else Span(-count, -1))
    return [span, _as("thing", terms)] if terms[2:] else [span]


@_rule("cardinal digit (phone|store)+ place")
def _digits_it_starts_with(terms: Terms) -> Terms | None:
    span = _first_few([terms[-1], terms[0]._replace(lead="")])
    return span and [*span, *terms[1:-1]]


@_rule("(item|digit|char|word) numeral? cardinal+")
def _numbered(terms: Terms) -> Terms | None:
    """Item 2, digit number 4, rows 1, 3 and 5."""
    first, *others = numbers = _of(terms, "cardinal")
    listed = all(_and(term) or _through(term) for term in others)
    if first.lead or not listed or not all(_counted(term.value) for term in numbers):
        return None
    return [terms[0], *(_as("place", [term], int(term.value)) for term in numbers)]


@_rule("place pieces")
def _not_a_place(terms: Terms) -> Terms | None:
    """In 품목 3개 the number counts the items, and is not the place of one."""
    number = _as("cardinal", terms[:1], Decimal(terms[0].value))
    return None if terms[1].lead or terms[0].value < 0 else [number, terms[1]]


@_rule("place item? place")
def _range(terms: Terms) -> Terms | None:
    first, last = terms[0].value, terms[-1].value
    if not any(map(_through, terms[1:])) or not (0 < first < last or last == -1):
        return None
    return [_as("span", terms, Span(first, last)), *_of(terms, "item")]


@_rule("item top")
def _top_item(terms: Terms) -> Terms:
    return [terms[0], _as("place", terms[1:], 1)]


@_rule("(front|back) .*? place", "place .*? (front|back)")
def _counted_from(terms: Terms) -> Terms | None:
    places = _of(terms, "place")
    if len(places) > 1 or places[0].value < 0:
        return None
    sign = -1 if _of(terms, "back") else 1
    return [
        term._replace(value=sign * term.value) if term.tag == "place" else term
        for term in terms
        if term.tag not in ("front", "back")
    ]


# Comparisons


@_rule("cardinal (pieces|vessel|quantity)")
def _count(terms: Terms) -> Terms | None:
    return None if terms[1].lead else [_as("count", terms, terms[0].value)]


@_rule("than_after (item? PICK item?|COLUMN|how_much)* further? (dearest|most_after)")
def _comparative(terms: Terms) -> Terms:
    """Korean has one word for dear and dearer."""
    tag = "dearer" if terms[-1].tag == "dearest" else "more"
    rest = [term for term in terms[:-1] if term.tag != "further"]
    return [*rest, _as(tag, terms[-1:], ">" if terms[-1].value == "max" else "<")]


@_rule("between NUMBER NUMBER", "NUMBER NUMBER between", "NUMBER money")
def _between(terms: Terms) -> Terms | None:
    numbers = _of(terms, "cardinal", "money", "count")
    if len(terms) == 2 and not _through(terms[1]):
        return None
    low, high = sorted(term.value for term in numbers)
    column = _implied_column(numbers)
    return [_as("limit", terms, (Limit(">=", low, column), Limit("<=", high, column)))]


@_rule("NUMBER (bound_after|than_after (more|dearer))", "(bound|(more|dearer) than) NUMBER")
def _bound(terms: Terms) -> Terms:
    relation = _value(terms, "bound", "bound_after", "more", "dearer")
    column = "unit_price" if _of(terms, "dearer") else _implied_column(terms)
    number = _value(terms, "cardinal", "money", "count")
    return [_as("limit", terms, (Limit(relation, number, column),))]


# Ranks


@_rule("(which|what) item? dearer NAME or|or NAME (which|what) item? dearer")
def _dearer_of_two(terms: Terms) -> Terms:
    ends = {">": "max", "<": "min"}
    return [
        term._replace(tag="dearest", value=ends[term.value]) if term.tag == "dearer" else term
        for term in terms
    ]


@_rule("further? dearest")
def _dearest(terms: Terms) -> Terms:
    return [_as("rank", terms, Rank(terms[-1].value, "unit_price"))]


@_rule(
    "item COLUMN* most item? COLUMN+",
    "COLUMN+ most_after (pay|buy)? THING",
    "(amount|pay|buy|get) most",
    "most_after (pay|buy)",
)
def _row_with_most(terms: Terms) -> Terms | None:
    """The column ranks the rows, and so is not what is asked for."""
    if re.search(r"\b(?:of|for|on)\b", terms[-1].lead):
        return None
    column = _column(terms) or "quantity"
    rank = _as("rank", terms, Rank(_value(terms, "most", "most_after"), column))
    return [rank, _as("item", terms)]


@_rule("most|most_after")
def _most(terms: Terms) -> Terms:
    return [_as("rank", terms, Rank(terms[0].value))]


@_rule("place rank")
def _second_most(terms: Terms) -> Terms | None:
    nth, rank = terms[0].value, terms[1].value
    return [_as("rank", terms, rank._replace(first=nth, last=nth))] if nth > 0 else None


@_rule("top? cardinal rank", "rank THING? top? (cardinal|count) kinds?")
def _few_most(terms: Terms) -> Terms | None:
    count = _counted(_value(terms, "cardinal", "count"))
    if not count or _value(terms, "rank").last > 1:
        return None
    return [_as("rank", terms, _value(terms, "rank")._replace(last=count)), _as("item", terms)]


# Items


@_rule("(cardinal|count) NAME")
def _so_many(terms: Terms) -> Terms | None:
    number, name = terms
    if name.lead not in ("", "of", "of the"):
        return None
    return [_as(name.tag, terms, Named(name.value, number.value))]


@_rule("NAME count")
def _so_many_after(terms: Terms) -> Terms | None:
    name, number = terms
    if isinstance(name.value, Named):
        return None
    return [_as(name.tag, terms, Named(name.value, number.value))]


@_rule("how_much NAME (buy|get)")
def _how_much_of(terms: Terms) -> Terms | None:
    """How much water is a quantity; how much was the water is not."""
    return [_as("how_many", terms[:1]), *terms[1:]] if terms[1].lead in ("", "of the") else None


@_rule("count place? item")
def _one_of(terms: Terms) -> Terms | None:
    return [_as("unit", terms[:1]), *terms[1:]] if terms[0].value == 1 else None


@_rule("COLUMN+ NUMBER", "count buy|buy (cardinal|count)", "money")
def _exactly(terms: Terms) -> Terms | None:
    (number,) = _of(terms, "cardinal", "money", "count")
    if number.tag == "cardinal" and number.lead in ("in", "on", "at") and _of(terms, "buy", "pay"):
        return None  # a year, a day or an hour
    column = _column([term for term in terms if term is not number]) or _implied_column([number])
    return [*_of(terms, "buy"), _as("limit", terms, (Limit("=", number.value, column),))]


@_rule("COLUMN+ limit+", "limit+ each", "(buy|get) limit+")
def _limited_column(terms: Terms) -> Terms:
    """Costs over 5, under 2 each, bought more than one."""
    column = _column(terms)
    limits = tuple(
        limit._replace(column=column or limit.column or "quantity")
        if limit.column in ("", "total")
        else limit
        for term in _of(terms, "limit")
        for limit in term.value
    )
    return [*_of(terms, "buy", "get"), _as("limit", terms, limits)]


@_rule("(place|span) item? NAME|NAME item? (place|span)")
def _not_a_list(terms: Terms) -> Terms | None:
    """The first milk is not the first item and the milk."""
    if any(map(_and, terms[1:])):
        return None
    words = _as("unknown", terms)
    return [words._replace(value=words.text)]


@_rule("than item? PICK", "PICK item? than_after")
def _rival(terms: Terms) -> Terms:
    return [_as("rival", terms, pick_of(_of(terms, "mention", "unknown", "place", "span")[0]))]


@_rule("mention minus mention")
def _one_less_another(terms: Terms) -> Terms | None:
    first, minus, second = terms
    gap = _as("how_much", [minus]), _as("more", [minus], ">")
    return [first, *gap, _as("rival", [second], pick_of(second))] if minus.text == "minus" else None


@_rule("minus (item? PICK)+ item?", "(PICK item?)+ minus_after")
def _except(terms: Terms) -> Terms | None:
    picks = _of(terms, "mention", "unknown", "place", "span")
    if not all(map(_and, picks[1:])):
        return None
    return [_as("without", [term], pick_of(term)) for term in picks]


@_rule("without .* rest|rest .* without")
def _the_rest(terms: Terms) -> Terms:
    return [term._replace(tag="all") if term.tag == "rest" else term for term in terms]


# Amounts


@_rule("how_much? charge with_after")
def _included_charge(terms: Terms) -> Terms | None:
    """How much tax is included asks for the tax, and the total, tax included, does not."""
    is_subject = terms[0].tag == "how_much" and terms[1].lead in ("", "of", "of the", "in")
    return terms[:-1] if is_subject or re.search("[a-z]", terms[-1].lead) else None


@_rule("(minus|with) (charge|total)+", "charge+ all? (minus_after|with_after)", "total minus_after")
def _signed(terms: Terms) -> Terms | None:
    """Without tax and tip. In "subtract tax from the total", the total stays as it is."""
    tag = "less" if _of(terms, "minus", "minus_after") else "including"
    fields = _of(terms, "charge", "total")
    is_before = terms[0].tag in ("minus", "with")
    joins = [_and(term) for term in fields[1:]][:: 1 if is_before else -1]
    count = 1 + [*joins, False].index(False)
    signed, kept = (
        (fields[:count], fields[count:]) if is_before else (fields[-count:], fields[:-count])
    )
    return [*kept, *(term._replace(tag=tag) for term in signed)]


@_rule("charge")
def _with_charge(terms: Terms) -> Terms | None:
    is_with = re.search(r"\bwith(?: the| a)?$", terms[0].lead)
    return [terms[0]._replace(tag="including")] if is_with else None


@_rule("(charge|total|including){2,}")
def _listed_amounts(terms: Terms) -> Terms:
    """The total and the tax are two things, where the total tax is one."""
    listed = terms[:1]
    for before, term in pairwise(terms):
        if _and(term) and listed[-1].tag == "including":
            term = term._replace(tag="including")
        elif _and(term) and term.tag != "including" and term.value != before.value:
            listed.append(_as("and", [term]))
        listed.append(term)
    return listed


def pick_of(term: Term) -> Named | Span:
    """The rows that a name, a place or a span stands for."""
    if isinstance(term.value, Named | Span):
        return term.value
    return Span(term.value, term.value) if term.tag == "place" else Named(term.value)
