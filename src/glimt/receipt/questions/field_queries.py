"""Makes the queries about a receipt's single values from the slots of their intents."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import Any

from glimt.receipt.questions import lexicon
from glimt.receipt.questions.phrases.rules import follows_and
from glimt.receipt.questions.query import Limit, Query, Span
from glimt.receipt.questions.slots import Slots

_CARD_DIGITS = 4


def of_field(name: str, op: str = "identity", kind: str = "field") -> Query:
    """The query for a field of the record. Two of them can be told even if they were not read."""
    kind = name if kind == "field" and name in ("subtotal", "payment", "paid") else kind
    family = name if name in ("store", "address", "phone") else "other"
    return Query(kind, family, "addr" if name == "address" else name, op)


def store(slots: Slots) -> Query | None:
    if slots.tags == {"where", "this_store"}:
        return of_field("address")
    is_of_goods = not slots.has("buy", "pay", "get") or slots.text("buy") == "made"
    return None if slots.has("mention") and is_of_goods else of_field("store")


def address(_: Slots) -> Query:
    return of_field("address")


def street_no(_: Slots) -> Query:
    return of_field("address", "street_no", "area")


def road_name(_: Slots) -> Query:
    return of_field("address", "road_name", "area")


def branch(_: Slots) -> Query:
    return of_field("store", "branch", "branch")


def area(slots: Slots) -> Query:
    return of_field("address", slots.value("area"), "area")


def phone(slots: Slots) -> Query | None:
    return of_field("phone") if slots.text("digit") in ("", "digits") else None


def area_code(_: Slots) -> Query:
    return of_field("phone", "area_code", "area_code")


def _text(slots: Slots, op: str) -> Query | None:
    """A phone number has digits, and the other texts have characters."""
    if slots.has("phone") and slots.has("address"):
        return None
    if slots.has("phone") or (slots.has("numeral") and not slots.has("address", "char")):
        return of_field("phone", op)
    if slots.has("digit", "numeral", "last_four") or not slots.has("char", "word", "length"):
        return None
    return of_field("address" if slots.has("address") else "store", op)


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
    if slots.has("time") and slots.has("date", "when") and _joins(slots, "date", "time", "when"):
        return of_field("date", "with_time", "moment")
    return of_field("time" if slots.has("time") else "date")


def _joins(slots: Slots, *tags: str) -> bool:
    """Whether "and" joins two of these."""
    later = [term for term in slots.terms if term.tag in tags][1:]
    return any(follows_and(term) and not term.lead.startswith(", ") for term in later)


def calendar(slots: Slots) -> Query:
    if "며칠" in slots.text("date"):  # the whole date, with its year
        return of_field("date")
    part = slots.value("calendar")
    return of_field("time" if part == "hour" else "date", part, "calendar")


def plain(slots: Slots) -> Query | None:
    name = slots.value("field", "payment")
    if slots.has("mention") or (slots.has("item") and name == "number"):
        return None
    if name in ("number", "tax_id") and (paper := _paper(slots.text("field"))):
        return of_field(name, kind="label").but(words=paper, asked=slots.text("field"))
    return None if slots.has("address", "where") and name != "country" else of_field(name)


def _paper(words: str) -> str | None:
    """The line that may hold a number of the very kind that these words ask for."""
    listed = lexicon.table("labels")["lines"].items()
    return next((name for name, own in listed if re.search(own.get("within", "^$"), words)), None)


def card(slots: Slots) -> Query | None:
    """Only the last digits are printed."""
    first, last = slots.value("span") or Span(-_CARD_DIGITS, -1)
    if slots.value("method") in ("cash", "mobile") or last != -1:
        return None
    is_branded = slots.value("method") not in (None, "card", "credit", "debit")
    query = of_field("card").but(given=(is_paid_by(slots),) if is_branded else ())
    if slots.value("place") not in (None, -1) or not -_CARD_DIGITS <= first < 0:
        return None
    if slots.has("place") and slots.text("digit") == "digit":
        return query.but(op="back_1")
    return query if first == -_CARD_DIGITS else query.but(op=f"suffix_{-first}")


def line(slots: Slots) -> Query | None:
    words = slots.value("label") or slots.value("unknown")
    if not isinstance(words, str):
        return None
    query = Query("label" if slots.has("label") else "line", "other", "other", "copy", words=words)
    query = query.but(asked=slots.text("label"))
    if words == "issuer":
        return query.but(kind="issuer")
    if slots.has("called") or (slots.has("who") and slots.has("unknown")):
        return query.but(shape="name")
    return query.but(shape="number") if slots.has("numeral") else query


def how_many_of_line(slots: Slots) -> Query:
    query = Query("label", "other", "other", "copy", words=slots.value("label"))
    query = query.but(asked=slots.text("label"))
    return query.but(shape="count" if slots.has("how_many") else "number")


def is_located(slots: Slots) -> Query | None:
    if not isinstance(place := slots.value("unknown"), str):
        return None
    is_of_the_store = slots.has("address", "area") or (slots.has("store") and not slots.has("buy"))
    is_bare = slots.tags == {"polar", "unknown"} and not place.isascii()  # 서울이야?
    return _in(place) if slots.is_a_place("unknown") or is_of_the_store or is_bare else None


def _in(place: str) -> Query:
    return of_field("address", "is", "is_located").but(words=place)


def premises(slots: Slots) -> tuple[list[Query], set[str]]:
    """What an open question says of when, where and the total, and the tags that say it."""
    found: list[Query | None] = []
    tags = set()
    if slots.has("moment"):
        found.append(is_at(slots))
        tags |= {"moment", "cardinal"}
    if slots.has("charge") and [limit.relation for limit in slots.limits()] == ["="]:
        found.append(of_field("total", "is", "is_within").but(limits=slots.limits()))
        tags.add("limit")
    place = slots.value("unknown")
    is_where = any(re.search(r"\b(?:in|at)$", t.lead) for t in slots.terms if t.tag == "unknown")
    if isinstance(place, str) and (is_where or slots.has("area", "street_no")):
        found.append(_in(place))
        tags.add("unknown")
    is_whole = None not in found and len(slots.values("unknown")) < 2
    return (list(filter(None, found)), tags) if is_whole else ([], set())


def is_paid_by(slots: Slots) -> Query:
    return of_field("payment", "is", "is_paid_by").but(words=slots.value("method"))


def is_in_currency(slots: Slots) -> Query | None:
    if slots.value("field") not in (None, "currency"):
        return None
    codes = " ".join(sorted(slots.value("denomination")))
    return of_field("currency", "is", "is_in_currency").but(words=codes)


def is_this_store(_: Slots) -> Query:
    return of_field("store", "is_present", "is_there")


def is_there(slots: Slots) -> Query | None:
    """Of a text, "Is there one?" is a way of asking for it."""
    names = slots.values("charge", "field", "card", "phone", "address", "date", "time")
    if len(names) != 1:
        return None
    if slots.has("charge"):
        return of_field(names[0], "is_present", "is_there")
    return None if slots.has("pay", "sum", "amount") else of_field(names[0])


def _at(limits: Iterable[Limit]) -> Query:
    limits = tuple(limits)
    name = "time" if all(limit.column == "minute" for limit in limits) else "date"
    return of_field(name, "is", "is_at").but(limits=limits)


def _choice(slots: Slots, tag: str, ask: Callable[[Any], Query]) -> Query:
    options = tuple((term.text, ask(term.value)) for term in slots.terms if term.tag == tag)
    return options[0][1].but(kind="choice", op="choice", options=options)


def is_at(slots: Slots) -> Query | None:
    """Two of a kind are a choice: morning or afternoon."""
    groups, year = slots.values("moment"), slots.value("cardinal")
    if year is not None:
        groups.append((Limit("=", year, "year"),))
        if not 1900 < year < 2200:
            return None
    if len({group[0].column for group in groups}) < len(groups):
        is_choice = len(groups) == 2 and year is None and not _joins(slots, "moment")
        return _choice(slots, "moment", _at) if is_choice or slots.has("or") else None
    return None if slots.has("or") else _at(limit for group in groups for limit in group)


def _fact(name: str) -> Query:
    return Query("fact", "other", "other", "is", words=name)


def is_so(slots: Slots) -> Query | None:
    facts = slots.values("fact")
    if len(facts) > 1:
        return _choice(slots, "fact", _fact) if len(facts) == 2 else None
    return _fact(facts[0]) if slots.has("polar") and not slots.has("or") else None


def of_trade(category: str) -> Query:
    return of_field("category", "is", "is_of_trade").but(words=category)


def is_of_trade(slots: Slots) -> Query:
    return of_trade(slots.value("trade"))


def is_value(slots: Slots) -> Query | None:
    """Was it table 4? Does the card end in 1234? Was the server Ada?"""
    if slots.has("card") or slots.value("method") == "card":
        asked = of_field("card") if slots.value("place") in (None, -1) else None
    elif slots.has("place", "method"):
        return None
    else:
        asked = line(slots) if slots.has("label") else plain(slots)
    words = str(slots.value("cardinal", "unknown"))
    if asked is None or (slots.has("unknown") and not slots.has("label")):
        return None
    return asked.but(kind="is_value", op="is", options=((words, asked),))
