"""Works out what a question asks for.

A question is understood only if every word that bears on its subject is: "the price of dog food"
is about an item that may not be there, and never about the total.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from glimt.receipt.questions.lexicon import NOT_A_NOUN
from glimt.receipt.questions.names import find_mention, matching_rows
from glimt.receipt.questions.terms import PAUSE, UNKNOWN, Term, plain, split_terms

_SINGLE_FIELDS = ("subtotal", "tax", "tip", "discount", "change", "paid", "payment", "currency")
_COLUMNS = ("unit", "quantity", "price", "amount", "total")
_MONEY = ("total", "amount", "price", "pay", "how_much", "with_tax")
_EXTREMES = {"max": "max", "dearest": "max", "min": "min", "cheapest": "min"}
_TEXT_FIELDS = ("phone", "address", "street_no", "road_name", "date", "time", "store_name")


@dataclass(frozen=True)
class Query:
    """An operation on one field of a record, under the names that the model also uses.

    An item is picked by `row` (from 1, or from -1 at the end), by `name`, or by one of its numbers.
    """

    family: str
    field: str
    op: str = "identity"
    row: int | None = None
    name: str | None = None
    number: Decimal | None = None


class _Question:
    """The terms of a question, once the name of any item has been set apart."""

    def __init__(self, text: str, names: Sequence[str]) -> None:
        self.text = text
        self.name: str | None = None
        self.terms = _main_clauses(split_terms(text))
        if mention := find_mention(text, names):
            self._set_apart(names[mention[0]], *mention[1:], names)
        self.terms = [term for term in self.terms if not self._is_idle(term, names)]
        known = (text[t.start : t.end] for t in self.terms if t.tag != UNKNOWN)
        self.korean = any(re.search("[가-힣]", word) for word in known)

    def _is_idle(self, term: Term, names: Sequence[str]) -> bool:
        word = self.text[term.start : term.end]
        is_verb = term.tag == UNKNOWN and re.fullmatch(NOT_A_NOUN, word)
        has_article = re.search(r"\b(?:the|a|of|for|on) $", self.text[: term.start])
        is_last = not re.search(r"\w", self.text[term.end :])
        return bool(is_verb) and not (has_article and is_last) and not matching_rows(word, names)

    def _set_apart(self, name: str, start: int, end: int, names: Sequence[str]) -> None:
        inside = [term for term in self.terms if term.start < end and term.end > start]
        rest = split_terms(f"{self.text[:start]}{'§' * (end - start)}{self.text[end:]}")
        linked = any(term.tag == "link" and 0 <= start - term.end <= 5 for term in rest)
        ordinary = all(term.tag != UNKNOWN for term in inside)
        beside_column = any(term.tag in ("unit", "quantity", "price", "how_many") for term in rest)
        priced = linked and any(term.tag in ("how_much", "amount") for term in rest)
        if ordinary and not (beside_column or priced or (linked and len(inside) > 1)):
            return  # an item called "Total" must not capture "What is the total?"
        beside = [
            t for t in rest if t.tag == UNKNOWN and (t.end == start - 1 or t.start == end + 1)
        ]
        if beside:  # "green tea" is not the row "Tea", unless that is a misread "Green Tea"
            longer = self.text[min(start, beside[0].start) : max(end, beside[-1].end)]
            name = name if matching_rows(longer, names) else longer
        self.name, self.terms = name, [term for term in _main_clauses(rest) if term not in beside]

    def has(self, *tags: str) -> bool:
        return any(term.tag in tags for term in self.terms)

    def first(self, *tags: str) -> int:
        """The index of the first term with one of these tags; past the end if there is none."""
        return next((i for i, t in enumerate(self.terms) if t.tag in tags), len(self.terms))

    def numbers(self, *tags: str) -> list[Decimal]:
        return [t.number for t in self.terms if t.tag in tags and t.number is not None]

    def position(self) -> int | None:
        """The one place that is asked for, negative if it is counted from the end."""
        if self.has("penultimate"):
            return -2
        numbers = self.numbers("ordinal") or self.numbers("cardinal")
        if not numbers and self.has("first", "last"):
            numbers = [Decimal(1)]
        if len(numbers) != 1 or not 0 < numbers[0] < 10**6 or numbers[0] % 1:
            return None
        return int(numbers[0]) * (-1 if self.has("last", "back") else 1)

    def unknown(self) -> str | None:
        """The stretch from the first unknown word to the last."""
        words = [term for term in self.terms if term.tag == UNKNOWN]
        return self.text[words[0].start : words[-1].end] if words else None

    def qualified(self, *tags: str) -> bool:
        """Whether an unknown word narrows this term, as in "birth date" or "date of birth"."""
        for index, term in enumerate(self.terms):
            if term.tag in tags:
                before = self.terms[index - 1] if index else term
                after = [following.tag for following in self.terms[index + 1 : index + 3]]
                gap = self.text[before.end : term.start]
                if (before.tag == UNKNOWN and gap in ("", " ", "'s ")) or after == [
                    "link",
                    UNKNOWN,
                ]:
                    return True
        return False


def understand(question: str, names: Sequence[str] = ()) -> Query | None:
    """The query that a question means, given the receipt's item names; None if it is unclear."""
    asked = _Question(plain(question), names)
    unknown = asked.unknown()
    if asked.name is None and unknown and _asks_for_a_cell(asked):
        return _lookup(asked, unknown)
    if asked.has("foreign"):
        return None
    if asked.name is not None and not asked.has(*_TEXT_FIELDS, "store", "where", "when"):
        return _lookup(asked, asked.name)
    if unknown and (not asked.has(*_TEXT_FIELDS, "store", "when", "where", "tax", *_EXTREMES)):
        return _lookup(asked, unknown) if matching_rows(unknown, names) else None
    if asked.qualified(*_TEXT_FIELDS, "tax", "name", *_EXTREMES):
        return None
    for rule in (_phone, _address, _moment, _totals, _items, _total, _store):
        if query := rule(asked):
            return query if query.op else None
    return None


