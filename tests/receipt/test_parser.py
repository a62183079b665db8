"""Layouts that tills print, each made up, read by a faultless recogniser."""

import datetime
import math
from dataclasses import replace
from decimal import Decimal

import pytest
from till import BUNSIK, CAFE, lines, parse, record


def values(text, *names):
    found = record(text).to_dict()
    return tuple(found[name] for name in names)


def items(text):
    return [tuple(item.values()) for item in record(text).to_dict()["items"]]


def test_a_plain_receipt():
    found = record(CAFE)
    assert (found.store, found.phone) == ("HERON CAFE", "5035550117")
    assert found.address == "52 Orchard Road Salem, OR 97301"
    assert (found.date, found.time, found.currency) == (datetime.date(2025, 3, 4), "09:41", "USD")
    assert (found.subtotal, found.tax, found.total) == tuple(
        map(Decimal, ("11.75", ".94", "12.69"))
    )
    assert items(CAFE) == [("Flat White", "2", None, "8.00"), ("Almond Scone", "1", None, "3.75")]
    assert found.warnings == ()


def test_a_korean_receipt():
    assert values(BUNSIK, "store", "address", "phone", "date", "currency", "tax", "total") == (
        *("행복분식 강남점", "서울 강남구 테헤란로 12", "025550123", "2025-03-04"),
        *("KRW", "1000", "11000"),
    )
    assert items(BUNSIK) == [("김밥", "2", "3500", "7000"), ("라면", "1", "4000", "4000")]


def test_every_value_has_its_box_text_and_confidence():
    found = record(CAFE)
    present = {name for name, value in found.to_dict().items() if isinstance(value, str)} - {"text"}
    assert found.evidence.keys() == present | {"items.0", "items.1"}
    total = found.evidence["total"]
    assert (total.text, total.box) == ("12.69", (228, 286, 288, 314))
    assert total.confidence > 0.9


@pytest.mark.parametrize("row", range(10))
def test_a_missing_row_empties_no_other_field(row):
    rows = CAFE.strip("\n").splitlines()
    lost = [{"store"}, {"address"}, {"address"}, {"phone"}, {"date", "time"}][row : row + 1]
    lost += [{"subtotal"}, {"tax", "taxes"}, {"total", "currency"}][
        max(0, row - 7) : max(0, row - 6)
    ]
    whole, rest = record(CAFE).to_dict(), record("\n".join(rows[:row] + rows[row + 1 :])).to_dict()
    changed = {name for name, value in whole.items() if value != rest[name]}
    assert changed - {"items", "text", "evidence", "warnings", "review", "category"} <= set().union(
        *lost
    )


