"""Amounts, signs, currencies and dates as other countries print them. All receipts are made up."""

import re

import pytest
from babel.numbers import list_currencies
from till import lines, parse, record

from glimt.receipt.locales.country import described

AUSTIN = "CORNER HARDWARE\n12 Main Street\nAustin, TX 78701\n03/14/2025 10:22"
LEEDS = "CORNER SHOP\n5 High Street\nLeeds LS1 4DY\n14/03/2025 10:22"


def read(text, *names):
    found = record(text.replace("|", "\n")).to_dict()
    return " ".join(str(found[name]) for name in names)


def test_every_country_file_is_sound():
    assert len(described()) >= 30
    for each in described().values():
        assert {each.currency(), *each.signs.values()} <= list_currencies(), each.code
        assert each.order in ("dmy", "mdy", "ymd", "mixed"), each.code
        for pattern in (*each.addresses, *each.hints, *each.marks):
            assert not re.search(pattern, "Soup of the day"), each.code


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Durban|Radio  R 2 450.00|TOTAL  R 2 450.00|CARD  R 2 450.00", "2450.00 ZAR"),
        ("Durban|Radio  R2 450.00|TOTAL  R2 450.00", "2450.00 ZAR"),
        ("Uppsala|Soffa  12 995,00|ATT BETALA  12 995,00", "12995.00 SEK"),
        ("Uppsala|Soffa  12 995:-|Totalt  12 995:-|Moms 25%  2 599,00", "12995.00 SEK"),
        ("Oslo|Ski  1 234 567,89|Å betale NOK  1 234 567,89", "1234567.89 NOK"),
        ("Kraków|Rower  1 899,00 A|SUMA PLN  1 899,00", "1899.00 PLN"),
        ("Brno|Bunda  2 490 Kč|Celkem  2 490 Kč", "2490 CZK"),
        ("Brno|Bunda  2 489,60|DPH 21%  432,08|Celkem  2 490 Kč", "2490.00 CZK"),
        ("Szeged|Bor  3 290|Sajt  11 200|ÖSSZESEN  14 490 Ft", "14490 HUF"),
        ("Basel|Uhr  12’345.60|Total CHF  12’345.60", "12345.60 CHF"),
        ("3011 Bern|Velo  1'250.–|Total Fr.  1'250.–|MwSt 8.1%  93.66", "1250.00 CHF"),
        ("Manama|Tea  0.750|Dates  2.500|TOTAL  3.250", "3.250 BHD"),
        ("Gold  1,203.750|TOTAL OMR  1,203.750", "1203.750 OMR"),
        ("Tunis|Café  2,500|Thé  1,800|Total  4,300 DT", "4.300 TND"),
        ("Tea  0.750|Dates  2.500|TOTAL  3.250", "3.250 None"),
        ("Bandung|Nasi  25.000|Teh  5.000|TOTAL  30.000", "30000 IDR"),
        ("Santiago|RUT 76.123.456-7|Vino  12.490|TOTAL  $12.490", "12490 CLP"),
        ("Pune|Sofa  12,34,567.00|Grand Total  ₹12,34,567.00", "1234567.00 INR"),
        ("Pune|Sofa  1,23,456|Total  Rs. 1,23,456", "123456 INR"),
        ("Pune|Dosa  120.00|Thali  405.00|Total  Rs 525", "525.00 INR"),
        (f"{AUSTIN}|Gallons  12.345|Price/Gal  $3.299|TOTAL  $40.73", "40.73 USD"),
        ("10115 Berlin|Diesel  41,130 l|Preis/l  1,659 EUR|Summe  68,23 EUR", "68.23 EUR"),
        ("東京都港区芝1-2-3|コーヒー  ¥1,200|合 計  ¥1,200", "1200 JPY"),
        ("欢迎光临|咖啡  ¥28.00|合计  ¥28.00", "28.00 CNY"),
        ("São Paulo|Café  R$ 1.234,50|TOTAL  R$ 1.234,50", "1234.50 BRL"),
        ("Coat  1 490.00|TOTAL RON  1 490.00", "1490.00 RON"),
        ("Tea  11.250|TOTAL  BD 11.250", "11.250 BHD"),
        ("Tea  $4.00|Total  $4.00", "4.00 None"),
        ("Tea  ¥400|Total  ¥400", "400 None"),
        ("Tea  40,00 kr|Total  40,00 kr", "40.00 None"),
        (f"{AUSTIN}|GEL PEN  2.00|TOP  9.00|TOTAL ALL  11.00", "11.00 USD"),
        ("Zagreb|14.03.2019|Kava  12,00|Ukupno  12,00", "12.00 HRK"),
        ("Zagreb|14.03.2025|Kava  2,00|Ukupno  2,00", "2.00 EUR"),
        ("Accra, Ghana|Rice  45.00|Total  45.00", "45.00 GHS"),
        ("Tel +977 1 4261234|Momo  450.00|Total  450.00", "450.00 NPR"),
        ("Paris Cafe|London Road|Turkey|Soup  4.00|Total  4.00", "4.00 None"),
    ],
)
def test_amounts_and_their_currency(text, expected):
    assert read(text, "total", "currency") == expected


