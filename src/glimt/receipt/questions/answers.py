"""Answers a question from a record, with the operations that the model's answers also use."""

from __future__ import annotations

from collections.abc import Callable

from glimt.receipt.operations import ABSENT
from glimt.receipt.questions import field_answers, item_answers, lines
from glimt.receipt.questions.names import Names
from glimt.receipt.questions.query import UNSURE, Finding, Query, Unanswered
from glimt.receipt.questions.rows import Table
from glimt.receipt.questions.wording import parse
from glimt.receipt.record import Answer, Receipt

_FINDERS: dict[str, Callable[[Receipt, Query], Finding]] = {
    **field_answers.FINDERS,
    **item_answers.FINDERS,
    "label": lines.labelled,
    "line": lines.labelled,
    "numbered": lines.numbered,
}


def answer_from(receipt: Receipt, question: str) -> Answer:
    """What the record says to a question."""
    try:
        query = parse(question, Table(receipt).names, Names([receipt.store or ""]))
    except Unanswered as reason:
        return Answer(question, None, "ocr", warnings=(str(reason),))
    found = _find(receipt, query)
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
    if not all(receipt.currency in codes for codes in query.currencies):
        known = f"is in {receipt.currency}" if receipt.currency else "shows no currency"
        return Finding(None, warning=f"The receipt {known}, and amounts are not converted.")
    try:
        return _FINDERS[query.kind](receipt, query)
    except Unanswered as reason:
        return Finding(None, warning=str(reason))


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