#: A rule's way of saying that the question is on its subject, and cannot be answered.
_REFUSED = Query("", "", "")


def _main_clauses(terms: list[Term]) -> list[Term]:
    """Without asides such as "I'm doing my expenses," in which no subject is asked about."""
    clauses: list[list[Term]] = [[]]
    for term in terms:
        if term.tag == PAUSE:
            clauses.append([])
        else:
            clauses[-1].append(term)
    if len(clauses) > 1 and any(term.tag == UNKNOWN for term in terms):
        asking = ("how_much", "how_many", "which", "where", "when", "total", *_TEXT_FIELDS)
        kept = [c for c in clauses if len(c) == 1 or not any(t.tag == UNKNOWN for t in c)]
        if any(t.tag in (*asking, *_SINGLE_FIELDS, "store") for clause in kept for t in clause):
            only_names = [c for c in clauses if all(t.tag in (UNKNOWN, "link") for t in c)]
            clauses = [c for c in clauses if c in kept or (c in only_names and len(c) < 4)]
    return [term for clause in clauses for term in clause]


def _asks_for_a_cell(asked: _Question) -> bool:
    """Whether the unknown words stand where an item's name would."""
    words = [term for term in asked.terms if term.tag == UNKNOWN]
    outside = {t.tag for t in asked.terms if not words[0].start <= t.start < words[-1].end}
    elsewhere = {"foreign", "digit", "char", *_SINGLE_FIELDS, *_TEXT_FIELDS, *_EXTREMES}
    return bool(outside & {*_COLUMNS, *_MONEY, "how_many"}) and not outside & elsewhere


def _column(asked: _Question) -> str | None:
    """The column of the item table that is asked for."""
    if asked.has("unit") or (asked.numbers("cardinal") == [1] and not asked.has("item")):
        return "unit_price" if asked.has(*_MONEY) or not asked.has("how_many") else "quantity"
    if asked.has("quantity", "how_many"):
        return "quantity"
    if asked.has("price") and not asked.has("total", "pay", "all", "sum"):
        return "unit_price"
    return "total" if asked.has(*_MONEY, "sum") else None


def _lookup(asked: _Question, name: str) -> Query | None:
    if asked.has(*_SINGLE_FIELDS, "minus", "difference", *_EXTREMES) or (
        asked.name and asked.has(UNKNOWN) and asked.has("sum")
    ):
        return None
    if asked.has("times") and asked.has("quantity"):
        return Query("item_math", "item", "product", name=name)
    column = _column(asked) or (None if asked.has("buy", "name", "which") else "total")
    return Query("item_lookup", "item", f"lookup_{column}", name=name) if column else None