@pytest.mark.parametrize(
    ("text", "total", "items"),
    [
        ("Sofa  1 299.00|Total  1 299.00", "1299.00", ["1299.00"]),
        ("Sofa  1 299.00|Total  299.00", "299.00", ["299.00"]),
        ("Lamp  2 150.00|Desk  1 900.00|Total  1 050.00", "1050.00", ["150.00", "900.00"]),
        ("Lamp  150.00|Desk  200.00|Total 2 350.00", "350.00", ["150.00", "200.00"]),
    ],
)
def test_the_sums_tell_a_count_from_a_thousand(text, total, items):
    found = record(text.replace("|", "\n")).to_dict()
    assert (found["total"], [item["total"] for item in found["items"]]) == (total, items)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("Saw  -20.00|Tax  -1.65|Total  -21.65", "-21.65 -1.65"),
        ("Saw  −20.00|Tax  −1.65|Total  −21.65", "-21.65 -1.65"),
        ("Saw  –20.00|Tax  –1.65|Total  —21.65", "-21.65 -1.65"),
        ("Saw  20.00-|Tax  1.65-|Total  21.65-|Visa Refund  21.65-", "-21.65 -1.65"),
        ("Saw  ($20.00)|Tax  ($1.65)|Total  ($21.65)", "-21.65 -1.65"),
        ("Saw  <20.00>|Tax  <1.65>|Total  <21.65>", "-21.65 -1.65"),
        ("Saw  $-20.00|Tax  -$1.65|Total  -USD 21.65", "-21.65 -1.65"),
        ("Saw  20.00|Tax  1.65|Total  21.65 CR", "-21.65 -1.65"),
        ("Saw  20.00|Subtotal  20.00|Tax  1.65|Total  -21.65", "-21.65 -1.65"),
        ("** REFUND **|Saw  20.00|Tax  1.65|Total  21.65|Visa  21.65", "-21.65 -1.65"),
        ("Credit Note|Saw  20.00|Tax  1.65|Total  21.65", "-21.65 -1.65"),
        ("Saw  20.00|Tax  1.65|Total Refund  21.65", "-21.65 -1.65"),
        ("Saw  20.00|Tax  1.65|Refund Amount  21.65", "-21.65 -1.65"),
        ("Saw  20.00|Tax  1.65|Total  21.65|Refund to Visa  21.65", "-21.65 -1.65"),
        ("GUTSCHRIFT|Säge  20,00|MwSt 19%  3,80|Summe  23,80", "-23.80 -3.80"),
        ("Drill  -50.00|Saw  20.00|Subtotal  -30.00|Tax  -2.48|Total  -32.48", "-32.48 -2.48"),
        ("Drill  -10.00|Milk  30.00|Subtotal  20.00|Tax  -0.80|Total  19.20", "19.20 -0.80"),
        ("RETURN|Drill  -10.00|SALE|Saw  30.00|Tax  1.65|Total  21.65", "21.65 1.65"),
        ("Saw  20.00|Tax  1.65|Total  21.65|REFUND POLICY|RETURN", "21.65 1.65"),
        ("Saw  20.00|Tax  1.65|Total  21.65|Payment  -21.65|Balance  0.00", "21.65 1.65"),
        ("Saw  20.00|Tax  1.65|Total - 21.65", "21.65 1.65"),
        ("Saw  21.65|Total  21.65|(VAT  1.65)", "21.65 1.65"),
        ("Adult|RETURN|York  21.65|Total  21.65", "21.65 None"),
        ("Saw  5.00|Total  5.00|Cash  10.00|Refund  5.00", "5.00 None"),
        ("Saw  20.00|Subtotal  20.00|Coupon  -20.00|Total  0.00", "0.00 None"),
        ("Saw  20.00|Voucher  20.00|Tax  0.00|Amount Due  0.00", "0.00 0.00"),
        ("Saw  20.00|Summe  20,00|Rabatt  -20,00|Zu zahlen  0,00", "0.00 None"),
        ("Sample  0.00|Total  0.00", "0.00 None"),
        ("Saw  20.00|Total  20.00|Gift Card  20.00|Total Due  0.00", "20.00 None"),
    ],
)
def test_signs_and_zero(body, expected):
    assert read(f"{AUSTIN}|{body}", "total", "tax") == expected


