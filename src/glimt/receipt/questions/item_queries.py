"""Makes the queries about items from the slots of their intents.

Where the model has the same operation, a query takes its family and name.
"""

from __future__ import annotations

import re
from dataclasses import replace

from glimt.receipt.questions.goods import sort_called, sort_of
from glimt.receipt.questions.phrases.rules import column_of
from glimt.receipt.questions.query import Beside, Limit, Named, Nth, Query, Rank, Selection, Span
from glimt.receipt.questions.slots import Slots

_FIRST_TWO = ((Span(1, 2),), (Span(1, 1), Span(2, 2)), (Span(2, 2), Span(1, 1)))


def _suffix(column: str | None) -> str:
    return "" if column == "total" else f"_{column}"


def _supposes_a_count(rows: Selection) -> bool:
    return any(isinstance(pick, Named) and pick.quantity is not None for pick in rows.picks)


def _is_one(rows: Selection) -> bool:
    """Whether the selection is worded as a single item."""
    if rows.rank:
        return rows.rank.first == rows.rank.last
    pick = rows.picks[0] if len(rows.picks) == 1 else None
    return isinstance(pick, Named | Beside | Nth) or (pick is not None and pick.first == pick.last)


def _all_so_named(rows: Selection) -> Selection:
    picks = (
        each._replace(is_every=True) if isinstance(each, Named) else each for each in rows.picks
    )
    return replace(rows, picks=tuple(picks))


def names(slots: Slots) -> Query | None:
    rows = slots.selection()
    is_named = slots.has("mention", "unknown")
    if slots.tags == {"item"} and slots.text("item").startswith("which"):
        return None
    if slots.tags == {"all", "without"}:  # as a bare name asks for its amount
        return amount(slots)
    if _supposes_a_count(rows) or (slots.has("or", "between") and not rows.rank):
        return None
    if slots.has("mention") and slots.text("item") in ("line", "row", "줄") and not rows.rank:
        return position(slots)
    if is_named and not rows.rank:
        if slots.has("place", "span") or len(rows.picks) > 1:
            return None
        if slots.has("item") and not slots.has("which", "what", "called"):
            return None
        rows = _all_so_named(rows)
    match rows:
        case Selection((Span(first, last),), (), (), None) if first == last:
            return Query("names", "item_row", "item", "name", rows)
        case Selection((), (), (Limit("=", _, column),), None):
            is_plain = re.search("unit|each|total|line|amount|단가|금액|개당", slots.text("limit"))
            kind = "names" if is_plain or column == "quantity" else "priced"
            return Query(kind, "item_lookup", "item", f"reverse_{column}", rows)
        case Selection((), (), (), Rank(end, column, 1, 1)):
            return Query("names", "item_math", "items", f"{end}{_suffix(column)}_name", rows)
    return Query("names", "item_row", "items", "names", rows)


def listed(slots: Slots) -> Query | None:
    """What is on the receipt?"""
    return names(slots) if slots.tags - {"all"} == {"what", "listed"} else None


def position(slots: Slots) -> Query | None:
    rows = slots.selection()
    is_asked = slots.has("which", "digit", "numeral") or slots.text("what") == "what"
    if not is_asked or rows != Selection(rows.picks[:1]) or _supposes_a_count(rows):
        return None
    return Query("position", "item_lookup", "item", "position", rows)


def same_price(slots: Slots) -> Query | None:
    """The items that cost the same as another, or whether there are any."""
    rows = slots.selection()
    is_a_pair = len(rows.picks) == 2 or _supposes_a_count(rows) or slots.has("span", "all")
    if slots.has("polar") and is_a_pair:
        return _compared(slots, "is_dearer", "is")
    if rows != Selection(rows.picks[:1]) or slots.has("place", "span", "all"):
        return None
    op = "any" if slots.has("polar") else "names"
    return Query("alike", "item_row", "items", op, rows, slots.column() or "total")


