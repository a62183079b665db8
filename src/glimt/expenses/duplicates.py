"""Which receipts are one purchase: a copy, a second photo, or a bill and its card slip."""

import re
from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import product
from typing import Literal

from rapidfuzz import fuzz

from glimt.expenses.expense import Expense, Trust
from glimt.expenses.stores import store_key
from glimt.receipt.record import Receipt
from glimt.receipt.sums import add

#: Minutes between a bill and its card slip: if the bill shows that it was paid, and if not.
_PAID, _UNPAID = 10, 60
_NEAREST = 24  # receipts compared under one key, so that a pile of like ones takes linear time
_ALIKE = str.maketrans("OILSB", "01158")
#: What the receipt that is counted may take from its duplicate, if it lacks it.
_LENT = ("store", "currency", "category", "tax", "payment", "card")


@dataclass(frozen=True)
class Duplicate:
    expense: Expense
    of: Expense
    reason: Literal["the same file", "the same sale", "its card slip"]


def find_duplicates(expenses: Sequence[Expense]) -> list[Duplicate]:
    """Those that are not to be counted. Of equally good ones, the first is."""
    found: list[Duplicate] = []
    left = sorted(expenses, key=_rank)
    for find in (_same_files, _same_sales, _slips, _misdated):
        found += find(left)
        gone = {each.expense for each in found}
        left = [each for each in left if each not in gone]
    return found


def find_lookalikes(expenses: Iterable[Expense]) -> Iterator[tuple[Expense, Expense]]:
    """Each with an earlier one of its minute, and of its total or its store.

    They may be two purchases, or one of which a photo was misread.
    """
    firsts: dict[Hashable, Expense] = {}
    for each in expenses:
        own = each.receipt
        if own.total and (moment := _moment(own)):
            keys = [own.total, *([(store_key(own.store), own.total > 0)] if own.store else [])]
            others = [firsts.setdefault((moment, key), each) for key in keys]
            like = (other for other in others if other is not each and not _is_split(each, other))
            if first := next(like, None):
                yield each, first


def completed(kept: Expense, duplicate: Duplicate) -> Expense:
    """With what only its duplicate shows, such as the tip. What a person emptied stays empty."""
    own, other = kept.receipt, duplicate.expense.receipt
    if kept.trust < Trust.TABLE or duplicate.reason == "its card slip":
        lent = {name: getattr(other, name) for name in _LENT if getattr(own, name) is None}
        review = (name for name in own.review if lent.get(name) is None or name in other.review)
        own = replace(own, **lent, review=tuple(review))
    if duplicate.reason == "its card slip" and other.total != own.total:
        own = replace(own, tip=add([own.tip, other.tip]), total=other.total)
    if kept.has_items and not own.items:  # a table has only their number
        own = replace(own, items=other.items)
    return replace(kept, receipt=own, picture=kept.picture or duplicate.expense.picture)


class _Index:
    """The last few receipts under each key."""

    def __init__(self) -> None:
        self._lists: defaultdict[Hashable, deque[Expense]] = defaultdict(
            lambda: deque(maxlen=_NEAREST)
        )

    def add(self, expense: Expense, keys: Iterable[Hashable]) -> None:
        for key in keys:
            self._lists[key].append(expense)

    def under(self, keys: Iterable[Hashable]) -> list[Expense]:
        return list(dict.fromkeys(each for key in keys for each in self._lists.get(key, ())))


def _rank(each: Expense) -> tuple[int, ...]:
    receipt = each.receipt
    is_idle = each.trust < Trust.TABLE and receipt.total is None
    return is_idle, -each.trust, not each.has_items, len(receipt.review)


def _same_files(expenses: Sequence[Expense]) -> Iterator[Duplicate]:
    index = _Index()
    for each in expenses:
        keys = [key for key in (each.content, each.picture) if key]
        same = [other for other in index.under(keys) if _is_same_file(each, other)]
        if first := next((other for other in same if not _is_split(each, other)), None):
            yield Duplicate(each, first, "the same file")
        else:
            index.add(each, keys)


def _is_same_file(one: Expense, other: Expense) -> bool:
    """A row without a fingerprint has only its name, which may have passed to another picture."""
    if one.content and other.content:
        return one.content == other.content
    own, others = one.receipt, other.receipt
    pairs = (own.date, others.date), (_minute(own), _minute(others)), (own.total, others.total)
    agree = [None if None in pair else pair[0] == pair[1] for pair in pairs]
    return one.source != other.source and any(agree[:2]) and agree.count(False) < 2


def _is_split(one: Expense, other: Expense) -> bool:
    """Whether a person has parted one receipt into these rows."""
    own, others = one.receipt, other.receipt
    return (
        one.trust >= Trust.TABLE
        and one.source is not None
        and (one.source, one.name, one.content) == (other.source, other.name, other.content)
        and (own.total, own.category) != (others.total, others.category)
    )


def _same_sales(expenses: Sequence[Expense]) -> Iterator[Duplicate]:
    index = _Index()
    for each in sorted(expenses, key=lambda each: each.receipt.date is None):
        own = each.receipt
        if own.total is None:
            continue
        marks = [mark for mark in (_number(own), _minute(own)) if mark is not None]
        undated = [(own.total, mark) for mark in marks]
        dated = [(own.total, own.date, mark) for mark in (*marks, None) if own.date]
        same = (
            other
            for other in index.under(dated or undated)
            if _is_same_sale(own, other.receipt) and not _is_split(each, other)
        )
        if first := next(same, None):
            yield Duplicate(each, first, "the same sale")
        else:
            index.add(each, [*dated, *undated])


