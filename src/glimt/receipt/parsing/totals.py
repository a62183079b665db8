"""Chooses the total, the tax and their kin, by their labels and the receipt's own arithmetic."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import combinations, pairwise, product

from glimt.receipt.parsing.amounts import Amount
from glimt.receipt.parsing.entries import TOTALS, Entry
from glimt.receipt.parsing.layout import Found

#: How much each label says that its amount is the total.
_CLAIM: dict[str | None, float] = {
    "due": 3.5,
    "gross": 3.0,
    "total": 3.0,
    "amount": 1.5,
    "subtotal": 0.5,
    "tender": 0.0,
    None: 0.5,
}
_SUMS = ("subtotal", "net", "total", "gross", "due", "count", "amount")
_ROUNDING = Decimal("0.05")  # the most by which a till rounds a total
_HIGHEST_TAX = Decimal("0.3")  # of the total
_MOST_ENTRIES = 60  # below the items; more than any receipt has, and it bounds the search
_RATE = re.compile(r"(?<![\d.])(\d\d?(?:\.\d+)?) ?%")
ZERO = Decimal(0)


@dataclass(frozen=True)
class Totals:
    """The amounts under the items, and how well they support each other."""

    values: dict[str, Found[Decimal]]
    support: float
    #: The sums that the items should reach, by some label or by taking off the tax.
    targets: frozenset[Decimal]
    #: False if the subtotal and the charges cannot be made to reach the total.
    adds_up: bool


class _Ledger:
    def __init__(self, entries: Sequence[Entry], item_sums: Collection[Decimal]) -> None:
        labelled = [e for e in entries if e.role or e.in_tax_table or not e.amount.blurred]
        self.table = [entry for entry in labelled if entry.in_tax_table][:_MOST_ENTRIES]
        self.entries = [entry for entry in labelled if not entry.in_tax_table][:_MOST_ENTRIES]
        self.item_sums = {value for value in item_sums if value > 0}
        self.items_cancel = bool(self.item_sums) and ZERO in item_sums
        self.text = " ".join(entry.amount.span.row.text for entry in labelled[:_MOST_ENTRIES])

    def of(self, *roles: str | None) -> list[Entry]:
        return [entry for entry in self.entries if entry.role in roles]

    def is_small(self, entry: Entry) -> bool:
        """Whether an amount is small enough to be the tax, as in "Total includes VAT of 1.00"."""
        return any(entry.value < _HIGHEST_TAX * other.value for other in self.of("total", "due"))

    def taxes(self) -> list[tuple[Amount, ...]]:
        """The sets of amounts that might add up to the tax, likeliest first."""
        lines = [entry for entry in self.of("tax", "inclusive") if entry.foreign_words < 3]
        lines += [entry for entry in self.of("gross") if self.is_small(entry)]
        amounts = [min(entry.amounts[-2:], key=lambda a: abs(a.value)) for entry in lines]
        whole = [(a,) for a, e in zip(amounts, lines, strict=True) if "total" in e.words]
        distinct = {amount.span.row.text: amount for amount in amounts if amount.value}
        parts = list(distinct.values())[:4]
        together = [c for size in (4, 3, 2) for c in combinations(parts, size)]
        singles = [(amount,) for amount in amounts]
        return [*whole, *self._table_taxes(), *singles, *together]

    def tax_sums(self) -> set[Decimal]:
        """Every amount that the tax might be, zero included."""
        return {_sum(amounts) for amounts in self.taxes()} | {ZERO}

    def unlabelled_tax(self, total: Decimal, korean: bool) -> Amount | None:
        """An amount that follows its net: together they make the total, or it is Korea's tenth."""
        kept = (
            e for e in (*self.entries, *self.table) if e.role not in ("tender", "change", "tip")
        )
        amounts = [amount for entry in kept for amount in entry.amounts if not amount.blurred]
        for net, tax in pairwise(amounts):
            tenth = korean and tax.value > 9 and abs(net.value - 10 * tax.value) < 20
            tabled = net.span.row is tax.span.row and abs(net.value + tax.value - total) < _ROUNDING
            if (tenth or tabled) and 0 < tax.value < total * _HIGHEST_TAX and net.value <= total:
                return tax
        return None

    def _table_taxes(self) -> list[tuple[Amount, ...]]:
        rates: list[tuple[Amount, ...]] = []
        sums: list[tuple[Amount, ...]] = []
        for entry in self.table:
            amounts = [a for a in entry.amounts if not a.blurred or len(entry.amounts) < 3]
            if entry.role == "service":
                continue
            if len(amounts) > 1:
                tax = min(amounts[-2:], key=lambda amount: abs(amount.value))
            elif entry.role == "tax":
                tax = amounts[0]
            else:
                continue
            (sums if "total" in entry.words else rates).append((tax,))
        charged = tuple(tax for (tax,) in rates if tax.value) or (rates[0] if rates else ())
        return [*sums, *([charged] if charged else [])]

    def reaches(self, total: Decimal, tax: Decimal, before: int | None = None) -> bool:
        """Whether a sum higher up, with this tax and any of the other charges, makes the total."""
        bases = {
            entry.value for entry in self.of(*_SUMS, None) if before is None or entry.index < before
        }
        nets = [entry.value for entry in self.of("net")][:2]
        tabled = [abs(e.amounts[-2].value) for e in self.table if len(e.amounts) > 1 and tax]
        bases |= {sum(nets, ZERO), sum(tabled, ZERO), *tabled, *self.item_sums}
        return any(
            (tax or extra) and total - tax - extra in bases - {ZERO} for extra in self.extras
        )

    def find_extras(self) -> None:
        """Every amount that service, tip, discounts and rounding could add together."""
        options = []
        for role, signs in (
            ("service", [1]),
            ("tip", [1]),
            ("discount", [-1]),
            ("rounding", [1, -1]),
        ):
            values = [entry.value for entry in self.of(role)]
            choices = {*values[:3], sum(values, ZERO)}
            options.append({ZERO, *(sign * value for value in choices for sign in signs)})
        self.extras = {sum(chosen, ZERO) for chosen in product(*options)}

    def is_remainder(self, entry: Entry) -> bool:
        """Whether this is what is left of an earlier total, once a part of it has been paid."""
        return any(
            total.index < part.index < entry.index and total.value - part.value == entry.value
            for total in self.of("total")
            for part in self.of("tender")
            if part.value
        )

    def nothing_due(self) -> Entry | None:
        """A total of zero, unlike a balance that is zero because it has been paid."""
        totals = self.of(*TOTALS)
        zero = next((e for e in reversed(totals) if not e.value and not e.foreign_words), None)
        if zero is None or any(e.value for e in self.of(*TOTALS, "tender") if e.index > zero.index):
            return None
        charged = {e.value for e in self.of(*_SUMS) if e.value} | self.item_sums
        taxes = self.tax_sums()
        if self.items_cancel or any(
            value + tax + extra == 0 for value in charged for tax in taxes for extra in self.extras
        ):
            return zero
        return zero if "total" in zero.words and not any(e.value for e in totals) else None

    def settled(self, total: Decimal) -> bool:
        """Whether some payment less the change is this total."""
        changes = {entry.value for entry in self.of("change") if entry.value}
        return any(entry.value - total in changes for entry in self.of("tender"))


