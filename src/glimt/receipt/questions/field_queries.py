"""Makes the queries about a receipt's single values from the slots of their intents."""

from __future__ import annotations

import re
from decimal import Decimal

from glimt.receipt.questions import item_queries
from glimt.receipt.questions.query import Limit, Query, Span
from glimt.receipt.questions.slots import Slots

_CARD_DIGITS = 4
_OTHER_PAPERS = re.compile("order|ticket|check|transaction|invoice|주문|거래|전표")


def _field(name: str, op: str = "identity", kind: str = "field") -> Query:
    family = name if name in ("store", "address", "phone") else "other"
    return Query(kind, family, "addr" if name == "address" else name, op)


def store(slots: Slots) -> Query | None:
    is_of_goods = not slots.has("buy", "pay", "get") or slots.text("buy") == "made"
    return None if slots.has("mention") and is_of_goods else _field("store")


def address(_: Slots) -> Query:
    return _field("address")


def street_no(_: Slots) -> Query:
    return _field("address", "street_no")


def road_name(_: Slots) -> Query:
    return _field("address", "road_name")


def area(slots: Slots) -> Query:
    return _field("address", slots.value("area"), "area")


def phone(_: Slots) -> Query:
    return _field("phone")


def area_code(_: Slots) -> Query:
    return _field("phone", "area_code", "area_code")


def _text(slots: Slots, op: str) -> Query | None:
    """A phone number has digits, and the other texts have characters."""
    if slots.has("phone") and slots.has("address"):
        return None
    if slots.has("phone") or (slots.has("numeral") and not slots.has("address", "char")):
        return _field("phone", op)
    if slots.has("digit", "numeral", "last_four") or not slots.has("char", "word", "length"):
        return None
    return _field("address" if slots.has("address") else "store", op)


def character(slots: Slots) -> Query | None:
    place = slots.value("place")
    return _text(slots, f"front_{place}" if place > 0 else f"back_{-place}")


def characters(slots: Slots) -> Query | None:
    first, last = slots.value("span") or Span(-4, -1)
    if first == 1 and last > 0:
        return _text(slots, f"prefix_{last}")
    return _text(slots, f"suffix_{-first}") if first < 0 else None


def word(slots: Slots) -> Query | None:
    op = {1: "first_word", 2: "second_word", -1: "last_word"}.get(slots.value("place"))
    return _text(slots, op) if op and not slots.has("phone", "numeral") else None


def length(slots: Slots) -> Query | None:
    return _text(slots, "digit_count" if slots.has("phone", "numeral") else "char_count")


def digit_sum(slots: Slots) -> Query | None:
    return _text(slots, "digit_sum")


def moment(slots: Slots) -> Query:
    return _field("time" if slots.has("time") and not slots.has("date") else "date")


def calendar(slots: Slots) -> Query:
    if "며칠" in slots.text("date"):  # the whole date, with its year
        return _field("date")
    return _field("date", slots.value("calendar"), "calendar")


def plain(slots: Slots) -> Query | None:
    name = slots.value("field", "payment")
    if slots.has("mention") or (slots.has("item") and name == "number"):
        return None
    if name == "number" and (paper := _OTHER_PAPERS.search(slots.text("field"))):
        return _field(name, kind="numbered").but(words=paper[0])
    return None if slots.has("address", "where") and name != "country" else _field(name)


def card(slots: Slots) -> Query | None:
    """Only the last digits are printed."""
    first, last = slots.value("span") or Span(-_CARD_DIGITS, -1)
    if slots.value("method") not in (None, "card", "credit", "debit") or last != -1:
        return None
    if slots.value("place") not in (None, -1) or not -_CARD_DIGITS <= first < 0:
        return None
    if slots.has("place") and slots.text("digit") == "digit":
        return _field("card", "back_1")
    return _field("card", "identity" if first == -_CARD_DIGITS else f"suffix_{-first}")


def line(slots: Slots) -> Query | None:
    words = slots.value("label", "unknown")
    if not isinstance(words, str):
        return None
    query = Query("label" if slots.has("label") else "line", "other", "other", "copy", words=words)
    if slots.has("called") or (slots.has("who") and slots.has("unknown")):
        return query.but(shape="name")
    return query.but(shape="number") if slots.has("numeral") else query


def how_many_of_line(slots: Slots) -> Query | None:
    """In "How many people were at the table?" the table only says where."""
    labels = set(slots.values("label")) - {"table"}
    if len(labels) != 1:
        return None
    return Query("label", "other", "other", "copy", words=labels.pop(), shape="count")


def total(slots: Slots) -> Query | None:
    columns = [term.text for term in slots.terms if term.tag in ("amount", "price", "total")]
    if slots.has("sum") and any(text.endswith("s") or not text.isascii() for text in columns):
        return item_queries.amount(slots)  # add up the prices
    if slots.has("get") and not slots.has("total", "sum", "pay"):
        return None
    if slots.has("store") and slots.tags.isdisjoint({"total", "how_much", "amount", "what"}):
        return None
    return _field("total")


