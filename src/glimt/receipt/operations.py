"""The operations that derive an answer from a value.

One set serves the model's rationales, questions about a record, and synthetic training targets.

    text      street_no, road_name, first_word, second_word, last_word, item_N_first_char,
              char_count, front_N, back_N, prefix_N, suffix_N (spaces are not counted)
    digits    digit_count, digit_sum
    `a*b`     product
    `a,b`     sum_first_2, diff_first_2, subtotal_plus_tax, total_minus_tax, paid_minus_total
    `a,b,...` sum, min, max, each also with _unit_price or _quantity
    `a,b,...;N=name`  those six extremes with _name: the name, if row N holds the extreme

Numbers are plain decimals, with no thousands separator or currency sign.
"""

import re
from collections.abc import Callable, Sequence
from decimal import MAX_PREC, Decimal, localcontext

#: The router's slots, in order.
FAMILIES = ("phone", "address", "store", "item_row", "item_math", "item_lookup", "math", "other")

#: The answer, in either language, when the receipt doesn't say.
ABSENT = "없음"

#: A computed answer, the positions of an extracted one, or None for a value in another syntax.
Derived = str | Sequence[int] | None

# A leading zero is refused so that the "000" of "1,000" can't pass for a number in a list.
_AMOUNT = re.compile(r"-?(?:(?:0|[1-9][0-9]*)(?:\.[0-9]+)?|\.[0-9]+)")
_HOUSE = r"\d+(?:-\d+|[A-Z]\b)?"
_ROAD_TYPE = (
    "(?:St|Street|Ave|Avenue|Rd|Road|Blvd|Dr|Drive|Way|Pkwy|Lane|Ln|Hwy|Plaza|Ct|Square|Place"
    r"|Close)\b\.?"
)
_KOREAN_POSTCODE = r"\d{5},? ?[가-힣]"


def recompute(op: str, value: str) -> str | None:
    """The answer that `op` derives from `value`.

    It is `ABSENT` where the value has no such part. It is None where nothing can be derived:
    for an unknown operation, one whose answer is read from the receipt (a lookup, a cell), or a
    value in another syntax.
    """
    result = derive(op, value)
    if result is None or isinstance(result, str):
        return result
    return "".join(value[index] for index in result)


def derive(op: str, value: str) -> Derived:
    """Like `recompute`, but an answer picked out of `value` comes as its positions there."""
    for pattern, rule in _RULES:
        if match := re.fullmatch(pattern, op):
            if not value.strip():
                return ABSENT
            with localcontext(prec=MAX_PREC):
                return rule(value, *match.groups())
    return None


def parse_amounts(texts: Sequence[str]) -> list[Decimal] | None:
    """The numbers, or None unless every text is a plain decimal."""
    if all(_AMOUNT.fullmatch(text) for text in texts):
        return [Decimal(text) for text in texts]
    return None


def published_name(field: str, op: str) -> str:
    """How a rationale spells `op`: as the published model does, where it has the operation."""
    for ours, theirs in _TO_PUBLISHED:
        if match := re.fullmatch(ours, f"{field} {op}"):
            return match.expand(theirs)
    return op


def plain_name(op: str) -> str:
    """The name that `recompute` takes for an operation as a rationale spells it."""
    for theirs, ours in _FROM_PUBLISHED:
        if match := re.fullmatch(theirs, op):
            return match.expand(ours)
    return op


_TO_PUBLISHED = (
    (r"addr (first|second)_word", r"\1_token"),
    (r"(?:addr|store) ((?:front|back)_\d+)", r"char_\1"),
    (r"\w+ diff_first_2", "abs_diff_first_2"),
    (r"\w+ (min|max)(_name)?", r"\1_total\2"),
    (r"\w+ reverse_(\w+)", r"lookup_\1_name"),
    (r"\w+ lookup_unit_price", "lookup_price"),
    (r"\w+ (item_\d+)_first_char", r"\1_name_char_front_1"),
)
_FROM_PUBLISHED = (
    (r"(first|second)_token", r"\1_word"),
    (r"char_((?:front|back)_\d+)", r"\1"),
    (r"abs_diff_first_2", "diff_first_2"),
    (r"(min|max)_total(_name)?", r"\1\2"),
    (r"lookup_(\w+)_name", r"reverse_\1"),
    (r"lookup_price", "lookup_unit_price"),
    (r"(item_\d+)_name_char_front_1", r"\1_first_char"),
)