def _is_same_sale(one: Receipt, other: Receipt) -> bool:
    """Of two with one total, and with no two dates."""
    times = sorted(filter(None, (one.time, other.time)))
    if (times and not times[-1].startswith(times[0])) or _differ(one, other):
        return False
    numbers = sorted(filter(None, map(_number, (one, other))), key=len)
    if numbers and numbers[0] != numbers[-1]:
        return False
    clues = (len(times) == 2) + (len(numbers) == 2)
    is_one_store = _is_one_store(one, other)
    if not (one.date and other.date):
        return bool(is_one_store)
    if clues:
        return clues == 2 or is_one_store is not False
    prices = [sorted(item.total for item in each.items) for each in (one, other) if each.items]
    return bool(is_one_store) and prices[:1] == prices[-1:]


def _slips(expenses: Sequence[Expense]) -> Iterator[Duplicate]:
    """Each slip goes with the nearest bill, and each bill has one."""
    bills, taken, pairs = _Index(), set[Expense](), []
    dated = [each for each in expenses if each.receipt.date and each.receipt.total]
    for bill in (each for each in dated if each.has_items or each.receipt.tax):
        own = bill.receipt
        bills.add(bill, product([own.total], _spans(own, [0]), _stores(own)))
    for slip in (each for each in dated if not each.has_items and each.receipt.payment != "cash"):
        own = slip.receipt
        near = bills.under(product(_totals(own), _spans(own, [-1, 0, 1]), _stores(own)))
        pairs += [(gap, slip, bill) for bill in near if (gap := _wait(slip, bill)) is not None]
    for _, slip, bill in sorted(pairs, key=lambda pair: pair[0]):
        if taken.isdisjoint((slip, bill)):
            taken |= {slip, bill}
            yield Duplicate(slip, bill, "its card slip")


def _spans(receipt: Receipt, steps: Sequence[int]) -> list[Hashable]:
    """Its day, and the spans of time that are so many steps from its own."""
    moment = _moment(receipt)
    return [receipt.date, *(moment // _UNPAID + step for step in steps if moment)]


def _stores(receipt: Receipt) -> tuple[str, None]:
    """Its own, and any."""
    return store_key(receipt.store or ""), None


def _wait(slip: Expense, bill: Expense) -> int | None:
    """The minutes between them, if that can be the slip of this bill."""
    own, other = slip.receipt, bill.receipt
    is_by_card = bool(own.card or own.tip or own.payment)
    is_barer = bill.has_items or (is_by_card and not own.tax)
    if not is_barer or other.payment == "cash" or _differ(own, other):
        return None
    paid, billed, is_one_store = _moment(own), _moment(other), _is_one_store(own, other)
    if not (paid and billed):
        return _UNPAID if is_by_card and is_one_store else None
    is_open = bill.has_items and not (other.card or other.payment)
    if (gap := abs(paid - billed)) > (_UNPAID if is_open and is_by_card else _PAID):
        return None
    if is_one_store is None:
        return gap if is_by_card else None
    # A slip may name the company behind the store.
    return gap if is_one_store or (own.card and own.card == other.card) else None


def _misdated(expenses: Sequence[Expense]) -> Iterator[Duplicate]:
    """A slip seldom shows its country, so its 03/04 may have been read unlike its bill's."""
    turned = {}
    for each in expenses:
        day = each.receipt.date
        if day and day.day <= 12 and each.receipt.time and "date" in each.receipt.review:
            other = day.replace(month=day.day, day=day.month)
            turned[replace(each, receipt=replace(each.receipt, date=other))] = each
    totals = {total for each in turned for total in _totals(each.receipt)}
    sure = [each for each in expenses if "date" not in each.receipt.review and each.receipt.time]
    left = [*(each for each in sure if totals.intersection(_totals(each.receipt))), *turned]
    gone = set[Expense]()
    for find in (_same_sales, _slips):
        for pair in find([each for each in left if each not in gone]):
            if (pair.expense in turned) != (pair.of in turned):
                gone.add(pair.expense)
                again, kept = (turned.get(each, each) for each in (pair.expense, pair.of))
                yield Duplicate(again, kept, pair.reason)


def _totals(receipt: Receipt) -> list[Decimal]:
    """With its tip, and without."""
    total = add([receipt.total])
    return [total, total - receipt.tip] if receipt.tip else [total]


def _differ(one: Receipt, other: Receipt) -> bool:
    """Whether they are in two currencies, or were paid with two cards."""
    pairs = (one.currency, other.currency), (one.card, other.card)
    return any(own and others and own != others for own, others in pairs)


def _is_one_store(one: Receipt, other: Receipt) -> bool | None:
    """None if nothing says."""
    if (one.tax_id and one.tax_id == other.tax_id) or (one.phone and one.phone == other.phone):
        return True
    if not (one.store and other.store):
        return None
    keys = store_key(one.store), store_key(other.store)
    numbers = [own for key in keys if (own := re.findall(r"\d+", key))]
    return numbers[:1] == numbers[-1:] and fuzz.partial_ratio(*keys) >= 85


def _number(receipt: Receipt) -> str | None:
    plain = re.sub(r"\W", "", receipt.number.upper()) if receipt.number else ""
    return plain.translate(_ALIKE).lstrip("0") or None


def _minute(receipt: Receipt) -> int | None:
    clock = re.match(r"(\d\d?):(\d\d)", receipt.time or "")
    return 60 * int(clock[1]) + int(clock[2]) if clock else None


def _moment(receipt: Receipt) -> int | None:
    minute = _minute(receipt)
    return None if minute is None or not receipt.date else 1440 * receipt.date.toordinal() + minute
