"""Numbers with their units: "$5", "20%", "three ways"."""

from __future__ import annotations

from decimal import Decimal

from glimt.receipt.questions.phrases.rules import (
    Rules,
    Terms,
    joined,
    retagged,
    value_of,
)

RULES = Rules()


@RULES.add("half")
def _half(terms: Terms) -> Terms:
    return [joined("split", terms), joined("heads", terms, Decimal(2))]


@RULES.add("same (cardinal|money|denomination)")
def _equal_to(terms: Terms) -> Terms:
    return terms[1:]


@RULES.add("(cardinal|money) denomination", "denomination (cardinal|money)")
def _money(terms: Terms) -> Terms | None:
    if terms[1].lead:
        return None
    codes = value_of(terms, "denomination") | {None}
    return [
        joined("money", terms, value_of(terms, "cardinal", "money")),
        joined("coin", terms, codes),
    ]


@RULES.add("how_many denomination")
def _how_many_coins(terms: Terms) -> Terms:
    return retagged(terms, "how_many", "how_much")


@RULES.add(".*(split|evenly|people).*")
def _so_many_ways(terms: Terms) -> Terms:
    return retagged(terms, "cardinal", "heads")


@RULES.add("coin .*")
def _coins_last(terms: Terms) -> Terms:
    """They hold for the whole question, and would part a number from its neighbours."""
    return sorted(terms, key=lambda term: term.tag == "coin")


@RULES.add("(cardinal|money) rate")
def _percent(terms: Terms) -> Terms | None:
    return None if terms[1].lead else [joined("percent", terms, terms[0].value)]


@RULES.add("tax_rate")
def _tax_rate(terms: Terms) -> Terms:
    return [joined("charge", terms, "tax"), joined("rate", terms)]
