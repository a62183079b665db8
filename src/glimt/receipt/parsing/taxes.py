"""The ways in which a receipt's amounts may be its tax lines, and the rate of each."""

import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import combinations

from glimt.receipt.parsing.amounts import Amount
from glimt.receipt.sums import add
from glimt.receipt.tagging.roles import Role
from glimt.receipt.tagging.tagger import Tagged

_MOST_CANDIDATES, _MOST_LINES = 7, 4
_SLIP = 0.004  # the least chance that the tagger is wrong about a word
#: The log odds that it gives a line if its rate, applied to a printed amount, makes it.
_AT_ITS_RATE = 1.5
_PRINTED_TWICE = 1.5  # and against two lines of one amount, unless the sums need both
_MIXED_SIGNS = 3.0  # and against a line with a minus among others, as that is a discount
_RATE = re.compile(r"\d\d?(?:[.,]\d{1,4})?")


@dataclass(frozen=True)
class TaxLine:
    amount: Amount
    rate: Decimal | None  # as printed
    is_borne_out: bool  # by arithmetic, at that rate or at one of the country's

    @property
    def chance(self) -> float:
        return min(max(self.amount.chance(Role.TAX, Role.TAX_SUM), _SLIP), 1 - _SLIP)


@dataclass(frozen=True)
class Taxes:
    """One choice of lines, perhaps of none, and the log of its likelihood."""

    lines: tuple[TaxLine, ...]
    score: float

    @cached_property
    def value(self) -> Decimal:
        return add(line.amount.value for line in self.lines)

    def cover(self, total: Decimal) -> bool:
        """Whether the goods that these rates imply, with their tax, make the total."""
        rates = [line.rate for line in self.lines if line.rate]
        if not self.lines or len(rates) < len(self.lines):
            return False
        factors = [1 + 100 / rate for rate in rates]
        gross = add(line.amount.value * f for line, f in zip(self.lines, factors, strict=True))
        return abs(gross - total) <= add(factors) * _unit(total)


def find_taxes(tagged: Tagged, amounts: Sequence[Amount], usual: Collection[float]) -> list[Taxes]:
    """`usual` are the country's rates. Lines of zero are left out."""
    worded = (at for at, row in enumerate(tagged.rows) if any(map(str.isalpha, row.text)))
    labelled = {at + down for at in worded for down in range(_MOST_LINES + 2)}  # or under a heading
    sums = [
        each
        for each in amounts
        if each.chance(Role.PRICE, Role.UNIT_PRICE) < 0.5 and each.line in labelled
    ]
    bases, rates = {each.value for each in amounts[-200:]}, _printed_rates(tagged)
    likeliest = sorted(sums, key=lambda each: -each.chance(Role.TAX, Role.TAX_SUM))[:24]
    lines = [_line(each, rates, bases, usual) for each in likeliest if each.value]
    lines = [line for line in lines if line.chance > 2 * _SLIP or line.is_borne_out]
    lines = sorted(lines[:_MOST_CANDIDATES], key=lambda line: line.amount.line)
    choices = (each for size in range(_MOST_LINES + 1) for each in combinations(lines, size))
    return [Taxes(chosen, _score(chosen, lines)) for chosen in choices]


def _score(chosen: Sequence[TaxLine], lines: Sequence[TaxLine]) -> float:
    """A line that is not chosen is no tax, or it repeats one of them or their sum."""
    values = [line.amount.value for line in chosen]
    score = _AT_ITS_RATE * (bool(chosen) and all(line.is_borne_out for line in chosen))
    score += 0.5 * (bool(chosen) and all(line.rate for line in chosen))
    score -= _PRINTED_TWICE * (len(values) - len(set(values)))
    score -= _MIXED_SIGNS * (len({line.amount.is_negative for line in chosen}) > 1)
    for line in lines:
        as_sum = min(line.amount.chance(Role.TAX_SUM), line.chance)
        if line in chosen:
            is_part = len(chosen) > 1
            score += math.log(line.chance - 0.8 * as_sum * is_part) - line.amount.blurred
        elif line.amount.value in (*values, add(values)):
            score += math.log(1 - 0.6 * (line.chance - as_sum))
        else:
            score += math.log(1 - line.chance)
    return score


def _printed_rates(tagged: Tagged) -> list[tuple[int, Decimal, float]]:
    """Each number that may be a rate, with its row's place and its chance."""
    rates = []
    for line, (row, words) in enumerate(tagged.rows.items()):
        for word in words:
            text, chance = word.span.text, word.roles[Role.RATE]
            if row.text[word.span.end :].lstrip().startswith("%"):
                chance = max(chance, 0.3)
            elif chance > 0.1 and len(text) > 1 and text[-1] in "82":  # a misread percent sign
                rates += [(line, text[:-1], 0.1)]
            rates += [(line, text, chance)] * (chance > 0.02)
    valid = ((line, _RATE.fullmatch(text), chance) for line, text, chance in rates[-200:])
    return [(line, _plain(match[0]), chance) for line, match, chance in valid if match]


def _plain(text: str) -> Decimal:
    return Decimal(f"{Decimal(text.replace(',', '.')).normalize():f}")


def _line(
    amount: Amount,
    rates: Sequence[tuple[int, Decimal, float]],
    bases: Collection[Decimal],
    usual: Collection[float],
) -> TaxLine:
    """Its rate is the nearest that arithmetic bears out, or else the one on its own row."""
    near = sorted(rates, key=lambda each: (abs(each[0] - amount.line), -each[2]))[:6]
    own = [rate for line, rate, chance in near if line == amount.line and chance >= 0.3]
    for line, rate, _ in near:
        if (line == amount.line or not own) and _fits(amount.value, rate, bases):
            return TaxLine(amount, rate, True)
    is_usual = any(_fits(amount.value, Decimal(str(rate)), bases) for rate in usual)
    return TaxLine(amount, own[0] if own else None, is_usual and not own)


def _fits(tax: Decimal, rate: Decimal, bases: Collection[Decimal]) -> bool:
    """Whether this is the tax on one of the amounts, or in it."""
    shares, unit = (rate / 100, rate / (100 + rate)), _unit(tax)
    slack = unit * (1 if tax > 30 * unit else Decimal("0.5"))
    return any(abs(base * share - tax) <= slack for base in bases for share in shares)


def _unit(amount: Decimal) -> Decimal:
    return Decimal(1).scaleb(int(amount.as_tuple().exponent))
