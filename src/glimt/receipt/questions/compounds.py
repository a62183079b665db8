"""Answers that are made of others: a share of an amount, a choice of two, a check of a sum.

Each takes the findings of its query's `options`, none of which is null.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from decimal import ROUND_HALF_UP, Decimal

from glimt.receipt.questions import lines
from glimt.receipt.questions.names import key_of
from glimt.receipt.questions.query import Finding, Query, Unanswered, yes_or_no
from glimt.receipt.record import Receipt

Parts = Sequence[Finding]


def _amount(found: Finding) -> Decimal:
    return Decimal(found.answer or 0)


def _from(parts: Parts, answer: str | Decimal, *given: Decimal) -> Finding:
    return Finding(
        answer if isinstance(answer, str) else f"{answer:f}",
        ",".join([*(part.answer or "" for part in parts), *(f"{each:f}" for each in given)]),
        tuple(key for part in parts for key in part.sources),
        ceiling=min(part.ceiling for part in parts),
    )


def _split(receipt: Receipt, query: Query, parts: Parts) -> Finding:
    whole, heads = _amount(parts[0]), query.number
    if not heads:
        parts = [*parts, lines.known(receipt, "guests", "count")]
        heads = _amount(parts[1])
    return _from(parts, (whole / heads).quantize(whole, ROUND_HALF_UP))


def _percent(_: Receipt, query: Query, parts: Parts) -> Finding:
    whole = _amount(parts[0])
    return _from(parts, (whole * query.number / 100).quantize(whole, ROUND_HALF_UP), query.number)


def _tipped(receipt: Receipt, query: Query, parts: Parts) -> Finding:
    if receipt.total is None or receipt.tip:
        raise Unanswered("A tip was already given." if receipt.tip else "No total was read.")
    total = Finding(f"{receipt.total:f}", sources=("total",))
    if parts:
        return _from([total, *parts], receipt.total + _amount(parts[0]))
    return _from([total], receipt.total + query.number, query.number)


def _change_from(_: Receipt, query: Query, parts: Parts) -> Finding:
    if query.number < _amount(parts[0]):
        raise Unanswered(f"{query.number:f} is less than the total.")
    return _from(parts, query.number - _amount(parts[0]), query.number)


def _margin(_: Receipt, query: Query, parts: Parts) -> Finding:
    (limit,), amount = query.limits, _amount(parts[0])
    if not limit.admits(amount):
        raise Unanswered(f"The {query.field} is {amount:f}, on the other side of {limit.number:f}.")
    return _from(parts, abs(amount - limit.number), limit.number)


def _less_items(_: Receipt, __: Query, parts: Parts) -> Finding:
    return _from(parts, _amount(parts[0]) - _amount(parts[1]))


def _is_equal(_: Receipt, __: Query, parts: Parts) -> Finding:
    return _from(parts, yes_or_no(_amount(parts[0]) == _amount(parts[1])))


def _more(_: Receipt, query: Query, parts: Parts) -> Finding:
    gap = _amount(parts[0]) - _amount(parts[1])
    return _from(parts, gap if query.words == ">" else -gap)


def _is_more(receipt: Receipt, query: Query, parts: Parts) -> Finding:
    return _from(parts, yes_or_no(_amount(_more(receipt, query, parts)) > 0))


def _is_sum_within(_: Receipt, query: Query, parts: Parts) -> Finding:
    return _from(parts, yes_or_no(all(limit.admits(_amount(parts[0])) for limit in query.limits)))


def _choice(_: Receipt, query: Query, parts: Parts) -> Finding:
    pairs = zip(query.options, parts, strict=True)
    chosen = [(words, part) for (words, _), part in pairs if part.answer == "yes"]
    if len(chosen) != 1:
        raise Unanswered(f"{'Both are' if chosen else 'Neither is'} so.")
    words, part = chosen[0]
    return Finding(words, part.value, part.sources, ceiling=part.ceiling)


def _is_value(_: Receipt, query: Query, parts: Parts) -> Finding:
    """A word that is not the value may be no name at all: "Was the server nice?"."""
    words, value = query.options[0][0], parts[0].answer or ""
    if words.isdigit() and value.isdigit():
        return _from(parts, yes_or_no(int(words) == int(value)))
    if key_of(words) not in map(key_of, (value, *value.split())):
        raise Unanswered(f'What is printed is "{value}".')
    return _from(parts, "yes")


COMPOUNDS: dict[str, Callable[[Receipt, Query, Parts], Finding]] = {
    "split": _split,
    "percent": _percent,
    "tipped": _tipped,
    "change_from": _change_from,
    "margin": _margin,
    "less_items": _less_items,
    "more": _more,
    "is_more": _is_more,
    "is_equal": _is_equal,
    "is_sum_within": _is_sum_within,
    "choice": _choice,
    "is_value": _is_value,
}
