"""Answers from a receipt's labelled lines: the cashier, the table, a deposit."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal

from babel.numbers import get_currency_precision
from rapidfuzz.distance import Levenshtein

from glimt.receipt.locales.numbers import find_numbers, plain
from glimt.receipt.locales.words import fold, split
from glimt.receipt.parsing.dates import typed_date
from glimt.receipt.questions import lexicon
from glimt.receipt.questions.labels import Found, amounts_beside, beside, mended, spelt
from glimt.receipt.questions.query import (
    NOT_UNDERSTOOD,
    UNSURE,
    Finding,
    Query,
    Unanswered,
    yes_or_no,
)
from glimt.receipt.record import Receipt, as_text

#: The record mends a long number, of which one character in so many may be misread.
_LETTERS_PER_SLIP = 9


def known(receipt: Receipt, name: str, shape: str = "any", asked: str = "") -> Finding:
    """The value of a line of `words/labels.toml`. Of its labels, the one `asked` comes first."""
    listed = lexicon.table("labels")["lines"][name]
    own = listed.get("shape", "any")
    is_person, shape = own == "person", shape if own in ("any", "person") else own
    lines = _near(listed.get("near"), other_lines(receipt))

    def searches() -> Iterator[Iterable[Found]]:
        if asked:
            yield beside(spelt(asked), lines, shape, is_person)
        if printed := listed.get("printed"):
            yield beside(printed, lines, shape, is_person, is_known=True)
            words = list(filter(str.isalpha, lexicon.choices(printed)))
            yield beside(printed, mended(lines, words), shape, is_person, is_known=True)
        if counted := listed.get("counted"):
            yield _looking_like(rf"(?:^|  |[,/] )([1-9]\d?) ?(?:{counted})(?=$|  )", lines)
        if look := listed.get("look"):
            yield _looking_like(look.replace("\n", ""), lines)

    value, line = _only(searches(), name, f'No line is labelled "{name}".')
    if name == "fax":
        value = re.sub(r"\D", "", value)
    elif shape == "date" and len(days := set(typed_date(value).values())) == 1:
        value = str(days.pop())
    return Finding(value, line, ceiling=UNSURE)


def labelled(receipt: Receipt, query: Query) -> Finding:
    """The one value that is printed beside the query's words. The record has no evidence for it."""
    label, is_amount = spelt(query.words), query.shape == "amount"
    lines = receipt.text.splitlines() if is_amount else other_lines(receipt)

    def search(lines: list[str]) -> Iterable[Found]:
        if is_amount:
            return amounts_beside(rf"{label}(?: ?(?:(?:sub ?)?total|amount|amt|fee))?", lines)
        return beside(label, lines, query.shape)

    may_be_short = query.shape not in ("amount", "count")  # or a tortilla would cost the TTL
    searches = search(lines), search(mended(lines, split(query.words), may_be_short))
    missing = f'{NOT_UNDERSTOOD}: no line is labelled "{query.words}".'
    value, line = _only(searches, query.words, missing)
    if is_amount or (query.shape == "any" and re.fullmatch(r"\W{0,2}[\d,]+[.,]\d\d", value)):
        return Finding(as_text(next(iter(amounts_in(receipt, value)), None)), line, ceiling=UNSURE)
    return Finding(value, line, ceiling=UNSURE)


def _is_charged(receipt: Receipt, query: Query) -> Finding:
    found = labelled(receipt, query.but(shape="amount"))
    return replace(found, answer=found.answer and yes_or_no(bool(Decimal(found.answer))))


def _label_or_field(receipt: Receipt, query: Query) -> Finding:
    """A line with an `otherwise` is that field of the record, unless another value is printed."""
    name = lexicon.table("labels")["lines"][query.words].get("otherwise")
    if name is None or (value := getattr(receipt, name)) is None:
        return known(receipt, query.words, query.shape, query.asked)
    with suppress(Unanswered):
        found = known(receipt, query.words, query.shape, query.asked)
        slips = Levenshtein.distance(value, found.answer or "")
        if value not in (found.value or "") and slips > len(value) // _LETTERS_PER_SLIP:
            return found
    return Finding(value, value, (name,))


def _fact(receipt: Receipt, query: Query) -> Finding:
    facts = lexicon.table("labels")["facts"]
    opposite = facts[query.words].get("opposite")
    own, lines = facts[opposite or query.words], receipt.text.splitlines()
    found = {
        says: line
        for says in own.keys() & {"yes", "no"}
        for line in lines
        if re.search(own[says].replace("\n", ""), fold(line))
    }
    if len(found) != 1:
        raise Unanswered(f'Nothing that is printed settles "{query.words}".')
    says, line = found.popitem()
    return Finding(yes_or_no((says == "yes") != bool(opposite)), line, ceiling=UNSURE)


def amounts_in(receipt: Receipt, text: str) -> list[Decimal]:
    """The numbers of some of a receipt's text, read as its currency is written."""
    decimals = get_currency_precision(receipt.currency) if receipt.currency else 2
    return [number.value for number in find_numbers(plain(text), decimals)]


def other_lines(receipt: Receipt) -> list[str]:
    """Those that hold no item."""
    rows = [(item.name, re.sub("[.,]", "", f"{item.total}")) for item in receipt.items]
    return [
        line
        for line in receipt.text.splitlines()
        if not any(name in line and total in re.sub("[.,]", "", line) for name, total in rows)
    ]


def _only(searches: Iterable[Iterable[Found]], label: str, missing: str) -> Found:
    """What the first search to find anything finds."""
    for found in searches:
        values: dict[str, Found] = {}
        for value, line in found:
            values.setdefault(value.lower(), (value, line))
        if len(values) > 1:
            listed = "; ".join(value for value, _ in values.values())
            raise Unanswered(f'Several lines fit "{label}": {listed}.')
        if values:
            return values.popitem()[1]
    raise Unanswered(missing)


def _near(subject: str | None, lines: list[str]) -> list[str]:
    """Those that speak of a subject, and the two after each."""
    if subject is None:
        return lines
    own = [bool(re.search(subject, fold(line))) for line in lines]
    return [line for at, line in enumerate(lines) if any(own[max(0, at - 2) : at + 1])]


def _looking_like(pattern: str, lines: list[str]) -> list[Found]:
    return [(found, line) for line in lines for found in re.findall(f"(?i){pattern}", line)]


FINDERS: dict[str, Callable[[Receipt, Query], Finding]] = {
    "label": _label_or_field,
    "line": labelled,
    "is_charged": _is_charged,
    "fact": _fact,
}
