"""Which receipts are one purchase: a copy, a second photo, or a bill and its card slip."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from rapidfuzz import fuzz

from glimt.expenses.expense import Expense
from glimt.expenses.stores import store_key
from glimt.receipt.record import Receipt

_TO_PAY = 45  # minutes between a bill and its card slip, at most


@dataclass(frozen=True)
class Duplicate:
    expense: Expense
    of: Expense
    reason: str


def find_duplicates(expenses: Sequence[Expense]) -> list[Duplicate]:
    """Those that are not to be counted. The one that a person may have corrected is."""
    found, paid = [], set[Expense]()
    files: dict[str, Expense] = {}
    sales: defaultdict[object, list[Expense]] = defaultdict(list)
    for each in sorted(expenses, key=lambda each: (-each.trust, not each.has_items)):
        receipt = each.receipt
        first = files.setdefault(each.content, each) if each.content else each
        # A person may have split a row in two, and each half has the file's fingerprint.
        is_split = (
            first.trust == each.trust == 2
            and first.image == each.image
            and first.receipt.total != receipt.total
        )
        if first is not each and not is_split:
            found.append(Duplicate(each, first, "the same file"))
            continue
        if receipt.total is None or (receipt.date is None and receipt.number is None):
            continue
        keys = list(
            dict.fromkeys((receipt.date, receipt.total - tip) for tip in (0, receipt.tip or 0))
        )
        for other in (other for key in keys for other in sales[key]):
            if _is_slip(each, other) and other not in paid:
                found.append(Duplicate(each, other, "its card slip"))
                paid.add(other)
                break
            if _is_same_sale(receipt, other.receipt):
                found.append(Duplicate(each, other, "the same sale"))
                break
        else:
            sales[keys[0]].append(each)
    return found


def with_tip(duplicate: Duplicate) -> Receipt:
    """The bill, with the tip that only its card slip shows."""
    bill, slip = duplicate.of.receipt, duplicate.expense.receipt
    is_tipped = duplicate.reason == "its card slip" and slip.total != bill.total
    return (
        replace(bill, tip=(bill.tip or Decimal()) + (slip.tip or 0) or None, total=slip.total)
        if is_tipped
        else bill
    )


def _is_same_sale(one: Receipt, other: Receipt) -> bool:
    if one.total != other.total or not _agree(one, other):
        return False
    numbers = [re.sub(r"\W", "", each.number).lstrip("0") for each in (one, other) if each.number]
    if _minutes_apart(one, other) or len(set(numbers)) == 2:
        return False
    if one.time and other.time and len(one.time) == len(other.time) and one.time != other.time:
        return False
    prices = [sorted(item.total for item in each.items) for each in (one, other) if each.items]
    is_told = len(numbers) == 2 or bool(one.time and other.time)
    is_named = bool(one.store and other.store and one.date)
    return is_told or (is_named and prices[:1] == prices[-1:])


def _is_slip(slip: Expense, bill: Expense) -> bool:
    own, other = slip.receipt, bill.receipt
    is_by_card = (
        bool(own.card or own.tip or own.payment not in (None, "cash")) and other.payment != "cash"
    )
    is_bare = bill.has_items and not slip.has_items and own.date is not None
    is_one_card = not (own.card and other.card and own.card != other.card)
    return (
        is_by_card
        and is_bare
        and is_one_card
        and _agree(own, other)
        and _minutes_apart(own, other) <= _TO_PAY
    )


def _agree(one: Receipt, other: Receipt) -> bool:
    """Whether nothing says that they are of two stores, or in two currencies."""
    if one.currency and other.currency and one.currency != other.currency:
        return False
    if any(
        getattr(one, name) and getattr(one, name) == getattr(other, name)
        for name in ("tax_id", "phone")
    ):
        return True
    if not (one.store and other.store):
        return True
    return fuzz.partial_ratio(store_key(one.store), store_key(other.store)) >= 85


def _minutes_apart(one: Receipt, other: Receipt) -> int:
    """0 unless both have a time."""
    clocks = [re.match(r"(\d\d?):(\d\d)", each.time or "") for each in (one, other)]
    minutes = [60 * int(clock[1]) + int(clock[2]) for clock in clocks if clock]
    return max(minutes) - min(minutes) if minutes else 0
