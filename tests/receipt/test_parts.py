"""Several receipts in a file are several records, and one receipt of several pages is one."""

import pytest
import till
from formulas import encoded

from glimt import InputError, ReceiptReader

CAFE = till.CAFE
DINER = "BLUE DINER|9 Oak Avenue|Dallas, TX 75201|03/20/2025 13:05|Burger  40.00|Total  40.00"
BACK = "Returns within 30 days|Save 5.00|on a purchase of 25.00|Valid until 12/31/2025"
SLIP = "HERON CAFE|03/04/2025 9:55 AM|VISA ****1234|Amount  12.69|Tip  2.00|Total  14.69"
HEAD = "HOTEL MAR|5 High Street|Leeds LS1 4DY|Date 14/03/2025"
FILES = {
    "two stores": ([CAFE, DINER], {(1,): "12.69", (2,): "40.00"}),
    "one store on two days": (
        [CAFE, CAFE.replace("03/04", "03/05")],
        {(1,): "12.69", (2,): "12.69"},
    ),
    "twice in a day": ([CAFE, CAFE.replace("9:41", "11:02")], {(1,): "12.69", (2,): "12.69"}),
    "no times": (
        [f"{HEAD}|Tea  4.00|Total  4.00", f"{HEAD}|Cake  6.00|Total  6.00"],
        {(1,): "4.00", (2,): "6.00"},
    ),
    "no dates": (
        ["HERON|Tea  4.00|Total  4.00", "EGRET|Cake  6.00|Total  6.00"],
        {(1,): "4.00", (2,): "6.00"},
    ),
    "two slips without items": (
        [f"{HEAD} {time}|Total  {total}" for time, total in (("09:10", "4.00"), ("15:30", "6.00"))],
        {(1,): "4.00", (2,): "6.00"},
    ),
    "two numbers": (
        [f"{HEAD}|Invoice No. {n}|Tea  4.00|Total  4.00" for n in ("A-17", "A-18")],
        {(1,): "4.00", (2,): "4.00"},
    ),
    "a torn one first": ([DINER.replace("|Total  40.00", ""), CAFE], {(1,): None, (2,): "12.69"}),
    "a torn one last": ([CAFE, DINER.replace("|Total  40.00", "")], {(1,): "12.69", (2,): None}),
    "numbered by the program that joined them": (
        [f"{CAFE}Page 1 of 2", f"{DINER}|Page 2 of 2"],
        {(1,): "12.69", (2,): "40.00"},
    ),
    "fronts and backs": ([CAFE, BACK, DINER, ""], {(1, 2): "12.69", (3, 4): "40.00"}),
    "a cover": (["Expenses for March", CAFE], {(1, 2): "12.69"}),
    "a copy": ([CAFE, f"{CAFE}COPY"], {(1, 2): "12.69"}),
    "its card slip": ([CAFE, SLIP, DINER], {(1, 2): "14.69", (3,): "40.00"}),
    "a bill that runs on": (
        [f"{HEAD}|Room  90.00", "Dinner  30.00|Total  120.00", DINER],
        {(1, 2): "120.00", (3,): "40.00"},
    ),
    "with its head again": (
        [f"{HEAD}|Room  90.00|Total  90.00", f"{HEAD}|Dinner  30.00|Total  120.00"],
        {(1, 2): "120.00"},
    ),
    "with its sum carried": (
        [f"{HEAD}|Room  90.00|Übertrag  90.00", f"{HEAD}|Übertrag  90.00|Bar  5.00|Total  95.00"],
        {(1, 2): "95.00"},
    ),
    "with a date on each row": (
        [f"{HEAD}|11/03/2025 Room  90.00", "12/03/2025 Room  90.00|Total  180.00"],
        {(1, 2): "180.00"},
    ),
    "with its details behind": (
        [
            f"{HEAD}|Room  90.00|Calls  7.00|Total due  97.00",
            f"{HEAD}|Page 2 of 2|York  3.00|Hull  4.00|Total  7.00",
        ],
        {(1, 2): "97.00"},
    ),
}


@pytest.mark.parametrize(("pages", "expected"), FILES.values(), ids=FILES)
def test_pages_go_to_their_receipts(pages, expected):
    found = till.parts([till.lines(page.replace("|", "\n")) for page in pages])
    assert {each.pages: each.to_dict()["total"] for each in found} == expected
    assert [each.part for each in found] == list(range(1, len(expected) + 1))
    assert all(e.page in each.pages for each in found for e in each.evidence.values())


@pytest.mark.parametrize(
    ("when", "row", "count"),
    [
        ("03/04/2025 9:41 AM", "Arnovnt", 1),
        ("03/04/2025 2:41 PM", "Arnovnt", 1),
        ("03/04/2025 9:58 AM", "Fruit Basket", 2),
        ("03/09/2025 9:41 AM", "Fruit Basket", 2),
    ],
)
def test_a_slip_under_its_bill_is_no_sale_even_with_a_misread_label(when, row, count):
    below = f"HERON LLC|52 Orchard Road|Salem, OR 97301|{when}|Receipt No. 39|{row}  12.69"
    below += "|Total  12.69"
    text = f"{CAFE}    Receipt No. 1007\n\n\n\n\n    " + below.replace("|", "\n    ")
    assert len(till.parts([till.lines(text)])) == count


def test_a_copy_or_a_back_adds_no_items():
    pages = [CAFE, BACK.replace("|", "\n"), CAFE]
    (found,) = till.parts([till.lines(page) for page in pages])
    assert found.items == till.record(CAFE).items
    assert "Returns within" in found.text


def test_where_one_record_is_wanted_several_are_named():
    reader, file = ReceiptReader(threads=1), till.pdf(CAFE, DINER.replace("|", "\n"))
    assert [each.store for each in reader.read_all(file)] == ["HERON CAFE", "BLUE DINER"]
    for use in (reader.read, reader.annotate, lambda file: reader.ask(file, "total")):
        with pytest.raises(InputError, match=r"2 receipts.*HERON CAFE.*page 2, BLUE DINER"):
            use(file)
    assert reader.read(file, part=2).total == 40
    assert reader.ask(file, "total", part=2).answer == "40.00"
    assert len(reader.annotate(file, reader.read(file, part=2))) == 1
    with pytest.raises(InputError, match="no part 3"):
        reader.read(file, part=3)


def test_a_tiff_of_two_receipts():
    first, second = till.picture(CAFE), till.picture(DINER.replace("|", "\n"))
    file = encoded(first, "TIFF", save_all=True, append_images=[second])
    assert [str(each.total) for each in ReceiptReader(threads=1).read_all(file)] == [
        "12.69",
        "40.00",
    ]


def test_questions_may_come_from_a_generator():
    answers = ReceiptReader().ask_many(till.record(CAFE), (word for word in ("total", "tax")))
    assert [answer.answer for answer in answers] == ["12.69", "0.94"]
