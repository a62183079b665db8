"""Answers a question from a record, with the operations that the model's answers also use."""

from __future__ import annotations

from dataclasses import dataclass
from decimal import Decimal

from glimt.receipt.operations import ABSENT, recompute
from glimt.receipt.questions.names import matching_rows
from glimt.receipt.questions.wording import Query, understand
from glimt.receipt.record import Answer, Item, Receipt, as_text

NOT_UNDERSTOOD = (
    "The question was not understood. Ask, in English or Korean, for one of: the store, address, "
    "phone number or a digit of it, date, time, total, subtotal, tax, tip, discount, payment or "
    "change; an item's name, quantity, unit price or amount, by its name or row; or the items' "
    "count, sum, dearest or cheapest."
)


@dataclass(frozen=True)
class _Finding:
    """An answer, the value it was derived from, and the keys of the evidence for that."""

    answer: str | None = None
    value: str | None = None
    sources: tuple[str, ...] = ()
    warning: str | None = None


def answer_from(receipt: Receipt, question: str) -> Answer:
    """What the record says to a question."""
    query = understand(question, [item.name for item in receipt.items])
    if query is None:
        return Answer(question, None, "ocr", warnings=(NOT_UNDERSTOOD,))
    finder = {"item": _one_item, "items": _all_items, "totals": _two_fields}.get(
        query.field, _field
    )
    found = finder(receipt, query)
    evidence = tuple(receipt.evidence[key] for key in found.sources if key in receipt.evidence)
    answer = None if found.answer == ABSENT else found.answer
    subjects = (*query.op.split("_"), "item" if "item" in query.field else query.field)
    warnings = [text for text in receipt.warnings if any(f" {s}" in text for s in subjects)]
    return Answer(
        question,
        answer,
        "ocr",
        query.family,
        query.field,
        _op_name(receipt, query),
        found.value,
        confidence=min((source.confidence for source in evidence), default=1.0) if answer else 0.0,
        warnings=(
            *(warnings if receipt.text else receipt.warnings),
            *filter(None, [found.warning]),
        ),
        evidence=evidence,
    )


def _op_name(receipt: Receipt, query: Query) -> str:
    if query.family != "item_row" or query.row is None:
        return query.op
    row = query.row if query.row > 0 else max(0, len(receipt.items) + 1 + query.row)
    return f"item_{row}_{query.op}"


def _field(receipt: Receipt, query: Query) -> _Finding:
    name = "address" if query.field == "addr" else query.field
    value = as_text(getattr(receipt, name))
    if value is None or query.op == "identity":
        return _Finding(value, value, (name,))
    return _Finding(recompute(query.op, value), value, (name,))


def _two_fields(receipt: Receipt, query: Query) -> _Finding:
    first, _, second = query.op.split("_")
    return _derived(query.op, [getattr(receipt, first), getattr(receipt, second)], (first, second))


def _derived(op: str, numbers: list[Decimal | None], sources: tuple[str, ...]) -> _Finding:
    if not numbers or None in numbers:
        return _Finding()
    value = ("*" if op == "product" else ",").join(f"{number:f}" for number in numbers)
    return _Finding(recompute(op, value), value, sources)


def _cell(receipt: Receipt, item: Item, column: str) -> Decimal | None:
    """A number of an item, printed or implied by the others."""
    if column == "quantity" and item.quantity is None:
        # Tills that print quantities leave out the ones.
        return Decimal(1) if any(other.quantity for other in receipt.items) else None
    if column == "unit_price" and item.unit_price is None:
        return (item.total / (item.quantity or 1)).quantize(item.total)
    number: Decimal = getattr(item, column)
    return number


def _all_items(receipt: Receipt, query: Query) -> _Finding:
    items = receipt.items[:2] if query.op.endswith("first_2") else receipt.items
    sources = tuple(f"items.{row}" for row in range(len(items)))
    if not items:
        return _Finding()
    if query.op == "count":
        return _Finding(str(len(items)), None, sources)
    if query.op == "names":
        return _Finding(", ".join(item.name for item in items), None, sources)
    column = next((name for name in ("unit_price", "quantity") if name in query.op), "total")
    numbers = [_cell(receipt, item, column) for item in items]
    found = _derived(query.op.removesuffix("_name"), numbers, sources)
    if found.answer is None or not query.op.endswith("_name"):
        return found
    row = numbers.index(Decimal(found.answer))
    value = f"{found.value};{row + 1}={items[row].name}"
    return _Finding(recompute(query.op, value), value, (sources[row],))


def _one_item(receipt: Receipt, query: Query) -> _Finding:
    rows = _rows(receipt, query)
    if not rows:
        warning = f'No item matches "{query.name}".' if query.name else None
        return _Finding(value=query.name or as_text(query.number), warning=warning)
    items = [receipt.items[row] for row in rows]
    names = list(dict.fromkeys(item.name for item in items))
    if len({name.casefold() for name in names}) > 1:
        return _Finding(warning=f"Several items fit: {', '.join(names)}.")
    item, sources = items[0], tuple(f"items.{row}" for row in rows)
    if query.op == "name" or query.op.startswith("reverse_"):
        return _Finding(item.name, as_text(query.number), sources)
    if query.op == "first_char":
        return _Finding(recompute("item_1_first_char", item.name), item.name, sources)
    if query.op == "product":
        factors = [_cell(receipt, item, "unit_price"), _cell(receipt, item, "quantity")]
        return _derived("product", factors, sources[:1])
    column = query.op.removeprefix("lookup_")
    numbers = [_cell(receipt, each, column) for each in items]
    if len(items) == 1 or (column == "unit_price" and len(set(numbers)) == 1):
        return _Finding(as_text(numbers[0]), item.name, sources)
    if column == "unit_price":
        return _Finding(warning=f"{item.name} is on {len(rows)} rows, at different prices.")
    total = _derived("sum", numbers, sources).answer
    return _Finding(
        total, item.name, sources, f"{item.name} is on {len(rows)} rows, added up here."
    )


def _rows(receipt: Receipt, query: Query) -> list[int]:
    """The rows, from 0, that a query points at."""
    count = len(receipt.items)
    if query.name is not None:
        return matching_rows(query.name, [item.name for item in receipt.items])
    if query.row is not None:
        row = query.row - 1 if query.row > 0 else count + query.row
        return [row] if 0 <= row < count else []
    column = query.op.removeprefix("reverse_")
    cells = (_cell(receipt, item, column) for item in receipt.items)
    return [row for row, number in enumerate(cells) if number == query.number]
