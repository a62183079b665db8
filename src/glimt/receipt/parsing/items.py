"""Turns the rows between the head and the totals into items."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import permutations

from glimt.receipt.parsing.amounts import (
    Amount,
    Notation,
    find_amounts,
    foreign_words,
    role_of,
    words_of,
)
from glimt.receipt.parsing.layout import GAP, Found, Row, Span
from glimt.receipt.record import Item

_HALF_CENT = Decimal("0.005")
_UNIT = r"(?:ea|each|pcs?|units?|kg|lbs?|pkt|btl|box|set|개)"
#: What may stand between a name and its amount: numbers, units, signs and tax codes.
_FIGURES = re.compile(
    r"(?i)(?>(?:^|(?<=[ @*×]))"
    rf"(?:[-(]?(?:rm|[$£€₩#f\\])?[\d.,']*\d\)?원?(?: ?{_UNIT}|[x*×@][\d.,]*)?"
    r"|[x*×@/]++(?:[$£€f]?[\d.,]*\d\)?)?"
    rf"|rm|/?{_UNIT}|was|now|for|at|[sz]rl?|[^\x00-\u024f가-힣])"
    rf"(?:/{_UNIT})?(?: ++|$))+$"
)
_CODE = re.compile(
    r"(?:([A-Z])\1{0,4} +)?[*#]?[A-Z]{0,2}\d{4,}[A-Z]?(?: +|$)|\d{3} {2}"
    r"|\(?0\d{1,2}[ .*)]+|\d\d?[.)] {2}"
)
_BARCODE = re.compile(r" \d{7,}[A-Z]{0,2}(?: +[A-Z]{1,2})? *$| {2}[A-Z]\d? *$")  # or a tax code
_LEADING_COUNT = re.compile(r"(\d{1,2})(?:[.,]00)?(?: ?[xX×*](?: +|$)| +|$|(?=[A-Z][a-z]{2}))")
_MEASURE = re.compile(r"(?i)(?:oz|ml|lb|kg|g|l|ct|pk|inch|in)\b")
_TIMES = re.compile(r" (?:\(?[x×] ?(\d{1,2})\)?|\((\d{1,2}))$")
_OPTION = re.compile(r" *[-+*>:▶►└ㄴ↳~[]")
_NAME_EDGE = " -+*>:;▶►└ㄴ↳~#@·_=,"


@dataclass
class _Line:
    """One row of the item table, taken apart."""

    row: Row
    name: Span | None = None
    count: Decimal | None = None
    figures: list[Decimal] = field(default_factory=list)
    amount: Amount | None = None
    role: str | None = None
    is_product: bool = False


@dataclass(frozen=True)
class Table:
    """The items, and the discounts printed among them."""

    items: tuple[Found[Item], ...]
    discounts: tuple[Amount, ...]

    @property
    def sums(self) -> set[Decimal]:
        """What the items come to, before and after those discounts, which may outweigh them."""
        gross = sum((found.value.total for found in self.items), Decimal(0))
        return {gross, abs(gross - sum(abs(discount.value) for discount in self.discounts))}


def read_table(rows: Sequence[Row], notation: Notation, headed: bool) -> Table:
    """The items in these rows. `headed` says that they start right under the column titles."""
    lines = [_take_apart(row, notation) for row in rows]
    _keep_right_column(lines, notation)
    names_follow = _names_follow(lines, headed)
    widest = max((len(line.name.text) for line in lines if line.name), default=0)
    items, discounts = [], []
    places = [index for index, line in enumerate(lines) if line.amount]
    for before, index, after in zip([-1, *places], places, [*places[1:], len(lines)], strict=False):
        line = lines[index]
        if line.amount is None or line.role in ("note", "carried") or not line.amount.value:
            continue
        if line.amount.value < 0 or line.role == "discount":
            discounts.append(line.amount)
            continue
        above, below = lines[before + 1 : index], lines[index + 1 : after]
        if line.name and not line.count and above and above[-1].count and above[-1].name:
            parts = [above[-1], line]
        elif line.name:
            next_is_named = after == len(lines) or bool(lines[after].name)
            parts = _wrapped(line, below if next_is_named else below[:-1], widest)
        elif names_follow:
            parts = [other for other in below if other.name][:1]
        else:
            parts = _name_above(above if headed or before >= 0 else above[-2:], widest)
        if parts:
            items.append(_item(line, line.amount, parts, [*below[:1], *above[-1:]]))
    return Table(tuple(items), tuple(discounts))


def _keep_right_column(lines: Sequence[_Line], notation: Notation) -> None:
    """An amount well left of the others may be a unit price, or part of a name."""
    ends = [line.row.x(line.amount.span.end - 1) if line.amount else 0.0 for line in lines]
    right = max(ends, default=0.0)
    for line, end, below in zip(lines, ends, [*lines[1:], None], strict=False):
        amount = line.amount
        if (
            amount is None
            or amount.value < 0
            or line.is_product
            or end > right - 3.5 * line.row.height
        ):
            continue
        priced_below = below is not None and below.amount is not None and not below.name
        if line.name and (amount.blurred or not notation.decimals):
            line.name, line.amount = line.row.span(line.name.start).trimmed(_NAME_EDGE), None
        elif priced_below or not line.name:
            line.figures, line.amount = [*line.figures, amount.value], None


def _names_follow(lines: Sequence[_Line], headed: bool) -> bool:
    """Whether rows of bare figures have their names under them, and not over them."""
    free = {index for index, line in enumerate(lines) if line.name and not line.amount}
    bare = [index for index, line in enumerate(lines) if line.amount and not line.name]
    over, under = (sum(index + step in free for index in bare) for step in (-1, 1))
    if over != under or not bare:
        return under > over
    return not headed and bare[0] < 3 and not _CODE.match(lines[bare[0] - 1].row.text)


def _take_apart(row: Row, notation: Notation) -> _Line:
    product = _product_column(row, notation)
    line = _Line(row, amount=product or _row_amount(row, notation), is_product=bool(product))
    text = notation.figures(row)[: line.amount.span.start if line.amount else None]
    figures = _FIGURES.search(text[-80:])
    end = len(text) - len(figures[0]) if figures else len(text)
    if figures and end:
        end = _end_of_name(text, end)
    after = row.text[product.span.end :] if product else ""
    line.figures = _numbers(f"{text[end:]} {after}", notation)
    start = 0
    for _ in range(2):  # a product code and a count, in either order
        if code := _CODE.match(text, start, end):
            start = code.end()
        count = _LEADING_COUNT.match(text, start, end)
        if count and line.count is None and int(count[1]) and not _MEASURE.match(text, count.end()):
            line.count, start = Decimal(count[1]), count.end()
    if times := _TIMES.search(text[:end].rstrip(), start):
        line.count, end = Decimal(times[1] or times[2]), times.start()
    if barcode := _BARCODE.search(text, start + 2, end):
        end = barcode.start()
    words = words_of(text)
    line.role = None if "now" in words else role_of(words)
    name = row.span(start, max(start, end)).trimmed(_NAME_EDGE)
    letters = sum(char.isalpha() + ("가" <= char <= "힣") for char in name.text)
    is_code = " " not in name.text and sum(map(str.isdigit, name.text)) >= max(2, letters)
    is_label = line.role and not line.amount and not foreign_words(words)
    if letters >= 2 and not is_code and not is_label:
        line.name = name
    return line


def _product_column(row: Row, notation: Notation) -> Amount | None:
    """The row's total where it is not the last column: the product of two others, one after it."""
    for amount in find_amounts(row, notation)[-3:]:
        before = _numbers(row.text[: amount.span.start], notation)[-1:]
        after = _numbers(row.text[amount.span.end :], notation)
        factors = [*before, *after][-2:]
        is_pair = 1 <= len(after) <= len(factors) == 2 and min(factors) > 1
        if is_pair and math.prod(factors) == amount.value:
            return amount
    return None