def _part(asked: _Question, digits: bool = False) -> str:
    """The operation that picks or counts a part of a text; empty for a part that has none."""
    position = asked.position()
    if asked.has("word"):
        return {1: "first_word", 2: "second_word", -1: "last_word"}.get(position or 0, "")
    if (asked.has("length") and not position) or (
        asked.has("how_many") and asked.has("digit", "char") and not position
    ):
        return "digit_count" if digits else "char_count"
    if digits and asked.has("sum", "total"):
        return "digit_sum"
    if asked.has("last_four") and not asked.numbers("ordinal", "cardinal"):
        return "suffix_4"
    if not (digits or asked.has("char")):
        return "" if asked.has("digit") else "identity"
    counts, at = asked.numbers("cardinal"), asked.first("cardinal")
    if len(counts) == 1 and counts[0] % 1 == 0 and 0 < counts[0] < 10**6:
        ends = min(asked.first("first", "last", "last_four", "ordinal"), len(asked.terms))
        if ends < at or at < asked.first("digit", "char") < len(asked.terms):
            side = "suffix" if asked.has("last", "back", "last_four") else "prefix"
            return f"{side}_{int(counts[0])}"
    if position:
        return f"front_{position}" if position > 0 else f"back_{-position}"
    return "" if asked.has("ordinal", "cardinal", *_EXTREMES) else "identity"


def _phone(asked: _Question) -> Query | None:
    bare_number = asked.has("number") and asked.has("store", "digit") and not asked.has("address")
    if not (asked.has("phone") or (bare_number and not asked.has("item", "street_no"))):
        return None
    if asked.has("address", "date", "price", "amount", *_SINGLE_FIELDS) or (
        asked.has("how_much", "pay") and not asked.has("digit", "number", "ordinal", "last")
    ):
        return _REFUSED
    return Query("phone", "phone", _part(asked, digits=True))


def _address(asked: _Question) -> Query | None:
    if asked.has("street_no") or (asked.has("road_name", "address") and asked.has("number")):
        return Query("address", "addr", "street_no")
    if asked.has("road_name"):
        return Query("address", "addr", "road_name")
    where_is = asked.has("where") and asked.has("store") and not asked.has("buy", "pay", "name")
    which_one = asked.korean and asked.first("where") < asked.first("store")
    if asked.has("address") or (where_is and not which_one and not asked.has("store_name")):
        return _REFUSED if asked.has("name", "date") else Query("address", "addr", _part(asked))
    return None


def _moment(asked: _Question) -> Query | None:
    if not asked.has("date", "time", "when"):
        return None
    if asked.has("how_much", "total", "sum", "ordinal", "last", *_SINGLE_FIELDS):
        return None if not asked.has("date", "time") else _REFUSED
    return Query("other", "time" if asked.has("time") and not asked.has("date") else "date")


def _totals(asked: _Question) -> Query | None:
    fields = [name for name in _SINGLE_FIELDS if asked.has(name)]
    if asked.has("before_tax"):
        return Query("math", "totals", "total_minus_tax")
    if asked.has("minus", "difference"):
        if fields == ["tax"]:
            return Query("math", "totals", "total_minus_tax")
        if asked.has("paid", "pay") and asked.has("total") and fields in ([], ["paid"]):
            return Query("math", "totals", "paid_minus_total")
        if fields == ["subtotal", "tax"] and not asked.has("difference"):
            return Query("other", "subtotal")
        return _REFUSED if fields else None
    if asked.has("subtotal") and (asked.has("with_tax") or (asked.has("tax") and asked.has("sum"))):
        return Query("math", "totals", "subtotal_plus_tax")
    if not fields:
        return None
    both = asked.has("total") and re.search(r"\band\b|[와과랑] |및", asked.text)
    if len(fields) > 1 or both or asked.has("ordinal", "times", *_EXTREMES):
        return _REFUSED
    after = re.search(r"\b(?:after|with|including)\b|후|포함|적용", asked.text)
    if fields[0] in ("tip", "discount") and after and asked.has(*_MONEY):
        return Query("other", "total") if fields == ["discount"] else _REFUSED
    return Query("other", fields[0])


def _items(asked: _Question) -> Query | None:
    if asked.has(*_EXTREMES):
        return _extreme(asked)
    about_items = asked.has("item") or (asked.has("buy", "thing") and not asked.has("store"))
    places = asked.numbers("ordinal", "cardinal")
    if asked.has("sum", "total", "difference") and (
        places in ([1, 2], [2, 1]) or (asked.has("first") and places == [2])
    ):
        return Query(
            "item_math", "items", f"{'diff' if asked.has('difference') else 'sum'}_first_2"
        )
    if reverse := _reverse(asked):
        return reverse
    position = asked.position()
    numbered = asked.has("item", "ordinal") or (about_items and not asked.has(*_MONEY))
    if position and numbered and not asked.has("store", "store_name"):
        return _row(asked, position)
    if places or asked.has("difference", "minus", "times", "money"):
        return _REFUSED if not asked.has("store", "store_name") else None
    if asked.has("quantity") and (not asked.has("item") or asked.has("sum", "total", "all")):
        return Query("item_math", "items", "sum_quantity")
    if asked.has("how_many", "quantity") and about_items:
        return Query("item_row", "items", "count")
    if asked.has("sum", "total") and asked.has("unit") and not re.search("each|각", asked.text):
        return Query("item_math", "items", "sum_unit_price")
    if asked.has("item") and asked.has("sum", "total", "all") and asked.has("sum", *_MONEY):
        return Query("item_math", "items", "sum")
    if asked.has("sum") and re.search(r"\b(?:amounts|prices|totals|costs)\b|[을를]", asked.text):
        return Query("item_math", "items", "sum")
    if about_items and not asked.has(*_MONEY, "sum", "unit", "where", "who", "store", "store_name"):
        return Query("item_row", "items", "names")
    return None


