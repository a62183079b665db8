"""Reads the value beside a label in a receipt's text: the cashier, the table, a lane."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress

from babel.numbers import get_currency_precision

from glimt.receipt.locales.numbers import find_numbers, plain
from glimt.receipt.questions.lexicon import LABELS
from glimt.receipt.questions.query import UNSURE, Finding, Query, Unanswered
from glimt.receipt.questions.wording import NOT_UNDERSTOOD
from glimt.receipt.record import Receipt

#: What may stand between a label and its value. Any of it shows that the word is a label.
_LINK = r"(?P<link>(?:[.-]? ?(?:(?:n[o0r]|num|number|id|code|name)\b|번 ?호|#))*\.? {0,2}[:#\]]*)"
_NEXT_LABEL = re.compile(r" [^\s\d]+ ?[:#].*|(?<=\d), .*|[《》<>]+$")
_SHAPES = {"count": r"^\d{1,6}$", "name": r"[^\W\d]{2}", "number": r"\d", "amount": "", "any": ""}
#: These are known by their look, and need no label.
_LOOKS = {
    "website": r"(?i)(?:https?://|www\.)[\w.-]+\.[a-z]{2,}\S*",
    "email": r"[\w.+-]+@[\w-]+(?:\.[A-Za-z]{2,})+",
}
_CODES = ("approval", "reference", "terminal", "fax", "store number", "merchant number")
_PEOPLE = ("cashier", "server", "owner", "customer")


def labelled(receipt: Receipt, query: Query) -> Finding:
    """The one value that is printed beside the label. The record has no evidence for it."""
    is_known = query.kind == "label"
    lines = receipt.text.splitlines()
    if is_known and query.words in _LOOKS:
        found = [(match, line) for line in lines for match in re.findall(_LOOKS[query.words], line)]
    else:
        label = re.compile(
            rf"(?i)(?<![^\W\d])(?:{_printed(query)})(?![^\W\d](?<![번])){_LINK} *",
        )
        found = [
            (value, line)
            for line in lines
            if query.shape == "amount" or not _is_item(receipt, line)
            for value in _values(receipt, query, label, line)
        ]
    values = dict(reversed(found))
    if len(values) > 1:
        raise Unanswered(f'Several lines fit "{query.words}": {"; ".join(reversed(values))}.')
    if not values:
        missing = f'line is labelled "{query.words}".'
        raise Unanswered(f"No {missing}" if is_known else f"{NOT_UNDERSTOOD}: no {missing}")
    value, line = values.popitem()
    answer = re.sub(r"\D", "", value) if is_known and query.words == "fax" else value
    return Finding(answer, line, ceiling=UNSURE)


def numbered(receipt: Receipt, query: Query) -> Finding:
    """The record's number, unless another is printed under the very name that was asked for."""
    with suppress(Unanswered):
        found = labelled(receipt, query.but(shape="number"))
        if not receipt.number or receipt.number not in (found.value or ""):
            return found
    return Finding(receipt.number, receipt.number, ("number",))


def _printed(query: Query) -> str:
    """The label's pattern. Korean tills space out their labels."""
    if query.kind == "label":
        pattern = LABELS[query.words][2]
    else:
        pattern = r"\W{0,2}".join(map(re.escape, query.words.split()))
    return re.sub("(?<=[가-힣])(?=[가-힣][^?])|(?<=[가-힣])(?=[가-힣]$)", " {0,3}", pattern)


def _is_item(receipt: Receipt, line: str) -> bool:
    return any(item.name in line and f"{item.total}" in line for item in receipt.items)


def _values(receipt: Receipt, query: Query, label: re.Pattern[str], line: str) -> Iterator[str]:
    for match in label.finditer(line):
        is_marked = bool(match["link"].strip(". "))
        opens_cell = not re.search(r"[^\W\d]\.? ?$", line[: match.start()])
        rest = line[match.end() :]
        if query.shape == "amount":
            if opens_cell and (amount := _amount(receipt, rest)):
                yield amount
            continue
        value = _NEXT_LABEL.sub("", rest.split("  ")[0]).strip(" .,:")
        is_person = query.kind == "label" and query.words in _PEOPLE
        if is_person:
            value = re.sub(r"^\d+/(?=\D)", "", value)  # a staff number
        is_plain = re.match(r"[(+]?\w?\d", value) or (is_person and value[:1].isupper())
        is_label = (is_marked or is_plain) and (opens_cell or (is_marked and query.kind == "label"))
        shape = "number" if query.words in _CODES else query.shape
        if is_label and re.search(r"\w", value) and re.search(_SHAPES[shape], value):
            yield value


def _amount(receipt: Receipt, rest: str) -> str | None:
    """The amount, if nothing but it and a currency's sign follows the label."""
    decimals = get_currency_precision(receipt.currency) if receipt.currency else 2
    numbers = find_numbers(plain(rest), decimals)
    is_alone = re.fullmatch(r"[^\w%]*(?:[A-Z]{1,3} ?)?-?[\d.,]+ ?[A-Z원]{0,3}\W*", rest)
    return f"{numbers[0].value:f}" if is_alone and len(numbers) == 1 else None
