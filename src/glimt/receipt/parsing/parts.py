"""Divides the pages of a file among its receipts.

Each page is read alone first, or each part of a page that holds several receipts. It starts a new
receipt if it shows another sale than the pages before it. A bill's later pages, a slip's back, a
copy and a card slip all stay with their receipt.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property

from rapidfuzz import fuzz

from glimt.ocr.lines import Line
from glimt.receipt import sums
from glimt.receipt.locales import words
from glimt.receipt.parsing.layout import HEAD, Row, arrange
from glimt.receipt.parsing.parser import Parser
from glimt.receipt.parsing.sheets import cuts
from glimt.receipt.record import Receipt

_SURE = 0.9  # a confidence
_LATER_PAGE = re.compile(
    r"(?im)\b(?:page|seite|pagina|página|sida|side|strona|blatt)\W{0,2}(?!0*1\b)\d\d?"
    r"(?: ?(?:/|of|von|de|di|van|av|sur|z) ?\d\d?\b|$)|\(continued\)|^continued$"
)
_NUMBER = re.compile(
    r"(?i)\b(?:invoice|receipt|bill|folio|order|rechnung|beleg|facture|factura|fattura|factuur)s?"
    r"(?:\W{0,3}(?:no|nr|number|nummer|n°|id)\b|\W{0,2}#)\W{0,4}([a-z/-]{0,8}\d[\w/-]*)"
)


@dataclass(frozen=True)
class _Page:
    number: int
    rows: list[Row]
    alone: Receipt

    @cached_property
    def sale_number(self) -> str | None:
        found = _NUMBER.search(self.alone.text)
        return found[1].upper() if found else None

    @cached_property
    def has_head(self) -> bool:
        """Whether it opens as a receipt does, with the seller's details or with a date."""
        top = [row.text for row in self.rows[:HEAD]]
        dated = self.alone.evidence.get("date")
        early = dated and (self.alone.time or any(dated.text in text for text in top))
        return bool(self.alone.address or self.alone.phone or (early and self.alone.store))

    @cached_property
    def has_stray_total(self) -> bool:
        """Whether its total is likely some other number, as in the adverts on a slip's back."""
        receipt = self.alone
        sure = {name for name, found in receipt.evidence.items() if found.confidence > _SURE}
        if receipt.total is None or receipt.time or "date" in sure:
            return False
        is_labelled = any(words.mentions(receipt.text, label) for label in ("total", "payable"))
        return not (is_labelled and sure & {"store", "total"})

    def prints(self, amount: Decimal) -> bool:
        """Whether these digits stand on the page as one number, however it is punctuated."""
        digits = "[.,' ]?".join(re.findall(r"\d", str(amount)))
        return bool(re.search(rf"(?<![\d.,]){digits}(?![.,]?\d)", self.alone.text))


def read_parts(pages: Sequence[Sequence[Line]], parser: Parser) -> tuple[Receipt, ...]:
    """The record of each receipt, from the lines of each page."""
    groups = _groups(pages, parser)
    return tuple(_joined(group, part, parser) for part, group in enumerate(groups, 1))


def rows_of_parts(pages: Sequence[Sequence[Line]], parser: Parser) -> list[list[Row]]:
    return [[row for page in group for row in page.rows] for group in _groups(pages, parser)]


def _groups(pages: Sequence[Sequence[Line]], parser: Parser) -> list[list[_Page]]:
    groups: list[list[_Page]] = []
    for number, lines in enumerate(pages, 1):
        first, *others = _sheets(lines, _read(lines, number, parser), parser)
        if not groups or _starts_receipt(first, groups[-1]):
            groups.append([])
        groups[-1].append(first)
        groups += [[sheet] for sheet in others]
    return groups


def _read(lines: Sequence[Line], number: int, parser: Parser) -> _Page:
    rows = arrange(lines, number)
    return _Page(number, rows, parser.parse(rows))


def _sheets(lines: Sequence[Line], page: _Page, parser: Parser) -> list[_Page]:
    """The receipts of a page, from the left and then from the top."""
    for before, after in cuts(lines):
        if not _is_whole(other := _read(after, page.number, parser)):
            continue
        one = _read(before, page.number, parser)
        is_one_sale = (
            _adds_up(page.alone) and other.alone.total == page.alone.total and not other.alone.items
        )
        is_one_sale = is_one_sale or _is_torn_apart(one, other) or _pays_for(other, one)
        if _is_whole(one) and not is_one_sale and _starts_receipt(other, [one]):
            return [*_sheets(before, one, parser), *_sheets(after, other, parser)]
    return [page]


def _is_torn_apart(one: _Page, other: _Page) -> bool:
    """Two sales of one minute differ in total or number, and each has its seller and its goods."""
    first, second = one.alone, other.alone
    if not (first.date and first.date == second.date and first.time and second.time):
        return False
    are_complete = all(each.items and (each.address or each.phone) for each in (first, second))
    differ = first.total != second.total or len({one.sale_number, other.sale_number} - {None}) > 1
    return abs(_minutes(first.time) - _minutes(second.time)) <= 1 and not (are_complete and differ)


