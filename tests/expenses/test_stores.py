import pytest

from glimt.expenses.stores import one_spelling
from glimt.receipt.record import Receipt


def stores(names, **shared):
    return set(one_spelling(Receipt(name, **shared) for name in names).values())


@pytest.mark.parametrize(
    "names",
    [
        ["Heron Café", "HERON CAFE", "HER0N CAFE", "Heron Cafe Ltd.", "The Heron Cafe"],
        ["Trader Joe's", "TRADER JOES #552", "Trader Joe’s Store 12", "TRADER JOE S"],
        ["WAL-MART", "Walmart", "WALMART 1234", "Wal*Mart Inc."],
        ["REWE", "Rewe GmbH", "REWE GmbH & Co. KG", "REWE Filiale 12"],
        ["Marks & Spencer", "MARKS AND SPENCER", "Marks & Spencer plc"],
        ["WHOLE FOODS MARKET", "WHOLE FOODS MA RKET", "WHOLE FOODS MARKT"],
        ["C W KHOO HARDWARE SDN BHD", "C.W. Khoo Hardware Sdn. Bhd."],
        ["행복분식", "(주)행복분식", "행복분식 강남점", "행복 분식"],
        ["스타벅스 강남점", "스타벅스 역삼점"],
        ["ＬＡＷＳＯＮ", "Lawson"],
    ],
    ids=lambda names: names[0],
)
def test_spellings_are_one_store(names):
    assert len(stores(names)) == 1
    assert stores(names) == stores(names[::-1])


@pytest.mark.parametrize(
    "names",
    [
        ["Cafe 101", "Cafe 202", "Cafe"],
        ["Store 1", "Store 2", "Store 12"],
        ["Warehouse 1", "Warehouse 10"],
        ["Parking Lot", "Parking Lot A", "Parking Lot B"],
        ["Restaurant Li", "Restaurant Lin"],
        ["Golden Horse", "Golden House"],
        ["Shell", "Shelly"],
        ["???", "!!!"],
    ],
    ids=lambda names: names[0],
)
def test_like_names_stay_apart(names):
    assert stores(names) == set(names)


def test_a_shared_phone_joins_like_names_under_the_commonest():
    names = ["HERON CAFF", "HERON CAFE", "HERON CAFE", "Heron Cafe Salem", "BLUE DINER"]
    assert stores(names, phone="5035550117") == {"HERON CAFE", "BLUE DINER"}
