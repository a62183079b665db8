"""Limits on a number: "over 5", "between $2 and $3", "the budget is 40"."""

from __future__ import annotations

from decimal import Decimal

from glimt.receipt.questions.phrases.rules import (
    Rules,
    Terms,
    follows_through,
    implied_column,
    joined,
    retagged,
    tagged,
    value_of,
)
from glimt.receipt.questions.query import Limit

RULES = Rules()


@RULES.add("cardinal (pieces|vessel|quantity)")
def _count(terms: Terms) -> Terms | None:
    return None if terms[1].lead else [joined("count", terms, terms[0].value)]


@RULES.add("than_after (item? PICK item?|COLUMN|how_much|count)* further? (dearest|most_after)")
def _comparative(terms: Terms) -> Terms:
    """Korean has one word for dear and dearer."""
    tag = "dearer" if terms[-1].tag == "dearest" else "more"
    rest = [term for term in terms[:-1] if term.tag != "further"]
    return [*rest, joined(tag, terms[-1:], ">" if terms[-1].value == "max" else "<")]


@RULES.add(
    ".*(budget|margin).*",
    "how_much bound (cardinal|money)",
    "(cardinal|money) than_after? how_much bound_after",
)
def _allowance(terms: Terms) -> Terms | None:
    """A limit on the total, whose number may stand apart: "The cap is $40. Am I over it?"."""
    numbers = tagged(terms, "cardinal", "money")
    bounds = tagged(terms, "bound", "bound_after", "more", "rest")
    is_direct = tagged(terms, "budget", "margin") or not any(term.lead for term in bounds)
    if len(numbers) != 1 or len(bounds) != 1 or not is_direct:
        return None
    used = [*numbers, *bounds, *tagged(terms, "budget", "than", "than_after")]
    kept = retagged([term for term in terms if term not in used], "margin", "how_much")
    return [*kept, joined("allowance", used, Limit(bounds[0].value or "<", numbers[0].value))]


@RULES.add("between NUMBER NUMBER", "NUMBER NUMBER between", "NUMBER money")
def _between(terms: Terms) -> Terms | None:
    numbers = tagged(terms, "cardinal", "money", "count")
    if len(terms) == 2 and not follows_through(terms[1]):
        return None
    low, high = sorted(term.value for term in numbers)
    column = implied_column(numbers)
    return [joined("limit", terms, (Limit(">=", low, column), Limit("<=", high, column)))]


@RULES.add("NUMBER (bound_after|than_after (more|dearer))", "(bound|(more|dearer) than) NUMBER")
def _bound(terms: Terms) -> Terms | None:
    if terms[-1].tag == "cardinal" and terms[-1].lead == "the":
        return None  # more than the three teas
    relation = value_of(terms, "bound", "bound_after", "more", "dearer")
    column = "unit_price" if tagged(terms, "dearer") else implied_column(terms)
    number = value_of(terms, "cardinal", "money", "count")
    return [joined("limit", terms, (Limit(relation, number, column),))]


@RULES.add("limit minus limit")
def _but(terms: Terms) -> Terms | None:
    """Over 2 but under 20."""
    return tagged(terms, "limit") if terms[1].text == "but" else None


@RULES.add("how_much (dearer|more) .* or")
def _versus(terms: Terms) -> Terms | None:
    return None if terms[-1].text == "or" else retagged(terms, "or", "than")


@RULES.add("again")
def _more_than_once(terms: Terms) -> Terms:
    limit = joined("limit", terms, (Limit(">", Decimal(1), "quantity"),))
    return [limit, joined("thing", terms)]
