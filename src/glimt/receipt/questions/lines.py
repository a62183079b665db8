"""Reads what a receipt's text has beside a label: the cashier, the table, a lane."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from decimal import Decimal
from itertools import zip_longest

from babel.numbers import get_currency_precision
from rapidfuzz.distance import Levenshtein

from glimt.receipt.locales.numbers import find_numbers, plain
from glimt.receipt.parsing.dates import typed_date
from glimt.receipt.questions import lexicon
from glimt.receipt.questions.query import (
    NOT_UNDERSTOOD,
    UNSURE,
    Finding,
    Query,
    Unanswered,
    yes_or_no,
)
from glimt.receipt.record import Receipt

#: What may stand between a label and its value. Any of it shows that the word is a label.
_LINK = r"(?P<link>(?:[.-]? ?(?:(?:n[o0r]|num|number|id|code|name)\b|번 ?호|#))*\.? {0,2}[:#\]]*)"
_NEXT_LABEL = re.compile(r" [^\s\d]+ ?[:#].*|(?<=\d)(?:,| [가-힣]) .*|[《》<>]+$")
_LABEL = re.compile(r"(?i)[^\W\d]+(?: no)?\.? *[:#]|(?:date|time|cashier|ref)\b")
#: A card network's name before an approval code; a staff number, a phone or a date beside a name.
_NETWORK = re.compile(r"^[A-Z]{2,5}  (?=\d+$)")
_BESIDE_A_NAME = re.compile(r"^\d+/(?=\D)|(?<=^[가-힣]{3}) .*| \d+/\d+/\d.*")
_NAME = "[A-Z]|[가-힣]{3}$"
_SHAPES = {"count": r"^[1-9]\d{0,5}$", "name": r"[^\W\d]{2}", "number": r"\d", "date": r"\d{2}"}
#: A label with so many letters is known with one of them misread.
_LONG = 7

Found = tuple[str, str]  # a value, and the line that it is on


def known(receipt: Receipt, name: str, shape: str = "any") -> Finding:
    """The value of a line of `words/labels.toml`."""
    listed = lexicon.table("labels")["lines"][name]
    own = listed.get("shape", "any")
    is_person, shape = own == "person", shape if own in ("any", "person") else own
    lines = [line for line in receipt.text.splitlines() if not _is_item(receipt, line)]
    found = []
    if printed := listed.get("printed"):
        lines = [_mended(line, lexicon.choices(printed)) for line in lines]
        found = list(_beside(printed, lines, shape, is_person, is_known=True))
    if not found and (counted := listed.get("counted")):
        found = _looking_like(rf"(?:^|  |, )([1-9]\d?) ?(?:{counted})(?=$|  )", lines)
    if not found and (look := listed.get("look")):
        found = _looking_like(look, lines)
    value, line = _only(found, name, f'No line is labelled "{name}".')
    if name == "fax":
        value = re.sub(r"\D", "", value)
    elif shape == "date" and len(days := set(typed_date(value).values())) == 1:
        value = str(days.pop())
    return Finding(value, line, ceiling=UNSURE)


def labelled(receipt: Receipt, query: Query) -> Finding:
    """The one value that is printed beside the query's words. The record has no evidence for it."""
    label = r"\W{0,2}".join(map(re.escape, query.words.split()))
    lines = receipt.text.splitlines()
    if query.shape == "amount":
        found = _amounts(receipt, rf"{label}(?: ?(?:sub ?)?total)?", lines)
    else:
        lines = [line for line in lines if not _is_item(receipt, line)]
        found = _beside(label, lines, query.shape)
    missing = f'{NOT_UNDERSTOOD}: no line is labelled "{query.words}".'
    value, line = _only(found, query.words, missing)
    if query.shape == "any" and re.fullmatch(r"[^\w\s]?[\d,]+\.\d\d", value):
        value = next((f"{amount:f}" for amount in amounts_in(receipt, value)), value)
    return Finding(value, line, ceiling=UNSURE)


