"""Makes the queries about a receipt's amounts from the slots of their intents."""

from __future__ import annotations

import re
from decimal import Decimal

from glimt.receipt.questions import item_queries
from glimt.receipt.questions.field_queries import is_there, of_field
from glimt.receipt.questions.query import Limit, Query, Selection
from glimt.receipt.questions.slots import Slots


def total(slots: Slots) -> Query | None:
    columns = [term.text for term in slots.terms if term.tag in ("amount", "price", "total")]
    if slots.has("sum") and any(text.endswith("s") or not text.isascii() for text in columns):
        return item_queries.amount(slots)  # add up the prices
    if slots.has("get") and not slots.has("total", "sum", "pay"):
        return None
    if slots.has("store") and slots.tags.isdisjoint({"total", "how_much", "amount", "what"}):
        return None
    if slots.has("item") and slots.tags.isdisjoint({"total", "how_much", "amount", "price", "sum"}):
        return None
    return of_field("total")


def paid_by(slots: Slots) -> Query | None:
    name = slots.value("charge") or "paid"
    if name not in ("paid", "change"):
        return None
    return of_field(name, kind="paid_by").but(words=slots.value("method"))


def charge(slots: Slots) -> Query | None:
    name, rate = slots.value("charge"), slots.value("percent")
    if name in ("service", "discount") and rate is not None:
        printed = (f"{rate:f}", of_field(name, "rate", "rate"))
        return of_field(name).but(given=(of_field(name, "is", "is_value").but(options=(printed,)),))
    if name != "tax":
        return None if rate is not None or slots.has("with") else of_field(name)
    limits = () if rate is None else (Limit("=", rate),)
    return of_field(name, kind="tax").but(limits=limits, words=_tax_names(slots))


def _tax_names(slots: Slots) -> str:
    return " ".join(term.text for term in slots.terms if term.tag == "charge")


def tax_count(slots: Slots) -> Query | None:
    return of_field("taxes", "count", "tax") if slots.value("charge") == "tax" else None


def tax_rate(slots: Slots) -> Query | None:
    name = slots.value("charge")
    if name in ("service", "discount", "tip") and not slots.has("total", "all"):
        return of_field(name, "rate", "rate")
    if name != "tax" or slots.has("total", "sum", "all"):
        return None
    return of_field("taxes", "rate", "tax").but(words=_tax_names(slots))


def _sum(operands: list[tuple[str, int]]) -> Query:
    (first, _), *others = operands
    words = {1: "plus", 0: "with", -1: "minus"}
    op = "_".join([first, *(f"{words[sign]}_{name}" for name, sign in others)])
    return Query("sum", "math", "totals", op, operands=tuple(operands))


def added(slots: Slots) -> Query | None:
    names = sorted(slots.values("charge"), key=lambda name: name != "subtotal")
    if len(names) == 1:
        are_two_taxes = sum(term.tag == "charge" for term in slots.terms) > 1
        is_two = slots.has("and") or slots.text("sum") in ("plus", "+")
        return None if is_two and not are_two_taxes else charge(slots)
    return _sum([(name, 1) for name in names])


def adjusted(slots: Slots) -> Query | None:
    """The total, or another amount, with or without some charges."""
    less, including = slots.values("less"), slots.values("including")
    if slots.has("net") and not less:
        if slots.text("net").startswith("net") and slots.has("total", "pay"):
            return None  # some tills print the subtotal so, and some the total
        less = ["tax"]
    if less == ["total"] and not including:
        is_paid = slots.value("charge") == "paid" or slots.has("pay", "method")
        return _sum([("paid", 1), ("total", -1)]) if is_paid else None
    if less == ["subtotal"] and not slots.has("including", "charge"):
        return _sum([("total", 1), ("subtotal", -1)]).but(kind="gap")
    base = slots.value("charge") or "total"
    if slots.has("method") or {"total", "subtotal", "paid", "change"} & {*less, *including}:
        return None
    if base == "subtotal" and less == ["tax"] and not including:
        return of_field("subtotal", "net", "net")
    if base == "subtotal" and not less and "discount" not in including:
        return _sum([(base, 1), *((name, 1) for name in including)])
    if base != "total" or set(less) & set(including):
        return None
    if not less and {"tax", "discount"}.issuperset(including):
        return of_field("total")
    signs = [(name, 1 if name == "discount" else -1) for name in less]
    return _sum([(base, 1), *signs, *((name, 0) for name in including)])


def is_taxed_at(slots: Slots) -> Query | None:
    query = charge(slots)
    return query and query.but(kind="is_taxed_at", field="taxes", op="is")


def is_within(slots: Slots) -> Query | None:
    is_of_items = slots.has("all") or slots.text("buy") not in ("", "purchase", "order")
    if is_of_items or any(limit.column == "quantity" for limit in slots.limits()):
        return None
    return of_field(slots.value("charge") or "total", "is", "is_within").but(limits=slots.limits())


def _base(slots: Slots) -> Query | None:
    """The amount that a share or a percentage is taken of."""
    if slots.values("less") == ["tax"] or slots.has("net"):
        return None if slots.has("including") else of_field("subtotal", "net", "net")
    if slots.has("less"):
        return None
    return of_field("subtotal" if "subtotal" in slots.values("charge") else "total")


def _reckoned(op: str, base: Query | None, number: Decimal) -> Query | None:
    """An operation on an amount of the receipt and a number of the question."""
    return base and Query(op, "math", base.field, op, number=number, options=(("", base),))