TOTALS = {
    "cash is not the total": ("Total  12.00\nCash  20.00\nChange  8.00", "12.00", None),
    "a count is not the total": ("Total Qty  3.00\nTotal  12.00\nTotal Items  3", "12.00", None),
    "savings are not the total": ("Total  12.00\nTotal Savings  14.50", "12.00", None),
    "rounding": (
        "Total  12.00\nGST  0.72\nTotal  12.72\nRounding  -0.02\nTotal  12.70",
        "12.70",
        "0.72",
    ),
    "tax table": (
        "Total  12.00\nGST Summary  Amount  Tax\nSR 6%  11.32  0.68\nTotal  11.32  0.68",
        *("12.00", "0.68"),
    ),
    "two rates": (
        "Total  12.00\nRate  Net  VAT\n20%  5.00  1.00\n5%  5.71  0.29",
        *("12.00", "1.29"),
    ),
    "gross in the table": (
        "Summe EUR  12,00\nMwSt  Netto  Steuer  Brutto\nA 19%  10,08  1,92  12,00",
        *("12.00", "1.92"),
    ),
    "two taxes": (
        "Subtotal  12.00\nState Tax  0.72\nCity Tax  0.24\nTotal  12.96",
        "12.96",
        "0.96",
    ),
    "numbered taxes": ("Subtotal  12.00\nTax 1  0.60\nTax 2  0.60\nTotal  13.20", "13.20", "1.20"),
    "their sum": (
        "Subtotal  12.00\nGST  0.60\nPST  0.84\nTotal Tax  1.44\nTotal  13.44",
        "13.44",
        "1.44",
    ),
    "a base before the tax": (
        "Subtotal  12.00\nTax 8.25% on 12.00  0.99\nTotal  12.99",
        "12.99",
        "0.99",
    ),
    "a rate without its sign": (
        "Subtotal  12.00\nTAX 1  7.000 %  0.84\nTOTAL  12.84",
        "12.84",
        "0.84",
    ),
    "tip": ("Subtotal  12.00\nTax  1.00\nTotal  13.00\nTip  2.50\nTotal  15.50", "15.50", "1.00"),
    "suggested tips": (
        "Subtotal  12.00\nTax  1.00\nTotal  13.00\n"
        "15% Tip 1.95  Total 14.95\n20% Tip 2.60  Total 15.60",
        *("13.00", "1.00"),
    ),
    "nothing left to pay": ("Total  12.00\nVisa  12.00\nBalance Due  0.00", "12.00", None),
    "a discount after the sum": ("Total  12.00\nDiscount  2.00\nNet Total  10.00", "10.00", None),
    "a gift card": ("Total  12.00\nGift Card  5.00\nBalance Due  7.00\nVisa  7.00", "12.00", None),
    "cash back": (
        "Total  12.00\nDebit  32.00\nCash Back  20.00\nTotal Debit  32.00",
        "12.00",
        None,
    ),
    "bal": ("Tax  0.60\n**** BAL  12.60\nVisa  12.60\nChange  0.00", "12.60", "0.60"),
    "an order type for a label": (
        "Subtotal  12.00\nTax  1.00\nEat In  13.00\nCash  20.00\nChange  7.00",
        "13.00",
        "1.00",
    ),
    "a lost label": ("            12.00", "12.00", None),
    "a rounded sum called rounding": (
        "Total incl. GST  12.02\nRounding Adj  .02\nRounding  12.00",
        "12.00",
        None,
    ),
    "service in the tax table": (
        "Service Charge  1.20\nTotal  13.99\nTax Summary  Amount  Tax\n"
        "Service Charge  12.00  1.20\nGST 6%  13.20  0.79",
        "13.99",
        "0.79",
    ),
    "only the payment": ("Subtotal  12.00\nTax  1.00\nMastercard  13.00", "13.00", "1.00"),
    "only cash and change": ("Cash  20.00\nChange  8.00", "12.00", None),
    "a misread label": ("SUBT0TAL  12.00\nTAX  1.00\nTOIAL  13.00", "13.00", "1.00"),
    "spaced letters": ("T O T A L  12.00", "12.00", None),
    "a lost point": ("Subtotal  12.00\nTax  1.00\nTotal  1300\nVisa  13.00", "13.00", "1.00"),
    "the amount on the next row": ("TOTAL\n            12.00", "12.00", None),
    "dot leaders": ("Tax..........1.00\nTotal.......13.00", "13.00", "1.00"),
    "included tax": ("Total incl. VAT  12.00\nVAT included  2.00", "12.00", "2.00"),
    "total includes": ("Total  12.00\nTotal includes GST of  1.09", "12.00", "1.09"),
    "french": ("Total HT  10,00\nTVA 20%  2,00\nTotal TTC  12,00", "12.00", "2.00"),
    "balance to pay": ("Sub-total  12.00\nMultibuy  -2.00\nBalance to pay  10.00", "10.00", None),
    "a whole amount": ("Total  $12\nCash  $20", "12.00", None),
    "a minus before a tax code": ("Coupon  2.00-A\nTax  1.00\nTotal  11.00", "11.00", "1.00"),
    "a misread total": ("Subtotal  12.00\nTax  1.00\nTotal  18.00\nVisa  13.00", "13.00", "1.00"),
}