def _label_or_field(receipt: Receipt, query: Query) -> Finding:
    """A line with an `otherwise` is that field of the record, unless another value is printed."""
    name = lexicon.table("labels")["lines"][query.words].get("otherwise")
    if name is None or (value := getattr(receipt, name)) is None:
        return known(receipt, query.words, query.shape)
    with suppress(Unanswered):
        found = known(receipt, query.words, query.shape)
        if value not in (found.value or ""):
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
        if re.search(own[says], line, re.IGNORECASE)
    }
    if len(found) != 1:
        raise Unanswered(f'Nothing that is printed settles "{query.words}".')
    says, line = found.popitem()
    return Finding(yes_or_no((says == "yes") != bool(opposite)), line, ceiling=UNSURE)


def amounts_in(receipt: Receipt, text: str) -> list[Decimal]:
    """The numbers of some of a receipt's text, read as its currency is written."""
    decimals = get_currency_precision(receipt.currency) if receipt.currency else 2
    return [number.value for number in find_numbers(plain(text), decimals)]


def _only(found: Iterable[Found], label: str, missing: str) -> Found:
    values: dict[str, Found] = {}
    for value, line in found:
        values.setdefault(value.lower(), (value, line))
    if len(values) > 1:
        listed = "; ".join(value for value, _ in values.values())
        raise Unanswered(f'Several lines fit "{label}": {listed}.')
    if not values:
        raise Unanswered(missing)
    return values.popitem()[1]


def _is_item(receipt: Receipt, line: str) -> bool:
    return any(item.name in line and f"{item.total}" in line for item in receipt.items)


def _looking_like(pattern: str, lines: list[str]) -> list[Found]:
    return [(found, line) for line in lines for found in re.findall(f"(?i){pattern}", line)]


def _mended(line: str, labels: list[str]) -> str:
    def nearest(word: re.Match[str]) -> str:
        near = (each for each in labels if Levenshtein.distance(each, word[0].lower()) == 1)
        return next(filter(str.isalpha, near), word[0])

    return re.sub(rf"[A-Za-z]{{{_LONG},}}(?= ?:)", nearest, line)


def _label(words: str) -> re.Pattern[str]:
    """Korean tills space out their labels."""
    words = re.sub("(?<=[가-힣])(?=[가-힣][^?])|(?<=[가-힣])(?=[가-힣]$)", " {0,3}", words)
    return re.compile(rf"(?i)(?<![^\W\d])(?:{words})(?![^\W\d](?<![번])){_LINK} *")


def _opens_cell(line: str, label: re.Match[str]) -> bool:
    return not re.search(r"[^\W\d]\.? ?$", line[: label.start()])


def _beside(
    words: str, lines: list[str], shape: str, is_person: bool = False, is_known: bool = False
) -> Iterator[Found]:
    label = _label(words)
    for line, below in zip_longest(lines, lines[1:], fillvalue=""):
        for match in label.finditer(line):
            rest = line[match.end() :]
            if shape == "number":
                rest = _NETWORK.sub("", rest) or (below if below.isdigit() else "")
            value = _value(rest, is_person)
            is_marked, is_own = bool(match["link"].strip(". ")), _opens_cell(line, match)
            is_plain = re.match(r"[(+]?\w?\d", value) or (is_person and re.match(_NAME, value))
            is_label = (is_marked and (is_own or is_known)) or (is_plain and is_own)
            if is_label and re.search(_SHAPES.get(shape, r"\w"), value):
                yield value, line


def _value(rest: str, is_person: bool) -> str:
    """What follows a label, up to the next one. That may come at once, where a value is blank."""
    if _LABEL.match(rest):
        return ""
    value = _NEXT_LABEL.sub("", rest.split("  ")[0]).strip(" .,:")
    value = value if re.search(r"[(\[]", value) else value.rstrip(")]")
    return _BESIDE_A_NAME.sub("", value) if is_person else value


def _amounts(receipt: Receipt, words: str, lines: list[str]) -> Iterator[Found]:
    """Each that has nothing but a currency's sign between it and the label."""
    label = _label(words)
    for line in lines:
        for match in label.finditer(line):
            rest = line[match.end() :]
            is_alone = re.fullmatch(r"[^\w%]*(?:[A-Z]{1,3} ?)?-?[\d.,]+ ?[A-Z원]{0,3}\W*", rest)
            found = amounts_in(receipt, rest) if is_alone and _opens_cell(line, match) else []
            if len(found) == 1:
                yield f"{found[0]:f}", line


FINDERS: dict[str, Callable[[Receipt, Query], Finding]] = {
    "label": _label_or_field,
    "line": labelled,
    "fact": _fact,
}