def paid_by(slots: Slots) -> Query | None:
    name = slots.value("charge") or "paid"
    if name not in ("paid", "change"):
        return None
    return _field(name, kind="paid_by").but(words=slots.value("method"))


def charge(slots: Slots) -> Query | None:
    name, rate = slots.value("charge"), slots.value("percent")
    if name != "tax":
        return None if rate is not None or slots.has("with") else _field(name)
    limits = () if rate is None else (Limit("=", rate),)
    return _field(name, kind="tax").but(limits=limits, words=slots.text("charge"))


def tax_rate(slots: Slots) -> Query | None:
    if slots.value("charge") != "tax" or slots.has("total"):
        return None
    return _field("taxes", "rate", "tax").but(words=slots.text("charge"))


def _sum(operands: list[tuple[str, int]]) -> Query:
    (first, _), *others = operands
    words = {1: "plus", 0: "with", -1: "minus"}
    op = "_".join([first, *(f"{words[sign]}_{name}" for name, sign in others)])
    return Query("sum", "math", "totals", op, operands=tuple(operands))


def added(slots: Slots) -> Query | None:
    names = sorted(slots.values("charge"), key=lambda name: name != "subtotal")
    if len(names) == 1:
        is_two = slots.has("and") or slots.text("sum") in ("plus", "+")
        return None if is_two else charge(slots)
    return _sum([(name, 1) for name in names])


def adjusted(slots: Slots) -> Query | None:
    """The total, or another amount, with or without some charges."""
    less, including = slots.values("less"), slots.values("including")
    if slots.has("net") and not less:
        if slots.has("total"):
            return None  # some tills print the subtotal so, and some the total
        less = ["tax"]
    if less == ["total"] and not including:
        is_paid = slots.value("charge") == "paid" or slots.has("pay", "method")
        return _sum([("paid", 1), ("total", -1)]) if is_paid else None
    base = slots.value("charge") or "total"
    if slots.has("method") or {"total", "subtotal", "paid", "change"} & {*less, *including}:
        return None
    if base == "subtotal" and less == ["tax"] and not including:
        return _field("subtotal")
    if base == "subtotal" and not less and "discount" not in including:
        return _sum([(base, 1), *((name, 1) for name in including)])
    if base != "total" or set(less) & set(including):
        return None
    if not less and {"tax", "discount"}.issuperset(including):
        return _field("total")
    signs = [(name, 1 if name == "discount" else -1) for name in less]
    return _sum([(base, 1), *signs, *((name, 0) for name in including)])


def split(slots: Slots) -> Query | None:
    heads = slots.value("heads")
    if slots.value("label") not in (None, "guests") or heads < 1:
        return None
    return Query("split", "math", "total", "split", limits=(Limit("=", heads),))


def is_located(slots: Slots) -> Query | None:
    (place, *_) = (term for term in slots.terms if term.tag == "unknown")
    is_a_place = re.search(r"\b(?:in|from)$", place.lead) or slots.text("listed").startswith("있")
    if not (is_a_place and isinstance(place.value, str)) or not (place.lead or slots.has("store")):
        return None
    return _field("address", "is", "is_located").but(words=place.value)


def is_paid_by(slots: Slots) -> Query:
    return _field("payment", "is", "is_paid_by").but(words=slots.value("method"))


def is_in_currency(slots: Slots) -> Query | None:
    if slots.value("field") not in (None, "currency"):
        return None
    codes = " ".join(sorted(slots.value("denomination")))
    return _field("currency", "is", "is_in_currency").but(words=codes)


def is_on_day(slots: Slots) -> Query | None:
    year = slots.value("cardinal")
    parts = slots.values("day") + ([] if year is None else [("year", year)])
    if year is not None and not 1900 < year < 2200:
        return None
    limits = tuple(Limit("=", Decimal(number), part) for part, number in parts)
    return _field("date", "is", "is_on_day").but(limits=limits)


def is_taxed_at(slots: Slots) -> Query | None:
    query = charge(slots)
    return query and query.but(kind="is_taxed_at", field="taxes", op="is")


def is_this_store(_: Slots) -> Query:
    return _field("store", "is_present", "is_there")


def is_there(slots: Slots) -> Query | None:
    """Of a text, "Is there one?" is a way of asking for it."""
    names = slots.values("charge", "field", "card", "phone", "address", "date", "time")
    if len(names) != 1:
        return None
    if slots.has("charge"):
        return _field(names[0], "is_present", "is_there")
    return None if slots.has("pay", "sum", "amount") else _field(names[0])


def is_within(slots: Slots) -> Query | None:
    if slots.has("all", "buy") or any(limit.column == "quantity" for limit in slots.limits()):
        return None
    return _field(slots.value("charge") or "total", "is", "is_within").but(limits=slots.limits())