def first_character(slots: Slots) -> Query | None:
    """The place next to "character" is the character's, and the other is the row's."""
    places = [term for term in slots.terms if term.tag == "place"]
    char = next(term for term in slots.terms if term.tag == "char")
    before = [term for term in places if term.end <= char.start]
    if len(places) != 2 or not before or before[-1].value != 1:
        return None
    (row,) = (term.value for term in places if term is not before[-1])
    return Query("first_char", "item_row", "item", "first_char", Selection((Span(row, row),)))


def _cells(rows: Selection, column: str) -> Query:
    """One cell, or the sum of several."""
    query = Query("cells", "item_math", "items", f"sum{_suffix(column)}", rows, column)
    match rows:
        case Selection((Named(_, None),), (), (), None):
            return query.but(family="item_lookup", field="item", op=f"lookup_{column}")
        case Selection((Named(),), (), (), None):
            return query.but(field="item", op="product")
        case Selection((Span(first, last),), (), (), None) if first == last:
            return query.but(family="item_row", field="item", op=column)
        case Selection(picks, (), (), None) if picks in _FIRST_TWO and column == "total":
            return query.but(op="sum_first_2")
        case Selection((), (), (), Rank(end, by, 1, 1)) if by == column:
            return query.but(op=f"{end}{_suffix(column)}")
    return query


def number(slots: Slots) -> Query | None:
    """How many: "items" are rows, "kinds" are names, and anything else is units."""
    rows = slots.selection("quantity")
    if _supposes_a_count(rows) or (slots.has("vessel") and not slots.has("mention", "unknown")):
        return None
    if (slots.has("price") and not rows.rank) or slots.tags == {"how_many"}:
        return None
    if slots.has("each") and not slots.has("sum", "total"):
        return None
    if slots.has("pay") and not slots.has("item", "mention"):
        return None
    count = Query("count", "item_row", "items", "count", rows)
    is_of_lines = slots.text("item") in ("lines", "rows", "line items")
    if not slots.has("quantity"):
        if is_of_lines and not rows.rank:
            return count
        if slots.has("kinds"):
            return None if rows.rank else count.but(kind="kinds", rows=_all_so_named(rows))
    is_tally = slots.text("quantity") in ("개수", "갯수") and not slots.has("sum", "total")
    is_of_units = slots.has("repeats") or (slots.has("quantity") and not is_tally)
    is_of_rows = slots.has("item", "kinds", "limit") and (rows.limits or not rows.picks)
    return count if is_of_rows and not is_of_units and not rows.rank else _cells(rows, "quantity")


def _column(slots: Slots, rows: Selection) -> str:
    """The words "price" and "each" speak of a unit only where there is one item, or an average."""
    is_single = _is_one(rows) or slots.has("average")
    tags = slots.tags - ({"each", "price"} if not is_single or slots.has("sum") else set())
    if slots.has("average"):
        tags -= {"each", "all"}
    return column_of(list(tags)) or (rows.rank and is_single and rows.rank.column) or "total"


def amount(slots: Slots) -> Query | None:
    """Tax is not shown by item, so "before tax" holds only where the amounts are printed so."""
    query, charges = _amount(slots), slots.values("less", "including")
    if not query or charges not in ([], ["tax"]) or slots.value("charge") not in (None, "subtotal"):
        return None
    return query.but(is_taxed=slots.has("including")) if charges or slots.has("net") else query


def _amount(slots: Slots) -> Query | None:
    rows = slots.selection(slots.column() or "total")
    is_bare = slots.tags <= {"what", "limit", "amount", "coin"}
    if is_bare and [limit.relation for limit in rows.limits] == ["="]:  # what was the 5.50 charge?
        return names(slots)
    if slots.has("vessel") and not slots.has("mention", "unknown"):
        return None
    if slots.has("each") and not (_is_one(rows) or slots.has("sum", "total", "average")):
        return None
    column = _column(slots, rows)
    if column == "quantity":  # the amount of the item that there is most of
        column = "total"
    if _supposes_a_count(rows):
        if rows != Selection(rows.picks) or slots.has("average"):
            return None
        match rows.picks:
            case (Named(name, count),) if count == 1:
                return _cells(Selection((Named(name),)), "unit_price")
        return None if slots.has("unit", "each") else _cells(rows, "total")
    if slots.has("average"):
        return Query("average", "item_math", "items", f"average{_suffix(column)}", rows, column)
    if column == "unit_price" and not (_is_one(rows) or slots.has("sum", "total")):
        return None
    return _cells(rows, column)


