"""Picks the amounts that the tagger finds likely and that add up.

Each choice of a total and of tax lines has the tagger's log odds, and more for each sum that holds.
A value's confidence is the share of all choices' weight that agrees with it.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import accumulate, combinations, product

from glimt.receipt.parsing.amounts import Amount
from glimt.receipt.parsing.layout import Found, Span
from glimt.receipt.parsing.taxes import Taxes
from glimt.receipt.sums import ROUNDING, ZERO, add, rounds_to, steps
from glimt.receipt.tagging.roles import Role

#: The log odds that each sum gives if it holds.
_FROM_GOODS = 1.5  # the items or a subtotal, with the charges, make the total
_WITH_TAX = 2.0  # and the tax is needed for that, or its rates imply the total
_PAID_LESS_CHANGE, _PAID_EXACTLY = 3.5, 1.5
_PAID_OTHERWISE = -1.5  # a sure payment is too little, or less its change another sum
_PAID_WITH_TIP = -5.0  # a tip follows this sum, and was paid with it
_NO_TOTAL = 0.02  # the weight of a receipt whose total is cut off or illegible
_UNPRINTED = 0.01  # the claim of a payment less its change, if one more row of goods makes it
_LONE_PRICE = 0.025  # the claim of the only amount with a currency, as on a ticket
_SLIP = 0.002  # the least chance that the tagger is wrong about a word
_HIGHEST_TAX = Decimal("0.3")  # of the total
_MOST_TOTALS, _MOST_CHARGES, _MOST_DOUBTED = 6, 6, 8
_SIGNS = {Role.SERVICE: 1, Role.TIP: 1, Role.DISCOUNT: -1, Role.ROUNDING: 1}


@dataclass(frozen=True)
class Solution:
    values: dict[str, Found[Decimal]]  # by field; only the rounding has a sign
    taxes: Taxes
    untaxed: float  # the chance that no tax is printed
    prices: list[Amount]  # of the items
    score: float  # to compare the solutions for two notations


@dataclass(frozen=True)
class _Total:
    value: Decimal
    spans: tuple[Span, ...]
    line: int
    chance: float
    clarity: float  # the chance that some printing of it was read right


@dataclass(frozen=True)
class _Choice:
    total: _Total | None
    taxes: Taxes
    weight: float
    is_total_confirmed: bool = False
    is_tax_confirmed: bool = False


def solve(amounts: Sequence[Amount], taxes: Sequence[Taxes]) -> Solution:
    ledger = _Ledger(amounts)
    choices = [_Choice(None, each, _NO_TOTAL * math.exp(each.score)) for each in taxes]
    choices += [ledger.weigh(total, each) for total in ledger.totals() for each in taxes]
    whole, best = sum(each.weight for each in choices), max(choices, key=lambda each: each.weight)
    values, total, lines = {}, best.total, best.taxes.lines
    if total:
        share = sum(each.weight for each in choices if each.total is total) / whole
        clarity = _raised(total.clarity, best.is_total_confirmed)
        cues: dict[str, float] = {"confirmed": best.is_total_confirmed}
        values["total"] = Found(total.value, total.spans, share * clarity, cues)
    share = sum(each.weight for each in choices if each.taxes.value == best.taxes.value) / whole
    if lines:
        clarity = math.prod(_raised(line.amount.clarity, line.is_borne_out) for line in lines)
        confidence = share * _raised(clarity, best.is_tax_confirmed)
        cues = {"confirmed": best.is_tax_confirmed, "lines": len(lines) - 1}
        spans = tuple(line.amount.span for line in lines)
        values["tax"] = Found(best.taxes.value, spans, confidence, cues)
    elif zeros := [each for each in ledger.of(Role.TAX, Role.TAX_SUM) if not each.value]:
        values["tax"] = Found(zeros[0].value, (zeros[0].span,), share)
    due = total.value if total else None
    prices, is_balanced = ledger.prices(due, best.taxes.value)
    values |= ledger.others(due, best.taxes.value, prices)
    untaxed = sum(each.weight for each in choices if not each.taxes.lines) / whole
    score = math.log(best.weight) + _FROM_GOODS * is_balanced
    return Solution(values, best.taxes, untaxed, prices, score)


def _raised(clarity: float, is_confirmed: bool) -> float:
    """A misread digit seldom adds up."""
    return 1 - (1 - clarity) / 20 if is_confirmed else clarity


def _net(prices: Sequence[Amount]) -> Decimal:
    return abs(add(-each.value if each.is_negative else each.value for each in prices))


class _Ledger:
    def __init__(self, amounts: Sequence[Amount]) -> None:
        self._amounts = amounts
        self._listed = self.of(Role.PRICE)
        self._goods = _net(self._listed)
        self._paid, self._change = (self.of(r, least=0.1)[:8] for r in (Role.PAID, Role.CHANGE))
        self._sums = self.of(Role.SUBTOTAL, Role.SUM, Role.TOTAL, least=0.1)[-40:]
        self._nets = add(each.value for each in self.of(Role.SUM))
        self._printed = {each.value for each in amounts}
        self._marked = {each.value for each in amounts if each.mark or each.is_price}

    def of(self, *roles: Role, least: float = 0.5) -> list[Amount]:
        return [each for each in self._amounts if each.chance(*roles) > least]

    @cached_property
    def _charges(self) -> list[tuple[Role, Amount]]:
        found = [(role, each) for role in _SIGNS for each in self.of(role, least=0.1) if each.value]
        return sorted(found, key=lambda pair: -pair[1].chance(pair[0]))[:_MOST_CHARGES]

    @cached_property
    def _steps(self) -> set[Decimal]:
        """What the charges and discounts may add. Few tills sign their rounding reliably."""
        signed = [_SIGNS[role] * each.value for role, each in self._charges]
        down = [-each.value for role, each in self._charges if role is Role.ROUNDING]
        others = [_SIGNS[r] * each.value for r, each in self._charges if r is not Role.DISCOUNT]
        off = add(each.value for each in self.of(Role.DISCOUNT))
        return steps(*signed, *down[:1]) | steps(-off, *others, *down[:1])

    def totals(self) -> list[_Total]:
        printings: defaultdict[Decimal, list[Amount]] = defaultdict(list)
        for amount in self._amounts:
            printings[amount.value].append(amount)
        totals = [self._total(each) for each in printings.values()]
        for paid, change in product(self.of(Role.PAID)[:3], self.of(Role.CHANGE)[:3]):
            if (value := paid.value - change.value) > 0 and value not in printings:
                spans, clarity = (paid.span, change.span), paid.clarity * change.clarity
                chance = _UNPRINTED if value - self._goods in self._printed else _SLIP
                totals.append(_Total(value, spans, paid.line, chance, clarity))
        likely = (total for total in totals if total.chance >= _SLIP)
        return sorted(likely, key=lambda total: -total.chance)[:_MOST_TOTALS]

    def _total(self, printings: Sequence[Amount]) -> _Total:
        """What was paid, or another sum, may stand in for a total that is not legible."""

        def claim(amount: Amount) -> float:
            others = 0.03 * amount.chance(Role.PAID) + 0.0025 * amount.chance(
                Role.SUBTOTAL, Role.SUM
            )
            others += _LONE_PRICE * bool(amount.mark and self._marked == {amount.value})
            return (amount.chance(Role.TOTAL) + others) * (0.3 if amount.blurred else 1)

        best = max(printings, key=claim)
        chance = 1 - math.prod(1 - claim(each) for each in printings)
        clarity = 1 - math.prod(1 - each.clarity for each in printings)
        return _Total(best.value, (best.span,), best.line, chance, clarity)

    def weigh(self, total: _Total, taxes: Taxes) -> _Choice:
        """A total that rounds an earlier sum without saying by how much is weighed as that sum."""
        earlier = [each.value for each in self._sums if each.line < total.line]
        others = (
            each for each in earlier[-2:] if each != total.value and not total.value % ROUNDING
        )
        exact = (each for each in others if rounds_to(each, total.value))
        due, tax = next(exact, total.value), taxes.value
        is_a_price = any(each.span in total.spans for each in self._listed)  # no proof of itself
        bases = {ZERO if is_a_price else self._goods, *earlier} - {ZERO}
        plain = any(due - step in bases for step in self._steps)
        taxed = bool(tax) and (
            any(due - tax - step in bases for step in self._steps)
            or due - tax in {self._nets, *self._printed} - {tax}
            or taxes.cover(due)
        )
        payment = self._payment(total)
        score = taxes.score + _FROM_GOODS * (plain or taxed) + _WITH_TAX * taxed + payment
        if tax > due * _HIGHEST_TAX and not any(line.amount.is_negative for line in taxes.lines):
            score -= 6
        is_confirmed = plain or taxed or payment > 0
        return _Choice(total, taxes, total.chance * math.exp(score), is_confirmed, taxed)

    def _payment(self, total: _Total) -> float:
        pairs = ((a, b) for a, b in product(self._paid, self._change) if b.value and a is not b)
        if any(paid.value - change.value == total.value for paid, change in pairs):
            return _PAID_LESS_CHANGE
        tips = [each.value for each in self.of(Role.TIP) if each.line > total.line and each.value]
        if any(total.value + tip == paid.value for tip in tips for paid in self.of(Role.PAID)):
            return _PAID_WITH_TIP
        handed = add(each.value for each in self.of(Role.PAID) if each.line > total.line)
        is_short = 0 < handed < total.value - ROUNDING
        if is_short or (any(self._given_back()) and self.of(Role.PAID)):
            return _PAID_OTHERWISE
        others = [paid.value for paid in self._paid if paid.span not in total.spans]
        return _PAID_EXACTLY * (total.value in others and not any(self._given_back()))

    def _given_back(self) -> Iterator[Decimal]:
        return (each.value for each in self._change if each.chance(Role.CHANGE) > 0.5)

    def prices(self, total: Decimal | None, tax: Decimal) -> tuple[list[Amount], bool]:
        """The tagger's choice, with up to two doubtful rows added or dropped to make the sum."""
        chosen = {each.line: each for each in self._best_of_rows() if each.chance(Role.PRICE) > 0.5}
        subtotals = [each.value for each in self.of(Role.SUBTOTAL)[:4]]
        off = add(each.value for each in self.of(Role.DISCOUNT))
        targets = {value + step for value in subtotals for step in steps(off, tax)}
        targets |= {total - part - step for step in self._steps for part in (tax, ZERO) if total}

        listed = list(chosen.values())
        sums = accumulate(each.value for each in listed)
        carried = {each for each, due in zip(listed[1:], sums, strict=False) if each.value == due}

        def doubt(amount: Amount) -> float:
            if amount in carried and amount is not listed[1]:  # from the page before
                return 0.5
            return min(amount.chance(Role.PRICE), 1 - amount.chance(Role.PRICE))

        doubted = [each for each in self._best_of_rows() if doubt(each) > 0.01]
        doubted = sorted(doubted, key=doubt, reverse=True)[:_MOST_DOUBTED]
        for flipped in (each for size in range(3) for each in combinations(doubted, size)):
            prices = sorted(set(chosen.values()) ^ set(flipped), key=lambda each: each.line)
            if prices and _net(prices) in targets:
                return prices, True
        return list(chosen.values()), False

    def _best_of_rows(self) -> list[Amount]:
        ranked = sorted(self._amounts, key=lambda each: (each.line, each.chance(Role.PRICE)))
        return list({each.line: each for each in ranked if each.value}.values())

    def others(
        self, total: Decimal | None, tax: Decimal, prices: Sequence[Amount]
    ) -> dict[str, Found[Decimal]]:
        """The subtotal, the payment and the charges."""
        values = {}
        for role in (Role.SUBTOTAL, Role.CHANGE):
            if clear := [each for each in self.of(role) if not each.blurred]:
                values[role.name.lower()] = clear[0].found(role)
        parts = self.of(Role.SUBTOTAL)
        if len(parts) > 1 and all(a.value for a in parts) and _net(parts) == _net(prices):
            # One for the food and one for the bar, say.
            values |= _summed([(Role.SUBTOTAL, each) for each in parts], False, is_confirmed=True)
        change = values["change"].value if "change" in values else ZERO
        enough = [each for each in self.of(Role.PAID) if total and each.value >= total]
        if paid := min(enough, key=lambda each: each.value - change != total, default=None):
            values["paid"] = paid.found(Role.PAID)
        starts = [_net(prices), *([values["subtotal"].value] if "subtotal" in values else [])]
        return values | self._charged(total, tax, starts, prices)

    def _charged(
        self,
        total: Decimal | None,
        tax: Decimal,
        starts: Sequence[Decimal],
        prices: Sequence[Amount],
    ) -> dict[str, Found[Decimal]]:
        """Those that lead from the goods to the total, or else those that the tagger is sure of."""
        sure = [(role, each) for role in _SIGNS for each in self.of(role)]
        sure, possible = (
            [(r, a) for r, a in charges if a not in prices and _is_plausible(r, a.value, total)]
            for charges in (sure, self._charges)
        )
        sizes = range(len(possible), -1, -1)
        for chosen in (sure, *(each for size in sizes for each in combinations(possible, size))):
            step = add(_SIGNS[r] * each.value for r, each in chosen if r is not Role.ROUNDING)
            rounding = add(each.value for role, each in chosen if role is Role.ROUNDING)
            gaps = [total - starts[0] - step - part for part in (tax, ZERO) if total is not None]
            if fitting := [gap for gap in gaps if abs(abs(gap) - rounding) < ROUNDING / 50]:
                lone = [pair for pair in sure if pair[0] not in dict(chosen)]
                return _summed([*chosen, *_distinct(lone)], fitting[0] < 0, is_confirmed=True)
        is_down = any(each.is_negative for role, each in sure if role is Role.ROUNDING)
        return _summed(_distinct(sure), is_down, is_confirmed=False)


def _is_plausible(role: Role, value: Decimal, total: Decimal | None) -> bool:
    if not total or role is Role.DISCOUNT:
        return True
    return value < (max(Decimal(1), total / 20) if role is Role.ROUNDING else total)


def _distinct(charges: Sequence[tuple[Role, Amount]]) -> list[tuple[Role, Amount]]:
    """Without one that only sums up the others of its kind."""
    sums = {role: add(each.value for own, each in charges if own is role) for role in _SIGNS}
    wholes = {role: each for role, each in charges if each.value and 2 * each.value == sums[role]}
    return [(role, each) for role, each in charges if wholes.get(role, each) is each]


def _summed(
    charges: Sequence[tuple[Role, Amount]], is_rounded_down: bool, is_confirmed: bool
) -> dict[str, Found[Decimal]]:
    values = {}
    for role in dict(charges):
        own = [each for kind, each in charges if kind is role]
        value = add(each.value for each in own) or own[0].value
        confidence = _raised(min(each.found(role).confidence for each in own), is_confirmed)
        if value or role is not Role.DISCOUNT:
            signed = -value if role is Role.ROUNDING and is_rounded_down and value else value
            values[role.name.lower()] = Found(signed, tuple(each.span for each in own), confidence)
    return values