def _pays_for(slip: _Page, bill: _Page) -> bool:
    """Whether it shows the bill's sum at the bill's minute, and none of its goods.

    Read alone, a slip may take its amount's label for an item, or the day for the month. A fiscal
    signature's hour is that of UTC.
    """
    paid, sale = slip.alone, bill.alone
    if not (paid.total and paid.time and sale.time and sale.items) or len(paid.items) > 1:
        return False
    days = {frozenset((each.date.day, each.date.month)) for each in (paid, sale) if each.date}
    apart = abs(_minutes(paid.time) - _minutes(sale.time))
    is_then = len(days) < 2 and (apart <= 1 or (paid.total == sale.total and not apart % 60))
    has_goods = any(fuzz.ratio(a.name, b.name) > 70 for a in paid.items for b in sale.items)
    return is_then and not has_goods and bill.prints(paid.total)


def _is_whole(page: _Page) -> bool:
    """Unlike the box of an invoice that repeats its sum, or the slip under a bill."""
    receipt = page.alone
    has_sale = receipt.date or (_adds_up(receipt) and (receipt.address or receipt.phone))
    sure = {name for name, found in receipt.evidence.items() if found.confidence > 0.5}
    has_seller = "store" in sure or (receipt.store and (receipt.address or receipt.phone))
    return "total" in sure and bool(has_sale and (has_seller or receipt.items))


def _starts_receipt(page: _Page, before: Sequence[_Page]) -> bool:
    first = next((each for each in before if each.has_head), None)
    if first and page.sale_number and first.sale_number:
        return page.sale_number != first.sale_number
    if any(words.mentions(row.text, "carried") for row in before[-1].rows[-8:]):
        return False
    ended = next((each for each in reversed(before) if each.alone.total is not None), None)
    if ended and (_is_card_slip(page, bill=ended) or _is_card_slip(ended, bill=page)):
        return False
    receipt = page.alone
    if page.has_stray_total:
        return False
    timed = next((each.alone for each in before if each.alone.date and each.alone.time), None)
    if timed and receipt.date and receipt.time:
        if receipt.date != timed.date:
            return True
        # A receipt's foot prints its time again, or that of the payment.
        if abs(_minutes(receipt.time) - _minutes(str(timed.time))) <= 1 and not _adds_up(receipt):
            return False
    if first and page.has_head and _is_another_sale(receipt, first.alone):
        return True
    if not ended or receipt.total is None or _LATER_PAGE.search(receipt.text):
        return False
    if _builds_on(page, ended) or ended.prints(receipt.total):
        return False
    days = {receipt.date, (first or ended).alone.date}
    is_another_day = len(days - {None}) == 2
    is_headed = page.has_head and (receipt.items or receipt.date)
    return is_another_day or _adds_up(receipt) or bool(is_headed)


def _is_another_sale(one: Receipt, other: Receipt) -> bool:
    """Whether two heads differ.

    Dates alone may be those of a hotel's nights, and one sale prints several times of day.
    """
    both_whole = all(each.total is not None and _adds_up(each) for each in (one, other))
    new_day = bool(one.date and other.date and one.date != other.date)
    new_time = bool(one.time and other.time and one.time[:5] != other.time[:5])
    if both_whole and (new_day or new_time):
        return True
    is_sale = one.items or (one.total is not None and one.date)
    if not (one.store and is_sale) or fuzz.partial_ratio(one.store, other.text) > 80:
        return False
    new_phone = bool(one.phone and other.phone and one.phone[-6:] != other.phone[-6:])
    is_second_slip = other.total is not None and not one.items
    return bool(one.address or one.phone) and (new_day or new_phone or both_whole or is_second_slip)


def _is_card_slip(page: _Page, bill: _Page) -> bool:
    """Whether a page only shows a bill being paid, on the same day."""
    slip, total = page.alone, bill.alone.total
    if total is None or slip.total is None or slip.items or not bill.alone.items:
        return False
    return slip.date == bill.alone.date and page.prints(total)


def _builds_on(page: _Page, earlier: _Page) -> bool:
    """Whether the earlier page's total is only a part of this page's sums."""
    carried, receipt = earlier.alone.total, page.alone
    own = sum(item.total for item in receipt.items)
    ends = (receipt.total, receipt.subtotal, receipt.total and receipt.total - (receipt.tax or 0))
    if carried is None:
        return False
    return (own > 0 and own + carried in ends) or (page.prints(carried) and not page.has_head)


def _minutes(time: str) -> int:
    return int(time[:2]) * 60 + int(time[3:5])


def _adds_up(receipt: Receipt) -> bool:
    return bool(receipt.items) and not sums.check(receipt)


def _joined(pages: Sequence[_Page], part: int, parser: Parser) -> Receipt:
    """Copies, pages after a whole receipt, and one charge's details add to its text alone."""
    counted: list[_Page] = []
    summed = (page for page in pages if page.alone.total is not None and not page.has_stray_total)
    end = max((page.number for page in summed), default=0)
    for page in pages:
        whole = [each.alone for each in counted if each.alone.total and _adds_up(each.alone)]
        is_after = page.number > end and any(each.date for each in whole)
        is_after |= any(page.alone.total in _charges(each) for each in whole if each.date)
        if not is_after and not any(_is_copy(page.alone, each) for each in whole):
            counted.append(page)
    receipt = counted[0].alone
    if len(counted) > 1:
        receipt = parser.parse([row for page in counted for row in page.rows])
    text = "\n".join(page.alone.text for page in pages if page.rows)
    return replace(receipt, text=text, part=part, pages=tuple(page.number for page in pages))


def _charges(receipt: Receipt) -> list[Decimal]:
    return [*(item.total for item in receipt.items), *filter(None, [receipt.service])]


def _is_copy(page: Receipt, earlier: Receipt) -> bool:
    return page.total == earlier.total and len(page.items) == len(earlier.items)
