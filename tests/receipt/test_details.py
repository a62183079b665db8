"""Tax lines and numbers, the hints, `review`, and several receipts in one picture."""

from dataclasses import replace
from decimal import Decimal

import pytest
import till
from till import CAFE, lines, record

from glimt import InputError, ReceiptReader, Tax
from glimt.receipt.locales.country import described
from glimt.receipt.locales.districts import correct_districts
from glimt.receipt.locales.tax_ids import verified
from glimt.receipt.sums import CHARGES_FAIL

BAKERY = """
        Bäckerei Reiher
        Lindenstraße 12
         10969 Berlin
    USt-IdNr.: DE136695976
    Beleg-Nr. 48213
    14.03.2025        08:12
    Roggenbrot        4,28 A
    Croissant         2,14 A
    Cappuccino        3,57 B
    SUMME EUR         9,99
    Kartenzahlung     9,99
    MwSt    Netto   Steuer   Brutto
    A  7%    6,00     0,42     6,42
    B 19%    3,00     0,57     3,57
    Karte: ############4417
"""
BARE = """
    HERON KIOSK
    03/04/2025
    Tea        2.00
    Cake       3.50
    Total      5.50
"""


def test_a_vat_table_and_the_sellers_numbers():
    found = record(BAKERY)
    assert found.taxes == (Tax(7, Decimal("0.42")), Tax(19, Decimal("0.57")))
    assert (found.tax, found.total, found.currency) == (Decimal("0.99"), Decimal("9.99"), "EUR")
    assert (found.country, found.tax_id, found.card) == ("DE", "DE136695976", "4417")
    assert (found.number, len(found.items), found.review) == ("48213", 3, ())


def test_a_service_charge_and_rounding_are_no_items():
    foot = "Service Charge    1.18\n    Tax  0.94\n    Rounding   -0.02\n    Total   13.85"
    found = record(CAFE[: CAFE.index("Tax  ")] + foot)
    assert (found.service, found.rounding) == (Decimal("1.18"), Decimal("-0.02"))
    assert (found.total, len(found.items), found.warnings) == (Decimal("13.85"), 2, ())


def test_a_clear_receipt_needs_no_review():
    found = record(CAFE)
    assert (found.review, found.category, found.country) == ((), "dining", "US")


def test_what_is_missing_is_to_be_reviewed():
    found = record("HERON KIOSK\nTea        2.00\nCake       3.50")
    assert {"date", "currency"} <= set(found.review)
    assert {"store", "date", "currency", "total"} <= set(record("Nothing to see").review)


def test_a_sum_that_fails_is_to_be_reviewed():
    found = record(CAFE.replace("12.69", "18.69"))
    assert CHARGES_FAIL in found.warnings
    assert {"total", "tax"} <= set(found.review)


def test_a_tax_that_is_printed_but_not_read_is_to_be_reviewed():
    found = record(CAFE.replace("0.94", "    "))
    assert (found.tax, "tax" in found.review) == (None, True)


def test_hints_settle_only_what_is_not_printed():
    assert record(BARE).currency is None
    british, in_dollars = record(BARE, country="GB"), record(BARE, currency="CAD")
    assert (british.currency, str(british.date)) == ("GBP", "2025-04-03")
    assert (in_dollars.currency, "currency" in in_dollars.review) == ("CAD", False)
    assert record(BAKERY, country="US", currency="USD").currency == "EUR"


@pytest.mark.parametrize("hint", [{"country": "England"}, {"currency": "$"}])
def test_a_mistaken_hint_is_refused(hint):
    with pytest.raises(InputError, match="must be a code"):
        ReceiptReader(**hint)


@pytest.mark.parametrize(
    ("read", "country", "expected"),
    [
        ("DE136695976", "DE", ("DE136695976", True)),
        ("DE136695975", "DE", ("DE136695975", False)),
        ("DE13669S976", "DE", ("DE136695976", True)),
        ("220-81-62517", "KR", ("220-81-62517", True)),
        ("220-81-62518", "KR", ("220-81-62518", False)),
    ],
)
def test_check_digits(read, country, expected):
    assert (
        verified(read, [each for each in described().values() if each.code == country]) == expected
    )


@pytest.mark.parametrize(
    ("read", "meant"),
    [
        ("서울 감남구 테헤란로 12", "서울 강남구 테헤란로 12"),
        ("겸기도 성남시 분담구 판교로 7", "경기도 성남시 분당구 판교로 7"),
        ("서울 강남구 감남대로 1", "서울 강남구 감남대로 1"),
        ("52 Orchard Road", "52 Orchard Road"),
    ],
)
def test_korean_districts_are_corrected_and_roads_are_not(read, meant):
    assert correct_districts(read) == meant


@pytest.mark.parametrize(("right", "down"), [(600, 20), (30, 700)])
def test_two_receipts_in_one_picture_are_a_row_each(right, down):
    moved = [
        replace(line, strip=replace(line.strip, x=line.strip.x + right, y=line.strip.y + down))
        for line in lines(BAKERY)
    ]
    found = till.parts([moved + lines(CAFE)])
    assert [(each.part, str(each.total)) for each in found] == [(1, "12.69"), (2, "9.99")]