def find_totals(entries: Sequence[Entry], item_sums: Collection[Decimal], korean: bool) -> Totals:
    """The record's amounts, from the entries below the items. None has a sign yet."""
    ledger = _Ledger(entries, item_sums)
    ledger.find_extras()
    values: dict[str, Found[Decimal]] = {}
    total, support = _total(ledger)
    if zero := ledger.nothing_due():
        total, support = zero.amount.found(), max(support, _CLAIM["total"])
    elif support < 3:
        total = _paid_less_change(ledger) or total
    due = total.value if total else None
    for name, found in (("total", total), ("tax", _tax(ledger, due, korean))):
        if found:
            values[name] = found
    for name in ("subtotal", "tip", "change"):
        if clear := [entry for entry in ledger.of(name) if not entry.amount.blurred]:
            values[name] = clear[0].amount.found()
    if "subtotal" not in values:
        nets = [e for e in ledger.of("net") if "total" in e.words and not e.amount.blurred]
        values |= {"subtotal": nets[0].amount.found()} if nets else {}
    if paid := [e for e in ledger.of("tender") if due and e.value >= due and not e.amount.blurred]:
        change = values["change"].value if "change" in values else ZERO
        values["paid"] = min(paid, key=lambda entry: entry.value - change != due).amount.found()
    tax = values["tax"].value if "tax" in values else ZERO
    named = ledger.of(*_SUMS)
    targets = {entry.value for entry in named}
    if due:
        targets |= {due - part - extra for extra in ledger.extras for part in (tax, ZERO)}
    subtotal = values["subtotal"].value if "subtotal" in values else None
    is_exchange = any(entry.amount.value < 0 for entry in ledger.of("tax", "subtotal"))
    adds_up = not (subtotal and due) or any(
        abs(abs(subtotal + part + extra) - due) < _ROUNDING
        for extra in ledger.extras
        for part in (tax, ZERO, -tax * is_exchange)
    )
    return Totals(values, support, frozenset(targets - {ZERO}), adds_up)