def _row_amount(row: Row, notation: Notation) -> Amount | None:
    """The amount that ends a row, give or take a tax code; but not a price after an @ sign."""
    amounts = find_amounts(row, notation)
    if not amounts:
        return None
    last = amounts[-1]
    before, after = row.text[: last.span.start], row.text[last.span.end :]
    if not notation.decimals and re.search(r"(?i)(?::|\bno\.?) *$", before):
        return None
    is_rate = re.search("@ ?$", before) or re.match(r"(?i) ?/|(?: ea| each)\b", after)
    if is_rate or len(re.findall(r"[^\W\d]", after)) > 3:
        return None
    is_count = not notation.decimals and 0 < last.value < 10
    return None if is_count or (last.blurred and not before.endswith(GAP)) else last


def _end_of_name(text: str, end: int) -> int:
    """A lone number that follows a name closely, as in "Cola 330", is part of it."""
    close = re.compile(r"(?<=\S )(?:\d+[A-Za-z]*|[A-Za-z]+)(?= {2}| *$)").match(text, end)
    return close.end() if close and (len(close[0]) > 1 or close[0].isalpha()) else end


def _numbers(text: str, notation: Notation) -> list[Decimal]:
    cents, text = notation.decimals, text.replace("'", "")
    pattern = r"\d*[.,]\d{1,4}|\d+" if cents else r"\d{1,3}(?:[.,]\d{3})+|\d+"
    found = (re.sub("[.,]", "." if cents else "", number) for number in re.findall(pattern, text))
    return [Decimal(number) for number in found if len(number) < 8]