@pytest.mark.parametrize(("amount", "count"), [("12.69", 1), ("8.50", 2)])
def test_what_follows_a_gap_in_the_same_minute_needs_a_total_of_its_own(amount, count):
    head = "ORCHARD HOLDINGS LLC\n9 Mill Street\nPortland, OR 97201\n03/04/2025   9:41 AM"
    foot = lines(f"{head}\n1 Breakfast           {amount}\nTotal                 {amount}")
    moved = [replace(line, strip=replace(line.strip, y=line.strip.y + 500)) for line in foot]
    assert len(till.parts([lines(CAFE) + moved])) == count


@pytest.mark.parametrize(
    "text",
    [
        "x = -b ± √b2 - 4ac\n2a",
        "f(x) = a0 + a1 x + a255x255\ng(x) = b0 + b1 x + b255x255",
        "1,25  1,5\n4,7  0,12",
        "support = 3/4 = 75.00",
    ],
)
def test_a_formula_is_no_receipt(text):
    found = record(text)
    assert (found.store, found.total) == (None, None)
    assert found.warnings == ("The text is not that of a receipt.",)


def test_a_cards_kind_may_stand_beside_its_number():
    found = record("HERON CAFE\n03/14/2025\nVISA\nCard ****1234\nTotal  12.69")
    assert (found.payment, found.card) == ("visa", "1234")


def test_a_cards_sequence_number_is_not_its_digits():
    assert record(f"{CAFE}    Nr.  ########4321 0000").card == "4321"


def test_a_tip_that_was_paid_is_in_the_total():
    found = record("Suppe  7,00\nKuchen  5,00\nSumme  12,00\nTrinkgeld  2,00\nKreditkarte  14,00")
    assert (found.total, found.tip) == (14, 2)


def test_a_price_in_a_neighbours_dollars_is_not_the_currency():
    found = record("HERON CAFE\nToronto, ON M5V 2V4\nSoup  $12.00\nTotal  $12.00\n\nUSD  $9.20")
    assert (found.total, found.currency) == (12, "CAD")


def test_thousands_that_may_be_decimals_are_to_be_reviewed():
    text = "HERON KIOSK\n25/03/2025\nTea  1.250\nCake  2.500\nTotal  3.750"
    found, in_dinars = record(text), record(text, currency="KWD")
    assert "The total may be 3750 or 3.750; a currency settles it." in found.warnings
    assert "total" in found.review
    assert (str(in_dinars.total), "total" in in_dinars.review) == ("3.750", False)


def test_amounts_whose_labels_are_in_an_unread_script_are_no_tax():
    assert record("12\n25.03.2025 12:30\n       250.00\n        90.00\n       340.00").tax is None


def test_a_torn_receipt_keeps_its_countrys_currency():
    found = record(CAFE.partition("Subtotal")[0])
    assert (found.total, found.currency) == (None, "USD")


def test_a_refund_may_be_named_under_the_goods():
    assert record("HERON\nDrill  10.00\nREFUND\nSubtotal  10.00\nTotal  10.00").total == -10


@pytest.mark.parametrize(("label", "field"), [("Service", "service"), ("Rounding", "rounding")])
def test_no_charge_is_the_whole_total(label, field):
    found = record(f"HERON CAFE\n03/14/2025\n{label}  24.75\nTotal  24.75")
    assert (found.total, getattr(found, field)) == (Decimal("24.75"), None)


@pytest.mark.parametrize(("total", "adds_up"), [("1759.00", True), ("1760.00", False)])
def test_a_large_total_may_be_rounded_to_a_whole_unit(total, adds_up):
    found = record(f"HERON\nThali  1675.00\nSubtotal  1675.00\nVAT 5%  83.75\nTotal  {total}")
    assert (str(found.total), CHARGES_FAIL not in found.warnings) == (total, adds_up)


def test_subtotals_by_department_are_added():
    found = record(
        "HERON GRILL\nWine  14.00\nSteak  22.00\nSoup  9.00\n"
        "Bar Subtotal  14.00\nFood Subtotal  31.00\nTax  3.60\nTotal  48.60"
    )
    assert (str(found.subtotal), found.warnings) == ("45.00", ())


def test_the_buyer_beside_the_seller_is_not_the_store():
    found = record("""
        Heron Supply                  Bill to
        52 Orchard Road               Egret Design Ltd
        Salem, OR 97301               5 Mill Lane
        United States                 VAT GB999999973
        Invoice date March 4, 2025
        Paper                                   12.00
        Total                                   12.00
    """)
    assert (found.store, found.address) == ("Heron Supply", "52 Orchard Road Salem, OR 97301")
    assert (found.tax_id, found.country) == (None, "US")


@pytest.mark.parametrize("name", ["formula.png", "page.png", "page.pdf"])
def test_mathematics_has_no_total(examples, name):
    found = ReceiptReader().read(examples / name)
    assert (found.total, found.store, found.items) == (None, None, ())
    assert found.warnings == ("The text is not that of a receipt.",)