def _total(ledger: _Ledger) -> tuple[Found[Decimal] | None, float]:
    """The best supported amount, and its score."""
    taxes = ledger.tax_sums()
    candidates = [
        entry
        for entry in ledger.of(*_CLAIM)
        if entry.value and (entry.role or (len(entry.words) < 3 and len(entry.amounts) == 1))
    ]
    scores = {entry: _support(ledger, entry, taxes) for entry in candidates}
    for entry in candidates:  # a sum that a later total builds on is not the last word
        for later in candidates:
            if later.index > entry.index and _supersedes(ledger, later, entry, taxes):
                scores[later] = max(scores[later], scores[entry] + 0.5)
    if not scores:
        return None, 0.0
    best = max(candidates, key=scores.__getitem__)
    rival = max((score for e, score in scores.items() if e.value != best.value), default=0.0)
    clarity = best.amount.found().confidence
    confidence = 1 - (1 - 0.8 * clarity) * 0.55 ** (scores[best] - 3)
    if 0 <= scores[best] - rival < 0.5:
        confidence *= 0.7
    return Found(best.value, (best.amount.span,), max(0.0, confidence)), scores[best]


def _paid_less_change(ledger: _Ledger) -> Found[Decimal] | None:
    """The total where its own row is illegible, if the items or the subtotal bear it out."""
    taxes = ledger.tax_sums()
    for paid, change in product(ledger.of("tender"), ledger.of("change")):
        total = paid.value - change.value
        if total > 0 and (
            total in ledger.item_sums or any(ledger.reaches(total, t) for t in taxes)
        ):
            return Found(total, (paid.amount.span, change.amount.span), 0.8)
    return None