def _extract(*patterns: str) -> Callable[[str], Derived]:
    """A rule whose answer is the first group of the first pattern that matches."""

    def rule(value: str) -> Derived:
        for pattern in patterns:
            if match := re.search(pattern, value):
                return range(*match.span(1))
        return ABSENT

    return rule


def _position(value: str, kind: str, number: str) -> Derived:
    letters = [index for index, char in enumerate(value) if not char.isspace()]
    count = int(number)
    if not 1 <= count <= len(letters):
        return ABSENT
    if kind == "prefix":
        return letters[:count]
    if kind == "suffix":
        return letters[-count:]
    return [letters[count - 1 if kind == "front" else -count]]


def _count_characters(value: str) -> Derived:
    return str(sum(not char.isspace() for char in value))


def _digits(value: str, kind: str) -> Derived:
    if not re.fullmatch("[0-9]+", value):
        return None
    return str(len(value) if kind == "count" else sum(map(int, value)))


def _product(value: str) -> Derived:
    numbers = parse_amounts(value.split("*"))
    if numbers is None or len(numbers) != 2:
        return None
    price, quantity = numbers
    exact = price * quantity
    # 3.50 * 2.00 reads 7.00, not 7.0000; but no digit that counts is rounded away.
    short = exact.quantize(price + quantity)
    return f"{short if short == exact else exact.normalize():f}"


def _pair(combine: Callable[[Decimal, Decimal], Decimal]) -> Callable[[str], Derived]:
    def rule(value: str) -> Derived:
        numbers = parse_amounts(value.split(","))
        return f"{combine(*numbers):f}" if numbers and len(numbers) == 2 else None

    return rule


def _sum(value: str) -> Derived:
    numbers = parse_amounts(value.split(","))
    return f"{sum(numbers):f}" if numbers else None


def _extreme(value: str, kind: str) -> Derived:
    texts = value.split(",")
    numbers = parse_amounts(texts)
    if numbers is None:
        return None
    row = numbers.index(min(numbers) if kind == "min" else max(numbers))
    start = sum(len(text) + 1 for text in texts[:row])
    return range(start, start + len(texts[row]))


def _extreme_name(value: str, kind: str) -> Derived:
    match = re.fullmatch(r"([^;]+);([0-9]{1,6})=(.+)", value, re.DOTALL)
    numbers = parse_amounts(match[1].split(",")) if match else None
    if match is None or numbers is None:
        return None
    row = int(match[2])
    best = min(numbers) if kind == "min" else max(numbers)
    return (
        range(*match.span(3)) if 1 <= row <= len(numbers) and numbers[row - 1] == best else ABSENT
    )


_COLUMN = "(?:_unit_price|_quantity)?"
_RULES: tuple[tuple[str, Callable[..., Derived]], ...] = (
    (
        "street_no",
        _extract(
            rf"(?i)^(?!{_KOREAN_POSTCODE})(?:(?:No|Lot)[.:]? ?)?({_HOUSE})",
            rf"(?i)(?:[로길] ?|\bNo[.:]? ?)({_HOUSE})(?![\d번길가])",
            r"(\d+(?:-\d+)?)\D*$",
        ),
    ),
    (
        "road_name",
        _extract(
            r"(\S+[로길]) \d",
            r"(\S+[로길])\d",
            r"(?i)\b((?:Jalan|Jln|Jl|Lorong|Persiaran)\b[^,]*?)(?:,| No\b|$)",
            rf"(?i)^\d+ (.+? {_ROAD_TYPE})",
            rf"(?i)(\S+ {_ROAD_TYPE})",
        ),
    ),
    ("first_word", _extract(r"(\S+)")),
    ("second_word", _extract(r"\S+\s+(\S+)")),
    ("last_word", _extract(r"(\S+)\s*$")),
    (r"item_[0-9]+_first_char", _extract(r"(\S)")),
    (r"(front|back|prefix|suffix)_([0-9]{1,6})", _position),
    ("char_count", _count_characters),
    ("digit_(count|sum)", _digits),
    ("product", _product),
    ("sum_first_2|subtotal_plus_tax", _pair(lambda first, second: first + second)),
    ("total_minus_tax|paid_minus_total", _pair(lambda first, second: first - second)),
    ("diff_first_2", _pair(lambda first, second: abs(first - second))),
    (f"sum{_COLUMN}", _sum),
    (f"(min|max){_COLUMN}", _extreme),
    (f"(min|max){_COLUMN}_name", _extreme_name),
)