@pytest.mark.parametrize(("foot", "total", "tax"), TOTALS.values(), ids=TOTALS)
def test_totals(foot, total, tax):
    text = f"HERON CAFE\nSoup  7.00\nCake  5.00\n{foot}"
    assert values(text, "total", "tax") == (total, tax)
    assert [item[0] for item in items(text)] == ["Soup", "Cake"]


KOREAN_TOTALS = {
    "spaced": ("합      계  11,000\n부  가  세  1,000", "11000", "1000"),
    "discount": ("합계  11,000\n할인  -2,200\n결제금액  8,800\n부가세  800", "8800", "800"),
    "cash": ("합계  11,000\n받은금액  20,000\n거스름돈  9,000", "11000", None),
    "misread": ("과세물품가맥  10,000\n부 세  1,000\n맙 계  11,000", "11000", "1000"),
    "points": ("합계  11,000원\n적립포인트  110\n총 적립금액  52,000", "11000", None),
    "two to a row": (
        "과세금액  10,000  부가세액  1,000\n면세금액  0  청구액  11,000",
        "11000",
        "1000",
    ),
    "a card slip": (
        "판매금액  10,000원\n부가세  1,000원\n봉사료  0원\n합계  11,000원",
        "11000",
        "1000",
    ),
    "tax in the label": ("합계(부가세포함)  11,000\n(부가세  1,000)", "11000", "1000"),
    "a count on the row": ("합계수량/금액  3  11,000\n부가세  1,000", "11000", "1000"),
    "total purchase": ("총 구 매 액  3  11,000\n신용카드  11,000", "11000", None),
    "delivery": ("주문금액  11,000\n배달팁  3,000\n총 결제금액  14,000", "14000", None),
    "partly by points": ("합계  11,000\n포인트사용  1,000\n카드결제  10,000", "11000", None),
}


@pytest.mark.parametrize(("foot", "total", "tax"), KOREAN_TOTALS.values(), ids=KOREAN_TOTALS)
def test_korean_totals(foot, total, tax):
    text = f"행복분식\n김밥  2  7,000\n라면  1  4,000\n{foot}"
    assert values(text, "total", "tax") == (total, tax)
    assert [item[0] for item in items(text)] == ["김밥", "라면"]


def test_thousands_and_refunds():
    assert values("Sofa  1.299,00\nSumme  1.299,00", "total") == ("1299.00",)
    assert values("Sofa  1,299.00\nTotal  $1,299.00", "total") == ("1299.00",)
    assert values("Canapé  1 299,00\nTotal  1 299,00", "total") == ("1299.00",)
    assert values("Nasi Goreng  25.000\nTotal  Rp 25.000", "total") == ("25000",)
    assert values("Lamp  -12.00\nTotal  -12.00\nVisa  -12.00", "total") == ("-12.00",)


def test_a_tickets_only_price_is_its_total():
    ticket = "HERON FERRIES\n03/14/2025 9:41 AM\nClass: 2  Fare: $3.40\nGate 14"
    assert values(ticket, "total") == ("3.40",)
    assert record("HERON CAFE\n03/14/2025\nSoup  $7.00\nCake  5.00").total is None


def test_a_cut_off_receipt_has_no_total():
    found = record("HERON CAFE\nSoup  7.00\nCake  5.00\nSubtotal  12.00\nTax  1.00")
    assert (found.total, found.subtotal, len(found.items)) == (None, Decimal(12), 2)
    assert record("HERON CAFE\nSoup  7.00\nCake  5.00").warnings == ("No total was found.",)


def test_sums_that_fail_are_reported_and_nothing_is_lost():
    found = record("Soup  7.00\nCake  9.00\nSubtotal  12.00\nTax  1.00\nTotal  14.00\nVisa  14.00")
    assert (found.total, len(found.items)) == (14, 2)
    assert found.warnings == (
        "The items add up to 16.00, which matches no sum on the receipt.",
        "The subtotal, tax and other charges do not add up to the total.",
    )


def test_a_faint_value_is_left_out():
    found = parse([lines("Total  12.00", probability=0.7)])
    assert found.total is None
    assert 'The total was left out as unsure; it may be "12.00".' in found.warnings