def _support(ledger: _Ledger, entry: Entry, taxes: set[Decimal]) -> float:
    value = entry.value
    score = _CLAIM[entry.role] - 0.5 * min(2, entry.foreign_words) - 1.5 * entry.amount.blurred
    others = [other for other in ledger.entries if other is not entry and other.value == value]
    paid_exactly = any(other.role == "tender" for other in others)
    gave_change = any(other.value for other in ledger.of("change"))
    score += 3 if ledger.settled(value) else 1.5 * (paid_exactly and not gave_change)
    if any(ledger.reaches(value, tax, entry.index) for tax in taxes if tax < value):
        score += 3.7 if entry.role == "tender" else 2
    if value in ledger.item_sums:
        score += 1 if entry.words and entry.role != "tender" else 1.7
    if ledger.item_sums and value < min(ledger.item_sums) / 3 and not ledger.of("discount"):
        score -= 1.5  # digits were lost
    score += 0.5 * any(other.role != "tender" for other in others)
    if entry.role == "tender":
        by_card = re.search(r"visa|master|amex|card|credit|debit|카드", " ".join(entry.words))
        score += 1.6 * bool(
            by_card and len(ledger.of("tender")) == 1 and not ledger.of("total", "due")
        )
        score -= 2 * (gave_change or any(other.role in _CLAIM for other in others))
    elif ledger.is_remainder(entry) or (entry.role == "gross" and ledger.is_small(entry)):
        score -= 3
    if entry.role == "subtotal" and any(later.index > entry.index for later in ledger.of("tax")):
        score -= 1
    return score


def _supersedes(ledger: _Ledger, later: Entry, earlier: Entry, taxes: set[Decimal]) -> bool:
    """Whether `later` is `earlier` after the tax, charges, discount or rounding between them."""
    step = later.value - earlier.value
    if not step or later.role is None or ledger.settled(earlier.value):
        return False
    between = {entry.role for entry in ledger.entries if earlier.index < entry.index <= later.index}
    if later.role == "subtotal":  # some tills give that name to the sum with its tax
        return "tax" in between and step in taxes
    if abs(step) < _ROUNDING:
        return later.value % _ROUNDING == 0 and (later.role != "tender" or "rounding" in between)
    if later.role == "tender" or not between & {"tax", "service", "tip", "discount", "rounding"}:
        return False
    return any(step - tax in ledger.extras for tax in (taxes if "tax" in between else [ZERO]))


def _tax(ledger: _Ledger, total: Decimal | None, korean: bool) -> Found[Decimal] | None:
    options = ledger.taxes()
    printed = _RATE.findall(ledger.text)
    rates = {Decimal(rate) for rate in [*printed, *(["10"] if korean else [])]} - {ZERO}
    best: tuple[float, tuple[Amount, ...]] | None = None
    for place, amounts in enumerate(options):
        tax = _sum(amounts)
        if total and tax > total * _HIGHEST_TAX and not any(a.value < 0 for a in amounts):
            continue
        score = 1.0 - 0.01 * place - 0.8 * (len(amounts) > 1) - any(a.blurred for a in amounts)
        score += 2.5 * _has_several_rates(amounts)
        score += 0.7 * any(_sum(other) == tax and other != amounts for other in options)
        if total and tax:
            slack = Decimal(2) if korean else Decimal("0.02")
            score += 0.3 + 2 * ledger.reaches(total, tax)
            score += 1.5 * any(abs(total * rate / (100 + rate) - tax) <= slack for rate in rates)
        if best is None or score > best[0]:
            best = (score, amounts)
    if (
        total
        and (best is None or best[0] < 2)
        and (implied := ledger.unlabelled_tax(total, korean))
    ):
        return implied.found(0.8)
    if best is None:
        return None
    score, amounts = best
    clarity = min(amount.found().confidence for amount in amounts)
    confidence = max(0.0, 1 - (1 - 0.8 * clarity) * 0.5 ** (score - 1))
    return Found(_sum(amounts), tuple(amount.span for amount in amounts), confidence)


def _has_several_rates(amounts: Sequence[Amount]) -> bool:
    """Whether each of several amounts is the tax at a rate of its own."""
    rates = [tuple(_RATE.findall(amount.span.row.text.replace(",", "."))) for amount in amounts]
    return len(rates) > 1 and all(rates) and len(set(rates)) == len(rates)


def _sum(amounts: Iterable[Amount]) -> Decimal:
    return sum((abs(amount.value) for amount in amounts), ZERO)
