"""One purchase counts once, and like purchases each count."""

from decimal import Decimal

import pytest

from glimt.expenses import duplicates
from glimt.expenses.report import make_report

SLIP = {"items": [], "tax": None, "card": "4242", "time": "09:44"}
TIPPED = SLIP | {"tip": "2.00", "total": "14.69"}
FILE = {"fingerprint": "sha256:0123456789abcdef"}
BARE = {"store": None, "date": None, "time": None}

ONE = {
    "a copy of which little was read": (FILE | BARE, FILE | BARE),
    "a copy read with other options": (
        FILE,
        {"fingerprint": "sha256:0123456789abcdef --date-order dmy", "date": "2025-04-03"},
    ),
    "a second photo": ({}, {"store": "HER0N CAFF"}),
    "with seconds": ({}, {"time": "09:41:07"}),
    "with its top cut off": ({}, {"store": None}),
    "with no time": ({}, {"time": None}),
    "with no date": ({}, {"date": None}),
    "with its logo misread": ({"number": "A-0105"}, {"number": "A01O5", "store": "XFIW"}),
    "under another name": ({"tax_id": "DE1234"}, {"tax_id": "DE1234", "store": "Orchard Ltd"}),
    "a slip": ({"number": "17"}, SLIP | {"number": "038291"}),
    "a slip after the meal": ({}, SLIP | {"time": "10:25"}),
    "a slip whose card was not read": ({}, SLIP | {"card": None}),
    "a slip with the company's name": ({"card": "4242"}, SLIP | {"store": "ORCHARD LLC"}),
    "a slip after midnight": ({"time": "23:55"}, SLIP | {"date": "2025-03-05", "time": "00:04"}),
    "a slip read day first": ({}, SLIP | {"date": "2025-04-03", "review": ["date"]}),
    "the slip of a bill without items": ({"items": []}, SLIP),
}
TWO = {
    "another day": ({}, {"date": "2025-03-05"}),
    "the day and month swapped": ({}, {"date": "2025-04-03"}),
    "a minute later": ({}, {"time": "09:42"}),
    "seconds later": ({"time": "09:41:07"}, {"time": "09:41:50"}),
    "one number at another time": ({"number": "7"}, {"number": "7", "time": "15:00"}),
    "the next number": ({"number": "7"}, {"number": "8"}),
    "another store": ({}, {"store": "BLUE DINER"}),
    "a numbered store": ({"store": "Car Park 1"}, {"store": "Car Park 2"}),
    "another currency": ({}, {"currency": "CAD"}),
    "other goods": ({}, {"time": None, "items": [{"name": "Pie", "total": "11.75"}]}),
    "no dates and no times": ({"date": None, "time": None}, {"date": None, "time": None}),
    "two parts of one file": (
        {"fingerprint": "sha256:0123456789abcdef part 1 of 2"},
        {"fingerprint": "sha256:0123456789abcdef part 2 of 2", "time": "12:00"},
    ),
    "a bill split over two cards": (SLIP, SLIP | {"card": "1111"}),
    "two slips": (SLIP, SLIP | {"time": "09:50"}),
    "a slip hours later": ({}, SLIP | {"time": "14:00"}),
    "a slip after a bill that was paid": ({"payment": "visa"}, SLIP | {"time": "10:15"}),
    "a slip after cash": ({"payment": "cash"}, SLIP),
    "unread items half an hour later": ({}, {"items": [], "time": "10:11"}),
    "a refund": ({}, {"total": "-12.69"}),
}


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("pair", ONE.values(), ids=ONE)
def test_one_purchase_counts_once_and_is_listed(pair, step, expenses):
    report = make_report(expenses(*pair[::step]))
    (kept,), (again,) = report.counted, report.duplicates
    assert kept.receipt.total == Decimal("12.69")
    assert [n.expense for n in report.notices if not n.is_counted] == [again.expense]
    assert f"duplicate of {kept.name}" in report.notices[-1].text


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("pair", TWO.values(), ids=TWO)
def test_like_purchases_both_count(pair, step, expenses):
    assert len(make_report(expenses(*pair[::step])).counted) == 2


@pytest.mark.parametrize("other", [{"number": "8"}, {"total": "72.69"}, {"store": "XFIW"}])
def test_what_may_be_a_misread_photo_is_pointed_out(other, expenses):
    (notice,) = make_report(expenses({"number": "7"}, other)).notices
    assert notice.is_counted and "much like 0.png" in notice.text


@pytest.mark.parametrize("slip", [TIPPED, TIPPED | {"corrected": ["tip"]}])
def test_a_bill_takes_the_tip_and_the_card_of_its_slip(slip, expenses):
    (kept,) = make_report(expenses(slip, {}, slip, {})).counted
    receipt = kept.receipt
    assert (kept.image, len(receipt.items), receipt.card) == ("1.png", 2, "4242")
    assert list(map(str, (receipt.total, receipt.tip, receipt.tax))) == ["14.69", "2.00", "0.94"]


def test_each_slip_goes_with_its_nearest_bill(expenses):
    given = expenses({}, {"time": "10:10"}, SLIP | {"time": "10:12"}, SLIP)
    pairs = {(each.expense.image, each.of.image) for each in make_report(given).duplicates}
    assert pairs == {("2.png", "1.png"), ("3.png", "0.png")}


def test_the_better_reading_counts(expenses):
    (kept,) = make_report(expenses(FILE | {"total": None}, FILE | {"currency": None})).counted
    assert (kept.image, kept.receipt.currency) == ("1.png", "USD")
    report = make_report(expenses(FILE, FILE | {"total": "12.96", "corrected": ["total"]}))
    assert [each.image for each in report.counted] == ["1.png"]
    assert report.notices[0].text.endswith("the same file, but with 12.69.")


def test_a_pile_of_like_receipts_is_not_compared_pair_by_pair(expenses, monkeypatch):
    compared, differ = [], duplicates._differ
    monkeypatch.setattr(duplicates, "_differ", lambda *two: compared.append(1) or differ(*two))
    pile = [{"number": str(number), "time": None} for number in range(1, 501)]
    assert len(make_report(expenses(*pile, pile[0])).counted) == 500
    assert len(compared) < 50 * 500