ITEMS = {
    "name, then figures": (
        """
        Item        Qty  Price  Amount
        BROWN RICE 5KG
        9551234567890  2  6.00   12.00 SR
        SOY SAUCE
        9551234567891  1  3.00    3.00 SR
        """,
        [("BROWN RICE 5KG", "2", "6.00", "12.00"), ("SOY SAUCE", "1", "3.00", "3.00")],
    ),
    "figures, then name": (
        """
        Item        Qty  Price  Amount
        1015          2   6.00   12.00
        BROWN RICE
        1016          1   3.00    3.00
        SOY SAUCE
        """,
        [("BROWN RICE", "2", "6.00", "12.00"), ("SOY SAUCE", "1", "3.00", "3.00")],
    ),
    "a wrapped name": (
        """
        Tomato and Basil      12.00
        Soup
        Tea                    3.00
        """,
        [("Tomato and Basil Soup", None, None, "12.00"), ("Tea", None, None, "3.00")],
    ),
    "a name that wraps before its amount": (
        """
        1 Tea                  3.00
        1 Tomato and Basil
          Soup                12.00
        """,
        [("Tea", "1", None, "3.00"), ("Tomato and Basil Soup", "1", None, "12.00")],
    ),
    "options": (
        """
        1 Veggie Burger       12.00
           No Onion
           Side Salad          0.00
         + Avocado             3.00
        """,
        [("Veggie Burger", "1", None, "12.00"), ("Avocado", None, None, "3.00")],
    ),
    "discounts and deposits": (
        """
        Cola 330               16.00
        Coupon                  1.00-
        Bottle Deposit          0.50
        Member Price           -0.50
        """,
        [("Cola 330", None, None, "16.00"), ("Bottle Deposit", None, None, "0.50")],
    ),
    "weights and multiples": (
        """
        BANANAS                 3.00 F
          2.40 lb @ 1.25 /lb
        3 @ 4.00
        YOGURT                 12.00 F
        """,
        [("BANANAS", "2.40", "1.25", "3.00"), ("YOGURT", "3", "4.00", "12.00")],
    ),
    "codes and flags": (
        """
        BREAD      007225003712 F   3.00 N
        GV PNT BUTTR 007874237003   12.00 X
        """,
        [("BREAD", None, None, "3.00"), ("GV PNT BUTTR", None, None, "12.00")],
    ),
    "names with a label's words": (
        """
        Colgate Total          3.00
        Tri Tip Steak          8.00
        Birthday Card          1.00
        Cashew Nuts            2.00
        Off Bug Spray          0.50
        Ball Point Pen         0.50
        """,
        [
            (name, None, None, total)
            for name, total in (
                *(("Colgate Total", "3.00"), ("Tri Tip Steak", "8.00"), ("Birthday Card", "1.00")),
                *(("Cashew Nuts", "2.00"), ("Off Bug Spray", "0.50"), ("Ball Point Pen", "0.50")),
            )
        ],
    ),
    "counts of every kind": (
        """
        2x Espresso            4.00
        Bagel x3               6.00
        Muffin (2 @2.50)       5.00
        """,
        [
            ("Espresso", "2", None, "4.00"),
            ("Bagel", "3", None, "6.00"),
            ("Muffin", "2", "2.50", "5.00"),
        ],
    ),
}


@pytest.mark.parametrize(("table", "expected"), ITEMS.values(), ids=ITEMS)
def test_items(table, expected):
    text = f"{table}Total                 15.00"
    assert items(text) == expected
    assert record(text).warnings == ()


def test_a_long_receipt_keeps_every_row():
    rows = "".join(f"Part {chr(65 + n % 26) * 3}      1.25\n" for n in range(300))
    found = record(f"{rows}Total       375.00")
    assert (len(found.items), found.total, found.warnings) == (300, 375, ())


