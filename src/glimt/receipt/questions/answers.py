"""Answers a question from a record, with the operations that the model's answers also use."""

from __future__ import annotations

from collections.abc import Callable
from decimal import Decimal
from itertools import chain

from glimt.receipt.operations import ABSENT
from glimt.receipt.questions import amount_answers, field_answers, item_answers, item_checks, lines
from glimt.receipt.questions.compounds import COMPOUNDS
from glimt.receipt.questions.names import Names
from glimt.receipt.questions.query import UNSURE, Finding, Query, Unanswered
from glimt.receipt.questions.rows import Table
from glimt.receipt.questions.wording import parse
from glimt.receipt.record import Answer, Receipt

_FINDERS: dict[str, Callable[[Receipt, Query], Finding]] = {
    **field_answers.FINDERS,
    **amount_answers.FINDERS,
    **item_answers.FINDERS,
    **item_checks.FINDERS,
    **lines.FINDERS,
}


def answer_from(receipt: Receipt, question: str) -> Answer:
    """What the record says to a question."""
    meant, guesses, labels = parse(question, Table(receipt).names, Names([receipt.store or ""]))
    for query in chain(guesses, [meant], labels):
        if isinstance(query, Query) and (found := _find(receipt, query)).answer is not None:
            return _answer(receipt, question, query, found)
    if isinstance(meant, str):
        return Answer(question, None, "ocr", warnings=(meant,))
    return _answer(receipt, question, meant, _find(receipt, meant))


def _answer(receipt: Receipt, question: str, query: Query, found: Finding) -> Answer:
    answer = None if found.answer == ABSENT else found.answer
    evidence = tuple(receipt.evidence[key] for key in found.sources if key in receipt.evidence)
    # A value with no evidence was typed by a person, and lowers nothing.
    confidences = [found.ceiling, *(source.confidence for source in evidence)]
    warnings = [*_doubts(receipt, query), *filter(None, [found.warning])]
    if query.aside:
        confidences.append(UNSURE)
        warnings.append(f'This was not taken into account: "{query.aside}".')
    return Answer(
        question,
        answer,
        "ocr",
        query.family,
        query.field,
        _op_name(receipt, query),
        found.value,
        confidence=min(confidences) if answer else 0.0,
        warnings=tuple(warnings),
        evidence=evidence,
    )


def _find(receipt: Receipt, query: Query) -> Finding:
    try:
        _check_premises(receipt, query)
        if query.kind not in COMPOUNDS:
            return _FINDERS[query.kind](receipt, query)
        parts = [_find(receipt, option) for _, option in query.options]
        missing = next((part for part in parts if part.answer is None), None)
        return missing or COMPOUNDS[query.kind](receipt, query, parts)
    except Unanswered as reason:
        return Finding(None, warning=str(reason))


def _check_premises(receipt: Receipt, query: Query) -> None:
    if not all(receipt.currency in codes for codes in query.currencies):
        known = f"is in {receipt.currency}" if receipt.currency else "shows no currency"
        raise Unanswered(f"The receipt {known}, and amounts are not converted.")
    for limit in query.size:
        counts = len(receipt.items), len(Table(receipt).select(query.rows))
        if not any(limit.admits(Decimal(count)) for count in counts):
            raise Unanswered(f"The receipt has {counts[0]} rows of items.")
    if query.is_taxed is not None and query.is_taxed != amount_answers.prices_include_tax(receipt):
        raise Unanswered("The tax is not shown for each item.")
    for premise in query.given:
        if (found := _find(receipt, premise)).answer != "yes":
            raise Unanswered(found.warning or f"The receipt is not of that {premise.field}.")


def _doubts(receipt: Receipt, query: Query) -> list[str]:
    """The record's warnings that bear on this answer."""
    subjects = (*query.op.split("_"), "item" if "item" in query.field else query.field)
    named = [f" {word}" for word in subjects if word not in ("is", "any", "with")]
    return [text for text in receipt.warnings if not receipt.text or any(s in text for s in named)]


def _op_name(receipt: Receipt, query: Query) -> str:
    if query.family != "item_row" or query.row is None:
        return query.op
    row = query.row if query.row > 0 else max(0, len(receipt.items) + 1 + query.row)
    return f"item_{row}_{query.op}"
