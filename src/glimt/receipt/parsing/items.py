"""Gives each of the solver's prices its name, its quantity and its unit price."""

import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import permutations

from glimt.receipt.parsing.amounts import Amount
from glimt.receipt.parsing.layout import Found, Span
from glimt.receipt.parsing.runs import stretch
from glimt.receipt.record import Item
from glimt.receipt.tagging.roles import Role
from glimt.receipt.tagging.tagger import Tagged, Word

_HALF_CENT = Decimal("0.005")
_REACH = 3  # rows between a name and its price, at most
_NAMES = (Role.NAME, Role.NAME_GOES_ON)


def find_items(tagged: Tagged, prices: Sequence[Amount], decimals: int) -> list[Found[Item]]:
    """Returned goods are left out."""
    table = _Table(_with_counts(list(tagged.rows.values()), prices), prices, decimals)
    items = (table.item(price) for price in prices if not price.is_negative)
    return list(filter(None, items))


def _with_counts(rows: list[list[Word]], prices: Sequence[Amount]) -> list[list[Word]]:
    """Where most rows start with a count, so do the others that start with a number."""
    firsts = {each.line: rows[each.line][0] for each in prices if len(rows[each.line]) > 2}
    if 2 * sum(word.role is Role.QUANTITY for word in firsts.values()) <= len(firsts):
        return rows
    sure = [float(role is Role.QUANTITY) for role in Role]
    for line, word in firsts.items():
        if re.fullmatch(r"\d\d?", word.span.text):
            rows[line] = [Word(word.span, sure), *rows[line][1:]]
    return rows


class _Table:
    def __init__(self, rows: list[list[Word]], prices: Sequence[Amount], decimals: int) -> None:
        self._rows, self._decimals = dict(enumerate(rows)), decimals
        self._priced = {price.line for price in prices}
        self._names = {line: name for line, words in enumerate(rows) if (name := _name(words))}
        self._free = self._names.keys() - self._priced
        bare = self._priced - self._names.keys()
        over, under = (sum(line + step in self._free for line in bare) for step in (-1, 1))
        self._step = 1 if under > over else -1  # from a row of bare figures to its name

    def item(self, price: Amount) -> Found[Item] | None:
        lines = self._name_lines(price.line)
        names = [self._names[line] for line in lines]
        if not names:  # the sums want this row, though no word of it looks like a name
            words = [
                w for w in self._rows[price.line] if len(w.span.text) > 2 and w.span.text.isalpha()
            ]
            names = [stretch(words)] if words else []
        if not names:
            return None
        own = list(dict.fromkeys([price.line, *lines]))
        quantity, unit_price = self._factors(own, price)
        item = Item(" ".join(name.text for name in names), quantity, unit_price, price.value)
        clarity = min(price.clarity, *(min(name.probabilities, default=1) for name in names))
        return Found(item, (*names, price.span), clarity)

    def _name_lines(self, line: int) -> list[int]:
        """A name is on the price's row or near it, and may start above or go on below."""
        near = [line + step * self._step for step in (*range(1, _REACH + 1), -1)]
        start = line if line in self._names else None
        for other in near if start is None else ():
            if other in self._free or other in self._priced:
                start = other if other in self._free else None
                break
        if start is None:
            return []
        lines = [start]
        while self._goes_on(lines[0]) and lines[0] - 1 in self._free:
            lines.insert(0, lines[0] - 1)
        after = lines[-1] + 1 + (lines[-1] + 1 == line)
        while after in self._free and self._goes_on(after):
            lines.append(after)
            after += 1
        self._free -= set(lines)
        return lines

    def _goes_on(self, line: int) -> bool:
        return sum(w.roles[Role.NAME_GOES_ON] - w.roles[Role.NAME] for w in self._rows[line]) > 0

    def _factors(self, own: Sequence[int], price: Amount) -> tuple[Decimal | None, Decimal | None]:
        """The two numbers whose product is the price, on its rows or on a bare one beside them."""
        figures = [pair for line in own for pair in self._figures(line, price)]
        beside = [line for line in (max(own) + 1, min(own) - 1) if line in self._rows]
        beside = [line for line in beside if line not in self._priced and line not in self._names]
        for found in (figures, *([*figures, *self._figures(line, price)] for line in beside)):
            fitting = [
                (first.roles[Role.QUANTITY] + second.roles[Role.UNIT_PRICE], count, unit)
                for (first, counts), (second, units) in permutations(found[:8], 2)
                for count in counts
                for unit in units
                if count and abs(count * unit - price.value) <= _HALF_CENT * (count + 1)
            ]
            if fitting and max(fitting)[0] > 0.3:
                return _count(max(fitting)[1]), max(fitting)[2]
        counts = [values[-1] for word, values in figures if word.role is Role.QUANTITY]
        units = [values[0] for word, values in figures if word.role is Role.UNIT_PRICE]
        if counts and 0 < counts[0] < 1000:
            return _count(counts[0]), None
        if units and units[0] and price.value % units[0] == 0 and price.value < 100 * units[0]:
            return price.value // units[0], units[0]  # a lone digit is easily missed
        return None, None

    def _figures(self, line: int, price: Amount) -> list[tuple[Word, list[Decimal]]]:
        """Each number with what it may mean: 1.250 is a price in rupiah, or a weight."""
        figures = []
        for word in self._rows[line]:
            text, values = word.span.text, []
            if re.fullmatch(r"\d{1,3}(?:[.,']\d{3}){1,3}(?:[.,]\d\d)?", text):
                cents = 2 * bool(re.search(r"[.,]\d\d$", text))
                values += [Decimal(re.sub(r"\D", "", text)).scaleb(-cents)] * (
                    bool(cents) or not self._decimals
                )
            if re.fullmatch(r"\d{1,7}(?:[.,]\d{1,4})?", text):
                values.append(Decimal(text.replace(",", ".")))
            if values and not word.span.overlaps(price.span):
                figures.append((word, values))
        return figures


def _count(number: Decimal) -> Decimal:
    return number if number % 1 else number.to_integral_value()


def _name(words: Sequence[Word]) -> Span | None:
    chances = [sum(word.roles[role] for role in _NAMES) for word in words]
    named = [word for word, chance in zip(words, chances, strict=True) if chance > 0.25]
    name = stretch(named) if max(chances, default=0) > 0.5 else None
    return name if name and any(map(str.isalpha, name.text)) else None