def test_curled_paper_keeps_amounts_with_their_labels():
    def curl(line):
        lifted = line.strip.x > 200 and line.strip.y in (180, 210)
        return replace(line, strip=replace(line.strip, y=line.strip.y - 18 * lifted))

    text = CAFE.replace("03/04/2025   9:41 AM", "")
    assert parse([list(map(curl, lines(text)))]).items == record(text).items


@pytest.mark.parametrize("degrees", [-8, 30, 90, 180])
def test_rows_follow_the_text_whichever_way_it_runs(degrees):
    angle = math.radians(degrees)

    def turn(line):
        place = complex(line.strip.x, line.strip.y) * complex(math.cos(angle), math.sin(angle))
        return replace(line, strip=replace(line.strip, x=place.real, y=place.imag, angle=angle))

    assert parse([list(map(turn, lines(CAFE)))]).text == record(CAFE).text


@pytest.mark.parametrize(
    ("head", "date", "doubt"),
    [
        ("Salem, OR 97301\n03/04/25", "2025-03-04", False),
        ("Leeds LS1 4DY\n03/04/25", "2025-04-03", False),
        ("Jalan Ria 5\n03-04-2025", "2025-04-03", False),
        ("행복분식\n25/03/04", "2025-03-04", False),
        ("행복분식\n20250304", "2025-03-04", False),
        ("행복분식\n2025년03월04일", "2025-03-04", False),
        ("행복분식\n교환은 2025-04-03까지\n2025-03-04", "2025-03-04", False),
        ("Leeds LS1 4DY\n2025-03-04", "2025-03-04", False),
        ("03/04/2025", "2025-04-03", True),
        ("03/04/2025\nReturn by 04/18/2025", "2025-03-04", False),
        ("Return by\n04/18/2025\nMar04'25 02:34PM", "2025-03-04", False),
        ("Date: 4 March 2025  Due date: 3 April 2025", "2025-03-04", False),
        ("SUN JUN 22 20:49:53 2025", "2025-06-22", False),
        ("Check #1  Aug 31, 25 01:00 PM", "2025-08-31", False),
        ("25/12/202 4 13:59", "2024-12-25", False),
        ("25/12/2024", "2024-12-25", False),
        ("04/04/2025", "2025-04-04", False),
        ("2 MARGARITA 18.00", None, False),
        ("Valid until 12/31/2025", None, False),
        ("31/02/2025", None, False),
    ],
)
def test_dates(head, date, doubt):
    found = record(f"{head}\nTotal  5.00")
    assert found.to_dict()["date"] == date
    assert any("date order" in warning for warning in found.warnings) == doubt


def test_a_given_order_outranks_the_clues_but_not_an_iso_date():
    assert record(CAFE, date_order="dmy").date == datetime.date(2025, 4, 3)
    assert record(BUNSIK, date_order="dmy").date == datetime.date(2025, 3, 4)


@pytest.mark.parametrize(
    ("text", "time"),
    [
        ("Open 7:00 - 22:00\n2025-03-04 12:05 AM", "00:05"),
        ("2025-03-04\nTime:17:42:09", "17:42:09"),
        ("2025-03-04 오후 5:06", "17:06"),
        ("2025-03-04\nOpen 7:00AM to 9:00PM", None),
    ],
)
def test_times(text, time):
    assert values(text, "time") == (time,)


@pytest.mark.parametrize(
    ("head", "phone"),
    [
        ("Fax: 03-3271 9481\nTel: 03-3271 9872", "0332719872"),
        ("Tel/Fax: 07-271 2406", "072712406"),
        ("TEL:   FAX: 03-3271 9481", None),
        ("GST ID: 000639090688", None),
        ("Store #062 - (408) 555-0155", "4085550155"),
        ("Phone (000) 000-0000", None),
        ("Tél. 01 23 45 67 89", "0123456789"),
        ("+44 20 7946 0958", "442079460958"),
        ("123-45-67890 TEL:02-555-0123", "025550123"),
        ("사업자 123-45-67890 TEL:", None),
        ("여신금융협회 (02-2011-0777)", None),
        ("Card 4111 1111 1111 1111", None),
    ],
)
def test_phones(head, phone):
    assert values(f"{head}\nTotal  5.00", "phone") == (phone,)


