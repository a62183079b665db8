"""Makes the queries about items from the slots of their intents.

Where the model has the same operation, a query takes its family and name.
"""

from __future__ import annotations

from glimt.receipt.questions.phrases import column_of
from glimt.receipt.questions.query import Limit, Named, Query, Rank, Selection, Span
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
    return isinstance(pick, Named) or (pick is not None and pick.first == pick.last)


def names(slots: Slots) -> Query | None:
    rows = slots.selection()
    is_named = slots.has("mention", "unknown")
    if _supposes_a_count(rows) or (slots.has("or", "between") and not rows.rank):
        return None
    if is_named and not rows.rank and (slots.has("item", "place", "span") or len(rows.picks) > 1):
        return None
    match rows:
        case Selection((Span(first, last),), (), (), None) if first == last:
            return Query("names", "item_row", "item", "name", rows)
        case Selection((), (), (Limit("=", _, column),), None):
            return Query("names", "item_lookup", "item", f"reverse_{column}", rows)
        case Selection((), (), (), Rank(end, column, 1, 1)):
            return Query("names", "item_math", "items", f"{end}{_suffix(column)}_name", rows)
    return Query("names", "item_row", "items", "names", rows)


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
    """How many: "items" and "kinds" are rows, and anything else is units."""
    rows = slots.selection("quantity")
    is_named = slots.has("mention", "unknown")
    if _supposes_a_count(rows) or (slots.has("vessel") and not is_named):
        return None
    if (slots.has("price") and not rows.rank) or slots.tags == {"how_many"}:
        return None
    if slots.has("each") and not slots.has("sum", "total"):
        return None
    if slots.has("kinds") and (rows.picks or rows.rank):
        return None
    is_tally = slots.text("quantity") in ("개수", "갯수") and not slots.has("sum", "total")
    of_rows = slots.has("item", "kinds", "limit") and (is_tally or not slots.has("quantity"))
    if of_rows and not rows.rank and (rows.limits or not rows.picks):
        return Query("count", "item_row", "items", "count", rows)
    return _cells(rows, "quantity")


def _column(slots: Slots, rows: Selection) -> str:
    """The words "price" and "each" speak of a unit only where there is one item, or an average."""
    is_single = _is_one(rows) or slots.has("average")
    tags = slots.tags - ({"each", "price"} if not is_single or slots.has("sum") else set())
    if slots.has("average"):
        tags -= {"each", "all"}
    return column_of(list(tags)) or (rows.rank and is_single and rows.rank.column) or "total"


def amount(slots: Slots) -> Query | None:
    rows = slots.selection(column_of(list(slots.tags)) or "total")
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


def product(slots: Slots) -> Query | None:
    rows = slots.selection()
    if not _is_one(rows) or _supposes_a_count(rows):
        return None
    return Query("product", "item_math", "item", "product", rows)


def _compared(slots: Slots, kind: str, op: str) -> Query | None:
    rows = slots.selection()
    if rows != Selection(rows.picks) or _supposes_a_count(rows) or slots.has("average"):
        return None
    if slots.has("rival"):
        rows = Selection((*rows.picks, slots.value("rival")))
        if len(rows.picks) != 2 or _supposes_a_count(rows):
            return None
    column = column_of(list(slots.tags)) or ("unit_price" if slots.has("dearer") else "total")
    relation = slots.value("more", "dearer") or ""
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
    return None if _supposes_a_count(rows) else Query("any", "other", "items", "any", rows)


def is_ranked(slots: Slots) -> Query | None:
    rows = slots.selection()
    return None if _supposes_a_count(rows) else Query("is_ranked", "other", "items", "is", rows)


def is_bought(slots: Slots) -> Query | None:
    """A word that is in no name is taken for goods only if it is said to be bought or listed."""
    rows = slots.selection()
    if slots.has("unknown"):
        is_goods = slots.has("buy", "listed") and len(rows.picks) == 1
    else:
        is_there = any("there" in term.lead for term in slots.terms)
        is_goods = is_there or slots.has("buy", "get", "listed", "pay")
    return Query("is_bought", "other", "items", "any", rows) if is_goods else None