def _wraps(upper: _Line, lower: _Line, widest: int) -> bool:
    """Whether a name goes on in the next row: it starts level, and its next word had no room."""
    if (
        not (upper.name and lower.name)
        or lower.count
        or lower.role
        or _OPTION.match(lower.row.text)
    ):
        return False
    indent = lower.row.x(lower.name.start) - upper.row.x(upper.name.start)
    needed = len(upper.name.text) + 1 + len(lower.name.text.split()[0])
    return abs(indent) < 0.4 * upper.row.height and needed > max(widest, 12)


def _wrapped(line: _Line, below: Sequence[_Line], widest: int) -> list[_Line]:
    """The row, and those below it that hold the rest of its name."""
    parts = [line]
    for other in below[:2]:
        if not _wraps(parts[-1], other, widest):
            break
        parts.append(other)
    return parts


def _name_above(above: Sequence[_Line], widest: int) -> list[_Line]:
    named = [line for line in above if line.name][-2:]
    if len(named) == 2 and _wraps(named[0], named[1], widest):
        return named
    coded = [line for line in named if line.count or _CODE.match(line.row.text)]
    return (coded or named)[-1:]


def _item(line: _Line, amount: Amount, parts: list[_Line], near: list[_Line]) -> Found[Item]:
    """`line` has the amount and `parts` the name; `near` rows may say "2 @ 1.50"."""
    total = amount.value
    own = [line, *(part for part in parts if part is not line)]
    counts = [each.count for each in own if each.count]
    sources = [[figure for each in own for figure in each.figures]]
    sources += [other.figures for other in near if not other.name]
    pairs = (_factors([*counts, *figures], total) for figures in sources)
    quantity, unit_price = next(filter(None, pairs), None) or _lone_factor(counts, line, total)
    names = [part.name for part in parts if part.name]
    item = Item(" ".join(name.text for name in names), quantity, unit_price, total)
    clarity = min(amount.found().confidence, *(min(name.probabilities) for name in names))
    return Found(item, (*names, amount.span), clarity)


def _factors(figures: Sequence[Decimal], total: Decimal) -> tuple[Decimal, Decimal] | None:
    """The quantity and the unit price among these numbers: the pair whose product is the total."""

    def oddness(pair: tuple[Decimal, Decimal]) -> tuple[bool, ...]:
        quantity, price = pair
        return not price.same_quantum(total), quantity % 1 != 0, quantity >= 100

    pairs = [
        (quantity if quantity % 1 else quantity.to_integral_value(), price)
        for quantity, price in permutations(figures[:8], 2)
        if quantity and abs(quantity * price - total) <= _HALF_CENT * (quantity + 1)
    ]
    return min(pairs, key=oddness, default=None)


def _lone_factor(
    counts: Sequence[Decimal], line: _Line, total: Decimal
) -> tuple[Decimal | None, Decimal | None]:
    """A quantity with no unit price; or the reverse, as a lone digit is easily missed."""
    small = [number for number in line.figures if number.same_quantum(1) and 0 < number < 100]
    if quantities := [*counts, *small]:
        return quantities[0], None
    for price in line.figures[::-1]:
        if price and total % price == 0 and total < 100 * price:
            return total // price, price
    return None, None