@pytest.mark.parametrize(
    ("head", "store", "address"),
    [
        (
            "TAX INVOICE\nRIA MART SDN BHD (12345-X)\nNO 5, JALAN RIA 2,\n40000 SHAH ALAM,\n"
            "SELANGOR.\nGST ID: 1",
            "RIA MART SDN BHD",
            "NO 5, JALAN RIA 2, 40000 SHAH ALAM, SELANGOR.",
        ),
        ("RIA HARDWARE &\nTIMBER\nSDN BHD", "RIA HARDWARE & TIMBER SDN BHD", None),
        (
            "Welcome to Heron Cafe\n14585 Bay Blvd\nMiami, FL 33181\nServer: Kim",
            "Heron Cafe",
            "14585 Bay Blvd Miami, FL 33181",
        ),
        (
            "Station Road Cafe\n5 High Street\nLeeds\nLS1 4DY",
            "Station Road Cafe",
            "5 High Street Leeds LS1 4DY",
        ),
        (
            "Bäckerei Sonne\nHauptstraße 12\n10115 Berlin",
            "Bäckerei Sonne",
            "Hauptstraße 12 10115 Berlin",
        ),
        (
            "Open Table Bistro\n9 Elm St, Salem, OR 97301 (503) 555-0117",
            "Open Table Bistro",
            "9 Elm St, Salem, OR 97301",
        ),
        (
            "[영수증]\n행복분식 / 123-45-67890\n서울 강남구 테헤란로 12 C동 1\n04호\n2025-03-04",
            "행복분식",
            "서울 강남구 테헤란로 12 C동 104호",
        ),
        (
            "[매장명] 행복분식\n[주소] 경기 수원시 팔달구 정조로 7",
            "행복분식",
            "경기 수원시 팔달구 정조로 7",
        ),
        (
            "가맹점명  행복분식\n가맹점주소  부산 중구 중앙대로 2",
            "행복분식",
            "부산 중구 중앙대로 2",
        ),
        ("주문번호 17\n포장", None, None),
    ],
)
def test_stores_and_addresses(head, store, address):
    assert values(f"{head}\nTotal  5.00", "store", "address") == (store, address)


@pytest.mark.parametrize(
    ("read", "meant"),
    [
        ("0live 0il", "Olive Oil"),
        ("N0. 5, J1n Ria, 4320O", "NO. 5, Jln Ria, 43200"),
        ("RMO.02", "RM0.02"),
        ("Ria d.0.0., 04/13/2C19", "Ria d.o.o., 04/13/2019"),
        ("RIA SDN 3HD", "RIA SDN BHD"),
        ("상오: 행복백와점(추)", "상호: 행복백화점(주)"),
        ("B1F U1A NO.15 10oz 주스 10인분", "B1F U1A NO.15 10oz 주스 10인분"),
    ],
)
def test_lookalikes_are_mended_only_where_sure(read, meant):
    assert record(read).text == meant


@pytest.mark.parametrize(("probability", "text"), [(0.7, "Heron Grill"), (1, "Heron Gril1")])
def test_a_final_one_is_a_letter_only_if_it_is_doubted(probability, text):
    assert parse([lines("Heron Gril1", probability)]).text == text


@pytest.mark.parametrize(("foot", "name"), [("Thanks", "Rosti"), ("Schönen Tag", "Rösti")])
def test_a_doubtful_accent_stays_only_beside_a_sure_one(foot, name):
    assert name in parse([lines("Rösti", 0.7) + lines(f".\n.\n{foot}")[2:]]).text


def test_a_long_word_for_a_trade_is_mended_in_a_name():
    found = record(CAFE.replace("HERON CAFE", "HERON CONFECTIUNERY"))
    assert found.store == "HERON CONFECTIONERY"


def test_other_text_is_no_receipt():
    found = record("Chapter One\nIt was a dark and stormy night.")
    assert (found.store, found.warnings) == (None, ("The text is not that of a receipt.",))