def split(slots: Slots) -> Query | None:
    """With no number, among as many guests as are printed."""
    heads = slots.value("heads")
    if slots.value("label") not in (None, "guests") or (heads is not None and heads < 1):
        return None
    if slots.has("less", "including", "net"):
        base = adjusted(slots)
    else:
        base = of_field(slots.value("charge") or "total")
    return _reckoned("split", base, heads or Decimal(0))


def percentage(slots: Slots) -> Query | None:
    """A tip is worked out only on an amount that is named, since people differ on that."""
    rate, names = slots.value("percent"), {*slots.values("charge", "including")}
    is_based = slots.has("total", "less", "net") or "subtotal" in names
    is_tip = "tip" in names or slots.has("suggested")
    is_supposed = any(re.search(r"\b(?:with|if)\b", term.lead) for term in slots.terms)
    is_added = slots.has("sum", "including") or (is_supposed and slots.has("pay", "total"))
    if not names <= {"tip", "subtotal"}:
        return charge(slots) if len(names) == 1 and slots.has("charge") else None
    base: Query | None
    if is_tip and (slots.has("suggested") or not is_based):
        base = of_field("tip", "suggested", "suggested_tip").but(number=rate)
    elif is_based:
        base = _reckoned("percent", _base(slots), rate)
    else:
        return None
    if base and is_added:
        return Query("tipped", "math", "total", "total_plus_tip", options=(("", base),))
    return base


def supposed(slots: Slots) -> Query | None:
    """The total with a tip of so much, or the change from so much."""
    numbers = [*slots.values("cardinal"), *(limit.number for limit in slots.limits())]
    names = {*slots.values("charge", "including")}
    if len(numbers) != 1 or any(limit.relation != "=" for limit in slots.limits()):
        return None
    if names - {"paid"} == {"change"}:
        return _reckoned("change_from", of_field("total"), numbers[0])
    is_added = slots.has("sum", "including", "total", "pay", "how_much")
    if names == {"tip"} and is_added:
        return Query("tipped", "math", "total", "total_plus_tip", number=numbers[0])
    return None


def margin(slots: Slots) -> Query | None:
    """How far the total is over or under an allowance."""
    limit = slots.value("allowance")
    query = _reckoned("margin", of_field(slots.value("charge") or "total"), limit.number)
    return query and query.but(limits=(limit,))


def gap(slots: Slots) -> Query | None:
    names = slots.values("charge", "total")
    return _sum([(names[0], 1), (names[1], -1)]).but(kind="gap") if len(names) == 2 else None


def compared(slots: Slots) -> Query | None:
    """Whether, or by how much, one amount is more than another."""
    terms = [term for term in slots.terms if term.tag in ("charge", "total")]
    if len(terms) != 2:
        return None
    options = tuple(("", charge(Slots([term._replace(tag="charge")]))) for term in terms)
    kind, op = ("is_more", "is") if slots.has("polar") else ("more", "difference")
    return Query(kind, "math", "totals", op, words=slots.value("more")).but(options=options)


def of_items(slots: Slots) -> Query | None:
    """The total without the wine keeps the tax. "Everything but the wine" is the other rows."""
    name, rows = slots.value("charge") or "total", slots.selection()
    is_of_the_bill = slots.text("total").isascii() and slots.has("total", "charge")
    if not (is_of_the_bill and rows.without and rows == Selection(without=rows.without)):
        return item_queries.amount(slots)
    if slots.has("item", "all", "sum", "less", "including", "net"):
        return item_queries.amount(slots)
    taken = Query("cells", "item_math", "items", "sum", Selection(rows.without))
    query = Query("less_items", "math", name, f"{name}_minus_items")
    is_a_sum = name in ("total", "subtotal")
    return query.but(options=(("", of_field(name)), ("", taken))) if is_a_sum else None


def is_allowed(slots: Slots) -> Query:
    limits = (slots.value("allowance"),)
    return of_field(slots.value("charge") or "total", "is", "is_within").but(limits=limits)


def is_included(slots: Slots) -> Query | None:
    name = slots.value("including", "charge")
    if name in ("subtotal", "paid", "change") or (slots.has("including") and slots.has("charge")):
        return None
    within = "total" if slots.has("total") else "prices" if slots.has("price", "item") else ""
    return of_field(name, "is_included", "is_included").but(words=within)


def is_sum(slots: Slots) -> Query | None:
    """Whether the items, or the subtotal and some charges, come to another amount."""
    names = slots.values("charge")
    if slots.has("item"):
        if names not in ([], ["subtotal"]) or not (names or slots.has("total")):
            return None
        parts = Query("cells", "item_math", "items", "sum")
        whole = of_field(names[0] if names else "total")
    elif slots.has("total") and ("subtotal" in names or names == ["paid"]):
        parts = _sum([(name, -1 if name == "discount" else 1) for name in names])
        whole = of_field("total")
    else:  # was a tip added?
        return None if slots.has("same") else is_there(slots)
    return Query("is_equal", "math", "totals", "is", options=(("", parts), ("", whole)))


def adds_up(slots: Slots) -> Query | None:
    if slots.value("charge") == "change":
        options = (("", _sum([("paid", 1), ("total", -1)])), ("", of_field("change")))
        return Query("is_equal", "math", "totals", "is", options=options)
    return None if slots.has("charge") else of_field("total", "is", "adds_up")