def test_a_korean_cancellation():
    assert read("행복분식|[승인취소]|김밥  11,000|합계  11,000", "total") == "-11000"


@pytest.mark.parametrize("sign", ["", "$"])
def test_discounts_among_the_items_add_up_with_or_without_a_currency_sign(sign):
    rows = "Saw  #20.00|Coupon  -#2.00|Nails  #5.00|Coupon  -#1.00|Total  #22.00"
    assert read(rows.replace("#", sign), "discount") == "3.00"


def test_a_returned_thing_is_no_discount():
    assert read("Drill  -50.00|Saw  20.00|Total  -30.00", "total", "discount") == "-30.00 None"


@pytest.mark.parametrize(
    ("head", "expected"),
    [
        ("Perth, WA|Tea  $4.00", "2025-04-03 AUD"),
        ("Joondalup, WA 6027|Tea  4.00", "2025-04-03 AUD"),
        ("Albany, WA|(08) 9841 1234|Tea  $4.00", "2025-04-03 AUD"),
        ("Tacoma, WA 98402|Tea  4.00", "2025-03-04 USD"),
        ("Milano, MI|Tea  4.00", "2025-04-03 EUR"),
        ("22100 Como, CO|Tea  4.00", "2025-04-03 EUR"),
        ("Terni, TR|Prato, PA|Tea  4.00 EUR", "2025-04-03 EUR"),
        ("Via Roma 1|Cagliari, CA|Tea  4.00", "2025-04-03 EUR"),
        ("Palermo PA 90133|Tea  4.00", "2025-04-03 EUR"),
        ("DE 24103 Kiel|Tea  4.00", "2025-04-03 EUR"),
        ("Paris, TX 75460|Tea  4.00", "2025-03-04 USD"),
        ("Austin, Texas 78701|Tea  4.00", "2025-03-04 USD"),
        ("Florianópolis, SC|CNPJ 12.345.678/0001-90|Tea  4.00", "2025-04-03 BRL"),
        ("Mumbai, MH|Tea  4.00", "2025-04-03 INR"),
        ("Monterrey, NL|Tea  $4.00", "2025-04-03 MXN"),
        ("Makati City|Tea  4.00", "2025-03-04 PHP"),
        ("Auckland 1010|Tea  $4.00", "2025-04-03 NZD"),
        ("London, ON N6A 1B5|Tea  $4.00", "2025-03-04 CAD"),
        ("(416) 555-0134|Tea  $4.00", "2025-03-04 CAD"),
        ("Leeds LS1 4DY|Ship to|Jo Bloggs|Salem, OR 97301|Tea  4.00", "2025-04-03 GBP"),
    ],
)
def test_the_country_gives_the_currency_and_the_dates_order(head, expected):
    assert read(f"SHOP|03/04/2025 10:22|{head}|Total  4.00", "date", "currency") == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"{LEEDS}|Coat  £100.00|TOTAL  £100.00|TOTAL  $131.20|VISA  $131.20", "100.00 GBP"),
        (f"{LEEDS}|Coat  100.00|TOTAL  100.00|TOTAL EUR  118.00|VISA  118.00", "100.00 GBP"),
        (f"{LEEDS}|Coat  100.00|TOTAL  100.00 GBP  131.20 USD", "100.00 GBP"),
        (f"{LEEDS}|Amount USD  131.20|Rate 1.3120|Amount GBP  100.00", "100.00 GBP"),
        (f"{LEEDS}|Plan  $50.00|Total  $50.00 USD|Total in GBP  £39.00", "50.00 USD"),
        ("Uhr  50.00|Total CHF  50.00|Kurs 1.0400|Total EUR  52.00|Visa EUR  52.00", "50.00 CHF"),
        ("Brno|Pivo  250,00|Celkem  250,00 Kč|Celkem EUR  10,20", "250.00 CZK"),
        ("Tee  22,00|Summe  22,00|Gegeben EUR  50,00|Rückgeld EUR  28,00", "22.00 EUR"),
    ],
)
def test_a_second_currency_is_set_aside(text, expected):
    assert read(text, "total", "currency") == expected