def named(slots: Slots) -> Query | None:
    """A name by itself asks for its amount, but "What's in the soup?" does not."""
    return None if slots.is_a_place("mention") else amount(slots)


def product(slots: Slots) -> Query | None:
    rows = slots.selection()
    if not _is_one(rows) or _supposes_a_count(rows):
        return None
    return Query("product", "item_math", "item", "product", rows)


def _compared(slots: Slots, kind: str, op: str) -> Query | None:
    rows = slots.selection()
    if rows != Selection(rows.picks) or slots.has("average"):
        return None
    if slots.has("rival"):
        rows = Selection((*rows.picks, slots.value("rival")))
        if len(rows.picks) != 2:
            return None
    rows = rows if rows.picks else Selection((Span(1, -1),))  # the two items
    ranked = (pick.column for pick in rows.picks if isinstance(pick, Rank))
    column = slots.column() or ("unit_price" if slots.has("dearer") else next(ranked, None))
    if not column or _supposes_a_count(rows):
        column = "total"
    relation = slots.value("more", "dearer") or ("=" if slots.has("same") else "")
    return Query(kind, "item_math", "items", op, rows, column, words=relation)


def difference(slots: Slots) -> Query | None:
    query = _compared(slots, "difference", "difference")
    if query and query.rows.picks in _FIRST_TWO and query.column == "total" and not query.words:
        return query.but(op="diff_first_2")
    return query


def is_dearer(slots: Slots) -> Query | None:
    return _compared(slots, "is_dearer", "is")


def is_within(slots: Slots) -> Query | None:
    rows = slots.selection()
    if _supposes_a_count(rows):
        return None
    is_of_each = slots.has("all", "each") and not slots.has("sum", "total")
    if slots.has("sum", "total") or (len(rows.picks) > 1 and not is_of_each):
        summed = _cells(replace(rows, limits=()), "total")
        is_plain = all(limit.column == "total" for limit in rows.limits)
        query = Query("is_sum_within", "other", "items", "is", limits=rows.limits)
        return query.but(options=(("", summed),)) if is_plain else None
    is_of_the_list = not slots.text("item").isascii() and slots.tags <= {"polar", "item", "limit"}
    if is_of_the_list and rows.limits[0].column == "quantity":  # 품목이 3개 넘어?
        return Query("is_so_many", "other", "items", "is", limits=rows.limits)
    return Query("every" if is_of_each else "any", "other", "items", "any", rows)


def is_so_many(slots: Slots) -> Query:
    return Query("is_so_many", "other", "items", "is", limits=slots.value("size"))


def is_ranked(slots: Slots) -> Query | None:
    rows = slots.selection()
    return None if _supposes_a_count(rows) else Query("is_ranked", "other", "items", "is", rows)


def is_bought(slots: Slots) -> Query | None:
    rows = slots.selection()
    is_there = any(re.search("there|any", term.lead) for term in slots.terms)
    if not (is_there or slots.has("buy", "get", "listed", "pay", "with")):
        return None
    if slots.has("unknown") and (len(rows.picks) > 1 or not _is_goods(slots)):
        return None
    return Query("is_bought", "other", "items", "any", rows)


def _is_goods(slots: Slots) -> bool:
    """A word that is in no name must be known as goods, or be bought as a noun is."""
    (term, *_) = (term for term in slots.terms if term.tag == "unknown")
    words = term.value.name if isinstance(term.value, Named) else term.value
    is_bare = re.search("[a-rt-z]$", words) and not re.search(r"\b(?:an?|any|some)$", term.lead)
    is_bought = slots.has("buy", "item") and not is_bare  # unlike "Did we order ahead?"
    is_known = sort_of(words) or sort_called(words)
    return bool(is_known or is_bought) and not slots.is_a_place("unknown")