def _row(asked: _Question, row: int) -> Query:
    if asked.has("times"):
        return Query("item_math", "item", "product", row=row)
    if asked.has("word", "digit", "sum", "difference"):
        return _REFUSED
    return Query("item_row", "item", _column(asked) or "name", row=row)


def _reverse(asked: _Question) -> Query | None:
    """The questions that give a number and want a name, such as "Which item costs 3.50?"."""
    if asked.has("char") and asked.has("item"):
        places = [t.number or 1 for t in asked.terms if t.tag in ("ordinal", "cardinal", "first")]
        character_first = asked.first("char") < asked.first("item")
        if len(places) == 2 and places[0 if character_first else 1] == 1:
            row = int(places[1 if character_first else 0])
            return Query("item_row", "item", "first_char", row=row) if row else _REFUSED
        return _REFUSED
    numbers = asked.numbers("money", "cardinal")
    if len(numbers) != 1 or asked.has("how_much", "how_many", "ordinal", "first", "last"):
        return None
    at = asked.first("money", "cardinal")
    labelled = at > 0 and asked.terms[at - 1].tag in ("item", "number") and not asked.has("money")
    if (labelled and not asked.korean) or not asked.has("money", "buy", "pay", *_COLUMNS):
        return None
    column = "total"
    if asked.has("quantity") or not asked.has("money", "unit", *_MONEY):
        column = "quantity"
    elif asked.has("unit", "price") or "짜리" in asked.text:
        column = "unit_price"
    return Query("item_lookup", "item", f"reverse_{column}", number=numbers[0])


def _extreme(asked: _Question) -> Query:
    ends = {end for tag, end in _EXTREMES.items() if asked.has(tag)}
    ranked = [number for number in asked.numbers("ordinal", "cardinal") if number != 1]
    if len(ends) > 1 or ranked or asked.has("sum", "difference"):
        return _REFUSED
    by_price = asked.has("dearest", "cheapest")
    if by_price and asked.has("quantity", "how_many"):
        return _REFUSED
    column = ""
    if asked.has("quantity") or (asked.has("buy") and not by_price and not asked.has(*_MONEY)):
        column = (
            "_quantity"
            if asked.has("quantity") or re.search("most|많|적|few|least", asked.text)
            else ""
        )
    elif asked.has("unit") or (by_price and not asked.has("total", "amount")):
        column = "_unit_price"
    nouns = [i for i, term in enumerate(asked.terms) if term.tag in _COLUMNS]
    things = [i for i, term in enumerate(asked.terms) if term.tag in ("item", "thing", "buy")]
    if asked.has("how_much") or asked.has("which", "name") or not nouns:
        named = not asked.has("how_much")
    elif asked.korean:
        named = bool(things) and things[-1] > nouns[-1]
    elif re.search(r"costs? (?:me |us )?(?:the )?(?:most|least)", asked.text):
        named = True
    else:
        extreme = asked.first(*_EXTREMES)
        named = bool(things) and things[0] < extreme < nouns[0] and "among" not in asked.text
    return Query("item_math", "items", f"{ends.pop()}{column}{'_name' if named else ''}")


def _total(asked: _Question) -> Query | None:
    if asked.has(
        "length", "where", "who", "name", "store_name", "digit", "char", "unit", "how_many"
    ):
        return None
    if asked.has("store") and not asked.has("total", "how_much", "amount"):
        return None
    return Query("other", "total") if asked.has(*_MONEY, "sum") else None


def _store(asked: _Question) -> Query | None:
    about_items = asked.has("item") and not asked.has("buy", "where")
    about_money = asked.has("how_much") and not asked.has("length")
    if asked.has("store", "store_name", "where", "who") and not (about_items or about_money):
        return Query("store", "store", _part(asked))
    return None