@pytest.mark.parametrize(
    ("foot", "head"),
    [
        ("Page total  12.00", ""),
        ("Carried forward  12.00", "Brought forward  12.00"),
        ("Summe Seite 1  12.00", "Übertrag  12.00"),
        ("Total  12.00", ""),
        ("Subtotal  12.00", "From page 1  12.00"),
    ],
)
def test_a_pages_sum_is_not_the_total(foot, head):
    pages = f"HERON CAFE\nSoup  7.00\nCake  5.00\n{foot}", f"{head}\nWine  30.00\nTotal  42.00"
    found = parse([lines(page) for page in pages])
    assert (found.total, found.warnings) == (42, ())
    assert [item.name for item in found.items] == ["Soup", "Cake", "Wine"]


@pytest.mark.parametrize(
    "deadline",
    [
        "Return by 13.04.2025",
        "Last day for returns:  13.04.2025",
        "Returns accepted within 30 days, until|13.04.2025",
        "Exchange with this receipt|by 13.04.2025",
        "13.04.2025 is the last day to return",
        "Warranty ends 13.04.2025 23:59",
        "Umtausch bis 13.04.2025",
        "Échangeable jusqu'au 13/04/2025",
        "Devoluciones hasta el 13/04/2025",
        "Cambio merce entro il 13/04/2025",
        "Öppet köp till 2025-04-13",
    ],
)
def test_a_deadline_is_not_the_date(deadline):
    assert read(f"SHOP|{deadline}|Tea  4.00|Total  4.00|14.03.2025", "date") == "2025-03-14"
    assert read(f"SHOP|Tea  4.00|Total  4.00|{deadline}", "date") == "None"


@pytest.mark.parametrize(
    "head",
    [
        "*** RETURN ***|14/03/2025",
        "Till 3  14/03/2025",
        "Madrid|14 de marzo de 2025",
        "Kraków|14 marca 2025",
        "Lisboa|14 mar. 2025",
        "14. März 2025",
        "2025年3月14日",
    ],
)
def test_dates_in_other_words(head):
    assert read(f"SHOP|{head}|Tea  4.00|Total  4.00", "date") == "2025-03-14"
